"""Arrays of any dtype and layout, and how results are compared."""

import lanewise as lw
import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

INTEGERS = [np.dtype(name) for name in "u1 i1 u2 i2 u4 i4 u8 i8".split()]
REALS = [np.dtype(name) for name in ("f2", "f4", "f8")]
DTYPES = [np.dtype(bool), *INTEGERS, *REALS, np.dtype("c8"), np.dtype("c16")]
NUMBERS = st.sampled_from(
    [True, 0, 1, 2, -1, 3, 200, -200, 70000, 2**40, 2**63, 0.5, -2.0, 1e-3, 3.0, 1 - 2j]
)


def values(rng, dtype, count):
    if dtype.kind in "biu":
        small = rng.integers(-9 if dtype.kind == "i" else 0, 10, count)
        wide = rng.integers(0, 256, count * dtype.itemsize, np.uint8).view(dtype)
        return (
            small % 2 == 0
            if dtype.kind == "b"
            else np.where(rng.random(count) < 0.8, small.astype(dtype), wide)
        )
    x = rng.standard_normal(count) * rng.choice([0.5, 3], count)
    if dtype.kind == "c":
        return (x + 1j * rng.standard_normal(count)).astype(dtype)
    special = rng.choice([0.0, -0.0, 1, -1, 2.5, np.inf, -np.inf, np.nan], count)
    return np.where(rng.random(count) < 0.15, special, x).astype(dtype)


@st.composite
def arrays(draw, shape, dtype, backwards=True):
    """Permuted, stepped and reversed at random."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1 if backwards else 1])) for _ in shape]
    stored = [shape[axis] * abs(steps[axis]) for axis in order]
    whole = (
        values(rng, dtype, int(np.prod(stored)))
        .reshape(stored)
        .transpose(np.argsort(order).astype(int))
    )
    return whole[(..., *(slice(None, None, step) for step in steps))]


@st.composite
def operands(draw, count, dtypes=DTYPES, backwards=True):
    """They broadcast, and at least one is an array."""
    shapes = draw(
        hnp.mutually_broadcastable_shapes(
            num_shapes=count,
            min_side=draw(st.sampled_from([0, 1, 1, 2, 2])),
            max_side=6,
            max_dims=4,
        )
    )
    usual, array = draw(st.sampled_from(dtypes)), draw(st.integers(0, count - 1))
    dtype = st.sampled_from(dtypes) | st.just(usual)
    return [
        draw(
            NUMBERS
            if i != array and draw(st.integers(0, 3)) == 0
            else arrays(shape, draw(dtype), backwards)
        )
        for i, shape in enumerate(shapes.input_shapes)
    ]


def order_of(shape, strides):
    return [
        stride
        for length, stride in zip(shape, strides, strict=True)
        if length > 1 and 0 not in shape
    ]


def assert_close(got, expected, ulps):
    """The peers err by a few ULP themselves. The library's own tests hold it to its bounds."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if got.dtype.kind in "biu" or not ulps:
        np.testing.assert_array_equal(got, expected)
    else:
        finite = np.isfinite(expected) | (got.dtype.kind != "c")  # the peers do not keep to Annex G
        limits = np.finfo(got.dtype)
        np.testing.assert_allclose(
            got[finite],
            expected[finite],
            rtol=ulps * float(limits.eps),
            atol=ulps * float(limits.smallest_subnormal),
        )


def assert_same_bits(got, expected):
    assert type(got) is type(expected)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    nan = np.isnan(expected)
    assert (np.isnan(got) == nan).all()
    assert np.asarray(got)[~nan].tobytes() == np.asarray(expected)[~nan].tobytes()


def elementwise_names():
    """Of the package's functions that a star import gives."""
    return [name for name in lw.__all__ if type(getattr(lw, name)) is type(lw.sin)]
