"""A regression in Bambi, sampled by nutpie at each ordinary setting."""

from collections.abc import Callable
from functools import cache, partial

from bambi_model import SETTINGS, sampler
from protocol import REQUEST, Draws, cpu_seconds, race


@cache
def ready(is_noncentred: bool) -> Callable[..., Draws]:
    run = partial(sampler(is_noncentred), cores=1)
    run(draws=2, tune=2, chains=1, maxdepth=2)  # The first call still imports and compiles.
    return partial(run, draws=REQUEST["draws"], tune=REQUEST["warmup"], chains=REQUEST["chains"])


def sample(run: Callable[..., Draws], is_low_rank: bool, seed: int) -> Draws:
    return run(seed=seed, low_rank_modified_mass_matrix=is_low_rank)


for name, (is_noncentred, is_low_rank) in SETTINGS.items():
    if is_noncentred or "|" in REQUEST["formula"]:
        samplers = {name: partial(sample, ready(is_noncentred), is_low_rank)}
        race(samplers, names=None, clock=cpu_seconds)
