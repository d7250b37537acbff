import os
import re
import shutil

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import special, stats
from support.fits import case_of, flagged, stan_fit
from support.study import PROJECT, table

from bayesmake.config.parse import parse_analysis
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError

RNG = np.random.default_rng(1)


def by_quadrature(log_likelihood, centres, centre_prior, further_prior):
    """The posterior mean of the centre on its link's scale, and of the further one's log."""
    a, b = np.meshgrid(centres, np.linspace(-12, 14, 400))
    total = log_likelihood(a[..., None], np.exp(b)[..., None]).sum(axis=-1)
    weights = special.softmax(total + centre_prior.logpdf(a) + further_prior.logpdf(b))
    return np.sum(weights * a), np.sum(weights * b)


@pytest.mark.parametrize(
    "y", [RNG.negative_binomial(0.7, 0.05, 60), RNG.poisson(4, 20), [0, 0, 0, 9], [0] * 10], ids=len
)
def test_the_negative_binomial_against_quadrature(y):
    centre = np.log(np.mean(y) or 0.05)
    expected = by_quadrature(
        lambda a, shape: stats.nbinom.logpmf(y, shape, shape / (shape + np.exp(a))),
        centre + np.linspace(-12, 12, 600),
        stats.norm(centre, 2.5),
        stats.norm(0, 2.5),
    )
    draws = stan_fit("negative_binomial", Sample.of(y=y), column="y").draws("").variables
    for values, mean in zip(map(np.log, draws.values()), expected, strict=True):
        assert values.mean() == pytest.approx(mean, abs=4.5 * array_stats.mcse(values))


def test_its_checks_pass_clumped_counts_and_notice_a_conflicting_prior():
    rows = Sample.of(y=np.random.default_rng(2).negative_binomial(2, 0.1, 100))
    assert not flagged(stan_fit("negative_binomial", rows, column="y"), "posterior_predictive")
    wrong = stan_fit("negative_binomial", rows, {"mu": {"low": 1, "high": 2}}, column="y")
    assert "mu" in flagged(wrong, "prior_sensitivity")


def test_a_stated_range_holds_95_per_cent_of_the_prior():
    prior = {"shape": {"low": 0.5, "high": 8}}
    model = case_of("negative_binomial", Sample.of(y=[1, 5]), prior, column="y").model
    shape = model.draw_prior(np.random.default_rng(3), 10_000)["shape"]
    assert [np.mean(shape < 0.5), np.mean(shape > 8)] == pytest.approx(
        [0.025] * 2, abs=4.5 * 0.0016
    )


@pytest.mark.parametrize(
    ("prior", "words"),
    [
        ({"shap": {"low": 1, "high": 2}}, "Did you mean 'shape'"),
        ({"mu": {"low": 0, "high": 2}}, "greater than 0"),
        ({"mu": {"low": 3, "high": 2}}, "below 'high'"),
        ({"mu": 3}, "mu: should hold keys"),
    ],
)
def test_mistaken_priors(prior, words):
    keys = {"data": "y.csv", "model": "negative_binomial", "column": "y", "priors": {"p": prior}}
    with pytest.raises(UserError, match=words):
        parse_analysis("a", keys)


def test_the_manuals_recipe_adds_a_likelihood(study, tmp_path):
    code = tmp_path / "code"
    for name in ("src", "workflow", "stan", "profiles"):
        shutil.copytree(PROJECT / name, code / name)
    recipe = (PROJECT / "docs/architecture.md").read_text().partition("## Adding a likelihood")[2]
    files = re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", recipe, re.DOTALL)
    assert len(files) == 2
    for name, text in files:
        (code / name).write_text(text)

    y = np.round(np.random.default_rng(4).logistic(1000, 3, 30), 2)
    analysis = {"data": "y.csv", "model": "logistic", "column": "y", "hypotheses": ["mu > 1000"]}
    study.write("y.csv", table(y=y)).configure({"a": analysis})
    study.run(env=os.environ | {"PYTHONPATH": str(code / "src")})
    expected, _ = by_quadrature(
        lambda mu, scale: stats.logistic.logpdf(y, mu, scale),
        np.linspace(990, 1010, 200),
        stats.norm(y.mean(), 2.5 * y.std() * (1 + 40 / 30**2)),
        stats.norm(np.log(y.std()), 2.5),
    )
    error = study.estimate("a", "mu", "mcse_mean")
    assert study.estimate("a", "mu") == pytest.approx(expected, abs=4.5 * error)
    assert not study.rows("a/checks", status="skipped")
    assert "y ~ Logistic(mu, scale)" in (study.results / "report.html").read_text()
