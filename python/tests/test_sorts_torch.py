"""sort, argsort and topk: alone, in fused functions, and under autograd and the transforms."""

import pickle

import dask.array as da
import lanewise as lw
import numpy as np
import pytest
import torch
from drawing import INTEGERS, REALS, arrays, order_of
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from test_along_fuse import expressions, function_of, is_put_off
from torch.autograd import gradcheck, gradgradcheck


def stable_order(x, axis, descending):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def assert_identical(got, expected):
    assert (type(got), got.dtype, got.shape) == (type(expected), expected.dtype, expected.shape)
    assert np.asarray(got).tobytes() == np.asarray(expected).tobytes()


@settings(max_examples=150)
@given(st.data(), st.sampled_from([np.dtype(bool), *INTEGERS, *REALS]), st.booleans())
def test_results_are_numpys(data, dtype, descending):
    shape = data.draw(hnp.array_shapes(max_dims=3, min_side=0, max_side=20))
    x, axis = data.draw(arrays(shape, dtype)), data.draw(st.integers(-len(shape), len(shape) - 1))
    k = data.draw(st.integers(0, shape[axis]))
    indices = stable_order(x, axis, descending)
    values = np.take_along_axis(x, indices, axis)
    assert_identical(lw.argsort(x, axis, descending=descending), indices)
    assert_identical(lw.sort(x, axis, descending=descending), values)
    assert_identical(lw.argsort(x, None), np.argsort(x, None, kind="stable"))
    top = lw.topk(x, k, axis, largest=descending)
    assert_identical(top.values, values.take(range(k), axis))
    assert_identical(top.indices, indices.take(range(k), axis))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int16])
def test_results_are_pytorchs(dtype):
    x = (torch.randn(7, 900) * 50).to(dtype).T
    values, indices = torch.sort(x, dim=0, descending=True, stable=True)
    assert torch.equal(lw.argsort(x, 0, descending=True), indices)
    assert all(map(torch.equal, lw.topk(x, 5, 0), (values[:5], indices[:5])))
    assert lw.sort(x[0, 0]).shape == () and lw.topk(x[0, 0], 1).indices == 0


def test_out_lists_and_dask():
    x = np.random.default_rng(0).integers(0, 9, (6, 50)).astype(float)
    expected, narrow = np.sort(x), np.empty(x.shape, np.int32)
    assert lw.argsort(x, out=narrow) is narrow and (narrow == x.argsort(kind="stable")).all()
    for axis in (0, 1, None):
        lazy = lw.argsort(da.from_array(x, (2, 7)), axis)
        assert_identical(lazy.compute(), x.argsort(axis, kind="stable"))
    assert lw.sort(x, out=x) is x and (x == expected).all()
    assert lw.topk([3, 1, 3, 2], 2).indices.tolist() == [0, 2]
    assert pickle.loads(pickle.dumps(lw.topk)) is lw.topk


@pytest.mark.parametrize(
    "text, error, words",
    [
        ("lw.topk(x, 4)", ValueError, "k is 4; accepted: 0 to 3"),
        ("lw.topk(x, -1)", ValueError, "k is -1"),
        ("lw.topk(x, 1.5)", TypeError, "k is 1.5"),
        ("lw.topk(x, None)", TypeError, "k is None"),
        ("lw.sort(x, 2)", np.exceptions.AxisError, "axis 2"),
        ("lw.sort(x, (0, 1))", TypeError, "an int"),
        ("lw.argsort(x * 1j)", TypeError, "complex"),
        ("lw.topk(np.ma.array(x), 1)", TypeError, "masked"),
    ],
)
def test_refusals(text, error, words):
    for function in (function_of(text), lw.fuse(function_of(text))):
        with pytest.raises(error, match=words):
            function(np.ones((2, 3)))


OURS = "lw.argsort(x * 2, 0); lw.sort(-x, None, descending=True) + 1; lw.topk(x * x, 3, 1)"
NUMPY_STEPS = f"""{OURS}
    np.argsort(x, kind="stable"); np.sort(x * 2, 0, "stable"); (-x).argsort(None, stable=True)
    np.sort(x, kind="mergesort", axis=1)"""
TORCH_STEPS = f"""{OURS}
    torch.sort(x * 2, stable=True); x.sort(axis=0, stable=True); x.argsort(dim=1, stable=True)
    torch.sort(x, descending=True, stable=True).values.cumsum(1)"""
NUMPY_OTHERS = "np.argsort(x); np.sort(x, stable=False); np.sort(x * 1j, stable=True)"
TORCH_OTHERS = "torch.topk(x, 3); x.sort(0, True); torch.argsort(-x)"


@pytest.mark.parametrize(
    "convert, text, is_step",
    [
        (convert, text, is_step)
        for convert, lists in {
            np.asarray: (NUMPY_OTHERS, NUMPY_STEPS),
            torch.from_numpy: (TORCH_OTHERS, TORCH_STEPS),
        }.items()
        for is_step in (False, True)
        for text in expressions(lists[is_step])
    ],
)
def test_a_fused_function_gives_the_plain_results(convert, text, is_step):
    table = np.array([0.0, -0.0, 1, 2, -3, np.inf, np.nan])
    x, plain = (
        np.random.default_rng(0).choice(table[: 7 - ("1j" in text)], (4, 5, 60)),
        function_of(text),
    )
    assert is_put_off(text, convert(x)) == is_step
    for laid_out in map(convert, (x, x.transpose(2, 0, 1), x[:, :, ::2])):
        got, expected = lw.fuse(plain)(laid_out), plain(laid_out)
        assert type(got) is type(expected)
        pairs = zip(got, expected, strict=True) if isinstance(got, tuple) else [(got, expected)]
        for ours, theirs in (map(np.asarray, pair) for pair in pairs):
            np.testing.assert_array_equal(ours, theirs, strict=True)
            assert order_of(ours.shape, ours.strides) == order_of(theirs.shape, theirs.strides)


WITH_GRADIENTS = {
    "lw.sort(x, 0)": "x.sort(dim=0).values",
    "lw.sort(x, None, descending=True)": "x.flatten().sort(descending=True).values",
    "lw.topk(x, 2).values": "x.topk(2).values",
    "lw.topk(x[0], 3, largest=False).values ** 2": "x[0].topk(3, largest=False).values ** 2",
    "lw.fuse(lambda x: lw.topk(x * x, 2, 0).values * x[0])(x)": "(x * x).topk(2, 0).values * x[0]",
    "lw.fuse(lambda x: x.sort(stable=True).values.exp())(x)": "x.sort().values.exp()",
}


@pytest.mark.parametrize("text", WITH_GRADIENTS)
def test_gradients_go_through_the_values(text):
    ours, theirs = function_of(text), function_of(WITH_GRADIENTS[text])
    x = torch.randn(3, 4, dtype=torch.float64, requires_grad=True)
    assert gradcheck(ours, x, check_forward_ad=True, check_batched_grad=True)
    assert gradgradcheck(ours, x)
    torch.testing.assert_close(torch.func.jacrev(ours)(x), torch.func.jacrev(theirs)(x))
    batch = torch.randn(5, 3, 4)
    torch.testing.assert_close(torch.vmap(ours)(batch), torch.vmap(theirs)(batch))


def test_ties_send_their_gradients_by_the_indices():
    x = torch.tensor([2.0, 5, 2, 5], dtype=torch.bfloat16, requires_grad=True)
    lw.topk(x, 3).values.backward(torch.tensor([1.0, 2, 3], dtype=x.dtype))
    assert x.grad.tolist() == [3, 1, 0, 2]


@pytest.mark.parametrize("backend", ["aot_eager", "lanewise"])
def test_a_compiled_graph_holds_them(backend):
    def route(x):
        top = lw.topk(x * 2, 3)
        return top.values.softmax(-1) + lw.sort(x)[:, :3], top.indices, lw.argsort(x, 0)

    x = torch.randn(6, 9, requires_grad=True)
    got, expected = torch.compile(route, backend=backend, fullgraph=True)(x), route(x)
    torch.testing.assert_close(got, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y[0][:, 0].sum(), x) for y in (got, expected)))
