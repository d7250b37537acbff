"""A fit as the tree of labelled arrays that ArviZ works with."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from bayesmake.arrays import Values
from bayesmake.draws import Draws
from bayesmake.errors import UserError
from bayesmake.models.abilities import Pointwise, Simulates
from bayesmake.models.base import Model
from bayesmake.posterior.distributions import Sampled
from bayesmake.posterior.fit import Fit

STATISTICS = {"lp__": "lp", "divergent__": "diverging", "energy__": "energy"}
MOST_POINTWISE_CELLS = 10**8
Sections = dict[str, xr.Dataset]


def inference_data(fit: Fit, size: int) -> xr.DataTree:
    """`size` is the number of draws from a closed form."""
    return as_tree({model.label: _sections(fit, model, draws) for model, draws in fit.groups(size)})


def as_tree(groups: Mapping[str, Sections]) -> xr.DataTree:
    if not groups:
        raise UserError("This fit failed its checks, so it has no posterior.")
    sections = next(iter(groups.values()))
    if list(groups) != [""]:
        # Every group keeps as many draws as the shortest has; a shorter vector is padded with NaN.
        draws = slice(min(group["posterior"].sizes["draw"] for group in groups.values()))
        labels = xr.Variable("group", np.array(list(groups), object))
        sections = {
            name: xr.concat(
                [group[name].isel(draw=draws) for group in groups.values()], labels, join="outer"
            ).transpose("chain", "draw", "group", ...)
            for name in sections
        }
    tree = xr.DataTree.from_dict(sections)
    tree.attrs["inference_library"] = "bayesmake"
    return tree


def dataset(
    arrays: Values,
    labels: Mapping[str, list[list[str]]] | None = None,
    leading: tuple[str, ...] = ("chain", "draw"),
) -> xr.Dataset:
    variables = {}
    for name, values in arrays.items():
        own, plain = (labels or {}).get(name), name.replace("/", "_") + "_" * (name in leading)
        dims = [*leading, *(f"{plain}_dim_{i}" for i in range(values.ndim - len(leading)))]
        coords: list[Any] = [np.arange(length) for length in values.shape]
        variables[plain] = xr.DataArray(
            values, coords[: len(leading)] + own if own else coords, dims
        )
    return xr.Dataset(variables)


def _sections(fit: Fit, model: Model[Any], draws: Draws) -> Sections:
    sections = {"posterior": dataset(draws.variables, draws.labels)}
    if isinstance(fit.posterior, Sampled) and (chains := fit.posterior.chains(model.label)):
        found = {new: chains.statistics[old] for old, new in STATISTICS.items()}
        sections["sample_stats"] = dataset(found | {"diverging": found["diverging"] > 0})
    if model.rows.has_groups or model.rows.size * draws.size > MOST_POINTWISE_CELLS:
        return sections
    if observed := model.observed():
        sections["observed_data"] = dataset(observed, leading=())
    if isinstance(model, Pointwise) and (blocks := list(model.log_likelihoods(draws))):
        pointwise = np.vstack(blocks).T.reshape(*draws.shape, -1)
        sections["log_likelihood"] = dataset({"_".join(observed or "y"): pointwise})
    if isinstance(model, Simulates):
        simulated = model.simulate(draws.pooled(), fit.case.stream("netcdf", "").rng())
    else:
        simulated = {"y": draws.pointwise["y_rep"][()]} if "y_rep" in draws.pointwise else {}
    if simulated:
        by_chain = {name: values.reshape(*draws.shape, -1) for name, values in simulated.items()}
        sections["posterior_predictive"] = dataset(by_chain)
    return sections
