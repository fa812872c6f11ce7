"""The activations that are not just a row of the table. They have the parameters of
torch.nn.functional's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _core
from ._bodies import BODIES, body_of, f
from ._draft import Draft, Drafted
from ._table import DTYPES, F32, OPERATIONS

# With these, a normal variable of mean 0 and variance 1 keeps both.
SELU_SCALE, SELU_NEGATIVE_SCALE = 1.0507009873554805, 1.7580993408473768

# Rows that serve autograd, the functions below or ACLNN alone. Rules still find them in `f`.
for _name in """gelu_tanh swish erfinv_slope elu_grad gelu_grad gelu_tanh_grad log_sigmoid_grad
    logit_grad mish_grad sigmoid_grad sigmoid_input_grad silu_grad softplus_grad swish_grad
    erfcx_slope gamma_slope log_ndtr_slope""".split():
    del BODIES[_name]


def _activation(key: str | None = None) -> Callable[[Callable[..., Any]], None]:
    """The key is that of the row which does the work, if it is inexact."""

    def define(function: Callable[..., Any]) -> None:
        body = body_of(function)._replace(op=OPERATIONS[key] if key else None)
        BODIES[body.name] = body

    return define


def _real(draft: Draft, x: Any) -> Drafted:
    value = draft.lift(x)
    if value.type.is_complex:
        raise TypeError(f"{draft.name}: x has dtype {value.dtype}; accepted: a real dtype")
    return value


def _described(given: Any) -> str:
    if not isinstance(given, Drafted):
        return repr(given)
    return "an array" if given.number is None else repr(given.number)


def _parameter(draft: Draft, name: str, given: Any) -> Drafted:
    """A real number. It has no gradient, and no say in the result's dtype."""
    number = given.number if isinstance(given, Drafted) else given
    if number is None or isinstance(number, str) or draft.lift(given).type.is_complex:
        raise TypeError(f"{draft.name}: {name} is {_described(given)}; accepted: a real number")
    value = draft.lift(given)
    return value if value.is_weak else draft.lift(value.pinned().item())  # NumPy's scalar


def _apply(draft: Draft, key: str, x: Any, *parameters: Any) -> Drafted:
    """Beside a 16-bit float, the parameters keep the precision of f32."""
    x = _real(draft, x)
    dtype = draft.ask(draft.library.working_type, [x], OPERATIONS[key])
    if draft.wanted is not None and draft.wanted.is_real:
        dtype = DTYPES[_core.precision_for(dtype, draft.wanted)]
    return draft.emit(key, dtype, x, *map(draft.lift, parameters))


def _held(draft: Draft, x: Any, low: Any, high: Any) -> Drafted:
    """A float keeps its dtype, which NumPy's clip would not do for bfloat16."""
    x = _real(draft, x)
    y: Drafted = f.clip(x, low, high)
    return draft.cast(y, x.type) if x.type.is_float else y


@_activation("LeakyRelu")
def _leaky_relu(draft: Draft, x: Any, negative_slope: Any = 0.01) -> Any:
    """x if that is positive, or else negative_slope * x, for each element."""
    return _apply(draft, "LeakyRelu", x, _parameter(draft, "negative_slope", negative_slope))


@_activation("Gelu")
def _gelu(draft: Draft, x: Any, approximate: Any = "none") -> Any:
    """x * (1 + erf(x / sqrt(2))) / 2 for each element, or with "tanh" that approximation of it."""
    if not isinstance(approximate, str) or approximate not in ("none", "tanh"):
        given = _described(approximate)
        raise ValueError(f'{draft.name}: approximate is {given}; accepted: "none" or "tanh"')
    return f.gelu_tanh(draft.lift(x)) if approximate == "tanh" else f.gelu(draft.lift(x))


@_activation("Softplus")
def _softplus(draft: Draft, x: Any, beta: Any = 1.0, threshold: Any = 20.0) -> Any:
    """ln(1 + e^(beta*x)) / beta, or x where beta*x > threshold, for each element."""
    parameters = _parameter(draft, "beta", beta), _parameter(draft, "threshold", threshold)
    return _apply(draft, "Softplus", x, *parameters)


@_activation("Elu")
def _elu(draft: Draft, x: Any, alpha: Any = 1.0) -> Any:
    """x if that is positive, or else alpha * (e^x - 1), for each element."""
    return _apply(draft, "Elu", x, _parameter(draft, "alpha", alpha), 1.0, 1.0)


@_activation("Elu")
def _celu(draft: Draft, x: Any, alpha: Any = 1.0) -> Any:
    """x if that is positive, or else alpha * (e^(x/alpha) - 1), for each element."""
    alpha = float(_parameter(draft, "alpha", alpha).pinned())
    if alpha == 0:
        raise ValueError(f"{draft.name}: alpha is 0; accepted: any other number")
    return _apply(draft, "Elu", x, alpha, 1.0, 1 / alpha)


@_activation("Elu")
def _selu(draft: Draft, x: Any) -> Any:
    """1.0507... times elu with an alpha of 1.6732..., for each element."""
    return _apply(draft, "Elu", x, SELU_NEGATIVE_SCALE, SELU_SCALE, 1.0)


@_activation("Logit")
def _logit(draft: Draft, x: Any, eps: Any = None) -> Any:
    """ln(x / (1 - x)), for each element. With eps, x is first held between that and 1 - eps."""
    x = _real(draft, x)
    if eps is None:
        return f.logit(x)
    dtype = draft.ask(draft.library.working_type, [x], OPERATIONS["Logit"])
    wide = F32 if dtype.is_half else dtype
    x, low = draft.cast(x, wide), draft.cast(_parameter(draft, "eps", eps), wide)
    # Not clip, which would give no gradient at a bound.
    y = f.logit(f.where(x < low, low, f.where(x > 1 - low, 1 - low, x)))
    return draft.cast(y, dtype) if dtype.is_half and draft.wanted is None else y


@_activation()
def _hardtanh(draft: Draft, x: Any, min_val: Any = -1, max_val: Any = 1) -> Any:
    """x held between min_val and max_val, for each element."""
    low, high = _parameter(draft, "min_val", min_val), _parameter(draft, "max_val", max_val)
    if low.pinned() > high.pinned():
        raise ValueError(
            f"{draft.name}: min_val is {low.number}; accepted: at most max_val, {high.number}"
        )
    return _held(draft, x, low, high)


@_activation()
def _relu6(draft: Draft, x: Any) -> Any:
    """x held between 0 and 6, for each element."""
    return _held(draft, x, 0, 6)


@_activation()
def _threshold(draft: Draft, x: Any, threshold: Any, value: Any) -> Any:
    """value where x <= threshold, or else x, for each element."""
    x = _real(draft, x)
    compared = draft.cast(x, F32) if x.type.is_half else x
    below = compared <= _parameter(draft, "threshold", threshold)
    y = f.where(below, _parameter(draft, "value", value), x)
    return draft.cast(y, x.type) if x.type.is_float else y
