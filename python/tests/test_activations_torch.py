"""The activations, against PyTorch's: values, gradients, parameters, and their names in fuse."""

import inspect
import math
import pickle

import dask.array as da
import lanewise as lw
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn  # noqa: F401 - for STEPS
from torch.autograd import gradgradcheck
from torch.nn import functional as F

PLAIN = """celu elu gelu hardsigmoid hardswish hardtanh leaky_relu logsigmoid mish relu relu6 selu
    sigmoid silu softplus softsign erfinv logit""".split()
CALLS = [
    *((name, {}) for name in PLAIN),
    ("celu", {"alpha": 0.3}),
    ("celu", {"alpha": -2}),
    ("elu", {"alpha": 1.5}),
    ("gelu", {"approximate": "tanh"}),
    ("hardtanh", {"min_val": -0.3, "max_val": 2}),
    ("leaky_relu", {"negative_slope": -0.2}),
    ("logit", {"eps": 0.25}),
    ("softplus", {"beta": -2.5}),
    ("softplus", {"beta": 0.125, "threshold": 0.375}),
    ("threshold", {"threshold": 0.5, "value": -7}),
]
EACH_CALL = pytest.mark.parametrize("name, parameters", CALLS, ids=str)


def theirs(name):
    return getattr(torch if name in ("erfinv", "logit", "sigmoid") else F, name)


def points(name, dtype=torch.float64):
    """The kinks are among them."""
    if name in ("erfinv", "logit"):
        return (torch.arange(1, 64) / 64).to(dtype)
    return (torch.arange(-56, 57) / 8).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@EACH_CALL
def test_values_and_gradients_are_pytorchs(name, parameters, dtype):
    x = points(name, dtype).requires_grad_()
    got, expected = (f(x, **parameters) for f in (getattr(lw, name), theirs(name)))
    torch.testing.assert_close(got, expected)
    dy = torch.randn_like(x)
    torch.testing.assert_close(*(torch.autograd.grad(y, x, dy) for y in (got, expected)))
    on_arrays = getattr(lw, name)(x.detach().numpy(), **parameters)
    np.testing.assert_array_equal(on_arrays, got.detach().numpy(), strict=True)


@EACH_CALL
def test_f16_keeps_its_dtype_and_the_parameters_precision(name, parameters):
    x = points(name, torch.float16)
    expected = theirs(name)(x.double(), **parameters).numpy()
    for got in (np.asarray(getattr(lw, name)(a, **parameters)) for a in (x, x.numpy())):
        assert got.dtype == np.float16
        assert (abs(got - expected) <= 0.501 * np.spacing(abs(got)).astype(float)).all()
    bf16 = x.numpy().astype(ml_dtypes.bfloat16)
    assert getattr(lw, name)(bf16, **parameters).dtype == bf16.dtype


@EACH_CALL
def test_second_and_third_derivatives(name, parameters):
    def function(x):
        return getattr(lw, name)(x, **parameters)

    def slope(x):
        return torch.autograd.grad(function(x).sum(), x, create_graph=True)[0] + x * x

    x = (points(name)[::7] * 0.93 + 0.01).requires_grad_()
    assert gradgradcheck(function, x) and gradgradcheck(slope, x, fast_mode=True)


@pytest.mark.parametrize("name", [*PLAIN, "threshold"])
def test_the_defaults_are_pytorchs(name):
    written_in_c = {
        "gelu": {"approximate": "none"},
        "softplus": {"beta": 1, "threshold": 20},
        "logit": {"eps": None},
    }

    def defaults(function):
        parameters = list(inspect.signature(function).parameters.values())[1:]
        return {p.name: p.default for p in parameters if p.name not in ("inplace", "out")}

    original = theirs(name)
    expected = defaults(original) if inspect.isfunction(original) else written_in_c.get(name, {})
    assert defaults(getattr(lw, name)) == expected


def test_the_tails_reach_autograd():
    x = torch.tensor([-100.0, 100], requires_grad=True)
    lw.sigmoid(x).backward(torch.full((2,), 2.0**100))
    assert x.grad.tolist() == pytest.approx([math.exp(-100) * 2.0**100] * 2, rel=3e-7, abs=0)


def test_integers():
    x = np.arange(-9, 9, dtype=np.int16)
    np.testing.assert_array_equal(lw.relu(x), np.maximum(x, 0), strict=True)
    np.testing.assert_array_equal(lw.relu6(x), np.clip(x, 0, 6), strict=True)
    np.testing.assert_array_equal(lw.hardtanh(x), np.clip(x, -1, 1), strict=True)
    for function in lw.sigmoid, lw.gelu, lw.softplus, lw.selu:
        np.testing.assert_array_equal(function(x), function(x.astype(np.float32)), strict=True)


@EACH_CALL
def test_a_wider_out_gets_its_own_precision(name, parameters):
    x, function = points(name, torch.float32).numpy(), getattr(lw, name)
    got = function(x, **parameters, out=np.empty(x.shape))
    exact = name in ("hardtanh", "threshold")  # which choose in x's dtype
    np.testing.assert_array_equal(got, function(x if exact else x.astype(float), **parameters))


def test_a_numpy_scalar_has_no_say_in_the_dtype():
    x, half = np.ones(3, np.float32), np.float64(0.5)
    for y in lw.elu(x, half), lw.hardtanh(x, half), lw.threshold(x, half, half), lw.logit(x, half):
        assert y.dtype == np.float32


def test_each_call_reads_its_own_parameters():
    x = np.linspace(-3, 3, 9)
    for alpha, approximate in (
        (1.0, "none"),
        (2.0, "tanh"),
        (np.float32(0.5), "none"),
        (1.0, "tanh"),
    ):
        for name, parameter in ("elu", alpha), ("celu", alpha), ("gelu", approximate):
            keyword = {"approximate" if name == "gelu" else "alpha": parameter}
            expected = theirs(name)(torch.tensor(x), **keyword)
            np.testing.assert_allclose(getattr(lw, name)(x, parameter), expected, rtol=1e-12)


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda x: lw.gelu(x, "erf"), ValueError, "gelu: approximate is 'erf'.*tanh"),
        (lambda x: lw.gelu(x, True), ValueError, "gelu: approximate is True"),
        (lambda x: lw.gelu(x, x), ValueError, "gelu: approximate is an array"),
        (lambda x: lw.celu(x, 0), ValueError, "celu: alpha is 0"),
        (lambda x: lw.hardtanh(x, 2, 1), ValueError, "hardtanh: min_val is 2"),
        (lambda x: lw.softplus(x, x), TypeError, "softplus: beta is an array"),
        (lambda x: lw.softplus(x, 1, None), TypeError, "softplus: threshold is None"),
        (lambda x: lw.elu(x, 1j), TypeError, "elu: alpha is 1j"),
        (lambda x: lw.selu(x * 1j), TypeError, "selu: x has dtype complex128"),
        (lambda x: lw.silu(x * 1j), TypeError, "silu: .*accepted"),
    ],
)
def test_refusals_name_the_argument(call, error, words):
    with pytest.raises(error, match=words):
        call(np.ones(3))


@EACH_CALL
def test_on_containers(name, parameters):
    x = points(name).numpy()

    def function(x):
        return pickle.loads(pickle.dumps(getattr(lw, name)))(x, **parameters)

    for run in function, lw.fuse(function):
        np.testing.assert_array_equal(run(da.from_array(x, 20)).compute(), function(x))
        pd.testing.assert_series_equal(run(pd.Series(x)), pd.Series(function(x)))


STEPS = """
    torch.sigmoid(y); y.sigmoid(); y.sigmoid_(); torch.sigmoid_(y); torch.special.expit(y)
    F.sigmoid(y); nn.Sigmoid()(y); F.logsigmoid(y); nn.LogSigmoid()(y); F.softsign(y)
    torch.relu(y); y.relu(); y.relu_(); torch.relu_(y); F.relu(y); F.relu(y, True); nn.ReLU(True)(y)
    F.gelu(y); F.gelu(y, approximate="tanh"); nn.GELU()(y); nn.GELU("tanh")(y); nn.Mish()(y)
    F.silu(y); F.silu(y, inplace=True); nn.SiLU()(y); F.mish(y, True); nn.Softsign()(y)
    F.softplus(y); F.softplus(y, 2, threshold=1); nn.Softplus(0.5)(y)
    F.leaky_relu(y); F.leaky_relu(y, 0.3, True); F.leaky_relu_(y, 0.3); nn.LeakyReLU(0.2)(y)
    F.elu(y, 2.0); F.elu_(y); nn.ELU()(y); F.selu(y); torch.selu(y); nn.SELU(True)(y)
    F.celu(y, 0.5); torch.celu(y, 2); torch.celu_(y); nn.CELU()(y)
    F.hardswish(y); nn.Hardswish(True)(y); F.hardsigmoid(y); nn.Hardsigmoid()(y)
    F.hardtanh(y); F.hardtanh_(y, 0, 0.5); nn.Hardtanh(-2, 0.5)(y); F.relu6(y); nn.ReLU6()(y)
    F.threshold(y, 0.5, 9); torch.threshold(y, 0.5, 9); nn.Threshold(0.5, 9, True)(y)
    torch.logit(y); y.logit(0.3); torch.special.logit(y, eps=0.3); y.logit_()
    torch.erfinv(y); y.erfinv_(); torch.special.erfinv(y)
"""


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("text", [t.strip() for t in STEPS.strip().replace("\n", ";").split(";")])
def test_pytorchs_names_are_steps(text, requires_grad):
    step, pending = eval(f"lambda y: {text}", globals()), []

    def function(x):
        y = x * 0.5 + (0.5 if "logit" in text else 0)
        z = step(y)
        pending.append(hasattr(z, "_stand_in") and z._stand_in._real is None)
        return z, y + 1  # which tells whether y has changed

    x = (torch.rand(200, 100) * 1.9 - 0.95).requires_grad_(requires_grad)
    got, expected = lw.fuse(function)(x), function(x)
    assert pending == [True, False]
    torch.testing.assert_close(got, expected)
    if requires_grad:
        slopes = (torch.autograd.grad(sum(y).sum(), x) for y in (got, expected))
        torch.testing.assert_close(*slopes, rtol=1e-5, atol=1e-5)


def test_in_place_on_an_argument():
    x = torch.randn(300, 100)
    expected = lw.silu(x)
    lw.fuse(lambda x: F.silu(x, inplace=True))(x)
    assert torch.equal(x, expected)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.threshold(x.long(), -0.5, 3),
        lambda x: F.hardtanh(x.long(), -1.5, 0.5),
        lambda x: F.relu6(x.int()),
        lambda x: F.elu_(x * 1, 2, 3, 4),
        lambda x: F.gelu(input=x),
    ],
)
def test_what_pytorch_does_otherwise_is_left_to_it(function):
    x = torch.randn(200, 100) * 3
    torch.testing.assert_close(lw.fuse(function)(x), function(x))
