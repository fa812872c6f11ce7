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
from drawing import elementwise_names
from true_slopes import (
    ANALYTIC,
    COMPLEX_SLOPES,
    F64_BOUNDS,
    INF,
    SLOPES,
    TERMS,
    VARIANTS,
    arity,
    difference,
    true_slopes,
)

REALS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
COMPLEXES = [torch.complex64, torch.complex128]
COMPLEX_BOUND = 8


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
    fmt = Format(dtype)

    def spread(low, high):
        return np.ldexp(rng.uniform(1, 2, count), rng.integers(low, high, count))

    def near(centres):
        return centres * (1 + spread(-fmt.digits - 2, -3) * rng.choice([-1, 1], count))

    ends = np.array([fmt.top, -fmt.bottom, fmt.top - 2])
    exponents = np.concatenate([ends, ends * math.log(2), ends * math.log(2) / 2])
    edges = [0.5, 1, 1, 1, 1.4303, 1.4616321449683623, 2.0**-10, 64, 2.0**30, 2.0**60]
    whole = np.floor(spread(0, 12))
    kinds = [
        spread(fmt.bottom, fmt.top),
        spread(fmt.bottom, fmt.bottom + fmt.digits + 4),
        spread(fmt.top - 3, fmt.top),
        spread(-fmt.digits - 4, fmt.digits + 8),
        spread(-4, 5),
        rng.uniform(0, 1, count),
        rng.uniform(0, -fmt.bottom, count),
        rng.choice(exponents, count) + rng.uniform(-3, 3, count),
        near(np.sqrt(rng.choice(exponents, count))),
        near(rng.choice(edges, count)),
        near(whole * rng.choice([0.5, math.pi / 2], count)),
        near(np.sqrt(whole)),
        rng.integers(0, 9, count) / 2,
    ]
    sizes = np.minimum(np.choose(rng.integers(0, len(kinds), count), kinds), fmt.largest)
    return torch.tensor(sizes * rng.choice([-1, 1], count)).to(dtype)


def arguments(name, dtype, count):
    """Seeded. Many of the last argument are chosen to put the result near an end of the range."""
    rng, fmt = np.random.default_rng(list(name.encode())), Format(dtype)
    x = [aimed(rng, dtype, count) for _ in range(arity(name))]
    if len(x) == 1:
        ends = [0.0, -0.0, 1, -1, 2.0**fmt.bottom, fmt.largest, -fmt.largest, INF, -INF]
        return [torch.cat([torch.tensor(ends, dtype=torch.float64).to(dtype), *x])]
    reach = rng.choice([fmt.bottom, fmt.top - 8], count) + rng.uniform(-12, 36, count)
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
    own, *parameters = VARIANTS.get(name, [name])

    def function(*x):
        return getattr(lw, own)(*x, *parameters)

    defined = ~function(*x).isnan()
    x = [a[defined].requires_grad_() for a in x]
    return x, slopes_of(function(*x), x)


def rows(tensors):
    return zip(*(t.tolist() for t in tensors), strict=True)


def worst_error(name, x):
    """With the place of the argument, and the point."""
    fmt, judged, worst = Format(x[0].dtype), 0, (0.0, 0, ())
    terms = TERMS.get(name) if fmt.digits > 11 else None
    x, slopes = differentiate(name, x)
    for point, gots in zip(rows(x), rows(slopes), strict=True):
        exact = [mp.mpfr(a) for a in point]
        least = terms(*exact) if terms else 0
        for place, (got, true) in enumerate(zip(gots, true_slopes(name, exact), strict=True)):
            at_a_pole = len(x) > 1 and 0 in point and mp.is_infinite(true)
            if not mp.is_nan(true) and not at_a_pole:
                judged += 1
                worst = max(worst, (fmt.error(got, true, least), place, point))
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
    fmt, judged, worst = Format(x[0].dtype), 0, (0.0, 0, ())
    formula = COMPLEX_SLOPES.get(name, SLOPES[name])
    x, slopes = differentiate(name, x)
    for point, gots, y in zip(rows(x), rows(slopes), getattr(lw, name)(*x).tolist(), strict=True):
        if 0 in point or not mp.is_finite(mp.mpc(y)):
            continue
        exact = [mp.mpc(a) for a in point]
        if name == "power" and abs(exact[1] * mp.log(exact[0])) > fmt.top / 2:
            continue  # past the promise of the function itself
        trues = formula(*exact)
        for place, true in enumerate(trues if isinstance(trues, tuple) else (trues,)):
            true, got = mp.mpc(true), gots[place].conjugate()
            if abs(true) < fmt.largest / 2:
                judged += 1
                pairs = (got.real, true.real), (got.imag, true.imag)
                error = max(fmt.error(*pair, abs(true)) for pair in pairs)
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
    fmt, lost = Format(x[0].dtype), []
    x, slopes = differentiate(name, x)
    curvatures = [c for slope in slopes for c in slopes_of(slope, x)]
    suspect = ~torch.stack(curvatures).isfinite().all(0) & torch.stack(x).isfinite().all(0)
    if name == "atan_grad" and x[1].dtype == torch.float64:
        suspect &= x[1].abs() < fmt.largest / 4  # terms that are a few times dy cancel
    for point in rows([a[suspect] for a in x]):
        firsts = true_slopes(name, [mp.mpfr(a) for a in point])
        if all(abs(t) < (fmt.largest if len(x) > 1 else INF) for t in firsts):
            seconds = itertools.chain(*true_curvatures(name, point))
            if all(abs(t) < fmt.largest for t in seconds):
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
    for function in (getattr(lw, name) for name in [*elementwise_names(), "complex"]):
        parameters = inspect.signature(function).parameters
        if "out" in parameters and function not in (lw.astype, lw.where):
            count = sum(p.default is p.empty for p in parameters.values())
            with contextlib.suppress(TypeError):  # it takes no floats
                if function(*[torch.ones(1, requires_grad=True)] * count).requires_grad:
                    differentiable.add(function)
    assert differentiable == {getattr(lw, name) for name in SLOPES.keys() - VARIANTS.keys()}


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


def test_the_second_derivative_of_cbrt_is_finite_just_below_overflow():
    assert not lost_curvatures("cbrt", [torch.tensor([-3.44e-24, 3.44e-24])])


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


@pytest.mark.parametrize("dtype", REALS, ids=str)
def test_the_slope_of_ldexp_is_its_power_of_two(dtype):
    x = torch.ones(3, dtype=dtype, requires_grad=True)
    lw.ldexp(x, torch.tensor([-20, 0, 15])).backward(torch.full_like(x, 1.5))
    assert x.grad.tolist() == [1.5 * 2**-20, 1.5, 1.5 * 2**15]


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
