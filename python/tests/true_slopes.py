"""The oracle of each function's derivatives, in MPFR and MPC."""

import inspect
import math

import gmpy2 as mp
import torch

mp.get_context().precision = 320
PI, LN_2, LN_10, INF = mp.const_pi(), mp.log(2), mp.log(10), math.inf


def difference(f, x, scale):
    """A central difference, for a function with no pole within 2^-53 of this scale."""
    step = mp.mul_2exp(mp.mpfr(scale), -90)
    return (f(x + step) - f(x - step)) / (2 * step)


def sin_pi(x):
    whole = mp.rint(x)
    return mp.sin(PI * (x - whole)) * (1 if mp.fmod(whole, 2) == 0 else -1)


def cos_pi(x):
    return sin_pi(mp.fmod(x, 2) + 0.5)


def sinc(x):
    return sin_pi(x) / (PI * x) if x else mp.mpfr(1)


def sinc_slope(x):
    return (cos_pi(x) - sinc(x)) / x if abs(x) > 2**-40 else -PI * PI * x / 3


def ndtri(p):
    """Newton's method, from PyTorch's value."""
    y = mp.mpfr(torch.special.ndtri(torch.tensor(float(p), dtype=torch.float64)).item())
    for _ in range(2 if mp.is_finite(y) else 0):
        with mp.context(precision=128):  # erfc is slow
            y -= (mp.erfc(-y / mp.sqrt(2)) / 2 - p) / density(y)
    return y


def density(y):
    return mp.exp(-y * y / 2) / mp.sqrt(2 * PI)


def polygamma(order, x):
    """MPFR has only digamma."""
    if x == -INF or (x <= 0 and mp.is_integer(x)):
        return mp.nan()
    if order == 0:
        return mp.digamma(x)
    # Each difference cancels 90 bits, and far below 0 the result may be 2^-104 of digamma.
    with mp.context(precision=max(mp.get_context().precision, 200 + 90 * order)):
        return difference(lambda t: polygamma(order - 1, t), x, x if x > 0 else min(-x, 1))


def power(a, b, less):
    """a^(b - less), with the exponent exact."""
    with mp.context(precision=1200):
        exponent = b - less
    return a**exponent


def pow_slopes(a, b):
    return b * power(a, b, 1) if b else 0, a**b * mp.log(a)


def shares(a, b, log_of_base):
    return 1 / (1 + mp.exp((b - a) * log_of_base)), 1 / (1 + mp.exp((a - b) * log_of_base))


def whole_quotient(a, b, rounded):
    return rounded(a / b) if b and mp.is_finite(b) else mp.nan()


def choice(*conditions):
    """One argument is passed on. Ties have no derivative, and tests of their own."""
    return tuple(int(c) if sum(conditions) == 1 else mp.nan() for c in conditions)


def gradient(slope, curvature):
    """Of dy slope(x), in x and in dy."""
    return lambda x, dy: (dy * curvature(x), slope(x))


def sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def held(x):
    """Beyond this an activation's slope has reached its limit, and MPFR might overflow."""
    return min(max(x, mp.mpfr(-2000)), mp.mpfr(2000))


def gated_slope(u, v):
    """Of x sigmoid(u), with v = x du/dx."""
    return sigmoid(u) * (1 + v * sigmoid(-u))


def normal_below(x):
    with mp.context(precision=min(mp.get_context().precision, 200)):  # erfc is slow
        return mp.erfc(-held(x) / mp.sqrt(2)) / 2


def gelu_tanh_slope(x):
    x = min(max(x, mp.mpfr(-99)), mp.mpfr(99))
    cubic, scale = mp.mpfr("0.044715") * x**3, mp.sqrt(8 / PI)
    return gated_slope(scale * (x + cubic), scale * (x + 3 * cubic))


def mish_slope(x):
    x = held(x)
    softplus = mp.log1p(mp.exp(x))
    return mp.tanh(softplus) + x * sigmoid(x) / mp.cosh(softplus) ** 2


def erfcx_slope(x):
    """Far out the terms would cancel, and the asymptotic series serves."""
    if x > 12:
        total = 0
        for n in range(60, 0, -1):
            total = (1 + total) * (0.5 - n) / (x * x)
        return 2 * total / mp.sqrt(PI)
    return 4 * x * normal_below(-x * mp.sqrt(2)) * mp.exp(x * x) - 2 / mp.sqrt(PI)


def log_ndtr_slope(x):
    if x < -20:  # from erfcx_slope = 2u erfcx(u) - 2 / sqrt(pi)
        return -2 * x / (2 + mp.sqrt(PI) * erfcx_slope(-x / mp.sqrt(2)))
    return density(held(x)) / normal_below(x)


def gamma_slope(x):
    with mp.context(precision=min(mp.get_context().precision, 200)):  # gamma is slow
        return mp.gamma(x) * polygamma(0, x)


def erfinv_slope(x):
    """1 - |x| is exact, and so is the tail's probability."""
    return 1 / (mp.sqrt(8) * density(ndtri((1 - abs(x)) / 2)))


def cancelled(gate):
    return lambda x: gate(x) if -2.5 < x < 0 else 0


SELU_SCALE = mp.mpfr("1.0507009873554804934193349852946")
SELU_ALPHA = mp.mpfr("1.6732632423543772848170429916717")

# Functions with other than their default parameters.
VARIANTS = {
    "gelu_tanh": ("gelu", "tanh"),
    "steep_softplus": ("softplus", 2.625, 7),
    "wide_celu": ("celu", 4),
    "held_logit": ("logit", 0.125),
    "threshold_at_1": ("threshold", 1, 5),
}

# The true derivative in each argument. NaN stands for none.
SLOPES = {
    "sin": mp.cos,
    "cos": lambda x: -mp.sin(x),
    "tan": lambda x: mp.cos(x) ** -2,
    "asin": lambda x: 1 / mp.sqrt(1 - x * x),
    "acos": lambda x: -1 / mp.sqrt(1 - x * x),
    "atan": lambda x: 1 / (1 + x * x),
    "atan2": lambda a, b: (b / (a * a + b * b), -a / (a * a + b * b)),
    "sinc": sinc_slope,
    "sinpi": lambda x: PI * cos_pi(x),
    "cospi": lambda x: -PI * sin_pi(x),
    "tanpi": lambda x: PI / cos_pi(x) ** 2,
    "sinh": mp.cosh,
    "cosh": mp.sinh,
    "tanh": lambda x: mp.cosh(x) ** -2,
    "asinh": lambda x: 1 / mp.sqrt(1 + x * x),
    "acosh": lambda x: 1 / (mp.sqrt(x - 1) * mp.sqrt(x + 1)),
    "atanh": lambda x: 1 / (1 - x * x),
    "exp": mp.exp,
    "exp2": lambda x: mp.exp2(x) * LN_2,
    "exp10": lambda x: mp.exp10(x) * LN_10,
    "expm1": mp.exp,
    "exp_diff": lambda x, m: (mp.exp(x - m), -mp.exp(x - m)),
    "log": lambda x: 1 / x,
    "log2": lambda x: 1 / (x * LN_2),
    "log10": lambda x: 1 / (x * LN_10),
    "log1p": lambda x: 1 / (1 + x),
    "logaddexp": lambda a, b: shares(a, b, 1),
    "logaddexp2": lambda a, b: shares(a, b, LN_2),
    "xlogy": lambda a, b: (mp.log(b), a / b) if b > 0 else (mp.nan(),) * 2,
    "xlog1py": lambda a, b: (mp.log1p(b), a / (1 + b)) if b > -1 else (mp.nan(),) * 2,
    "sqrt": lambda x: 1 / (2 * mp.sqrt(x)),
    "rsqrt": lambda x: -1 / (2 * x * mp.sqrt(x)),
    "cbrt": lambda x: 1 / (3 * mp.cbrt(x) ** 2),
    "hypot": lambda a, b: (a / mp.hypot(a, b), b / mp.hypot(a, b)),
    "power": pow_slopes,
    "erf": lambda x: 2 * mp.exp(-x * x) / mp.sqrt(PI),
    "erfc": lambda x: -2 * mp.exp(-x * x) / mp.sqrt(PI),
    "erfcx": erfcx_slope,
    "ndtr": lambda x: density(held(x)),
    "log_ndtr": log_ndtr_slope,
    "gamma": gamma_slope,
    "ndtri": lambda p: 1 / density(ndtri(p)),
    "lgamma": lambda x: polygamma(0, x),
    "digamma": lambda x: polygamma(1, x),
    "fresnel_sin": lambda x: sin_pi(x * x / 2),
    "fresnel_cos": lambda x: cos_pi(x * x / 2),
    "atan_grad": gradient(lambda x: 1 / (1 + x * x), lambda x: -2 * x / (1 + x * x) ** 2),
    "asin_grad": gradient(lambda x: (1 - x * x) ** -0.5, lambda x: x * (1 - x * x) ** -1.5),
    "acos_grad": gradient(lambda x: -((1 - x * x) ** -0.5), lambda x: -x * (1 - x * x) ** -1.5),
    "tanh_grad": gradient(lambda y: 1 - y * y, lambda y: -2 * y),
    "asinh_grad": gradient(mp.sech, lambda y: -mp.sech(y) * mp.tanh(y)),
    "acosh_grad": gradient(mp.csch, lambda y: -mp.csch(y) / mp.tanh(y)),
    "sqrt_grad": gradient(lambda y: 0.5 / y, lambda y: -0.5 / (y * y)),
    "rsqrt_grad": gradient(lambda y: -(y**3) / 2, lambda y: -1.5 * y * y),
    "inv_grad": gradient(lambda y: -y * y, lambda y: -2 * y),
    "div_slope": lambda a, b: (-1 / (b * b), 2 * a / b**3),
    "pow_slope": lambda a, b: (
        b * (b - 1) * power(a, b, 2) if b * (b - 1) else 0,
        power(a, b, 1) * (1 + b * mp.log(a)),
    ),
    "tanh_slope": lambda x: -2 * mp.tanh(x) / mp.cosh(x) ** 2,
    "sinc_slope": lambda x: -PI * PI * sinc(x) - 2 * sinc_slope(x) / x if x else -PI * PI / 3,
    "ndtri_slope": lambda p: (y := ndtri(p)) / density(y) ** 2,
    "trigamma": lambda x: polygamma(2, x),
    "erfinv": erfinv_slope,
    "relu": lambda x: int(x > 0),
    "relu6": lambda x: int(0 < x < 6),
    "hardtanh": lambda x: int(abs(x) < 1),
    "threshold_at_1": lambda x: int(x > 1),
    "leaky_relu": lambda x: 1 if x > 0 else mp.mpfr(0.01),
    "sigmoid": lambda x: (2 * mp.cosh(x / 2)) ** -2,
    "logsigmoid": lambda x: sigmoid(-x),
    "logit": lambda x: 1 / (x * (1 - x)),
    "held_logit": lambda x: 1 / (x * (1 - x)) if 0.125 <= x <= 0.875 else 0,
    "softplus": lambda x: 1 if x > 20 else sigmoid(x),
    "steep_softplus": lambda x: 1 if 2.625 * x > 7 else sigmoid(2.625 * x),
    "silu": lambda x: gated_slope(held(x), held(x)),
    "gelu": lambda x: normal_below(x) + held(x) * density(held(x)),
    "gelu_tanh": gelu_tanh_slope,
    "mish": mish_slope,
    **dict.fromkeys(["elu", "celu"], lambda x: 1 if x > 0 else mp.exp(x)),
    "wide_celu": lambda x: 1 if x > 0 else mp.exp(x / 4),
    "selu": lambda x: SELU_SCALE * (1 if x > 0 else SELU_ALPHA * mp.exp(x)),
    "softsign": lambda x: (1 + abs(x)) ** -2,
    "hardsigmoid": lambda x: mp.mpfr(abs(x) < 3) / 6,
    "hardswish": lambda x: x / 3 + 0.5 if abs(x) < 3 else int(x > 0),
    "add": lambda a, b: (1, 1),
    "subtract": lambda a, b: (1, -1),
    "multiply": lambda a, b: (b, a),
    "divide": lambda a, b: (1 / b, -a / (b * b)),
    "mul_add": lambda a, b, c: (b, a, 1),
    "negative": lambda x: -1,
    "absolute": mp.sign,
    "square": lambda x: 2 * x,
    "reciprocal": lambda x: -1 / (x * x),
    "mul_no_nan": lambda a, b: (b, a),
    "add3": lambda a, b, c: (1, 1, 1),
    "addcmul": lambda x, a, b, s: (1, s * b, s * a, a * b),
    "addcdiv": lambda x, a, b, s: (1, s / b, -s * a / (b * b), a / b),
    "lerp": lambda a, b, w: (1 - w, w, b - a),
    "copysign": lambda x, sign: (mp.sign(x) * (-1 if mp.is_signed(sign) else 1), 0),
    "nextafter": lambda x, goal: (1, 0),
    "fmod": lambda a, b: (1, -whole_quotient(a, b, mp.trunc)),
    "remainder": lambda a, b: (1, -whole_quotient(a, b, mp.floor)),
    "maximum": lambda a, b: choice(a >= b, b >= a),
    "minimum": lambda a, b: choice(a <= b, b <= a),
    "clip": lambda x, a, b: choice(a <= x <= b, x <= a <= b, b <= max(x, a)),
    "polar": lambda r, t: (mp.cos(t), -r * mp.sin(t)),  # of the real part
    "complex": lambda a, b: (1, 0),
    **dict.fromkeys("frac conjugate real positive".split(), lambda x: 1),
    "nan_to_num": lambda x: int(mp.is_finite(x)),
    **dict.fromkeys("sign imag ceil floor trunc rint round unit_scale".split(), lambda x: 0),
    **dict.fromkeys(["div_trunc", "floor_divide"], lambda a, b: (0, 0)),
}

# Where terms cancel, the error counts in ULP of this if the derivative is smaller.
TERMS = {
    "sinc": lambda x: abs(sinc(x) / x) if abs(x) > 1 else 0,
    "lgamma": lambda x: int(x < 0),
    "gamma": lambda x: abs(mp.gamma(mp.mpfr(x, 53))) if x < 0 and not mp.is_integer(x) else 0,
    "sinc_slope": lambda x: max(abs(PI * PI * sinc(x)), abs(2 * sinc_slope(x) / x)) if x else 0,
    "trigamma": lambda x: min(1, x**-2) if x < 0 else 0,
    **dict.fromkeys(["silu", "mish"], cancelled(sigmoid)),
    **dict.fromkeys(["gelu", "gelu_tanh"], cancelled(normal_below)),
}

# In f64 these derivatives, which are second ones of other functions, have no wider dtype to use.
F64_BOUNDS = {"ndtri_slope": 8, "trigamma": 8, "pow_slope": None}

# A complex derivative is the real one's formula, but for these.
COMPLEX_SLOPES = {
    "asin": lambda z: 1 / (mp.sqrt(-(z - 1)) * mp.sqrt(z + 1)),
    "acos": lambda z: -COMPLEX_SLOPES["asin"](z),
    "exp2": lambda z: mp.exp(z * LN_2) * LN_2,
    "asinh": lambda z: COMPLEX_SLOPES["asin"](mp.mpc(-z.imag, z.real)),
    "power": lambda a, b: ((y := mp.exp(b * mp.log(a))) * b / a, y * mp.log(a)),
    "absolute": lambda z: z.conjugate() / abs(z),
}
ANALYTIC = """sin cos tan asin sinh cosh tanh asinh acosh atanh exp log log2 log10 sqrt rsqrt power
    atan_grad add subtract multiply divide mul_add negative square reciprocal sigmoid acos atan
    exp2 expm1 log1p""".split()


def arity(name):
    return 1 if inspect.isbuiltin(SLOPES[name]) else SLOPES[name].__code__.co_argcount


def true_slopes(name, point):
    slopes = SLOPES[name](*point)
    return slopes if isinstance(slopes, tuple) else (slopes,)
