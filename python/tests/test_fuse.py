"""A fused function does what the plain one does, on NumPy's arrays and other libraries'."""

import copy
import dataclasses
import hashlib
import operator
import pickle
import weakref
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import array_api_strict as xp
import lanewise as lw
import numpy as np
import pytest
import scipy.linalg
import scipy.special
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
    choices = data.draw(
        st.lists(
            st.tuples(st.integers(0, len(STEPS) - 1), st.integers(0, 99), st.integers(0, 99)),
            min_size=1,
            max_size=8,
        )
    )

    def function(*values):
        values = list(values)
        for step, second, third in choices:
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


def test_the_functions_of_numpy_and_pytorch_get_our_rounding():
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


SIZES = pytest.mark.parametrize("n", [4, 200], ids=["copied", "borrowed"])


def square(n, dtype=float):
    return np.random.default_rng(n).uniform(-2, 2, (n, n)).astype(dtype)


def assert_same(got, expected):
    assert type(got) is type(expected)
    if isinstance(got, np.ndarray | np.generic) and got.dtype.kind in "biufc":
        assert_same_bits(got, expected)
    elif isinstance(got, tuple | list):
        assert len(got) == len(expected)
        for pair in zip(got, expected, strict=True):
            assert_same(*pair)
    elif isinstance(got, dict):
        assert_same(list(got.items()), list(expected.items()))
    else:
        assert np.all(got == expected)


def assert_faithful(function, *args):
    """Also in what it does to its arguments."""
    fused = lw.fuse(function)
    for _ in range(2):
        ours, theirs = copy.deepcopy(args), copy.deepcopy(args)
        assert_same(fused(*ours), function(*theirs))
        assert_same(ours, theirs)


EVERYDAY = """
    x if (x * 2).max() > 3 else -x
    (x + 1) @ (x - 1) * 2
    (x * 2)[x > 0] + 1
    np.sort(x * x, axis=0) - x
    scipy.linalg.solve(x + 9 * np.eye(len(x)), x * 2) + 1
    scipy.special.j0(x + 3) * 2
    repr(x * 2), f"{(x * 2)[0, 0]:.3f}", (x + 1).tolist()
    (x - np.median(x)) / x.max(axis=0, keepdims=True)
    np.concatenate([x + 1, x * 2]), np.stack(deque([x - 1, x])), np.block([[x, x + 1]])
    np.split(x * 2, 2)[1] + 1, np.linalg.qr(x + 1).R * 2, divmod(x * 2, 0.3)
    [row * 2 for row in x + 1][:2], sum(x * 2), 3.0 in x + 1, list(x[0] * 2)[:2]
    (x * 2).shape, (x > 0).dtype, (x + 1).ndim, (x + 1).size, len(x * 2), (x * 2).nbytes
    isinstance(x * 2, np.ndarray), np.isscalar(x), np.shape(x + 1), np.result_type(x * 2, "f4")
    x[:, None, 0] * x[0] + x.T, (x * 2).T + x, (x * 2)[::-2, 1:], (x + 1).reshape(2, -1) * 2
    (x * 2)[1:] - (x * 3)[:-1], np.transpose(x + x[0]) * 2, (x + x[0]).ravel() * 2, (x * 2)[1, 2]
    np.add(x, 1, dtype="f4"), np.subtract.reduce(x * 2), np.multiply.outer(x[0], x[1] + 1)
    np.where(x > 0), np.clip(x, a_min=0, a_max=1), np.nan_to_num(x / 0, False), np.round(x * 9)
    (x * 2).astype(str)[0, 0], x.astype(">f4") + 1, (x * 9).astype("i2") ** 2, x.astype("g") * 2 > 1
    (x * 1j).real + 1, (x * 1j).imag, x.conj() is x, x + [1] * len(x), x == None
    pickle.loads(pickle.dumps(x * 2)), copy.deepcopy(x + 1), copy.copy(x + 1), x.copy() * 2
    hashlib.md5(x * 2).hexdigest(), np.array(x + 1), np.from_dlpack(x * 2), np.ones(2, like=x)
    np.ma.masked_less(x * 2, 0).filled(7), (x * np.ma.ones(len(x))).mask.any()
    x[0, 0, ...] * 2, weakref.ref(x)() is x, {"y": x * 2, "n": [x + 1, 3]}, None, x + x.T
"""


@SIZES
@pytest.mark.parametrize("text", [line.strip() for line in EVERYDAY.strip().splitlines()])
def test_everyday_code(text, n):
    modules = copy, deque, hashlib, pickle, scipy, weakref
    assert_faithful(
        eval(f"lambda x: ({text})", {"np": np} | {m.__name__: m for m in modules}), square(n)
    )


MUTATIONS = """
    y = x * 2; x += 1; return y, x * 2
    y = x * 2; z = y; y += 1; y[0] = 5; return z
    y = x * 2; v = y[1:]; w = v + 1; v *= 3; return y, w, v + 1
    y = x * 2; v = y.T; y -= x; return v + 1, np.shares_memory(v, y)
    x[1:-1] += (x[2:] - x[:-2]) / 4; x[:] = x.T * 2 + x
    t = x * 2; x += t; x *= t; return t
    y = x + 1; x[x > 0] = 0; x.sort(); np.add.at(x, 0, 1); return y + x
    y = x + 1; np.multiply(x, 3, out=x); lw.add(x, y, x); np.copyto(y, x * y); return y
    y = x + 1; a = np.asarray(x); z = x * 2; a[1, 2] = 9; return y, z, x * 2
    flat = x.flat; y = x * 2; flat[2] = 9; return y, x * 2
    s = np.ones(x.shape); y = x * s; s[1, 2] = 9; s += x * 2; return y + s
    s = np.ones(len(x)); y = x * s; s[2] = 9; return y * s
    s = np.zeros(x.shape); s[1:] = x[1:] * 2; y = x + s; s[0, 2] = 1; return y, s
    a, s = np.broadcast_arrays(x, w := np.ones(len(x))); y = a * s; w[2] = 9; return y
    y = x * 2; y.shape = (-1,); z = (x > 0).astype("i4"); z[:] = x * 9; return y + 1, z
    y = x.astype("f4") * 2; y += x; y **= 2; z = x[0] * 2; z = z + x; return y, z
    for i in range(700): x = x * 0.5 + i
    total = sum(x[i % len(x)] * i for i in range(100)); return total, [x + i for i in range(50)]
"""


@SIZES
@pytest.mark.parametrize("text", [line.strip() for line in MUTATIONS.strip().splitlines()])
def test_mutation_and_long_functions(text, n):
    names = {"np": np, "lw": lw}
    exec(f"def function(x):\n    {text}\n    return x", names)
    assert_faithful(names["function"], square(n))


@pytest.mark.parametrize(
    "text",
    [
        "x + np.ones(5)",
        "1 if x > 0 else 0",
        "(x > 0) - (x > 1)",
        "x.astype('i1') + 300",
        "x.astype(int) ** -1",
        "2 ** -x.astype(int)",
        "np.add(x, 0.5, out=x.astype(int))",
        "np.add(x, 1, out=np.broadcast_to(x, x.shape))",
        "np.add(x, 1, out=x[0])",
        "(x * 2)[999]",
        "(x * 2).missing",
        "hash(x)",
        "x + 'a'",
    ],
)
@SIZES
def test_errors_are_the_plain_functions(text, n):
    function = eval(f"lambda x: {text}")
    with pytest.raises(Exception) as expected:
        function(square(n))
    for _ in range(2):
        with pytest.raises(expected.type):
            lw.fuse(function)(square(n))


def test_errstate_set_to_raise_raises_at_the_line():
    def function(x):
        try:
            with np.errstate(divide="raise"):
                y = np.sin(x) + 1
                1 / (x - 1)
        except FloatingPointError:
            return y, 1 / (x - 1)

    x = np.linspace(0, 1, 50)
    assert_same(lw.fuse(function)(x), (lw.sin(x) + 1, 1 / (x - 1)))
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        lw.fuse(lambda x: x.__imul__(1e308).__imul__(9))(x)


def test_other_arguments_come_as_they_are():
    given = 2, 2.5, True, None, "text", [1], {"a": np.ones(2)}, (np.ones(2),), np.float32(1), len
    x = np.ones(2)
    assert lw.fuse(lambda x, y, *rest: x is y and all(map(operator.is_, rest, given)))(x, x, *given)
    assert lw.fuse(lambda x: x)(x) is x and lw.fuse(lambda *, x: (x,))(x=x)[0] is x


def test_outside_state_is_read_at_every_call():
    class Settings:
        temperature = 2.0
        scale = property(lambda self: 1 / self.temperature)

    settings, weights, ticks = Settings(), np.ones(2), iter(range(9))
    fused = lw.fuse(lambda x: x * settings.scale * weights + float(weights[0]) + next(ticks))
    assert fused(np.ones(2)).tolist() == [1.5, 1.5]
    settings.temperature, weights[0] = 4.0, 8
    assert fused(np.ones(2)).tolist() == [11, 9.25]


def test_an_argument_changed_under_another_name():
    def function(x):
        y = x * 2
        other[:] = 5
        return y + x

    other = np.ones(4)
    assert lw.fuse(function)(other).tolist() == [7] * 4
    other = np.ones(5000)
    with pytest.raises(RuntimeError, match="changed under another name"):
        lw.fuse(function)(other)


@SIZES
def test_what_outlives_the_call_is_an_ordinary_array(n):
    @dataclasses.dataclass
    class State:
        mean: object = 0
        log: list = dataclasses.field(default_factory=list)

    @lw.fuse
    def update(x, state, fail):
        state.mean = state.mean * 0.5 + x
        state.log += [x, (x * 2)[1:], weakref.ref(state.mean)]
        if fail:
            raise KeyError
        return State(x + 1)

    x, state = square(n), State()
    assert_same(update(x, state, False).mean, x + 1)
    with pytest.raises(KeyError):
        update(x, state, True)
    assert_same(state.mean, x * 0.5 + x)
    assert_same(state.log[3:5], [x, (x * 2)[1:]])
    assert np.shares_memory(state.log[0], x) and state.log[2]() is None
    assert state.log[5]() is state.mean and state.mean.flags.owndata


@SIZES
def test_out(n):
    x, y = square(n), square(n) + 1
    swap = lw.fuse(lambda x, y, k=1: (y * k, x))
    expected = y * 2, x.copy()
    assert all(map(operator.is_, swap(x, y, k=2, out=(x, y)), (x, y)))
    assert_same((x, y), expected)
    narrow = np.empty(x.shape, "f4")
    assert lw.fuse(lambda x: x.T + 1)(x, out=narrow) is narrow
    assert_same(narrow, (x.T + 1).astype("f4"))
    assert lw.fuse(lambda x: (x.max(), 7))(x, out=(narrow, y))[1].min() == 7 == y.max()
    assert lw.fuse(lambda x, out: out)(x, out="its own") == "its own"
    with pytest.raises(TypeError, match="cannot go into"):
        lw.fuse(lambda x: x + 1)(x, out=np.empty(x.shape, int))
    with pytest.raises(ValueError, match="out has 1 arrays"):
        swap(x, y, out=x)


def test_each_result_has_its_own_memory_order():
    c, f = square(9), np.asfortranarray(square(9))
    results = lw.fuse(lambda c, f: (c * 2, f * 2, c + f))(c, f)
    assert [y.strides for y in results] == [(72, 8), (8, 72), (72, 8)]


@SIZES
def test_fused_functions_nest(n):
    inner, w = lw.fuse(lambda x, y: (x + y, x - y)), square(n)

    def outer(x):
        total, difference = inner(x, 2)
        total *= difference
        closing = lw.fuse(lambda w: w * total)(w)
        inner(x, w, out=(total, difference))
        return closing, total, difference

    x = square(n) + 1
    assert_same(lw.fuse(outer)(x), (w * ((x + 2) * (x - 2)), x + w, x - w))


def test_stand_ins_may_go_to_other_threads():
    def function(x):
        y = lw.sin(x) * 2
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda k: ((y + k) * y).max() + x[0] * k, range(60)))

    assert_faithful(function, square(200))


def test_a_memory_map(tmp_path):
    def function(x):
        x += 1
        return isinstance(x, np.memmap), np.sin(x) * 2

    x = np.memmap(tmp_path / "x", float, "w+", shape=999)
    assert_same(lw.fuse(function)(x), (True, np.full(999, lw.sin(1.0) * 2)))


def test_other_libraries_arrays():
    def function(x, kept):
        y = lw.sin(x) * 2 + xp.ones(3)
        y += x
        kept.y = y * y
        return {"y": y - xp.max(y), "first": (y * 2)[0], "kind": ((y > 0).dtype, (y + 1).shape)}

    x, ours, theirs = xp.asarray([1.0, 2, 3]), SimpleNamespace(), SimpleNamespace()
    got, expected = lw.fuse(function)(x, ours), function(x, theirs)
    assert type(got["y"]) is type(x) and got["kind"] == expected["kind"]
    assert xp.all(got["y"] == expected["y"]) and got["first"] == expected["first"]
    assert xp.all(ours.y == theirs.y)


def test_numpys_arrays_and_functions_go_with_tensors():
    t, w = torch.rand(3, requires_grad=True), np.float32([1, 2, 3])
    y = lw.fuse(lambda t, w: np.where(t > 0, w * np.sin(t), 0))(t, w)
    assert torch.equal(torch.autograd.grad(y.sum(), t)[0], lw.cos(t) * torch.from_numpy(w))


def test_code_that_insists_on_a_real_array_is_refused():
    x = square(4)
    with pytest.raises(TypeError, match=r"pass np.asarray\(x\)"):
        lw.fuse(torch.from_numpy)(x)
    assert lw.fuse(lambda x: torch.from_numpy(np.asarray(x * 2)))(x).tolist() == (x * 2).tolist()


def test_a_shuffle_never_loses_rows(python):
    """In a process of its own, since pytest resets the filters of warnings."""
    python("""
        import numpy as np, pytest, lanewise as lw
        x = np.eye(9)
        with pytest.raises(UserWarning, match="np.asarray"):
            lw.fuse(lambda x: np.random.default_rng(0).shuffle(x))(x)
        assert (x == np.eye(9)).all()
    """)


@pytest.mark.parametrize(
    "overwrite",
    [
        lambda x: np.clip(x, 0, 5, x),
        lambda x: x.clip(0, 5, x),
        lambda x: np.round(x, -3, x),
        lambda x: np.nan_to_num(x, False, 0, 1),
        lambda x: np.nan_to_num(x, copy=False, posinf=1),
        lambda x: np.median(x, overwrite_input=True),
    ],
)
def test_steps_come_before_a_function_that_overwrites(overwrite):
    x = np.ones(1000)
    x[1:3] = 100, np.inf
    expected, changed = x * 2, x.copy()
    overwrite(changed)
    np.testing.assert_array_equal(lw.fuse(lambda x: (x * 2, overwrite(x))[0])(x), expected)
    np.testing.assert_array_equal(x, changed)


def test_a_lone_bound_past_the_dtype_and_reversed():
    x = np.array([1, 255], "u1")
    assert lw.clip(x, max=256).tolist() == lw.clip(x, min=-1).tolist() == [1, 255]
    assert lw.fuse(lambda x: list(reversed(x.clip(max=256))))(x) == [255, 1]
