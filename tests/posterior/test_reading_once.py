"""Draws can be gigabytes, so no stage may read or make a group's twice."""

import numpy as np
import pandas as pd
import pytest
from support.fits import grouped, priors_of, stan_fit

from bayesmake.posterior import distributions
from bayesmake.posterior.draws_file import write_draws
from bayesmake.posterior.estimates import summarise
from bayesmake.posterior.hypotheses import weigh_hypotheses
from bayesmake.posterior.prior import Simulated


@pytest.fixture(scope="module")
def fit():
    y = np.random.default_rng(0).normal(size=(3, 30))
    return stan_fit("student_t", grouped(y=y), column="y")


def calls_of(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_a_summary_reads_each_group_once(fit, monkeypatch):
    reads = calls_of(monkeypatch, distributions, "read_chains")
    table = summarise(fit, priors_of(fit), 0.9).query("stage == 'posterior'")
    assert len(reads) == 3
    assert (table["ess_bulk"] > 400).all()


def test_the_file_of_draws_reads_each_group_once(fit, monkeypatch, tmp_path):
    reads = calls_of(monkeypatch, distributions, "read_chains")
    write_draws(tmp_path / "draws.parquet", fit.posterior, fit.sample.labels, True)
    assert len(reads) == 3
    written = pd.read_parquet(tmp_path / "draws.parquet").query("group == 'g2'")
    np.testing.assert_array_equal(written["mu"], fit.draws("g2").pooled()["mu"])


def test_hypotheses_share_each_groups_posterior_and_prior(fit, monkeypatch):
    reads = calls_of(monkeypatch, distributions, "read_chains")
    priors = calls_of(monkeypatch, Simulated, "draws")
    table = weigh_hypotheses(fit, ["mu > 0", "mu < 0", "sigma > 1"], priors_of(fit), 4000)
    assert len(reads) == len(priors) == 3
    above, below, _ = table["probability"].to_numpy().reshape(3, 3).T
    assert above == pytest.approx(
        [(fit.draws(f"g{i}").pooled()["mu"] > 0).mean() for i in range(3)]
    )
    assert above + below == pytest.approx(1)
