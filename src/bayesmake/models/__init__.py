"""The registry of model families. Only those that a study uses are imported."""

from pkgutil import resolve_name
from typing import Any

from bayesmake.models.base import Family

FAMILIES = {
    "normal": "normal:Normal",
    "normal_known_variance": "normal_known_variance:NormalKnownVariance",
    "student_t": "student_t:StudentT",
    "student_t_totals": "student_t_totals:StudentTTotals",
    "binomial": "binomial:Binomial",
    "poisson": "poisson:Poisson",
    "stan": "own_stan:OwnStan",
}


def family_class(model: str) -> type[Family]:
    kind: type[Family] = resolve_name(f"{__name__}.{FAMILIES[model]}")
    return kind


def load_family(model: dict[str, Any]) -> Family:
    """From a family's name and its own keys."""
    return family_class(model["name"]).model_validate(model["keys"])
