"""Each operation's derivative, as a rule over lanewise's own functions.

A rule is `rule(g, y, *arguments)`: from the result's gradient, the result and the arguments, to the
arguments' gradients, with None for no gradient. Its values are f32 or wider. It may use their
operators, `.real`, `.imag` and `.dtype`, and the functions in `f`; it never branches on a value.

Rules are differentiated in their turn, and `where` then sends a zero down the side that it did not
choose. So that side must have finite slopes, or the zero becomes NaN. docs/accuracy.md has the
bounds.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch

from ._bodies import f

Rule = Callable[..., Any]

PI, LN_2, LN_10 = math.pi, math.log(2), math.log(10)
LIFT = 2.0**60  # makes a subnormal number normal, so that what follows from it keeps its digits


def _times_if(condition: Any, x: Any, factor: float) -> Any:
    return f.where(condition, x * factor, x)


def _is_tiny(x: Any) -> Any:
    """Zero or subnormal."""
    return abs(x) < torch.finfo(x.dtype).tiny


def _is_normal(x: Any) -> Any:
    return f.isfinite(x) & ~_is_tiny(x)


def _acosh(g: Any, y: Any, x: Any) -> Any:
    """Past 2^30 the slope is 1/x, and the square might overflow."""
    near = f.minimum(x, 2.0**30)
    return g * f.rsqrt(f.mul_add(near, near, -1)) * (near / x)


def _exp2(g: Any, y: Any, x: Any) -> Any:
    """The slope is smaller than y, and stays finite a little longer."""
    high = x > 64
    return g * _times_if(high, f.exp2(f.where(high, x - 2, x)) * LN_2, 4)


def _cbrt(g: Any, y: Any, x: Any) -> Any:
    """Not y / (3x): its own derivative has two terms, and one overflows before their sum does."""
    return g * (1 / y / (3 * y))


def _hypot(g: Any, y: Any, a: Any, b: Any) -> Any:
    """y may have overflowed, or be subnormal, so it is taken again on a scale. At the origin, 0."""
    scale = f.unit_scale(f.maximum(abs(a), abs(b)))
    a, b, origin = a * scale, b * scale, y == 0
    size = f.hypot(f.where(origin, 1, a), b)
    return tuple(f.where(origin, 0, g * (t / size)) for t in (a, b))


def _bell(x: Any, height: float, rate: float = 1) -> Any:
    """height exp(-rate x^2), for a rate of 1 or 1/2. The exponential magnifies the square's
    rounding, so that is put back."""
    x = f.clip(x, -40, 40)
    scaled = x * rate
    exponent = -scaled * x
    lost = f.mul_add(scaled, x, exponent)
    return f.exp(exponent) * f.mul_add(lost, -height, height)


def _fresnel_wave(x: Any, lead: int) -> Any:
    """sin((x^2 + lead) pi/2). Whole turns, and then half turns, come off the exact square."""
    x = f.clip(x, -(2.0**60), 2.0**60)  # from there on, every square is a whole number of turns
    square = x * x
    high, low = (f.mul_add(f.rint(t * 0.25), -4, t) for t in (square, f.mul_add(x, x, -square)))
    half_turns = f.rint((high + low + lead) * 0.5)
    rest = (high - f.mul_add(half_turns, 2, -lead)) + low
    return f.sin(f.where(abs(half_turns) == 1, -rest, rest) * (PI / 2))


def _log_of_sum(g: Any, a: Any, b: Any, power: Rule, log_of_base: float) -> Any:
    """Each term's share of the sum. As in _bell, what the exponent lost to rounding is put back."""
    gap = a - b
    from_a = gap + b
    lost = (a - from_a) + ((from_a - gap) - b)
    ordinary, a_trails = abs(gap) < 2000, a < b
    gap = f.where((a == b) & ~ordinary, 0, gap)  # equal infinities share alike
    ratio = power(f.where(a_trails, gap, -gap))
    growth = f.where(ordinary, f.where(a_trails, lost, -lost), 0) * log_of_base
    ratio = f.mul_add(ratio, growth, ratio)
    total = 1 + ratio
    return g * f.where(a_trails, ratio, 1) / total, g * f.where(a_trails, 1, ratio) / total


def _atan2(g: Any, y: Any, a: Any, b: Any) -> Any:
    """The parts of 1 / (b + ia), whose kernel keeps the squares in range. At the origin, 0."""
    size = abs(a) + abs(b)
    scale = _times_if(size < 2, f.astype(size != 0, a.dtype), LIFT)
    slopes = scale / f.complex(f.where(size == 0, 1, b * scale), a * scale)
    return g * slopes.real, g * slopes.imag


def _pow(g: Any, y: Any, a: Any, b: Any) -> Any:
    """y log a may be in range where y is not. There y comes as two roots."""
    a_or_1, normal = f.where((a == 0) & (b >= 0), 1, a), _is_normal(y)
    root = f.power(a_or_1, f.where(normal, 0, b * 0.5))
    return g * f.pow_slope(a, b), g * (f.xlogy(f.where(normal, y, root), a_or_1) * root)


def _addcdiv(g: Any, y: Any, x: Any, a: Any, b: Any, s: Any) -> Any:
    """One factor on s, a and b leaves s a / b^2 as it is, and can bring s a into range: a power of
    two if that underflows, and 1/b if it overflows."""
    limits = torch.finfo(b.dtype)
    up = 1 / (limits.tiny**0.5 * limits.eps)
    underflows = _is_tiny(s * a) & (abs(s + a) < 2 / limits.eps)  # not 0 times a large number
    overflows = f.isinf(s * a)
    left, right = (_times_if(underflows, t, up) / f.where(overflows, b, 1) for t in (s, a))
    in_b = f.div_slope(left * right, f.where(overflows, 1, _times_if(underflows, b, up)))
    return g, g * s / b, g * in_b, g * a / b


def _extreme(g: Any, a: Any, b: Any, a_loses: Any, b_loses: Any) -> Any:
    share = f.where(a == b, g / 2, g)
    return f.where(a_loses, 0, share), f.where(b_loses, 0, share)


def _clamp(g: Any, y: Any, x: Any, low: Any, high: Any) -> Any:
    """At a bound, the gradient is the bound's."""
    chosen = (x > low) & (x < high), (x <= low) & (low < high), (x >= high) | (high <= low)
    return tuple(f.where(c, g, 0) for c in chosen)


def _nan_to_num(g: Any, y: Any, x: Any, *others: Any) -> Any:
    return tuple(f.where(test(x), g, 0) for test in (f.isfinite, f.isnan, f.isposinf, f.isneginf))


def _polar(g: Any, y: Any, radius: Any, angle: Any) -> Any:
    cos, sin = f.cos(angle), f.sin(angle)
    return g.real * cos + g.imag * sin, radius * (g.imag * cos - g.real * sin)


def _elu(g: Any, y: Any, x: Any, negative_scale: Any, scale: Any, input_scale: Any) -> Any:
    below = f.elu_grad(f.where(x > 0, 0, x), negative_scale, input_scale, g)
    return f.where(x > 0, g * scale, below), None, None, None


def _hardswish(g: Any, y: Any, x: Any) -> Any:
    return f.where(x <= -3, 0, f.where(x >= 3, g, g * ((f.clip(x, -3, 3) + 1.5) / 3)))


def _steps(g: Any, y: Any, *x: Any) -> Any:
    return (None,) * len(x)


# The next rules are for functions that are derivatives themselves.


def _in_f64(rule: Rule) -> Rule:
    """For a rule with too many roundings, or too little range, in f32."""

    def widened(g: Any, *values: Any) -> Any:
        parts = rule(*(f.astype(x, torch.float64) for x in (g, *values)))
        return tuple(f.astype(part, g.dtype) for part in parts)

    return widened


def _asin_curvature(x: Any) -> Any:
    return x * f.power(f.mul_add(-x, x, 1), -1.5)


@_in_f64
def _atan_grad(g: Any, y: Any, x: Any, dy: Any) -> Any:
    """This divides twice by 1 + x^2, so what that lost to rounding is put back."""
    huge = abs(x) > 2.0**511
    near, one = _times_if(huge, x, 2.0**-513), f.astype(~huge, x.dtype)
    divisor = f.mul_add(near, near, one)
    excess = f.mul_add(near, near, one - divisor) / divisor
    factor = -2 * f.atan_grad(x, x)
    dividend = f.mul_add(dy, factor, dy * factor * (-2 * excess))
    return g * f.atan_grad(x, dividend), f.atan_grad(x, g)


@_in_f64
def _asinh_grad(g: Any, y: Any, x: Any, dy: Any) -> Any:
    return -g * f.asinh_grad(x, dy * f.tanh(x)), f.asinh_grad(x, g)


@_in_f64
def _acosh_grad(g: Any, y: Any, x: Any, dy: Any) -> Any:
    dy, tanh = (_times_if(_is_tiny(dy), t, LIFT) for t in (dy, f.tanh(x)))
    return -g * (f.acosh_grad(x, dy) / tanh), f.acosh_grad(x, g)


def _sqrt_grad(g: Any, y: Any, x: Any, dy: Any) -> Any:
    """-dy / (2 x^2). Halving a small dy might round, so there dy and x are doubled instead."""
    small = abs(dy) < 1
    in_x = f.div_slope(f.where(small, dy * 2, dy * 0.5), _times_if(small, x, 2))
    return g * in_x, f.sqrt_grad(x, g)


def _div_slope(g: Any, y: Any, a: Any, b: Any) -> Any:
    dividend, divisor = (_times_if(_is_tiny(a), t, LIFT) for t in (a, b))
    return f.div_slope(g, b), g * (f.div_slope(dividend, b) / divisor * -2)


@_in_f64
def _pow_slope(g: Any, y: Any, a: Any, b: Any) -> Any:
    """Where b - 1 may round, a division lowers the power instead. Powers that are flat at a = 0
    get zeros there."""
    flat = (a == 0) & (b > 1)
    a = f.where((a == 0) & (b == 0), 1, a)
    divides = ((b < 1) | (b > 2.0**53)) & (a != 0)
    slope = f.pow_slope(a, f.where(divides, b, b - 1))
    in_a = slope * f.where(divides, b - 1, b) / f.where(divides, a, 1)
    a = f.where(flat, 1, a)
    in_b = f.mul_add(f.pow_slope(a, b), f.log(a), f.power(a, b - 1))
    return g * in_a, g * f.where(flat, 0, in_b)


@_in_f64
def _sinc_slope(g: Any, y: Any, x: Any) -> Any:
    """At 0 the closed form divides by 0, so near there the series serves."""
    near = abs(x) < 2.0**-10
    t, far = f.square(PI * f.where(near, x, 0)), f.where(near, 1, x)
    series = PI * PI * (t * (1 / 10 - t / 168) - 1 / 3)
    closed = f.mul_add(f.sinc(far), -PI * PI, -2 * f.sinc_slope(far) / far)
    return (g * f.where(near, series, closed),)


@_in_f64
def _ndtri_slope(g: Any, y: Any, p: Any) -> Any:
    slope = f.ndtri_slope(p)
    return (g * (f.ndtri(p) * slope * slope),)


def _log_ndtr_slope(g: Any, y: Any, x: Any) -> Any:
    """-y (x + y) would cancel below 0, where y is sqrt(2/pi) / erfcx(-x / sqrt(2))."""
    negative = x < 0
    u = f.maximum(f.where(negative, x, 0), -(2.0**30)) * -math.sqrt(0.5)
    below = f.erfcx_slope(u) / f.square(f.erfcx(u)) / math.sqrt(PI)
    x, y = f.where(negative, 0, f.minimum(x, 40)), f.where(negative, 0, y)
    return g * f.where(negative, below, -y * (x + y))


@_in_f64
def _gamma_slope(g: Any, y: Any, x: Any) -> Any:
    return (g * f.mul_add(f.gamma_slope(x), f.digamma(x), f.gamma(x) * f.trigamma(x)),)


@_in_f64
def _trigamma(g: Any, y: Any, x: Any) -> Any:
    """Reflection, twelve steps of the recurrence, and the asymptotic series, whose coefficients are
    the Bernoulli numbers B(2k) times 2k + 1."""
    negative = x < 0
    z = f.where(negative, 1 - x, x)
    r = 1 / (z + 12)
    total: Any = 0
    for coefficient in (-3617 / 30, 35 / 2, -691 / 210, 5 / 6, -3 / 10, 1 / 6, -1 / 6, 1 / 2):
        total = (total + coefficient) * r * r
    cubes = sum(f.power(z + k, -3) for k in reversed(range(12)))
    falling = f.mul_add(cubes, 2, r * r * (1 + (r + total)))
    # The derivative of (pi / sin(pi d))^2, with the cosine as a sine so that its root is exact.
    d = f.where(negative, x - f.rint(x), 0.5)
    pole = f.sin(PI * (0.5 - abs(d))) * f.power(d * f.sinc(d), -3)
    return (g * f.mul_add(pole, -2, -falling),)


def _activation_grad(name: str, curvature: Rule, reach: float) -> Rule:
    """For dy times a slope. Past the reach, the curvature has underflowed in every dtype."""

    def rule(g: Any, y: Any, x: Any, dy: Any) -> Any:
        return g * dy * curvature(f.clip(x, -reach, reach)), getattr(f, name)(x, g)

    return rule


def _sigmoid_curvature(x: Any) -> Any:
    return f.sigmoid_input_grad(x, -f.tanh(x * 0.5))


def _silu_curvature(x: Any) -> Any:
    return f.sigmoid_input_grad(x, 2 - x * f.tanh(x * 0.5))


def _gelu_curvature(x: Any) -> Any:
    return f.exp(x * x * -0.5) * (f.mul_add(-x, x, 2) / math.sqrt(2 * PI))


def _gelu_tanh_curvature(x: Any) -> Any:
    """Of x sigmoid(u), with u = a x + b x^3."""
    a = math.sqrt(8 / PI)
    bend = a * 0.044715 * (x * x)
    u, slope = x * (a + bend), a + 3 * bend
    return f.sigmoid_input_grad(u, 2 * a + 12 * bend - x * (slope * slope) * f.tanh(u * 0.5))


def _mish_curvature(x: Any) -> Any:
    softplus, s = -f.logsigmoid(-x), f.sigmoid(x)
    return f.tanh_slope(softplus) * s * (2 + x * (f.sigmoid(-x) - 2 * s * f.tanh(softplus)))


def _softplus_grad(g: Any, y: Any, x: Any, beta: Any, threshold: Any, dy: Any) -> Any:
    in_x = f.where(beta * x > threshold, 0, f.sigmoid_input_grad(beta * x, g * dy) * beta)
    return in_x, None, None, f.softplus_grad(x, beta, threshold, g)


def _elu_grad(g: Any, y: Any, x: Any, negative_scale: Any, input_scale: Any, dy: Any) -> Any:
    return g * (y * input_scale), None, None, f.elu_grad(x, negative_scale, input_scale, g)


# The next rules are for complex arguments.


def _plus_one(z: Any) -> Any:
    """Adding 1 + 0i would lose the sign of a zero, which tells the side of a cut."""
    return z - -1


def _complex_asin_slope(z: Any) -> Any:
    return f.rsqrt(-(z - 1)) * f.rsqrt(_plus_one(z))


def _complex_pow(g: Any, y: Any, a: Any, b: Any) -> Any:
    """y / a is the better power, since b - 1 rounds. It does not serve once y leaves the range."""
    a_or_1 = f.where(a == 0, 1, a)
    in_range = _is_normal(y) & (a != 0)
    quotient = f.where(in_range, y, 0) / a_or_1
    lowered = f.where(in_range, quotient, f.power(f.where(in_range | (b == 0), 1, a), b - 1))
    return g * (b * lowered), g * (y * f.log(f.where(b.real >= 0, a_or_1, a)))


# fmt: off
RULES: dict[str, Rule] = {
    "Sin": lambda g, y, x: g * f.cos(x),
    "Cos": lambda g, y, x: -g * f.sin(x),
    "Tan": lambda g, y, x: g * f.mul_add(y, y, 1),
    "Asin": lambda g, y, x: f.asin_grad(x, g),
    "Acos": lambda g, y, x: f.acos_grad(x, g),
    "Atan": lambda g, y, x: f.atan_grad(x, g),
    "Atan2": _atan2,
    "Sinc": lambda g, y, x: g * f.sinc_slope(x),
    "Sinpi": lambda g, y, x: g * (PI * f.cospi(x)),
    "Cospi": lambda g, y, x: g * (-PI * f.sinpi(x)),
    "Tanpi": lambda g, y, x: g * f.mul_add(PI * y, y, PI),
    "Sinh": lambda g, y, x: g * f.cosh(x),
    "Cosh": lambda g, y, x: g * f.sinh(x),
    "Tanh": lambda g, y, x: g * f.tanh_slope(x),
    "Asinh": lambda g, y, x: g / abs(f.complex(x, 1)),
    "Acosh": _acosh,
    "Atanh": lambda g, y, x: g / f.mul_add(-x, x, 1),
    "Exp": lambda g, y, x: g * y,
    "Exp2": _exp2,
    "Exp10": lambda g, y, x: g * (y * LN_10),
    "Expm1": lambda g, y, x: g * f.exp(x),
    "ExpDiff": lambda g, y, x, m: (g * y, -g * y),
    "Log": lambda g, y, x: g / x,
    "Log2": lambda g, y, x: g * math.log2(math.e) / x,
    "Log10": lambda g, y, x: g * math.log10(math.e) / x,
    "Log1p": lambda g, y, x: g / (1 + x),
    "LogAddExp": lambda g, y, a, b: _log_of_sum(g, a, b, f.exp, 1),
    "LogAddExp2": lambda g, y, a, b: _log_of_sum(g, a, b, f.exp2, LN_2),
    "XLogY": lambda g, y, a, b: (f.where((a == 0) & (b <= 0), 0, g * f.log(b)), g * (a / b)),
    "XLog1pY": lambda g, y, a, b: (f.where((a == 0) & (b <= -1), 0, g * f.log1p(b)),
                                   g * (a / (1 + b))),
    "Sqrt": lambda g, y, x: f.sqrt_grad(y, g),
    "Rsqrt": lambda g, y, x: g * (-0.5 * y / x),
    "Cbrt": _cbrt,
    "Hypot": _hypot,
    "Pow": _pow,
    "Erf": lambda g, y, x: g * _bell(x, 2 / math.sqrt(PI)),
    "Erfc": lambda g, y, x: g * _bell(x, -2 / math.sqrt(PI)),
    "Erfcx": lambda g, y, x: g * f.erfcx_slope(x),
    "Ndtr": lambda g, y, x: g * _bell(x, 1 / math.sqrt(2 * PI), 0.5),
    "LogNdtr": lambda g, y, x: g * f.log_ndtr_slope(x),
    "Gamma": lambda g, y, x: g * f.gamma_slope(x),
    "Ndtri": lambda g, y, x: g * f.ndtri_slope(x),
    "Lgamma": lambda g, y, x: g * f.digamma(x),
    "Digamma": lambda g, y, x: g * f.trigamma(x),
    "FresnelSin": lambda g, y, x: g * _fresnel_wave(x, 0),
    "FresnelCos": lambda g, y, x: g * _fresnel_wave(x, 1),
    "AtanGrad": _atan_grad,
    "AsinGrad": lambda g, y, x, dy: (g * dy * _asin_curvature(x), f.asin_grad(x, g)),
    "AcosGrad": lambda g, y, x, dy: (-g * dy * _asin_curvature(x), f.acos_grad(x, g)),
    "TanhGrad": lambda g, y, x, dy: (g * (dy * x * -2), f.tanh_grad(x, g)),
    "AsinhGrad": _asinh_grad,
    "AcoshGrad": _acosh_grad,
    "SqrtGrad": _sqrt_grad,
    "RsqrtGrad": lambda g, y, x, dy: (g * (1.5 * f.inv_grad(x, dy)), f.rsqrt_grad(x, g)),
    "InvGrad": lambda g, y, x, dy: (g * (dy * x * -2), f.inv_grad(x, g)),
    "DivSlope": _div_slope,
    "PowSlope": _pow_slope,
    "TanhSlope": lambda g, y, x: g * (y * (-2 * f.tanh(x))),
    "SincSlope": _sinc_slope,
    "NdtriSlope": _ndtri_slope,
    "Trigamma": _trigamma,
    "Erfinv": lambda g, y, x: g * f.erfinv_slope(x),
    "ErfinvSlope": lambda g, y, x: g * (2 * f.erfinv(x) * y * y),
    "ErfcxSlope": lambda g, y, x: g * (2 * f.mul_add(x, y, f.erfcx(x))),
    "LogNdtrSlope": _log_ndtr_slope,
    "GammaSlope": _gamma_slope,
    # An activation's parameters are numbers, which have no gradient.
    "Relu": lambda g, y, x: f.where(y <= 0, 0, g),
    "LeakyRelu": lambda g, y, x, slope: (f.where(x > 0, g, g * slope), None),
    "Sigmoid": lambda g, y, x: f.sigmoid_input_grad(x, g),
    "LogSigmoid": lambda g, y, x: f.log_sigmoid_grad(x, g),
    "Logit": lambda g, y, x: f.logit_grad(x, g),
    "Softplus": lambda g, y, x, *numbers: (f.softplus_grad(x, *numbers, g), None, None),
    "Silu": lambda g, y, x: f.silu_grad(x, g),
    "Gelu": lambda g, y, x: f.gelu_grad(x, g),
    "GeluTanh": lambda g, y, x: f.gelu_tanh_grad(x, g),
    "Mish": lambda g, y, x: f.mish_grad(x, g),
    "Elu": _elu,
    "Softsign": lambda g, y, x: f.div_slope(-g, 1 + abs(x)),
    "Hardsigmoid": lambda g, y, x: f.where(abs(x) < 3, g / 6, 0),
    "Hardswish": _hardswish,
    "SigmoidInputGrad": _activation_grad("sigmoid_input_grad", _sigmoid_curvature, 800),
    "LogSigmoidGrad": lambda g, y, x, dy: (f.sigmoid_input_grad(x, -g * dy),
                                           f.log_sigmoid_grad(x, g)),
    "LogitGrad": lambda g, y, x, dy: (g * f.logit_grad(x, y * (2 * x - 1)), f.logit_grad(x, g)),
    "SoftplusGrad": _softplus_grad,
    "SiluGrad": _activation_grad("silu_grad", _silu_curvature, 800),
    "GeluGrad": _activation_grad("gelu_grad", _gelu_curvature, 40),
    "GeluTanhGrad": _activation_grad("gelu_tanh_grad", _gelu_tanh_curvature, 40),
    "MishGrad": _activation_grad("mish_grad", _mish_curvature, 800),
    "EluGrad": _elu_grad,
    "Add": lambda g, y, a, b: (g, g),
    "Sub": lambda g, y, a, b: (g, -g),
    "Mul": lambda g, y, a, b: (g * b, g * a),
    "Div": lambda g, y, a, b: (g / b, g * f.div_slope(a, b)),
    "MulAdd": lambda g, y, a, b, c: (g * b, g * a, g),
    "Neg": lambda g, y, x: -g,
    "Abs": lambda g, y, x: g * f.sign(x),
    "Square": lambda g, y, x: g * (2 * x),
    "Reciprocal": lambda g, y, x: f.inv_grad(y, g),
    "MulNoNan": lambda g, y, a, b: (f.mul_no_nan(g, b), f.mul_no_nan(a, g)),
    "Add3": lambda g, y, a, b, c: (g, g, g),
    "Addcmul": lambda g, y, x, a, b, s: (g, g * s * b, g * s * a, g * a * b),
    "Addcdiv": _addcdiv,
    "Lerp": lambda g, y, a, b, w: (g * (1 - w), g * w, g * (b - a)),
    "Copysign": lambda g, y, x, sign: (g * (f.sign(x) * f.sign(y)), None),
    "Nextafter": lambda g, y, x, goal: (g, None),
    "Ldexp": lambda g, y, x, n: (f.ldexp(g, f.astype(n, torch.int32)), None),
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
    **dict.fromkeys("Sign Imag Ceil Floor Trunc Round DivTrunc DivFloor UnitScale".split(), _steps),
}

# For complex arguments, where the rule above is for reals or the function is not the real one.
COMPLEX_RULES: dict[str, Rule] = {
    "Tan": lambda g, y, x: g * f.square(1 / f.cos(x)),
    "Asin": lambda g, y, x: g * _complex_asin_slope(x),
    "Acos": lambda g, y, x: -g * _complex_asin_slope(x),
    "Exp2": lambda g, y, x: g * (y * LN_2),
    "Tanh": lambda g, y, x: g * f.square(1 / f.cosh(x)),
    "Asinh": lambda g, y, x: g * _complex_asin_slope(f.complex(-x.imag, x.real)),
    "Acosh": lambda g, y, x: g * (f.rsqrt(x - 1) * f.rsqrt(_plus_one(x))),
    "Atanh": lambda g, y, x: f.atan_grad(f.complex(-x.imag, x.real), g),
    "Sigmoid": lambda g, y, x: g * f.square(0.5 / f.cosh(x * 0.5)),
    "Sqrt": lambda g, y, x: g / (2 * y),
    "Pow": _complex_pow,
    "AtanGrad": lambda g, y, x, dy: (g * y * (-2 * f.atan_grad(x, x)), f.atan_grad(x, g)),
    "Div": lambda g, y, a, b: (g / b, -g * (a / b / b)),
    "Reciprocal": lambda g, y, x: -g * f.square(y),
    "Sign": lambda g, y, x: 1j * y * (f.conj(y) * g).imag / f.where(x == 0, 1, abs(x)),
    "Imag": lambda g, y, x: f.complex(0, g),
}
# fmt: on

# For any other complex operation, PyTorch's gradient is g times the conjugate of the derivative.
AS_WRITTEN = {"Add", "Sub", "Neg", "Where", "Abs", "Sign", "Imag", "Conj"}
