import csv

import pandas as pd

from bayesmake.posterior.tables import read_table, write_table

LABELS = ["=1+1", "+A1", "-x", "@me", "'=quoted", "-1", "NA", "01", "鶴", "a,b\nc"]


def test_labels_stay_text_in_a_spreadsheet_and_come_back_unchanged(tmp_path):
    table = pd.DataFrame({"group": LABELS, "=kind": -0.1 - 0.2})
    write_table(tmp_path / "t.csv", table)
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as lines:
        header, *rows = csv.reader(lines)
    assert header == ["group", "'=kind"]
    assert [row[0] for row in rows] == [*(f"'{label}" for label in LABELS[:5]), *LABELS[5:]]
    assert rows[0][1] == "-0.30000000000000004"
    assert read_table(tmp_path / "t.csv").to_dict("list") == table.to_dict("list")
