"""Mistakes in a regression's scenarios and hypotheses that show before any row is read."""

from collections.abc import Iterator

from bayesmake.config.study import Options
from bayesmake.data.sources import is_url
from bayesmake.errors import not_among
from bayesmake.maths.hypothesis import Hypothesis
from bayesmake.models.regression.spec import RegressionSpec


def settable_columns(spec: RegressionSpec) -> list[str]:
    """Those that a scenario may set."""
    formula = spec.parsed
    predictors = [name for it in formula.variables for name in it.expression.names]
    sizes = filter(None, [spec.trials, spec.exposure, spec.se])
    return list(dict.fromkeys([*predictors, *formula.grouping_columns, *sizes]))


def mistakes(options: Options, spec: RegressionSpec) -> Iterator[str]:
    """Each starts with its key."""
    if isinstance(options.predict, str) and is_url(options.predict):
        yield "predict: a table of new rows must be a file. Download it, and give its path."
    single = ["intercept"] * (spec.parsed.has_intercept and not spec.is_ordinal) + [*spec.further]
    columns = settable_columns(spec)
    for name, cells in options.scenarios.items():
        if name in [*single, "(all rows)"] or "[" in name:
            yield f"predict.{name}: that could be the name of a parameter. Choose another."
        for column in (column for column in cells if column not in columns):
            yield f"predict.{name}: {not_among(column, columns, 'predictor or grouping column')}"
    known = [*single, *options.scenarios]
    for text in options.hypotheses:
        for name in Hypothesis(text).parameters:
            if "[" not in name and name not in known:
                problem = not_among(name, known, "parameter or scenario")
                slope = f" A coefficient is written as in b[{name if name in columns else 'x'}]."
                yield f"hypotheses: in '{text}', {problem}{slope}"
