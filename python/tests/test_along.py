"""Reductions, scans and norms, called directly."""

import builtins
import math
import pickle
from fractions import Fraction

import array_api_strict
import lanewise as lw
import mpmath
import numpy as np
import pandas as pd
import pytest
import torch
import xarray
from drawing import DTYPES, arrays, assert_same_bits, order_of
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

IN_NUMPY = "sum mean prod max min argmax argmin any all var std cumsum cumprod".split()
REDUCTIONS = [*IN_NUMPY[:-2], "logsumexp", "vector_norm"]
ALONG_AN_AXIS = [*REDUCTIONS, "cumsum", "cumprod", "softmax", "log_softmax"]
ORDERED = "max min argmax argmin logsumexp softmax log_softmax".split()


def ulps(got, true):
    """Of a float, from a Fraction or one of mpmath's numbers."""
    with mpmath.workprec(300):
        if isinstance(true, Fraction):
            true = mpmath.mpf(true.numerator) / true.denominator
        return abs(float(got) - true) / float(np.spacing(abs(got.dtype.type(float(true)))))


@pytest.mark.parametrize("name", IN_NUMPY)
def test_dtypes_shapes_and_orders_are_numpys(name):
    whole = np.random.default_rng(0).integers(0, 3, (3, 2, 4))
    takes_one = name.startswith(("arg", "cum"))
    for dtype in DTYPES:
        if dtype.kind == "c" and name in ORDERED:
            continue
        for x in (whole.astype(dtype), whole.astype(dtype).transpose(2, 0, 1)):
            for axis in (None, 0, -1, *([] if takes_one else [(2, 0), ()])):
                for more in ({},) if name.startswith("cum") else ({}, {"keepdims": True}):
                    got, expected = (getattr(xp, name)(x, axis, **more) for xp in (lw, np))
                    assert type(got) is type(expected)
                    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
                    assert order_of(got.shape, got.strides) == order_of(got.shape, expected.strides)
                    np.testing.assert_allclose(got, expected, rtol=4e-3 * (got.dtype.kind in "fc"))


def test_dtypes_are_pytorchs():
    for dtype in (torch.bool, torch.uint8, torch.int32, torch.bfloat16, torch.float64):
        x = torch.tensor([[1, 0, 2], [3, 1, 1]]).to(dtype)
        for name in "sum prod any all cumsum cumprod logsumexp".split():
            torch.testing.assert_close(getattr(lw, name)(x, 1), getattr(torch, name)(x, 1))
        torch.testing.assert_close(lw.max(x), x.max())
        floats = x if dtype.is_floating_point else x.float()
        torch.testing.assert_close(lw.mean(x, 0), floats.mean(0))
        torch.testing.assert_close(lw.argmin(x, 1), floats.argmin(1))
        torch.testing.assert_close(lw.var(x, 1, correction=1), floats.var(1))
        torch.testing.assert_close(lw.softmax(x.T), floats.T.softmax(-1))
    assert lw.softmax(x.T).stride() == x.T.stride()


def test_other_producers_get_their_own_arrays():
    x = array_api_strict.asarray([[1, 2], [3, 5]], dtype=array_api_strict.int8)
    total = lw.sum(x, axis=0)
    assert type(total) is type(x) and total.dtype == array_api_strict.int64
    assert np.from_dlpack(total).tolist() == [4, 7]
    assert float(lw.mean(x)) == 2.75


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_sums_are_as_if_rounded_once(dtype):
    rng = np.random.default_rng(1)
    large = (rng.standard_normal(300) * (30 if dtype == np.float16 else 1e4)).astype(dtype)
    x = rng.permutation(np.concatenate([large, -large, rng.random(177).astype(dtype)]))
    running = np.cumsum([Fraction(float(t)) for t in x])
    assert ulps(lw.sum(x), running[-1]) < 0.51
    assert ulps(lw.mean(x), running[-1] / len(x)) < 0.51
    assert max(map(ulps, lw.cumsum(x), running)) < 0.51


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_others_are_within_their_bounds(dtype):
    rng = np.random.default_rng(2)
    x, w, b = (rng.standard_normal((3, 67)) * [[5], [1], [1]] + [[100], [0], [0]]).astype(dtype)
    with mpmath.workprec(200):
        exact = [mpmath.mpf(float(t)) for t in x]
        mean, total = sum(exact) / 67, sum(map(mpmath.exp, exact))
        squares = sum((t - mean) ** 2 for t in exact)
        pairs = [
            (lw.var(x), squares / 67),
            (lw.std(x, ddof=1), mpmath.sqrt(squares / 66)),
            (lw.logsumexp(x), mpmath.log(total)),
            *((lw.vector_norm(x, ord=p), mpmath.norm(exact, p)) for p in (1, 2, 3, math.inf)),
            *zip(lw.softmax(x), (mpmath.exp(t) / total for t in exact), strict=True),
            *zip(lw.log_softmax(x), (t - mpmath.log(total) for t in exact), strict=True),
        ]
        assert max(ulps(*pair) for pair in pairs) <= 4
        root = mpmath.sqrt(sum(t * t for t in exact) / 67 + 0.5)
        scaled = (t / root * float(s) for t, s in zip(exact, w, strict=True))
        assert max(map(ulps, lw.rms_norm(x, w, 0.5), scaled)) <= 4
        for got, t, s, shift in zip(lw.layer_norm(x, w, b), exact, w, b, strict=True):
            term = (t - mean) / mpmath.sqrt(squares / 67 + 1e-5) * float(s)
            largest = dtype(max(abs(float(term)), abs(shift), abs(got)))
            assert abs(float(got) - (term + float(shift))) <= 4 * float(np.spacing(largest))


def test_a_sum_does_not_stop_growing():
    ones = np.broadcast_to(np.ones(2, np.float32), (20_000_000, 2))
    assert lw.mean(ones, axis=0).tolist() == [1, 1]
    assert lw.cumsum(np.ones(4096, np.float16))[-1] == 4096
    assert lw.mean(np.ones(100_000, np.float16)) == 1


def test_nothing_cancels_or_overflows_early():
    assert lw.var(np.float32(10000 + np.arange(16) / 1024)) == 21.25 / 2**20
    for scale in (1e20, 1e-30):
        assert ulps(lw.vector_norm(np.float32([3 * scale, 4 * scale])), 5 * scale) <= 4
    assert lw.logsumexp([-np.inf, -np.inf]) == -np.inf and lw.logsumexp([np.inf] * 2) == np.inf
    assert lw.logsumexp(np.float32([1000, 1000])) == np.float32(1000.69318)


def test_the_first_extreme_wins():
    x = np.zeros(100_000)
    x[[5, 16, 50001, 99999]] = 7
    assert lw.argmax(x) == lw.argmin(-x) == 5
    x[70000] = np.nan
    assert lw.argmax(x) == 70000 and np.isnan(lw.max(x))


def test_nothing_to_reduce():
    x = np.empty((2, 0))
    for name, value in {"sum": 0, "prod": 1, "mean": np.nan, "logsumexp": -np.inf}.items():
        np.testing.assert_array_equal(getattr(lw, name)(x, axis=1), [value] * 2)
    assert lw.max(x, axis=0).shape == (0,) and lw.softmax(x).shape == (2, 0)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_a_refusal_names_the_axis_and_writes_nothing(convert):
    x, out = convert(np.ones((2, 3))), convert(np.full(2, 7.0))
    lw.sum(x, 1, out=convert(np.zeros(2)))
    for function, given_, axis, error, text in [
        (lw.sum, x, 2, np.exceptions.AxisError, "lanewise.sum: axis 2 is out of bounds"),
        (lw.sum, x[0], 1, np.exceptions.AxisError, "axis 1 is out of bounds"),
        (lw.softmax, x, -3, IndexError, "axis -3"),
        (lw.mean, x, (1, -1), ValueError, "names axis 1 twice"),
        (lw.max, x[:, :0], 1, ValueError, "axis 1 of shape .* has length 0"),
        (lw.sum, x, None, ValueError, "out has shape"),
        (lw.sum, x, 1.0, TypeError, "axis is 1.0"),
        (lw.sum, x, True, TypeError, "axis is True"),
        (lw.cumsum, x, (0, 1), TypeError, "accepted: an int"),
        (lw.sum, x, x, TypeError, "axis is an array"),
        (lw.max, x * 1j, 1, TypeError, "x has dtype"),
    ]:
        for _ in range(2):
            with pytest.raises(error, match=text):
                function(given_, axis, out=out)
    assert out.tolist() == [7, 7]


def test_options_are_never_stale():
    x = np.arange(24.0).reshape(2, 3, 4)
    for _ in range(2):
        axes = [0]
        for axis in (1, 2):
            axes.append(axis)
            assert lw.sum(x, axes).tolist() == lw.sum(x, tuple(axes)).tolist()
            assert lw.sum(x, axes).tolist() == x.sum(tuple(axes)).tolist()
        for k in (0, 1, np.int64(2), -1):
            assert (
                lw.sum(x, k, keepdims=k == 1).tolist() == x.sum(k, keepdims=bool(k == 1)).tolist()
            )
            assert lw.var([1, 3, 5], ddof=k) == 8 / (3 - k)
            assert lw.sum(x[0, 0], 0) == 6


def test_dtype_and_out():
    assert lw.sum([1.5, 1.5], dtype=np.int8) == np.int8(2)
    assert lw.sum(np.int64([2**62] * 4), dtype=float) == 2.0**64
    assert lw.mean(np.int64([2**62] * 4)) == 2.0**62
    assert lw.cumsum(torch.ones(2), 0, dtype=torch.float64).dtype == torch.float64
    out = np.zeros(())
    assert lw.sum(np.float32([1, 2**-30]), out=out) is out and out == 1 + 2**-30
    with pytest.raises(TypeError, match="cannot go into"):
        lw.mean([1, 2], out=np.zeros((), int))
    with pytest.raises(TypeError, match="dtype is int64"):
        lw.mean([1, 2], dtype=int)
    with pytest.raises(TypeError, match="x is complex"):
        lw.var([1j, 2], dtype=float)
    with pytest.raises(TypeError, match="accepted: a dtype"):
        lw.sum([1.5], dtype=3)
    x = np.arange(9.0).reshape(3, 3)
    expected = x.cumsum(0)
    assert (lw.cumsum(x, 0, out=x.T) == expected).all()
    expected = x.sum(0)
    assert (lw.sum(x, 0, out=x[:, 1]) == expected).all()


def test_what_has_rules_of_its_own_is_refused():
    x = np.array([1, np.nan, 2])
    for container in (np.ma.masked_invalid(x), pd.Series(x), xarray.DataArray(x)):
        for function in (lw.sum, lw.softmax, lw.fuse(lambda x: lw.mean(x * 2))):
            with pytest.raises(TypeError, match="use its own method"):
                function(container)
    assert lw.fuse(lambda x: np.sum(x * 2) + x.mean())(pd.Series(x)) == 7.5


def test_a_star_import_leaves_the_builtins_alone():
    assert "softmax" in lw.__all__ and not set(lw.__all__) & set(dir(builtins))
    assert pickle.loads(pickle.dumps(lw.sum)) is lw.sum


@settings(max_examples=300)
@given(st.data())
def test_layout_and_batch_change_no_bit(data):
    name = data.draw(st.sampled_from(ALONG_AN_AXIS))
    shape = [*data.draw(hnp.array_shapes(max_dims=2, max_side=5))]
    axis = data.draw(st.integers(0, len(shape)))
    shape.insert(axis, data.draw(st.sampled_from([1, 2, 7, 16, 65, 300, 2500])))
    dtypes = [d for d in DTYPES if d.kind != "c" or name not in ORDERED]
    x = data.draw(arrays(shape, data.draw(st.sampled_from(dtypes))))
    if x.dtype.kind == "f" and data.draw(st.booleans()):
        x[~np.isfinite(x)] = 0.75
    function = getattr(lw, name)
    whole = function(x, axis)
    assert_same_bits(function(x.copy(), axis), whole)
    rows = np.moveaxis(x, axis, -1)
    results = whole if name in REDUCTIONS else np.moveaxis(whole, axis, -1)
    place = tuple(data.draw(st.integers(0, length - 1)) for length in rows.shape[:-1])
    assert_same_bits(function(rows[place].copy(), 0), results[place])
