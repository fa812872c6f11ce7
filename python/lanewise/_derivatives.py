"""Each operation's derivative, as a rule over lanewise's own functions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ._bodies import f

PI = math.pi


def _sinc(g: Any, y: Any, x: Any) -> Any:
    """Near 0 the closed form cancels, so the series serves."""
    near, t = abs(x) < 0.08, (PI * x) ** 2
    series = (
        x
        * (-PI * PI / 3)
        * (1 - t / 10 * (1 - t / 28 * (1 - t / 54 * (1 - t / 88 * (1 - t / 130)))))
    )
    return g * f.where(near, series, (f.cos(PI * x) - y) / f.where(near, 1, x))


def _trigamma(x: Any) -> Any:
    """Reflection, ten steps of the recurrence, and the asymptotic series in Bernoulli's numbers."""
    low = x < 0.5
    z = f.where(low, 1 - x, x)
    r = 1 / (z + 10)
    total: Any = 0
    for bernoulli in (7 / 6, -691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6):
        total = (total + bernoulli) * r * r
    total = r * (1 + r / 2 + total)
    for k in reversed(range(10)):
        total = total + (1 / (z + k)) ** 2
    return f.where(low, (PI / f.sin(PI * f.where(low, x - f.rint(x), 0.5))) ** 2 - total, total)


def _atan2(g: Any, y: Any, a: Any, b: Any) -> Any:
    radius = abs(f.complex(a, b))  # its square might overflow
    scaled = g / f.where(radius == 0, math.inf, radius)
    radius = f.where(radius == 0, 1, radius)
    return scaled * (b / radius), -scaled * (a / radius)


def _pow(g: Any, y: Any, a: Any, b: Any) -> Any:
    flat = (a == 0) & (f.real(b) >= 0)
    return f.where(b == 0, 0, g * b * f.power(a, b - 1)), f.where(
        flat, 0, g * y * f.log(f.where(flat, 1, a))
    )


def _extreme(g: Any, a: Any, b: Any, a_loses: Any, b_loses: Any) -> Any:
    share = f.where(a == b, g / 2, g)
    return f.where(a_loses, 0, share), f.where(b_loses, 0, share)


def _clamp(g: Any, y: Any, x: Any, low: Any, high: Any) -> Any:
    chosen = (x >= low) & (x <= high), (x < low) & (low <= high), (x > high) | (high < low)
    return tuple(f.where(c, g, 0) for c in chosen)


def _nan_to_num(g: Any, y: Any, x: Any, *others: Any) -> Any:
    return tuple(f.where(test(x), g, 0) for test in (f.isfinite, f.isnan, f.isposinf, f.isneginf))


def _polar(g: Any, y: Any, radius: Any, angle: Any) -> Any:
    cos, sin = f.cos(angle), f.sin(angle)
    return g.real * cos + g.imag * sin, radius * (g.imag * cos - g.real * sin)


def _steps(g: Any, y: Any, *x: Any) -> Any:
    return (None,) * len(x)


# From the result's gradient g, the result y and the arguments, to the arguments' gradients.
# fmt: off
RULES: dict[str, Callable[..., Any]] = {
    "Sin": lambda g, y, x: g * f.cos(x),
    "Cos": lambda g, y, x: -g * f.sin(x),
    "Tan": lambda g, y, x: g * (1 + y * y),
    "Asin": lambda g, y, x: f.asin_grad(x, g),
    "Acos": lambda g, y, x: f.acos_grad(x, g),
    "Atan": lambda g, y, x: f.atan_grad(x, g),
    "Atan2": _atan2,
    "Sinc": _sinc,
    "Sinh": lambda g, y, x: g * f.cosh(x),
    "Cosh": lambda g, y, x: g * f.sinh(x),
    "Tanh": lambda g, y, x: f.tanh_grad(y, g),
    "Asinh": lambda g, y, x: f.asinh_grad(y, g),
    "Acosh": lambda g, y, x: f.acosh_grad(y, g),
    "Atanh": lambda g, y, x: g / ((1 - x) * (1 + x)),
    "Exp": lambda g, y, x: g * y,
    "Exp2": lambda g, y, x: g * y * math.log(2),
    "Expm1": lambda g, y, x: g * f.exp(x),
    "Log": lambda g, y, x: g / x,
    "Log2": lambda g, y, x: g / x / math.log(2),
    "Log10": lambda g, y, x: g / x / math.log(10),
    "Log1p": lambda g, y, x: g / (1 + x),
    "LogAddExp": lambda g, y, a, b: (g / (1 + f.exp(b - a)), g / (1 + f.exp(a - b))),
    "LogAddExp2": lambda g, y, a, b: (g / (1 + f.exp2(b - a)), g / (1 + f.exp2(a - b))),
    "XLogY": lambda g, y, a, b: (f.where((a == 0) & (b <= 0), 0, g * f.log(b)), g * a / b),
    "XLog1pY": lambda g, y, a, b: (f.where((a == 0) & (b <= -1), 0, g * f.log1p(b)),
                                   g * a / (1 + b)),
    "Sqrt": lambda g, y, x: f.sqrt_grad(y, g),
    "Rsqrt": lambda g, y, x: f.rsqrt_grad(y, g),
    "Pow": _pow,
    "Erf": lambda g, y, x: g * f.exp(-x * x) * (2 / math.sqrt(PI)),
    "Erfc": lambda g, y, x: g * f.exp(-x * x) * (-2 / math.sqrt(PI)),
    "Ndtri": lambda g, y, x: g * f.exp(y * y / 2) * math.sqrt(2 * PI),
    "Lgamma": lambda g, y, x: g * f.digamma(x),
    "Digamma": lambda g, y, x: g * _trigamma(x),
    "FresnelSin": lambda g, y, x: g * f.sin(x * x * (PI / 2)),
    "FresnelCos": lambda g, y, x: g * f.cos(x * x * (PI / 2)),
    "AtanGrad": lambda g, y, x, dy: (f.atan_grad(x, -2 * x * g * y), f.atan_grad(x, g)),
    "AsinGrad": lambda g, y, x, dy: (g * y * x / ((1 - x) * (1 + x)), f.asin_grad(x, g)),
    "AcosGrad": lambda g, y, x, dy: (g * y * x / ((1 - x) * (1 + x)), f.acos_grad(x, g)),
    "TanhGrad": lambda g, y, x, dy: (-2 * g * dy * x, f.tanh_grad(x, g)),
    "AsinhGrad": lambda g, y, x, dy: (-g * y * f.tanh(x), f.asinh_grad(x, g)),
    "AcoshGrad": lambda g, y, x, dy: (-g * y / f.tanh(x), f.acosh_grad(x, g)),
    "SqrtGrad": lambda g, y, x, dy: (-g * y / x, f.sqrt_grad(x, g)),
    "RsqrtGrad": lambda g, y, x, dy: (-1.5 * g * dy * x * x, f.rsqrt_grad(x, g)),
    "InvGrad": lambda g, y, x, dy: (-2 * g * dy * x, f.inv_grad(x, g)),
    "Add": lambda g, y, a, b: (g, g),
    "Sub": lambda g, y, a, b: (g, -g),
    "Mul": lambda g, y, a, b: (g * b, g * a),
    "Div": lambda g, y, a, b: (g / b, -g * (a / b / b)),
    "MulAdd": lambda g, y, a, b, c: (g * b, g * a, g),
    "Neg": lambda g, y, x: -g,
    "Abs": lambda g, y, x: g * f.sign(x),
    "Square": lambda g, y, x: g * (2 * x),
    "Reciprocal": lambda g, y, x: f.inv_grad(y, g),
    "MulNoNan": lambda g, y, a, b: (f.mul_no_nan(g, b), f.mul_no_nan(a, g)),
    "Addcmul": lambda g, y, x, a, b, s: (g, g * s * b, g * s * a, g * a * b),
    "Addcdiv": lambda g, y, x, a, b, s: (g, g * s / b, -g * s * (a / b / b), g * a / b),
    "Lerp": lambda g, y, a, b, w: (g * (1 - w), g * w, g * (b - a)),
    "Fmod": lambda g, y, a, b: (g, -g * f.rint((a - y) / b)),
    "Remainder": lambda g, y, a, b: (g, -g * f.floor_divide(a, b)),
    "Frac": lambda g, y, x: g,
    "Where": lambda g, y, c, a, b: (None, f.where(c, g, 0), f.where(c, 0, g)),
    "Maximum": lambda g, y, a, b: _extreme(g, a, b, a < b, b < a),
    "Minimum": lambda g, y, a, b: _extreme(g, a, b, a > b, b > a),
    "Clamp": _clamp,
    "NanToNum": _nan_to_num,
    "Complex": lambda g, y, re, im: (g.real, g.imag),
    "Polar": _polar,
    "Conj": lambda g, y, x: f.conj(g),
    **dict.fromkeys("Sign Imag Ceil Floor Trunc Round DivTrunc DivFloor".split(), _steps),
}

# For complex arguments, where the gradient kernel is real or the function is not the real one.
COMPLEX_RULES: dict[str, Callable[..., Any]] = {
    "Asin": lambda g, y, x: g / f.cos(y),
    "Tanh": lambda g, y, x: g * (1 - y * y),
    "Asinh": lambda g, y, x: g / f.cosh(y),
    "Acosh": lambda g, y, x: g / f.sinh(y),
    "Sqrt": lambda g, y, x: g / (2 * y),
    "Rsqrt": lambda g, y, x: -0.5 * g * y * y * y,
    "Reciprocal": lambda g, y, x: -g * y * y,
    "Sign": lambda g, y, x: 1j * y * (f.conj(y) * g).imag / f.where(x == 0, 1, abs(x)),
    "Imag": lambda g, y, x: f.complex(0, g),
}
# fmt: on

# For any other complex operation, PyTorch's gradient is g times the conjugate of the derivative.
AS_WRITTEN = {"Add", "Sub", "Neg", "Where", "Abs", "Sign", "Imag", "Conj"}
