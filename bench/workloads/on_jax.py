"""The programs under `jax.jit`, on JAX's own arrays. Most keep their text."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy import special

from workloads.plain import WORKLOADS
from workloads.workload import rebound, unlabelled

jax.config.update("jax_enable_x64", True)

# The arguments that a program updates in place, and returns in this order. JAX is given them.
DONATED = {"adam": (0, 2, 3)}


def heat_equation(u, alpha):
    change = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
    return u + jnp.pad(alpha * change, 1)


def prepared(name: str, inputs: tuple[Any, ...]) -> Callable[[], Any]:
    text = globals().get(name, WORKLOADS[name].program)
    program = rebound(text, np=jnp, special=special, pd=SimpleNamespace(DataFrame=dict))
    arguments = jax.block_until_ready(list(unlabelled(inputs, jnp.array)))
    numbers = [i for i, argument in enumerate(arguments) if isinstance(argument, int | float)]
    donated = DONATED.get(name, ())
    compiled = jax.jit(program, static_argnums=numbers, donate_argnums=donated)

    def call() -> Any:
        results = jax.block_until_ready(compiled(*arguments))
        for i, place in enumerate(donated):
            arguments[place] = results[i]
        return results

    return call


def warm_up() -> None:
    jax.jit(lambda x: x + 1)(jnp.ones(100_000)).block_until_ready()
