"""Does a sampled posterior have separate peaks, which its estimate and interval would hide?"""

import numpy as np
import pandas as pd

from bayesmake.checks.findings import findings
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.maths.peaks import DEEP_VALLEY, valley_depth
from bayesmake.posterior.fit import Fit


def separate_modes(fit: Fit, rows: Sample, draws: Draws) -> list[pd.DataFrame]:
    """Only a parameter that has them gets a row."""
    depths = {name: valley_depth(np.sort(d, None)[None])[0] for name, d in draws.elements.items()}
    return [
        findings(fit, rows, "modes", name, depth, "flagged")
        for name, depth in depths.items()
        if depth > DEEP_VALLEY
    ]
