"""Reductions, scans and norms as steps of fused functions."""

import json

import lanewise as lw
import numpy as np
import pytest
import torch
from drawing import arrays, assert_same_bits, order_of
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional as F

NUMPY_STEPS = """
    np.sum(x, 1); x.sum(axis=(0, -1), keepdims=True); x.mean(0); np.mean(x, axis=-1, dtype="f4")
    x.prod(1); x.max(2); np.amax(x, axis=0); np.min(x, (1, 2)); x.argmax(1); np.argmin(x, axis=0)
    (x > 0).any(1); np.all(x > 0, axis=2); x.var(1, ddof=1); np.std(x, 0); np.cumsum(x); x.cumsum(1)
    np.cumprod(x, axis=0); np.linalg.norm(x, axis=1); np.linalg.norm(x, 1, 2); np.linalg.norm(x)
    np.linalg.vector_norm(x, axis=1, ord=3); x.sum(); (x > 0).sum(0)
"""
NUMPY_OTHERS = """
    np.linalg.norm(x, 2, (0, 1)); x.sum(1, "f4")
    (x * 1j).max(0); x[:, :0].sum(1); x.sum(1, out=np.zeros((4, 5), "f4"))
"""
TORCH_STEPS = """
    torch.sum(x, 1); x.sum(dim=[0, -1], keepdim=True); x.sum(axis=1, keepdims=True); x.mean()
    x.prod(1); x.amax((0, 2)); torch.amin(x, 1); x.max(1); torch.min(x, dim=-1, keepdim=True)
    x.argmax(); x.argmin(1); (x > 0).any(1); (x > 0).all(); x.var(1); x.std(0, False)
    torch.var(x, dim=2, correction=2); x.logsumexp(1); torch.special.logsumexp(x, 0); x.cumsum(1)
    x.cumprod(0); torch.softmax(x, 0); F.softmax(x, dim=-1); F.log_softmax(x, 1); x.norm(dim=1)
    torch.norm(x, 3, 2); torch.linalg.norm(x); torch.linalg.vector_norm(x, 1, (0, 1))
    F.layer_norm(x, [5], x[0, 0], x[0, 1]); F.layer_norm(x, x.shape[1:], x[0]); F.rms_norm(x, (5,))
    F.rms_norm(x, [5], x[0, 0], 0.5); x.sum(0, dtype=torch.float32); x.max()
    F.layer_norm(x, [5], bias=x[0, 1])
"""
TORCH_OTHERS = """
    x.sum(()); x.var(False); torch.max(x, x * 2); torch.linalg.norm(x, 2, (0, 1)); x[0].norm("nuc")
"""


def expressions(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(";")]


def function_of(text):
    return eval(f"lambda x: {text}", {"np": np, "torch": torch, "F": F, "lw": lw})


def is_put_off(text, x):
    def probe(x):
        y = function_of(text)(x)
        y = y[0] if isinstance(y, tuple) else y
        return isinstance(y, np.generic) or getattr(y, "_stand_in", y)._real is None

    return lw.fuse(probe)(x)


@pytest.mark.parametrize("text", expressions(NUMPY_STEPS + NUMPY_OTHERS.lstrip()))
def test_numpys_names(text):
    x, plain = np.random.default_rng(0).standard_normal((4, 3, 5)), function_of(text)
    for given_ in (x, np.asfortranarray(x)):
        got, expected = lw.fuse(plain)(given_), plain(given_)
        assert (type(got), got.dtype, got.shape) == (type(expected), expected.dtype, expected.shape)
        assert order_of(got.shape, got.strides) == order_of(got.shape, expected.strides)
        np.testing.assert_allclose(got, expected, rtol=1e-5 if got.dtype == "f4" else 1e-13)
    assert text not in expressions(NUMPY_STEPS) or is_put_off(text, x)


@pytest.mark.parametrize("text", expressions(TORCH_STEPS + TORCH_OTHERS.lstrip()))
def test_pytorchs_names(text):
    x, plain = torch.randint(-3, 4, (4, 3, 5)) / 2, function_of(text)  # with ties and zeros
    x = x.double()
    for given_ in (x, x.permute(2, 1, 0).contiguous().permute(2, 1, 0)):
        given_ = given_.clone().requires_grad_()
        got, expected = lw.fuse(plain)(given_), plain(given_)
        assert type(got) is type(expected)
        torch.testing.assert_close(got, expected)
        a, b = (y[0] if isinstance(y, tuple) else y for y in (got, expected))
        assert order_of(a.shape, a.stride()) == order_of(b.shape, b.stride())
        assert a.requires_grad == b.requires_grad
        if b.requires_grad:
            dy = torch.randn_like(b)
            torch.testing.assert_close(*(torch.autograd.grad(y, given_, dy) for y in (a, b)))
    assert text not in expressions(TORCH_STEPS) or is_put_off(text, x)


@pytest.mark.parametrize(
    "x, text",
    [
        *(
            (np.ones((2, 3)), t)
            for t in ("x.sum(2)", "x.sum((0, 0))", "x[:0].max(0)", "x.sum([0])")
        ),
        (np.ones((2, 3)), "x.sum(0, out=x)"),
        (np.ones((2, 3)), "x.argmax((0, 1))"),
        (np.ones((2, 3)), "x.sum(1).squeeze(0)"),
        *((torch.ones(2, 3), t) for t in ("x.sum(2)", "x.max(2)", "x.long().mean()", "x.amax(-3)")),
        (torch.ones(2, 3), "F.layer_norm(x, [2])"),
        (torch.ones(2, 3), "F.layer_norm(x, [3], x[0, :1])"),
        (torch.ones(2, 3), "x.sum(0, parameter=1)"),
    ],
)
def test_errors_are_the_librarys_own(x, text):
    with pytest.raises(Exception) as expected:
        function_of(text)(x)
    with pytest.raises(expected.type) as got:
        lw.fuse(function_of(text))(x)
    assert str(got.value) == str(expected.value)


@pytest.mark.parametrize("xp", [np, torch])
def test_a_view_of_a_reduction_shares_its_memory(xp):
    def f(x):
        m = x.sum(1)
        column = m[:, None]
        before = x - column
        column += 1
        m *= 2
        x -= x.mean(0)
        return before, m, column, x - column, m[::2], m.reshape(1, -1), column[:, 0]

    x = xp.arange(12.0).reshape(4, 3)
    for got, expected in zip(lw.fuse(f)(x * 1), f(x * 1), strict=True):
        assert got.tolist() == expected.tolist()


@pytest.mark.parametrize("is_read", [False, True])
def test_autograd_sees_a_view_that_has_a_name(is_read):
    def f(x):
        column = x.sum(1)[:, None]
        with torch.no_grad():
            assert not is_read or column.tolist()
        return torch.autograd.grad((x * column).sum(), (column, x))

    x = torch.randn(4, 3, requires_grad=True)
    torch.testing.assert_close(lw.fuse(f)(x), f(x))


def test_softmax_saves_its_result_and_not_its_input():
    def f(x):
        scores = x @ x.T
        p = scores.softmax(-1)
        scores.zero_()
        return p

    x = torch.randn(4, 3, dtype=torch.float64, requires_grad=True)
    dy = torch.randn(4, 4, dtype=torch.float64)
    torch.testing.assert_close(*(torch.autograd.grad(g(x), x, dy) for g in (lw.fuse(f), f)))
    assert torch.autograd.gradgradcheck(lw.fuse(f), x)


@pytest.mark.parametrize("xp, x", [(np, np.array(2.5)), (torch, torch.tensor(2.5))])
def test_a_scan_of_no_axes_has_the_librarys_shape(xp, x):
    for f in (lw.fuse(lambda x: xp.cumsum(x, -1)), lambda x: lw.cumprod(x, 0)):
        assert f(x).tolist() == xp.cumsum(x, 0).tolist()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_norm_in_mixed_precision_has_the_dtype_of_its_input(dtype):
    x, weight, bias = torch.randn(4, 8).to(dtype), torch.randn(8), torch.randn(8)
    torch.testing.assert_close(lw.layer_norm(x, weight, bias), F.layer_norm(x, [8], weight, bias))
    torch.testing.assert_close(lw.rms_norm(x, weight), F.rms_norm(x.float(), [8], weight).to(dtype))


FORMULAS = [
    "(e := lw.exp(x - lw.max(x, a, keepdims=True))) / lw.sum(e, a, keepdims=True)",
    "(x - lw.mean(x, a, keepdims=True)) * lw.rsqrt(lw.var(x * y, a, keepdims=True) + 1)",
    "lw.log(lw.sum(lw.exp(x * y - np.expand_dims(m := lw.max(x * y, a), a)), a)) + m",
    "lw.cumsum(x * x, a) - lw.softmax(y + x, 0) * lw.min(x)",
    "lw.layer_norm(x + y, y, 2.0) + lw.vector_norm(lw.sum(x, 0, keepdims=True) * x, -1)[..., None]",
    "lw.argmax(abs(x), a) + lw.any(x > y, a) * lw.logsumexp(x * 3, a)",
]


@settings(max_examples=120)
@given(st.data())
def test_fusion_changes_no_bit(data):
    f = eval(f"lambda x, y, a: {data.draw(st.sampled_from(FORMULAS))}")
    shape = data.draw(st.lists(st.sampled_from([1, 2, 5, 33]), min_size=1, max_size=2))
    axis = data.draw(st.integers(0, len(shape)))
    shape.insert(axis, data.draw(st.sampled_from([1, 3, 16, 70, 600])))
    dtype = np.dtype(data.draw(st.sampled_from(["f2", "f4", "f8"])))
    x, y = (data.draw(arrays(s, dtype)) for s in (shape, shape[-1:]))
    for t in (x, y):
        t[~np.isfinite(t)] = 0.75
    got, expected = lw.fuse(f)(x, y, axis), f(x, y, axis)
    assert_same_bits(got, expected)
    assert order_of(got.shape, got.strides) == order_of(got.shape, expected.strides)


# A body, and the number of programs that it runs.
PROGRAMS = [
    ("e = xp.exp(x - xp.amax(x, -1, keepdims=True)); return e / e.sum(-1, keepdims=True)", 1),
    ("m = xp.amax(x, 1); return xp.log(xp.exp(x - m[:, None]).sum(1)) + m", 1),
    ("d = x - x.mean(1).reshape(-1, 1); return d / xp.sqrt((d * d).mean(1)[..., None] + 1)", 1),
    ("return x.sum(1, keepdims=True).squeeze(1) * 2, lw.softmax(x * 2) + 1", 1),
    ("m = x.sum(1) * 2; (x * m[:, None]).tolist(); return m + 1", 2),
]


def test_programs_and_reads(python, tmp_path):
    script = f"""
        import lanewise as lw, numpy, torch
        for xp in (numpy, torch):
            for i, (text, _) in enumerate({PROGRAMS!r}):
                exec(f"def f{{i}}(x): {{text}}")
                lw.fuse(globals()[f"f{{i}}"])(xp.ones((200, 200)))
    """
    python(script, LANEWISE_TRACE=str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = [event["name"] for event in events]
    assert [(text, names.count(f"f{i}") / 2) for i, (text, _) in enumerate(PROGRAMS)] == PROGRAMS


def test_a_reduction_is_computed_once():
    """A second sum would see the change, which the few elements that are watched do not show."""
    x = np.ones((100, 100))

    def f(given_):
        m = given_.sum(1) * 2
        first = (given_ * m[:, None]).tolist()
        x[3, 50] = 9
        return first[3][0], m

    first, m = lw.fuse(f)(x)
    assert first == m[3] == 200
