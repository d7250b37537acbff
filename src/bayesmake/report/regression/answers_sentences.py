"""A regression's answer, in sentences that need no statistics and no link function."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesmake.models.regression.columns import CENSORING, RESPONSE
from bayesmake.models.regression.design import INTERCEPT, GroupTerm
from bayesmake.numerals import counted, listing, share
from bayesmake.posterior.fit import Fit
from bayesmake.posterior.regression.predictions import ALL_ROWS
from bayesmake.posterior.tables import matching
from bayesmake.report.naming import sentence
from bayesmake.report.regression.answers_scale import Scale, figures_of, further, with_interval
from bayesmake.report.results import AnalysisResults

MOST_PREDICTORS, MOST_LISTED = 5, 4
UNCLEAR = "so the direction is unclear"


@dataclass(frozen=True)
class Sentences:
    analysis: AnalysisResults
    scale: Scale

    def __iter__(self) -> Iterator[str]:
        first, *others = self.analysis.answering[:MOST_LISTED]
        if first.sample.has_groups:
            yield from self._of_groups(first)
        else:
            yield from self._paragraphs(first)
        for fit in others if not first.sample.has_groups else ():
            for clause in self._clauses(fit, "")[:1]:
                yield sentence(self.analysis.context(fit) + clause)

    def _paragraphs(self, fit: Fit) -> Iterator[str]:
        clauses, effects = self._clauses(fit, ""), self._effects(fit, "")
        for clause in clauses[:1]:
            yield f"{sentence(self.analysis.context(fit) + clause)} {self._how_to_read(fit)}"
        yield from map(sentence, clauses[1:])
        if (left := effects["predictor"].nunique() - MOST_PREDICTORS) > 0:
            yield f"The effects of {counted(left, 'more predictor')} are in effects.csv."
        terms = self.scale.model.design.groups[:MOST_LISTED]
        yield from map(sentence, filter(None, (self._spread(fit, term) for term in terms)))
        yield from self._predictions(fit, "")

    def _how_to_read(self, fit: Fit) -> str:
        sure = share(self.analysis.table("summary", fit)["interval"].iloc[0])
        has_others = len(self.scale.model.design.predictors) > 1
        others = ", and each effect holds the other predictors fixed" * has_others
        return f"Each range has {sure} probability{others}."

    def _of_groups(self, fit: Fit) -> Iterator[str]:
        labels, by = fit.sample.labels, "/".join(self.analysis.options.by)
        is_few, context = len(labels) <= MOST_LISTED, self.analysis.context(fit)
        if not is_few and len(leads := self._leading_rows(fit)):
            ends = leads.loc[[leads["median"].idxmin(), leads["median"].idxmax()], "group"]
            labels = list(dict.fromkeys(ends))
        for label in labels[:MOST_LISTED]:
            if clauses := self._clauses(fit, label)[: 2 if is_few else 1]:
                opening = f"{context}for {by} {label}, {clauses[0]}"
                yield " ".join(map(sentence, [opening, *clauses[1:]]))
            yield from self._predictions(fit, label) if len(fit.sample.labels) < 3 else ()
        extremes = f"Those are the lowest and highest of {len(fit.sample.labels):,} groups. "
        yield extremes * (not is_few) + self._how_to_read(fit)

    def _leading_rows(self, fit: Fit) -> pd.DataFrame:
        """For each group, the figure with which its answer starts."""
        rows = self._overall(fit)
        if not len(rows):
            rows = self._effects(fit)
        keys = rows.columns.intersection(["predictor", "level", "within", "kind"])
        return matching(rows, **rows.iloc[0][keys]) if len(rows) else rows

    def _highest(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Of an ordinal response's categories, the highest stands for the rest."""
        model = self.scale.model
        return matching(
            rows, category=model.rows.levels[RESPONSE][-1] if model.spec.is_ordinal else ""
        )

    def _rows(self, table: str, fit: Fit, group: str | None) -> pd.DataFrame:
        rows = self.analysis.table(table, fit).dropna(subset="median")
        return rows if group is None else matching(rows, group=group)

    def _effects(self, fit: Fit, group: str | None = None) -> pd.DataFrame:
        rows = self._highest(self._rows("effects", fit, group))
        return rows[rows["eti_low"] < rows["eti_high"]]

    def _overall(self, fit: Fit, group: str | None = None) -> pd.DataFrame:
        kind = "median" if CENSORING in fit.sample.columns else "mean"
        rows = self._highest(self._rows("predictions", fit, group))
        return matching(rows, name=ALL_ROWS, kind=kind)

    def _clauses(self, fit: Fit, group: str) -> list[str]:
        found = [self._level(row, fit) for row in self._overall(fit, group).itertuples()]
        by_predictor = list(self._effects(fit, group).groupby("predictor", sort=False))
        for _, rows in by_predictor[:MOST_PREDICTORS]:
            if len(overall := matching(rows, within="")):
                found += self._of_predictor(fit, overall, rows[rows["within"] != ""])
        return found

    def _level(self, row: Any, fit: Fit) -> str:
        if row.kind == "median":
            rows = fit.sample.group(fit.sample.positions[row.group])
            censored = counted(int(np.count_nonzero(rows[CENSORING])), "censored row")
            return f"{self._median(row)}, allowing for {censored}"
        subject, name = self.scale.subject(row.category), self.scale.response
        subject = f"the mean of {name}" if subject in (name, f"mean {name}") else subject
        return "{} is about {} ({})".format(subject, *self.scale.mean(row))

    def _median(self, row: Any) -> str:
        middle, span = with_interval(row, unit=self.scale.unit)
        return f"the median of {self.scale.response} is about {middle} ({span})"

    def _of_predictor(self, fit: Fit, overall: pd.DataFrame, within: pd.DataFrame) -> list[str]:
        first = next(overall.itertuples())
        if len(overall) >= MOST_LISTED:
            ends = overall.loc[[overall["median"].idxmin(), overall["median"].idxmax()]]
            low, high = (
                "{} ({}) for {}".format(*self.scale.change(row, signed=True), row.level)
                for row in ends.itertuples()
            )
            return [
                f"against where {first.predictor} is {first.reference}, "
                f"{self.scale.subject(first.category)} differs in the {len(overall):,} other "
                f"levels by between {low} and {high}"
            ]
        if first.level:
            return [
                self._difference(row) + self._aside(fit, row, within, 1)
                for row in overall.itertuples()
            ]
        step = self.scale.step(first.predictor, np.abs(figures_of(first)).max())
        slope = self._slope(first, step) + self._varying(first.predictor, within)
        return [slope + self._aside(fit, first, within, step)]

    def _varying(self, name: str, within: pd.DataFrame) -> str:
        """What an average slope hides, besides its changes between levels."""
        design = self.scale.model.design
        parts = ([part.variable for part in column] for column in design.products)
        own = ([it for it in each if name in it.expression.numbers] for each in parts)
        sloping = (each for each in own if not all(it.expression.is_condition for it in each))
        is_curve = any(len(it) > 1 or it[0].kind not in ("column", "scale") for it in sloping)
        told = {name, *(it.partition("=")[0] for it in within["within"])}
        shared = (other for uses in design.uses if name in uses for other in uses)
        others = [it for it in dict.fromkeys(shared) if it not in told]
        curve = f". That is along a curve, whose slope changes with {name}" * is_curve
        return curve + f". The slope depends on {listing(others)}" * bool(others)

    def _slope(self, row: Any, step: float) -> str:
        subject, each = self.scale.subject(row.category), further(step, row.predictor)
        design = self.scale.model.design
        uses = [
            it for it, used in zip(design.terms, design.uses, strict=True) if row.predictor in used
        ]
        is_straight = uses in ([row.predictor], [f"scale({row.predictor})"])
        each = (
            each
            if is_straight and self.scale.model.likelihood.link == "identity"
            else f"on average, {each}"
        )
        if row.eti_low < 0 < row.eti_high:
            middle, span = self.scale.change(row, step, signed=True)
            return f"{each} changes {subject} by about {middle} ({span}), {UNCLEAR}"
        verb, preposition, sign = ("adds", "to", 1) if row.median > 0 else ("takes", "from", -1)
        middle, span = self.scale.change(row, sign * step)
        return f"{each} {verb} about {middle} {preposition} {subject} ({span})"

    def _difference(self, row: Any) -> str:
        subject, name = self.scale.subject(row.category), row.predictor
        where = f"where {name} is {row.level} rather than {row.reference}"
        if name not in self.scale.model.design.predictors:
            condition, _, place = name.removeprefix("I(").rpartition(")")
            where = f"where {condition}{',' * bool(place)}{place}"
        if row.eti_low < 0 < row.eti_high:
            middle, span = self.scale.change(row, signed=True)
            return f"{where}, {subject} differs by about {middle} ({span}), {UNCLEAR}"
        middle, span = self.scale.change(row, np.sign(row.median))
        side = "higher" if row.median > 0 else "lower"
        return f"{where}, {subject} is about {middle} {side} ({span})"

    def _aside(self, fit: Fit, row: Any, within: pd.DataFrame, step: float) -> str:
        """What one figure hides: an interaction, or an ordinal response's other end."""
        if len(within := matching(within, level=row.level)):
            ends = [within["median"].idxmin(), within["median"].idxmax()]
            shown = within if len(within) < MOST_LISTED else within.loc[ends]
            each = [
                "{} ({}) where {}".format(
                    *self.scale.change(it, step, signed=True), it.within.replace("=", " is ", 1)
                )
                for it in shown.itertuples()
            ]
            extent = f"is {listing(each)}" if shown is within else f"runs from {' to '.join(each)}"
            return f". The change {extent}"
        if not row.category:
            return ""
        lowest = self.scale.model.rows.levels[RESPONSE][0]
        same = {key: getattr(row, key) for key in ("predictor", "level", "within")}
        other = next(
            matching(self._rows("effects", fit, row.group), **same, category=lowest).itertuples()
        )
        return ". The chance of {} changes by {} ({})".format(
            lowest, *self.scale.change(other, step, signed=True)
        )

    def _spread(self, fit: Fit, term: GroupTerm) -> str:
        scale, parts = self.scale, []
        summary = matching(self.analysis.table("summary", fit), stage="posterior")
        for effect in term.effects[:3]:
            (row,) = matching(summary, parameter=f"sd[{term.name},{effect}]").itertuples()
            subject, step = (
                self._of_level(term) if effect == INTERCEPT else self._of_slope(fit, effect)
            )
            if subject and scale.model.likelihood.link == "identity":
                parts.append(
                    "by about {} in {subject} ({})".format(
                        *with_interval(row, step, scale.unit), subject=subject
                    )
                )
            elif subject:
                middle, span = with_interval(np.exp(step * figures_of(row)))
                parts.append(f"by a factor of about {middle} in {subject} ({span})")
        opening = f"one {term.name} typically differs from the average "
        return (opening + ", and ".join(parts)) * bool(parts)

    def _of_level(self, term: GroupTerm) -> tuple[str, float]:
        """Nothing, if the intercept stands where there are no data, as in the year 0."""
        scale, columns = self.scale, term.matrix(self.scale.model.rows)[:, 1:]
        if (columns.min(axis=0) > np.ptp(columns, axis=0) / 2).any() or (
            columns.max(axis=0) < 0
        ).any():
            return "", 1
        zeros = [
            it.replace("=", " is not ", 1) if "=" in it else f"{it} is 0" for it in term.effects[1:]
        ]
        subject = f"the odds of {scale.response}" if scale.is_chance else scale.subject()
        return subject + f" where {listing(zeros)}" * bool(zeros), 1

    def _of_slope(self, fit: Fit, effect: str) -> tuple[str, float]:
        """In the step by which the effect itself is told."""
        scale, rows = (
            self.scale,
            matching(self._effects(fit, ""), predictor=effect, level="", within=""),
        )
        step, cause = 1.0, effect
        for row in rows.itertuples():
            step = scale.step(effect, np.abs(figures_of(row)).max())
            cause = further(step, effect)
        if scale.model.likelihood.link == "identity":
            return f"the effect of {cause}", step
        return f"the {scale.ratio.lower() or 'ratio'} for {cause}", step

    def _predictions(self, fit: Fit, group: str) -> Iterator[str]:
        rows, named = self._rows("predictions", fit, group), self.analysis.options.scenarios
        rows = rows[rows["name"] != ALL_ROWS]
        names = list(rows["name"].unique())
        for name in names[:MOST_LISTED] if named or len(names) <= MOST_LISTED else ():
            if len(own := matching(rows, name=name)):
                about = ", ".join(
                    f"{column} {value}" for column, value in named.get(name, {}).items()
                )
                who = f"'{name}'{f' ({about})' * bool(about)}" if named else f"new row {name}"
                yield sentence(f"for {who}{f' in {group}' * bool(group)}, {self._prediction(own)}")
        if len(names) > MOST_LISTED:
            yield f"All {len(names):,} predictions are in predictions.csv."

    def _prediction(self, rows: pd.DataFrame) -> str:
        scale, spec = self.scale, self.scale.model.spec
        if spec.is_ordinal:
            row = next(rows.loc[[rows["median"].idxmax()]].itertuples())
            return "the likeliest {} is {}, with a chance of about {} ({})".format(
                scale.response, row.category, *scale.mean(row)
            )
        kinds = {row.kind: row for row in rows.itertuples()}
        if row := kinds.get("median"):
            text = self._median(row)
        elif row := kinds.get("mean"):
            text = "{} is about {} ({})".format(scale.subject(), *scale.mean(row))
        else:
            return "the mean is not finite"
        if (row := kinds.get("new_row")) and (spec.trials or not scale.is_chance):
            span = scale.observation(row)[1].replace(" to ", " and ")
            text += f"; one new value of {scale.response} would lie between {span}"
        return text
