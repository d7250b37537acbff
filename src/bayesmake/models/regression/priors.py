"""A regression's whole prior: what was stated, and weak defaults for the rest.

The defaults follow the data's units and origins, so no answer depends on those. Coefficients
are held as `centred`: the intercept at the predictors' means, if there is one, then the slopes.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import scipy

from bayesmake.arrays import Array, Values
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError, not_among
from bayesmake.maths.hypothesis import parameter_named
from bayesmake.models.positive_priors import REFERENCE, Gamma, HalfT, PositivePrior
from bayesmake.models.regression.basis import Triangle, triangle
from bayesmake.models.regression.columns import KNOWN_ERROR, RESPONSE, SIZE
from bayesmake.models.regression.design import Design
from bayesmake.models.regression.group_prior import GroupPrior, spread_labels
from bayesmake.models.regression.prior_keys import Location, RegressionPrior

if TYPE_CHECKING:
    from bayesmake.models.regression.spec import RegressionSpec

WIDE = 2.5


class StudentT(NamedTuple):
    """Normal where `df` is infinite, and flat where `scale` is."""

    mean: float
    scale: float
    df: float = np.inf

    @classmethod
    def stated(cls, keys: Location) -> Self:
        return cls(keys.mean, keys.sd, keys.df or np.inf)

    def log_density(self, value: Array) -> Array:
        squared = ((value - self.mean) / self.scale) ** 2
        return (
            -squared / 2 if self.df == np.inf else -(self.df + 1) / 2 * np.log1p(squared / self.df)
        )

    def draw(self, rng: np.random.Generator, size: int | tuple[int, int]) -> Array:
        noise = rng.standard_normal(size) if self.df == np.inf else rng.standard_t(self.df, size)
        return self.mean + self.scale * noise

    def __str__(self) -> str:
        if self.df == np.inf:
            return f"Normal(mean {self.mean:.8g}, sd {self.scale:.4g})"
        return f"StudentT(df {self.df:g}, centre {self.mean:.8g}, scale {self.scale:.4g})"


def refuse_unknown_names(stated: RegressionPrior, design: Design) -> None:
    names = [f"b[{name}]" for name in design.names[design.has_intercept :]]
    names += [f"sd[{label}]" for term in design.groups for label in spread_labels(term)]
    for name in stated.__pydantic_extra__:
        if parameter_named(name, names) not in names:
            raise UserError(f"priors: {not_among(name, names, 'parameter')}")


def _centre_and_spread(spec: "RegressionSpec", rows: Sample) -> tuple[float, float]:
    """Of the response, on the scale of the link."""
    y, likelihood = spec.likelihood.linearised(rows[RESPONSE])
    total = rows[SIZE].sum() if SIZE in rows.columns else rows.size
    if likelihood.link == "identity":
        variance = y.var() + (np.mean(rows[KNOWN_ERROR] ** 2) if spec.se else 0)
        # A few rows can lie close together by chance, and a prior that follows them misleads.
        return y.mean(), (np.sqrt(variance) or abs(y[0]) or 1) * (1 + 40 / rows.size**2)
    if likelihood.link == "log":
        return np.log((y.sum() or 0.5) / total), 1
    return 0 if spec.is_ordinal else scipy.special.logit((y.sum() + 0.5) / (total + 1)), 1


@dataclass(frozen=True)
class Priors:
    names: list[str]
    """Of the coefficients that these rows have, the intercept's first."""
    basis: Triangle
    """Its root is that of the predictors' covariance."""
    combinations: Array
    """A row for each of the `laws`, which are independent: what it is the prior of."""
    laws: list[StudentT]
    cuts: StudentT | None
    """Of each cut point about the first combination, which then has no law of its own."""
    categories: int
    further: dict[str, PositivePrior]
    groups: list[GroupPrior]
    stated: RegressionPrior
    scale: float

    @classmethod
    def of(
        cls, spec: "RegressionSpec", design: Design, rows: Sample, stated: RegressionPrior | None
    ) -> Self:
        """None stands for the reference prior."""
        keys, (centre, spread) = stated or RegressionPrior(), _centre_and_spread(spec, rows)
        scale, weights = (
            WIDE * spread if stated else np.inf,
            rows.columns.get(SIZE, np.ones(rows.size)),
        )
        # With no intercept, the slopes are centred on the values that come nearest to being one.
        kept, means, root = triangle(
            design, rows, weights / weights.sum(), np.full(rows.size, centre)
        )
        basis, names = Triangle(kept, means[:-1], root[:-1, :-1]), [design.names[k] for k in kept]
        given = [keys.of("b", name) for name in names]
        free = np.flatnonzero([not it for it in given])
        factor = scipy.linalg.qr(root[:, [*free, -1]], mode="r")[0][: len(free)]
        combinations = np.eye(len(kept))
        combinations[np.ix_(free, free)] = factor[:, :-1]
        centres = iter(factor[:, -1])
        laws = [StudentT.stated(it) if it else StudentT(next(centres), scale) for it in given]
        if design.has_intercept:
            first = keys.cut if spec.is_ordinal else keys.intercept
            combinations = scipy.linalg.block_diag(1, combinations)
            combinations[0, 1:] = -basis.means if first else 0
            laws.insert(0, StudentT.stated(first) if first else StudentT(centre, scale))
            names.insert(0, "intercept")
        cuts = (laws[0] if keys.cut else StudentT(0, WIDE, 3)) if spec.is_ordinal else None
        further = {
            "sigma": HalfT(3, scale) if stated else REFERENCE
        } | spec.likelihood.default_priors
        if keys.sigma:
            further["sigma"] = HalfT(keys.sigma.df, keys.sigma.scale)
        if keys.nu:
            further["nu"] = Gamma(keys.nu.shape, keys.nu.rate, keys.nu.min)
        if keys.shape:
            further["shape"] = Gamma(keys.shape.shape, keys.shape.rate)
        return cls(
            names,
            basis,
            combinations,
            laws,
            cuts,
            len(rows.levels[RESPONSE]) if spec.is_ordinal else 0,
            {name: further[name] for name in spec.further},
            [GroupPrior.of(term, rows, weights, keys, scale) for term in design.groups],
            keys,
            scale,
        )

    @property
    def has_intercept(self) -> bool:
        return len(self.names) > len(self.basis.kept)

    def reported(self, centred: Array, cuts: Array, groups: list[tuple[Array, Array]]) -> Values:
        """`cuts` have the intercept still in them, and `groups` are spreads and correlations."""
        slopes = centred[..., self.has_intercept :]
        values = {"b": slopes}
        if self.has_intercept:
            intercept = centred[..., 0] - slopes @ self.basis.means
            first = {"cut": cuts - intercept[..., None]} if self.cuts else {"intercept": intercept}
            values = first | values
        for name, parts in zip(("sd", "cor"), zip(*groups, strict=True), strict=False):
            values[name] = np.concatenate(parts, axis=-1)
        return {name: draws for name, draws in values.items() if draws.size}

    def draw(self, rng: np.random.Generator, size: int) -> Values:
        combined = np.array([law.draw(rng, size) for law in self.laws]).reshape(-1, size)
        cuts = np.empty(0)
        if self.cuts:
            combined[0], cuts = 0, np.sort(self.cuts.draw(rng, (size, self.categories - 1)))
        centred = np.linalg.solve(self.combinations, combined).T
        values = self.reported(centred, cuts, [group.draw(rng, size) for group in self.groups])
        return values | {name: prior.draw(rng, size) for name, prior in self.further.items()}

    def log_density(self, values: Values, covariances: list[Array]) -> Array:
        """Of all but the further parameters, and up to a constant."""
        size = len(next(iter(values.values())))
        centred = values.get("b", np.empty((size, 0)))
        if self.has_intercept:
            centred = np.c_[values.get("intercept", 0) + centred @ self.basis.means, centred]
        combined = self.combinations @ centred.T
        parts = [law.log_density(value) for law, value in zip(self.laws, combined, strict=True)]
        if self.cuts:
            parts[0] = self.cuts.log_density(values["cut"] - combined[0, :, None]).sum(axis=1)
        parts += [it.log_density(each) for it, each in zip(self.groups, covariances, strict=True)]
        return np.sum(parts, axis=0)

    def written(self) -> list[str]:
        lines, each = [], list(zip(self.names, self.laws, strict=True))
        if self.has_intercept:
            is_centred = len(each) > 1 and not (self.stated.intercept or self.stated.cut)
            name, law = ("each cut, in order", self.cuts) if self.cuts else each[0]
            lines.append(f"{name}{', at the means of the predictors' * is_centred} ~ {law}")
        slopes, single = each[self.has_intercept :], self.stated.single
        lines += [f"b[{name}] ~ {law}" for name, law in slopes if single(f"b[{name}]")]
        if rest := [law for name, law in slopes if not single(f"b[{name}]")]:
            subject = "every other b" if len(rest) < len(slopes) else "every b"
            lines.append(
                f"{subject} ~ {rest[0]}"
                if self.stated.b
                else f"{subject}, as the coefficient of uncorrelated predictors of variance 1, ~ "
                f"Normal(sd {self.scale:.4g}) about no effect"
            )
        lines += [line for group in self.groups for line in group.written()]
        return lines + [prior.written(name) for name, prior in self.further.items()]
