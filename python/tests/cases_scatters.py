"""Random valid calls of the entries that write to places which depend on data."""

import math

import torch
from entry_cases import BOOL, COMPLEX, INT, REAL, UINT, Axis, Out, case, f32, f64, i32, i64, wide

from aclnn import Scalar

f16 = torch.float16


def updated(d, x, expected, *parameters):
    """The arguments of an entry, or of its form in place."""
    if d.name.startswith("Inplace"):
        return Out(expected, d.dtype, initial=x.contiguous()), *parameters
    return x, *parameters, Out(expected, d.dtype)


@case("IndexCopy InplaceIndexCopy", REAL + COMPLEX + INT + BOOL + [torch.uint32, torch.uint64])
def _(d):
    x = d.tensor()
    axis, expected = d.axis(x), torch.atleast_1d(wide(x)).clone()
    length = expected.shape[axis]
    places = d.choices(range(length), k=d.randint(0, length + 2)) if length else []
    index = torch.tensor(places, dtype=d.choice([i32, i64]))
    shape = list(expected.shape)
    shape[axis] = len(places)
    source = d.tensor(shape)
    for item, place in enumerate(places):
        expected.select(axis, place).copy_(wide(source).select(axis, item))
    index = index[0] if len(places) == 1 and d.flag() else index
    return updated(d, x, expected.reshape(x.shape), axis, index, source)


@case("IndexFillTensor InplaceIndexFillTensor", REAL + INT + BOOL)
def _(d):
    x = d.tensor()
    axis, value = d.axis(x), d.choice([0, 1, 7])
    length = x.shape[axis] if x.dim() else 1
    places = d.choices(range(-length, length), k=d.randint(0, 5)) if length else []
    expected = wide(x).index_fill(axis, torch.tensor(places, dtype=i64), value)
    return updated(d, x, expected, axis, places, Scalar(value))


@case("Bincount", INT)
def _(d):
    bins, count = d.choice([1, 2, 9, 100]), d.choice([0, 1, 5, 700])
    x = torch.randint(bins, [count], generator=d.generator).to(d.dtype)
    weights = d.choice([None, d.tensor([count], d.choice([f16, f32, f64, *INT, *BOOL]))])
    expected = torch.bincount(x.long(), None if weights is None else weights.double(), bins)
    dtypes = [f32, f64] + [i32, i64] * (weights is None or not weights.is_floating_point())
    return x, weights, d.randint(0, bins), Out(expected, d.choice(dtypes))


@case("Histc", [f16, f32, *INT])
def _(d):
    bounds = d.choice([(0, 0), (2, 2), (0, 3), (1, 8)])
    x = d.tensor(odd=(math.nan, math.inf) if bounds[0] != bounds[1] else ())
    bins = d.choice([1, 3, 10, 200, 40000])
    expected = torch.histc(x.float() if x.is_floating_point() else x.double(), bins, *bounds)
    dtype = d.choice([i32, i64] + [f32] * x.is_floating_point())
    return x, bins, *map(Scalar, bounds), Out(expected, dtype)


@case("MaskedSelect", REAL + INT + UINT + BOOL)
def _(d):
    x = d.tensor()
    mask = d.partner(x, d.choice([torch.bool, torch.uint8]))
    expected = torch.masked_select(wide(x), mask.bool())
    return x, mask, Out(expected, d.dtype, room=x.numel())


X, ROW, PAIR, ZERO = torch.ones(2, 3), torch.ones(3), torch.tensor([0, 1]), Scalar(0.0)
REFUSALS = [
    ("IndexCopy", [X, 0, PAIR[None], X, X], "index has rank 2"),
    ("IndexCopy", [X, 1, PAIR, X, X], "source has shape [2, 3]; accepted: [2, 2]"),
    ("IndexCopy", [X, 0, PAIR.short(), X, X], "index has dtype INT16"),
    ("InplaceIndexCopy", [X[:0], 0, PAIR, X], "out of range"),
    ("InplaceIndexFillTensor", [X, Axis(0), [0, 2], ZERO], "index[1] is 2"),
    ("InplaceIndexFillTensor", [X, Axis(1), [(1 << 32) + 1], ZERO], "index[0] is 4294967297"),
    ("Bincount", [PAIR[None], None, 0, ROW], "self has rank 2"),
    ("Bincount", [PAIR, ROW, 0, ROW], "weights has shape [3]"),
    ("Bincount", [PAIR, None, -1, ROW], "minlength is -1"),
    ("Histc", [X, 0, ZERO, ZERO, ROW], "bins is 0"),
    ("Histc", [X, 3, Scalar(1.0), ZERO, ROW], "min is 1"),
    ("Histc", [X, 3, ZERO, Scalar(math.inf), ROW], "max inf"),
    ("Histc", [PAIR, 3, Scalar(math.nan), ZERO, PAIR[:1].repeat(3)], "nan"),
    ("Histc", [PAIR, 3, ZERO, ZERO, ROW], "out has dtype FLOAT"),
    ("MaskedSelect", [X, X.bool(), ROW], "out has shape [3]; accepted: [6]"),
    ("MaskedSelect", [X, PAIR.bool(), ROW], "mask has shape [2]"),
]
