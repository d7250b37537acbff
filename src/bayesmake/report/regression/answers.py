"""What the report says of a regression: its sentences, its tables, and its name."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesmake.models.regression.columns import CENSORING
from bayesmake.models.regression.model import Regression
from bayesmake.numerals import counted, listing, percent, share
from bayesmake.posterior.fit import Fit
from bayesmake.report.regression.answers_scale import Scale, figures_of, further, with_interval
from bayesmake.report.regression.answers_sentences import Sentences
from bayesmake.report.supplement import Supplement
from bayesmake.report.tables import Cells, Table, from_csv

NAMES = {
    "normal": "linear",
    "student_t": "robust (Student-t) linear",
    "binomial": "logistic",
    "ordinal": "ordinal (proportional odds) logistic",
    "poisson": "Poisson",
    "weibull": "Weibull (accelerated failure time)",
}
KINDS = {"mean": "mean", "new_row": "one new observation", "median": "median"}


@dataclass(frozen=True)
class RegressionAnswers(Supplement):
    @cached_property
    def _model(self) -> Regression:
        case = self.analysis.fits[0].case
        found = case.model.with_rows(case.all_rows)
        assert isinstance(found, Regression)
        return found

    @cached_property
    def _scale(self) -> Scale:
        return Scale(self._model, self.analysis.options.unit)

    def sentences(self) -> list[str]:
        return list(Sentences(self.analysis, self._scale))

    def notes(self, fit: Fit) -> list[str]:
        effects, checks = self.analysis.table("effects", fit), self.analysis.table("checks", fit)
        is_noted = (checks["check"] == "extrapolation") & (checks["status"] == "note")
        found = list(checks.loc[is_noted, "message"].unique()[:3])
        if empty := list(effects.loc[effects["median"].isna(), "predictor"].unique()):
            found.append(
                f"The average slope of {listing(empty)} is not a finite number, as that of sqrt(x) "
                "is not where x is 0. It is left empty, and two values are compared instead."
            )
        return found

    def is_detail(self, parameter: str) -> bool:
        return parameter.startswith("r[")

    def ratio(self, row: Any) -> Cells:
        if not (self._scale.ratio and row.parameter.startswith("b[")):
            return {}
        with np.errstate(over="ignore"):
            return {self._scale.ratio: "{} ({})".format(*with_interval(np.exp(figures_of(row))))}

    def leading_tables(self) -> list[Table | None]:
        return [self._effects(), self._predictions()]

    def _effects(self) -> Table | None:
        scale, table = self._scale, self.analysis.of_leading("effects")
        largest = table[["eti_low", "eti_high"]].abs().max(axis=1).groupby(table["predictor"]).max()
        slopes = table.loc[table["level"] == "", "predictor"].unique()
        steps = {name: scale.step(name, largest[name]) for name in slopes}

        def cells(row: Any) -> Cells:
            step = 1 if row.level else steps[row.predictor]
            middle, span = scale.change(row, step, signed=True)
            change = f"{row.level} against {row.reference}"
            return {
                "Predictor": row.predictor,
                "Change": change if row.level else further(step, row.predictor),
                "Within": row.within,
                "Category": row.category,
                "Effect": middle,
                f"{share(row.interval)} interval": span,
                "Probability positive": percent(
                    row.probability_positive, 1e-3 if row.engine == "exact" else 0.01
                ),
            }

        caption = f"Effects on {scale.subject()}, averaged over the rows"
        return from_csv(caption, table, "effects", cells)

    def _predictions(self) -> Table | None:
        scale, named = self._scale, self.analysis.options.scenarios

        def cells(row: Any) -> Cells:
            middle, span = scale.mean(row) if row.kind == "mean" else scale.observation(row)
            is_rescaled = row.kind == "mean" and (scale.is_chance or self._model.spec.exposure)
            return {
                "Scenario" if named else "Row": row.name,
                "Sets": ", ".join(f"{k} = {v}" for k, v in named.get(row.name, {}).items()),
                "Of": scale.subject(row.category) if is_rescaled else KINDS[row.kind],
                "Estimate": middle,
                f"{share(row.interval)} interval": span,
            }

        table = self.analysis.of_leading("predictions")
        if self._model.likelihood.support == "successes" and not self._model.spec.trials:
            table = table[table["kind"] == "mean"]
        return from_csv(f"Predictions of {scale.response}", table, "predictions", cells, most=40)

    def description(self) -> str:
        spec, terms = self._model.spec, self._model.design.groups
        kind = NAMES.get(spec.likelihood.name, spec.likelihood.name.replace("_", " "))
        return f"a Bayesian {'multilevel ' * bool(terms)}{kind} regression, {spec.formula},"

    def glossary(self) -> dict[str, str]:
        model = self._model
        names = {name.partition("[")[0] for name in model.parameters()}
        meanings = {
            "intercept": "value of eta with every number at 0 and every category at its reference",
            "cut": "boundary between two categories, on the scale of eta",
            "b": "change in eta for one unit of a term",
            "sd": "standard deviation between groups",
            "cor": "correlation between a group's departures",
        }
        found = {name: meaning for name, meaning in meanings.items() if name in names}
        found |= {"r": "departure of one group"} if model.design.groups else {}
        return found | {name: it.meaning for name, it in model.spec.further.items()}

    def methods(self) -> list[str]:
        model, found = self._model, []
        rows, design = self.analysis.leading[0].case.sample, model.design
        if design.groups:
            sizes = [
                f"{len(np.unique(it.keys(rows))):,} levels of {it.name}" for it in design.groups
            ]
            found.append(f"The observations were grouped by {listing(sizes)}.")
        if CENSORING in rows.columns:
            counts = {
                "right": int(np.sum(rows[CENSORING] > 0)),
                "left": int(np.sum(rows[CENSORING] < 0)),
            }
            each = [counted(n, f"{side}-censored observation") for side, n in counts.items() if n]
            found += [f"The likelihood allowed for {listing(each)}."] * bool(each)
        if design.predictors:
            size = model.spec.trials or model.spec.exposure
            found.append(
                "Effects are changes in the mean response, averaged over the observations"
                + f" with weights {size}" * bool(size)
                + " and integrated over the fitted distribution of groups" * bool(design.groups)
                + "."
            )
        return found
