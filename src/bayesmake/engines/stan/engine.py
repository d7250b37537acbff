"""Samples groups with Stan, a shard at a time. Each has its own seed, so shards do not matter."""

from collections.abc import Callable, Iterator
from typing import Any

from bayesmake.config.sampling import Gate, Sampler
from bayesmake.engines.stan.gate import sample_until_sound
from bayesmake.engines.stan.sampler import Stan
from bayesmake.posterior.archive import Entry
from bayesmake.posterior.case import Case


def sample_groups(
    case: Case, groups: Iterator[int], stan: Stan, how: dict[str, Any], say: Callable[[str], None]
) -> Iterator[tuple[str, Entry]]:
    sampler, gate = Sampler(**how["sampler"]), Gate(**how["gate"])
    for index in groups:
        rows, label = case.sample.group(index), case.sample.labels[index]
        if obstacle := case.obstacles[index]:
            yield label, Entry({"status": "skipped", "reason": obstacle})
            continue
        problem, stream = case.family.stan_problem(case.prior, rows), case.stream("stan", label)
        verdict = sample_until_sound(stan, problem, sampler, gate, stream, None if label else say)
        note = {
            "status": "failed" if verdict.reason else "ok",
            "reason": verdict.reason,
            "attempts": verdict.attempts,
            "cmdstan": stan.version,
        }
        if run := verdict.run:
            statistics = {
                name: run.statistics[name] for name in ("lp__", "divergent__", "energy__")
            }
            yield label, Entry(note, run.draws, statistics, verdict.convergence, run.extras)
        else:
            yield label, Entry(note)
