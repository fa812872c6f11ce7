"""A fused function gives the bits of its steps, and is traced no more often than it must be."""

import operator
import tracemalloc
from types import SimpleNamespace

import lanewise as lw
import numpy as np
import pytest
import torch
from drawing import DTYPES, assert_same_bits, operands
from hypothesis import given, settings
from hypothesis import strategies as st

STEPS = [
    lw.sin,
    lw.exp,
    lw.sqrt,
    lw.absolute,
    lw.negative,
    lw.add,
    lw.subtract,
    lw.multiply,
    lw.divide,
    lw.maximum,
    lw.less,
    lw.floor_divide,
    lw.where,
]
ARITIES = [1] * 5 + [2] * 7 + [3]


@settings(max_examples=400)
@given(data=st.data())
def test_fusion_changes_no_bit(data):
    in_torch = data.draw(st.booleans())
    dtypes = [
        dtype
        for dtype in DTYPES
        if not in_torch or dtype.name not in ("uint16", "uint32", "uint64")
    ]
    x = data.draw(operands(3, dtypes, backwards=not in_torch))
    x = [torch.from_numpy(a) if in_torch and isinstance(a, np.ndarray) else a for a in x]
    x.sort(key=lambda a: hasattr(a, "shape"))
    recipe = data.draw(
        st.lists(
            st.tuples(st.integers(0, len(STEPS) - 1), st.integers(0, 99), st.integers(0, 99)),
            min_size=1,
            max_size=8,
        )
    )

    def function(*values):
        values = list(values)
        for step, second, third in recipe:
            values.append(
                STEPS[step](
                    *[values[-1], values[second % len(values)], values[third % len(values)]][
                        : ARITIES[step]
                    ]
                )
            )
        return values[-1], values[3]

    try:
        expected = function(*x)
    except (TypeError, OverflowError) as error:
        with pytest.raises(type(error)):
            lw.fuse(function)(*x)
        return
    fused = lw.fuse(function)
    for _ in range(2):
        for got, wanted in zip(fused(*x), expected, strict=True):
            assert_same_bits(*((got.numpy(), wanted.numpy()) if in_torch else (got, wanted)))


@pytest.mark.parametrize(
    "symbol",
    "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor lt le gt ge eq ne".split(),
)
def test_operators_are_numpys(symbol):
    apply, x = getattr(operator, symbol), np.arange(1, 7, dtype="i2")
    other = x[::-1].astype("u1")
    for function in (
        lambda x: apply(x, 2),
        lambda x: apply(3, x),
        lambda x: apply(other, x),
        lambda x: apply(np.int64(3), -~abs(+x)),
    ):
        assert_same_bits(lw.fuse(function)(x), function(x))


def test_the_functions_of_numpy_and_pytorch_are_traced_as_ours():
    x, weights = np.linspace(0, 1, 5), torch.rand(5)
    assert_same_bits(
        lw.fuse(lambda x: np.where(x > 0.5, np.sin(x), x.astype(x.dtype).clip(0.1, 0.2)))(x),
        np.where(x > 0.5, lw.sin(x), x.clip(0.1, 0.2)),
    )
    assert torch.equal(
        lw.fuse(lambda x: weights - torch.sin(x).abs())(weights), weights - lw.sin(weights)
    )


def test_a_tensors_operators_give_way():
    t = torch.arange(1, 5)
    for symbol in "add sub mul truediv floordiv mod pow and_ lshift lt eq".split():
        apply = getattr(operator, symbol)
        assert torch.equal(
            lw.fuse(lambda x, apply=apply: apply(t, x))(t.flip(0)), apply(t, t.flip(0))
        )


def test_one_pass_makes_no_temporaries():
    x = np.linspace(0, 1, 10**6)
    fused = lw.fuse(lambda x: (lw.sin(x) * x + 1, x * x - x))
    outs = np.empty_like(x), x
    expected = lw.sin(x) * x + 1, x * x - x
    tracemalloc.start()
    results = fused(x, out=outs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000 and all(map(operator.is_, results, outs))
    for got, wanted in zip(outs, expected, strict=True):
        assert_same_bits(got, wanted)


def test_a_trace_serves_any_shapes_and_numbers():
    traces = 0

    @lw.fuse
    def f(x, rate, *, bias=0.0):
        """Its own words."""
        nonlocal traces
        traces += 1
        return x * (1 - rate / 2) + bias

    for n in range(1, 5):
        for dtype in "fd":
            x = np.ones((n, 2), dtype).T
            assert_same_bits(f(x, n / 7), x * (1 - n / 7 / 2))
            assert_same_bits(f(x, 0.5, bias=n / 3), x * 0.75 + n / 3)
    assert traces == 4 and (f.__name__, f.__doc__) == ("f", "Its own words.")


def test_numbers_and_options_may_steer_the_trace():
    @lw.fuse
    def f(x, times, mode="add"):
        for _ in range(times):
            x = x + 2**-times if mode == "add" else x * 2
        return x

    x = np.ones(2)
    assert [f(x, n)[0] for n in (1, 2, 1, 0)] == [1.5, 1.5, 1.5, 1]
    assert [f(x, n, "double")[0] for n in (3, 4, 3)] == [8, 16, 8]
    signed = lw.fuse(lambda x, a: x if a > 0 else -x)
    assert [signed(x, a)[0] for a in (1.0, -1.0, 1.0)] == [1, -1, 1]


SCALE = 2.0


def helper(x):
    return x * SCALE


def test_a_trace_is_dropped_when_what_it_read_changes(monkeypatch):
    offset, config, weights = 1, SimpleNamespace(power=1), np.ones(2)
    f = lw.fuse(lambda x: (helper(x) + offset) ** config.power * weights)
    x = np.ones(2)
    assert f(x)[0] == f(x)[0] == 3
    monkeypatch.setitem(globals(), "SCALE", 3.0)
    assert f(x)[0] == 4
    offset = 2
    assert f(x)[0] == 5
    config.power = 2
    assert f(x)[0] == 25
    weights[0] = 2
    assert f(x)[0] == 50
    weights = np.zeros(2)
    assert f(x)[0] == 0


def test_what_is_made_of_an_outside_array_is_never_stale():
    w, table, x = np.ones(2), {"w": np.ones(2), "k": [1.0]}, np.ones(2)
    t = torch.ones(2, requires_grad=True)
    functions = [
        lambda x: x * (2 * w),
        lambda x: x * w[0],
        lambda x: x * w / np.sum(w),
        lambda x: x * w / float(w.sum()),
        lambda x: x * len(table["k"]),
        lambda x, w=w: x * float(w[1]),
        lambda x: x * table["w"] + table["k"][0],
        lambda x: x * lw.exp(t),
    ]
    for function in functions:
        fused = lw.fuse(function)
        for _ in range(3):
            w += [1, 2]
            table["w"], table["k"][0] = w * 2, w[0].item()
            table["k"].append(0)
            t.detach().add_(1)
            got = fused(x)
            assert (
                got.tolist()
                == function(torch.ones(2, dtype=float) if torch.is_tensor(got) else x).tolist()
            )


def test_arrays_from_outside_do_not_cause_tracing():
    traces, w, table = [], np.ones(2), {"w": np.ones(2)}
    fused = lw.fuse(lambda x: traces.append(1) or x.astype(w.dtype) * w + table["w"])
    for value in (1, 2, 3):
        w[:] = value
        assert fused(w)[0] == value * value + 1
    assert len(traces) == 1


def test_a_function_of_numbers_keeps_its_precision_beside_a_tensor():
    fused, x = lw.fuse(lambda x, a: x * lw.sqrt(a)), torch.ones(1, dtype=torch.float64)
    assert [fused(x, a).item() for a in (2.0, 3.0)] == [2**0.5, 3**0.5]
    assert fused(x.float(), 2.0).dtype == torch.float32


def test_fused_functions_nest_and_update_their_own_values():
    inner = lw.fuse(lambda x, y: (x + y, x - y))

    @lw.fuse
    def outer(x):
        total, difference = inner(x, 2)
        alias = total
        total *= difference
        return alias, 7

    result, seven = outer(np.float32([3, 4]))
    assert_same_bits(result, np.float32([5, 12]))
    assert seven == 7


def change_in_place(x):
    x += 1
    return x


@pytest.mark.parametrize(
    "function, error, words",
    [
        (lambda x: x if x > 0 else -x, TypeError, "cannot be branched on.*lanewise.where"),
        (lambda x: max(x, 0), TypeError, "branched on"),
        (lambda x: float(x), TypeError, "turned into a number"),
        (lambda x: x[0], TypeError, "indexed"),
        (lambda x: np.asarray(x), TypeError, "NumPy array"),
        (lambda x: np.sum(x), TypeError, "sum cannot be fused"),
        (lambda x: x.sum(), AttributeError, "elementwise"),
        (lambda x: None, TypeError, "must return an array"),
        (lambda x: x + np.ones(2), ValueError, "do not broadcast"),
        (lambda x: lw.sin(x, out=np.ones(3)), TypeError, "out="),
        (change_in_place, TypeError, "in place"),
        (lambda x: sum(x for _ in range(5000)), ValueError, "4096 steps"),
    ],
)
def test_errors(function, error, words):
    with pytest.raises(error, match=words):
        lw.fuse(function)(np.ones(3))


def test_a_traced_value_is_no_use_outside():
    leaked = []
    lw.fuse(lambda x: leaked.append(x) or x)(np.ones(3))
    with pytest.raises(TypeError, match="outside the call"):
        lw.sin(leaked[0])
