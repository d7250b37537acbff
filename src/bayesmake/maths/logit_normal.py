"""The mean of logistic(eta + u) for a Normal u, which has no closed form."""

import numpy as np
import scipy

from bayesmake.arrays import Array

# The logistic distribution is a scale mixture of Normals, and each of those integrates exactly.
# These four were fitted to its distribution function, which they miss by at most 5e-6.
WEIGHTS = (0.107170652, 0.458412735, 0.373454599, 0.060962014)
VARIANCES = (0.95695848, 2.05097456, 4.43236945, 9.69861341)


def mean_probability(eta: Array, variance: Array) -> Array:
    """Arguments broadcast. Rare events keep their relative accuracy."""
    # mean(eta) = exp(eta + variance / 2) mean(-eta - variance) brings a far tail to the middle.
    low = -np.abs(eta)
    near = np.maximum(low, -low - variance)
    found = np.zeros(near.shape)
    for weight, own in zip(WEIGHTS, VARIANCES, strict=True):
        found += weight * scipy.special.ndtr(near / np.sqrt(own + variance))
    found *= np.exp((low - near) / 2)
    return np.where(eta > 0, 1 - found, found)
