import numpy as np
import pytest
from scipy import stats
from support.fits import exact_fit, stan_fit

from bayesmake.checks import comparison
from bayesmake.checks.comparison import _leave_one_out
from bayesmake.data.sample import Sample
from bayesmake.report.comparisons import with_messages

Y = np.random.default_rng(1).normal(10, 1, 40)


def compare(name, fits):
    return with_messages(comparison.compare(name, fits))


def both(y):
    sample = Sample.of(y=y)
    robust = stan_fit("student_t", sample, analysis="robust", column="y")
    return compare("c", [exact_fit("normal", sample, analysis="plain", column="y"), robust])


def test_the_score_is_that_of_really_leaving_each_row_out():
    def left_out(i):
        rest = np.delete(Y, i)
        return stats.t.logpdf(Y[i], 38, rest.mean(), rest.std(ddof=1) * np.sqrt(1 + 1 / 39))

    table = both(Y).set_index("analysis")
    # The sum's Monte Carlo error is about sqrt(p_loo / draws).
    error = np.sqrt(2 * 2 / 4000)
    assert table.loc["plain", "elpd_loo"] == pytest.approx(
        sum(map(left_out, range(40))), abs=4.5 * error
    )
    assert set(table["status"]) == {"ok"}
    assert "do not clearly separate" in table["message"].iloc[1]


@pytest.mark.parametrize("tied", [0.02, 0.04, 0.3, 1])
def test_a_tied_tail_of_the_log_likelihood(tied):
    draws = np.random.default_rng(1).normal(-1, 0.3, 4000)
    draws = np.maximum(draws, np.quantile(draws, tied))
    elpd, k, _ = _leave_one_out(draws[None])[:, 0]
    weights = np.exp(-draws)
    error = weights.std() / weights.mean() / np.sqrt(4000)
    assert elpd == pytest.approx(-np.log(weights.mean()), abs=error + 1e-12)
    assert k < 0.7


def test_coarse_readings_are_scored_on_the_scale_of_a_density():
    y = [3, 4, 5] * 6 + [4] * 2
    table = both(y).set_index("analysis")
    assert table.loc["robust", "elpd_loo"] == pytest.approx(table.loc["plain", "elpd_loo"], abs=2)
    tenths = both(np.array(y) / 10).set_index("analysis")
    assert tenths["elpd_diff"].min() == pytest.approx(table["elpd_diff"].min(), abs=0.5)


def test_student_t_wins_with_an_outlier_which_sways_the_normal():
    best, worst = both([*Y, 25]).itertuples()
    assert (best.analysis, worst.analysis) == ("robust", "plain")
    assert worst.elpd_diff < -20
    assert worst.se_diff > 0
    assert worst.max_pareto_k > 0.7
    assert worst.status == "flagged"


@pytest.mark.parametrize(
    ("model", "y", "words"),
    [
        ("normal", Y[1:], "different rows"),
        ("normal", Y + 1, "different rows"),
        ("poisson", Y, "not on one scale"),
    ],
)
def test_unlike_models_are_refused(model, y, words):
    other = exact_fit(model, Sample.of(y=np.round(y)), analysis="b", column="y")
    table = compare("c", [exact_fit("normal", Sample.of(y=np.round(Y)), column="y"), other])
    assert set(table["status"]) == {"refused"}
    assert words in table["message"].iloc[0]
    assert table["elpd_loo"].isna().all()
