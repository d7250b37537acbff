import inspect
from pathlib import Path

import cmdstanpy
import numpy as np
import pytest
from support.fits import scratch, stan_for
from support.study import MEANS

from bayesmake.engines.stan import sampler
from bayesmake.engines.stan.console import Refused
from bayesmake.errors import UserError
from bayesmake.models.stan_problem import StanProblem
from bayesmake.posterior.archive import read_chains, write_chains

POINTWISE = ("y_rep", "log_lik", "lprior")


def problem(rows, **data):
    y = np.random.default_rng(1).normal(size=rows)
    usual = {"N": rows, "S": 2, "site": 1 + np.arange(rows) % 2, "y": y}
    return StanProblem(
        usual | {"prior_only": 0, "spread": 1, "fault": 0} | data, pointwise=POINTWISE
    )


@pytest.mark.parametrize(("rows", "draws"), [(1, 10), (8, 1000), (8, 3000), (700, 400)])
def test_every_stored_array_is_what_cmdstan_wrote(rows, draws, monkeypatch):
    theirs, read = {}, sampler._read

    def also_by_numpy(files, *rest):
        for name in ("level", "gap", "ahead", "either", *POINTWISE):
            table = np.vstack([np.loadtxt(f, delimiter=",", comments=("#", "lp__")) for f in files])
            theirs[name] = table[:, [column.split("[")[0] == name for column in rest[0]]]
        return read(files, *rest)

    monkeypatch.setattr(sampler, "_read", also_by_numpy)
    settings = {"chains": 4, "iter_warmup": 100, "iter_sampling": draws}
    run, path = stan_for(MEANS).sample(problem(rows), settings, 1), scratch("0.h5")
    write_chains(path, run, {})
    stored = read_chains(path).draws
    for name in POINTWISE:
        assert np.array_equal(stored.pointwise[name][()], theirs.pop(name)), name
    parameters = np.column_stack([values.ravel() for values in stored.elements.values()])
    assert np.array_equal(parameters, np.hstack(list(theirs.values())))


@pytest.mark.parametrize("fault", [1, 2], ids=["at the start", "among the draws"])
def test_running_out_of_memory_is_not_a_failed_fit(fault):
    with pytest.raises(UserError, match="memory"):
        stan_for(MEANS).sample(problem(2, fault=fault), {"iter_sampling": 10}, 1)


def test_cmdstanpy_has_the_private_check_that_is_turned_off_and_ours_replaces_it(monkeypatch):
    assert "self._validate_csv_files()" in inspect.getsource(cmdstanpy.CmdStanMCMC)
    read = sampler._read

    def cut_short(files, *rest):
        lines = Path(files[0]).read_text().splitlines(keepends=True)
        Path(files[0]).write_text("".join(lines[:-9]))
        return read(files, *rest)

    monkeypatch.setattr(sampler, "_read", cut_short)
    with pytest.raises(OSError, match="cut short"):
        stan_for(MEANS).sample(problem(2), {"iter_sampling": 10}, 1)


def test_stans_own_words_reach_the_log(capsys):
    with pytest.raises(Refused, match="the spread is negative: -1"):
        stan_for(MEANS).sample(problem(2, spread=-1), {"iter_sampling": 10}, 1)
    assert "the spread is negative: -1" in capsys.readouterr().out
