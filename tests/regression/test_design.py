import os
import random
import re
import shutil
import subprocess

import numpy as np
import pytest
from support.formulas import read
from support.study import table

from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.models.regression.design import Design
from bayesmake.models.regression.formula import Formula

SIZE = 48
RNG = np.random.default_rng(1)
COLUMNS = {name: RNG.uniform(1, 9, SIZE).round(3) for name in "yxzw"}
COLUMNS |= {"f": list("bac") * 16, "g": list("uuuvvv") * 8, "k": np.repeat([10, 2, 7, 1], 12)}
COLUMNS["id"] = list("ABCDEFGH") * 6
VARIABLES = ["x", "f", "g", "factor(k)", "log(z)", "poly(w, 3)", "scale(z)", "I(x^2 - 1)"]
MODEL_MATRICES = """
rows <- read.csv("rows.csv")
for (name in c("f", "g")) rows[[name]] <- factor(paste0("=", rows[[name]]))
for (text in readLines("formulas.txt")) {
  found <- model.matrix(as.formula(text), rows)
  cat(colnames(found), "\\n", sep = ";")
  cat(format(c(found), digits = 15), "\\n")
}
"""


def generated(rng, depth):
    if not depth:
        return rng.choice(VARIABLES)
    form = rng.choice(["{} + {}", "{} + {}", "{}:{}", "{} * {}", "({}):({})", "({}) * ({})"])
    return form.format(generated(rng, depth - 1), generated(rng, rng.randrange(depth)))


def right_sides():
    rng = random.Random(1)
    while True:
        text = rng.choice(["", "", "0 + ", "1 + ", "-1 + "]) + generated(rng, rng.randint(0, 3))
        text += rng.choice(["", "", "", " - 1", " + 0", " + 1", f" - {rng.choice(VARIABLES)}"])
        try:
            Formula(f"y ~ {text}")
        except UserError as error:
            assert re.search("is an interaction|removes a term|no term is left", str(error))
        else:
            yield text


def in_our_spelling(name):
    name = re.sub(r"factor\(k\)", "k=", name.replace(" ", ""))
    return name.replace("3)", "3)=").replace("(Intercept)", "intercept")


def test_matrices_are_those_of_r(tmp_path):
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Rscript is not on the PATH")
    texts = [text for text, _ in zip(right_sides(), range(600), strict=False)]
    (tmp_path / "rows.csv").write_text(table(**COLUMNS))
    (tmp_path / "formulas.txt").write_text("".join(f"y ~ {text}\n" for text in texts))
    (tmp_path / "matrices.R").write_text(MODEL_MATRICES)
    lines = subprocess.check_output(["Rscript", "matrices.R"], cwd=tmp_path, text=True).splitlines()
    # Many of the formulas repeat a column, so the rows are read once, under one that does not.
    *_, rows = read(COLUMNS, f"y ~ {' + '.join(VARIABLES)} + (1 | id)")

    for text, header, values in zip(texts, lines[::2], lines[1::2], strict=True):
        names = [frozenset(in_our_spelling(name).split(":")) for name in header.split(";")[:-1]]
        expected = dict(zip(names, np.array(values.split(), float).reshape(-1, SIZE), strict=True))
        design = Design(Formula(f"y ~ {text}"), rows)
        found = [(design.names, design.matrix(rows))]
        if len(names) <= 50:
            (group,) = Design(Formula(f"y ~ ({text} | id)"), rows).groups
            found.append((group.effects, group.matrix(rows)))
        for ours, matrix in found:
            keys = [frozenset(name.split(":")) for name in ours]
            assert (set(keys), len(keys)) == (set(names), len(names)), text
            assert np.allclose(matrix.T, [expected[key] for key in keys], 1e-10, 1e-12), text


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("x + g + g:x", "intercept x g=v g=v:x"),
        ("x:g + g:x + x", "intercept x x:g=v"),
        ("f * g", "intercept f=b f=c g=v f=b:g=v f=c:g=v"),
        ("0 + factor(k)", "k=1 k=2 k=7 k=10"),
        ("log(`z` + 1) + poly(x, 2)", "intercept log(z+1) poly(x,2)=1 poly(x,2)=2"),
        ("I(f == 'a') + k + (1 | k)", 'intercept I(f=="a") k'),
    ],
)
def test_names(right, names):
    assert read(COLUMNS, f"y ~ {right}")[1].names == names.split()


def test_what_each_column_comes_from():
    _, design, _ = read(COLUMNS, "y ~ factor(k) + I(x / z):g + (w | id)")
    assert (design.terms[1], design.terms[-1]) == ("factor(k)", "I(x/z):g")
    assert design.uses[-1] == ("x", "z", "g")
    assert design.predictors == ["k", "x", "z", "g", "w"]
    assert [name for name in design.predictors if design.is_categorical(name)] == ["k", "g"]


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("(x + z | id)", {"id": (["intercept", "x", "z"], [[0, 1, 2]])}),
        ("(f || id)", {"id": (["intercept", "f=b", "f=c"], [[0], [1], [2]])}),
        ("(0 + x + z | id) + (1 | id)", {"id": (["intercept", "x", "z"], [[0], [1, 2]])}),
        ("(1 | f:g) + (0 + x | g:f)", {"f:g": (["intercept", "x"], [[0], [1]])}),
        ("(1 | f/g) + (1 | f/k)", dict.fromkeys(["f", "f:g", "f:k"], (["intercept"], [[0]]))),
    ],
)
def test_there_is_one_group_term_for_each_grouping_factor(right, expected):
    _, design, _ = read(COLUMNS, f"y ~ {right}")
    assert {group.name: (group.effects, group.blocks) for group in design.groups} == expected


def test_a_part_of_the_saved_rows_keeps_its_levels_and_constants(tmp_path):
    spec, design, rows = read(COLUMNS, "y ~ poly(x, 2) + scale(z) + f + (1 | k:g)")
    rows.save(tmp_path / "rows")
    chosen = np.array([0, 1, 15, 46])
    part = Sample.load(tmp_path / "rows").take(chosen)
    again = Design(spec.parsed, part)
    assert np.array_equal(again.matrix(part), design.matrix(rows)[chosen])
    assert np.array(again.names)[~again.present(part)].tolist() == ["f=c"]
    (group,) = again.groups
    assert group.labels(np.unique(group.keys(part))) == ["1:v", "2:v", "10:u"]


def test_poly_keeps_its_digits_far_from_the_origin():
    x = np.arange(SIZE)
    near, far = (read(COLUMNS | {"x": x + origin}, "y ~ poly(x, 10)") for origin in (0, 10**9))
    matrix = far[1].matrix(far[2])[:, 1:]
    assert matrix == pytest.approx(near[1].matrix(near[2])[:, 1:], abs=1e-12)
    assert matrix.T @ matrix == pytest.approx(np.eye(10), abs=1e-12)
