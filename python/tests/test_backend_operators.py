"""Each ATen operator that the torch.compile back end has a rule for, beside PyTorch's own."""

import pytest
import torch
import torch._inductor.inductor_prims  # defines prims.fma
from lanewise._aten import NAMESAKES, RULES
from lanewise._backend import compile_aten
from lanewise._nodes import is_view, name_of
from lanewise._regions import divide
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional as F

NAMES = {"torch": torch, "F": F, "aten": torch.ops.aten}

# x and y are floats, p lies between 0 and 1, i and j are integers, and m is a mask.
CASES = [
    *(f"torch.{name}(x)" for name in """abs asinh atan ceil cos cosh deg2rad erf erfc exp exp2 expm1
        floor frac isinf isnan isneginf isposinf logical_not neg rad2deg reciprocal relu round sgn
        sigmoid sign signbit sin sinc sinh tan tanh trunc""".split()),
    *(f"torch.{name}(p)" for name in """acos asin atanh digamma erfinv lgamma log log10 log1p log2
        logit rsqrt sqrt""".split()),
    *(f"torch.{name}(x, y)" for name in """add atan2 div eq fmod ge gt le logaddexp logaddexp2
        logical_and logical_or logical_xor lt maximum minimum mul ne remainder sub""".split()),
    *(f"torch.{name}(i, j)" for name in """bitwise_and bitwise_left_shift bitwise_or
        bitwise_right_shift bitwise_xor div gcd""".split()),
    *(f"F.{name}(x)" for name in """celu elu gelu hardsigmoid hardswish hardtanh leaky_relu mish
        selu silu softplus""".split()),
    "torch.acosh(p + 1), torch.xlogy(x, p), torch.special.xlog1py(x, p)",
    "~i, i << 2, i >> 1, i // 3, i % -3, i * 0.5, i**2, i.div(2, rounding_mode='trunc'), m + m",
    "x.add(y, alpha=3), x.sub(i, alpha=0.5), 2 - x, torch.rsub(i, j, alpha=2)",
    "x**2, x**3, p**-2, p**0.5, p**-0.5, p**-1, x**0, p**1.7, 2**x, p**y",
    "x.addcmul(y, p, value=2), x.addcdiv(y, p), x.lerp(y, 0.3), x.lerp(y, p)",
    "x.clamp(-1, 1), x.clamp(y, p), x.clamp_min(0.5), x.clamp_max(y), i.clamp(min=0.5)",
    "(x / i).nan_to_num(), F.threshold(x, 0.5, 7), F.gelu(x, approximate='tanh')",
    "x.log().fmax(y), x.fmin(y.log()), i.to(torch.uint8) < 300, i.to(torch.uint8) == -1",
    "torch.where(m, x, 2), x.masked_fill(m, -torch.inf), i.masked_fill(m, j[0, 0])",
    "x.double(), x.to(torch.int16), i.bool(), m.half(), x.t().contiguous(), torch.tensor(3) * x",
    "torch.ops.prims.convert_element_type(x, torch.float64), aten.copy(x, j), aten.fill(x, 2)",
    "aten.gelu_backward(y, x), aten.gelu_backward(y, x, approximate='tanh')",
    "aten.mish_backward(p, x), aten.silu_backward(p, x), aten.softplus_backward(p, x, 2, 3)",
    "aten.sigmoid_backward(x, p), aten.tanh_backward(x, p), aten.threshold_backward(p, x, 0)",
    "aten.native_dropout_backward(x, m, 1.25), torch.ops.prims.fma(x, p, p)",
    "x.sum(), x.sum(0), x.sum((0, 1), True), aten.sum(x, []), m.sum(1), i.sum(dtype=x.dtype)",
    "x.mean(), x.mean(-1, True), x.mean(0, dtype=torch.float64), p.prod(0), x.logsumexp(1)",
    "x.max(), x.min(), x.amax(0), x.amin((0, 1)), x.argmax(), i.argmin(1, True)",
    "*i.max(1), *x.min(0, True), *x.aminmax(dim=1), *i.cummax(0), *x.cummin(1)",
    "m.any(), m.all(0), aten.any.dims(i, []), i.to(torch.uint8).any(1), i.count_nonzero(0)",
    "x.var(), x.std(0, correction=0), *torch.var_mean(x, 1), *torch.std_mean(x, 0, keepdim=True)",
    "x.cumsum(1), p.cumprod(0), i.cumsum(0), x.log().nansum(0), x.norm(), x.norm(1, dim=0)",
    "x.softmax(0), x.log_softmax(-1), F.layer_norm(x, [6], p[0], y[0]), F.layer_norm(x, [4, 6])",
    "x.t() + 1, x.transpose(0, 1) * 2, x[None].permute(2, 0, 1) + 1, x.detach() + aten.alias(p)",
    "(x + p).reshape(3, -1) * 2, (x + 1).t().reshape(-1) + 1, y.expand(2, 4, -1) + 1",
    "x[1:, ::2] + 1, (x * 2)[-1] + 1, x[:, 9:] + 1, x[-9:-1] + 1, y.squeeze() + y.squeeze(1)",
    "sum(x.unbind(1)), sum(x.split(3, 1)), torch.mul(*x.split([1, 3])), x.flip(0, 1)",
    "torch.cat([x, y + 1, i]) * 2, torch.cat([x[0, :0], p, x], -1), torch.stack([x, p, m], -1)",
    "x.roll(1, 0) + x.roll((-8, 1), (1, 0)), x[0].roll(2), F.pad(x, (1, 0, 2, 3), value=5)",
    "x.slice_scatter(p[:, 2:], 1, 1, -1), x.slice_scatter(y, 0, 3), x.select_scatter(y[0], 0, -1)",
    "aten.slice_backward(x, [4, 9], 1, 2, 8, 1), aten.select_backward(x, [4, 3, 6], 1, 1)",
    "x + torch.zeros(6), torch.ones(2, 1, 1) * i, torch.full((2,), 7), torch.full_like(x, 3)",
    "torch.zeros_like(x), torch.ones_like(i), x.new_zeros(2), x.new_ones(()), i.new_full((3,), 2)",
]  # fmt: skip
WITHOUT_HALVES = [
    "torch.special.ndtri(p), torch.complex(x, y).exp(), torch.polar(p, x).abs()",
    "x // y, x.div(y, rounding_mode='floor'), x.round(decimals=1)",
]


def operands(dtype):
    x, y, p = 3 * torch.randn(6, 4).t(), torch.randn(1, 6), 0.05 + 0.9 * torch.rand(4, 12)[:, ::2]
    i, j = torch.randint(-4, 5, (4, 6), dtype=torch.int32), torch.randint(1, 5, (4, 1))
    return x.to(dtype), y.to(dtype), p.to(dtype), i, j, torch.rand(4, 6) < 0.5


def traced(text, given):
    function = eval(f"lambda x, y, p, i, j, m: [{text}]", NAMES)
    return function, make_fx(function, tracing_mode="fake")(*given)


def left_to_pytorch(module):
    nodes = [step for step in divide(module.graph) if isinstance(step, torch.fx.Node)]
    return [str(node.target) for node in nodes if node.op == "call_function" and not is_view(node)]


def compare(texts, dtype, **tolerances):
    """Gives the names of the rules that it used."""
    given = operands(dtype)
    function, module = traced(", ".join(texts), given)
    assert not left_to_pytorch(module)
    results, expected = compile_aten(module, given)(list(given)), function(*given)
    for node, result, wanted in zip(
        module.graph.output_node().args[0], results, expected, strict=True
    ):
        about = lambda text, node=node: f"{node.format_node()}: {text}"  # noqa: E731
        torch.testing.assert_close(result, wanted, equal_nan=True, msg=about, **tolerances)
        assert result.stride() == node.meta["val"].stride(), node.format_node()
    return {name_of(node) for node in module.graph.nodes}


def test_every_rule_gives_what_pytorch_does():
    used = compare(CASES + WITHOUT_HALVES, torch.float32, rtol=1e-5, atol=1e-5)
    untried = {name.removeprefix("special_") for name in RULES.keys() - used} - NAMESAKES.keys()
    assert untried <= {"detach", "mm", "addmm"}  # which test_backend.py reaches


def test_on_16_bit_floats():
    compare(CASES, torch.bfloat16, rtol=2e-2, atol=2e-2)


def test_a_scale_with_no_axes_keeps_its_range():
    compare(["p / 64 * torch.tensor(2.0**17), x / torch.tensor(2.0**17)"], torch.float16)


@pytest.mark.parametrize("text", ["j // i", "j % i", "j**i", "x.view(torch.int32)", "x.i0()"])
def test_what_may_differ_is_left_to_pytorch(text):
    assert len(left_to_pytorch(traced(text, operands(torch.float32))[1])) == 1
