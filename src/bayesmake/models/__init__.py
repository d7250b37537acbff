"""The registry of models. Only those that a study uses are imported."""

from pkgutil import resolve_name
from typing import Any

from bayesmake.models.base import Spec

MODELS = {
    "normal": "normal:NormalSpec",
    "normal_known_variance": "normal_known_variance:KnownVarianceSpec",
    "student_t": "student_t:StudentTSpec",
    "student_t_totals": "student_t_totals:TotalsSpec",
    "binomial": "binomial:BinomialSpec",
    "poisson": "poisson:PoissonSpec",
    "regression": "regression.spec:RegressionSpec",
    "stan": "own_stan:OwnStanSpec",
}


def spec_class(model: str) -> type[Spec]:
    kind: type[Spec] = resolve_name(f"{__name__}.{MODELS[model]}")
    return kind


def load_spec(model: dict[str, Any]) -> Spec:
    """From a model's name and its own keys."""
    return spec_class(model["name"]).model_validate(model["keys"])
