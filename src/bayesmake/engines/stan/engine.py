"""Fits a model with Stan, group by group. A fit that the store has is not sampled again."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from bayesmake.arrays import Values
from bayesmake.config.sampling import Gate, Sampler
from bayesmake.engines.stan.console import Refused
from bayesmake.engines.stan.gate import Verdict, sample_with_retries
from bayesmake.engines.stan.key import fit_key, program_key
from bayesmake.engines.stan.program import Program
from bayesmake.engines.stan.sampler import Stan
from bayesmake.models.abilities import PriorRunsOnStan, RunsOnStan
from bayesmake.models.base import Model
from bayesmake.models.stan_problem import StanProblem, StanRecipe, built
from bayesmake.posterior.archive import read_note, write_chains
from bayesmake.posterior.case import Case
from bayesmake.posterior.distributions import Outcome
from bayesmake.posterior.fit import Fit
from bayesmake.remarks import Remark, remark
from bayesmake.streams import Stream

REFIT_DRAWS_PER_CHAIN = 500
"""Enough to pass the gate; a refit's own summaries are never shown."""


class Store(Protocol):
    def obtain(self, key: str, write: Callable[[Path], None]) -> Path:
        """The file kept under this key, which is written first if there is none."""


@dataclass(frozen=True)
class StanEngine:
    snapshot: Path
    """The run's copy of the program."""
    store: Store
    sampler: Sampler
    gate: Gate
    threads: int
    say: Callable[[str], None]
    on_retry: Callable[[list[Remark]], None]

    @cached_property
    def _stan(self) -> Stan:
        return Stan(self.snapshot, self.threads, self.say)

    @cached_property
    def _cmdstan(self) -> str:
        return json.loads(self.snapshot.read_bytes())["cmdstan"]

    @cached_property
    def _program_key(self) -> str:
        return program_key(Program.load(self.snapshot), self._cmdstan)

    def fit(self, case: Case, groups: Iterable[int] | None = None) -> Fit:
        outcomes = {}
        for index in range(len(case.sample.labels)) if groups is None else groups:
            model = case.model.group(index)
            assert isinstance(model, RunsOnStan)
            if obstacle := model.obstacles()[0]:
                outcomes[model.label] = Outcome("skipped", [obstacle])
            else:
                outcomes[model.label] = self._stored(model.stan_problem(), case, model.label)
        return Fit.sampled(case, outcomes)

    def sample_prior(self, case: Case, groups: Iterable[int]) -> dict[str, Outcome]:
        outcomes = {}
        for model in map(case.model.group, groups):
            assert isinstance(model, PriorRunsOnStan)
            found = self._stored(model.prior_problem(), case, model.label, "prior")
            failure = [remark("prior not sampled"), *found.remarks]
            outcomes[model.label] = replace(found, remarks=failure) if found.remarks else found
        return outcomes

    def refit(self, model: Model[Any], stream: Stream) -> Values | None:
        assert isinstance(model, RunsOnStan)
        sampler = self.sampler.model_copy(update={"iter_sampling": REFIT_DRAWS_PER_CHAIN})
        try:
            found = sample_with_retries(
                self._stan, built(model.stan_problem()), sampler, self.gate, stream
            )
        except Refused:
            return None
        return None if found.problems else found.chains.draws.pooled()

    def _stored(
        self, problem: StanProblem | StanRecipe, case: Case, label: str, stage: str = "posterior"
    ) -> Outcome:
        # No name but the group's enters the seed, so that a renamed fit is the same fit.
        stream, cmdstan = Stream((case.seed, stage, label)), self._cmdstan

        def sample(path: Path) -> None:
            tell = self.on_retry if stage == "posterior" and not label else None
            found = sample_with_retries(
                self._stan, built(problem), self.sampler, self.gate, stream, tell
            )
            write_chains(path, found.chains, _outcome(found, cmdstan).record())

        key = fit_key(self._program_key, problem, self.sampler, self.gate, stream)
        try:
            path = self.store.obtain(key, sample)
        except Refused as refusal:
            return Outcome("failed", [remark("stan stopped", cause=str(refusal))], cmdstan=cmdstan)
        return replace(Outcome.of(read_note(path)), chains=path.as_posix())


def _outcome(verdict: Verdict, cmdstan: str) -> Outcome:
    return Outcome(
        "failed" if verdict.problems else "ok", verdict.problems, verdict.attempts, cmdstan
    )
