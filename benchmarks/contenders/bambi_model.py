"""The request's regression in Bambi, and its draws under bayesmake's names."""

from collections.abc import Callable
from functools import partial

import bambi as bmb
import numpy as np
import nutpie
import pandas as pd
import xarray as xr
from protocol import REQUEST, Draws

FAMILIES = {"normal": "gaussian", "binomial": "bernoulli", "poisson": "poisson"}
SETTINGS = {
    f"Bambi ({coordinates}, {metric})": (coordinates == "non-centred", metric == "low rank")
    for coordinates in ("non-centred", "centred")
    for metric in ("diagonal", "low rank")
}
"""Whether group effects are non-centred, and whether the mass matrix is low-rank."""


def sampler(is_noncentred: bool) -> Callable[..., Draws]:
    """Builds and compiles the model. What it returns takes the arguments of `nutpie.sample`."""
    model = bmb.Model(
        REQUEST["formula"],
        pd.read_csv("data.csv"),
        FAMILIES[REQUEST["family"]],
        noncentered=is_noncentred,
        extra_namespace={"log": np.log, "sqrt": np.sqrt, "exp": np.exp},
    )
    mean = model.family.likelihood.parent
    terms = model.components[mean].common_terms
    if REQUEST["family"] == "binomial":
        # Bambi's default for log odds, Normal(0, 1), visibly shrinks a large effect. This is its
        # default for the other families, and rstanarm's.
        sds = {name: 2.5 / np.std(term.data, axis=0) for name, term in terms.items()}
        model.set_priors({name: bmb.Prior("Normal", mu=0, sigma=sd) for name, sd in sds.items()})
    model.build()
    graph = model.backend.model
    # As in Bambi's own `fit`, each row's mean is not kept.
    kept = [it.name for it in graph.unobserved_RVs if it.name != mean]
    # A jittered coefficient of a predictor with a large unit often strands a logistic chain.
    jittered = {it for it in graph.free_RVs if it.name not in terms}
    compiled = nutpie.compile_pymc_model(graph, var_names=kept, jitter_rvs=jittered)
    run = partial(nutpie.sample, compiled, progress_bar=False, save_warmup=False)
    return lambda **settings: _named(model, run(**settings).posterior)


def _named(model: bmb.Model, posterior: xr.Dataset) -> Draws:
    mean = model.components[model.family.likelihood.parent]
    shape = posterior.sizes["chain"], posterior.sizes["draw"], -1
    found, shift = {}, 0
    for name, term in mean.common_terms.items():
        values = posterior[name].to_numpy().reshape(shape)
        found |= {f"b[{label}]": values[..., at] for at, label in enumerate(term.term.labels)}
        shift += values @ np.atleast_1d(term.data.mean(axis=0))
    if mean.intercept_term:
        # Bambi samples the intercept of centred predictors.
        found["intercept"] = posterior["Intercept"].to_numpy() - shift
    for name in mean.group_specific_terms:
        effect, group = name.split("|")
        label = f"sd[{group},{'intercept' if effect == '1' else effect}]"
        found[label] = posterior[f"{name}_sigma"].to_numpy()
    return found | ({"sigma": posterior["sigma"].to_numpy()} if "sigma" in posterior else {})
