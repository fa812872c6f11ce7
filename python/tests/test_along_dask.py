"""Reductions, scans and norms of Dask's arrays."""

import math
import tracemalloc
from functools import partial

import dask
import dask.array as da
import lanewise as lw
import numpy as np
import pytest
from drawing import assert_same_bits
from test_along import ALONG_AN_AXIS, REDUCTIONS

CHUNKS = ((2, 0, 3), (4, 1, 2), (3, 3))
WEIGHT = np.arange(6.0)
CALLS = {
    **{name: partial(getattr(lw, name), axis=1) for name in ALONG_AN_AXIS},
    **{f"{name} of all": getattr(lw, name) for name in (*REDUCTIONS, "cumsum")},
    "kept": partial(lw.var, axis=(-1, 0), keepdims=True, ddof=1),
    "dtype": partial(lw.sum, axis=0, dtype=np.int8),
    **{f"norm {p}": partial(lw.vector_norm, axis=0, ord=p) for p in (0, 3, -math.inf)},
    "layer_norm": partial(lw.layer_norm, weight=WEIGHT, bias=2),
    "rms_norm": lambda x: lw.rms_norm(x, x[0, 0]),
}


@pytest.fixture(autouse=True)
def on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def in_pieces():
    return dask.config.set({"array.chunk-size": 1})


@pytest.mark.parametrize("name", CALLS)
def test_chunks_change_no_bit_of_rows_that_fit(name):
    x = np.random.default_rng(0).standard_normal((5, 7, 6))
    lazy = CALLS[name](da.from_array(x, CHUNKS))
    expected = CALLS[name](x)
    assert (type(lazy), lazy.dtype, lazy.shape) == (da.Array, expected.dtype, expected.shape)
    assert_same_bits(np.asarray(lazy), np.asarray(expected))


@pytest.mark.parametrize("name", CALLS)
def test_rows_in_pieces(name):
    rng = np.random.default_rng(1)
    special = rng.integers(-3, 4, (5, 7, 6)).astype(np.float32)
    special[0, :4, 0], special[1, 5, 1], special[2, 6, 2] = -np.inf, np.inf, np.nan
    for x in (1e9 + rng.standard_normal((5, 7, 6)), special, rng.integers(-3, 4, (5, 7, 6))):
        with in_pieces():
            lazy = CALLS[name](da.from_array(x, CHUNKS))
        got, expected = lazy.compute(), CALLS[name](x)
        assert (lazy.dtype, got.dtype, got.shape) == (expected.dtype,) * 2 + (expected.shape,)
        error = 8 * np.finfo(got.dtype).eps if got.dtype.kind == "f" else 0
        np.testing.assert_allclose(got, expected, rtol=error, atol=error)


def test_a_result_with_no_axes_is_a_scalar():
    x = da.arange(6.0, chunks=2)
    with in_pieces():
        lazy = [lw.sum(x), lw.argmax(x, 0)]
    lazy.append(lw.max(x))
    expected = dask.compute(x.sum(), x.argmax(0), x.max())
    assert [(type(y), y) for y in dask.compute(*lazy)] == [(type(y), y) for y in expected]


def test_a_sum_in_pieces_survives_cancellation():
    rng = np.random.default_rng(2)
    large = rng.standard_normal(200) * 1e9
    x = rng.permutation([*large, *-large, *rng.random(100)])
    with in_pieces():
        assert lw.sum(da.from_array(x, 13)).compute() == math.fsum(x)


@pytest.mark.parametrize("function", [lw.var, lw.cumsum, lw.softmax])
def test_memory_is_bounded(function):
    with dask.config.set({"array.chunk-size": "256KiB"}):
        x = da.random.default_rng(0).random(48 << 15, chunks=1 << 15)
        lazy = function(x).max()
    tracemalloc.start()
    lazy.compute()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 3


def test_it_is_lazy_and_refuses_at_once():
    x = da.from_delayed(dask.delayed(pytest.fail)("computed"), (4, 3), float).rechunk(2)
    assert lw.fuse(lambda x: x - lw.logsumexp(x * 2, 0))(x).shape == (4, 3)
    with pytest.raises(np.exceptions.AxisError, match="axis 2"):
        lw.sum(x, 2)
    with pytest.raises(ValueError, match="length 0"):
        lw.max(x[:0], 0)
    with pytest.raises(ValueError, match="unknown size"):
        lw.mean(x[x > 0])
    with pytest.raises(TypeError, match="out goes only"):
        lw.sum(x, 0, out=np.zeros(3))
