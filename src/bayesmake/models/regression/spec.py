"""The keys of a regression."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from bayesmake.data.sample import Sample
from bayesmake.data.selection import DataFile
from bayesmake.errors import UserError
from bayesmake.fields import Settings, Text, Texts
from bayesmake.models.base import Parameter, Spec
from bayesmake.models.likelihood import FAMILIES, Likelihood, likelihood_of
from bayesmake.models.regression.columns import CENSORING
from bayesmake.models.regression.formula import Formula
from bayesmake.models.regression.least_squares import LinearRegression
from bayesmake.models.regression.model import Regression
from bayesmake.models.regression.prior_keys import RegressionPrior
from bayesmake.models.regression.priors import refuse_unknown_names
from bayesmake.resources import STAN

FAMILY_KEYS = ("censored", "se", "trials", "exposure", "success")
if TYPE_CHECKING:
    Family = str
else:
    Family = Literal[*FAMILIES]


def _readable(text: str) -> str:
    try:
        Formula(text)
    except UserError as error:
        raise ValueError(str(error).removesuffix(".")) from None
    return text


class Censored(Settings):
    above: Text | None = None
    """A condition for the rows whose true value lies above the recorded one."""
    below: Text | None = None
    """Likewise, below it."""


class RegressionSpec(Spec):
    """A regression, from a formula."""

    Prior = RegressionPrior
    Model = Regression
    engines = ("exact", "stan")

    formula: Annotated[Text, AfterValidator(_readable)]
    """As in lme4, such as y ~ x + (1 | group)."""
    family: Family = "normal"
    """How the response varies."""
    categories: dict[Text, Texts] = {}
    """Makes a column categorical, in this order; the first label is the reference."""
    success: Text | None = None
    """Of a binomial response with two labels, the one that counts."""
    trials: Text | None = None
    """The column of a binomial response's numbers of trials."""
    exposure: Text | None = None
    """The column of time, area or the like over which events were counted."""
    se: Text | None = None
    """A column of known standard errors, which replace sigma."""
    censored: Censored | None = None
    """The rows whose recorded value is only a limit."""

    @model_validator(mode="after")
    def _suits_the_family(self) -> Self:
        for key in FAMILY_KEYS:
            if getattr(self, key) and key not in self.likelihood.keys:
                takers = " or ".join(name for name in FAMILIES if key in likelihood_of(name).keys)
                raise ValueError(f"'{key}' needs the family {takers}, not {self.family}")
        if self.is_ordinal and not self.parsed.has_intercept:
            raise ValueError("an ordinal model needs its cut points, so remove '0 +' or '- 1'")
        return self

    @cached_property
    def parsed(self) -> Formula:
        return Formula(self.formula)

    @property
    def likelihood(self) -> Likelihood:
        return likelihood_of(self.family)

    @property
    def is_ordinal(self) -> bool:
        return self.likelihood.support == "categories"

    @property
    def further(self) -> dict[str, Parameter]:
        return {} if self.se else self.likelihood.further

    @property
    def is_linear(self) -> bool:
        """Whether least squares fits it, unless its file has censored cells."""
        return self.family == "normal" and not (self.parsed.group_terms or self.se or self.censored)

    def engines_for(self, prior: Any) -> tuple[str, ...]:
        return self.engines if self.is_linear and prior is None else ("stan",)

    def parameters(self) -> dict[str, Parameter]:
        return {}

    def responses(self) -> list[str]:
        return [self.parsed.response_name]

    def read(self, file: DataFile) -> Sample:
        from bayesmake.models.regression.rows import read_rows  # Planning needs no file reader.

        return read_rows(self, file)

    def bind(self, rows: Sample, prior: Any) -> Regression:
        if self.is_linear and prior is None and CENSORING not in rows.columns:
            return LinearRegression(self, rows, prior)
        model = Regression(self, rows, prior)
        if prior:
            refuse_unknown_names(prior, model.design)
        return model

    def check_prior(self, prior: Any) -> None:
        has = {"b", *self.further, *(["sd", "cor"] if self.parsed.group_terms else [])}
        if self.parsed.has_intercept:
            has.add("cut" if self.is_ordinal else "intercept")
        for key, stated in prior or ():
            if stated and key.partition("[")[0] not in has:
                raise UserError(f"this model has no '{key}'. It has: {', '.join(sorted(has))}.")

    def stan_program(self) -> Path:
        return STAN / "regression.stan"
