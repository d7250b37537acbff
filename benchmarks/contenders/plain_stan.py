"""The plain totals model through CmdStanPy."""

import functools
import tempfile
from typing import Any

import cmdstanpy
import numpy as np
from protocol import CHAINS, REQUEST, Draws, starting_point


@functools.cache
def model() -> cmdstanpy.CmdStanModel:
    cmdstanpy.utils.get_logger().disabled = True
    return cmdstanpy.CmdStanModel(exe_file=REQUEST["executable"])


def sample_totals(heads: np.ndarray, feet: np.ndarray, **settings: Any) -> Draws:
    """Every column, as (chain, draw). The counts are correlated, so the metric is dense."""
    with tempfile.TemporaryDirectory() as scratch:
        fit = model().sample(
            {"N": len(heads), "heads": heads, "feet": feet, "total_mean": REQUEST["total_mean"]},
            inits=starting_point(heads, feet),
            chains=CHAINS,
            # One process runs the chains in turn, which spares three start-ups.
            force_one_process_per_chain=False,
            parallel_chains=1,
            metric="dense_e",
            output_dir=scratch,
            show_progress=False,
            **{"iter_warmup": REQUEST["warmup"]} | settings,
        )
        return dict(zip(fit.column_names, fit.draws().T, strict=True))
