"""What PyTorch's ATen operators record, in a graph from torch.compile: the elementwise ones.

A rule gets the draft and then the operator's arguments, with drafted values for the tensors and for
the numbers that change from call to call. Its result is then converted to the graph's dtype. The
rule of an operator with several results gives a function from a result's place to its value. A rule
raises TypeError for a call that PyTorch should make.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from . import _core
from ._along import real_of
from ._bodies import BODIES, f
from ._draft import Draft, Drafted, Step
from ._libraries import ARRAY, RANK_0
from ._operators import refuse_what_may_differ
from ._table import F32

Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}  # by the operator's name, or by that and the overload's

_OTHER_NAMES = {
    **{"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"},
    **{"eq": "equal", "ne": "not_equal", "fix": "trunc", "sgn": "sign"},
    **{"expit": "sigmoid", "gammaln": "lgamma", "psi": "digamma"},
}
# In PyTorch these give a view, or mean something else.
_NOT_STEPS = "conj equal imag positive real".split()
# Lanewise's functions, by PyTorch's names for them.
NAMESAKES = {name: body for name, body in BODIES.items() if name not in _NOT_STEPS}
NAMESAKES.update((name, BODIES[ours]) for name, ours in _OTHER_NAMES.items())


class Shaped(Drafted):
    """A tensor of the graph. Later calls may have other lengths, but for those of 0 and 1."""

    def __init__(self, x: Drafted, shape: tuple[int, ...]) -> None:
        super().__init__(x.draft, x.index, x.type, ARRAY if shape else RANK_0)
        self.shape, self.rank = shape, len(shape)


def rule(names: str) -> Callable[[Rule], Rule]:
    def define(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return define


def wide(x: Any) -> Any:
    """PyTorch computes on 16-bit floats in f32, and rounds once for each operator."""
    return x.draft.cast(x, F32) if isinstance(x, Drafted) and x.type.is_half else x


def _widened(function: Rule) -> Rule:
    @wraps(function)
    def widened(draft: Draft, *args: Any, **kwargs: Any) -> Any:
        return function(*map(wide, args), **kwargs)

    return widened


def spread_like(model: Drafted, x: Any) -> Drafted:
    value = model.draft.lift(x)
    step = Step(_core.EXPAND_AS, value.type, value.type, (value.index, model.index))
    return model.draft.record(step, value.type, ARRAY)


def _is_number(given: Any, number: float) -> bool:
    return not isinstance(given, Drafted) and given == number


def _namesake(name: str, draft: Draft, /, *args: Any, **kwargs: Any) -> Drafted:
    """Lanewise's function of this name."""
    body = NAMESAKES[name]
    result = body.record(draft, *args, **kwargs)
    operands = [draft.lift(x) for x in args if x is not None]
    refuse_what_may_differ(draft, body.name, operands, result)
    return result


for _name in NAMESAKES:
    RULES[_name] = RULES[f"special_{_name}"] = partial(_namesake, _name)
RULES["__lshift__"], RULES["__rshift__"] = RULES["left_shift"], RULES["right_shift"]


def _arithmetic(name: str, draft: Draft, x: Any, y: Any) -> Drafted:
    """A second operand with no axes keeps its range and precision beside a 16-bit tensor."""
    is_lone = isinstance(y, Shaped) and not y.rank
    return _namesake(name, draft, wide(x) if is_lone else x, y)


def _scaled_sum(name: str, draft: Draft, x: Any, y: Any, alpha: Any = 1) -> Drafted:
    if _is_number(alpha, 1):
        return _arithmetic(name, draft, x, y)
    x, y = draft.lift(x), draft.lift(y)
    dtype = draft.ask(draft.library.promote, [x, y])
    y = draft.emit("Neg", dtype, y) if name == "subtract" else y
    return draft.emit("MulAdd", dtype, y, draft.lift(alpha), x)


RULES["add"], RULES["sub"] = partial(_scaled_sum, "add"), partial(_scaled_sum, "subtract")
RULES["rsub"] = lambda draft, x, y, alpha=1: _scaled_sum("subtract", draft, y, x, alpha)

RULES["mul"] = partial(_arithmetic, "multiply")


@rule("div true_divide")
def _div(draft: Draft, x: Any, y: Any, *, rounding_mode: str | None = None) -> Drafted:
    if rounding_mode is None:
        return _arithmetic("divide", draft, x, y)
    floored = _namesake("floor_divide", draft, x, y)  # which also refuses a divisor that may be 0
    if rounding_mode == "floor":
        return floored
    if floored.type.is_float:
        return _namesake("trunc", draft, x / y)
    return draft.emit("DivTrunc", floored.type, draft.lift(x), draft.lift(y))


@rule("pow")
def _pow(draft: Draft, x: Any, exponent: Any) -> Any:
    """PyTorch multiplies the simplest powers out, and takes roots for the halves."""
    if isinstance(exponent, Drafted):
        if exponent.is_weak and not (exponent.type.is_float or x.type.is_float):
            raise TypeError("the exponent may be negative")
    elif x.type.is_real:
        if exponent == 3:
            return f.square(wide(x)) * wide(x)
        if exponent == -2:
            return f.reciprocal(f.square(wide(x)))
        return f.rsqrt(x) if exponent == -0.5 else x**exponent
    return _namesake("power", draft, x, exponent)


@rule("_to_copy clone lift_fresh_copy prims::convert_element_type")
def _copy(draft: Draft, x: Drafted, *args: Any, pin_memory: Any = None, **options: Any) -> Drafted:
    if pin_memory:
        raise TypeError("the result is to be pinned")
    return x


RULES["copy"] = lambda draft, x, source, non_blocking=False: spread_like(x, source)
RULES["clamp_min"] = lambda draft, x, low: _namesake("clip", draft, x, low, None)
RULES["clamp_max"] = lambda draft, x, high: _namesake("clip", draft, x, None, high)
RULES["prims::fma"] = partial(_namesake, "mul_add")


def _of_numbers(extreme: Rule) -> Rule:
    def of_numbers(draft: Draft, x: Any, other: Any) -> Any:
        return f.where(f.isnan(other), x, f.where(f.isnan(x), other, extreme(x, other)))

    return of_numbers


RULES["fmax"], RULES["fmin"] = _of_numbers(f.maximum), _of_numbers(f.minimum)


@rule("masked_fill")
def _masked_fill(draft: Draft, x: Drafted, mask: Drafted, value: Any) -> Drafted:
    return draft.emit("Where", x.type, mask, draft.lift(value), x)


@rule("elu")
def _elu(draft: Draft, x: Any, alpha: Any = 1, scale: Any = 1, input_scale: Any = 1) -> Drafted:
    negative_scale = real_of(draft, "alpha", alpha) * real_of(draft, "scale", scale)
    return draft.emit("Elu", x.type, x, *map(draft.lift, (negative_scale, scale, input_scale)))


def _gelu_backward(dy: Drafted, x: Drafted, *, approximate: str = "none") -> Any:
    return f.gelu_tanh_grad(x, dy) if approximate == "tanh" else f.gelu_grad(x, dy)


_FORMULAS: dict[str, Rule] = {
    "deg2rad": lambda x: x * (math.pi / 180),
    "rad2deg": lambda x: x * (180 / math.pi),
    "gelu_backward": _gelu_backward,
    "mish_backward": lambda dy, x: f.mish_grad(x, dy),
    "sigmoid_backward": lambda dy, y: f.sigmoid_grad(y, dy),
    "silu_backward": lambda dy, x: f.silu_grad(x, dy),
    "softplus_backward": lambda dy, x, beta, threshold: f.softplus_grad(x, beta, threshold, dy),
    "tanh_backward": lambda dy, y: f.tanh_grad(y, dy),
    "threshold_backward": lambda dy, x, threshold: f.where(x <= threshold, 0, dy),
    "native_dropout_backward": lambda dy, mask, scale: dy * mask * scale,
}
RULES.update({name: _widened(formula) for name, formula in _FORMULAS.items()})
