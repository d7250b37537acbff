"""What a reader is told of a regression, through the pipeline."""

import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support.study import PROJECT, Study, table

import bayesmake

RNG = np.random.default_rng(8)
N = 240
X, ARM = RNG.uniform(0, 5000, N).round(), np.tile(["low", "<b>$high$"], N // 2)
ETA = (X - 2500) / 1000 + (ARM == "low")
TIME = RNG.lognormal(ETA / 2, 0.5)
DATA = table(
    metres=X,
    arm=ARM,
    site=np.repeat(list("uvwxyz"), N // 6),
    y=(10 * ETA + RNG.normal(0, 3, N)).round(2),
    won=np.where(RNG.random(N) < special.expit(ETA), "yes", "no"),
    grade=np.digitize(ETA + RNG.logistic(size=N), [-1, 1]) + 1,
    time=np.minimum(TIME, 0.9).round(3),
    alive=(TIME > 0.9) * 1,
)


def regression(formula, **keys):
    return {"data": "d.csv", "formula": formula, **keys}


def build(study):
    priors = {"flat": "reference", "mine": {"b": {"sd": 20}}}
    line = {"predict": "new.csv", "priors": priors, "sample_sizes": [100, "all"], "unit": "kg"}
    line |= {"published": [{"parameter": "b[ metres ]", "mean": 0.0123}]}
    each = {"by": "site", "contrasts": [["u", "v"]], "predict": {"mid": {"metres": 2500}}}
    analyses = {
        "line": regression("y ~ metres + arm", hypotheses=["b[metres] > 0.01"], **line),
        "each": regression("y ~ metres", hypotheses=["mid > 5"], **each),
        "plain": regression("y ~ 1"),
        "logistic": regression("won ~ metres * arm", family="binomial"),
        "ordinal": regression("grade ~ arm + metres", family="ordinal"),
        "censored": regression("time ~ arm", family="lognormal", censored={"above": "alive == 1"}),
    }
    study.write("d.csv", DATA).write("new.csv", table(metres=[100, 6000], arm=["low", "low"]))
    study.configure(analyses).run()


@pytest.fixture
def built(once):
    return once("regression answers", build)


def said(study, name):
    lines = json.loads((study.results / "answers.json").read_text())["lines"]
    rest = lines[lines.index(name) + 1 :]
    return [line.strip() for line in rest[: rest.index("")]]


def numbers(pattern, text):
    found = re.search(pattern.replace("#", r"([-+]?[\d.]+)"), text)
    assert found, text
    return [float(it) for it in found.groups()]


def figures(row, times=1):
    return [times * float(row[key]) for key in ("median", "eti_low", "eti_high")]


def test_a_slope_is_told_per_a_readable_step(built):
    rows = pd.read_csv(built.folder / "d.csv")
    design = np.column_stack([np.ones(N), rows["metres"], rows["arm"] == "low"])
    estimate, (squares,), *_ = np.linalg.lstsq(design, rows["y"])
    error = np.sqrt(squares / (N - 3) * np.linalg.inv(design.T @ design)[1, 1])
    wanted = 100 * stats.t.ppf([0.5, 0.025, 0.975], N - 3, estimate[1], error)
    pattern = r"each further 100 metres adds about # kg to y \(# to #\)"
    assert numbers(pattern, said(built, "line")[0]) == pytest.approx(wanted, abs=0.001)
    assert "Where arm is low rather than <b>$high$, y is about" in said(built, "line")[1]


def test_each_prior_and_size_has_its_own_engine_and_answers(built):
    rows = built.rows("line/effects", predictor="metres")
    assert [(it["n"], it["engine"]) for it in rows] == [
        (n, engine) for engine in ("exact", "stan") for n in ("100", "240")
    ]
    page = (built.results / "report.html").read_text()
    estimates = page[page.index("<caption>Posterior estimates") :].partition("</table>")[0]
    assert estimates.count("b[metres]") == 4
    assert "mean 0.0123" in page
    assert "no fit matches" not in page
    assert "<b>$high$" not in page
    factors = [it["bayes_factor"] for it in built.rows("line/hypotheses", prior="flat")]
    assert factors == ["", ""]


def test_a_value_outside_the_data_is_flagged_everywhere(built):
    where = {"check": "extrapolation", "prior": "flat", "sample_size": "all"}
    message = built.row("line/checks", status="flagged", **where)["message"]
    assert message.startswith("Row 2 of new.csv sets metres to 6000, outside the range")
    assert "Row 2 of new.csv sets metres to 6000" in built.output
    assert message in html.unescape((built.results / "report.html").read_text())


def test_chances_are_told_in_percentage_points(built):
    first = said(built, "logistic")[0]
    pattern = r"100 metres adds about # percentage points to the chance of won \(# to #\)"
    wanted = figures(built.row("logistic/effects", predictor="metres", within=""), 100 * 100)
    assert numbers(pattern, first) == pytest.approx(wanted, abs=0.01)
    assert "where arm is low" in first
    assert "the chance that grade is 3 is about" in said(built, "ordinal")[0]
    page = (built.results / "report.html").read_text()
    assert "Odds ratio" in page
    assert "a Bayesian logistic regression, won ~ metres * arm," in page


def test_a_model_without_predictors_gives_its_mean(built):
    y = pd.read_csv(built.folder / "d.csv")["y"]
    wanted = stats.t.ppf([0.5, 0.025, 0.975], N - 1, y.mean(), y.sem())
    pattern = r"The mean of y is about # \(# to #\)"
    assert numbers(pattern, said(built, "plain")[0]) == list(wanted.round(1))


def test_censoring_leads_with_a_median_and_flags_one_beyond_the_records(built):
    lines = said(built, "censored")
    pattern = r"^The median of time is about # \(# to #\), allowing for # censored rows"
    _, low, high, censored = numbers(pattern, lines[0])
    assert low < np.median(TIME) < high
    assert censored == np.sum(TIME > 0.9)
    assert any(it.startswith("! The median lies beyond the last record (0.9)") for it in lines)


def test_groups_are_answered_contrasted_and_loaded(built):
    assert "Those are the lowest and highest of 6 groups." in " ".join(said(built, "each"))
    slopes = {it["group"]: float(it["median"]) for it in built.rows("each/effects")}
    contrast = built.row("each/contrasts", parameter="b[metres]")
    assert float(contrast["mean"]) == pytest.approx(slopes["u"] - slopes["v"])
    mid = built.row("each/predictions", group="w", kind="mean")
    law = stats.t(38, float(mid["mean"]), float(mid["sd"]) * (36 / 38) ** 0.5)
    found = built.row("each/hypotheses", group="w")
    assert float(found["probability"]) == pytest.approx(law.sf(5), abs=4 * float(found["mcse"]))
    b = bayesmake.load(built.folder)["each"].fit().posterior["b"]
    drawn = b.sel(group="u", b_dim_0="metres").to_numpy()
    assert drawn.mean() == pytest.approx(slopes["u"], abs=4 * drawn.std() / drawn.size**0.5)


@pytest.mark.parametrize("name", ["line", "logistic", "ordinal", "censored"])
def test_the_fitted_figure_shows_each_predictor(built, name):
    svg = (built.results / name / "figures/fitted.svg").read_text()
    assert ">arm<" in svg
    assert (">metres<" in svg) == (name != "censored")
    assert ("in bins" in svg) == (name in ("logistic", "ordinal"))


def test_an_edited_question_reruns_only_its_answers(built, tmp_path):
    study = Study(shutil.copytree(built.folder, tmp_path / "copy"))
    study.write("new.csv", table(metres=[200], arm=["low"]))
    config = (study.folder / "config.yaml").read_text()
    study.write("config.yaml", config.replace("b[metres] > 0.01", "b[metres] > 0.02"))
    answers = {"predict_scenarios", "weigh_hypotheses", "collect_table", "collect_checks"}
    assert study.planned() == answers | {"record_provenance", "write_report"}


def test_mistakes_are_refused_before_sampling(study):
    model = "y ~ metres + arm + (1 | site)"
    analyses = {
        "a": regression(model, hypotheses=["b[meters] > 0"]),
        "b": regression(model, predict={"s": {"arm": "lwo"}}),
        "c": regression(model, truth={"sd[site]": 1}),
    }
    study.write("d.csv", DATA).configure(analyses).run(succeeds=False)
    for meant in ("b[metres]", "low", "sd[site,intercept]"):
        assert f"Did you mean '{meant}'?" in study.output
    assert not list(study.results.glob(".store/**/*.h5"))
    assert not list(study.results.glob("*/fits/*/*/stan/shards/*"))


def test_the_multilevel_example(tmp_path):
    source, ignored = PROJECT / "examples/reading", shutil.ignore_patterns("results", "logs", ".*")
    study = Study(shutil.copytree(source, tmp_path / "reading", ignore=ignored))
    study.run("all", "results/reading/fits/default/n-all/stan/posterior.nc")
    assert "each further week adds about" in study.output
    assert "One pupil typically differs from the average by about" in study.output
    assert "outside the interval" not in study.output
    draws = pd.read_parquet(study.results / "reading/fits/default/n-all/stan/draws.parquet")
    gain = draws["b[teaching=paired]"] + 10 * draws["b[weeks:teaching=paired]"]
    found = study.row("reading/hypotheses", hypothesis="paired - usual > 5")
    assert float(found["probability"]) == pytest.approx(np.mean(gain > 5))
    assert "<td>r[" not in (study.results / "report.html").read_text()
    fit = bayesmake.load(study.folder)["reading"].fit()
    departure = fit.posterior["r"].sel(r_dim_0="pupil=P03,weeks").to_numpy().ravel()
    assert np.array_equal(departure, draws["r[pupil=P03,weeks]"])
    assert fit.log_likelihood["speed"].shape[2] == 144
