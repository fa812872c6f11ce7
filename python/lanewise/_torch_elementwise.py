"""Recipes for PyTorch's elementwise functions. A namesake of one of Lanewise's needs none."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from . import _core
from ._along import option, rearranged
from ._aten import NAMESAKES, RULES, wide
from ._bodies import BODIES, Body, f
from ._draft import Draft, Drafted
from ._libraries import RANK_0
from ._numpy_elementwise import filled
from ._operators import Operator, power_operator
from ._recipes import Function, rewriting
from ._table import F64, DType
from ._torch import TORCH, is_autocasting
from ._torch_recipes import (
    as_one_step,
    define,
    detached,
    elementwise,
    in_one_float,
    rewrite,
)

_ACTIVATIONS = """celu elu gelu hardsigmoid hardswish hardtanh leaky_relu logit logsigmoid mish relu
    relu6 selu sigmoid silu softplus softsign threshold""".split()


def _activation(original: Function, body: Body) -> Function:
    """For one of torch.nn.functional's, which pass `inplace` on by its name."""
    plain = Operator(original, body)
    changing = Operator(partial(original, inplace=True), body, in_place=True)
    return lambda *args, inplace=False, **kwargs: (changing if inplace else plain)(*args, **kwargs)


for _name, _body in NAMESAKES.items():
    define(_name, partial(Operator, body=_body))
    define(f"{_name}_", partial(Operator, body=_body, in_place=True))
for _name in _ACTIVATIONS:
    define(_name, partial(_activation, body=BODIES[_name]), [functional])
    define(f"{_name}_", partial(Operator, body=BODIES[_name], in_place=True), [functional])
define("pow", partial(power_operator, in_place=False))
define("pow_", partial(power_operator, in_place=True))


def _scaled_sum(name: str) -> Function:
    return lambda draft, x, other, *, alpha=1: RULES[name](draft, x, other, alpha)


elementwise("add")(_scaled_sum("add"))
elementwise("sub subtract")(_scaled_sum("sub"))
elementwise("rsub")(_scaled_sum("rsub"))
elementwise("div divide")(RULES["div"])
elementwise("clamp_min")(lambda draft, x, min: f.clip(x, min))
elementwise("clamp_max")(lambda draft, x, max: f.clip(x, None, max))
elementwise("where", torch.Tensor)(lambda draft, x, condition, other: f.where(condition, x, other))
elementwise("isreal")(lambda draft, x: x.imag == 0)
elementwise("fmax")(RULES["fmax"])
elementwise("fmin")(RULES["fmin"])


def _formula(names: str) -> Function:
    """For a function of one real tensor."""

    def decorate(formula: Function) -> Function:
        def recipe(draft: Draft, x: Any) -> Drafted:
            dtype, (x,) = in_one_float(draft, x)
            return draft.cast(formula(x), dtype)

        return elementwise(names)(recipe)

    return decorate


_formula("deg2rad")(lambda x: RULES["deg2rad"](x.draft, x))
_formula("rad2deg")(lambda x: RULES["rad2deg"](x.draft, x))
_formula("tanhshrink")(lambda x: x - f.tanh(x))


@_formula("entr")
def _entr(x: Drafted) -> Any:
    """At 0 the logarithm's own slope is left out, so that the whole is infinite and not NaN."""
    logarithm = f.log(f.where(x == 0, detached(x), x))
    return f.where(x < 0, -math.inf, f.mul_no_nan(-logarithm, x))


@elementwise("hardshrink")
def _hardshrink(draft: Draft, x: Any, lambd: Any = 0.5) -> Any:
    return f.where(abs(x) <= draft.cast(draft.lift(lambd), x.type), 0, x)


@elementwise("softshrink")
def _softshrink(draft: Draft, x: Any, lambd: Any = 0.5) -> Any:
    width = option(draft, "lambd", lambd, float, "a real number")  # which may be refused
    dtype, (x,) = in_one_float(draft, x)
    return draft.cast(f.where(abs(x) <= width, 0, x - f.sign(x) * width), dtype)


@elementwise("polygamma", torch, torch.special)
def _polygamma(draft: Draft, n: Any, x: Any) -> Any:
    if n.pinned() not in (0, 1):
        raise TypeError("Lanewise has only the orders 0 and 1")
    return f.trigamma(x) if n.pinned() else f.digamma(x)


@elementwise("float_power")
def _float_power(draft: Draft, x: Any, exponent: Any) -> Any:
    in_one_float(draft, x, exponent)  # which refuses complex numbers
    return f.power(draft.cast(x, F64), draft.cast(exponent, F64))


@elementwise("heaviside")
def _heaviside(draft: Draft, x: Any, values: Any) -> Any:
    return f.where(x == 0, values, draft.cast(x > 0, x.type))


@elementwise("angle")
def _angle(draft: Draft, x: Any) -> Any:
    if not x.type.is_complex:
        raise TypeError("its argument is real")
    return f.atan2(x.imag, x.real)


def _filler(draft: Draft, value: Any, dtype: DType) -> Drafted:
    """PyTorch refuses a number that the dtype cannot hold, so it is asked about each."""
    filler = draft.lift(value)
    if filler.number is not None:
        filler.pinned()
    elif filler.level != RANK_0 or filler.type != dtype:
        raise TypeError("the value is a tensor of another dtype, or has axes")
    return draft.cast(filler, dtype)


@elementwise("masked_fill")
def _masked_fill(draft: Draft, x: Any, mask: Any, value: Any) -> Any:
    chosen = RULES["masked_fill"](draft, x, mask, _filler(draft, value, x.type))
    return rearranged(_core.ROW_MAJOR, chosen)


def _copy(draft: Draft, x: Any, source: Any) -> Any:
    if source.number is not None or source.type.is_complex > x.type.is_complex:
        raise TypeError("the source is a number, or loses its imaginary part")
    return filled(x, draft.cast(source, x.type))


define("copy_", partial(as_one_step, recipe=_copy, in_place=True))


def _full_like(draft: Draft, x: Any, fill_value: Any, *, dtype: Any = None) -> Any:
    return filled(x, _filler(draft, fill_value, x.type if dtype is None else TORCH.type_of(dtype)))


def _like(original: Function, number: int | None) -> Function:
    """The result needs no gradient, whatever its model does."""
    constant = lambda draft, x, *, dtype=None: _full_like(draft, x, number, dtype=dtype)  # noqa: E731
    step = as_one_step(original, _full_like if number is None else constant)

    def like(*args: Any, **kwargs: Any) -> Any:
        if kwargs.keys() - {"dtype", "fill_value"}:
            raise TypeError("it has a keyword other than dtype")
        with torch.no_grad():
            return step(*args, **kwargs)

    return rewriting(original, like, 1)


for _name, _number in {"zeros": 0, "empty": 0, "ones": 1, "full": None}.items():
    define(f"{_name}_like", partial(_like, number=_number))


@rewrite("prelu")
def _prelu(input: Any, weight: Any) -> Any:
    if is_autocasting():
        raise TypeError("autocast chooses its dtype")
    is_like = isinstance(weight, torch.Tensor) and weight.dtype == input.dtype
    if not is_like or not input.is_floating_point() or weight.ndim > 1 or not input.ndim:
        raise TypeError("the weight is no vector of the input's floating dtype")
    if weight.numel() != 1 and weight.shape != input.shape[1:2]:
        raise TypeError("the weight is not one number, or one for each channel")
    slopes = weight.reshape(-1, *[1] * (input.ndim - 2)) if input.ndim > 2 else weight
    return torch.where(input > 0, input, slopes * input)


def _gate(x: Any, gate: Any) -> Any:
    return x * gate.sigmoid()


_gated = as_one_step(_gate, lambda draft, x, gate: draft.cast(x * f.sigmoid(wide(gate)), x.type))


@rewrite("glu")
def _glu(input: Any, dim: Any = -1) -> Any:
    half, odd = divmod(input.shape[dim], 2)
    if odd or not input.is_floating_point():
        raise TypeError("the axis has an odd length, or the dtype is not a floating one")
    if input.requires_grad:  # the backward of each slice would fill a whole tensor
        return _gated(*input.chunk(2, dim))
    before = (slice(None),) * (dim % input.ndim)
    return _gated(input[(*before, slice(half))], input[(*before, slice(half, None))])


def _dropout(input: Any, p: Any = 0.5, training: Any = True, inplace: Any = False) -> Any:
    drops_nothing = training is False or p == 0
    if not drops_nothing or not 0 <= p <= 1:
        raise TypeError("it draws random numbers")
    return input


define("dropout", partial(rewriting, recipe=_dropout), [functional])
