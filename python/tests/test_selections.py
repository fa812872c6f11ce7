"""Reads and writes through a mask, in a fused function."""

import copy  # noqa: F401 - the programs name these
import pickle  # noqa: F401
import random
import re
import tracemalloc
import weakref  # noqa: F401
from types import SimpleNamespace

import lanewise as lw
import numpy as np
import pandas as pd  # noqa: F401
import pytest
from scipy import special  # noqa: F401
from test_names import assert_alike, expressions, outcome

# The steps are exact, so the bits must be NumPy's. m is y > 0.
FUSED = """
    t = np.empty_like(x); t[m] = 1 / (1 + x[m]); e = x[~m] * y[~m]; t[~m] = e / (1 + e); return t
    t = x * 2; t[t < 0] *= 3; return t
    x[x < 0] = -x[x < 0]; return x
    x[m] += y[m] ** 2; return x
    t = x + 1; t[m] = np.where(x[m] > 1, np.clip(y[m], 0, 1), abs(x[m])); return t
    a = x[m]; b = a * 2; a += 1; x[m] = a - b; return x
    t = np.zeros_like(x, bool); t[m] = (x[m] > 1) & ~(y[m] > 2); return t
    return np.piecewise(x, [x < 0, x > 1, x > 9], [lambda t: -t, 2, np.max, lambda t: t * t])
"""
SETTLED = """
    return x[m], (x * 2)[m] + 1, {"deep": [y[m]]}["deep"][0]
    a = x[m]; x[:] = 0; return a
    a = x[m] + 1; m[:] = True; return a, a.shape, len(a)
    a = x[m]; m[:10] = ~m[:10]; y[m] = a; return y
    t = x + 1; a = t[m]; t += 1; return a, t[m]
    t = x + 1; a = t[m]; t += 1; t[m] = a; return t
    a = x[m]; b = a * 2; a[:] = 5; return a, b, x
    a = x[m]; b = a; a *= 2; return b
    a = x[m]; a += 0.5; return a
    x[x > 1] = y[x > 1.5]; return x
    x[m] = y[~m]; return x
    x[m] = y[m] / 2; return x
    x[m] = y[m] * 1j; return x
    x[m] = x[m] - x[m].max(); return x
    x *= 2; a = x[m]; x += 1; y[m] = a - x.max(); return x, y, a
    x[m] = x[m] + np.arange(m.sum()); return x
    x[m] = 2 ** y[m].astype(int); return x
    x[m] = np.power(y[m] > 0, 1) + x[m] // 2; return x
    return x[m] + x
    return x[m] & 1.5
    return np.concatenate([x[m], y[m] * 2]), np.sort(x[m]), x[m].max(), np.asarray(x[m])
    return isinstance(x[m], np.ndarray), x[m].dtype, x[m].ndim, x[m].size, repr(x[m]), list(x[m])
    return pickle.loads(pickle.dumps(x[m])), copy.copy(x[m]), bytes(memoryview(x[m]))
    a = x[m]; return weakref.ref(a)() is a, lw.negative(y[m]), lw.max(y[m]), lw.fuse(abs)(a)
    return y.ravel()[abs(x.astype(int))[m]], x[m][y[m] > 1], pd.Series(x[m]).to_numpy()
    return np.add.reduce(x[m] > 0), np.add(x[m], 1, out=y[m]), divmod(x[m], 2), np.add(1, 2, x[m])
    return tuple(x[y > k / 10] for k in range(30))
"""


def arguments(dtype):
    x, y = np.random.default_rng(0).uniform(-3, 3, (2, 60, 50)).astype(dtype)
    return x, y, y > 0


def check(text):
    namespace = dict(globals())
    exec(f"def function(x, y, m): {text}", namespace)
    for dtype in ("f8", "f4", "i2"):
        ours, theirs = arguments(dtype), arguments(dtype)
        function = namespace["function"]
        assert_alike(outcome(lw.fuse(function), ours), outcome(function, theirs), True)
        assert_alike(ours, theirs, True)
    return function


@pytest.mark.parametrize("text", FUSED.strip().splitlines())
def test_what_goes_back_through_its_mask_is_never_gathered(text):
    assert not lw.explain(check(text), *arguments("f8")).fallbacks


@pytest.mark.parametrize("text", SETTLED.strip().splitlines())
def test_any_other_use_sees_the_gathered_elements(text):
    check(text)


def test_elements_outside_the_mask_raise_nothing():
    def f(n):
        n[n >= 0] = 2 ** n[n >= 0]
        return n

    n = np.arange(3000) % 7 - 3
    np.testing.assert_array_equal(lw.fuse(f)(n.copy()), f(n))


@pytest.mark.parametrize("error", [None, KeyError, KeyboardInterrupt])
def test_a_selection_that_is_left_outside_has_its_elements(error):
    def f(x):
        kept.value = x[x > 0] * 2
        if error:
            raise error

    kept, x = SimpleNamespace(), arguments("f8")[0]
    try:
        lw.fuse(f)(x)
    except (KeyError, KeyboardInterrupt):
        assert error
    assert error is KeyboardInterrupt or type(kept.value) is np.ndarray
    np.testing.assert_array_equal(kept.value + 1, x[x > 0] * 2 + 1)


def test_many_selections_keep_few_whole_arrays():
    x = np.arange(100_000.0)
    tracemalloc.start()
    groups = lw.fuse(lambda x: [x[x % 300 == k] for k in range(300)])(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15 * x.nbytes
    np.testing.assert_array_equal(groups[7], x[7::300])


# a and b stand for arrays, k for a mask, and s and t for reads through one.
STATEMENTS = """
    a = b * 2 - a; a += b; a = np.asarray(b); a = b[::-1]; a = np.zeros(b.shape); a = b.copy()
    a[:30] = 1; a[...] = b + 1; a *= b.max() > 0; k = a > b; k = ~k; k[:20] = True; k &= b > 0
    s = a[k]; s = a[b > 0]; s = t * 2; s = t; s += 1; s = s - t; s[:5] = 3; s = np.sort(t)
    a[k] = s; a[b > 0] = s; a[k] = b[k] - a[k]; a[k] *= 2; a[~k] = 5; a[a < b] = b[a < b] + 1
"""


def random_program(seed):
    rng, lines = random.Random(seed), ["def function(x, y, m):", "z, n = x + y, ~m; u = v = x[m]"]
    for statement in rng.choices(expressions(STATEMENTS), k=8):
        pools = {"a": "xyz", "b": "xyz", "k": "mn", "s": "uv", "t": "uv"}
        names = {letter: rng.choice(pool) for letter, pool in pools.items()}
        lines.append(re.sub(r"\b[abkst]\b", lambda found, names=names: names[found[0]], statement))
    return "\n    ".join([*lines, f"return {', '.join(rng.sample('xyzmnuv', 3))}"])


def test_random_programs_agree_with_the_plain_run():
    for seed in range(300):
        namespace = {"np": np}
        exec(random_program(seed), namespace)
        ours, theirs, function = arguments("f8"), arguments("f8"), namespace["function"]
        got, expected = outcome(lw.fuse(function), ours), outcome(function, theirs)
        assert_alike((got, ours), (expected, theirs), True)
