"""lanewise.Generator, and what cases_random.py leaves: long streams, and the distributions."""

import copy
import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_float

import lanewise as lw
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import torch
from philox import Stream, philox
from scipy import stats

from aclnn import INNER_NULLPTR, INVALID, Refused, Scalar, View, blank, call, check, lib

N = 3 << 18
UNLIKELY = 1e-4  # the seeds are fixed, so a test that passes always does


@pytest.fixture(params=[0, 1])
def mode(request):
    lib.aclFinalize()
    check(lib.aclInit(None) or lib.aclrtSetDevice(0) or lib.aclnnSetPytorchRandom(request.param))
    yield request.param
    check(lib.aclnnSetPytorchRandom(0))


def filled(name, *parameters, n=N, dtype=torch.float32):
    out = View(blank([n], dtype))
    call(name, out, *parameters, 1234, 8)
    return out.read().double().numpy()


def assert_counts(counts, shares):
    expected = np.asarray(shares) / np.sum(shares) * np.sum(counts)
    assert stats.chisquare(counts, expected).pvalue > UNLIKELY


def assert_follows(x, distribution):
    """In bins that halve towards each end, down to those that expect a few draws."""
    tail = 2.0 ** np.arange(3 - int(math.log2(len(x))), -5)
    shares = np.concatenate([[0], tail, np.arange(1, 32) / 32, 1 - tail[::-1], [1]])
    assert_counts(np.histogram(distribution.cdf(x), shares)[0], np.diff(shares))
    for lag in 1, 2, 4:
        assert abs(np.corrcoef(x[lag:] ** 2, x[:-lag] ** 2)[0, 1]) < 4.5 / math.sqrt(len(x))


def test_the_model_gives_the_known_answer():
    words = philox(0x85A308D3243F6A88, 0x0370734413198A2E, 0x299F31D0A4093822)
    assert words.tolist() == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


def test_the_mode_is_0_or_1(mode):
    assert lib.aclnnSetPytorchRandom(2) == INVALID
    assert b"pytorchRandom is 2" in lib.aclGetRecentErrMsg()
    assert lib.aclnnGetPytorchRandom() == mode


def test_the_same_call_follows_a_change_of_mode(mode):
    for now in mode, 1 - mode, 1 - mode, mode:
        check(lib.aclnnSetPytorchRandom(now))
        stream = Stream(9, 1234, 8, now)
        expected = stream.positive_unit() if now else stream.low_bits(23)
        assert np.array_equal(filled("InplaceUniform", 0.0, 1.0, n=9), expected)


def test_long_streams_and_their_distributions(mode):
    """Mode 1 then has several counters for each thread."""
    stream = Stream(N, 1234, 8, mode)
    x = filled("InplaceUniform", 0.0, 1.0)
    assert np.array_equal(x, stream.positive_unit() % 1 if mode else stream.low_bits(23))
    assert_follows(x, stats.uniform)
    z = filled("InplaceNormal", c_float(0), c_float(1))
    np.testing.assert_allclose(z, stream.normal(coarse=not mode), rtol=3 * 2**-23)
    assert_follows(z, stats.norm)
    wide = filled("InplaceRandom", -5, 1 << 40, dtype=torch.int64)
    assert np.array_equal(wide + 5, Stream(N, 1234, 8, mode, wide=True).own % (2**40 + 5))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_a_uniform_number_stays_below_its_bound(mode, dtype):
    x = filled("InplaceUniform", 0.0, 1.0, n=1 << 16, dtype=dtype)
    assert x.min() >= 0 and 0.99 < x.max() < 1
    step = 4 * torch.finfo(dtype).eps
    x = filled("InplaceUniform", 4.0, 4 + 2 * step, n=1000, dtype=dtype)
    assert set(x) == {4, 4 + step}
    x = filled("InplaceUniform", -1e300, 1e300, n=1000, dtype=dtype) / torch.finfo(dtype).max
    assert -1 <= x.min() < -0.9 and 0.9 < x.max() < 1


@pytest.mark.parametrize("start, end", [(0, 10), (-7, 3), (1 << 30, (1 << 30) + 10)])
def test_integers_are_even(mode, start, end):
    x = filled("InplaceRandom", start, end, n=100000, dtype=torch.int32)
    assert_counts(np.bincount((x - start).astype(int)), [1] * 10)


@pytest.mark.parametrize("start, end", [(2049, 2060), (-2059, -2048), (60001, 70000), (4097, 4120)])
def test_integers_do_not_round_out_of_their_range(mode, start, end):
    x = filled("InplaceRandom", start, end, n=5000, dtype=torch.float16)
    assert start <= x.min() < x.max() < end


@pytest.mark.parametrize("mode", [0], indirect=True)
def test_other_distributions(mode):
    assert_follows(filled("SimThreadExponential", N, 2.0), stats.expon(scale=0.5))
    for p in 0.3, 1e-4:
        ones = filled("InplaceBernoulli", Scalar(p), dtype=torch.bool).sum()
        assert_counts([ones, N - ones], [p, 1 - p])

    weights = torch.tensor([1.0, 0, 2, 5])
    out = View(blank([100000], torch.int64))
    call("Multinomial", View(weights), 100000, True, 1, 0, out)
    assert_counts(np.delete(out.read().bincount().numpy(), 1), [1, 2, 5])
    assert 1 not in out.read()
    out = View(blank([30000, 2], torch.int64))
    call("Multinomial", View(weights.expand(30000, 4)), 2, False, 1, 0, out)
    pairs, counts = out.read().unique(dim=0, return_counts=True)
    first, second = weights.double()[pairs].T
    assert len(pairs) == 6
    assert_counts(counts.numpy(), (first * second / (8 - first)).numpy())

    out = View(blank([100000], torch.int64))
    call("Randperm", 100000, 1, 0, out)
    order = out.read().numpy()
    assert np.array_equal(np.sort(order), np.arange(100000))
    assert_counts(np.bincount(np.arange(100000) // 10000 * 10 + order // 10000), [1] * 100)


@pytest.mark.parametrize("mode", [0], indirect=True)
def test_unsound_weights_give_indices_in_range(mode):
    weights = View(torch.tensor([[0.0, 0, 0], [math.nan, 1, 1], [-1, -2, 1], [math.inf, 1, 1]]))
    for replaces in False, True:
        out = View(blank([4, 3], torch.int64))
        call("Multinomial", weights, 3, replaces, 1, 0, out)
        assert set(out.read().flatten().tolist()) <= {0, 1, 2}


@pytest.mark.parametrize("mode", [0], indirect=True)
def test_calls_that_write_nothing_or_fail_late(mode):
    x, nothing = View(torch.ones(3)), View(torch.ones(0))
    call("InplaceBernoulliTensor", x, nothing, 0, 0)
    call("DropoutDoMask", View(torch.zeros(3)), View(blank([0], torch.uint8)), 0.5, x)
    assert x.is_untouched()
    seed = View(torch.ones(1, dtype=torch.int32))
    with pytest.raises(Refused, match="seedTensor has dtype INT32") as refusal:
        call("InplaceRandomTensor", x, 0, 1, seed, seed, 0)
    assert refusal.value.status == INNER_NULLPTR


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_generator_follows_its_stream(dtype):
    g, wide = lw.Generator(2**64 - 3, 5), dtype is np.float64
    x, z = g.random((4, N // 4), dtype), g.standard_normal(N, dtype)
    assert (x.dtype, x.shape, z.dtype, g.offset) == (dtype, (4, N // 4), dtype, 7)
    assert np.array_equal(x.ravel(), Stream(N, g.seed, 5, wide=wide).unit())
    expected = Stream(N, g.seed, 6, wide=wide).normal()
    np.testing.assert_allclose(z, expected, rtol=4 * np.finfo(dtype).eps)
    assert_follows(x.ravel(), stats.uniform)
    assert_follows(z, stats.norm)


def test_the_far_tails_of_a_normal():
    @lw.fuse
    def beyond(g, n):
        z = g.standard_normal(n, np.float32)
        return [lw.mean(lw.astype(truth, np.float32)) for truth in (z > 4.5, z < -4.5)]

    n = 1 << 26
    for share in beyond(lw.Generator(1), n):
        assert stats.binomtest(round(share * n), n, stats.norm.sf(4.5)).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_a_generators_uniform_stays_below_its_bound(dtype):
    g, eps = lw.Generator(0), float(ml_dtypes.finfo(dtype).eps)
    x = g.random(N, dtype)
    assert x.dtype == dtype and 0.99 < x.max() < 1
    assert set(g.uniform(1, 1 + 2 * eps, 1000, dtype).tolist()) == {1, 1 + eps}
    assert set(g.uniform(np.ones(1000), 1 + 2 * eps, dtype=dtype).tolist()) == {1, 1 + eps}


@pytest.mark.parametrize("name", ["uniform", "normal"])
def test_shapes_and_errors_are_numpys(name):
    column, row = np.zeros((3, 1)), [1, 2]
    calls = [(), (0, 1, ()), (0, 1, 0), (0, 1, [2, 0]), (0, 1, np.int8(3)), (column, row)]
    calls += [(column, 1, (2, 3, 4)), (np.float32(1), np.array(2)), (True, 1, np.array([2, 2]))]
    calls += [(0, -1), (0, [1, -1]), (0, 1, -1), (0, 1, 2.0), (column, 1, 3), (row, [3, 3, 3])]
    calls += [(0, math.inf), (math.nan, 1), ([0, -math.inf], 1), (1j, 2), (3, 3, 2)]

    def outcome(generator, arguments):
        try:
            x = getattr(generator, name)(*arguments)
        except (TypeError, ValueError, OverflowError) as error:
            return type(error)
        return type(x), np.shape(x), np.result_type(x)

    for arguments in calls:
        assert outcome(lw.Generator(0), arguments) == outcome(np.random.default_rng(0), arguments)


def test_parameters_scale_the_standard_draws():
    loc, scale = np.arange(6.0).reshape(2, 3).T, np.array([0.5, 4])
    x = lw.Generator(3).normal(loc, scale)
    assert x.flags.c_contiguous
    assert np.array_equal(x, loc + scale * lw.Generator(3).standard_normal((3, 2)))
    x = lw.Generator(3).uniform(loc, loc + scale)
    assert np.array_equal(x, loc + scale * lw.Generator(3).random((3, 2)))


def test_out():
    out = np.zeros((30, 40), np.float32).T[::2]
    assert lw.Generator(1).random(out=out) is out
    assert np.array_equal(out, lw.Generator(1).random(out.shape, np.float32))
    g = lw.Generator(1)
    for wrong in (
        {"dtype": float, "out": out},
        {"dtype": int},
        {"dtype": torch.float32},
        {"out": []},
    ):
        with pytest.raises(TypeError, match=r"Generator\.random"):
            g.random(**wrong)
    with pytest.raises(ValueError, match="out has shape"):
        g.random(3, out=out)
    with pytest.raises(OverflowError, match="float16"):
        g.uniform(0, 1e5, dtype=np.float16)
    assert g.offset == 0


def test_state():
    g = lw.Generator()
    assert g.seed != lw.Generator().seed and g.random() != g.random()
    twins = pickle.loads(pickle.dumps(g)), copy.copy(g), eval(repr(g), {"lanewise": lw})
    assert [twin.random() for twin in twins] == [g.random()] * 3
    assert len({each.seed for each in [g, *g.spawn(3), *g.spawn(3)]}) == 7
    for wrong, error in (-1, ValueError), (2**64, ValueError), (1.0, TypeError):
        with pytest.raises(error):
            lw.Generator(wrong)


def test_threads_never_share_a_draw():
    g, alone = lw.Generator(5), lw.Generator(5)
    with ThreadPoolExecutor(4) as pool:
        firsts = list(pool.map(lambda _: g.random(20000)[0], range(200)))
    assert sorted(firsts) == sorted(alone.random() for _ in range(200))


def option_price(g, n):
    payoff = lw.maximum(100 * lw.exp(g.normal(0.03, 0.2, n)) - 100, 0)
    return lw.mean(payoff), lw.mean(payoff * payoff)


def dropout(g, x):
    return lw.where(g.random(x.shape, x.dtype) < 0.9, x / 0.9, 0)


def views_and_writes(g, x):
    z = g.normal(lw.mean(x, dtype=np.float64), abs(x), dtype=np.float32)
    y = x.copy()
    y[1:] += z[:-1] + g.uniform(size=x.shape[1])
    g.random(out=y[0])
    return y, z.T, z.reshape(-1)[3:], x.T + g.random(x.shape[::-1]), g.normal()


@pytest.mark.parametrize("shape", [(3, 5), (150, 201)])
def test_fusing_changes_no_number(shape):
    x = np.asfortranarray(lw.Generator(0).normal(size=shape, dtype=np.float32))
    for f, argument in (option_price, x.size), (dropout, x), (views_and_writes, x):
        fused, plain = (each(lw.Generator(7), argument) for each in (lw.fuse(f), f))
        for got, expected in zip(fused, plain, strict=True):
            assert type(got) is type(expected) and np.array_equal(got, expected)
            assert np.asarray(got).strides == np.asarray(expected).strides


def test_draws_are_steps_that_take_no_memory():
    for f, argument in (option_price, 100000), (dropout, np.ones(100000, np.float32)):
        report = lw.explain(f, lw.Generator(0), argument)
        assert len(report.passes) == 1 and not report.fallbacks
    tracemalloc.start()
    price, _ = lw.fuse(option_price)(lw.Generator(0), 10**7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6
    exact = 100 * (math.exp(0.05) * stats.norm.cdf(0.35) - stats.norm.cdf(0.15))
    assert price == pytest.approx(exact, abs=0.02)


def test_a_fused_function_of_a_series():
    def noisy(g, x):
        return x * 2 + g.normal(size=len(x))

    x = pd.Series(np.arange(5000.0))
    assert lw.fuse(noisy)(lw.Generator(0), x).equals(noisy(lw.Generator(0), x))


def test_a_fused_function_of_tensors_gets_real_arrays():
    def noisy(g, x):
        return x + torch.from_numpy(g.normal(size=x.shape, dtype=np.float32))

    x = torch.ones(5000)
    assert torch.equal(lw.fuse(noisy)(lw.Generator(0), x), noisy(lw.Generator(0), x))
