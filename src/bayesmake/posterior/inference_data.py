"""Writes a fit as the netCDF file that ArviZ opens."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np

from bayesmake.arrays import Array, Draws, flattened
from bayesmake.data.sample import Sample
from bayesmake.errors import UserError
from bayesmake.models.base import Posterior, Unavailable
from bayesmake.posterior.fit import Fit

STATISTICS = {"lp__": "lp", "divergent__": "diverging", "energy__": "energy"}
MOST_POINTWISE_CELLS = 10**8


def write_netcdf(path: Path, fit: Fit, size: int) -> None:
    if not fit.sample.labels:
        raise UserError("This fit failed its checks, so it has no posterior to export.")
    groups = [_arrays(fit, *group) for group in fit.groups(size)]
    with h5netcdf.File(path, "w") as file:
        file.attrs["inference_library"] = "bayesmake"
        for section, arrays in groups[0].items():
            if fit.sample.has_groups:
                arrays = {name: _side_by_side(groups, section, name) for name in arrays}
            _write(file.create_group(section), arrays, section != "observed_data", fit.sample)


def _arrays(fit: Fit, rows: Sample, fitted: Posterior) -> dict[str, Draws]:
    case, shape = fit.case, next(iter(fitted.draws.values())).shape
    sections = {"posterior": _as_tensors(fitted.draws)}
    if fit.closed_form is None:
        found = fit.archive[rows.labels[0]].statistics
        sections["sample_stats"] = {new: found[old] for old, new in STATISTICS.items()}
    if fit.sample.has_groups or rows.size * np.prod(shape) > MOST_POINTWISE_CELLS:
        return sections
    names = case.family.outcomes() or ["y"]
    if observed := case.family.observed(case.prior, rows):
        sections["observed_data"] = dict(zip(names, observed, strict=True))
    try:
        pointwise = np.vstack(list(case.family.log_likelihoods(case.prior, rows, fitted)))
        sections["log_likelihood"] = {"_".join(names): pointwise.T.reshape(*shape, -1)}
    except Unavailable:
        pass
    if case.family.simulates:
        model, _ = case.family.frozen(case.prior, rows)
        simulated = model.simulate(flattened(fitted.draws), rows, case.stream("netcdf", "").rng())
    else:
        simulated = {"y": fitted.extras["y_rep"][()]} if "y_rep" in fitted.extras else {}
    if simulated:
        sections["posterior_predictive"] = {k: v.reshape(*shape, -1) for k, v in simulated.items()}
    return sections


def _as_tensors(draws: Draws) -> Draws:
    """Gathers theta[1], theta[2], ... into theta."""
    elements: dict[str, dict[tuple[int, ...], Array]] = defaultdict(dict)
    for name, values in draws.items():
        base, _, index = name.partition("[")
        if index and index[:-1].replace(",", "").isdigit():
            elements[base][tuple(int(i) - 1 for i in index[:-1].split(","))] = values
        else:
            elements[name][()] = values
    tensors = {}
    for name, parts in elements.items():
        last = max(parts)
        tensors[name] = np.empty((*parts[last].shape, *(i + 1 for i in last)))
        for position, values in parts.items():
            np.moveaxis(tensors[name], (0, 1), (-2, -1))[position] = values
    return tensors


def _side_by_side(groups: list[dict[str, Draws]], section: str, name: str) -> Array:
    """Adds an axis for the group, keeping the draws that all groups have."""
    arrays = [group[section][name] for group in groups]
    size = min(values.shape[1] for values in arrays)
    widest = np.max([values.shape for values in arrays], axis=0)[2:]
    joined = np.full((len(arrays[0]), size, len(arrays), *widest), np.nan)
    for index, values in enumerate(arrays):
        corner = tuple(map(slice, values[:, :size].shape))
        joined[:, :, index][corner] = values[:, :size]
    return joined


def _write(section: Any, arrays: Draws, has_draws: bool, sample: Sample) -> None:
    leading = ["chain", "draw"] * has_draws + ["group"] * sample.has_groups
    for name, values in arrays.items():
        name = name.replace("/", "_")
        axes = leading + [f"{name}_dim_{i}" for i in range(values.ndim - len(leading))]
        for axis, length in zip(axes, values.shape, strict=True):
            if axis not in section.dimensions:
                section.dimensions[axis] = length
                if axis == "group":
                    section.create_variable(axis, (axis,), h5py.string_dtype())[:] = sample.labels
                else:
                    section.create_variable(axis, (axis,), data=np.arange(length))
        is_flag = name == "diverging"
        variable = section.create_variable(
            name, axes, data=values.astype("i1") if is_flag else values
        )
        if is_flag:
            variable.attrs["dtype"] = "bool"
