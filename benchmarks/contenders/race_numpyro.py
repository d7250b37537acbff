"""The totals model in NumPyro, with both of the chain methods that suit one core."""

from collections.abc import Callable
from functools import partial

import jax
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS, init_to_value
from protocol import CHAINS, REQUEST, Draws, counts, race, starting_point

numpyro.enable_x64()
heads, feet = counts()


def unknown(name: str, lower: float) -> jax.Array:
    return numpyro.sample(name, dist.ImproperUniform(dist.constraints.greater_than(lower), (), ()))


def model() -> None:
    cranes, turtles, nu = unknown("cranes", 0), unknown("turtles", 0), unknown("nu", 2)
    numpyro.factor("total", dist.Normal(REQUEST["total_mean"], 10).log_prob(cranes + turtles))
    numpyro.factor("tails", dist.Gamma(2, 0.1).log_prob(nu))
    for name, expected, observed in (
        ("heads", cranes + turtles, heads),
        ("feet", 2 * cranes + 4 * turtles, feet),
    ):
        sigma = numpyro.sample(f"sigma_{name}", dist.FoldedDistribution(dist.StudentT(3, 0, 10)))
        numpyro.sample(name, dist.StudentT(nu, expected, sigma), obs=observed)


def chain(key: jax.Array) -> dict[str, jax.Array]:
    start = init_to_value(values=starting_point(heads, feet))
    kernel = NUTS(model, dense_mass=True, init_strategy=start)
    mcmc = MCMC(
        kernel, num_warmup=REQUEST["warmup"], num_samples=REQUEST["draws"], progress_bar=False
    )
    mcmc.run(key)
    return mcmc.get_samples()


def keys(seed: int) -> jax.Array:
    return jax.random.split(jax.random.PRNGKey(seed), CHAINS)


def compiled(chains: Callable[[jax.Array], dict[str, jax.Array]]) -> Callable[[int], Draws]:
    """Ahead of time, since MCMC.run would otherwise compile while it is being timed."""
    run = jax.jit(chains).lower(keys(0)).compile()
    return lambda seed: jax.device_get(run(keys(seed)))


race(
    {
        "NumPyro (sequential)": compiled(partial(jax.lax.map, chain)),
        "NumPyro (vectorized)": compiled(jax.vmap(chain)),
    }
)
