"""Does a sampled posterior have separate peaks, which its estimate and interval would hide?"""

import numpy as np
import pandas as pd

from bayesmake.arrays import Array, Values, in_blocks
from bayesmake.checks.findings import findings
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.maths.peaks import DEEP_VALLEY, valley_depth
from bayesmake.posterior.fit import Fit


def separate_modes(fit: Fit, rows: Sample, draws: Draws) -> list[pd.DataFrame]:
    """Only a parameter that has them gets a row."""
    depths = in_blocks(_depths, draws.elements)["depth"]
    return [
        findings(fit, rows, "modes", name, depth, "flagged")
        for name, depth in zip(draws.elements, depths, strict=True)
        if depth > DEEP_VALLEY
    ]


def _depths(chains: Array) -> Values:
    return {"depth": valley_depth(np.sort(chains.reshape(len(chains), -1), axis=1))}
