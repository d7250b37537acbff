import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from support import regression_scenarios as scenarios
from support.fits import exact_fit
from support.regression import regression_fit
from support.regression_scenarios import futures_of, refitted_widths

from bayesmake.checks.comparison import compare
from bayesmake.checks.forecast import forecast
from bayesmake.checks.regression.futures import ByLaplace, OfLeastSquares
from bayesmake.config.parse import parse_study
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.maths.psis import leave_one_out
from bayesmake.report.comparisons import with_messages

X, NOISE = np.random.default_rng(1).normal(size=(2, 40))
COLUMNS = {"x": X, "y": np.exp(1 + X / 2 + NOISE / 2), "k": 1 * (NOISE > 0), "n": [3] * 40}


def compared(*fits):
    return with_messages(compare("c", list(fits)))


@pytest.mark.parametrize("draws", [200, 4000])
def test_smoothing_in_blocks_gives_the_scores_of_arviz(draws):
    rng = np.random.default_rng(1)
    block = -np.geomspace(0.01, 5, 30)[:, None] * rng.normal(1, 1, (30, draws)) ** 2
    expected = np.array(array_stats.loo(block[:, None, :]))
    assert expected[1].min() < 0.3 < 1 < expected[1].max()
    assert leave_one_out(block) == pytest.approx(expected, rel=1e-9, abs=1e-12)


def test_the_score_is_that_of_really_leaving_each_row_out():
    design, y = np.c_[np.ones(40), X], np.log(COLUMNS["y"])

    def left_out(i):
        rest = np.delete(design, i, 0)
        line, (squares,), *_ = np.linalg.lstsq(rest, np.delete(y, i))
        variance = squares / 37 * (1 + design[i] @ np.linalg.solve(rest.T @ rest, design[i]))
        return stats.t.logpdf(y[i], 37, design[i] @ line, np.sqrt(variance))

    table = compared(*(regression_fit(COLUMNS, f"log(y) ~ {it}") for it in ("x", "1")))
    error = np.sqrt(2 * 3 / 4000)
    assert table["elpd_loo"][0] == pytest.approx(sum(map(left_out, range(40))), abs=4.5 * error)


def test_a_one_column_model_scores_as_its_regression():
    one = exact_fit("normal", Sample.of(y=np.log(COLUMNS["y"])), column="y")
    table = compared(one, regression_fit({"y": np.log(COLUMNS["y"])}, "y ~ 1"))
    assert table["elpd_diff"].min() == pytest.approx(0, abs=4.5 * np.sqrt(2 * 2 * 2 / 4000))


@pytest.mark.parametrize(
    ("first", "other", "words"),
    [
        ({"formula": "y ~ x"}, {"formula": "log(y) ~ x"}, "family: lognormal"),
        ({"formula": "y ~ x"}, {"formula": "y ~ x", "censored": {"above": "k == 1"}}, "censored"),
        (
            {"formula": "k ~ x", "family": "binomial"},
            {"formula": "k ~ x", "family": "binomial", "trials": "n"},
            "different trials",
        ),
    ],
)
def test_unlike_regressions_are_refused(first, other, words):
    table = compared(*(regression_fit(COLUMNS, **keys) for keys in (first, other)))
    assert set(table["status"]) == {"refused"}
    assert words in table["message"][0]


def test_different_rows_with_the_same_responses_are_refused():
    columns = {"y": [1, 1, *NOISE], "a": ["", 2, *X], "b": [3, "", *X]}
    table = compared(*(regression_fit(columns, f"y ~ {it}") for it in "ab"))
    assert "different rows" in table["message"][0]


def test_the_closed_form_foresees_real_refits():
    fit = regression_fit({"x": np.sort(X[:12]) ** 3, "y": NOISE[:12]}, "y ~ x")
    forms = [case.model.closed_posterior().marginals() for case in futures_of(fit, 21, 200)]
    for name in ("b[x]", "sigma"):
        real = [np.ptp(form[name].quantiles([0.025, 0.975])) for form in forms]
        assert stats.ks_2samp(OfLeastSquares(fit, 0, name, 0.95).widths(21), real).pvalue > 0.001


@pytest.mark.parametrize(("name", "parameter"), [("0/1", "b[x]"), ("gamma", "shape")])
def test_the_laplace_approximation_foresees_real_refits(name, parameter):
    columns, formula, keys = scenarios.SOUND_ON_STAN[name](np.random.default_rng(1), 100)
    fit = regression_fit(columns, formula, **keys)
    real = np.log(refitted_widths(fit, 300, 5)[parameter])
    foreseen = np.log(ByLaplace(fit, 0, parameter, 0.95).widths(300))
    # A refit's own width has a Monte Carlo error of about 2%.
    error = np.hypot(foreseen.std(), 0.02) / np.sqrt(len(real))
    assert real.mean() == pytest.approx(foreseen.mean(), abs=4.5 * error)


def test_a_forecast_names_its_basis_and_refuses_what_it_cannot_do():
    goal = {"parameter": "b[x]", "width": 0.2}
    table = forecast(regression_fit(COLUMNS, "k ~ x", family="binomial"), [0], goal, 0.95)
    assert set(table["basis"]) == {"observed", "Laplace approximation"}
    with pytest.raises(UserError, match=r"b\[x\]"):
        forecast(regression_fit(COLUMNS, "y ~ x"), [0], goal | {"parameter": "b[X]"}, 0.95)
    with pytest.raises(UserError, match="limits"):
        limited = COLUMNS | {"y": ["<0.5", *COLUMNS["y"][1:]]}
        forecast(regression_fit(limited, "y ~ x", family="lognormal"), [0], goal, 0.95)
    for keys, words in (
        ({"formula": "y ~ x + (1 | k)"}, "group terms"),
        ({"formula": "y ~ x", "censored": {"above": "k == 1"}}, "censored"),
    ):
        with pytest.raises(UserError, match=words):
            parse_study({"analyses": {"a": {"data": "y.csv", "forecast": goal, **keys}}})
