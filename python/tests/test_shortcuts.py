"""What the CPU does in special ways: small powers, one divisor, channels, and broadcasts."""

import decimal
from fractions import Fraction

import lanewise as lw
import numpy as np
import pytest

SMALL_EXPONENTS = [half / 2 for half in range(-32, 33)]
INTEGERS = "int8 uint8 int16 uint16 int32 uint32 int64 uint64".split()


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)
    zeros = wanted == 0
    assert got[zeros].tobytes() == wanted[zeros].tobytes()


def bases_for(exponent, dtype):
    """Ordinary blocks, then powers over the whole range and past it, then special values."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    reach = min(1.2 * info.maxexp / max(abs(exponent), 0.5), info.maxexp - 1)
    specials = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal]
    parts = [
        rng.uniform(0.25, 4, 128),
        rng.uniform(-4, 4, 128),
        np.exp2(rng.uniform(-reach, reach, 128)),
        *(np.tile([special, 1.5], 32) for special in specials),
        rng.uniform(0, 1, 7),
    ]
    return np.concatenate(parts).astype(dtype)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_power_has_the_same_bits_however_its_exponent_is_given(dtype):
    exponents = np.array([*SMALL_EXPONENTS, 0.25, 16.5], dtype)
    x = np.stack([bases_for(float(y), dtype) for y in exponents])
    alone = np.stack([lw.power(row, y) for row, y in zip(x, exponents, strict=True)])
    spread = np.repeat(exponents[:, None], x.shape[1], axis=1)
    assert_same(lw.power(x, spread), alone)
    assert_same(lw.power(x.T.copy(), spread.T.copy()).T, alone)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_small_powers_are_within_one_ulp(dtype):
    context = decimal.Context(prec=40)
    for y in SMALL_EXPONENTS:
        x = bases_for(y, dtype)
        got = lw.power(x, y)
        with np.errstate(all="ignore"):
            rough = np.power(x, np.full_like(x, y))
        ordinary = np.isfinite(rough) & np.isfinite(x) & (x != 0)
        assert_same(got[~ordinary], rough[~ordinary])
        for base, power in dict(zip(x[ordinary], got[ordinary], strict=True)).items():
            factor = decimal.Decimal(float(base))
            true = (
                context.power(context.sqrt(factor), int(2 * y))
                if y % 1
                else context.power(factor, int(y))
            )
            error = abs(Fraction(float(power)) - Fraction(true))
            ulp = np.spacing(min(abs(power), np.finfo(dtype).max / 1.5))
            assert error < Fraction(float(ulp)), (base, y)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_division_by_every_power_of_two(dtype):
    info, x = np.finfo(dtype), np.tile(bases_for(1, dtype), 2)
    sizes = np.ldexp(np.ones(1, dtype), np.arange(info.minexp - info.nmant, info.maxexp))
    divisors = np.concatenate([sizes, -sizes, np.array([0, np.inf, 3], dtype)])[:, None]
    with np.errstate(all="ignore"):
        for program in (lambda a, b: a / b * 3, lambda a, b: -a / b):
            assert_same(lw.fuse(program)(x, divisors), program(x, divisors))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_division_by_one_integer(dtype):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    near_powers = [s * 2**k + d for k in range(65) for s in (1, -1) for d in (-1, 0, 1)]
    edges = np.array(
        [n for n in [*near_powers, *range(-128, 256)] if info.min <= n <= info.max], dtype
    )
    drawn = rng.integers(info.min, info.max, 200, dtype, endpoint=True)
    a = np.concatenate([edges, drawn])
    for b in np.unique(np.concatenate([edges, drawn[:20], drawn[:20] >> (info.bits // 2)])):
        with np.errstate(all="ignore"):
            assert_same(lw.floor_divide(a, b), a // b)
            assert_same(lw.remainder(a, b), a % b)
            assert_same(lw.fmod(a, b), np.fmod(a, b))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("channels", [2, 3, 4, 5, 8, 11, 16, 33])
def test_channels(dtype, channels):
    rng = np.random.default_rng(0)
    for count in (1, 9, 70, 3001):
        pixels = rng.integers(0, 10, (count, channels)).astype(dtype)
        planes, last = pixels.T.copy(), pixels[:, -1]
        assert_same(lw.add(last, planes[0]), last + planes[0])
        assert_same(lw.add(pixels, last[:, None]), pixels + last[:, None])
        assert_same(lw.add(pixels, planes[0][:, None]), pixels + planes[0][:, None])
        assert_same(lw.add(planes, pixels.T, out=np.empty_like(planes)), 2 * planes)
        assert_same(lw.add(pixels, planes.T, out=np.empty_like(pixels)), 2 * pixels)


@pytest.mark.parametrize(
    "shape", [(7, 700, 5), (700, 7, 5), (300, 40, 16), (90, 300, 8), (9, 70, 40), (3, 200, 300)]
)
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_reductions_of_all_pairs(shape, axis):
    """Small whole numbers, whose sums are exact in any order."""

    def program(a, b, weights):
        terms = (a[:, None, :] - b[None, :, :]) * weights[:, :, None]
        return terms.sum(axis), terms.argmax(axis), terms - terms.max(axis, keepdims=True)

    def distances(a, b, _):
        return (((a[:, None, :] - b[None, :, :]) ** 2).sum(axis),)

    rng = np.random.default_rng(0)
    m, n, d = shape
    arguments = [rng.integers(1, 50, size).astype(float) for size in ((m, d), (n, d), (m, n))]
    for f in (program, distances):
        for got, wanted in zip(lw.fuse(f)(*arguments), f(*arguments), strict=True):
            np.testing.assert_array_equal(got, wanted, strict=True)
