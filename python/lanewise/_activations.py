"""The activations that are not just a row of the table. They have the parameters of
torch.nn.functional's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _core
from ._bodies import BODIES, body_of, f
from ._table import DTYPES, F32, OPERATIONS
from ._trace import Trace, Traced

# With these, a normal variable of mean 0 and variance 1 keeps both.
SELU_SCALE, SELU_NEGATIVE_SCALE = 1.0507009873554805, 1.7580993408473768

# Rows that serve autograd, the functions below or ACLNN alone. Rules still find them in `f`.
for _name in """gelu_tanh swish erfinv_slope elu_grad gelu_grad gelu_tanh_grad log_sigmoid_grad
    logit_grad mish_grad sigmoid_grad sigmoid_input_grad silu_grad softplus_grad swish_grad
    """.split():
    del BODIES[_name]


def _activation(key: str | None = None) -> Callable[[Callable[..., Any]], None]:
    """The key is that of the row which does the work, if it is inexact."""

    def define(function: Callable[..., Any]) -> None:
        body = body_of(function)._replace(op=OPERATIONS[key] if key else None)
        BODIES[body.name] = body

    return define


def _real(trace: Trace, x: Any) -> Traced:
    value = trace.lift(x)
    if value.type.is_complex:
        raise TypeError(f"{trace.name}: x has dtype {value.dtype}; accepted: a real dtype")
    return value


def _described(given: Any) -> str:
    if not isinstance(given, Traced):
        return repr(given)
    return "an array" if given.number is None else repr(given.number)


def _parameter(trace: Trace, name: str, given: Any) -> Traced:
    """A real number. It has no gradient, and no say in the result's dtype."""
    number = given.number if isinstance(given, Traced) else given
    if number is None or isinstance(number, str) or trace.lift(given).type.is_complex:
        raise TypeError(f"{trace.name}: {name} is {_described(given)}; accepted: a real number")
    value = trace.lift(given)
    return value if value.is_weak else trace.lift(value.pinned().item())  # NumPy's scalar


def _apply(trace: Trace, key: str, x: Any, *parameters: Any) -> Traced:
    """Beside a 16-bit float, the parameters keep the precision of f32."""
    x = _real(trace, x)
    dtype = trace.ask(trace.library.working_type, [x], OPERATIONS[key])
    if trace.wanted is not None and trace.wanted.is_real:
        dtype = DTYPES[_core.precision_for(dtype, trace.wanted)]
    return trace.emit(key, dtype, x, *map(trace.lift, parameters))


def _held(trace: Trace, x: Any, low: Any, high: Any) -> Traced:
    """A float keeps its dtype, which NumPy's clip would not do for bfloat16."""
    x = _real(trace, x)
    y: Traced = f.clip(x, low, high)
    return trace.cast(y, x.type) if x.type.is_float else y


@_activation("LeakyRelu")
def _leaky_relu(trace: Trace, x: Any, negative_slope: Any = 0.01) -> Any:
    """x if that is positive, or else negative_slope * x, for each element."""
    return _apply(trace, "LeakyRelu", x, _parameter(trace, "negative_slope", negative_slope))


@_activation("Gelu")
def _gelu(trace: Trace, x: Any, approximate: Any = "none") -> Any:
    """x * (1 + erf(x / sqrt(2))) / 2 for each element, or with "tanh" that approximation of it."""
    if not isinstance(approximate, str) or approximate not in ("none", "tanh"):
        given = _described(approximate)
        raise ValueError(f'{trace.name}: approximate is {given}; accepted: "none" or "tanh"')
    return f.gelu_tanh(trace.lift(x)) if approximate == "tanh" else f.gelu(trace.lift(x))


@_activation("Softplus")
def _softplus(trace: Trace, x: Any, beta: Any = 1.0, threshold: Any = 20.0) -> Any:
    """ln(1 + e^(beta*x)) / beta, or x where beta*x > threshold, for each element."""
    parameters = _parameter(trace, "beta", beta), _parameter(trace, "threshold", threshold)
    return _apply(trace, "Softplus", x, *parameters)


@_activation("Elu")
def _elu(trace: Trace, x: Any, alpha: Any = 1.0) -> Any:
    """x if that is positive, or else alpha * (e^x - 1), for each element."""
    return _apply(trace, "Elu", x, _parameter(trace, "alpha", alpha), 1.0, 1.0)


@_activation("Elu")
def _celu(trace: Trace, x: Any, alpha: Any = 1.0) -> Any:
    """x if that is positive, or else alpha * (e^(x/alpha) - 1), for each element."""
    alpha = float(_parameter(trace, "alpha", alpha).pinned())
    if alpha == 0:
        raise ValueError(f"{trace.name}: alpha is 0; accepted: any other number")
    return _apply(trace, "Elu", x, alpha, 1.0, 1 / alpha)


@_activation("Elu")
def _selu(trace: Trace, x: Any) -> Any:
    """1.0507... times elu with an alpha of 1.6732..., for each element."""
    return _apply(trace, "Elu", x, SELU_NEGATIVE_SCALE, SELU_SCALE, 1.0)


@_activation("Logit")
def _logit(trace: Trace, x: Any, eps: Any = None) -> Any:
    """ln(x / (1 - x)), for each element. With eps, x is first held between that and 1 - eps."""
    x = _real(trace, x)
    if eps is None:
        return f.logit(x)
    dtype = trace.ask(trace.library.working_type, [x], OPERATIONS["Logit"])
    wide = F32 if dtype.is_half else dtype
    x, low = trace.cast(x, wide), trace.cast(_parameter(trace, "eps", eps), wide)
    # Not clip, which would give no gradient at a bound.
    y = f.logit(f.where(x < low, low, f.where(x > 1 - low, 1 - low, x)))
    return trace.cast(y, dtype) if dtype.is_half and trace.wanted is None else y


@_activation()
def _hardtanh(trace: Trace, x: Any, min_val: Any = -1, max_val: Any = 1) -> Any:
    """x held between min_val and max_val, for each element."""
    low, high = _parameter(trace, "min_val", min_val), _parameter(trace, "max_val", max_val)
    if low.pinned() > high.pinned():
        raise ValueError(
            f"{trace.name}: min_val is {low.number}; accepted: at most max_val, {high.number}"
        )
    return _held(trace, x, low, high)


@_activation()
def _relu6(trace: Trace, x: Any) -> Any:
    """x held between 0 and 6, for each element."""
    return _held(trace, x, 0, 6)


@_activation()
def _threshold(trace: Trace, x: Any, threshold: Any, value: Any) -> Any:
    """value where x <= threshold, or else x, for each element."""
    x = _real(trace, x)
    compared = trace.cast(x, F32) if x.type.is_half else x
    below = compared <= _parameter(trace, "threshold", threshold)
    y = f.where(below, _parameter(trace, "value", value), x)
    return trace.cast(y, x.type) if x.type.is_float else y
