"""Random programs, with views, mutation, branches and changing outside state, agree with the plain
run. Their steps are exact or Lanewise's own, so they agree to the bit."""

import operator
from types import SimpleNamespace

import lanewise as lw
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

BINARY = [operator.add, operator.sub, operator.mul, operator.truediv, lw.maximum, lw.atan2]
ALONG = [lw.sum, lw.min, lw.cumsum, lw.softmax, lw.logsumexp]
IN_PLACE = [operator.iadd, operator.isub, operator.imul]
KEYS = [np.s_[::-1], np.s_[1:], np.s_[:-1], np.s_[0], np.s_[None], np.s_[..., 1:], np.s_[..., ::2]]


def act(world, action, a, b, k):
    """Gives a new variable, or None."""
    library, outside = world.library, world.outside[k % len(world.outside)]
    key = KEYS[k % len(KEYS)] if library is np or k % len(KEYS) else ...
    match action:
        case 0 | 1 | 2:
            return BINARY[k % len(BINARY)](a, b)
        case 3:
            return lw.sin(a) * (k - 4) + world.gain
        case 4:
            return (k - abs(a)) * outside
        case 5:
            return a[key]
        case 6:
            return [lambda: a.swapaxes(0, -1), lambda: a.reshape(-1), lambda: a[None]][k % 3]()
        case 7:
            return IN_PLACE[k % 3](a, b)
        case 8:
            return IN_PLACE[k % 3](a, a * 0.5 + k)
        case 9:
            a[key] = b[key] * 2
        case 10:
            a[b > 0] = k
        case 11:
            return a - b if (a > b).any() else a * b.max()
        case 12:
            return library.where(a > k - 4, a, b)
        case 13:
            outside[..., k % 3] += 1
            world.gain += 1
        case 14:
            outside += a
        case 15:
            world.kept.append(a * 2 if k % 2 else a)
        case 16:
            return a[a > 0][:3] * 2
        case 17:
            return np.asarray(a)[...] if library is np else a.detach()
        case 18:
            with torch.no_grad():
                return a * b
        case 19 | 20:
            return ALONG[k % len(ALONG)](a, -(k % 2))
        case 21:
            return b - library.amax(a, k % 2 - 1, keepdims=k % 3 > 0)
        case 22:
            column = lw.mean(a, -1)[..., None]
            return b * column if k % 2 else column
    return None


def run(actions, world, *variables):
    variables = list(variables)
    for action, first, second, k, replaces in actions:
        a, b = variables[-1 - first % len(variables)], variables[-1 - second % len(variables)]
        if world.library is torch and action in (7, 8, 9, 10, 14) and world.has_gradients:
            continue
        if world.library is torch and action in (7, 9) and a is not b:
            b = b.clone()  # PyTorch does not say what an overlap gives
        try:
            made = act(world, action, a, b, k)
        except (ValueError, IndexError, RuntimeError) as error:
            assert "another name" not in str(error) and "temporary" not in str(error)
            world.errors.append(action)
            continue
        if made is not None and made.ndim and 0 < np.prod(made.shape) < 10**5:
            variables.append(made)
            if replaces:
                del variables[-2 - first % (len(variables) - 1)]
        del a, b, made
    return variables[-3:]


def outcome(fuse, library, actions, n, has_gradients=False):
    random = np.random.default_rng(0)
    arrays = [random.uniform(-2, 2, shape) for shape in [(n, n), (n, n), n, (n, n), n]]
    arrays = arrays if library is np else [torch.from_numpy(x) for x in arrays]
    for x in arrays[:2] if has_gradients else ():
        x.requires_grad_()
    world = SimpleNamespace(
        library=library, outside=arrays[3:], gain=1, kept=[], errors=[], has_gradients=has_gradients
    )
    results = fuse(run)(actions, world, *arrays[:3])
    return [*results, *world.kept, *arrays], world.errors


ACTIONS = st.lists(
    st.tuples(*(st.integers(0, top) for top in (22, 3, 3, 20)), st.booleans()), max_size=25
)


@pytest.mark.parametrize("n", [3, 130])
@pytest.mark.parametrize("library", [np, torch], ids=["numpy", "torch"])
@settings(max_examples=300)
@given(ACTIONS)
def test_values_and_sharing_agree(library, n, actions):
    (ours, our_errors), (theirs, errors) = (
        outcome(fuse, library, actions, n) for fuse in (lw.fuse, lambda f: f)
    )
    assert our_errors == errors and list(map(type, ours)) == list(map(type, theirs))
    ours, theirs = ([np.asarray(x) for x in arrays] for arrays in (ours, theirs))
    for got, expected in zip(ours, theirs, strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)
    assert sharing(ours) == sharing(theirs)


def sharing(arrays):
    return [np.may_share_memory(a, b) for a in arrays for b in arrays]


@settings(max_examples=200)
@given(ACTIONS.map(lambda actions: [a for a in actions if a[0] != 13]))
def test_gradients_agree(actions):
    found = []
    for fuse in (lw.fuse, lambda f: f):
        arrays, _ = outcome(fuse, torch, actions, 3, has_gradients=True)
        gradients = [
            torch.autograd.grad(y.sum(), arrays[-5:-3], retain_graph=True, allow_unused=True)
            for y in arrays
            if y.requires_grad
        ]
        found.append(([y.requires_grad for y in arrays], gradients))
    assert found[0][0] == found[1][0]
    for ours, theirs in zip(*(sum(gradients, ()) for _, gradients in found), strict=True):
        assert (ours is None) == (theirs is None)
        if ours is not None and theirs.isfinite().all():
            torch.testing.assert_close(ours, theirs, rtol=1e-7, atol=1e-7)


def in_some_order(data, library, rank):
    shape = [data.draw(st.sampled_from([n, n, n, 1])) for n in (2, 3, 4, 5)[:rank]]
    order = data.draw(st.permutations(range(rank)))
    if library is torch and 1 in shape:  # PyTorch heeds such an axis's stride, and a pass may not
        order = range(rank)
    x = np.ones([shape[axis] for axis in order]).transpose(np.argsort(order))
    return x if library is np else torch.from_numpy(x)


@pytest.mark.parametrize("library", [np, torch], ids=["numpy", "torch"])
@settings(max_examples=400)
@given(data=st.data())
def test_memory_order_agrees(library, data):
    rank = data.draw(st.integers(2, 4))
    arrays = [in_some_order(data, library, rank) for _ in range(3)]
    steps = data.draw(st.lists(st.tuples(*[st.integers(0, 9)] * 2, st.booleans()), max_size=5))

    def function(*values):
        values = [x * 1 for x in values[:1]] + list(values[1:])
        for i, j, in_place in steps:
            a, b = values[-1 - i % len(values)], values[-1 - j % len(values)]
            b = [b, b, b.sum(j % rank, keepdims=True), b.cumsum(0)][(i + j) % 4]
            fits = np.broadcast_shapes(a.shape, b.shape) == tuple(a.shape)
            values.append(operator.iadd(a, b) if in_place and fits else a + b)
        return values[-1]

    got, expected = (np.asarray(f(*arrays)) for f in (lw.fuse(function), function))
    assert long_strides(got) == long_strides(expected)


def long_strides(x):
    return [stride for stride, n in zip(x.strides, x.shape, strict=True) if n > 1]
