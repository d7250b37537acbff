"""What a single cell may spell: a number, a missing value, or a label of some pattern."""

import re
from decimal import Decimal

MISSING = [
    "",
    ".",
    "..",
    "...",
    "…",
    "-",
    "--",
    "---",
    "–",
    "—",
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "#n/d",
    "#nv",
    "\\n",
    "<na>",
    "nan",
    "null",
    "#null!",
    "none",
]
BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
# Not NFKC, which would turn 10² into 102.
PLAIN_FORMS = dict(
    zip("−－＋．，’％￥\xa0\u2009\u202f０１２３４５６７８９", "--+.,'%¥   0123456789", strict=True)
)
THOUSANDS_MARKS = {".": ", '", ",": ". '"}
UNIT = r"(?i:%|‰|(?:us|[acr])?\$|[€£¥₹₩₽₺₪₫฿₱円元]|usd|eur|gbp|chf|kr|zł)"


def number_pattern(mark: str) -> str:
    grouped = [rf"[1-9]\d{{0,2}}([{other}]\d{{3}})+" for other in THOUSANDS_MARKS[mark]]
    if mark == ".":
        grouped.append(r"[1-9]\d?(,\d\d)+,\d{3}")  # lakhs and crores
    return rf"^[-+]?((\d+|{'|'.join(grouped)})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d{{1,4}})?$"


_PLAIN = str.maketrans(PLAIN_FORMS)
_UNIT = re.compile(f" *{UNIT} *")
_NUMBERS = {mark: re.compile(number_pattern(mark), re.ASCII) for mark in THOUSANDS_MARKS}
_TO_POINT = {mark: str.maketrans(mark, ".", others) for mark, others in THOUSANDS_MARKS.items()}


def printed_number(cell: str, mark: str = ".") -> Decimal | None:
    """The number with the digits that were printed, read with `mark` if it can be."""
    text = _UNIT.sub("", cell.translate(_PLAIN))
    for tried in (mark, "," if mark == "." else "."):
        if _NUMBERS[tried].match(text):
            return Decimal(text.translate(_TO_POINT[tried]))
    return None


def is_value(cell: str) -> bool:
    return printed_number(cell) is not None or cell.lower() in BOOLEANS


def is_missing(cell: str) -> bool:
    return cell.translate(_PLAIN).lower() in MISSING


def stem(label: str) -> str:
    """What the labels of a numbered series share: s9 and s10 are both s0."""
    return re.sub(r"\d+", "0", label)


def shape(label: str) -> str:
    """The order of its letters, digits and signs: s9 and Plot10 are both a0."""
    return re.sub(r"[^\W\d]+", "a", stem(label))
