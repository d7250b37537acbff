import datetime
import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.formulas import read
from support.study import table

from bayesmake.data.reading import Request, read_table
from bayesmake.errors import UserError
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, LINE, RESPONSE, SIZE

Y = [3.5, 1.25, 4.5, 1.75, 5.5, 9.25, 2.5, 6.75]
X = [2.5, 7.25, 1.5, 8.75, 2.25, 8.5, 1.75, 4.5]
ARM = ["low", "high"] * 4
CLEAN = {"y": Y, "x": X, "arm": ARM}
COUNTS = [3, 1, 4, 1, 5, 9, 2, 6]


def changed(values, **cells):
    return [cells.get(f"at{index}", value) for index, value in enumerate(values)]


def workbook(columns):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def parquet(columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        table(**CLEAN).replace(",", ";").replace(".", ","),
        table(**CLEAN | {"x": [f"${x}" for x in X]}),
        "Trial of 2020\n\n"
        + table(**CLEAN).replace("arm\n", "arm\nkg,mm,\n")
        + "\nSource: a, b, c, d",
        table(**CLEAN) + "1.5,NA,low\n,unknown,low\n2.5,1.5,\nNA,1.5,7\n",
        workbook(
            {
                name: [*values, "#N/A" if name == "x" else values[0]]
                for name, values in CLEAN.items()
            }
        ),
        parquet(CLEAN),
        table(**CLEAN) + "NA,not asked,low\n" * 20,
    ],
    ids=["decimal commas", "unit", "margins", "rows left out", "workbook", "parquet", "skips"],
)
def test_a_file_as_people_save_it_gives_the_same_design(content):
    _, design, rows = read(content, "y ~ x + arm")
    assert design.names == ["intercept", "x", "arm=low"]
    assert design.matrix(rows).T.tolist() == [[1] * 8, X, [1, 0] * 4]
    assert rows[RESPONSE].tolist() == Y


def test_only_rows_that_are_used_decide_a_columns_kind():
    size = 100_000  # more than a block of text
    x = ["absent"] * size + X
    columns = {"y": [1.5] * size + Y, "x": x, "site": ["old"] * size + ["new"] * 8}
    _, design, rows = read(columns, "y ~ x", where={"site": ["new"]})
    assert design.names == ["intercept", "x"]
    assert rows[LINE].tolist() == list(range(size + 2, size + 10))


@pytest.mark.parametrize(
    ("x", "formula", "keys", "levels"),
    [
        (["t10", "t2"], "x", {}, ["t2", "t10"]),
        ([0.5, 0.25, -1, 10], "factor(x)", {}, ["-1", "0.25", "0.5", "10"]),
        ([1, 2, "3+", 1], "factor(x)", {}, ["1", "2", "3+"]),
        (["none", "some", "-", "Na"], "x", {}, ["-", "Na", "none", "some"]),
        (["yes", "No", "Yes", "no"], "x", {}, ["no", "yes"]),
        (["AA", "Aa", "aa", "AA"], "x", {}, ["AA", "Aa", "aa"]),
        (["low", "Low"], "x", {"categories": {"x": ["low", "Low"]}}, ["low", "Low"]),
        (
            ["low", "Low", "high", "HIGH"],
            "x",
            {"categories": {"x": ["low", "high"]}},
            ["low", "high"],
        ),
        (["<18", "18-64", ">64", "<18"], "x", {}, ["18-64", "<18", ">64"]),
        (["TRUE", "FALSE"], "x", {}, ["FALSE", "TRUE"]),
        (["b", "a"], "x", {"categories": {"x": ["b", "unused", "a"]}}, ["b", "a"]),
        ([1.0, 2.0], "x", {"categories": {"x": ["2", "1"]}}, ["2", "1"]),
        (["NA", "EU"], "x", {"categories": {"x": ["NA", "EU"]}}, ["NA", "EU"]),
        (["NA", "EU"], "(1 | x)", {"data": {"missing": {"x": []}}}, ["EU", "NA"]),
        (["NA", "EU", "AS", "AS"], "x", {"data": {"missing": ["NA"]}}, ["AS", "EU"]),
        (["01", "1"], "(1 | x)", {}, ["01", "1"]),
    ],
)
def test_levels(x, formula, keys, levels):
    *_, rows = read({"y": Y, "x": (x * 4)[:8]}, f"y ~ {formula}", **keys)
    assert rows.levels["x"] == levels


def test_categories_order_the_groups_too():
    *_, rows = read(CLEAN, "y ~ x", by=["arm"], categories={"arm": ["high", "low"]})
    assert rows.labels == ["high", "low"]
    assert rows.group(0)[RESPONSE].tolist() == Y[1::2]


DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 5, 9)] * 2
BINOMIAL, ORDINAL = {"family": "binomial"}, {"family": "ordinal"}


@pytest.mark.parametrize(
    ("columns", "formula", "keys", "message"),
    [
        ({"x": changed(X, at3="3.O")}, "y ~ x", {}, "line 5, column 'x': '3.O'.*factor"),
        ({"x": changed(X, at0="3.O")}, "y ~ x", {}, "line 2, column 'x': '3.O'"),
        ({"arm": changed(ARM, at4=7)}, "y ~ arm", {}, "line 6.*'7' is a number among labels"),
        ({"arm": changed(ARM, at4="N/A")}, "y ~ arm", {},
         "line 6.*'N/A'.*data.missing.*categories"),
        ({"arm": changed(ARM, at4="NaN")}, "y ~ (1 | arm)", {"data": {"missing": ["-9"]}}, "'NaN'"),
        ({}, "y ~ arm", {"categories": {"arm": ["low", "hihg"]}}, "line 3.*'high' is not among"),
        ({}, "y ~ arm", {"categories": {"ram": ["low"]}}, "Did you mean 'arm'"),
        ({}, "y ~ log(x)", {"categories": {"x": ["1"]}}, "'x' is categorical"),
        ({}, "y ~ log(arm)", {}, "line 2.*'low' is not a number"),
        ({"x": [1, 2, "1.0", 2] * 2}, "y ~ factor(x)", {}, "line 4.*'1.0' may be the category '1'"),
        ({"arm": changed(ARM, at3="High")}, "y ~ arm", {},
         "line 5.*'High' may be the category 'high'"),
        ({"arm": changed(ARM, at3="ｈｉｇｈ.")}, "y ~ (1 | arm)", {}, "may be the category 'high'"),
        ({"z": [""] * 8}, "y ~ x + z + arm", {}, "lacks a value in 'z', so"),
        ({"x": DAYS}, "y ~ x", {}, r"'2024-01-01' is a date.*factor\(x\)"),
        ({"x": [f"{day:%d.%m.%Y}" for day in DAYS]}, "y ~ x", {}, "is a date"),
        ({}, "y ~ log(x - 1.5)", {}, r"line 4.*log\(x-1.5\) is not a finite number where x is 1.5"),
        ({}, "sqrt(y - 2) ~ x", {}, "line 3.*where y is 1.25"),
        ({"x": [1, 2] * 4}, "y ~ poly(x, 2)", {}, "at least 3 different values"),
        ({}, 'y ~ I(arm == "Low")', {}, "but not 'Low'. Did you mean 'low'"),
        ({"intercept": X}, "y ~ intercept", {}, "Rename"),
        ({}, "arm ~ x", {}, "holds labels.*family: binomial"),
        ({"y": changed(Y, at2=0)}, "y ~ x", {"family": "gamma"}, "line 4.*0 should be greater"),
        ({}, "y ~ x", {"family": "poisson"}, "line 2.*3.5 should be a count"),
        ({"y": COUNTS}, "y ~ x", BINOMIAL, "3 should be 0 or 1, unless you name 'trials'"),
        ({"y": COUNTS, "n": [8] * 8}, "y ~ x", BINOMIAL | {"trials": "n"}, "line 7.*at most 'n'"),
        ({"y": COUNTS, "n": [9.5] * 8}, "y ~ x", BINOMIAL | {"trials": "n"},
         "9.5 should be a count"),
        ({"y": COUNTS, "t": changed(X, at1=0)}, "y ~ x", {"family": "poisson", "exposure": "t"},
         "line 3, column 't'"),
        ({"s": changed(X, at1=-1)}, "y ~ x", {"se": "s"}, "line 3, column 's': -1 should be"),
        ({}, "arm ~ x", BINOMIAL, "Name the one that counts"),
        ({}, "arm ~ x", BINOMIAL | {"success": "hi"}, "but not 'hi'. Did you mean 'high'"),
        ({"arm": changed(ARM, at0="mid")}, "arm ~ x", BINOMIAL | {"success": "low"}, "needs two"),
        ({}, "arm ~ x", ORDINAL, "need an order"),
        ({}, "y ~ x", ORDINAL, "3.5 should be a whole number"),
        ({}, "y ~ x", {"censored": {"above": "x > 0"}}, "holds in every row"),
        ({}, "y ~ x", {"censored": {"above": "x"}}, "censored.above: .*expected a condition"),
        ({}, "y ~ x", {"censored": {"above": 'arm == "dead"'}}, "but not 'dead'"),
        ({}, "y ~ x", {"censored": {"above": "arm == low"}}, 'in quotes, as in arm == "low"'),
        ({}, "y ~ x", {"censored": {"above": "x > 8", "below": "x > 7"}}, "line 5.*both"),
        ({"y": changed(Y, at1="ND")}, "y ~ x", {}, "line 3.*Write the limit as a number"),
        ({"y": changed(Y, at1="<LOD")}, "y ~ x", {}, "line 3.*Write the limit as a number"),
    ],
)  # fmt: skip
def test_refusals(columns, formula, keys, message):
    with pytest.raises(UserError, match=message):
        read(CLEAN | columns, formula, **keys)


@pytest.mark.parametrize(
    ("y", "keys", "labels"),
    [
        ([1, 0, 0, 1], {}, None),
        (["Yes", "no", "NO", "yes"], {}, None),
        (["TRUE", "FALSE", "FALSE", "TRUE"], {}, None),
        (["no", "yes", "yes", "no"], {"success": "no"}, ["yes", "no"]),
        (["alive", "dead", "dead", "alive"], {"success": "alive"}, ["dead", "alive"]),
        ([2, 1, 1, 2], {"success": "2"}, ["1", "2"]),
        ([1.0, 0.0, 0.0, 1.0], {"success": "1"}, ["0.0", "1.0"]),
    ],
)
def test_successes(y, keys, labels):
    *_, rows = read({"y": y * 2, "x": X}, "y ~ x", **BINOMIAL, **keys)
    assert rows[RESPONSE].tolist() == [1, 0, 0, 1] * 2
    assert rows.levels.get(RESPONSE) == labels


@pytest.mark.parametrize(
    ("y", "keys", "labels"),
    [
        ([10, -1, 2, 2], {}, ["-1", "2", "10"]),
        (["most", "no", "few", "few"], {"categories": {"y": ["no", "few", "most"]}},
         ["no", "few", "most"]),
    ],
)  # fmt: skip
def test_ordered_categories(y, keys, labels):
    *_, rows = read({"y": y * 2, "x": X}, "y ~ x", **ORDINAL, **keys)
    assert (rows[RESPONSE].tolist(), rows.levels[RESPONSE]) == ([3, 1, 2, 2] * 2, labels)


def test_the_left_side_is_evaluated():
    assert read(CLEAN, "log(y / x) ~ 1")[2][RESPONSE] == pytest.approx(np.log(np.divide(Y, X)))
    assert read(CLEAN, 'arm == "low" ~ x', **BINOMIAL)[2][RESPONSE].tolist() == [1, 0] * 4
    *_, rows = read(CLEAN, "scale(y) ~ 1", se="x")
    assert rows[RESPONSE] == pytest.approx((Y - np.mean(Y)) / np.std(Y, ddof=1))
    assert rows[KNOWN_ERROR].tolist() == X


@pytest.mark.parametrize(("family", "key"), [("binomial", "trials"), ("poisson", "exposure")])
def test_0_out_of_0_is_a_missing_value(family, key):
    columns = {"y": changed(COUNTS, at2=0, at3=0), "n": changed([9] * 8, at2=0), "x": X}
    *_, rows = read(columns, "y ~ x", family=family, **{key: "n"})
    assert rows[SIZE].tolist() == [9] * 7
    assert rows.origin.reading.first_missing_lines == [4]


LIMITS = changed(Y, at1="<0.05", at2="> 999", at5="≤2.5")


@pytest.mark.parametrize(
    "content",
    [
        table(y=LIMITS, x=X),
        table(y=LIMITS, x=X).replace(",", ";").replace(".", ","),
        workbook({"y": LIMITS, "x": X}),
        parquet({"y": list(map(str, LIMITS)), "x": X}),
    ],
    ids=["text", "decimal commas", "workbook", "parquet"],
)
def test_a_cell_that_is_a_limit_is_censored(content):
    *_, rows = read(content, "y ~ x", family="lognormal")
    assert rows[RESPONSE].tolist() == changed(Y, at1=0.05, at2=999, at5=2.5)
    assert rows[CENSORING].tolist() == [0, -1, 1, 0, 0, -1, 0, 0]


def test_a_limit_elsewhere_is_refused_with_no_advice_to_drop_it(tmp_path):
    (tmp_path / "x.csv").write_text(text := table(y=LIMITS, x=X))
    for attempt in (
        lambda: read(text, "log(y) ~ x"),
        lambda: read(text, "x ~ y"),
        lambda: read(text, "y ~ x", family="gamma"),
        lambda: read_table(tmp_path / "x.csv", "x.csv", Request(["y"])),
    ):
        with pytest.raises(UserError, match=r"line 3.*'<0\.05'.*formula.*censored") as caught:
            attempt()
        assert "missing" not in str(caught.value)


def test_censoring_by_conditions():
    assert CENSORING not in read(CLEAN, "y ~ x")[2].columns
    columns = CLEAN | {"dead": ["TRUE"] * 7 + ["FALSE"]}
    censored = {"above": 'arm == "low" and y > 4 or dead == FALSE', "below": "x > 100"}
    *_, rows = read(columns, "y ~ x + arm", censored=censored)
    assert rows[CENSORING].tolist() == [0, 0, 1, 0, 1, 0, 0, 1]
    assert rows.origin.reading.remarks.unmatched_conditions == {"below": "x > 100"}


@pytest.mark.parametrize("dead", [[0, 1], ["no", "yes"]])
def test_a_censoring_column_of_numbers_may_also_be_categorical(dead):
    *_, rows = read(CLEAN | {"d": dead * 4}, "y ~ factor(d)", censored={"above": "d == 0"})
    assert rows[CENSORING].tolist() == [1, 0] * 4
