"""y ~ Family(eta), eta = intercept + X b + Z r, with each group's r ~ Normal(0, covariance).

`values` are pooled draws: each array has a first axis that runs over draws.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.draws import Draws
from bayesmake.models.abilities import Replicates
from bayesmake.models.base import Model, Parameter
from bayesmake.models.likelihood import Likelihood
from bayesmake.models.parametric import MOST_REPLICATED_ROWS
from bayesmake.models.regression.columns import CENSORING, KNOWN_ERROR, RESPONSE, SIZE
from bayesmake.models.regression.design import Design, GroupTerm
from bayesmake.models.regression.group_prior import correlated_pairs, spread_labels
from bayesmake.models.regression.obstacles import obstacle
from bayesmake.models.regression.prior_keys import RegressionPrior
from bayesmake.models.regression.priors import Priors
from bayesmake.models.stan_problem import StanRecipe
from bayesmake.remarks import Remark, remark

if TYPE_CHECKING:
    from bayesmake.models.regression.spec import RegressionSpec  # noqa: F401

CELLS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Regression(Model["RegressionSpec"]):
    fixed_priors: Priors | None = None
    """Those of other rows, which simulated rows must not move."""

    @property
    def likelihood(self) -> Likelihood:
        return self.spec.likelihood

    @cached_property
    def design(self) -> Design:
        return Design(self.spec.parsed, self.rows)

    @cached_property
    def priors(self) -> Priors:
        stated = self.prior or RegressionPrior()
        return self.fixed_priors or Priors.of(self.spec, self.design, self.rows, stated)

    @cached_property
    def slopes(self) -> Array:
        """Where `b` is among the design's names, which include categories that these rows lack."""
        return np.flatnonzero(self.design.present(self.rows))[self.design.has_intercept :]

    @cached_property
    def levels(self) -> dict[str, Array]:
        """For each group term, the sorted keys of the groups in these rows."""
        return {term.name: np.unique(term.keys(self.rows)) for term in self.design.groups}

    def _labels_without_departures(self) -> dict[str, list[str]]:
        terms = self.design.groups
        return {
            "b": [self.design.names[k] for k in self.slopes],
            "sd": [label for term in terms for label in spread_labels(term)],
            "cor": [
                f"{term.name},{term.effects[first]},{term.effects[second]}"
                for term in terms
                for first, second in correlated_pairs(term)
            ],
        }

    def labels(self) -> dict[str, list[list[str]]]:
        departures = [
            f"{term.name}={level},{effect}"
            for term in self.design.groups
            for level in term.labels(self.levels[term.name])
            for effect in term.effects
        ]
        found = self._labels_without_departures() | {"r": departures}
        return {name: [labels] for name, labels in found.items() if labels}

    def parameters(self) -> dict[str, Parameter]:
        """All but the groups' departures, which may be very many."""
        found, labels = {}, self._labels_without_departures()
        if self.spec.is_ordinal:
            for k, label in enumerate(self.rows.levels[RESPONSE][:-1], 1):
                found[f"cut[{k}]"] = Parameter(f"cut point above {label}")
        elif self.design.has_intercept:
            found["intercept"] = Parameter("intercept", headline=not labels["b"])
        meanings = {"b": "coefficient of", "sd": "spread between groups:", "cor": "correlation:"}
        for name, meaning in meanings.items():
            for it in labels[name]:
                found[f"{name}[{it}]"] = Parameter(f"{meaning} {it}", headline=name == "b")
        return found | self.spec.further

    def equations(self) -> list[str]:
        spec, terms = self.spec, self.design.groups
        law = spec.likelihood.notation.replace("trials", spec.trials or "1 trial")
        law = law.replace("exposure × ", f"{spec.exposure} × " if spec.exposure else "")
        right = spec.formula.partition("~")[2].strip()
        lines = [f"{spec.responses()[0]} ~ {law.replace('sigma', spec.se) if spec.se else law}"]
        lines.append(f"eta follows the formula {right}")
        lines += [
            f"r[{it.name}] ~ Normal(mean 0, with the sd and cor of {it.name})" for it in terms
        ]
        return lines + self.prior_equations()

    def prior_equations(self) -> list[str]:
        return self.priors.written()

    def obstacles(self) -> list[Remark | None]:
        return [obstacle(self.spec, self.design, rows) for rows in self.rows.groups()]

    def remarks(self) -> list[Remark]:
        labels = self.rows.levels[RESPONSE] if self.spec.is_ordinal else []
        absent = [it for k, it in enumerate(labels, 1) if k not in self.rows[RESPONSE]]
        return [remark("absent outcomes", column=self.spec.responses()[0], labels=absent)] * bool(
            absent
        )

    def has_stated_prior(self, parameters: Iterable[str]) -> bool:
        def is_stated(name: str) -> bool:
            variable, _, label = name.removesuffix("]").partition("[")
            if variable == "r":
                term = next(it for it in self.design.groups if label.startswith(f"{it.name}="))
                return all(self.prior.of("sd", each) for each in spread_labels(term))
            return variable in RegressionPrior.model_fields and bool(self.prior.of(variable, label))

        return self.prior is not None and all(map(is_stated, parameters))

    def observed(self) -> Values:
        return {self.spec.responses()[0]: self.rows[RESPONSE]}

    def with_responses(self, responses: Values) -> Self:
        columns = self.rows.columns | {RESPONSE: responses[self.spec.responses()[0]]}
        return self.with_rows(replace(self.rows, columns=columns))

    def frozen(self) -> Self:
        return replace(self, fixed_priors=self.priors)

    def draw_prior(self, rng: np.random.Generator, size: int) -> Values:
        """Without the groups' departures, which `simulate` draws as it needs them."""
        return self.priors.draw(rng, size)

    def coefficients(self, values: Values) -> Array:
        """A column for each of the design's names; 0 for one that this fit lacks."""
        found = np.zeros((len(next(iter(values.values()))), len(self.design.names)))
        found[:, self.slopes] = values.get("b", 0)
        if "intercept" in values:
            found[:, 0] = values["intercept"]
        return found

    def _span(self, term: GroupTerm, length: Any) -> slice:
        """A term's part of a variable that holds every term's in turn."""
        earlier = self.design.groups[: [it.name for it in self.design.groups].index(term.name)]
        start = sum(map(length, earlier))
        return slice(start, start + length(term))

    def covariance(self, values: Values, term: GroupTerm) -> Array:
        """(draw, effect, effect)."""
        spreads = values["sd"][:, self._span(term, lambda it: len(it.effects))]
        correlations = np.tile(np.eye(len(term.effects)), (len(spreads), 1, 1))
        start = self._span(term, lambda it: len(correlated_pairs(it))).start
        for index, (first, second) in enumerate(correlated_pairs(term), start):
            correlations[:, first, second] = correlations[:, second, first] = values["cor"][
                :, index
            ]
        return spreads[:, :, None] * correlations * spreads[:, None, :]

    def departures(self, values: Values, term: GroupTerm) -> Array:
        """(draw, level, effect), with the levels of `levels[term.name]`."""
        span = self._span(term, lambda it: len(self.levels[it.name]) * len(it.effects))
        return values["r"][:, span].reshape(len(values["r"]), -1, len(term.effects))

    def new_departures(
        self, values: Values, term: GroupTerm, groups: int, rng: np.random.Generator
    ) -> Array:
        """Likewise, of groups that have not been seen."""
        covariance = self.covariance(values, term)
        spreads = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))[:, :, None]
        # Unlike Cholesky's, this root takes a correlation that has been rounded to 1.
        sizes, axes = np.linalg.eigh(np.nan_to_num(covariance / spreads / spreads.mT))
        root = spreads * axes * np.sqrt(np.maximum(sizes, 0))[:, None, :]
        return rng.standard_normal((len(root), groups, len(term.effects))) @ root.mT

    def linear_predictor(
        self, values: Values, rows: Sample, rng: np.random.Generator | None = None
    ) -> Array:
        """(draw, row), for some of the fitted rows. Without `r`, groups are drawn from `rng`."""
        eta = self.coefficients(values) @ self.design.matrix(rows).T
        for term in self.design.groups:
            if "r" in values:
                index = np.searchsorted(self.levels[term.name], term.keys(rows))
                departures = self.departures(values, term)
            else:
                assert rng
                seen, index = np.unique(term.keys(rows), return_inverse=True)
                departures = self.new_departures(values, term, len(seen), rng)
            for effect, column in enumerate(term.matrix(rows).T):
                eta += departures[:, index, effect] * column
        return eta

    def arguments(self, values: Values, rows: Sample) -> list[Any]:
        """What follows eta in the likelihood's methods, to broadcast over (draw, row)."""
        names = ["cut"] if self.spec.is_ordinal else self.spec.further
        further = [rows[KNOWN_ERROR]] if self.spec.se else [values[it][:, None] for it in names]
        return [rows.columns.get(SIZE, 1), *further]

    def log_likelihood(self, values: Values, rows: Sample) -> Array:
        """(draw, row)."""
        eta, censoring = self.linear_predictor(values, rows), rows.columns.get(CENSORING)
        arguments = self.arguments(values, rows)
        return self.likelihood.log_likelihood(rows[RESPONSE], censoring, eta, *arguments)

    def simulate_rows(self, values: Values, rows: Sample, rng: np.random.Generator) -> Array:
        """(draw, row), without censoring."""
        with np.errstate(all="ignore"):
            eta = self.linear_predictor(values, rows, rng)
            return self.likelihood.simulate(rng, eta, *self.arguments(values, rows)).astype(float)

    def simulate(self, truths: Values, rng: np.random.Generator) -> Values:
        return {self.spec.responses()[0]: self.simulate_rows(truths, self.rows, rng)}

    def replicates(
        self, draws: Draws, rng: np.random.Generator, size: int
    ) -> dict[str, Replicates]:
        """A censored row's observed value is drawn from the fit, beyond its limit."""
        rows, values = self.rows.thinned(MOST_REPLICATED_ROWS), draws.pooled(size)
        simulated = self.simulate_rows(values, rows, rng)
        return {self.spec.responses()[0]: Replicates(self.imputed(values, rows, rng), simulated)}

    def imputed(self, values: Values, rows: Sample, rng: np.random.Generator) -> Array:
        """The responses, with each censored one replaced by a draw of its true value."""
        y = rows[RESPONSE].copy()
        if not len(at := np.flatnonzero(rows.columns.get(CENSORING, 0 * y))):
            return y
        index, part = rng.integers(len(next(iter(values.values()))), size=1), rows.take(at)
        one = {name: draws[index] for name, draws in values.items()}
        law = self.likelihood.law(self.linear_predictor(one, part, rng), *self.arguments(one, part))
        share = rng.random(len(at))
        above, below = law.isf(share * law.sf(y[at])), law.ppf(share * law.cdf(y[at]))
        drawn = np.where(part[CENSORING] > 0, above, below)[0]
        y[at] = np.where(np.isfinite(drawn), drawn, y[at])
        return y

    def log_likelihoods(self, draws: Draws) -> Iterator[Array]:
        values = draws.pooled()
        for block in self.rows.blocks(1 + CELLS_AT_ONCE // draws.size):
            yield self.log_likelihood(values, block).T

    def scored(self) -> dict[str, Array | None]:
        return dict(self.observed())

    def measures(self) -> list[str]:
        is_continuous = self.likelihood.support in ("numbers", "positive")
        return ["density" if is_continuous else "probability"]

    def log_densities(self, draws: Draws) -> Values:
        values = draws.pooled()
        covariances = [self.covariance(values, term) for term in self.design.groups]
        found = {"prior": self.priors.log_density(values, covariances)}
        for name, prior in self.priors.further.items():
            part = name if self.spec.further[name].nuisance else "prior"
            found[part] = prior.log_density(values[name]) + found.get(part, 0.0)
        return found

    def log_density_of_departures(self, values: Values) -> Array:
        """Up to a constant."""
        total = np.zeros(len(next(iter(values.values()))))
        for term in self.design.groups:
            covariance, r = self.covariance(values, term), self.departures(values, term)
            squares = np.trace(np.linalg.solve(covariance, r.mT @ r), axis1=1, axis2=2)
            total -= (squares + r.shape[1] * np.linalg.slogdet(covariance)[1]) / 2
        return total

    def stan_problem(self) -> StanRecipe:
        from bayesmake.models.regression.stan_form import recipe  # It imports this module.

        return recipe(self)
