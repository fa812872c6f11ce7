"""Inside a fused function, tensors and autograd mean what they do in PyTorch."""

import copy  # noqa: F401 - for EVERYDAY
from types import SimpleNamespace

import lanewise as lw
import numpy as np
import pytest
import torch
from torch.utils.checkpoint import checkpoint
from torch.utils.dlpack import to_dlpack

EVERYDAY = """
    torch.nn.functional.gelu(x @ x.T + 1) * 2, torch.softmax(x * 2, -1) + 1, torch.cat([x + 1, x])
    x.float() is x, x.to(torch.float32) is x, (x * 2).double() + 1, x.to("cpu", torch.half) * 2
    (x * 9).long() // 2, (x * 9).int() % 3, (x > 0).float(), x.type_as(x.double()), +x is x
    x + (x.round() - x).detach(), x.detach() * x, (x * 2).data + x, (x * 2).detach().T
    x.add(x, alpha=2), torch.div(x, 0.3, rounding_mode="floor"), x.clamp(min=0), x.where(x > 0, -x)
    torch.equal(x * 1, x), (x * 2).max(0).values + 1, (x * 2).sum().item() > 0
    (x * 2).shape, (x * 2).size(0), (x + 1).dim(), len(x * 2), (x > 0).dtype, (x * 2).device
    isinstance(x * 2, torch.Tensor), (x * 2).requires_grad, (x > 0).requires_grad, (x * 2).is_leaf
    torch.as_tensor(x * 2) + 1, torch.as_tensor(x.detach() * 2, dtype=torch.float64), x * np.sqrt(2)
    (x * 2).T + x, (x * 2).view(-1)[1:] * 2, (x + x[0]).unsqueeze(0) * 2, [row * 2 for row in x][0]
    (y := x * 2).mul_(3).add_(x).clamp_(0, 1) is y, y, 2**x, 1 / x.exp(), x.abs() ** 0.5
    torch.vmap(torch.sin)(x.detach() * 2), repr(x.detach() * 0), copy.deepcopy(x.detach() * 2)
    torch.autograd.grad((y := x * 2).sin().sum(), y, create_graph=True)[0] if x.requires_grad else x
    torch.no_grad()(lambda: x * 2)() + x, torch.inference_mode()(lambda: x * 2)().clone() + x
    torch.no_grad()(lambda y: y.sum() + 1)(z := x * 2) * z
    torch.autocast("cpu")(lambda: x @ x * 2)(), (x * 2).tolist()[0] > [0]
    torch.tensor([x.detach().min(), x.detach()[0, 0] * 2])
    x.clamp(x.detach(), x.T + 1), x.clamp(max=x * 1)
    {x: 1}[x], (y := x * 2) in [y], x == x, x.eq(x.T)
    isinstance(torch.nn.Parameter(x), torch.nn.Parameter)
    checkpoint(lambda y: (y @ y).tanh() @ y, x / 99, use_reentrant=False) + x
    (y := x.exp()) * checkpoint(lambda z: z.sin() * y, x, use_reentrant=False)
    (y := x.detach() * 2, torch.inference_mode()(y.sum)())[0]
    torch.inference_mode()(lambda: x * 2)()
    x.detach().half() // torch.tensor(0.1, dtype=torch.float64)
"""


def leaves(result):
    return torch.utils._pytree.tree_leaves(result)


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("n", [3, 130])
@pytest.mark.parametrize("text", [line.strip() for line in EVERYDAY.strip().splitlines()])
def test_everyday_code(text, n, requires_grad):
    function = eval(f"lambda x: ({text})", globals())
    x = torch.randn(n, n, requires_grad=requires_grad)
    for _ in range(2):
        for got, expected in zip(leaves(lw.fuse(function)(x)), leaves(function(x)), strict=True):
            assert type(got) is type(expected)
            if not torch.is_tensor(got):
                assert got == expected
                continue
            torch.testing.assert_close(got, expected)
            assert got.requires_grad == expected.requires_grad
            assert got.is_inference() == expected.is_inference()
            if got.requires_grad:
                slopes = (
                    torch.autograd.grad(y.sum(), x, retain_graph=True) for y in (got, expected)
                )
                torch.testing.assert_close(*slopes, rtol=1e-3, atol=1e-3)


class Straight(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: torch.round(x * 1))
    backward = staticmethod(lambda ctx, g: g * 7)


class Reversal(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x)
    backward = staticmethod(lambda ctx, g: g * 7)


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight):
        ctx.save_for_backward(x)
        return x * weight

    backward = staticmethod(lambda ctx, g: (None, g * ctx.saved_tensors[0] * 7))


class Blind(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: torch.ones(x.shape))
    backward = staticmethod(lambda ctx, g: g * 7)


def gaining_a_gradient(x):
    y = torch.zeros_like(x)
    y[:] = x * 2
    return y


@pytest.mark.parametrize("custom", [Straight, Reversal, Blind])
def test_a_custom_backward_is_kept_or_refused(custom):
    x = torch.rand(3, requires_grad=True)
    for function in (
        lambda x: custom.apply(x) * 2,
        lambda x: custom.apply((x * 2).clone()),
        lambda x: custom.apply(gaining_a_gradient(x)),
    ):
        assert torch.autograd.grad(lw.fuse(function)(x).sum(), x)[0].tolist() == [14] * 3
    computed = lw.fuse(lambda x: custom.apply(x * 2))
    with pytest.raises(RuntimeError, match=r"custom autograd.Function.*clone"):
        computed(x)
    with torch.no_grad():
        assert torch.equal(computed(x), custom.apply(x * 2))


def test_a_custom_function_may_save_a_stand_in():
    x, weight = torch.rand(3), torch.rand(3, requires_grad=True)
    fused = lw.fuse(lambda x: Scale.apply(x * 2, weight) + 1)
    y, _ = fused(x), fused(x + 1)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), weight)[0], x * 14)


def test_a_checkpoint_round_a_fused_function():
    x = torch.rand(3, requires_grad=True)
    y = checkpoint(lw.fuse(lambda x: x.sin() * x), x, use_reentrant=False)
    torch.testing.assert_close(torch.autograd.grad(y.sum(), x)[0], x.sin() + x * x.cos())


def test_results_have_graphs_of_their_own():
    a, b = (torch.rand(3, requires_grad=True) for _ in range(2))
    y, z, both = lw.fuse(lambda a, b: (y := a * a, b * b * a.detach(), y * 3))(a, b)
    assert torch.autograd.grad(both.sum(), y, retain_graph=True)[0].tolist() == [3] * 3
    z.sum().backward()
    assert a.grad is None
    y.sum().backward()
    assert torch.equal(a.grad, 2 * a.detach())


def test_an_optimiser_step():
    def step(p, state):
        with torch.no_grad():
            state.mean = state.mean * 0.5 + p.grad * p
            p -= 0.25 * state.mean
        state.loss, state.p = (p * p).sum(), p
        state.square = p * p
        return isinstance(p, torch.nn.Parameter)

    found = []
    for function in (lw.fuse(step), step):
        p, state = torch.nn.Parameter(torch.arange(4.0)), SimpleNamespace(mean=0)
        p.grad = torch.ones(4)
        for _ in range(3):
            assert function(p, state)
            (state.loss + state.square.sum()).backward()
        assert type(state.mean) is type(state.square) is type(state.loss) is torch.Tensor
        found.append((p.tolist(), state.p.tolist(), state.mean.tolist(), p.grad.tolist()))
    assert found[0] == found[1]


def test_a_tensor_left_outside_keeps_its_place_in_the_graph():
    kept, x = [], torch.rand(3, requires_grad=True)
    loss = lw.fuse(lambda x: kept.extend([x, z := x * 2]) or z.sin().sum())(x)
    by_x, by_z = torch.autograd.grad(loss, kept)
    torch.testing.assert_close([by_x, by_z], [2 * (2 * x).cos(), (2 * x).cos()])
    p = torch.nn.Parameter(torch.ones(3))
    optimiser = lw.fuse(lambda p: torch.optim.SGD([p], 0.5))(p)
    p.sum().backward()
    optimiser.step()
    assert p.tolist() == [0.5] * 3


@pytest.mark.parametrize("kind", [torch.nn.Parameter, torch.clone])
def test_a_tensor_is_the_same_key_inside_and_out(kind):
    early, late = kind(torch.ones(3)), kind(torch.ones(3))
    counts = {early: 0}

    @lw.fuse
    def count(p):
        counts[p] = counts.get(p, 0) + 1

    for p in (early, late, early, late, late):
        count(p)
    assert len(counts) == 2 and (counts[early], counts[late]) == (2, 3)


def test_code_that_reads_a_tensors_fields_gets_its_data_or_an_error():
    p, x = torch.nn.Parameter(torch.ones(3)), torch.ones(3)
    lw.fuse(lambda g: setattr(p, "data", p.data - 0.25 * g))(x)
    assert p.tolist() == [0.75] * 3
    with pytest.raises(RuntimeError, match="set_data"):
        lw.fuse(lambda g: setattr(p, "data", g * 2))(x)
    assert p.tolist() == [0.75] * 3
    with pytest.raises(RuntimeError, match="stand-in.*clone"):
        lw.fuse(lambda x: to_dlpack(x * 2))(x)
    assert torch.from_dlpack(lw.fuse(lambda x: to_dlpack((x * 2).clone()))(x)).tolist() == [2] * 3


@pytest.mark.filterwarnings("ignore:An output with")
def test_pytorch_resizes_an_out():
    assert lw.fuse(lambda x: torch.add(x[0], 1, out=x * 2))(torch.ones(3, 3)).shape == (3,)


def test_a_numpy_stand_in_indexes_a_tensor():
    table = torch.arange(9).reshape(3, 3)
    for function in (lambda i: table[i > 0], lambda i: table[i[None] * 2 % 3]):
        assert torch.equal(lw.fuse(function)(np.arange(3)), function(np.arange(3)))


def test_errors_are_pytorchs():
    leaf, whole = torch.rand(3, requires_grad=True), torch.arange(3)
    with torch.inference_mode():
        inferred = torch.rand(3)
    for function, x in [
        (lambda x: x.add_(1), leaf),
        (lambda x: x.add_(1), inferred),
        (lambda x: x // 0, whole),
        (lambda x: 1 % x, whole),
        (lambda x: x**-1, whole),
        (lambda x: x.add_(0.5), whole),
        (lambda x: x[:1].expand(3).add_(1), whole),
        (lambda x: x + torch.ones(2), whole),
    ]:
        with pytest.raises(RuntimeError):
            lw.fuse(function)(x)


def test_a_change_under_another_name_is_refused():
    other = torch.ones(999)

    def function(x):
        y = x * 2
        other[5] = 0
        return y

    with pytest.raises(RuntimeError, match="another name"):
        lw.fuse(function)(other)


def test_a_plain_tensor_from_outside_a_transform():
    fused, x = lw.fuse(lambda x: torch.sin(x) * x), torch.rand(3, requires_grad=True)
    assert torch.equal(
        torch.func.grad(lambda w: fused(x).sum() * w)(torch.rand(())), fused(x).sum()
    )
