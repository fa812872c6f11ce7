"""The gradients of reductions, scans and norms, beside PyTorch's in f64."""

import math
from functools import partial

import lanewise as lw
import pytest
import torch
from torch.autograd import grad, gradcheck, gradgradcheck
from torch.nn import functional as F

PAIRS = {
    **{
        name: (getattr(lw, name), getattr(torch, name))
        for name in "sum mean prod logsumexp cumsum cumprod softmax log_softmax".split()
    },
    "max": (lw.max, torch.amax),
    "min": (lw.min, torch.amin),
    "var": (partial(lw.var, ddof=1), torch.var),
    "std": (lw.std, partial(torch.std, correction=0)),
    **{
        f"norm {p}": (
            partial(lw.vector_norm, ord=p),
            lambda x, axis, p=p: torch.linalg.vector_norm(x, p, axis),
        )
        for p in (1, 2, 3, 0.5, -1, math.inf, -math.inf)
    },
    "layer_norm": (lambda x, _: lw.layer_norm(x), lambda x, _: F.layer_norm(x, x.shape[-1:])),
    "rms_norm": (
        lambda x, _: lw.rms_norm(x, None, 0.1),
        lambda x, _: F.rms_norm(x, x.shape[-1:], None, 0.1),
    ),
}


def leaf(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, requires_grad=True)


@pytest.mark.parametrize("name", PAIRS)
def test_gradients_are_pytorchs(name):
    ours, theirs = PAIRS[name]
    tied = torch.randint(-2, 3, (3, 4, 5)) / 2
    tied[0] = 0
    for values in (torch.randn(3, 4, 5).bfloat16(), tied):
        for axis in (0, -1):
            wide = values.double().requires_grad_()
            y = theirs(wide, axis)
            dy = torch.randn_like(y).bfloat16().double()
            (expected,) = grad(y, wide, dy)
            for dtype, error in (
                (torch.float64, 1e-13),
                (torch.float32, 2e-6),
                (torch.bfloat16, 5e-3),
            ):
                x = values.to(dtype).requires_grad_()
                (got,) = grad(ours(x, axis), x, dy.to(dtype))
                assert got.dtype == dtype
                torch.testing.assert_close(got.double(), expected, rtol=error, atol=error)


@pytest.mark.parametrize("name", PAIRS)
def test_second_derivatives_and_batches(name):
    function = partial(lambda f, x: f(x, 1), PAIRS[name][0])
    assert gradcheck(function, leaf(2, 3), check_batched_grad=True)
    assert gradgradcheck(function, leaf(2, 3), check_batched_grad=True)


@pytest.mark.parametrize("name", ["sum", "mean", "prod", "var", "std", "vector_norm", "cumprod"])
def test_complex_numbers_and_all_axes(name):
    assert gradcheck(getattr(lw, name), leaf(2, 2, dtype=torch.complex128))
    assert name in ("var", "std") or gradcheck(getattr(lw, name), leaf())


@pytest.mark.parametrize("function", [lw.prod, lw.cumprod])
def test_products_with_zeros(function):
    rows = [[2, 0, 3, 5], [0, 2, 0, 3], [0, 0, 2, 0], [0, 0, 0, 0]]
    x = torch.tensor(rows, dtype=torch.float64, requires_grad=True)
    assert gradcheck(partial(function, axis=1), x) and gradgradcheck(partial(function, axis=1), x)


def test_gradients_keep_their_range():
    for values, function, expected in [
        ([3e20, 4e20], lw.vector_norm, [0.6, 0.8]),
        ([3e-30, 4e-30], lw.vector_norm, [0.6, 0.8]),
        ([1e-30, 1e-30], lw.prod, [1e-30, 1e-30]),
        ([1e7, 1e7 + 1], lw.var, [-0.5, 0.5]),
        ([1e30, 1e30], lw.logsumexp, [0.5, 0.5]),
    ]:
        x = torch.tensor(values, requires_grad=True)
        torch.testing.assert_close(
            grad(function(x), x)[0], torch.tensor(expected), rtol=3e-7, atol=0
        )


def written_out(x, w, b):
    centred = x - x.mean(-1, keepdim=True)
    y = centred * torch.rsqrt((centred * centred).mean(-1)[..., None] + 0.1) * w + b
    return torch.logsumexp(y + x.sum(0), 1) * x.amax()


@pytest.mark.parametrize(
    "ours, theirs",
    [
        (lw.layer_norm, lambda x, w, b: F.layer_norm(x, [4], w, b)),
        (lw.fuse(written_out), written_out),
        (lw.mul_add, lambda x, w, b: x * w + b),
    ],
)
def test_broadcast_operands(ours, theirs):
    inputs = leaf(2, 3, 4), leaf(4), leaf(4)
    dy = torch.randn_like(theirs(*inputs))
    y = ours(*inputs)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        got = grad(y, inputs, dy)
    assert "aten::sum" not in {event.name for event in profile.events()}
    torch.testing.assert_close(got, grad(theirs(*inputs), inputs, dy))
    assert gradgradcheck(ours, inputs, fast_mode=True)


def test_a_sum_saves_nothing():
    x = leaf(3, 4)
    copy = x * 1
    y = lw.mean(copy, 1)
    copy.zero_()
    assert (grad(y.sum(), x)[0] == 0.25).all()


def test_vmap_over_a_backward():
    x = leaf(2, 3)
    basis = torch.eye(6, dtype=x.dtype).reshape(6, 2, 3)
    got, expected = (
        torch.vmap(lambda dy, y=y: grad(y, x, dy, retain_graph=True)[0])(basis)
        for y in (lw.softmax(x), x.softmax(-1))
    )
    torch.testing.assert_close(got, expected)
