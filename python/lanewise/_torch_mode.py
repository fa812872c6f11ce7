"""A fused function under a tracer or a transform, where tensors get no stand-ins. Its inexact steps
go to our operators one by one, and so keep their bits. The exact ones are left to PyTorch."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from . import _along_torch, _torch_elementwise, _torch_losses  # noqa: F401 - for STEPS
from ._operators import Operator, python_operators
from ._torch_recipes import STEPS

_EXACT_RULES = ("EXACT", "COMPARE", "LOGICAL", "WHERE")
_EXACT_NAMES = """abs all amax amin aminmax any argmax argmin argsort clamp clamp_max clamp_min clip
    copy count_nonzero dropout embedding empty_like fmax fmin full_like gather hardshrink hardtanh
    heaviside index_select isreal masked_fill max min mul nan_to_num ones_like relu relu6 sort
    threshold where zeros_like""".split()
_EXACT_UNLESS_SCALED = ("add", "sub", "subtract", "rsub", "div", "divide")


def _may_be_inexact(original: Any, step: Any) -> bool:
    op = step._body.op if isinstance(step, Operator) else None
    is_exact = original.__name__.rstrip("_") in _EXACT_NAMES or (op and op.rule in _EXACT_RULES)
    return not is_exact


_INEXACT = {original: step for original, step in STEPS.items() if _may_be_inexact(original, step)}
for _name in ("__pow__", "__ipow__", "__rpow__", "__rtruediv__"):
    _INEXACT[getattr(torch.Tensor, _name)] = python_operators()[_name]
for _name in ("__pow__", "__ipow__", "__truediv__"):  # as a strict export names them
    _INEXACT[getattr(operator, _name)] = python_operators()[_name]

# A graph can hold a number, but no handler.
_HANDLERS = list(_INEXACT.values())
_PLACES = {original: place for place, original in enumerate(_INEXACT)}


def place_of(function: Any, is_scaled: bool) -> int:
    """-1 for what is left to PyTorch."""
    place = _PLACES.get(function, -1)
    is_exact = place >= 0 and function.__name__.rstrip("_") in _EXACT_UNLESS_SCALED
    return -1 if is_exact and not is_scaled else place


def call_handler(place: int, /, *args: Any, **kwargs: Any) -> Any:
    return _HANDLERS[place](*args, **kwargs)


class StepsAsOperators(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        place = place_of(function, "alpha" in kwargs)
        return function(*args, **kwargs) if place < 0 else call_handler(place, *args, **kwargs)
