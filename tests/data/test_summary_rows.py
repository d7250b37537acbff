import itertools
import statistics

import numpy as np
import pytest
from support.tables import LABELS, MEASURES, SIZES, SUMMARIES, simulated_table

from bayesmake.data.reading import text
from bayesmake.errors import UserError

Y = [12.5, 11.25, 13.75, 12.0, 14.5, 10.5, 13.25, 12.75]
NAMES = ["Oulu", "Turku", "Espoo", "Pori", "Lahti", "Vaasa", "Kotka", "Salo"]
MEAN, SD = statistics.mean(Y), statistics.stdev(Y)


def rows(values, labels=None):
    labels = labels or (f"s{number}" for number in itertools.count(1))
    return "".join(f"{label},{value}\n" for label, value in zip(labels, values, strict=False))


@pytest.mark.parametrize(
    ("body", "line", "advice"),
    [
        (f"All districts,{sum(Y)}\n" + rows(Y), 2, "[3, 10]"),
        (rows(Y, NAMES) + f"Yhteensä,{sum(Y)}\n", 10, "[2, 9]"),
        (rows(Y, NAMES) + f"Koko maa,{sum(Y):.0f}\n", 10, "[2, 9]"),
        (rows(Y) + f"Ortalama,{MEAN:.1f}\n", 10, "[2, 9]"),
        (rows(Y, range(1, 9)) + f",{MEAN:.2f}\n", 10, "[2, 9]"),
        (rows(Y, NAMES) + f"평균,{MEAN:.1f}\n표준편차,{SD:.1f}\n", 10, "[2, 9]"),
        (rows(Y) + f"Mediana,{statistics.median(Y)}\n", 10, "[2, 9]"),
        (rows(Y, "abababab") + f"a keskim.,{statistics.mean(Y[::2]):.3f}\n", 10, "[2, 9]"),
        (rows([*Y[:4], sum(Y[:4]), *Y[4:], sum(Y[4:])], [*NAMES, "Ii", "Kemi"]), 6, "Remove"),
        (rows([sum(Y[:4]), *Y[:4], sum(Y[4:]), *Y[4:]], [*NAMES, "Ii", "Kemi"]), 7, "Remove"),
        (rows(Y) + "\nCalibration,\nblank,0.02\nstandard,50.1\n", 11, "[2, 9]"),
        (rows(Y, NAMES) + "\nKalibrointi,\nnolla,0.02\n", 11, "[2, 9]"),
        (rows(Y) + "\nblank,0.02\nstandard,50.1\n", 11, "[2, 9]"),
        (rows(Y, NAMES) + "Total,7\n", 10, "[2, 9]"),
        ("Total,170\n" + rows(Y, NAMES), 2, "[3, 10]"),
        (rows(Y, NAMES) + f"Standard deviation,{SD:.1f}\n", 10, "[2, 9]"),
        (rows(Y, NAMES) + f"Mean value,{MEAN:.1f}\n", 10, "[2, 9]"),
        (rows(Y, NAMES) + f"Overall,{MEAN:.1f}\n", 10, "[2, 9]"),
        (rows(Y) + "95% CI,1.09\n", 10, "[2, 9]"),
        (rows(Y) + f"Geom. Mittel,{statistics.geometric_mean(Y):.3f}\n", 10, "[2, 9]"),
        (rows(Y, "aaaabbbb") + "\na,12.375\nb,12.750\n", 11, "[2, 9]"),
        (rows(Y, NAMES) + "Quelle: Destatis, 2021\n", 10, "[2, 9]"),
        (rows(Y) + "% s9,50.5\n" + rows(Y[:2]), 10, "Remove"),
        (rows(Y, "aaaabbbb") + ";b,50.5\n", 10, "[2, 9]"),
    ],
)
def test_summary_is_refused_with_its_line_and_the_lines_of_data(read, body, line, advice):
    with pytest.raises(UserError, match=f"line {line},") as error:
        read("id,y\n" + body)
    assert advice in str(error.value)
    assert "data.lines" in str(error.value)


@pytest.mark.parametrize(
    "values",
    [
        [1, 1, 2, 4, 8, 16],
        [1, *(2**power for power in range(20))],
        [64, 32, 16, 8, 4, 2, 1, 1],
        [1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233, 377, 610],
        [1, 2, 3, 4, 5, 3],
        [1, 2, 3, 4, 10],
        [10, 20, 30, 60],
        [0, 0, 1, 0, 0, 1],
        [12.1, 12.9, 12.3, 12.7, 12.5],
    ],
)
def test_ordinary_rows_that_equal_a_sum_or_mean_are_read(read, values):
    for content in ("id,y\n" + rows(values), "id,y\n" + rows(values, NAMES * 3)):
        assert read(content).numbers["y"].tolist() == values
    assert read("y\n" + "\n".join(map(str, values))).numbers["y"].tolist() == values


def test_groups_set_apart_by_blank_lines_are_read(read):
    assert read("id,y\n" + rows(Y, "aaaaaa") + "\n" + rows(Y, "bb")).rows_read == 8


@pytest.mark.parametrize("beside", [f",Total,{sum(Y)}", "Note: wet,,"])
def test_remarks_beside_the_last_row_do_not_make_it_a_summary(read, beside):
    body = rows(Y[:-1], NAMES).replace("\n", ",,,\n") + f"Salo,{Y[-1]},{beside}\n"
    assert read("id,y,,,\n" + body).numbers["y"].tolist() == Y


def test_labels_may_start_as_comments_and_notes_do(read):
    assert read("id,y\n" + rows(Y, ["height", "% cover", "mass", "age"] * 2)).rows_read == 8
    assert read("id,y\n" + rows(Y, ["Control: untreated", *NAMES])).rows_read == 8


def test_a_value_that_recurs_is_no_coincidence(read):
    weeks = [days / 7 for days in [7, 9, 8, 5, 6, 8, 12, 4, 8, 6]]
    assert read("id,y\n" + rows(weeks, range(1, 11))).rows_read == 10


def test_other_columns_are_evidence(read):
    body = "id,y,mass\n" + "".join(f"{name},2,{y}\n" for name, y in zip(NAMES, Y, strict=True))
    assert read(body + "Kemi,2,11.5\n").rows_read == 9
    with pytest.raises(UserError, match=r"line 10.*mean"):
        read(body + f"Kemi,2,{MEAN}\n")


def test_a_summary_that_the_analysis_does_not_use_is_no_obstacle(read):
    content = "id,y\n" + rows(Y, "aaaabbbb")
    assert read(content + f",{sum(Y)}\n", labels=["id"]).rows_missing == 1
    assert read(content + f"Razem,{sum(Y)}\n", where={"id": ["a", "b"]}).rows_excluded == 1


@pytest.mark.parametrize("statistic", [np.sum, np.mean])
def test_summary_of_a_long_table(read, monkeypatch, statistic):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 2000)
    values = np.random.default_rng(1).normal(50, 10, 5000).round(2)
    summary = f"Razem,{statistic(values):.4f}\n"
    assert read("id,y\n" + rows(values)).rows_read == 5000
    for body, lines in [(rows(values) + summary, "2, 5001"), (summary + rows(values), "3, 5002")]:
        with pytest.raises(UserError, match=rf"data\.lines to \[{lines}\]"):
            read("id,y\n" + body)


def refusal_rate(read, tables):
    refused = []
    for table in tables:
        try:
            refused.append(not read(table, encoding="utf-8", missing=[]))
        except UserError:
            refused.append(True)
    return np.mean(refused)


def test_ordinary_tables_are_seldom_refused(read):
    rng = np.random.default_rng(1)
    kinds = itertools.product(MEASURES, LABELS, SIZES[::2])
    assert refusal_rate(read, (simulated_table(rng, *kind) for kind in kinds)) < 0.01


@pytest.mark.parametrize("summary", SUMMARIES)
def test_labelled_summaries_of_measurements_are_mostly_refused(read, summary):
    rng = np.random.default_rng(1)
    kinds = itertools.product(["normal", "skewed"], list(LABELS)[1:], [10, 20, 30, 50])
    assert refusal_rate(read, (simulated_table(rng, *kind, summary) for kind in kinds)) > 0.85
