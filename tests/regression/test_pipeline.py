import os
import re
import shutil

import numpy as np
import pytest
from scipy import special, stats
from support.regression import regression_fit
from support.study import PROJECT, Study, table

from bayesmake.engines.stan import progress

RNG = np.random.default_rng(1)
X = RNG.normal(0, 1, 40).round(2)
Y = (2 + X + RNG.normal(0, 1, 40)).round(2)


def test_each_prior_gets_its_engine_and_a_reworded_formula_is_not_sampled_again(study):
    priors = {"reference": "reference", "sceptical": {"b": {"sd": 0.1}}}
    analysis = {"data": "y.csv", "formula": "y ~ x", "priors": priors, "sample_sizes": [20, "all"]}
    study.write("y.csv", table(y=Y, x=X)).configure({"a": analysis}).run()
    engines = {(row["prior"], row["engine"]) for row in study.rows("a/summary")}
    assert engines == {("reference", "exact"), ("sceptical", "stan")}
    slope = study.estimate("a", "b[x]", prior="reference", n=20)
    assert slope == pytest.approx(np.polyfit(X[:20], Y[:20], 1)[0], rel=1e-12)
    assert study.estimate("a", "b[x]", prior="sceptical", n=20) < slope / 2

    stored = {path: path.stat().st_mtime for path in study.results.glob(".store/fits/*/*.h5")}
    study.configure({"a": analysis | {"formula": "y~1+`x`"}}).run("fits")
    assert {it: it.stat().st_mtime for it in study.results.glob(".store/fits/*/*.h5")} == stored
    assert len(stored) == 2


def test_the_number_of_cores_does_not_change_the_draws(tmp_path):
    analysis, found = {"data": "y.csv", "formula": "y ~ x + (1 | g)"}, set()
    for cores in (1, 2):
        study = Study(tmp_path / str(cores)).write("y.csv", table(y=Y, x=X, g=np.arange(40) % 8))
        study.configure({"a": analysis}).run("results/a/summary.csv", cores=cores)
        found.add((study.results / "a/summary.csv").read_bytes())
    assert len(found) == 1


def test_censored_cells_take_a_linear_model_to_stan(study):
    cells = [f"{y}" if y > 1.5 else "<1.5" for y in Y]
    analysis = {"data": "y.csv", "formula": "y ~ 1"}
    study.write("y.csv", table(y=cells)).configure({"a": analysis}).run()
    assert study.row("a/diagnostics")["engine"] == "stan"
    assert "closed form" not in (study.results / "report.html").read_text()
    mu, sigma = np.meshgrid(np.linspace(-1, 4, 200), np.linspace(0.4, 5, 200))
    seen, law = np.maximum(Y, 1.5), stats.norm(mu[..., None], sigma[..., None])
    total = np.where(Y > 1.5, law.logpdf(seen), law.logcdf(seen)).sum(axis=-1)
    scale = 2.5 * seen.std() * (1 + 40 / 40**2)
    total += stats.norm(seen.mean(), scale).logpdf(mu) + stats.t(3, 0, scale).logpdf(sigma)
    error = study.estimate("a", "intercept", "mcse_mean")
    expected = np.sum(special.softmax(total) * mu)
    assert study.estimate("a", "intercept") == pytest.approx(expected, abs=4.5 * error)

    study.configure({"a": analysis | {"engines": "exact"}}).run(succeeds=False)
    assert "only Stan can fit them" in study.output


def test_a_group_has_no_coefficient_for_a_category_that_it_lacks(study):
    arm = ["a", "b", "c", "a"] * 5 + ["a", "c"] * 10
    study.write("y.csv", table(y=Y, arm=arm, site=["north"] * 20 + ["south"] * 20))
    analysis = {"data": "y.csv", "formula": "y ~ arm", "by": "site", "engines": ["exact", "stan"]}
    study.configure({"a": analysis}).run()
    for engine in ("exact", "stan"):
        south = study.rows("a/summary", group="south", engine=engine)
        assert [row["parameter"] for row in south] == ["intercept", "b[arm=c]", "sigma"]
    difference = study.estimate("a", "b[arm=c]", group="south", engine="exact")
    assert difference == pytest.approx(Y[21::2].mean() - Y[20::2].mean())
    assert {row["status"] for row in study.rows("a/checks", check="engine_agreement")} == {"ok"}


def test_calibration_ranks_every_coefficient_spread_and_correlation(study):
    study.write("y.csv", table(y=Y, x=X, g=np.arange(40) % 10))
    analysis = {"data": "y.csv", "formula": "y ~ x + (x | g)", "calibration": {"replicates": 20}}
    study.configure({"a": analysis}).run("results/a/calibration.csv")
    rows = study.rows("a/calibration")
    names = ["intercept", "b[x]", "sd[g,intercept]", "sd[g,x]", "cor[g,intercept,x]", "sigma"]
    assert [row["parameter"] for row in rows] == names
    assert {row["status"] for row in rows} == {"ok"}


def test_a_long_fit_says_how_long_is_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_SECONDS", 0.05)
    regression_fit({"y": Y, "x": X}, "y ~ x", family="student_t", sampler={"iter_sampling": 9000})
    shares = re.findall(r"sampling is (\d+)% done; about \d+ seconds", capsys.readouterr().out)
    assert len(set(shares)) > 1
    assert shares == sorted(shares, key=int)


def test_the_manuals_recipe_adds_a_family(study, tmp_path):
    code = tmp_path / "code"
    for name in ("src", "workflow", "stan", "profiles"):
        shutil.copytree(PROJECT / name, code / name)
    recipe = (PROJECT / "docs/architecture.md").read_text().partition("## Adding a family")[2]
    (name, module), (program, branch) = re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", recipe, re.S)
    (code / name).write_text(module)
    before, last, after = (code / program).read_text().partition("  fatal_error(")
    (code / program).write_text(before + branch + last + after)

    y = np.round(np.random.default_rng(4).logistic(1000, 3, 30), 2)
    analysis = {"data": "y.csv", "formula": "y ~ 1", "family": "logistic"}
    study.write("y.csv", table(y=y)).configure({"a": analysis})
    study.run(env=os.environ | {"PYTHONPATH": str(code / "src")})
    mu, sigma = np.meshgrid(np.linspace(990, 1010, 200), np.linspace(0.5, 9, 200))
    total = stats.logistic.logpdf(y, mu[..., None], sigma[..., None]).sum(axis=-1)
    scale = 2.5 * y.std() * (1 + 40 / 30**2)
    total += stats.norm(y.mean(), scale).logpdf(mu) + stats.t(3, 0, scale).logpdf(sigma)
    for parameter, values in (("intercept", mu), ("sigma", sigma)):
        error = study.estimate("a", parameter, "mcse_mean")
        expected = np.sum(special.softmax(total) * values)
        assert study.estimate("a", parameter) == pytest.approx(expected, abs=4.5 * error)
    assert study.rows("a/checks", check="posterior_predictive", status="ok")
    assert "y ~ Logistic(" in (study.results / "report.html").read_text()
