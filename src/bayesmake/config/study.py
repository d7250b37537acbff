"""The keys that every study and analysis may have. A model's own keys are in its `Spec`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from bayesmake.config.sampling import Gate, Sampler
from bayesmake.fields import (
    Count,
    Name,
    Positive,
    Probability,
    SampleSize,
    Settings,
    Text,
    Texts,
    Whole,
    listed,
    one_of,
)
from bayesmake.models.base import Spec

Engine = Literal["exact", "stan"]


def _in_order(lines: tuple[int, int]) -> tuple[int, int]:
    if lines[0] > lines[1]:
        raise ValueError(f"the first line comes after the last in {list(lines)}")
    return lines


Codes = Annotated[
    dict[Text, Texts] | Texts, one_of("a list such as [-999], or such a list for each column")
]
LineRange = Annotated[
    tuple[Count, Count],
    one_of("the first and last line of data, such as [3, 41]"),
    AfterValidator(_in_order),
]


class Data(Settings):
    source: str = Field(min_length=1)
    """A path from the study's folder, or an http(s) URL."""
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    """The run stops if the file's checksum differs."""
    retries: Whole = Field(default=3, ge=0, le=10)
    """Further tries after a download fails."""
    timeout: Positive = 30
    """Seconds to wait for a silent server."""
    sheet: Text | None = None
    """The workbook's sheet, if several have the columns."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, if the file leaves it open."""
    encoding: str | None = None
    """The text encoding, if it is not recognised."""
    missing: Codes | None = None
    """Further cell values that mean "no value", for all columns or by column."""
    lines: LineRange | None = None
    """The first and last line of data, or row of a sheet."""


class Published(Settings):
    """A figure from a paper: a parameter's summary or a hypothesis's probability."""

    prior: Text | None = None
    n: SampleSize | None = None
    group: Text | None = None
    parameter: Text | None = None
    hypothesis: Text | None = None
    mean: float | None = None
    sd: float | None = None
    median: float | None = None
    eti_low: float | None = None
    eti_high: float | None = None
    hdi_low: float | None = None
    hdi_high: float | None = None
    probability: float | None = Field(default=None, ge=0, le=1)
    note: Text | None = None

    def figures(self) -> dict[str, float]:
        return {key: value for key, value in self if isinstance(value, float)}

    @model_validator(mode="after")
    def _is_one_row(self) -> Self:
        figures = set(self.figures())
        of_hypothesis = self.hypothesis and not self.parameter and figures == {"probability"}
        of_parameter = self.parameter and not self.hypothesis and "probability" not in figures
        if not (figures and (of_hypothesis or of_parameter)):
            raise ValueError(
                "needs a 'hypothesis' with its 'probability', or a 'parameter' with, say, a 'mean'"
            )
        return self


class Forecast(Settings):
    parameter: Text
    """The parameter whose interval should narrow."""
    width: Positive
    """The width to reach, in the parameter's unit."""


class Calibration(Settings):
    replicates: Whole = Field(default=1000, ge=20, le=100_000)
    """Simulated data sets to fit."""


def _source_alone(value: Any) -> Any:
    return {"source": value} if isinstance(value, str) else value


class Options(Settings):
    """The keys of an analysis that do not depend on its model."""

    data: Annotated[Data, BeforeValidator(_source_alone, Data | str)]
    """A path or URL, alone or with options."""
    title: Text | None = None
    """The analysis's heading in the report."""
    unit: Text | None = None
    """The unit of the measurements, for axes and sentences."""
    engines: Annotated[list[Engine], *listed(Engine)] = []
    """How to fit; by default exactly, where a closed form exists."""
    sample_sizes: Annotated[list[SampleSize], Field(min_length=1), *listed(SampleSize)] = ["all"]
    """Fit the first n rows, for each n."""
    where: dict[Text, Texts] = {}
    """Keep the rows whose column holds this label, or one of these."""
    by: Texts = []
    """One independent fit for each combination of these columns' labels."""
    contrasts: Annotated[
        list[tuple[Text, Text]] | Literal["pairs"],
        one_of("'pairs' or a list of pairs of groups, such as [[B, A]]"),
    ] = []
    """First group minus second, for each parameter."""
    hypotheses: Texts = []
    """Comparisons of parameters, such as "mu > 32"."""
    predict: Annotated[
        dict[Text, dict[Text, Text]] | Annotated[str, Field(min_length=1)],
        one_of("named scenarios, such as {week: {Days: 7}}, or the path of a table of new rows"),
    ] = {}
    """For a regression: scenarios that set some columns, or the path of a table of new rows."""
    truth: dict[Text, float] = {}
    """Known values of parameters, to check the estimates against."""
    published: list[Published] = []
    """A paper's figures, shown beside the recomputed ones."""
    draws: Whole | None = Field(default=None, ge=100, le=10**7)
    """Independent draws from the prior and from exact posteriors."""
    sampler: Sampler = Sampler()
    gate: Gate = Gate()
    forecast: Forecast | None = None
    """How many observations until an interval is this narrow?"""
    calibration: Calibration | None = None
    """Simulation-based calibration."""

    @property
    def scenarios(self) -> dict[str, dict[str, str]]:
        """Those that have names."""
        return {} if isinstance(self.predict, str) else self.predict

    def scenario_keys(self) -> dict[str, Any]:
        """As pairs, which keep their order in sorted JSON."""
        if not isinstance(self.predict, str):
            return {"predict": list(self.predict.items()), "reading": {}}
        reading = self.data.model_dump(include={"decimal", "encoding", "missing"})
        return {"predict": self.predict, "reading": reading}

    def named_parameters(self) -> dict[str, list[str]]:
        return {
            "hypotheses": self.hypotheses,
            "scenarios": list(self.scenarios),
            "truth": list(self.truth),
            "published": [row.parameter for row in self.published if row.parameter],
        }


class TopLevel(Settings):
    analyses: dict[Name, dict[str, Any]] = Field(min_length=1)
    """The analyses, by name."""
    title: Text = "Bayesian estimates"
    """The report's heading."""
    seed: Whole = Field(default=1, ge=0)
    """Every random stream derives from this."""
    interval: Probability = 0.95
    """The probability that each interval holds."""
    comparisons: dict[Name, Annotated[Texts, Field(min_length=1)]] = {}
    """Lists of analyses of the same rows, to compare by PSIS-LOO."""


@dataclass(frozen=True)
class Analysis:
    options: Options
    model: str
    spec: Spec
    priors: dict[str, Settings | None]
    """None stands for the model's default prior."""

    def engines_for(self, prior: str) -> list[str]:
        possible = self.spec.engines_for(self.priors[prior])
        return [it for it in self.options.engines or possible[:1] if it in possible]

    @property
    def engines(self) -> list[str]:
        """Of any of its priors."""
        return list(dict.fromkeys(it for prior in self.priors for it in self.engines_for(prior)))

    @property
    def sample_sizes(self) -> list[str]:
        return [str(size) for size in self.options.sample_sizes]

    @property
    def draws(self) -> int:
        return self.options.draws or (4_000 if self.options.by else 20_000)


@dataclass(frozen=True)
class Study:
    top: TopLevel
    analyses: dict[str, Analysis]

    def shared_sample_sizes(self, comparison: str) -> list[str]:
        first, *rest = (self.analyses[name] for name in self.top.comparisons[comparison])
        return [n for n in first.sample_sizes if all(n in other.sample_sizes for other in rest)]
