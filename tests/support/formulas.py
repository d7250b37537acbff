"""A regression's rows, read from a real file."""

from bayesmake.data.origin import Origin
from bayesmake.data.selection import DataFile
from bayesmake.models.regression.design import Design
from bayesmake.models.regression.spec import RegressionSpec
from support.fits import scratch
from support.study import table


def read(content, formula, by=(), where=None, data=None, **keys):
    """The spec, design and rows. `content` is columns by name, or a file's text or bytes."""
    content = table(**content) if isinstance(content, dict) else content
    path = scratch("rows.csv")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    spec = RegressionSpec(formula=formula, **keys)
    rows = spec.read(DataFile(path, Origin("x.csv"), data or {}, where or {}, list(by)))
    return spec, Design(spec.parsed, rows), rows


def mutated(rng, texts, pieces):
    """One of the texts after a few slips of the hand, or else pieces strung together."""
    if rng.random() < 0.2:
        return "".join(rng.choices(pieces, k=rng.randint(1, 12)))
    text = rng.choice(texts)
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice([*pieces, "", "", ""]) + text[at + rng.choice([0, 0, 1, 3]) :]
    return text


PIECES = [
    *"~+-*/:^|()[]`\"',.=<>!%&#\\{} \n\t\x00\x1b01é鶴≤−²٣", "||", "==", "**", "%in%",
    " and ", " or ", " not ", "x", "z", "f", "g", "2", "1e999", "1.5", "I(", "log(", "poly(",
    "factor(", "scale(", "s(", "TRUE", '"a"', "(1|g)", "0 + ",
]  # fmt: skip
