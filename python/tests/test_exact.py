"""On NumPy's arrays an exact function gives what NumPy's of that name gives, in every corner."""

import lanewise as lw
import numpy as np
import pytest
from drawing import assert_same_bits

NAMES = (
    "absolute add bitwise_and bitwise_or bitwise_xor ceil clip conjugate divide equal floor "
    "floor_divide fmod gcd greater greater_equal imag invert isclose isfinite isinf isnan isneginf "
    "isposinf left_shift less less_equal logical_and logical_not logical_or logical_xor maximum "
    "minimum multiply nan_to_num negative not_equal real reciprocal remainder right_shift rint "
    "round sign signbit sqrt square subtract trunc where"
).split()


def corners(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        top, bits = np.iinfo(dtype), 8 * dtype.itemsize
        small = np.array([0, 1, 2, 3, 6, -1, -2, -3, -6, bits - 1, bits]).astype(dtype)
        return np.concatenate([small, np.array([top.min, top.min + 1, top.max], dtype)])
    limits = np.finfo(dtype)
    sizes = [0, 0.1, 0.5, 1, 1.5, 2.5, 3, 6, limits.smallest_subnormal, limits.max, np.inf]
    return np.array([*sizes, *(-float(x) for x in sizes), np.nan], dtype)


@pytest.mark.parametrize("name", NAMES)
def test_every_pair_of_corners(name):
    ours, theirs, compared = getattr(lw, name), getattr(np, name), 0
    arity = getattr(theirs, "nin", {"clip": 3, "where": 3, "isclose": 2}.get(name, 1))
    for dtype in map(np.dtype, "?bBhHiIlLefd"):
        x = np.meshgrid(*[corners(dtype)] * arity)
        try:
            expected = theirs(*x)
        except TypeError:
            continue
        got = ours(*x)
        if name in ("maximum", "minimum", "clip") and dtype.kind == "f":
            got, expected = got + 0, expected + 0  # NumPy's choice of zero depends on the processor
        if name == "reciprocal" and dtype.kind != "f":  # as does its 1 / 0
            got, expected = got[x[0] != 0], expected[x[0] != 0]
        assert_same_bits(got, expected)
        compared += 1
    assert compared


def test_pythons_ints_compare_exactly():
    numbers = [0, 1, -1, 2**63 - 1, 2**63, 2**64, 2**64 + 1, -(2**63) - 1, 10**30]
    for a in numbers:
        assert [lw.less(a, b) for b in numbers] == [a < b for b in numbers]
        assert [lw.equal(a, b) for b in numbers] == [a == b for b in numbers]
