"""Random valid calls of the sorts and searches, with PyTorch's results."""

import math

import torch
from entry_cases import BOOL, EXTREMES, INT, NARROW, REAL, UINT, Out, case, f32, f64, i32, i64, wide

from aclnn import Scalar

ODD = (*EXTREMES, -math.nan, 0.0, -0.0)
SEARCHED = [torch.float16, f32, f64, *INT]


def in_order(x, axis, descending):
    return torch.sort(wide(x), stable=True, dim=axis, descending=descending)


@case("Sort", NARROW + INT + UINT + BOOL)
def _(d):
    x = d.tensor(odd=ODD)
    axis, descending = d.axis(x), d.flag()
    values, indices = in_order(x, axis, descending)
    dtype = d.choice([x.dtype, x.dtype, f64])
    return x, d.flag(), axis, descending, Out(values, dtype), Out(indices, i64)


@case("Argsort", NARROW + INT + UINT)
def _(d):
    x = d.tensor(odd=ODD)
    axis, descending = d.axis(x), d.flag()
    return x, axis, descending, Out(in_order(x, axis, descending).indices, i64)


@case("Topk", REAL + INT + UINT)
def _(d):
    x = d.tensor(d.shape(least=1), odd=ODD)
    axis, largest = d.axis(x), d.flag()
    k = d.randint(0, d.choice([x.shape[axis], min(x.shape[axis], 3)]))
    values, indices = (y.narrow(axis, 0, k) for y in in_order(x, axis, largest))
    return x, k, axis, largest, d.flag(), Out(values, x.dtype), Out(indices, i64)


def searched(d, sequence, given, values):
    """The arguments, for a sequence that is not yet in order."""
    narrow, right, sorter = d.flag(), d.flag(), torch.argsort(sequence).contiguous()
    if d.flag():
        sequence, sorter = sequence.gather(-1, sorter), None
    places = torch.searchsorted(
        sequence.contiguous(), values.contiguous(), right=right, sorter=sorter
    )
    return sequence, given, narrow, right, sorter, Out(places, i32 if narrow else i64)


@case("SearchSorted", SEARCHED)
def _(d):
    sequence = d.tensor(d.shape(1, d.choice([1, 4])), odd=(math.inf, 0.0, -0.0))
    shape = d.shape() if sequence.dim() == 1 else [*sequence.shape[:-1], *d.shape(1, 1)]
    values = d.tensor(shape, d.choice([None, d.choice(SEARCHED)]), odd=ODD)
    values = values if values.dim() else values.to(sequence.dtype)  # which PyTorch takes as weak
    return searched(d, sequence, values, values)


@case("SearchSorteds", SEARCHED)
def _(d):
    sequence, value = d.tensor(d.shape(1, 1)), d.choice([0.0, 1.0, 2.5, 0.1, 100.0])
    return searched(d, sequence, Scalar(value, f64), torch.tensor([value]).to(sequence.dtype))


def ones(*shape, dtype=f32):
    return torch.ones(shape, dtype=dtype)


X, ROW, INDICES, THREE = ones(2, 3), ones(3), ones(2, 3, dtype=i64), ones(3, dtype=i64)
REFUSALS = [
    ("Sort", [X, True, 0, False, X, INDICES.int()], "indicesOut has dtype INT32"),
    ("Topk", [X, 4, 1, True, True, X, INDICES], "k is 4", "0 to 3"),
    ("Topk", [X, -1, 1, True, True, X, INDICES], "k is -1"),
    ("Topk", [X, 3, 1, True, True, X.half(), INDICES], "valuesOut has dtype FLOAT16"),
    ("Topk", [ones(), 1, 0, True, True, ones(), ones(dtype=i64)], "self has rank 0"),
    ("SearchSorted", [ROW, X, True, False, None, INDICES], "out has dtype INT64"),
    ("SearchSorted", [X, ROW, False, False, None, THREE], "sortedSequence has shape [2, 3]"),
    ("SearchSorted", [ones(), X, False, False, None, INDICES], "sortedSequence has shape []"),
    ("SearchSorted", [X, X, False, False, THREE, INDICES], "sorter has shape [3]"),
    ("SearchSorted", [X, X, False, False, X, INDICES], "sorter has dtype FLOAT"),
    ("SearchSorteds", [X, Scalar(1.0), False, False, None, THREE[:1]], "sortedSequence has rank 2"),
    ("SearchSorteds", [ROW, Scalar(1.0), False, False, None, THREE[:0]], "out has shape [0]"),
]
