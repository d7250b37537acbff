import numpy as np
import pytest
from scipy import stats
from support.fits import exact_fit, stan_fit

from bayesmake.checks.comparison import compare
from bayesmake.data.sample import Sample

Y = np.random.default_rng(1).normal(10, 1, 40)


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
