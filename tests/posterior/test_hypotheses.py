from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.fits import FEET, HEADS, exact_fit, garden_fit, grouped, priors_of, stan_fit
from support.made_up_draws import Given

from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.errors import UserError
from bayesmake.posterior.contrasts import contrast
from bayesmake.posterior.hypotheses import weigh_hypotheses
from bayesmake.posterior.whole_numbers import weigher, whole_numbers

Y = np.array([4.1, 5.3, 3.8, 6.0, 4.9, 5.5])


def weighed(fit, text):
    return weigh_hypotheses(fit, [text], priors_of(fit), 20_000).iloc[0]


def test_bounds_on_one_parameter_are_exact_even_far_in_the_tail():
    prior = {"mu0": 4, "kappa0": 2}
    fit = exact_fit("normal_known_variance", Sample.of(y=Y), prior, column="y", sigma=1)
    after, before = stats.norm((8 + Y.sum()) / 8, 8**-0.5), stats.norm(4, 2**-0.5)
    row = weighed(fit, "abs(mu - 5) < 0.5")
    p, q = (law.cdf(5.5) - law.cdf(4.5) for law in (after, before))
    assert (row.probability, row.prior_probability, row.mcse) == pytest.approx((p, q, 0))
    assert row.bayes_factor == pytest.approx(p / (1 - p) / (q / (1 - q)))
    assert weighed(fit, "mu > 10").probability == pytest.approx(after.sf(10), rel=1e-9, abs=0)


def test_two_parameters_are_simulated_and_no_default_prior_has_a_bayes_factor():
    row = weighed(exact_fit("normal", Sample.of(y=Y), column="y"), "mu / sigma > 5")
    t = Y.mean() / Y.std(ddof=1) * np.sqrt(6)
    assert row.probability == pytest.approx(stats.nct.cdf(t, 5, 5 * np.sqrt(6)), abs=4.5 * row.mcse)
    assert np.isnan([row.prior_probability, row.bayes_factor]).all()
    jeffreys = weighed(exact_fit("binomial", Sample.of(y=[0, 1, 1]), successes="y"), "p > 0.5")
    assert jeffreys.prior_probability == pytest.approx(0.5)
    assert np.isnan(jeffreys.bayes_factor)


@pytest.mark.parametrize(
    ("prior", "with_factors"),
    [
        (None, []),
        ({"mu": {"mean": "sample", "sd": 2}}, ["nu > 20"]),
        ({"mu": {"mean": 4, "sd": 2}}, ["mu > 5", "nu > 20"]),
        ({"sigma": {"scale": 2}}, ["sigma > 1", "nu > 20"]),
    ],
)
def test_no_bayes_factor_rests_on_a_prior_that_came_from_the_data(prior, with_factors):
    fit = stan_fit("student_t", Sample.of(y=Y), prior, column="y")
    texts = ["mu > 5", "sigma > 1", "nu > 20", "mu / sigma > 5"]
    table = weigh_hypotheses(fit, texts, priors_of(fit), 4000)
    assert list(table.dropna(subset="bayes_factor")["hypothesis"]) == with_factors


def test_a_bayes_factor_that_a_handful_of_draws_would_decide_is_withheld():
    fit = stan_fit("student_t", Sample.of(y=Y), {"mu": {"mean": 4, "sd": 20}}, column="y")
    assert np.isnan(weighed(fit, "abs(mu - 5) < 0.05").bayes_factor)
    assert weighed(fit, "abs(mu - 5) < 1").bayes_factor > 1


def test_equality_is_answered_at_a_point_mass():
    draws = Draws.independent({"mu": np.maximum(np.random.default_rng(1).normal(1, 1, 4000), 0)})
    fit = replace(exact_fit("normal", Sample.of(y=Y), column="y"), posterior=Given(draws))
    found = weighed(fit, "mu == 0")
    assert found.probability == pytest.approx(stats.norm.cdf(-1), abs=4.5 * found.mcse)


def test_a_prior_in_units_of_the_samples_sd_has_no_bayes_factor():
    prior = {"mu0": 4, "kappa0": 2}
    fit = exact_fit("normal_known_variance", Sample.of(y=Y), prior, column="y", sigma="sample")
    assert np.isnan(weighed(fit, "mu > 5").bayes_factor)


def test_hypotheses_about_kinds_use_whole_numbers():
    fit = garden_fit(HEADS, FEET)
    texts = ["turtles > 40", "turtles > 40 and nu > 0", "cranes == 56"]
    rows = weigh_hypotheses(
        fit, texts, priors_of(fit), 20_000, weigher(fit, whole_numbers(fit, [0], 0.95), 20_000)
    )
    assert list(rows["basis"]) == ["whole numbers", "draws", "whole numbers"]
    assert list(rows["probability"].round(2)[[0, 2]]) == [0.35, 0.64]
    assert rows["probability"][1] == pytest.approx(0.867, abs=0.003 + 4.5 * rows["mcse"][1])
    assert rows["prior_probability"][2] == pytest.approx(1 / 97, abs=4.5 * 0.1 / 20_000**0.5)


def test_a_contrast_of_identical_groups_uses_independent_draws():
    fit = exact_fit("normal_known_variance", grouped(y=[Y, Y, Y + 1]), column="y", sigma=1)
    same, shifted, _ = contrast(fit, "pairs", 0.95, 20_000).itertuples()
    law = stats.norm(0, np.sqrt(2 / 6))
    error = np.sqrt(0.025 * 0.975 / 20_000) / law.pdf(law.ppf(0.975))
    assert same.eti_high == pytest.approx(law.ppf(0.975), abs=4.5 * error)
    assert (shifted.group, shifted.minus, shifted.mean) == ("g0", "g2", pytest.approx(-1))
    assert shifted.probability_positive == pytest.approx(law.sf(1), abs=4.5 * shifted.mcse)
    with pytest.raises(UserError, match=r"no group 'G1'\. Did you mean 'g1'"):
        contrast(fit, [["g0", "G1"]], 0.95, 100)
