"""A contender is a script, started in a scratch folder with a JSON request as its argument."""

import itertools
import json
import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Draws = dict[str, np.ndarray]
REQUEST: dict[str, Any] = json.loads(sys.argv[1])
CHAINS = 4
PARAMETERS = ("cranes", "turtles", "sigma_heads", "sigma_feet", "nu")


def race(
    samplers: dict[str, Callable[[int], Draws]],
    names: Sequence[str] | None = PARAMETERS,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """Saves each run's draws and time, repeating a quick sampler so that noise averages out.

    Returns the time of all runs.
    """
    total = 0.0
    for name, sample in samplers.items():
        folder, spent = Path("draws", name), 0.0
        folder.mkdir(parents=True)
        for seed in itertools.count(1):
            start = clock()
            draws = sample(seed)
            seconds = clock() - start
            kept = {parameter: draws[parameter] for parameter in names or draws}
            np.savez(folder / f"{seed}.npz", seconds=seconds, **kept)
            spent += seconds
            if seed >= REQUEST["least_runs"] and spent >= REQUEST["least_seconds"]:
                break
        total += spent
    return total


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds() -> float:
    return time.process_time() + cpu_of_children()


def counts() -> np.ndarray:
    """Heads, then feet."""
    return np.loadtxt("data.csv", delimiter=",", skiprows=1).T.copy()


def starting_point(heads: np.ndarray, feet: np.ndarray) -> dict[str, float]:
    """Rough estimates, which spare a peer a long first part of its warm-up."""
    turtles = np.median(feet) / 2 - np.median(heads)
    guesses = (max(np.median(heads) - turtles, 1), max(turtles, 1), heads.std(), feet.std(), 10)
    return dict(zip(PARAMETERS, map(float, guesses), strict=True))
