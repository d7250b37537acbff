import gzip
import random
import subprocess
import sys

import pytest

from bayesmake.data.reading import formats, text
from bayesmake.errors import UserError

CLEAN = "site,y\nZürich,1234.5\nb,-2.25\nZürich,3\n"


def labels_of(table, column):
    codes, names = table.labels[column]
    return [names[code] for code in codes]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in [";", "\t", "|", " , ", "   ", "\t\t"]),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", ",\n", "\n\n", "\n,\n", "\n  \n"]),
        *(CLEAN.encode(codec) for codec in ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]),
        *(top + CLEAN for top in ["#", "# ", "# y by site\n", "y,site\n\n", "On,2024\n,\n"]),
        "# " + CLEAN.replace(",", " "),
        CLEAN.replace("site,y", " SITE ,Y "),
        CLEAN.replace("ü", "u\u0308", 1),
        CLEAN.replace("-2.25", "−２.25"),
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
        'site, y\n"Zürich", "1,234.5"\nb, -225e-2\nZürich, +3',
        "site;y\nZürich;1.234,5\nb;-2,25\nZürich;3",
        "site\ty\nZürich\t1\xa0234,5\nb\t-2,25\nZürich\t3",
        "site,y\nZürich,1'234.5,\nb,-2.25,\nZürich,3,\n",
        "site,y,,\nZürich,1234.5,,a note\nb,-2.25,,\nZürich,3,,\n",
        ",site,y\n1,Zürich,1234.5\n2,b,-2.25\n3,Zürich,3\n",
        '"site" "y"\n"1" "Zürich" 1234.5\n"2" "b" -2.25\n"3" "Zürich" 3\n',
        "    site      y\n1 Zürich 1234.5\n2      b  -2.25\n3 Zürich      3\n",
        'site,y,Total\nZürich,1234.5,"two\nlines"\nb,-2.25,5" pipe\nZürich,3,\n',
    ],
)
def test_same_table_however_it_was_saved(read, content):
    table = read(content, labels=["site"])
    assert table.numbers["y"].tolist() == [1234.5, -2.25, 3]
    assert table.labels["site"].names == ["Zürich", "b"]
    assert table.labels["site"].codes.tolist() == [0, 1, 0]
    assert (table.rows_read, table.rows_missing) == (3, 0)


@pytest.mark.parametrize(
    ("content", "decimal", "expected"),
    [
        ("y\n1,5\n2,5\n", None, [1.5, 2.5]),
        ("y\n1\n2\n2,5\n", None, [1, 2, 2.5]),
        ('"y"\n"1",5\n"2",5\n', None, [5, 5]),
        ('"y"\n"1";5,5\n', None, [5.5]),
        ("y\n1.704\n", None, [1.704]),
        ("x,y\n1,1.704\n", None, [1.704]),
        ("y\n1,704\n0,125\n", None, [1.704, 0.125]),
        ("y\n1,704\n1,000,000\n", None, [1704, 1e6]),
        ('x,y\n"1,3","1,704"\n2,827\n', None, [1704, 827]),
        ('x,y\n"12,000.5","1,704"\n', None, [1704]),
        ("x;y\n1.1;1.704\n1.2;827\n", None, [1704, 827]),
        ("x;y\n0,5;1,704\n", None, [1.704]),
        ("y\n1\n-\n—\n#NULL!\n2\n", None, [1, 2]),
        ("x,y\na,1\nb,n.a.\nc,..\nd,---\ne,#NV\nf,\\N\ng,…\nh,2\n", None, [1, 2]),
        ("y\n$4.50\n$(3.20)\n", None, [4.5, -3.2]),
        ("x;y\na;CHF 4.50\nb;CHF 12.00\n", None, [4.5, 12]),
        ("x;y\na;4,50 zł\nb;12 zł\n", None, [4.5, 12]),
        ("y\n1.125\n250\n500\n0.5\n", None, [1.125, 250, 500, 0.5]),
        ("y\n45%\n0\nNA\n2.5 %\n", None, [45, 0, 2.5]),
        ('y\n$4.50\n-$1\n"($1,200.00)"\n3\n', None, [4.5, -1, -1200, 3]),
        ("x;y\na;1.200,50\xa0€\nb;-3 €\n", None, [1200.5, -3]),
        ("y\n1,704\n", ",", [1.704]),
        ("y\n1,704\n", ".", [1704]),
        ("y\n1.704\n", ",", [1704]),
        ("y\n10000000.2\n9007199254740993.0001\n", None, [10000000.2, 9007199254740994]),
        ("y\n10.000.000,2\n", None, [10000000.2]),
        ("y\nx\ty\n1\t2\n", None, [2]),
        ("Y,y\n1,2\n", None, [2]),
    ],
)
def test_numbers(read, content, decimal, expected):
    assert read(content, decimal=decimal).numbers["y"].tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\ny\n5\n\n1,704\n", "line 6, column 'y': '1,704' could be 1704.*data.decimal"),
        ("x;y\n1;1.704\n", "line 2.*data.decimal"),
        ("y\n1.5\n2.5\n3,5\n", "line 4.*'3,5' is not a number.*data.decimal"),
        ('x,y\n"a\nb",1\nc,about 2\n', "line 4, column 'y': 'about 2' is not a number"),
        ("y\n1\n10²\n", "line 3.*not a number"),
        ("y\n1\n12 34\n", "line 3.*not a number"),
        ("y\nyes\n", "line 2.*not a number"),
        ("y\n1\n-inf\n", "line 3.*not a finite number"),
        ("y\n1\n1e999\n", "line 3.*not a finite number"),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3.*'y' is not a number"),
        ("y,note\n1,a\n2,\n1,704,\n", "line 4: '1,704,' has 3 cell"),
        ("x y\n1 2 3\n", "line 2: '1 2 3' has 3 cell"),
        ("x,y\n1,2\n3\n4,5\n", "line 3: '3' has 1 cell"),
        ("x y\n1 2\n4 5\n3\n", "line 4: '3' has 1 cell"),
        ('y,ticked\n1.125,"1,3"\n2.375,"2,4"\n', "line 2.*data.decimal"),
        ('time,y\n9.30,"1,125"\n9.45,"2,375"\n', "line 2.*data.decimal"),
        ("code;y\n1.1;1,125\n1.2;2,375\n", "line 2.*data.decimal"),
        ("ticked;y\n1,3;1.125\n2,4;2.375\n", "line 2.*data.decimal"),
        ("ticked\ty\n1,3\t1,125\n2,4\t2,375\n", "line 2.*data.decimal"),
        ("x;y\na;1.125\nb;-999\n", "line 2.*data.decimal"),
        ("y\tplots\n1,125\t101,102,103\n2,375\t104\n", "line 2.*data.decimal"),
        ("y\tplots\n1,125\t1,102\n2,375\t104\n1,500\t105\n", "line 2.*data.decimal"),
        ("x\ty\na\t850\nb\t1.234\nc\t920\n", "line 3.*data.decimal"),
        ('x,y\n"a,2.5\nb",NA\nc,3\n', "line 2: a quote.*runs to line 3"),
        ("g\ty\tz\na\t1.5\t101\na\t2.5\t102\n3.5\t103\n", "line 4.*has 2 cell"),
        ("x,y\na,1\n\nx,y\nb,4\n", "line 4.*repeats the header.*data.lines"),
        ("y\n45%\n0.45\n", "line 3.*another unit"),
        ("y\n$4\n€4\n", "line 3.*another unit"),
        ('y,x\n1,a\n2,"rough\n3,b\n4,3"\n5,c\n', "line 3: a quote.*runs to line 5"),
        ('x,y\n"a,1\n"b,2\nc,3\n', "line 2: a quote.*runs to line 3"),
        ("x,y\na,1\n#b,2\nc,3\n", "line 3.*commented out"),
        ("x,y\na,1\n// b,2\nc,3\n", "line 3.*commented out"),
        ("x,y\nAnn,1\nBob,2\n\nCy,absent\n", "line 5.*'absent' is not a number"),
        ("x,y\nAnn,absent\nBob,2\n", "line 2.*'absent' is not a number.*data.missing"),
        ("x,y\ns1,m\ns2,2\n", "line 2.*'m' is not a number"),
        ("x,y\n,<28\na,2\n", "line 2.*'<28' is not a number. It is a limit"),
        ("y\n1\n2\nabout two\n", "line 4.*not a number"),
        ("a,1\nb,2\n", "seems to have no header: it starts with 'a', '1'"),
        ("x,y\n1,2,5\n3,4,5\n", "line 2: '1,2,5' has 3 cell"),
        ('y,x\n1,a\n2,"b\n3,c\n', "line 3: a quote"),
        ("Title\nx;yy\n1,5;2,5\n", "no column 'y'. Its columns are 'x', 'yy'. Did you mean 'yy'"),
        ("y (mm),x\n1,2\n", r"no column 'y'. Its columns are 'y \(mm\)', 'x'"),
        ("1,2\n3,4\n", "Add a row of column names"),
        ("y,x,y\n1,2,3\n", "line 1: columns 1 and 3 are both named 'y'"),
        ("x,y\na,1\nb,2\nTOTAL:,3\n,\n", "line 4.*'TOTAL:"),
        ("x,y\na,1\nMean,1\nSD,0\n", "line 3.*'Mean'"),
        ("x,y\na,NA\n", "nothing to analyse"),
        ("x,y\n", "no rows"),
        ("", "is empty"),
        (random.Random(1).randbytes(2000), "is not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"PAR1 and no more", "damaged"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusal_names_the_place_and_the_cause(read, content, message):
    with pytest.raises(UserError, match=f"^x.csv.*{message}"):
        read(content)


def test_labels_are_text(read):
    table = read("g,y\nNA,1\nNone,2\n01,3\n 1 ,4\n,5\nunused,\n", labels=["g"])
    assert table.labels["g"].names == ["NA", "None", "01", "1"]
    assert table.rows_missing == 2


def test_where_comes_before_numbers_and_missing_values(read):
    table = read("g,y\na,1\nb,oops\n\na,NA\nb,\na,2\nTotal,3\n", where={"g": ["a"]}, labels=["y"])
    assert table.numbers["y"].tolist() == [1, 2]
    assert labels_of(table, "y") == ["1", "2"]
    assert (table.rows_read, table.rows_excluded, table.rows_missing) == (6, 3, 1)
    assert table.locate(1, "y") == "x.csv, line 7, column 'y'"


def test_where_can_ask_for_a_label_that_looks_like_a_total(read):
    assert read("g,y\nLDL,1\nTotal,3\n", where={"g": ["Total"]}).numbers["y"].tolist() == [3]


def test_empty_where_lists_the_labels(read):
    with pytest.raises(UserError, match=r"has 'Zürich', 'b', but not 'B'\. Did you mean 'b'"):
        read(CLEAN, where={"site": ["B"]})


@pytest.mark.parametrize("label", ["Suoth", "1.0"])
def test_every_label_in_where_must_match(read, label):
    with pytest.raises(UserError, match=f"but not '{label}'"):
        read("g,y\nNorth,1\nSouth,2\n1,3\n", where={"g": ["North", label]})


def test_names_that_differ_in_case_alone(read):
    content = "d(mm),D(mm)\n1,2\n"
    assert read(content, ["D(mm)"]).numbers["D(mm)"].tolist() == [2]
    with pytest.raises(UserError, match=r"could be the column 'd\(mm\)' or 'D\(mm\)'"):
        read(content, ["D(MM)"])
    for letter in "dD":
        with pytest.raises(UserError, match=rf"Did you mean '{letter}\(mm\)'"):
            read(content, [f"{letter} (mm)"])


def test_a_column_that_is_analysed_may_settle_the_decimal_mark(read):
    assert read("x;y\n0,5;1.704\n", ["x", "y"]).numbers["y"].tolist() == [1704]


ROWS = "s1,1.5\ns2,4\ns3,2\n"


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ("id,y\n,(mm)\n" + ROWS, [2]),
        ("id,y\n-,furlongs\n" + ROWS, [2]),
        *((f"y\n{unit}\n1.5\n4\n2\n", [2]) for unit in ["mmHg", "IU/L", "kg ha-1", "wt%", "mS/cm"]),
        ("id,y\n" + ROWS + "\nNotes\nColumn y corrected\nsee 2 above\n", [6, 7, 8]),
        ("y\nmg/L\n1.5\n4\n2\n", [2]),
        ("x y\ntime height\n1 1.5\n2 4\n3 2\n", [2]),
        ('id,y\nID,"How\nmany?"\n"{""ImportId"":""id""}","{""ImportId"":""Q1""}"\n' + ROWS, [2, 4]),
        ("id,y\n" + ROWS + "\nMeasured indoors\n", [6]),
        ("id,y\n" + ROWS + "Source: the 2020 survey, wave two, table 3\n* provisional", [5, 6]),
        ("y\n1.5\n4\n2\n\n室温で測定\n", [6]),
        ("x y\n1 1.5\n2 4\n3 2\n\nTaken 3 days later\n", [6]),
        ("y,id\n1.5,a\n#9,b\n4,c\n # paused\n2,d\n", [3, 5]),
        ("id,y\n" + ROWS.replace("s", "#"), []),
        ("y\tx\tz\n1.5\t1\t1\n4\t1\n2\n", []),
    ],
)
def test_rows_that_are_not_data_are_passed_over_and_named(read, content, skipped):
    table = read(content)
    assert table.numbers["y"].tolist() == [1.5, 4, 2]
    assert (table.rows_read, sorted(table.remarks.skipped)) == (3, skipped)


@pytest.mark.parametrize("block", [8, 2**20])
def test_lines_are_taken_at_their_word(read, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", block)
    content = "id,y\na,9\n\ny,id\nunits,\n1.5,a\n\n4,b\n5.5,Total\nno, more, data\n"
    table = read(content, lines=[6, 9])
    assert (table.numbers["y"].tolist(), table.lines().tolist()) == ([1.5, 4, 5.5], [6, 8, 9])
    assert read(content, lines=[2, 2]).numbers["y"].tolist() == [9]
    with pytest.raises(UserError, match=r"above line 1 \(data.lines\), has no header"):
        read(content, lines=[1, 2])
    with pytest.raises(UserError, match="ends before line 11"):
        read(content, lines=[11, 12])


@pytest.mark.parametrize("code", ["-999", "999", "-99", "9999", "999.9", "-999.0"])
def test_a_far_number_made_of_nines_needs_a_decision(read, code):
    content = f"y\n12.5\n11\n{code}\n14\n13.5\n"
    with pytest.raises(UserError, match=r"line 4.*data\.missing"):
        read(content)
    assert read(content, missing=[]).numbers["y"][2] == float(code)
    assert read(content, missing=[f"{float(code):g}"]).first_missing_lines == [4]
    assert read(content, missing=["?"]).remarks.likely_codes == {"y": float(code)}


@pytest.mark.parametrize(
    "codes",
    ["-888", "998", "-6999", "-999.25", "-32768", "1e+20", "-999 -888", "98 99", "88 88", "-1 -1"],
)
def test_other_customary_codes_need_a_decision_and_are_all_named(read, codes):
    content = "y\n12.5\n11\n" + codes.replace(" ", "\n") + "\n14\n13.5\n12\n"
    with pytest.raises(UserError, match="looks like a code") as error:
        read(content)
    advised = str(error.value).partition("[")[2].partition("]")[0].split(", ")
    assert sorted(advised) == sorted(set(codes.split()))
    assert read(content, missing=advised).numbers["y"].tolist() == [12.5, 11, 14, 13.5, 12]


def test_codes_of_one_column_do_not_vouch_for_another(read):
    content = "x,y\n0,12.5\n1,-999\n1,11\n0,14\n"
    with pytest.raises(UserError, match=r"line 3.*\{y: \[-999\]\}"):
        read(content, missing={"x": ["9"]})
    assert read(content, missing={"x": ["9"], "y": []}).rows_missing == 0


@pytest.mark.parametrize("options", [{"labels": ["g"]}, {"where": {"g": ["b"]}}])
def test_a_label_written_only_on_its_groups_first_row_is_refused(read, options):
    content = "g,y\na,1.5\n,2.5\n,1.25\nb,4\n,3.5\n"
    with pytest.raises(UserError, match=r"line 3, column 'g'.*'a'.*data\.lines to \[2, 6\]"):
        read(content, **options)
    assert read(content, lines=[2, 6], **options).numbers["y"][-1] == 4
    assert len(read(content).numbers["y"]) == 5


@pytest.mark.parametrize(
    "values", ["1 -1 1 1 -1", "-1 0 1 -1 1 0", "3 5 88 2 4", "3 98 2 5 4", "650 888 720 410"]
)
def test_numbers_that_only_resemble_codes_are_read(read, values):
    assert read("y\n" + values.replace(" ", "\n")).rows_read == len(values.split())


@pytest.mark.parametrize("values", ["18 40 65 99", "97 98 99", "450 999 620 130", "1 2 1 9"])
def test_nines_among_their_like_are_numbers(read, values):
    assert read("y\n" + values.replace(" ", "\n")).rows_read == len(values.split())


def test_missing_codes_for_all_columns_or_some(read):
    content = "g,x,y\na,0,1\n?,1,2\nb,2,0\nb,3,n.d.\nc,4,5\n"
    options = {"numbers": ["x", "y"], "labels": ["g"]}
    assert read(content, missing=["0", "?", "N.D."], **options).numbers["x"].tolist() == [4]
    assert read(content, missing={"Y": ["0", "n.d."]}, **options).numbers["x"].tolist() == [0, 1, 4]
    with pytest.raises(UserError, match=r"no column 'yy' \(data.missing\)"):
        read(content, missing={"yy": ["0"]})


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["северный склон", "южный берег"]),
        ("cp1250", ["Łódź", "Gdańsk", "Świętokrzyskie"]),
        ("gbk", ["对照组样本", "施肥处理组"]),
        ("cp949", ["서울특별시", "부산광역시"]),
    ],
)
def test_windows_encodings_are_recognised(read, encoding, labels):
    content = "g,y\n" + "".join(f"{label},1\n" for label in labels * 4)
    assert read(content.encode(encoding), labels=["g"]).labels["g"].names == labels


def test_booleans(read):
    assert read("y\nTRUE\nno\nYes\n0\n", booleans=["y"]).numbers["y"].tolist() == [1, 0, 1, 0]


def test_encodings(read):
    japanese = read("種類,長さ\n鶴,1\n亀,2\n".encode("shift_jis"), ["長さ"], labels=["種類"])
    assert labels_of(japanese, "種類") == ["鶴", "亀"]
    late = ("g,y\n" + "a,1\n" * 60_000 + "é,2\n").encode("cp1252")
    assert read(late, labels=["g"]).labels["g"].names == ["a", "é"]
    russian = "g,y\nда,1\n".encode("cp1251")
    assert labels_of(read(russian, labels=["g"], encoding="cp1251"), "g") == ["да"]
    for wrong in ["utf-8", "klingon"]:
        with pytest.raises(UserError, match=r"data\.encoding"):
            read(russian, encoding=wrong)


def test_blocks_do_not_change_the_result(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 64)
    generator = random.Random(2)
    rows = [(f"g\n{generator.randrange(30)}", generator.randrange(1000, 9999)) for _ in range(200)]
    lines = [f'"{label}";{value // 1000},{value % 1000:03}\n;\n' for label, value in rows]
    table = read("g;y\n" + "".join(lines) + "last;0,5\n", labels=["g"])
    assert table.numbers["y"].tolist() == [value / 1000 for _, value in rows] + [0.5]
    assert labels_of(table, "g") == [label for label, _ in rows] + ["last"]
    assert table.labels["g"].names == list(dict.fromkeys(labels_of(table, "g")))
    assert table.locate(200, "y") == "x.csv, line 602, column 'y'"


def test_gzip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(formats, "ALWAYS_UNPACKED_BYTES", 10**6)
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        read(gzip.compress(b"y\n" + b"1\n" * 10**6))


def test_slow_imports_are_avoided(tmp_path):
    (tmp_path / "copy").write_text("g;y\na;1.000,5\n;\na;NA\nb;1\n")
    program = """
import pathlib, sys
from bayesmake.data.reading import Request, read_table
read_table(pathlib.Path("copy"), "x", Request(["y"], ["g"], {"g": ["a"]}, ["y"]))
assert not {"pandas", "chardet", "python_calamine", "requests"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
