"""The functions as PyTorch's operators: under tracers, compilers and the transforms of torch.func.
Results are held to a plain call's bits, and derivatives to finite differences and PyTorch's."""

import io
from functools import partial

import lanewise as lw
import numpy as np
import pytest
import torch
from test_autograd import FUNCTIONS, arguments_for
from torch.autograd import forward_ad, gradcheck
from torch.func import grad, hessian, jacfwd, jacrev, jvp, vmap
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")
assert_same = partial(assert_close, rtol=0, atol=0, equal_nan=True)

# Each with PyTorch's own, for x of two axes.
ALONG = {
    "sum": (lw.sum, torch.sum),
    "mean": (lambda x: lw.mean(x, 0, keepdims=True), lambda x: x.mean(0, True)),
    "prod": (lambda x: lw.prod(x, -1), lambda x: x.prod(-1)),
    "max": (lambda x: lw.max(x, (1, 0)), torch.amax),
    "var": (lambda x: lw.var(x, 1, ddof=1), lambda x: x.var(1)),
    "std": (lambda x: lw.std(x, correction=0.5), lambda x: x.std(correction=0.5)),
    "logsumexp": (lambda x: lw.logsumexp(x, 0), lambda x: x.logsumexp(0)),
    "vector_norm": (lambda x: lw.vector_norm(x, 1, ord=3), lambda x: x.norm(3, 1)),
    "cumsum": (lw.cumsum, lambda x: x.flatten().cumsum(0)),
    "cumprod": (lambda x: lw.cumprod(x, 0), lambda x: x.cumprod(0)),
    "softmax": (lw.softmax, lambda x: x.softmax(-1)),
    "all of softmax": (lambda x: lw.softmax(x, None), lambda x: x.flatten().softmax(0).view(2, 3)),
    "log_softmax": (lambda x: lw.log_softmax(x, 0), lambda x: x.log_softmax(0)),
    "layer_norm": (
        lambda x: lw.layer_norm(x, x[0], eps=0.1),
        lambda x: (x - x.mean(1, True)) / (x.var(1, False, True) + 0.1).sqrt() * x[0],
    ),
    "rms_norm": (lambda x: lw.rms_norm(x, eps=0.1), lambda x: functional.rms_norm(x, [3], eps=0.1)),
    "no axes": (lambda x: lw.sum(x[0, 0], -1), lambda x: x[0, 0] * 1),
}


def program(x, w):
    """Operands of every sort, options, and functions of every family."""
    y = lw.layer_norm(lw.gelu(lw.multiply(x, 3), approximate="tanh"), w, eps=1e-3)
    z = lw.where(lw.greater(y, 0.1), lw.power(2.5, y), lw.clip(lw.sin(y), max=w))
    scaled = lw.divide(lw.cumsum(z, 0), x.shape[0])
    return lw.logsumexp(lw.addcmul(scaled, x, w, value=w[0]), axis=(1,), keepdims=True)


@lw.fuse
def fused(x, w):
    y = functional.silu(functional.layer_norm(torch.erf(x) * 3, (x.shape[1],), w), inplace=True)
    return (y.abs() ** 1.7 + 3 / lw.cosh(y)).sin_().sum(0) + y.softmax(-1).std(0)


def inputs(rows=5, requires_grad=True):
    return tuple(torch.randn(shape, requires_grad=requires_grad) for shape in [(rows, 40), (40,)])


def with_gradients(function, given):
    y = function(*given)
    return y, *torch.autograd.grad(y.sum(), given)


def assert_alike(function, made, given):
    """The order in which autograd adds up gradients is PyTorch's affair."""
    (y, *slopes), (expected, *expected_slopes) = (
        with_gradients(f, given) for f in (made, function)
    )
    assert_same(y, expected)
    assert_close(slopes, expected_slopes, rtol=1e-4, atol=1e-4)


def operators_in(graph):
    return {str(node.target) for node in graph.graph.nodes if "lanewise" in str(node.target)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_under_vmap_forward_mode_and_on_meta(name):
    function, x = FUNCTIONS[name], arguments_for(name)
    plain = [a.detach() for a in x]
    try:
        y = function(*plain)
    except TypeError:
        x = plain = [
            (a * 9).long() if i == len(x) - 1 or name != "ldexp" else a for i, a in enumerate(plain)
        ]
        y = function(*plain)
    assert_same(getattr(torch.ops.lanewise, name)(*plain), y)
    meta = function(*(a.to("meta") for a in plain))
    assert (meta.shape, meta.dtype, meta.stride()) == (y.shape, y.dtype, y.stride())
    batch = torch.stack([plain[-1], plain[-1].flip(-1)], -1)
    each = torch.stack([function(*plain[:-1], member) for member in batch.unbind(-1)])
    assert_same(vmap(partial(function, *plain[:-1]), -1)(batch), each)
    if function(*x).requires_grad:
        assert gradcheck(
            function, x, check_forward_ad=True, check_backward_ad=False, fast_mode=True
        )


@pytest.mark.parametrize("name", ALONG)
def test_along_axes_under_every_transform(name):
    ours, theirs = ALONG[name]
    batch = torch.rand(2, 4, 3, dtype=torch.float64) + 0.5
    x = batch[:, 0]
    assert_same(vmap(ours, 1)(batch), torch.stack([ours(each) for each in batch.unbind(1)]))
    assert ours(x.to("meta")).shape == theirs(x).shape
    assert_close(jacfwd(ours)(x), jacrev(theirs)(x))
    assert_close(vmap(jacrev(ours), 1)(batch), vmap(jacrev(theirs), 1)(batch))
    assert_close(hessian(ours)(x), jacrev(jacrev(theirs))(x))
    assert_close(torch.autograd.functional.jacobian(ours, x, vectorize=True), jacrev(theirs)(x))


@pytest.mark.parametrize("outer", [jacfwd, jacrev])
@pytest.mark.parametrize("inner", [jacfwd, jacrev])
def test_transforms_nest_in_any_order(outer, inner):
    x = torch.rand(3, dtype=torch.float64) + 0.5
    got, expected = (
        outer(inner(lambda x, m=m: m.atan2(m.exp(x), m.multiply(x, 2).sum())))(x)
        for m in (lw, torch)
    )
    assert_close(got, expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.complex64], ids=str)
def test_every_way_to_a_derivative_gives_ours(dtype):
    x = torch.randn(200, dtype=dtype, requires_grad=True)
    ones = torch.ones_like(x)
    (slope,) = torch.autograd.grad(lw.tanh(x), x, ones)
    assert_same(torch.func.vjp(lw.tanh, x)[1](ones)[0], slope)
    assert_same(jvp(lw.tanh, (x,), (ones,))[1], slope.conj())
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(x.detach(), ones)
        assert_same(forward_ad.unpack_dual(lw.tanh(dual)).tangent, slope.conj())
        assert_same(forward_ad.unpack_dual(lw.tanh(dual, out=ones * 0)).tangent, slope.conj())
    compiled = torch.compile(lambda x: lw.tanh(x), backend="aot_eager", fullgraph=True)
    assert_same(torch.autograd.grad(compiled(x), x, ones)[0], slope)


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_forward_mode_inside_a_compiled_function(backend):
    sine = lw.fuse(torch.sin)

    def function(x):
        with forward_ad.dual_level():
            dual = sine(lw.tanh(forward_ad.make_dual(x, x)))
            tangent = forward_ad.unpack_dual(dual).tangent
        return tangent, jvp(lw.tanh, (x,), (x,))[1]

    x = torch.randn(9)
    assert_same(torch.compile(function, backend=backend, fullgraph=True)(x), function(x))


def test_a_parameter_from_outside_a_transform_gets_its_gradient():
    w, x = torch.rand(3, requires_grad=True), torch.rand(4, 3)
    lw.sin(w)  # which opens the short way through C
    y = vmap(lambda row: lw.multiply(lw.sin(w), row))(x)
    assert_close(torch.autograd.grad(y.sum(), w)[0], w.cos() * x.sum(0))


def test_numpy_operands_and_out_under_vmap():
    x, scale = torch.rand(4, 3), np.arange(3, dtype="f4")
    for function in (
        lambda x: lw.multiply(lw.add(x, np.float32(2)), scale),
        lambda x: lw.cumsum(x, -1, dtype=np.float64),
        lambda x: lw.sin(x, out=torch.empty_like(x, dtype=torch.float64)),
    ):
        assert_same(vmap(function)(x), function(x))


def test_a_fused_function_under_transforms():
    x, w = inputs(requires_grad=False)
    batch = torch.stack([x, x * 2])
    assert_same(vmap(fused, (0, None))(batch, w), torch.stack([fused(each, w) for each in batch]))
    expected = torch.autograd.functional.jacobian(partial(fused, x), w, vectorize=True)
    for jacobian in (jacfwd, jacrev):
        assert_close(jacobian(fused, 1)(x, w), expected, rtol=1e-4, atol=1e-4)
    assert fused(x.to("meta"), w.to("meta")).shape == (40,)


def test_a_batch_of_gradients_through_a_pass_with_views():
    function, x = lambda x: x / x.exp().sum(1)[:, None], torch.rand(2, 3)
    jacobian = torch.autograd.functional.jacobian
    assert_close(jacobian(lw.fuse(function), x, vectorize=True), jacobian(function, x))


@pytest.mark.parametrize("function", [program, fused])
def test_compile_makes_one_graph_for_any_length(function):
    graphs = []

    def backend(graph, examples):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, examples)

    compiled = torch.compile(function, backend=backend, fullgraph=True, dynamic=True)
    for rows in (5, 7):
        assert_alike(function, compiled, inputs(rows))
    assert len(graphs) == 1


def test_an_axis_may_change_between_calls():
    def function(x, axis, scale):
        return lw.sum(lw.softplus(x, scale), axis), lw.var(lw.multiply(x, scale), axis=(axis,))

    compiled, x = torch.compile(function, backend="aot_eager", fullgraph=True), torch.randn(2, 3, 4)
    for given in ((x, 0, 1.5), (x, 2, 2.5)):
        assert_same(compiled(*given), function(*given))


def test_inductor_gets_the_strides_that_it_was_told():
    def function(x, w):
        return lw.softmax(lw.exp(x.T), 0), lw.atan2(w.expand_as(x).T, x.T), lw.add(x.T[:, :1], x.T)

    given = inputs(requires_grad=False)
    options = {"cpp.vec_isa_ok": False}  # no C++ is written, so its compiler need not be probed
    assert_same(torch.compile(function, fullgraph=True, options=options)(*given), function(*given))


def test_out_and_a_method_in_a_graph():
    class Snake(torch.nn.Module):
        a = torch.rand(40) + 1

        @lw.fuse
        def forward(self, x):
            return x + torch.sin(self.a * x) ** 2 / self.a

    def function(x, snake):
        first, second = torch.empty_like(x, dtype=torch.float64), torch.empty_like(x)
        lw.sin(x, first)
        snake(x, out=second)
        return first, second

    given = torch.randn(40), Snake()
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    assert_same(compiled(*given), function(*given))
    assert_same(torch.export.export(Snake(), given[:1]).module()(given[0]), Snake()(given[0]))


@pytest.mark.filterwarnings("error:Dynamo")
def test_after_a_graph_break_calls_are_plain_ones():
    graphs = []

    def backend(graph, examples):
        graphs.append([node.target for node in graph.graph.nodes if node.op.startswith("call")])
        return graph

    @lw.fuse
    def branching(x):
        return x.sin() * x if x.sum() > 0 else x

    def step(x):
        y = torch.exp(branching(torch.cos(x)))
        return torch.tan(torch.autograd.grad(y, x, y)[0])

    x = torch.rand(2, 3, requires_grad=True)
    assert_same(torch.compile(step, backend=backend)(x), step(x))
    assert graphs == [[torch.cos], [torch.exp], [torch.tan]]
    array = np.linspace(0, 9, 99, dtype="f4")
    assert (
        torch.compile(lambda a: lw.sin(a * 2), backend="eager")(array) == lw.sin(array * 2)
    ).all()


class Model(torch.nn.Module):
    def forward(self, x, w):
        return program(x, w) + fused(x, w)


@pytest.mark.filterwarnings("ignore:While compiling, we found certain side effects")
@pytest.mark.parametrize("strict", [False, True])
def test_export_saves_and_loads(strict):
    rows = {0: torch.export.Dim("rows", min=2)}
    exported = torch.export.export(Model(), inputs(), dynamic_shapes=(rows, None), strict=strict)
    assert {"lanewise.gelu.default", "lanewise.divide.Tensor_Scalar"} < operators_in(exported)
    torch.export.save(exported, file := io.BytesIO())
    assert_alike(Model(), torch.export.load(file).module(), inputs(9))


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
def test_make_fx_records_forward_and_backward(mode):
    def function(x, w):
        return grad(lambda x: Model()(x, w).sum())(x)

    graph = make_fx(function, tracing_mode=mode)(*inputs(requires_grad=False))
    other = inputs(8 if mode == "symbolic" else 5, requires_grad=False)
    assert_same(graph(*other), function(*other))


def test_no_tracer_takes_a_result_for_a_constant():
    x, other = inputs(requires_grad=False), inputs(requires_grad=False)
    expected = Model()(*other)  # which also opens the short way through C
    assert_same(make_fx(Model(), pre_dispatch=True)(*x)(*other), expected)
    graph, _ = torch.jit._get_trace_graph(lw.fuse(lambda x: lw.sin(x).exp()), x[:1])
    assert "lanewise::sin" in str(graph) and "lanewise::steps" in str(graph)
    with FlopCounterMode(display=False):
        assert_same(Model()(*other), expected)


def test_opcheck():
    ops, (x, w) = torch.ops.lanewise, inputs()
    step = next(n for n in make_fx(fused)(x, w).graph.nodes if n.target is ops.steps.default)
    for op, args, kwargs in [
        (ops.sin.default, (x.T,), {}),
        (ops.power.Scalar_Tensor, (2, x), {}),
        (ops.var.default, (x, [0]), {"ddof": 1, "keepdims": True}),
        (ops.layer_norm.default, (x, None, w), {}),
        (ops.argmax.default, (x.detach(),), {}),
        (ops.steps.default, (step.args[0], [x], []), {}),
    ]:
        torch.library.opcheck(op, args, kwargs)


def test_refusals_are_those_of_a_plain_call():
    x = torch.empty(2, 3, device="meta")
    for error, call in [
        (ValueError, lambda: lw.add(x, x.T)),
        (np.exceptions.AxisError, lambda: lw.sum(x, 2)),
        (ValueError, lambda: lw.sum(x, (0, -2))),
        (ValueError, lambda: lw.max(x[:0], 0)),
        (TypeError, lambda: lw.bitwise_and(x, x)),
        (TypeError, lambda: lw.sin(x, y=1)),
        (ValueError, lambda: lw.gelu(x, "other")),
        (ValueError, lambda: torch.ops.lanewise.steps("[]", [x], [])),
    ]:
        with pytest.raises(error, match="lanewise"):
            call()


def test_the_operators_come_when_pytorch_is_imported_later(python):
    python("""
        import importlib.util, sys, lanewise
        assert importlib.util.find_spec("torch") and "torch" not in sys.modules
        import torch
        assert "Source" in type(torch.__loader__).__name__
        x = torch.rand(2, 9)
        assert torch.equal(torch.ops.lanewise.sin(x), torch.vmap(lanewise.fuse(torch.sin))(x))
        assert "torch._dynamo" not in sys.modules
        compiled = torch.compile(lambda x: lanewise.sin(x), backend="eager", fullgraph=True)
        assert torch.equal(compiled(x), lanewise.sin(x))
    """)
