import base64
import datetime
import gzip
import io
import re
import zipfile

import openpyxl
import pytest

from bayesmake.data.reading import Request, formats, read_table
from bayesmake.errors import UserError

# One sheet with the rows (site, y), (a, 1.5) and (b, 2.25), written by xlwt and gzipped.
XLS = """
H4sIAAAAAAACA+1YTWgTQRT+ZpI0P6Tppk2FtlBCwaq1F/HSS7sqaE+W6qWigm5MDqUllZhLPWh/DJ4EwZPipdCLl6oXf1BE
bz0UWvQgCEKiR0+Cgoc265u3s5hqDg1oUJlveW/evvdm5mXnzdvMbqwny0sPuyv4CSMIoOpG0VKjE0RR/8YC2V1XiX4bIXIN
/ilEI7SQLSE8a10LqzVU612BxIPgK+LAB6KzuIixmXwu3UQc4RgcoWIYJi5wlzQJdHFU7cwvMO9gfp89nzM/xJobzIfJtyxO
Y90eGxjSWXxK9rEtATXuY+7zjjUH0IlVlcVXbwrPN4TDhUln+u809AbjWAat22gunys402WkaAGX8dVNA1/8nfoybfTN1QuQ
/tt2fbiO/pYMAnNwz3OClxDHi4CyBJF1is4mekiCT5cmizla/lkihygTU9WYd6+1bfe2clbHiWfRxnKSc9ui+rx57/Pr45lx
+xxr5rhie3V9twoFLuZVD+qcYAtHw74DzPczX+BRe1juZp6ijKS2f7xTC8cW2ecaW/tpnoOMN/aeGnkvyaVPJ570lj7a+0he
Ga1cTq28tZfQR++ZLPVX1yIGxaC4c1vhqe23QteA98y7fqkHEWnp2F398mrDFmIsJpl7d+rpCO0v6vgL9lcjXpExjieJM9Lz
l3X8JfsHtL/39K/T7YhsxyNlpOr0AzEYGBgYGBgYGBgYNBNC/78P6INGSJ8iwvq7zhZR1Xwm+W9xEjN0FelgehR5aguYbSh/
diEk/LHEDvv43wsVJmj2AqaQ4TimGs5fOgWK2t+z447W79tCjc5fbSTOPzz/d/UeX00AFgAA
"""
ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet>
<table:table table:name="data">{}</table:table>
</office:spreadsheet></office:body></office:document-content>"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "copy"


def save(path, merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(path)
    return path


def read(path, **options):
    return read_table(path, "x.xlsx", Request(numbers=["y"], labels=["site"], **options))


def test_the_sheet_that_holds_the_columns_is_read(path):
    rows = [
        ["Survey"],
        [],
        [None, "Site ", "y"],
        [None, 1, 1.704],
        [],
        [None, "01", "2,5"],
        [None, "NA", "#N/A"],
        [None, datetime.date(2024, 1, 31), -10000000.2],
        [None, 1, True],
    ]
    table = read(save(path, notes=[["About y"]], blank=[], data=rows), booleans=["y"])
    assert table.numbers["y"].tolist() == [1.704, 2.5, -10000000.2, 1]
    assert table.labels["site"].names == ["1", "01", "2024-01-31"]
    assert (table.rows_read, table.rows_missing) == (5, 1)
    assert table.locate(2, "y") == "x.xlsx, sheet 'data', cell C8, column 'y'"


def test_several_candidate_sheets_need_a_choice(path):
    save(path, May=[["site", "y"], ["a", 1]], June=[["site", "y"], ["a", 2]])
    with pytest.raises(UserError, match=r"'May', 'June'.*data\.sheet"):
        read(path)
    with pytest.raises(UserError, match="Did you mean 'June'"):
        read(path, sheet="Jun")
    assert read(path, sheet="June").numbers["y"].tolist() == [2]


def test_where_names_a_whole_number_without_a_point(path):
    save(path, data=[["site", "y"], [1, 5], [2, 7]])
    with pytest.raises(UserError, match=r"has '1', '2', but not '1\.0'"):
        read(path, where={"site": ["1.0", "2"]})


def test_no_candidate_sheet(path):
    with pytest.raises(UserError, match=r"Sheet 'data' has no column 'site'.*mean 'sites'"):
        read(save(path, notes=[], data=[["sites", "y"]]))


def test_merged_label_covers_its_rows_but_a_merged_number_is_refused(path):
    rows = [["site", "y"], ["a", 1], ["a", 2]]
    assert read(save(path, merge="A2:A3", data=rows)).labels["site"].codes.tolist() == [0, 0]
    with pytest.raises(UserError, match=r"cell B3.*merged"):
        read(save(path, merge="B2:B3", data=rows))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["b", "=B2*2"], r"cell B3.*'=B2\*2'.*saved without its result"),
        ([None, "=B2*2"], "cell B3.*saved without its result"),
        (["=A2", 2], "cell A3.*saved without its result"),
        (["b", "#DIV/0!"], "cell B3.*'#DIV/0!' is not a number"),
        (["#REF!", 2], "cell A3.*'#REF!' is not a label"),
        (["b", datetime.date(2024, 1, 5)], "cell B3.*'2024-01-05' is not a number"),
        (["b", "1,704"], "cell B3.*data.decimal"),
        (["b", 1, "Sum"], "cell B3.*'Sum'"),
    ],
)
def test_bad_cell_is_named(path, row, message):
    with pytest.raises(UserError, match=message):
        read(save(path, data=[["site", "y"], ["a", 1.5], row]))


def with_cells(path, cells, prefix="", settings=None):
    """A sheet whose last row is written as given, as other programs write it."""
    rows = [["site", "y"], ["a", 1.5], ["b", 7], ["a", 2], ["b", 0.125]]
    with zipfile.ZipFile(save(path, data=rows)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet = re.sub(r'<c r="B5".*?</c>', cells, parts["xl/worksheets/sheet1.xml"])
    if prefix:
        sheet = re.sub(r"<(/?)(?=\w)", rf"<\1{prefix}:", sheet).replace(
            "xmlns=", f"xmlns:{prefix}="
        )
    parts["xl/worksheets/sheet1.xml"] = sheet
    parts["xl/workbook.xml"] = re.sub("<calcPr.*?>", settings or "", parts["xl/workbook.xml"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return path


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ('<c s="0" r="B5"><f>B2*2</f></c>', {}),
        ("<c r='B5'>\n  <f>B2*2</f>\n  <v> </v>\n</c>", {}),
        ("<c><f>B2*2</f></c>", {}),
        ('<c r="B5"><f>B2*2</f></c>', {"prefix": "x"}),
        ('<c r="B5"><f>B2*2</f><v>0</v></c>', {"settings": '<calcPr fullCalcOnLoad="1"/>'}),
    ],
)
def test_unsaved_formula_however_it_is_written(path, cells, options):
    with pytest.raises(UserError, match=r"cell B5.*'=B2\*2'.*saved without its result"):
        read(with_cells(path, cells, **options))


def test_a_formula_over_its_own_column_is_a_summary(path):
    assert read(with_cells(path, '<c r="B5"><f>SUM(C2:C4)</f><v>0</v></c>')).rows_read == 4
    with_cells(path, '<c r="B5"><f>GEOMEAN($B$2:B4)</f><v>2.76</v></c>')
    with pytest.raises(UserError, match=r"cell B5.*formula.*data\.lines to \[2, 4\]"):
        read(path)
    assert read(path, lines=[3, 5]).numbers["y"].tolist() == [7, 2, 2.76]


@pytest.mark.parametrize("formula", ["B2+B4", "AVERAGE(B2,$B$4)", "TRIMMEAN(Table1[y],0.1)"])
def test_a_summary_formula_need_not_name_a_range(path, formula):
    with pytest.raises(UserError, match=r"cell B5.*formula"):
        read(with_cells(path, f'<c r="B5"><f>{formula}</f><v>2.76</v></c>'))


@pytest.mark.parametrize("formula", ["B4*B4", "Raw!B2-Raw!B3", "ABS(Table1[[#This Row],[x]])"])
def test_other_formulas_are_data(path, formula):
    assert read(with_cells(path, f'<c r="B5"><f>{formula}</f><v>2.76</v></c>')).rows_read == 4


def test_units_notes_and_hidden_rows_are_named(path):
    rows = [["site", "y"], [None, "mm"], ["a", 1], ["b", 5], ["c", 2], [], ["Taken in May"]]
    book = openpyxl.load_workbook(io.BytesIO(save(path, data=rows).read_bytes()))
    book.active.row_dimensions[4].hidden = True
    book.save(path)
    table = read(path)
    assert table.numbers["y"].tolist() == [1, 5, 2]
    assert (table.remarks.skipped, table.remarks.hidden_lines) == (
        {2: "mm", 7: "Taken in May"},
        [4],
    )


def test_limits(path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "y"
    book.save(path)
    with pytest.raises(UserError, match="reaches to XFD1000000"):
        read(path)
    monkeypatch.setattr(formats, "ALWAYS_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", bytes(2 * 10**6))
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        read(path)


def test_zip_that_is_no_workbook(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.csv", "site,y\na,1\n")
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        read(path)


def test_xls(path):
    content = gzip.decompress(base64.b64decode(XLS))
    path.write_bytes(content)
    assert read(path).numbers["y"].tolist() == [1.5, 2.25]
    path.write_bytes(content[:1000])
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        read(path)


def test_ods_with_a_merged_label(path):
    def text(value, height=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{height}"'
        return f"<table:table-cell {attributes}><text:p>{value}</text:p></table:table-cell>"

    def number(value):
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = [
        text("site") + text("y"),
        text("a", height=2) + number(1.5),
        "<table:covered-table-cell/>" + number(2.25),
    ]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        body = body.replace("><table:covered", ' table:visibility="filter"><table:covered')
        archive.writestr("content.xml", ODS.format(body))
    table = read(path)
    assert table.numbers["y"].tolist() == [1.5, 2.25]
    assert table.labels["site"].names == ["a"]
    assert table.remarks.hidden_lines == [3]
