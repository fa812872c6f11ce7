"""Which of PyTorch's functions and methods are steps of a fused function."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from ._along_torch import torch_handlers
from ._bodies import BODIES, Body
from ._operators import Operator, power_operator

Handler = Callable[..., Any]

STEPS: dict[Any, Handler] = {}  # by the original

_SHORT_NAMES = {
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal", "expit": "sigmoid"},
}
_ACTIVATIONS = """celu elu gelu hardsigmoid hardswish hardtanh leaky_relu logit logsigmoid mish relu
    relu6 selu sigmoid silu softplus softsign threshold""".split()
# In PyTorch these give a view, or mean something else.
_NOT_STEPS = "conj equal imag positive real".split()
# Lanewise's functions, by PyTorch's names for them.
NAMESAKES = {name: body for name, body in BODIES.items() if name not in _NOT_STEPS}
NAMESAKES.update((name, BODIES[ours]) for name, ours in _SHORT_NAMES.items())


def originals(name: str, *homes: Any) -> Iterator[Any]:
    found = (getattr(home, name, None) for home in homes or (torch, torch.special, torch.Tensor))
    return filter(callable, found)


def _define(name: str, handler_for: Callable[[Any], Handler], *homes: Any) -> None:
    STEPS.update((original, handler_for(original)) for original in originals(name, *homes))


def _activation(original: Callable[..., Any], body: Body) -> Callable[..., Any]:
    """For one of torch.nn.functional's, which pass `inplace` on by its name."""
    plain = Operator(original, body)
    changing = Operator(partial(original, inplace=True), body, in_place=True)
    return lambda *args, inplace=False, **kwargs: (changing if inplace else plain)(*args, **kwargs)


def _define_all() -> None:
    for name, body in NAMESAKES.items():
        homes = (torch,) if name == "where" else ()
        _define(name, partial(Operator, body=body), *homes)
        _define(f"{name}_", partial(Operator, body=body, in_place=True), torch.Tensor)
    for name in _ACTIVATIONS:
        _define(name, partial(_activation, body=BODIES[name]), functional)
        _define(f"{name}_", partial(Operator, body=BODIES[name], in_place=True), torch, functional)
    _define("pow", partial(power_operator, in_place=False))
    _define("pow_", partial(power_operator, in_place=True))
    STEPS.update(torch_handlers())


_define_all()
