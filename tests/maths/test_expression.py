import random
import re

import numpy as np
import pytest
from support.formulas import PIECES, mutated

from bayesmake.errors import UserError
from bayesmake.maths.expression import Expression

X = np.array([-2.0, 0.5, 3])
COLUMNS = {"x": X, "Sepal.Length": X + 5, "body mass": X * 2, "log": X + 1, "वज़न": X, "and": X}
COLUMNS["site"] = np.array(["A", "B #2", "é"], object)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -(X**2)),
        ("2^-x", 2**-X),
        ("2^x^2", 2 ** (X**2)),
        ("8 / x / 2 - 1 - x", 4 / X - 1 - X),
        ("log(Sepal.Length) + log", np.log(X + 5) + X + 1),
        ("sqrt(abs(x)) * exp(x)", np.abs(X) ** 0.5 * np.exp(X)),
        ("log2(8) * log10(100) * `body mass`", 12 * X),
        ("वज़न − `and` + .5e1", [5, 5, 5]),
        ("(x > 0) * 2 - (x > 1)", [0, 2, 1]),
        ("x > 1 or x < 0 and not x < -1", [0, 0, 1]),
        ("(x > 0) == TRUE", [0, 1, 1]),
        ('site == "B #2" or ‘e\u0301’ == site', [0, 1, 1]),
        ("site != 'A' and x < 1", [0, 1, 0]),
        ("log(x) > 0", [np.nan, 0, 1]),
        ("x > 0 and log(x) > 0", [0, 0, 1]),
        ("+".join(["x"] * 250), 250 * X),
    ],
)
def test_values(text, expected):
    assert Expression(text).value(COLUMNS) == pytest.approx(expected, nan_ok=True)


def test_names_are_told_from_labels():
    expression = Expression('site == "B" and log(x / log) > x')
    assert expression.names == ["site", "x", "log"]
    assert (expression.numbers, expression.labels) == (["x", "log"], {"site": ["B"]})


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("x ** 2", 3, "write ^"),
        ("x = 2", 3, "write =="),
        ("x > 1 & x < 2", 7, "Write 'and'"),
        ("x > 1,5", 6, "decimal mark"),
        ("ln(x)", 1, "Write log(x)"),
        ("__import__('os')", 1, "__import__() is not supported"),
        ("body mass", 6, "backticks"),
        ("(x + 1", 7, "it ends there"),
        ("x + `a b", 5, "never closed"),
        ('x > "A"', 5, "label"),
        ('"A" == "B"', 1, "label"),
        ("x > 0 and x", 11, "comparison"),
        ("not x", 5, "comparison"),
        ("(" * 200 + "x" + ")" * 200, 41, "40 deep"),
        ("x^" * 200 + "x", 81, "40 deep"),
        ("not " * 100 + "x > 0", 165, "40 deep"),
    ],
)
def test_a_mistake_is_pointed_at(text, position, words):
    with pytest.raises(UserError, match=f"at character {position}: .*{re.escape(words)}"):
        Expression(text)


def test_arithmetic_agrees_with_pythons():
    rng = random.Random(1)

    def made(depth):
        if not depth:
            return rng.choice(["x", "2.0", "0.5"])
        form = rng.choice(["{} + {}", "{} - {}", "{} * {}", "{} / {}", "({})", "-{}", "x ^ {}"])
        return form.format(made(depth - 1), made(rng.randrange(depth)))

    x = {"x": np.float64(1.1)}
    for text in (made(4) for _ in range(500)):
        with np.errstate(all="ignore"):
            expected = eval(text.replace("^", "**"), {}, x)
        assert Expression(text).value(x) == pytest.approx(expected, nan_ok=True), text


def test_any_text_gives_a_value_or_a_message_with_a_position():
    rng, read = random.Random(1), 0
    texts = ["-x^2 + log(z / 2) > 1", 'g == "a" and not (0 < x < 1)', "abs(b[f=a:x] - `z z`)"]
    for text in (mutated(rng, texts, PIECES) for _ in range(10_000)):
        try:
            expression = Expression(text)
        except UserError as error:
            assert 1 <= int(re.findall(r"at character (\d+):", str(error))[0]) <= len(text) + 1
        else:
            assert expression.value(dict.fromkeys(expression.names, X)).dtype == float
            read += 1
    assert 500 < read < 9_000
