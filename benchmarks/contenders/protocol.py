"""A contender is a script, started in a scratch folder with a JSON request as its argument."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Draws = dict[str, np.ndarray]
REQUEST: dict[str, Any] = json.loads(sys.argv[1])
CHAINS = 4
PARAMETERS = ("cranes", "turtles", "sigma_heads", "sigma_feet", "nu")


def race(samplers: dict[str, Callable[[int], Draws]]) -> None:
    """Saves each run's draws and time, repeating a quick sampler so that noise averages out."""
    for name, sample in samplers.items():
        folder, spent = Path("draws", name), 0.0
        folder.mkdir(parents=True)
        for seed in itertools.count(1):
            start = time.perf_counter()
            draws = sample(seed)
            seconds = time.perf_counter() - start
            np.savez(folder / f"{seed}.npz", seconds=seconds, **{p: draws[p] for p in PARAMETERS})
            spent += seconds
            if seed >= REQUEST["least_runs"] and spent >= REQUEST["least_seconds"]:
                break


def counts() -> np.ndarray:
    """Heads, then feet."""
    return np.loadtxt("data.csv", delimiter=",", skiprows=1).T.copy()


def starting_point(heads: np.ndarray, feet: np.ndarray) -> dict[str, float]:
    """Rough estimates, which spare a peer a long first part of its warm-up."""
    turtles = np.median(feet) / 2 - np.median(heads)
    guesses = (max(np.median(heads) - turtles, 1), max(turtles, 1), heads.std(), feet.std(), 10)
    return dict(zip(PARAMETERS, map(float, guesses), strict=True))
