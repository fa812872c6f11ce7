"""Each function's derivatives, against MPFR and MPC.

Run as a script, this is the long sweep behind docs/accuracy.md:

    test_derivatives.py [FUNCTION...]
"""

import contextlib
import inspect
import itertools
import math
import sys

import gmpy2 as mp
import lanewise as lw
import numpy as np
import pytest
import torch

REALS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
COMPLEXES = [torch.complex64, torch.complex128]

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
    "sinh": mp.cosh,
    "cosh": mp.sinh,
    "tanh": lambda x: mp.cosh(x) ** -2,
    "asinh": lambda x: 1 / mp.sqrt(1 + x * x),
    "acosh": lambda x: 1 / (mp.sqrt(x - 1) * mp.sqrt(x + 1)),
    "atanh": lambda x: 1 / (1 - x * x),
    "exp": mp.exp,
    "exp2": lambda x: mp.exp2(x) * LN_2,
    "expm1": mp.exp,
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
    "power": pow_slopes,
    "erf": lambda x: 2 * mp.exp(-x * x) / mp.sqrt(PI),
    "erfc": lambda x: -2 * mp.exp(-x * x) / mp.sqrt(PI),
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
    "addcmul": lambda x, a, b, s: (1, s * b, s * a, a * b),
    "addcdiv": lambda x, a, b, s: (1, s / b, -s * a / (b * b), a / b),
    "lerp": lambda a, b, w: (1 - w, w, b - a),
    "fmod": lambda a, b: (1, -whole_quotient(a, b, mp.trunc)),
    "remainder": lambda a, b: (1, -whole_quotient(a, b, mp.floor)),
    "maximum": lambda a, b: choice(a >= b, b >= a),
    "minimum": lambda a, b: choice(a <= b, b <= a),
    "clip": lambda x, a, b: choice(a <= x <= b, x <= a <= b, b <= max(x, a)),
    "polar": lambda r, t: (mp.cos(t), -r * mp.sin(t)),  # of the real part
    "complex": lambda a, b: (1, 0),
    **dict.fromkeys("frac conjugate real positive".split(), lambda x: 1),
    "nan_to_num": lambda x: int(mp.is_finite(x)),
    **dict.fromkeys("sign imag ceil floor trunc rint round".split(), lambda x: 0),
    **dict.fromkeys(["div_trunc", "floor_divide"], lambda a, b: (0, 0)),
}

# Where terms cancel, the error counts in ULP of this if the derivative is smaller.
TERMS = {
    "sinc": lambda x: abs(sinc(x) / x) if abs(x) > 1 else 0,
    "lgamma": lambda x: int(x < 0),
    "sinc_slope": lambda x: max(abs(PI * PI * sinc(x)), abs(2 * sinc_slope(x) / x)) if x else 0,
    "trigamma": lambda x: min(1, x**-2) if x < 0 else 0,
}

# In f64 these derivatives, which are second ones of other functions, have no wider dtype to use.
F64_BOUNDS = {"ndtri_slope": 8, "trigamma": 8, "pow_slope": None}

# A complex derivative is the real one's formula, but for these.
COMPLEX_SLOPES = {
    "asin": lambda z: 1 / (mp.sqrt(-(z - 1)) * mp.sqrt(z + 1)),
    "asinh": lambda z: COMPLEX_SLOPES["asin"](mp.mpc(-z.imag, z.real)),
    "power": lambda a, b: ((y := mp.exp(b * mp.log(a))) * b / a, y * mp.log(a)),
    "absolute": lambda z: z.conjugate() / abs(z),
}
ANALYTIC = """sin cos tan asin sinh cosh tanh asinh acosh atanh exp log log2 log10 sqrt rsqrt power
    atan_grad add subtract multiply divide mul_add negative square reciprocal""".split()
COMPLEX_BOUND = 8


def arity(name):
    return 1 if inspect.isbuiltin(SLOPES[name]) else SLOPES[name].__code__.co_argcount


def true_slopes(name, point):
    slopes = SLOPES[name](*point)
    return slopes if isinstance(slopes, tuple) else (slopes,)


class Format:
    def __init__(self, dtype):
        limits = torch.finfo(dtype)
        self.digits = 1 - round(math.log2(limits.eps))
        self.top = math.frexp(limits.max)[1]  # 2^top overflows
        self.bottom = round(math.log2(limits.tiny)) + 1 - self.digits  # the least subnormal's
        self.largest, self.overflow = limits.max, mp.exp2(self.top)

    def ulp(self, size):
        exponent = mp.get_exp(mp.mpfr(size)) - self.digits if size else self.bottom
        return mp.exp2(min(max(exponent, self.bottom), self.top - self.digits))

    def error(self, got, true, least=0):
        """In ULP. An infinity counts as the first number past the range."""
        if math.isnan(got):
            return INF
        got, true = (min(max(t, -self.overflow), self.overflow) for t in (mp.mpfr(got), true))
        return float(abs(got - true) / self.ulp(max(abs(true), least)))


def aimed(rng, dtype, count):
    """Numbers of all sizes, and those near which some derivative is hard."""
    form = Format(dtype)

    def spread(low, high):
        return np.ldexp(rng.uniform(1, 2, count), rng.integers(low, high, count))

    def near(centres):
        return centres * (1 + spread(-form.digits - 2, -3) * rng.choice([-1, 1], count))

    ends = np.array([form.top, -form.bottom, form.top - 2])
    exponents = np.concatenate([ends, ends * math.log(2), ends * math.log(2) / 2])
    edges = [0.5, 1, 1, 1, 1.4303, 1.4616321449683623, 2.0**-10, 64, 2.0**30, 2.0**60]
    whole = np.floor(spread(0, 12))
    kinds = [
        spread(form.bottom, form.top),
        spread(form.bottom, form.bottom + form.digits + 4),
        spread(form.top - 3, form.top),
        spread(-form.digits - 4, form.digits + 8),
        spread(-4, 5),
        rng.uniform(0, 1, count),
        rng.uniform(0, -form.bottom, count),
        rng.choice(exponents, count) + rng.uniform(-3, 3, count),
        near(np.sqrt(rng.choice(exponents, count))),
        near(rng.choice(edges, count)),
        near(whole * rng.choice([0.5, math.pi / 2], count)),
        near(np.sqrt(whole)),
        rng.integers(0, 9, count) / 2,
    ]
    sizes = np.minimum(np.choose(rng.integers(0, len(kinds), count), kinds), form.largest)
    return torch.tensor(sizes * rng.choice([-1, 1], count)).to(dtype)


def arguments(name, dtype, count):
    """Seeded. Many of the last argument are chosen to put the result near an end of the range."""
    rng, form = np.random.default_rng(list(name.encode())), Format(dtype)
    x = [aimed(rng, dtype, count) for _ in range(arity(name))]
    if len(x) == 1:
        ends = [0.0, -0.0, 1, -1, 2.0**form.bottom, form.largest, -form.largest, INF, -INF]
        return [torch.cat([torch.tensor(ends, dtype=torch.float64).to(dtype), *x])]
    reach = rng.choice([form.bottom, form.top - 8], count) + rng.uniform(-12, 36, count)
    reach = torch.tensor(np.where(rng.random(count) < 0.5, reach, rng.uniform(-40, 40, count)))
    first = x[0].double()
    if name.startswith("pow"):
        partner = reach / first.abs().log2()
    elif name.startswith("logaddexp"):
        partner = first + reach * math.log(2)
    else:
        partner = first * torch.tensor(rng.uniform(-3, 3, count))
    partner = partner.to(dtype)
    x[-1] = torch.where(torch.tensor(rng.random(count) < 0.4) & partner.isfinite(), partner, x[-1])
    return x


def slopes_of(y, x):
    """One for each argument, and ready to be differentiated again."""
    if not y.requires_grad:
        return [torch.zeros_like(a) for a in x]
    return torch.autograd.grad(y, x, torch.ones_like(y), create_graph=True, materialize_grads=True)


def differentiate(name, x):
    """The arguments at which the function has a value, and its derivatives there."""
    function = getattr(lw, name)
    defined = ~function(*x).isnan()
    x = [a[defined].requires_grad_() for a in x]
    return x, slopes_of(function(*x), x)


def rows(tensors):
    return zip(*(t.tolist() for t in tensors), strict=True)


def worst_error(name, x):
    """With the place of the argument, and the point."""
    form, judged, worst = Format(x[0].dtype), 0, (0.0, 0, ())
    terms = TERMS.get(name) if form.digits > 11 else None
    x, slopes = differentiate(name, x)
    for point, gots in zip(rows(x), rows(slopes), strict=True):
        exact = [mp.mpfr(a) for a in point]
        least = terms(*exact) if terms else 0
        for place, (got, true) in enumerate(zip(gots, true_slopes(name, exact), strict=True)):
            at_a_pole = len(x) > 1 and 0 in point and mp.is_infinite(true)
            if not mp.is_nan(true) and not at_a_pole:
                judged += 1
                worst = max(worst, (form.error(got, true, least), place, point))
    assert judged > len(x[0]) / 3 > 0
    return worst


def complex_arguments(name, dtype, count):
    """Some lie on the cuts. MPC is too slow on numbers past 2^40, or whose parts differ by more."""
    rng = np.random.default_rng(list(name.encode()))

    def part():
        x = aimed(rng, dtype.to_real(), 3 * count)
        return x[(x == 0) | (x.abs().log2().abs() < 40)][:count]

    return [torch.complex(part(), part()) for _ in range(arity(name))]


def worst_complex_error(name, x):
    """In ULP of the modulus, where the result and the derivative are finite."""
    form, judged, worst = Format(x[0].dtype), 0, (0.0, 0, ())
    formula = COMPLEX_SLOPES.get(name, SLOPES[name])
    x, slopes = differentiate(name, x)
    for point, gots, y in zip(rows(x), rows(slopes), getattr(lw, name)(*x).tolist(), strict=True):
        if 0 in point or not mp.is_finite(mp.mpc(y)):
            continue
        exact = [mp.mpc(a) for a in point]
        if name == "power" and abs(exact[1] * mp.log(exact[0])) > form.top / 2:
            continue  # past the promise of the function itself
        trues = formula(*exact)
        for place, true in enumerate(trues if isinstance(trues, tuple) else (trues,)):
            true, got = mp.mpc(true), gots[place].conjugate()
            if abs(true) < form.largest / 2:
                judged += 1
                pairs = (got.real, true.real), (got.imag, true.imag)
                error = max(form.error(*pair, abs(true)) for pair in pairs)
                worst = max(worst, (error, place, point), key=lambda finding: finding[0])
    assert judged > len(x[0]) / 4 > 0
    return worst


def true_curvatures(name, point):
    """The matrix of second derivatives. The precision leaves room for the least step."""
    with mp.context(precision=1500):
        exact = [mp.mpfr(a) for a in point]

        def entry(i, j):
            def slope(a):
                return mp.mpfr(true_slopes(name, [*exact[:j], a, *exact[j + 1 :]])[i])

            return difference(slope, exact[j], abs(exact[j]) or mp.exp2(-1100))

        return [[entry(i, j) for j in range(len(point))] for i in range(len(point))]


def lost_curvatures(name, x):
    """The points at which a second derivative is not finite, though the true one is. With several
    arguments, all the true first and second derivatives must be."""
    form, lost = Format(x[0].dtype), []
    x, slopes = differentiate(name, x)
    curvatures = [c for slope in slopes for c in slopes_of(slope, x)]
    suspect = ~torch.stack(curvatures).isfinite().all(0) & torch.stack(x).isfinite().all(0)
    if name == "atan_grad" and x[1].dtype == torch.float64:
        suspect &= x[1].abs() < form.largest / 4  # terms that are a few times dy cancel
    for point in rows([a[suspect] for a in x]):
        firsts = true_slopes(name, [mp.mpfr(a) for a in point])
        if all(abs(t) < (form.largest if len(x) > 1 else INF) for t in firsts):
            seconds = itertools.chain(*true_curvatures(name, point))
            if all(abs(t) < form.largest for t in seconds):
                lost.append(point)
    return lost


def bound_of(name, dtype):
    """None if there is none."""
    if dtype.is_complex:
        return COMPLEX_BOUND if name in (*ANALYTIC, "absolute") else None
    return F64_BOUNDS.get(name, 4) if dtype == torch.float64 else 4


def sweep(name, dtype, count, exhaustive=False):
    if dtype.is_complex:
        return worst_complex_error(name, complex_arguments(name, dtype, count))
    if exhaustive:
        return worst_error(name, [torch.arange(2**16).to(torch.int16).view(dtype)])
    return worst_error(name, arguments(name, dtype, count))


def test_every_differentiable_function_has_an_oracle():
    differentiable = set()
    for function in (getattr(lw, name) for name in [*lw.__all__, "complex"]):
        parameters = inspect.signature(function).parameters
        if "out" in parameters and function not in (lw.astype, lw.where):
            count = sum(p.default is p.empty for p in parameters.values())
            with contextlib.suppress(TypeError):  # it takes no floats
                if function(*[torch.ones(1, requires_grad=True)] * count).requires_grad:
                    differentiable.add(function)
    assert differentiable == {getattr(lw, name) for name in SLOPES}


@pytest.mark.parametrize("name", SLOPES)
def test_first_derivatives_are_within_their_bounds(name):
    for dtype in REALS + COMPLEXES:
        if bound := bound_of(name, dtype):
            error, place, point = sweep(name, dtype, 200 if dtype.is_complex else 1000)
            assert error <= bound, f"{dtype}, in argument {place} at {point}"


@pytest.mark.parametrize("name", SLOPES)
def test_second_derivatives_are_finite_where_the_true_ones_are(name):
    for dtype in REALS:
        if bound_of(name, dtype):
            assert not lost_curvatures(name, arguments(name, dtype, 300)), dtype


def derivative(function, at, dtype=torch.float64, order=1):
    x = torch.tensor([at], dtype=dtype, requires_grad=True)
    y = function(x)
    for _ in range(order):
        (y,) = slopes_of(y, [x])
    return y.item()


@pytest.mark.parametrize(
    "name, at, dtype",
    [
        ("asinh", [1e30], torch.bfloat16),
        ("asinh", [1e22], torch.float32),
        ("tanh", [4], torch.bfloat16),
        ("tanh", [10], torch.float32),
        ("tanh", [360], torch.float64),
        ("sinc", [1000.5], torch.float32),
        ("erf", [8.73891], torch.float32),
        ("fresnel_sin", [3000.5], torch.float32),
        ("fresnel_cos", [1e15 + 0.125], torch.float64),
        ("exp2", [1024], torch.float64),
        ("exp2", [16], torch.float16),
        ("log10", [3e-309], torch.float64),
        ("ndtri", [1e-300], torch.float64),
        ("power", [4e-5, 10], torch.float32),
        ("power", [1e30, 0.1], torch.float32),
        ("power", [-1, 2.0**60], torch.float64),
        ("power", [1.25, 3185], torch.float64),
        ("divide", [5e-324, 3e-7], torch.float64),
        ("atan2", [7.69284785817654e-309, 0.5125799571483507], torch.float64),
        ("logaddexp", [-700, 0.1], torch.float64),
    ],
)
def test_places_where_the_plain_formula_fails(name, at, dtype):
    assert worst_error(name, [torch.tensor([a], dtype=dtype) for a in at])[0] <= 4


@pytest.mark.parametrize(
    "function, at, derivatives",
    [
        (lw.fuse(lambda x: x**0 + 2 * x**1 + 3 * x**2), 0, [2, 6, 0]),
        (lambda x: lw.power(x, 3), 0, [0, 0, 6, 0]),
        (lambda x: lw.power(x, 3), -2, [12, -12, 6, 0]),
        (lambda x: lw.power(x, -2), -2, [1 / 4, 3 / 8, 3 / 4]),
        (lambda x: lw.power(0, x), 2, [0, 0]),
        (lw.tanh, 0, [1, 0, -2, 0, 16]),
        (lw.tanh, INF, [0, 0]),
        (lw.asinh, 0, [1, 0, -1]),
        (lw.sinc, 0, [0, -(math.pi**2) / 3, 0, math.pi**4 / 5]),
        (lw.erf, 0, [2 / math.sqrt(math.pi), 0, -4 / math.sqrt(math.pi)]),
        (lw.fresnel_sin, 0, [0, 0, math.pi]),
        (lambda x: lw.atan2(x, 1), 0, [1, 0, -2]),
        (lambda x: lw.atan2(1, x), 0, [-1, 0, 2]),
        (lambda x: lw.logaddexp(x, 3), 3, [1 / 2, 1 / 4, 0, -1 / 8]),
        (lambda x: lw.logaddexp(x, 0), -800, [0, 0]),
        (lambda x: lw.logaddexp(x, -INF), 1, [1, 0]),
        (lambda x: lw.logaddexp2(x, x), -INF, [1, 0]),
        (lambda x: lw.logaddexp(lw.logaddexp(x, -INF), 2), -INF, [0, 0]),
    ],
)
def test_higher_derivatives_where_a_rule_changes_sides(function, at, derivatives):
    got = [derivative(function, at, order=n + 1) for n in range(len(derivatives))]
    assert got == pytest.approx(derivatives, rel=1e-14, abs=0)


@pytest.mark.parametrize("dtype", REALS, ids=str)
@pytest.mark.parametrize("bounds", [(0.1, None), (None, 0.1), (0.1, 0.7), (0.1, 0.1), (0.7, 0.1)])
def test_at_a_bound_of_clamp_the_slope_is_zero(bounds, dtype):
    low, high = (-INF if bounds[0] is None else bounds[0], INF if bounds[1] is None else bounds[1])
    for at in (-1, 0.1, 0.5, 0.7, 1):
        assert derivative(lambda x: lw.clamp(x, *bounds), at, dtype) == (low < at < high)
        # The whole gradient goes somewhere, so moving everything moves the result as much.
        x = [torch.tensor(t, dtype=dtype, requires_grad=True) for t in (at, low, high)]
        assert sum(slopes_of(lw.clamp(*x), x)) == 1


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_a_tie_of_maximum_or_minimum_is_shared(dtype):
    assert derivative(lambda x: lw.maximum(x, 0.1), 0.1, dtype) == 0.5
    assert derivative(lambda x: lw.minimum(0.1, x), 0.1, dtype) == 0.5


def test_a_scaled_loss_recovers_a_slope_that_f16_cannot_hold():
    x = torch.tensor(-20, dtype=torch.float16, requires_grad=True)
    lw.exp(x).backward(torch.tensor(2.0**15))
    assert Format(x.dtype).error(x.grad.item(), mp.exp(-20) * 2**15) <= 0.5


def main():
    """Prints each worst error, and fails if one is past its bound."""
    failed = False
    for name, dtype in itertools.product(sys.argv[1:] or SLOPES, REALS + COMPLEXES):
        if not (bound := bound_of(name, dtype)):
            continue
        exhaustive = dtype.itemsize == 2 and arity(name) == 1
        error, place, point = sweep(name, dtype, 20_000 if dtype.is_complex else 10**5, exhaustive)
        verdict = " PAST THE BOUND" * (error > bound)
        if not dtype.is_complex and (lost := lost_curvatures(name, arguments(name, dtype, 10_000))):
            verdict += f" SECOND DERIVATIVE LOST AT {lost[0]}"
        found = f"{math.ceil(error * 100) / 100 if error < INF else error} of {bound}"
        print(f"{name} {dtype}: {found}, in argument {place} at {point}{verdict}", flush=True)
        failed |= bool(verdict)
    return failed


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(main())
