"""Writes and scalars that are put off, in a function that can reach no array but its arguments."""

import math
import operator
from collections import namedtuple

import lanewise as lw
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lanewise._sealed import is_sealed


def arrays(count, shape=2000):
    return [np.random.default_rng(i).uniform(0.5, 2, shape) for i in range(count)]


def adam(p, g, m, v, in_place):
    m *= 0.9
    m += 0.1 * g
    v[:] = 0.999 * v + 0.001 * g * g
    change = m / (np.sqrt(v) + 1e-8)
    if in_place:
        p -= change
    return p - change


@pytest.mark.parametrize("in_place", [False, True])
def test_an_optimisers_step_is_one_pass(in_place):
    ours, theirs = arrays(4), arrays(4)
    report = lw.explain(adam, *ours, in_place)
    np.testing.assert_array_equal([report.result, *ours], [adam(*theirs, in_place), *theirs])
    assert len(report.passes) == 1


def likelihood(x, mean, scale):
    z = (x - mean) / scale
    total = -0.5 * lw.sum(z * z) - len(x) * math.log(scale)
    return {"total": total, "slopes": (lw.sum(z) / scale, lw.mean(z * z - 1) / lw.max(z))}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_likelihood_and_its_gradient_are_one_pass(dtype):
    x = arrays(1)[0].astype(dtype)
    report = lw.explain(likelihood, x, 0.3, 1.5)
    assert repr(report.result) == repr(likelihood(x, 0.3, 1.5))
    assert len(report.passes) == 1


USES = [
    "s + 1, 1 - s, s**2, -s, abs(s), s // 1, s % 1, divmod(s, 2), np.float32(2) * s",
    "float(s), int(s), bool(s), complex(s), round(s), round(s, 2), math.floor(s), math.sqrt(s)",
    "s > 0, s == s, max(s, 1), min([s, 1]), sorted([s, 0, -s]), s in [1, s], {s: 1}, {s, s}",
    "f'{s} {s:.2f} {s!r}', '%g' % s",
    "isinstance(s, float), isinstance(s, np.floating), isinstance(s, np.ndarray), np.isscalar(s)",
    "s.dtype, s.shape, s.ndim, s.size, s.item(), s.real, s.T, s.sum(), s.astype(int), s[None]",
    "np.array([s, s]), np.asarray(s), np.full(2, s), np.float32(s), np.stack([s, s]), np.shape(s)",
    "np.ones(2) * s, np.clip(x[:2], 0, s), np.where(x[:2] > 1, s, 0), np.linspace(0, s, 3)",
    "np.iterable(s), np.isfinite(s), np.maximum(s, 0), np.sum([s, s]), np.result_type(s, 'f2')",
    "[[[[[s]]]]], s * np.ones(2, 'f2'), (x - s)[1:4], s.is_integer()",
    "np.real(s), np.imag(s), np.where(s > 0, s, 0), (-s * np.inf) ** 0.5",
    "np.asarray(s).flags.writeable, np.atleast_1d(s).flags.writeable",
    "[1, 2] * s",
    "len(s)",
    "list(s)",
    "range(s)",
    "np.add(s, 1, out=s)",
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("use", USES)
def test_a_scalar_that_is_put_off_acts_as_one(use, dtype):
    scope = {"np": np, "math": math, "lw": lw}
    exec(f"def f(x):\n s = t = lw.sum(x)\n t += 1\n return t, {use}", scope)
    assert is_sealed(scope["f"], set())
    outcomes = []
    for function in (lw.fuse(scope["f"]), scope["f"]):
        try:
            outcomes.append(repr(function(arrays(1, 20000)[0].astype(dtype))))
        except TypeError:
            outcomes.append("refused")
    assert outcomes[0] == outcomes[1]


GLOBAL = np.zeros(2000)
Pair = namedtuple("Pair", "first second")


def peek():
    return GLOBAL[0]


def _through_closure(array=GLOBAL):
    return lambda x: (np.add(x, 1, out=x), array[0])


def _through_import(x):
    x += 1
    import test_fuse_sealed

    return x, test_fuse_sealed.GLOBAL[0]


@pytest.mark.parametrize(
    "function, more",
    [
        (lambda x: (np.add(x, 1, out=x), GLOBAL[0]), ()),
        (lambda x: (np.add(x, 1, out=x), peek()), ()),
        (lambda x: (np.add(x, 1, out=x), globals()["GLOBAL"][0]), ()),
        (lambda x: (np.add(x, 1, out=x), [GLOBAL[0] for _ in "a"][0]), ()),
        (lambda x, array=GLOBAL: (np.add(x, 1, out=x), array[0]), ()),
        (lambda x, look: (np.add(x, 1, out=x), look()), (peek,)),
        (lambda x, pair: (np.add(x, 1, out=x), pair[0][0]), (Pair(GLOBAL, 0),)),
        (lambda x, view: (np.add(x, 1, out=x), (view * 1)[-1]), (GLOBAL[::-1],)),
        (lambda x: (y := np.asarray(x), np.add(x, 1, out=x), y[0])[1:], ()),
        (_through_closure(), ()),
        (_through_import, ()),
    ],
)
def test_a_write_shows_under_any_other_name(function, more):
    GLOBAL[:] = 0
    assert lw.fuse(function)(GLOBAL, *more)[1] == 1


def test_a_global_is_looked_at_in_each_call():
    scope = {"other": (5,)}
    exec("def f(x):\n x += 1\n return other[0]", scope)
    fused, x = lw.fuse(scope["f"]), np.zeros(2000)
    assert fused(x) == 5
    scope["other"] = x
    assert fused(x) == 2


def test_a_write_before_an_error_is_made():
    def function(x):
        x += 1
        raise ValueError

    x = np.zeros(2000)
    with pytest.raises(ValueError):
        lw.fuse(function)(x)
    assert (x == 1).all()


def test_a_view_of_a_written_array_outlasts_a_write_to_its_source():
    def function(a, b):
        a += b
        turned = a.T
        b *= turned < 2
        return turned * 2

    ours, theirs = arrays(2, (150, 150)), arrays(2, (150, 150))
    np.testing.assert_array_equal([lw.fuse(function)(*ours), *ours], [function(*theirs), *theirs])


def test_a_generator_refuses_a_stand_in_as_its_out(python):
    script = """
        import lanewise as lw, numpy as np, pytest
        with pytest.raises(ValueError, match="Supplied output array"):
            lw.fuse(lambda x: np.random.default_rng(0).standard_normal(out=x))(np.ones(9))
    """
    python(script, PYTHONMALLOC="debug")


@pytest.mark.parametrize("unsealing", [None, []])
def test_a_view_outlasts_a_write_to_what_its_parent_no_longer_reads(unsealing):
    def function(x, _):
        doubled = x * 2
        backwards = (doubled + 1)[::-1]
        np.sort(doubled)
        x += 1
        np.sort(x)
        return backwards * 2

    ours, theirs = arrays(1, 20000)[0], arrays(1, 20000)[0]
    np.testing.assert_array_equal(lw.fuse(function)(ours, unsealing), function(theirs, unsealing))


def act(action, a, b, k):
    match action:
        case 0 | 1:
            a += b * k
        case 2:
            a *= 0.5
        case 3:
            a[...] = b - a
        case 4:
            np.subtract(b, k, out=a)
        case 5:
            return a * b - k
        case 6:
            return a.T if k % 2 else a[::-1]
        case 7:
            a[1:] -= b[:-1]
        case 8:
            a /= lw.max(abs(b)) + 1
        case 9:
            return a - lw.sum(b, k % 2, keepdims=True) / 99
        case 10:
            return a if lw.mean(b) > 0 else b
        case 11:
            a += np.roll(b, k, 0)
        case 12:
            a[b > 1] = k
        case 13:
            a += b[0]
        case _:
            a -= np.sort(b)
    return None


def run(actions, *values):
    values = list(values)
    for code in actions:
        a, b = values[-1 - code // 15 % 4], values[-1 - code // 60 % 4]
        made = act(code % 15, a, b, code // 240)
        if made is not None:
            values = [*values[-3:], made]
    return values


@pytest.mark.parametrize("n", [3, 130])
@settings(max_examples=400)
@given(st.lists(st.tuples(*(st.integers(0, top) for top in (14, 3, 3, 3))), max_size=14))
def test_random_programs_agree(n, actions):
    assert is_sealed(run, set())
    codes = tuple(sum(map(operator.mul, action, (1, 15, 60, 240))) for action in actions)
    outcomes = []
    for function in (lw.fuse(run), run):
        given = arrays(4, (n, n))
        outcomes.append([*function(codes, *given), *given])
    np.testing.assert_array_equal(*outcomes)
    ours, theirs = (
        [(x.strides, [np.may_share_memory(x, y) for y in outcome]) for x in outcome]
        for outcome in outcomes
    )
    assert ours == theirs
