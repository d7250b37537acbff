"""Turns a config's keys into a Study, or says which key is wrong and what is allowed."""

from collections.abc import Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from bayesmake.config.consistency import check_analysis, check_study
from bayesmake.config.study import Analysis, Options, Study, TopLevel
from bayesmake.errors import UserError, did_you_mean, not_among
from bayesmake.fields import Name, Settings
from bayesmake.models import MODELS, spec_class
from bayesmake.models.base import Spec

Model = TypeVar("Model", bound=BaseModel)
DEFAULT_PRIOR_WORDS = ("reference", "default")


class _Priors(Settings):
    priors: dict[Name, Any] = {}


def parse_study(raw: dict[str, Any]) -> Study:
    top = _validate(TopLevel, {k: v for k, v in raw.items() if v is not None}, [])
    study = Study(top, {name: parse_analysis(name, keys) for name, keys in top.analyses.items()})
    check_study(study)
    return study


def parse_analysis(name: str, keys: dict[str, Any]) -> Analysis:
    path = ["analyses", name]
    model = keys.get("model") or ("regression" if "formula" in keys else None)
    if not isinstance(model, str) or model not in MODELS:
        raise UserError(f"analyses.{name}.model: {not_among(str(model or ''), MODELS, 'model')}")
    kind = spec_class(model)
    allowed = ["model", *kind.model_fields, "priors", *Options.model_fields]
    for key in keys:
        if key not in allowed:
            raise UserError(f"analyses.{name}.{key}: {not_among(key, allowed, 'key')}")

    def part(schema: type[Model]) -> Model:
        mine = {k: v for k, v in keys.items() if k in schema.model_fields and v is not None}
        return _validate(schema, mine, path)

    priors = {
        prior: _parse_prior(kind, values, [*path, "priors", prior])
        for prior, values in (part(_Priors).priors or {"default": "default"}).items()
    }
    analysis = Analysis(part(Options), model, part(kind), priors)
    check_analysis(name, analysis)
    return analysis


def _parse_prior(kind: type[Spec], values: Any, path: list[str]) -> Settings | None:
    if values in DEFAULT_PRIOR_WORDS or values == {}:
        return None
    if not isinstance(values, dict):
        raise UserError(
            f"{'.'.join(path)}: should be 'reference' or a prior with the keys "
            f"{', '.join(kind.Prior.model_fields) or 'of your Stan data'}, as in "
            f"priors: {{my_prior: {{...}}}}.{did_you_mean(str(values), DEFAULT_PRIOR_WORDS)}"
        )
    return _validate(kind.Prior, values, path)


def _validate(schema: type[Model], values: Any, path: list[str]) -> Model:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        # A misspelt key also counts as a missing one; the misspelling is the news.
        problems = sorted(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise UserError("\n".join(_explain(p, schema, path) for p in problems[:5])) from None


def _explain(problem: ErrorDetails, schema: type[BaseModel], path: list[str]) -> str:
    location, given = [part for part in problem["loc"] if part != "[key]"], problem["input"]
    match problem["type"]:
        case "extra_forbidden" | "invalid_key":
            text = not_among(str(location[-1]), _keys_at(schema, location[:-1]), "key")
        case "missing":
            text = "is required."
        case "literal_error":
            choices = [word.strip("', ") for word in problem["ctx"]["expected"].split()]
            text = f"should be {problem['ctx']['expected']}, not {given!r}."
            text += did_you_mean(str(given), choices)
        case "value_error":
            text = f"{problem['ctx']['error']}."
        case "model_type" | "dict_type":
            keys = ", ".join(_keys_at(schema, location))
            text = f"should hold keys and values{f' ({keys})' if keys else ''}, not {given!r:.60}."
        case _:
            text = f"{problem['msg'].removeprefix('Input ').split(', unable')[0]}, "
            text += f"not {given!r:.60}."
    return f"{'.'.join(map(str, [*path, *location]))}: {text}"


def _keys_at(annotation: Any, location: Sequence[str | int]) -> list[str]:
    """The keys allowed at a place inside a schema."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, location)]
    names = [part for part in location if part in annotation.model_fields]
    if not names:
        return list(annotation.model_fields)
    rest = location[location.index(names[0]) + 1 :]
    return _keys_at(annotation.model_fields[str(names[0])].annotation, rest)
