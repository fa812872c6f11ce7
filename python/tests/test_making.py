"""np.asarray, np.zeros and their like, in a fused function."""

import lanewise as lw
import numpy as np
import pytest
from numpy import asarray  # noqa: F401 - the programs name these
from scipy import ndimage  # noqa: F401
from test_names import assert_alike, outcome

ONE_PASS = """
    x = np.asarray(x, dtype=float); return x * x + 1
    return asarray(x) * np.asanyarray(x, "f4") + np.ascontiguousarray(x)
    y = np.array(x); y += 1; return y, x
    return np.array([x + 1, x * 2], float)
    t = np.zeros(x.shape); t += x; t += x * x; return t
    t = np.full(x.shape, 2, dtype="f4"); t[x > 0] = x[x > 0]; return t * np.ones(shape=x.shape)
    t = np.empty((*x.shape, 2)); t[..., 0] = x + 1; t[..., 1] = x * 2; return t
    i, j = np.meshgrid(np.arange(150), np.linspace(0, 1, 120)); return i * j + x
    return sum(x * k for k in np.arange(1, 5)) + np.full(x.shape, True)
"""
OTHERS = """
    y = np.asarray(x); y[0] = 7; return x + 1, y is x
    return np.ascontiguousarray(x.T), np.ascontiguousarray((x + 1).T)
    return np.array(x.T), np.array([x.T])
    return np.array([x, x[0]])
    return np.array([x, x > 0]), np.array([x.T, x.T]), np.array(x, ndmin=3), np.asarray(x, ">f8")
    return np.asarray(x, order="F"), np.array(x, copy=False), np.asarray(x.max())
    return np.zeros(x.shape, order="F"), np.zeros(x.shape, "M8[s]"), np.zeros(()), np.ones(0, int)
    return np.full(x.shape, x[0]), np.full(x.shape, 1.5, int), np.full(x.shape, 1j), np.eye(3)
    return np.zeros((-200, -200))
    return np.zeros(x.shape, 3)
    return np.zeros(x.shape, shape=x.shape)
    return np.full(x.shape, 300, "u1")
    return np.asarray(x, "no dtype")
    return np.linspace(0, 1, 5, retstep=True), np.arange(3).tolist()
    order = np.arange(9); np.random.default_rng(0).shuffle(order); return x[order]
    y = np.asarray(x + 1); np.random.default_rng(0).shuffle(y); return y
    y = np.zeros(x.shape); ndimage.maximum_filter(np.asarray(x), 3, output=y); return y
"""


def argument(dtype):
    return np.random.default_rng(0).integers(-9, 9, (120, 150)).astype(dtype)


def check(text):
    namespace = dict(globals())
    exec(f"def function(x): {text}", namespace)
    function = namespace["function"]
    for dtype in ("f8", "i2"):
        ours, theirs = argument(dtype), argument(dtype)
        assert_alike(outcome(lw.fuse(function), [ours]), outcome(function, [theirs]), True)
        assert_alike(ours, theirs, True)
    return function


@pytest.mark.parametrize("text", ONE_PASS.strip().splitlines())
def test_in_a_sealed_call_they_keep_the_pass_going(text):
    report = lw.explain(check(text), argument("f8"))
    assert (len(report.passes), report.fallbacks) == (1, [])


@pytest.mark.parametrize("text", OTHERS.strip().splitlines())
def test_all_else_is_as_in_numpy(text):
    check(text)


def test_any_other_call_gets_real_arrays():
    def f(x, look):
        return look(np.asarray(x)), look(np.zeros(x.shape)), look(np.arange(3))

    assert lw.fuse(f)(argument("f8"), type) == (np.ndarray,) * 3


def doubled(x):
    return np.asarray(x) * 2


TABLE = {doubled: 1, np.zeros: 2}


@pytest.mark.parametrize(
    "function",
    [
        lambda x, xp=np: (np.asarray(x), xp is np),
        lambda x, make=np.zeros: (np.asarray(x), make == np.zeros),
        lambda x, convert=asarray: (asarray(x), convert is asarray),
        lambda x: (doubled(x), doubled in TABLE),
        lambda x: (np.asarray(x), np.zeros.__name__.startswith("zeros")),
        lambda x: (np.asarray(x), all(make in TABLE for make in [np.zeros])),
    ],
)
def test_a_function_sees_its_own_globals(function):
    assert lw.fuse(function)(np.ones(5000))[1] is True
