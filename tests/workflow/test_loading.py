import shutil

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from support.fits import CRABS

import bayesmake
from bayesmake.errors import UserError
from bayesmake.posterior.inference_data import dataset


def test_tables_are_dataframes(shipped):
    study = bayesmake.load(shipped.folder)
    assert list(study) == ["crabs", "crabs_known_variance", "garden"]
    table = study["crabs"].table("hypotheses").query("engine == 'exact'")
    assert list(table["probability"]) == pytest.approx([0.1066574, 0.5828950])
    assert "integer_posterior" in study["garden"].tables
    assert study.comparisons.empty


def test_a_sampled_fit_has_the_exported_draws_and_what_arviz_needs(shipped):
    tree = bayesmake.load(shipped.folder)["garden"].fit(n=40)
    exported = pd.read_parquet(shipped.results / "garden/fits/default/n-40/stan/draws.parquet")
    assert tree["posterior/cranes"].dims == ("chain", "draw")
    assert np.array_equal(tree["posterior/cranes"].values.ravel(), exported["cranes"])
    assert array_stats.rhat(tree["posterior/cranes"].values) < 1.01
    assert not tree["sample_stats/diverging"].any()
    assert tree["log_likelihood/feet_heads"].shape[2] == tree["observed_data/feet"].size == 40


def test_an_exact_fit_is_drawn_from(shipped):
    tree = bayesmake.load(shipped.folder)["crabs"].fit("reference", engine="exact")
    law = stats.t(199, CRABS.mean(), stats.sem(CRABS))
    assert stats.kstest(tree["posterior/mu"].values.ravel(), law.cdf).pvalue > 1e-4


def test_mistakes_name_the_choices(shipped, tmp_path):
    study = bayesmake.load(shipped.folder)
    with pytest.raises(UserError, match=r"Several fits.*n='20'.*n='40'"):
        study["garden"].fit()
    with pytest.raises(UserError, match="Did you mean 'summary'"):
        study["garden"].table("sumary")
    with pytest.raises(KeyError, match="Did you mean 'garden'"):
        study["gardens"]
    with pytest.raises(UserError, match="has no results"):
        bayesmake.load(tmp_path)


@pytest.mark.parametrize("is_damaged", [True, False])
def test_without_its_stored_chains_a_fit_gives_the_exported_draws(shipped, tmp_path, is_damaged):
    shutil.copytree(shipped.results, tmp_path / "results")
    for path in tmp_path.glob("results/.store/fits/*/*.h5"):
        whole = path.read_bytes()
        path.write_bytes(whole[:20_000] + bytes(4_000) + whole[24_000:])
        if not is_damaged:
            path.unlink()
    found, intact = (bayesmake.load(it)["garden"].fit(n=20) for it in (tmp_path, shipped.folder))
    assert list(found.children) == ["posterior"]
    assert found["posterior"].to_dataset().equals(intact["posterior"].to_dataset())


def test_a_variable_may_be_named_like_a_dimension():
    assert list(dataset({"draw": np.ones((2, 3)), "chain": np.ones((2, 3))})) == ["draw_", "chain_"]
