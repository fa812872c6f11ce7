"""Gradients, against finite differences and against PyTorch's."""

import inspect

import lanewise as lw
import numpy as np
import pytest
import torch
from drawing import elementwise_names
from torch.autograd import gradcheck, gradgradcheck

FUNCTIONS = {
    f.__name__: f
    for name in elementwise_names()
    if "out" in inspect.signature(f := getattr(lw, name)).parameters
}
del FUNCTIONS["astype"], FUNCTIONS["threshold"]  # whose other arguments are no tensors


def arguments_for(name, dtype=torch.float64):
    """In the domain, of shapes that broadcast."""
    parameters = inspect.signature(FUNCTIONS[name]).parameters.values()
    count = {"clip": 3, "addcmul": 4, "addcdiv": 4}.get(
        name, sum(p.default is p.empty for p in parameters)
    )
    x = [
        torch.rand(shape, dtype=dtype) * 0.8 + (1.1 if name == "acosh" else 0.1)
        for shape in [(2, 3), (3,), (2, 1), ()][:count]
    ]
    return (
        [x[0] > 0.5, *(a.requires_grad_() for a in x[1:])]
        if name == "where"
        else [a.requires_grad_() for a in x]
    )


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=str)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_passes_gradcheck(name, dtype):
    function, x = (
        FUNCTIONS[name],
        arguments_for("add" if name == "where" and dtype.is_complex else name, dtype),
    )
    x = [torch.rand(2, 3) > 0.5, *x] if name == "where" and dtype.is_complex else x
    try:
        y = function(*(a.detach() for a in x))
    except TypeError:
        assert (
            dtype.is_complex
            or "bitwise" in name
            or "shift" in name
            or name in ("gcd", "invert", "ldexp")
        )
        return
    assert function(*x).requires_grad == (y.dtype != torch.bool)
    if y.dtype != torch.bool:
        assert gradcheck(function, x) and gradgradcheck(function, x, fast_mode=True)


@pytest.mark.parametrize(
    "name, values",
    [
        ("sinc", [0, 1e-9, 0.079, 0.081, -3.3]),
        ("digamma", [-7.3, -0.5, 0.01, 0.49, 0.5, 30, 1e6]),
        ("absolute", [0, -2]),
        ("erfc", [-1, 5]),
    ],
)
def test_gradients_at_awkward_points(name, values):
    import mpmath

    x = torch.tensor(values, dtype=torch.float64, requires_grad=True)
    (got,) = torch.autograd.grad(FUNCTIONS[name](x).sum(), x)
    exact = {"sinc": mpmath.sincpi, "absolute": abs}.get(name) or getattr(mpmath, name)
    with mpmath.workdps(50):
        np.testing.assert_allclose(
            got, [float(mpmath.diff(exact, v)) for v in values], rtol=1e-13, atol=1e-30
        )


@pytest.mark.parametrize("name", ["maximum", "minimum", "pow", "atan2", "xlogy"])
def test_ties_and_zeros_follow_pytorch(name):
    x = [torch.tensor(v, requires_grad=True) for v in ([0.0, 0, 2, 2, 0], [0.0, 2, 0, 2, 1])]
    torch.testing.assert_close(
        *(torch.autograd.grad(getattr(m, name)(*x).sum(), x) for m in (lw, torch)), equal_nan=True
    )


def test_gradients_do_not_vanish():
    for function, x, dy, expected in [
        (lw.asinh, 1e22, 1.0, 1e-22),
        (lw.atan, 2.0**70, 2.0**100, 2.0**-40),
    ]:
        x = torch.tensor(x, requires_grad=True)
        function(x).backward(torch.tensor(dy))
        assert x.grad.item() == pytest.approx(expected, rel=1e-5, abs=0)
    half = torch.tensor(300, dtype=torch.float16, requires_grad=True)
    lw.atan(half).backward(torch.tensor(1000.0))
    assert half.grad == 0.0111083984375


def test_fused_functions_with_several_results():
    @lw.fuse
    def f(x, a, n, scale, unused):
        wave = lw.sin(a * x)
        return x + wave**2 / a * n, lw.exp(a) * scale, x, wave, wave, wave > 0

    x, a = (
        torch.rand(4, 3, dtype=torch.float64, requires_grad=True),
        (torch.rand(3, dtype=torch.float64) + 1).requires_grad_(),
    )
    arguments = x, a, torch.arange(3), 2.5, torch.ones(7, dtype=torch.float64, requires_grad=True)
    assert not f(*arguments)[-1].requires_grad
    floats = lambda *arguments: f(*arguments)[:-1]  # noqa: E731
    assert gradcheck(floats, arguments) and gradgradcheck(floats, arguments)


def test_mixed_dtypes_get_gradients_of_their_own():
    x, z = (
        torch.rand(3, requires_grad=True),
        torch.rand(3, dtype=torch.complex128, requires_grad=True),
    )
    weights = np.arange(3.0)
    got = torch.autograd.grad(lw.fuse(lambda x, z, w: abs(x * z) * w)(x, z, weights).sum(), (x, z))
    torch.testing.assert_close(
        got, torch.autograd.grad((abs(x * z) * torch.from_numpy(weights)).sum(), (x, z))
    )


def test_parameters_that_a_function_closes_over():
    class Snake(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.a = torch.nn.Parameter(torch.rand(3) + 1)

        @lw.fuse
        def forward(self, x):
            return x + lw.sin(self.a * x) ** 2 / self.a

    x, model = torch.rand(5, 3), Snake()
    scaled = lw.fuse(lambda x: model.a * x)
    for _ in range(2):
        with torch.no_grad():
            assert not model(x).requires_grad and not scaled(x).requires_grad
        for ours, theirs in [
            (model(x), x + torch.sin(model.a * x) ** 2 / model.a),
            (scaled(x), model.a * x),
        ]:
            torch.testing.assert_close(
                *(torch.autograd.grad(y.sum(), model.a) for y in (ours, theirs))
            )
        model.a = torch.nn.Parameter(model.a.detach() + 1)
    assert lw.fuse(lambda x: x * model.a)(np.ones(3, "f4")).requires_grad


def test_out_does_not_fool_autograd():
    x, plain = torch.rand(3, requires_grad=True), torch.rand(3)
    lw.sin(plain, out=torch.empty(3))
    for call in (
        lambda: lw.sin(x, out=plain),
        lambda: lw.sin(plain, out=x),
        lambda: lw.sin(plain, out=(x * 2)[:]),
    ):
        with pytest.raises(ValueError, match="requires grad"):
            call()
    for write in (
        lambda: lw.sin(plain, out=plain),
        lambda: lw.sin(x=plain, out=plain),
        lambda: lw.sin(plain[:1], out=plain[:1]),
    ):
        y = (x * plain).sum()
        write()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            y.backward()
    y = (x * x).sum()
    with torch.no_grad():
        lw.sin(x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


def test_only_what_is_needed_is_saved():
    x = torch.rand(3, requires_grad=True)
    inner = x * 1
    y = lw.sin(lw.add(inner, 1)).add_(1)
    inner.add_(1)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], torch.cos(x + 1).detach())
    y = lw.sin(inner)
    inner.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_a_batch_of_gradients(dtype):
    x = torch.rand(3, dtype=dtype, requires_grad=True)
    batch = torch.rand(4, 3, dtype=dtype)
    torch.testing.assert_close(
        *(torch.autograd.grad(m.sin(x), x, batch, is_grads_batched=True) for m in (lw, torch))
    )


def test_sparse_and_absent_gradients():
    class Stop(torch.autograd.Function):
        forward = staticmethod(lambda ctx, x: x.clone())
        backward = staticmethod(lambda ctx, g: None)

    x = torch.zeros(3, 1, requires_grad=True)
    Stop.apply(lw.exp(x)).sum().backward()
    assert x.grad is None
    torch.nn.functional.embedding(torch.tensor([1]), lw.exp(x), sparse=True).sum().backward()
    assert x.grad.tolist() == [[0], [1], [0]]


def test_a_graph_that_saves_nothing_may_be_used_twice():
    x = torch.zeros(1, requires_grad=True)
    y = lw.add(x, x)
    y.backward()
    y.backward()
    assert x.grad.item() == 4


def test_an_inference_tensor_may_be_needed_for_a_gradient():
    with torch.inference_mode():
        x = torch.full((2,), 3.0)
    w = torch.zeros(2, requires_grad=True)
    lw.multiply(w, x).sum().backward()
    assert w.grad.tolist() == [3, 3]


def test_a_tie_with_a_tensor_bound_is_shared():
    x = [torch.tensor(v, requires_grad=True) for v in ([0.0, 1, 2], [0.0, 0, 0], [2.0, 2, 2])]
    by_each = torch.autograd.grad(lw.clamp(*x).sum(), x)
    assert [g.tolist() for g in by_each] == [[0.5, 1, 0.5], [0.5, 0, 0], [0, 0, 0.5]]


def test_a_batch_of_gradients_through_a_backward_with_two_results():
    x = tuple(torch.rand(3, dtype=torch.float64) + 1 for _ in range(2))
    hessian = torch.autograd.functional.hessian
    torch.testing.assert_close(
        hessian(lambda a, b: lw.atan2(a, b).sum(), x, vectorize=True),
        hessian(lambda a, b: torch.atan2(a, b).sum(), x),
    )
