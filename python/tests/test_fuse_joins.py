"""Joins, rolls, assignments to slices and short axes under fuse. Each step is exact, or is the same
call of Lanewise's on both sides, so the results agree to the bit."""

import math

import lanewise as lw
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

KEYS = [np.s_[1:-1], np.s_[0], np.s_[..., -1], np.s_[2:, :-3], np.s_[:, 1:2], ..., np.s_[::2]]


def assert_same(got, expected):
    np.testing.assert_array_equal(got, expected, strict=True)
    assert np.array_equal(np.signbit(got), np.signbit(expected))
    assert got.flags.c_contiguous == expected.flags.c_contiguous


def act(action, a, b, k):
    axis = k % (a.ndim + 1) - 1
    match action:
        case 0 | 1:
            return np.roll(a, k - 9, axis)
        case 2:
            return np.roll(a, (k, -1), (0, -1))
        case 3:
            return np.concatenate([a, b * 2, a][: 2 + k % 2], axis)
        case 4:
            return np.stack([a, b + 1, a * b][: 2 + k % 2], axis)
        case 5:
            return [np.hstack, np.vstack, np.dstack, np.column_stack][k % 4]((a - 1, b))
        case 6 | 7:
            new, key = a.copy(), KEYS[k % len(KEYS)]
            new[key] = b[key] * 3 if action == 6 else k
            new[KEYS[k % 3]] = 0.5
            return new
        case 8 | 9:
            return a * 0.5 - b
        case 10:
            return lw.sum(a, axis, keepdims=k % 2)
        case 11:
            return a - lw.max(b, axis, keepdims=True)
        case 12:
            return [a.T, a[1:], a[..., None], a.reshape(-1), a.astype(np.float32)][k % 5]
        case _:
            a += np.roll(a, 1, axis)
            return a


def run(actions, *values):
    values, errors = list(values), []
    for action, first, second, k in actions:
        a, b = values[-1 - first % len(values)], values[-1 - second % len(values)]
        if np.prod(np.broadcast_shapes(a.shape, b.shape) if fit(a, b) else a.shape) > 2e5:
            continue
        try:
            made = act(action, a, b, k)
        except (ValueError, IndexError):
            errors.append(action)
            continue
        if made.ndim:
            values = [*values[-3:], made]
    return values[-2:], errors


def fit(a, b):
    return all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))


@pytest.mark.parametrize("shape", [(5,), (4, 3), (130, 131), (40, 140, 3)])
@settings(max_examples=120)
@given(st.lists(st.tuples(*(st.integers(0, top) for top in (13, 2, 2, 20))), max_size=8))
def test_random_programs_agree(shape, actions):
    outcomes = []
    for function in (lw.fuse(run), run):
        arrays = list(np.random.default_rng(0).uniform(-2, 2, (2, *shape)))
        results, errors = function(actions, *arrays)
        outcomes.append(([*results, *arrays], errors))
    assert outcomes[0][1] == outcomes[1][1]
    for got, expected in zip(outcomes[0][0], outcomes[1][0], strict=True):
        assert_same(got, expected)


def stencil(u):
    return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1) - 4 * u


def with_borders(u):
    new = u.copy()
    new[1:-1, 1:-1] = u[2:, 1:-1] + u[:-2, 1:-1]
    new[0], new[:, -1] = 0, u[0]
    return new


def channels(u):
    pixels = np.empty_like(np.stack([u, u, u], -1), np.uint8)
    for channel in range(3):
        pixels[..., channel] = u * (channel + 40)
    return pixels


def more_pieces_than_are_cut(u):
    return sum(np.roll(u, (i, -i), (0, 1)) for i in range(1, 13))


@pytest.mark.parametrize("function", [stencil, with_borders, channels, more_pieces_than_are_cut])
def test_one_pass(function):
    u = np.random.default_rng(0).random((140, 140))
    report = lw.explain(function, u)
    assert_same(report.result, function(u))
    assert len(report.passes) == 1 and not report.fallbacks


SHORT = [lw.sum, lw.mean, lw.max, lw.min, lw.any, lw.vector_norm, lw.logsumexp, lw.softmax]


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "u1", "?"])
@pytest.mark.parametrize("length", [2, 3, 4, 8])
def test_an_unrolled_axis_gives_the_bits_of_a_row(length, dtype):
    """Only among many rows is an axis unrolled, and only where it is not the last of an array."""
    random = np.random.default_rng(length)
    x = random.standard_normal((length, 300)) * 10.0 ** random.integers(-4, 5, (length, 300))
    x[:, :99] = random.choice([0.0, -0.0, 1, np.inf, -np.inf, np.nan, 1e308, 5e-324], (length, 99))
    x[:, 99] = -0.0
    x = np.nan_to_num(x).clip(-99, 99).astype(dtype) if dtype[0] != "f" else x.astype(dtype)
    for function in SHORT:
        rows = np.concatenate([function(part.T, -1) for part in np.split(x, 10, 1)])
        np.testing.assert_array_equal(function(x, 0).T, rows, strict=True)
        assert (np.signbit(function(x, 0).T) == np.signbit(rows))[rows == 0].all()


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_all_pairs_have_the_bits_of_their_steps(dtype):
    def forces(points, masses):
        offset = points[None] - points[:, None]
        distance = lw.vector_norm(offset, -1) + lw.sum(offset * offset, -1)
        return lw.sum(offset * (masses * distance)[..., None], 1), lw.argmax(distance, 1)

    points, masses = (np.random.default_rng(0).random(s).astype(dtype) for s in ((150, 3), 150))
    for got, expected in zip(lw.fuse(forces)(points, masses), forces(points, masses), strict=True):
        assert_same(got, expected)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_add3_loses_nothing_where_terms_cancel(dtype):
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 1000)).astype(dtype)
    terms = a * 1000, b, -a * 999
    expected = np.array([math.fsum(three) for three in zip(*terms, strict=True)]).astype(dtype)
    assert_same(lw.add3(*terms), expected)


MATRIX = np.array([[1.0, -2], [3, 4], [0.5, 6]])
ON_VECTORS = {
    "x @ MATRIX, x @ MATRIX[:, 0], np.dot(x, [1.0, 2, 3]), x.dot(MATRIX.astype('f4'))": True,
    "(x * 1.0).ravel() @ y.ravel(), np.dot(x.reshape(150, -1) * 1.0, y[0].ravel())": True,
    "np.cross(x * 1.0, y), np.cross([1.0, 2, 3], x)": True,
    "*np.gradient(x * 1.0), np.gradient(x * 1.0, 0.3, axis=1)": True,
    "*np.gradient(x * 1.0, 2, 0.7, axis=(-1, 0)),": True,
    "x @ MATRIX[:, :1], x @ np.ones((3, 9)), x @ np.ones(3, int), x[:9] @ MATRIX": False,
    "np.dot(x, 2), np.dot(x[:2], np.ones((2, 3, 2))), np.gradient(x, np.arange(3), axis=2)": False,
}


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1"])
@pytest.mark.parametrize("text", ON_VECTORS)
def test_products_and_gradients(text, dtype):
    """Small whole numbers, whose products and sums are exact in any order."""
    x, y = np.random.default_rng(0).integers(0, 9, (2, 150, 150, 3)).astype(dtype)
    function = eval(f"lambda x, y: ({text})")
    report = lw.explain(function, x, y)
    for got, expected in zip(report.result, function(x, y), strict=True):
        assert_same(np.asarray(got), np.asarray(expected))
    assert not (ON_VECTORS[text] and report.fallbacks)
