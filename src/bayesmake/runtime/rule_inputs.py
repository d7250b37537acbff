"""The rules' input functions.

They are not in common.smk, where a study's own Snakefile could replace any name that they use.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from bayesmake.config.study import Analysis, Study
from bayesmake.report.figures.catalogue import FIGURES, figure_names
from bayesmake.runtime import plan

CASE = "results/{analysis}/fits/{prior}/n-{n}"
FIT = f"{CASE}/{{engine}}"
Wildcards = Mapping[str, str]
InputFunction = Callable[[Wildcards], list[str]]


def paths(pattern: str, names: Iterable[Wildcards]) -> list[str]:
    return list(dict.fromkeys(pattern.format(**each) for each in names))


def if_stan(pattern: str) -> InputFunction:
    return lambda w: paths(pattern, [w] if w["engine"] == "stan" else [])


def needs_prior_draws(analysis: Analysis) -> bool:
    return not plan.has_closed_form(analysis)


@dataclass(frozen=True)
class RuleInputs:
    study: Study

    def _analysis(self, w: Wildcards) -> Analysis:
        return self.study.analyses[w["analysis"]]

    def each(
        self, pattern: str, kind: Callable[[str, Analysis], list[plan.Names]] = plan.fits
    ) -> InputFunction:
        """The file of each fit of the analysis."""
        return lambda w: paths(pattern, kind(w["analysis"], self._analysis(w)))

    def when(
        self, condition: Callable[[Analysis], Any], files: InputFunction | str
    ) -> InputFunction:
        """These files, for an analysis that meets the condition."""

        def select(w: Wildcards) -> list[str]:
            if not condition(self._analysis(w)):
                return []
            return files(w) if callable(files) else paths(files, [w])

        return select

    def everywhere(self, files: InputFunction) -> list[str]:
        """These files of every analysis."""
        return [path for name in self.study.analyses for path in files({"analysis": name})]

    def shard_files(self, w: Wildcards) -> list[str]:
        shards = range(plan.sampling_shards(self._analysis(w)))
        return [f"{CASE.format(**w)}/stan/shards/{shard}.json" for shard in shards]

    def own_tables(self, w: Wildcards) -> list[str]:
        names = self._analysis(w).spec.own_tables()
        return [f"results/{w['analysis']}/{name}.csv" for name in names]

    def stan_threads(self, w: Wildcards) -> int:
        """A model of one column's chains end sooner than processes for them would start."""
        analysis = self._analysis(w)
        if analysis.spec.parameters() or analysis.options.by:
            return 1
        return analysis.options.sampler.chains or 4

    def prior_threads(self, w: Wildcards) -> int:
        return self.stan_threads(w) if plan.is_own_program(self._analysis(w)) else 1

    def rank_files(self, w: Wildcards) -> list[str]:
        return [
            f"{FIT.format(**fit)}/ranks/{shard}.csv"
            for fit in plan.fits(w["analysis"], self._analysis(w))
            for shard in range(plan.calibration_shards(fit["engine"]))
        ]

    def table_parts(self, w: Wildcards) -> list[str]:
        kind = plan.leading_fits if w["table"] == "forecast" else plan.fits
        return self.each(f"{FIT}/{w['table']}.csv", kind)(w)

    def analysis_tables(self, w: Wildcards) -> list[str]:
        return [f"results/{w['analysis']}/{name}.csv" for name in plan.tables(self._analysis(w))]

    def analysis_figures(self, w: Wildcards) -> list[str]:
        names = figure_names(self._analysis(w))
        return [f"results/{w['analysis']}/figures/{name}.svg" for name in names]

    def figure_inputs(self, w: Wildcards) -> dict[str, list[str]]:
        each, when = self.each, self.when
        available: dict[str, InputFunction] = {
            "fits": each(f"{FIT}/fit.json"),
            "priors": when(needs_prior_draws, each(f"{CASE}/prior.json")),
            "summary": each(f"{FIT}/summary.csv"),
            "checks": each(f"{FIT}/checks.csv"),
            "contrasts": each("results/{analysis}/contrasts.csv"),
            "forecast": when(lambda a: a.options.forecast, "results/{analysis}/forecast.csv"),
            "ranks": self.rank_files,
        }
        tables = self._analysis(w).spec.own_tables()
        available |= {name: each(f"{FIT}/{name}.csv") for name in tables}
        return {name: available[name](w) for name in FIGURES[w["figure"]].reads}
