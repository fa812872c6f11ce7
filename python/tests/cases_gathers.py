"""Random valid calls of the entries that read from places which depend on data."""

import torch
import torch.nn.functional as F
from entry_cases import BOOL, COMPLEX, INT, REAL, UINT, Out, case, f64, i32, i64, wide


def indices(d, least, length, shape):
    places = torch.randint(least, max(length, least + 1), shape, generator=d.generator)
    return places.to(d.choice([i32, i64]))


@case("Gather", REAL + INT + UINT + BOOL)
def _(d):
    x = d.tensor()
    axis, shape = d.axis(x), [d.choice([n, n, d.randint(0, n)]) for n in x.shape]
    length = x.shape[axis] if x.dim() else 1
    if x.dim():
        shape[axis] = d.choice([1, 3, 40]) * bool(length)
    index = indices(d, -length, length, shape)
    expected = wide(x).gather(axis, torch.where(index < 0, index + length, index).long())
    return x, axis, index, Out(expected, d.dtype)


@case("GatherV2", REAL + COMPLEX + INT + BOOL + [torch.uint16])
def _(d):
    x = d.tensor(d.shape(1, 3))
    axis = d.axis(x)
    shape = [d.choice([1, 2, 5]) for _ in range(d.randint(0, 3))] if x.shape[axis] else [0]
    index, place = indices(d, 0, x.shape[axis], shape), axis % x.dim()
    expected = wide(x).index_select(axis, index.reshape(-1))
    expected = expected.reshape([*x.shape[:place], *shape, *x.shape[place + 1 :]])
    return x, axis, index, Out(expected, d.dtype)


@case("IndexSelect", REAL + COMPLEX + INT + UINT + BOOL)
def _(d):
    x = d.tensor()
    axis = d.axis(x)
    if not x.dim():
        return x, axis, indices(d, 0, 1, d.choice([[], [1]])), Out(wide(x), d.dtype)
    length = x.shape[axis]
    index = indices(d, -1, length, d.choice([[], [0], [1], [4], [30]]))
    zeros = wide(x).sum(axis, keepdim=True).zero_()
    padded = torch.cat([wide(x), zeros], axis)
    expected = padded.index_select(axis, torch.where(index < 0, length, index))
    return x, axis, index, Out(expected, d.dtype)


@case("Embedding", REAL + COMPLEX + INT + BOOL)
def _(d):
    weight = d.tensor([d.choice([1, 9, 50]), d.choice([0, 1, 3, 16, 100, 1100])])
    index = indices(d, 0, len(weight), d.choice([[], [0], [7], [3, 1, 5], [70]]))
    return weight, index, Out(wide(weight)[index.long()], d.dtype)


@case("UpsampleNearest2d", REAL + [torch.uint8])
def _(d):
    x = d.tensor([d.randint(1, 2), d.randint(1, 3), d.randint(1, 14), d.randint(1, 14)])
    size = [d.choice([n, 2 * n, 3 * n, d.randint(1, 50)]) for n in x.shape[2:]]
    return x, size, Out(F.interpolate(x.float() if d.dtype != f64 else x, size), d.dtype)


X, PAIR, IMAGE = torch.ones(2, 3), torch.tensor([0, 1]), torch.ones(1, 1, 2, 2)
REFUSALS = [
    ("Gather", [X, 0, PAIR, X], "index has shape [2]"),
    ("Gather", [X, 1, PAIR.repeat(3, 1), X], "index has shape [3, 2]"),
    ("GatherV2", [X, 0, PAIR.short(), X], "index has dtype INT16"),
    ("GatherV2", [X, 0, PAIR, X.half()], "out has dtype FLOAT16"),
    ("IndexSelect", [X, 0, PAIR[None], X], "index has rank 2"),
    ("Embedding", [X[0], PAIR, X], "weight has rank 1"),
    ("UpsampleNearest2d", [X, [2, 2], X], "self has rank 2"),
    ("UpsampleNearest2d", [IMAGE[:0], [2, 2], IMAGE[:0]], "not empty"),
    ("UpsampleNearest2d", [IMAGE, [2], IMAGE], "outputSize is [2]"),
    ("UpsampleNearest2d", [IMAGE, [2, 0], IMAGE], "outputSize is [2, 0]"),
]
