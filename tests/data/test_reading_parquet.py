from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bayesmake.data.reading import Request, read_table
from bayesmake.errors import UserError


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "copy")
        return read_table(tmp_path / "copy", "x.parquet", Request(numbers=["y"], **options))

    return read


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([0.1, None, 2.0], [0.1, 2]),
        (pa.array([0.1, float("nan"), 2], pa.float32()), [0.1, 2]),
        ([Decimal("10000000.2"), None, Decimal(2)], [10000000.2, 2]),
        ([1, None, 2], [1, 2]),
        ([True, None, False], [1, 0]),
        (["0,1", None, " 2"], [0.1, 2]),
    ],
)
def test_column_types(read, column, expected):
    groups = pa.array(["b", "c", "a"]).dictionary_encode()
    table = read({"Y": column, "g": groups, "k": [1, 1, 2]}, labels=["g", "k"], booleans=["y"])
    assert table.numbers["y"].tolist() == expected
    assert (table.labels["g"].names, table.labels["k"].names) == (["b", "a"], ["1", "2"])
    assert table.locate(1, "y") == "x.parquet, row 3, column 'y'"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1]}, "no column 'y'"),
        ({"y": [[1, 2]]}, "holds list"),
        ({"y": [1.0, float("inf")]}, "row 2.*not a finite number"),
        ({"y": [1, 1], "g": ["a", "Total"]}, "row 2.*Total"),
        ({"y": pa.array([], pa.float64())}, "no rows"),
    ],
)
def test_refusals(read, columns, message):
    with pytest.raises(UserError, match=message):
        read(columns)


def test_lines_count_rows_from_one(read):
    table = read({"y": [7, 1, -999, 2, 9]}, lines=[2, 4], missing=["-999"])
    assert (table.numbers["y"].tolist(), table.lines().tolist()) == ([1, 2], [2, 4])


def test_nan_is_no_label(read):
    table = read({"y": [1.5, 2.5, 4.0], "g": [1.0, float("nan"), 2.0]}, labels=["g"])
    assert (table.labels["g"].names, table.rows_missing) == (["1", "2"], 1)


def test_an_unused_column_of_bytes_is_no_obstacle(read):
    assert read({"y": [1.5], "raw": pa.array([b"\xff"]).dictionary_encode()}).rows_read == 1
