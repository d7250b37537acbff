"""Draws from the prior: directly where the family can, otherwise through its Stan program."""

from collections.abc import Callable, Iterator
from typing import Any

from bayesmake.config.sampling import Gate, Sampler
from bayesmake.data.sample import Sample
from bayesmake.engines.stan.gate import sample_until_sound
from bayesmake.engines.stan.sampler import Stan
from bayesmake.models.base import Unavailable
from bayesmake.posterior.archive import Entry
from bayesmake.posterior.case import Case


def sample_priors(
    case: Case, groups: Iterator[int], how: dict[str, Any], stan: Callable[[], Stan]
) -> Iterator[tuple[str, Entry]]:
    """An entry without draws says why in its note."""
    for index in groups:
        rows, obstacle = case.sample.group(index), case.obstacles[index]
        try:
            if obstacle:
                raise Unavailable(obstacle)
            entry = (
                _directly(case, rows, how)
                if case.family.simulates
                else _by_stan(case, rows, how, stan)
            )
        except Unavailable as why:
            entry = Entry({"reason": str(why)})
        yield rows.labels[0], entry


def _directly(case: Case, rows: Sample, how: dict[str, Any]) -> Entry:
    rng = case.stream("prior", rows.labels[0]).rng()
    draws = case.family.draw_prior(case.prior, rows, rng, how["draws"])
    return Entry({"reason": ""}, {name: values[None] for name, values in draws.items()})


def _by_stan(case: Case, rows: Sample, how: dict[str, Any], stan: Callable[[], Stan]) -> Entry:
    problem = case.family.prior_problem(case.prior, rows)
    stream = case.stream("prior", rows.labels[0])
    verdict = sample_until_sound(
        stan(), problem, Sampler(**how["sampler"]), Gate(**how["gate"]), stream
    )
    if verdict.reason or not verdict.run:
        raise Unavailable(
            f"Stan could not sample the prior, which may be improper: {verdict.reason}"
        )
    extras = {name: values for name, values in verdict.run.extras.items() if name == "y_rep"}
    return Entry({"reason": ""}, verdict.run.draws, {}, verdict.convergence, extras)
