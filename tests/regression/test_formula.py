import random
import re

import pytest
from support.formulas import PIECES, mutated, read

from bayesmake.errors import UserError
from bayesmake.models.regression.formula import Formula


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("y ~ x z", 7, "found 'z'"),
        ("y ~ x +", 8, "it ends there"),
        ("~ x", 1, "the response"),
        ("y = x", 3, "response ~ predictors"),
        ("y ~ x ~ z", 7, "one ~"),
        ("y ~ x^2", 6, "I(x^2)"),
        ("y ~ x*x", 6, "I(x^2)"),
        ("y ~ 2*x", 5, "I(2 * x)"),
        ("y ~ 1st", 5, "backticks"),
        ("y ~ Length (mm)", 5, "backticks"),
        ("y ~ a/b", 6, "a + a:b"),
        ("y ~ after - before", 13, "I(a - b)"),
        ("y ~ .", 5, "Name each column"),
        ("y ~ 0", 5, "no term is left"),
        ("y ~ x + y", 9, "is the response"),
        ("cbind(s, f) ~ x", 1, "'trials'"),
        ("s | trials(n) ~ x", 3, "'trials'"),
        ("Surv(t, d) ~ x", 1, "censored"),
        ("y ~ x + offset(log(t))", 9, "'exposure'"),
        ("y ~ s(x)", 5, "poly(x, 3)"),
        ("y ~ C(x)", 5, "factor(x)"),
        ("y ~ mo(x)", 5, "mo() is not supported"),
        ("y ~ I(__import__('os').mkdir('a'))", 7, "__import__"),
        ("y ~ poly(x, 2, raw = TRUE)", 14, "x + I(x^2)"),
        ("y ~ poly(x, 2.5)", 13, "whole number"),
        ("y ~ factor(x, levels = 1)", 13, "'categories'"),
        ("y ~ factor(x) + x:z", 17, "categorical elsewhere"),
        ("y ~ log(2)", 5, "names no column"),
        ("y ~ x + 1 | g", 11, "brackets of its own"),
        ("y ~ (1 | a + b)", 12, "(1 | a) + (1 | b)"),
        ("y ~ x * (1 | g)", 7, "with +"),
        ("y ~ x - (1 | g)", 9, "cannot be removed"),
        ("y ~ ((1 | a) | b)", 14, "do not nest"),
        ("y ~ (0 | g)", 8, "nothing is left"),
        ("y ~ (1 | log(g))", 10, "a group is a column"),
        ("y ~ (1 | g) + (x | g)", 20, "0 +"),
        ("y ~ " + "(" * 500 + "x" + ")" * 500, 46, "40 deep"),
        ("y ~ " + "*".join("abcdefghijklmnopqrstuvwx"), 22, "1,000 terms"),
    ],
)
def test_a_mistake_is_pointed_at_and_gets_our_spelling(text, position, words):
    with pytest.raises(UserError, match=f"at character {position}: .*{re.escape(words)}"):
        Formula(text)


def test_the_limit_on_length_leaves_room_for_the_most_terms():
    terms = [f"measurement_{index}" for index in range(1000)]
    assert len(Formula("y ~ " + " + ".join(terms)).variables) == 1000
    with pytest.raises(UserError, match="20,000 characters"):
        Formula("y ~ " + " + ".join(terms * 2))


@pytest.mark.parametrize(
    ("left", "name"),
    [("`body mass`", "body mass"), ("log(`a b` + 1)", "log(a b+1)"), ("a - b", "a-b")],
)
def test_the_responses_name(left, name):
    assert Formula(f"{left} ~ x").response_name == name


def test_any_text_gives_a_model_or_a_message_with_a_position():
    rng, parsed = random.Random(1), {}
    texts = [
        "y ~ x * f + (1 + x | g)",
        "log(y) ~ 0 + poly(x, 2):f + I(z^2) + (x || g/f)",
        'I(y > 2) ~ (scale(x) + factor(g)) * `z` - z + I(f == "a")',
    ]
    for text in (mutated(rng, texts, PIECES) for _ in range(15_000)):
        try:
            parsed[text] = Formula(text)
        except UserError as error:
            assert 1 <= int(re.findall(r"at character (\d+):", str(error))[0]) <= len(text) + 1
    assert len(parsed) > 300

    columns = {name: [round(rng.uniform(1, 5), 3) for _ in range(60)] for name in "yxz"}
    columns |= {"f": list("abc") * 20, "g": list("ABCD") * 15}
    built = 0
    for text in list(parsed)[:300]:
        try:
            _, design, rows = read(columns, text)
        except UserError:
            continue
        assert design.matrix(rows).shape == (60, len(design.names))
        built += 1
    assert built > 50
