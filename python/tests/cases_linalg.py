"""Random valid calls of the products of vectors, traces, triangular systems and distances."""

import math
from ctypes import c_float

import torch
from entry_cases import (
    BOOL,
    COMPLEX,
    INT,
    NARROW,
    REAL,
    Out,
    aten,
    case,
    f32,
    f64,
    i32,
    i64,
    no_lower_than,
    wide,
)

from aclnn import Scalar

f16 = torch.float16


def vector(d):
    return d.tensor(d.shape(1, 1))


def short_vector(d):
    return d.tensor([d.choice([0, 1, 2, 3, 5, 17, 70])])


@case("Dot", [*NARROW, torch.int8, i32, torch.uint8])
def _(d):
    x = vector(d)
    y = d.tensor(x.shape)
    return x, y, Out((wide(x) * wide(y)).sum(), d.dtype, 0.5)


@case("Ger", REAL + COMPLEX + INT + BOOL)
def _(d):
    x, y = short_vector(d), vector(d)
    product = torch.outer(wide(x), wide(y))
    product = product if d.dtype in REAL + COMPLEX else product.to(d.dtype)
    dtype = d.choice([d.dtype, *no_lower_than(d.dtype, [f32, f64])])
    via = d.dtype if d.dtype in REAL + COMPLEX else None
    return x, y, Out(product, dtype, 2 if d.dtype in COMPLEX else 0.5, wide(product).abs(), via)


@case("Addr InplaceAddr", REAL + INT + BOOL)
def _(d):
    u, v, in_place = short_vector(d), short_vector(d), d.name == "InplaceAddr"
    x = d.tensor([len(u), len(v)], odd=[math.nan])
    x = x.contiguous() if in_place else d.partner(x)
    choices = [Scalar(0, i64), Scalar(3, i32), None] + [Scalar(-0.75)] * (d.dtype in REAL)
    choices = [Scalar(False, torch.bool), Scalar(True, torch.bool)] if d.dtype in BOOL else choices
    factors = d.choices(choices, k=2)
    beta, alpha = (1 if factor is None else factor.value for factor in factors)
    start, rest = beta * wide(x) if beta else 0 * wide(x).isnan(), alpha * wide(u).outer(wide(v))
    out = Out(start + rest, d.dtype, 2, start.abs() + rest.abs(), initial=x if in_place else None)
    return (out, u, v, *factors) if in_place else (x, u, v, *factors, out)


@case("LinalgCross", REAL + COMPLEX + INT)
def _(d):
    shape = d.shape(1, 4)
    dim = d.randrange(-len(shape), 0)
    shape[dim] = 3
    x = d.tensor(shape)
    x, y = (x, d.partner(x)) if d.flag() else (d.tensor(shape[dim:]), x)
    a, b = torch.broadcast_tensors(wide(x), wide(y))
    terms = 2 * a.abs().amax(dim, True) * b.abs().amax(dim, True)
    out = Out(torch.linalg.cross(a, b, dim=dim), d.dtype, 3, terms)
    return x, y, dim + x.dim() * d.flag(), out


@case("Trace", REAL + COMPLEX + INT + BOOL)
def _(d):
    x = d.tensor(d.shape(2, 2))
    diagonal = wide(x).diagonal()
    dtype = d.dtype if d.dtype in REAL + COMPLEX else i64
    return x, Out(diagonal.sum(), dtype, 1, diagonal.abs().sum())


def batches(d):
    """Two shapes that broadcast."""
    batch = [d.choice([1, 2, 2, 3, 0]) for _ in range(d.choice([0, 0, 1, 2]))]
    return ([n if d.random() < 0.7 else 1 for n in batch] for _ in range(2))


@case("TriangularSolve", [f32, f64, *COMPLEX])
def _(d):
    order, columns = d.choice([0, 1, 2, 5, 5, 17, 40]), d.choice([0, 1, 1, 3, 3, 30, 131])
    first, second = batches(d)
    b = d.tensor([*first, order, columns])
    a = d.tensor([*second[d.flag() :], order, order], scale=0.5) / max(order, 1) + torch.eye(order)
    a = (a + torch.eye(order)).to(d.dtype)
    upper, transpose, unit = d.flag(), d.flag(), d.flag() and d.dtype == f32
    matrix = wide(a).mT if transpose else wide(a)
    x = torch.linalg.solve_triangular(matrix, wide(b), upper=upper != transpose, unitriangular=unit)
    terms = x.abs().amax(-2, True) if order else 0
    copy = Out(a.expand(*x.shape[:-1], order), d.dtype) if d.flag() else None
    return b, a, upper, transpose, unit, Out(x, d.dtype, 4 + order / 2, terms), copy


ORDERS = [0.0, 0.5, 1.0, 1.5, 2.0, 2.0, 3.0, math.inf]


def point_sets(d):
    length = d.choice([0, 1, 2, 3, 3, 20, 70])
    return (d.tensor([*batch, d.choice([0, 1, 2, 5, 5, 33]), length]) for batch in batches(d))


def distances_of(x, y, p):
    differences = wide(x)[..., None, :] - wide(y)[..., None, :, :]
    return torch.linalg.vector_norm(differences, p, -1) if x.shape[-1] else differences.sum(-1)


@case("Cdist", NARROW)
def _(d):
    (x, y), p = point_sets(d), d.choice(ORDERS)
    mode = 2 if p == 2 else d.randrange(3)
    return x, y, c_float(p), mode, Out(distances_of(x, y, p), d.dtype, 2)


@case("Pdist PdistForward", [f16, f32])
def _(d):
    x, p = d.tensor([d.choice([0, 1, 2, 3, 8, 61]), d.choice([0, 1, 3, 20])]), d.choice(ORDERS)
    distances = distances_of(x, x, p)[tuple(torch.triu_indices(len(x), len(x), 1))]
    return x, c_float(p) if d.name == "Pdist" else Scalar(p), Out(distances, d.dtype, 2)


@case("CdistBackward", NARROW)
def _(d):
    (x, y), p = point_sets(d), d.choice(ORDERS)
    distances = distances_of(x, y, p).to(d.dtype)
    grad = d.tensor(distances.shape)
    dx = terms = torch.zeros(x.shape, dtype=f64)
    if grad.numel() and x.numel():
        # The largest difference is found by equality, so it must be rounded to f32.
        exact = (lambda t: t.float().contiguous()) if p == math.inf else wide
        one_by_one = [
            aten._cdist_backward(exact(g), exact(x), exact(row), p, exact(far)).double()
            for g, row, far in zip(
                grad.split(1, -1), y.split(1, -2), distances.split(1, -1), strict=True
            )
        ]
        dx = sum(one_by_one).sum_to_size(x.shape)
        terms = sum(map(abs, one_by_one)).sum_to_size(x.shape)
    given = -1 if p == math.inf and d.flag() else p
    return grad, x, y, distances, c_float(given), Out(dx, d.dtype, 4, terms)


def ones(*shape, dtype=f32):
    return torch.ones(shape, dtype=dtype)


V, M, S, TWO = ones(3), ones(2, 3), ones(3, 3), c_float(2)
WHOLE_V, WHOLE_S, WIDE_S = V.int(), S.int(), S.double()
# fmt: off
REFUSALS = [
    ("Dot", [M, M, ones()], "self has rank 2"),
    ("Dot", [V, ones(1), ones()], "tensor has shape [1]"),
    ("Dot", [V, V, ones(1)], "out has shape [1]"),
    ("Ger", [V, M, S], "vec2 has rank 2"),
    ("Ger", [V, V, WHOLE_S], "out has dtype INT32"),
    ("Addr", [M, V, V, None, None, S], "self has shape [2, 3]"),
    ("Addr", [S, ones(), V, None, None, S], "vec1 has rank 0"),
    ("Addr", [WHOLE_S, WHOLE_V, WHOLE_V, Scalar(0.5), None, S], "betaOptional has dtype FLOAT"),
    ("Addr", [S, V, V, None, Scalar(True, torch.bool), S], "alphaOptional has dtype BOOL"),
    ("Addr", [S, V, V, None, Scalar(1j, torch.complex64), S], "alphaOptional has dtype"),
    ("InplaceAddr", [V, V, V, None, None], "selfRef has shape [3]"),
    ("LinalgCross", [M, M, 0, M], "length 3 along dim 0"),
    ("LinalgCross", [V, M, 1, M], "dim names axis 1"),
    ("LinalgCross", [M, S, 1, M], "other has shape [3, 3]"),
    ("Trace", [V, ones()], "self has rank 1"),
    ("Trace", [WHOLE_S, ones()], "out has dtype FLOAT"),
    ("TriangularSolve", [V, S, True, False, False, V, None], "self has rank 1"),
    ("TriangularSolve", [M, S, True, False, False, M, None], "A has shape [3, 3]"),
    ("TriangularSolve", [M, M, True, False, False, M, None], "A has shape [2, 3]"),
    ("TriangularSolve", [ones(2, 3, 3), ones(3, 3, 3), True, False, False, S, None], "leading"),
    ("TriangularSolve", [WIDE_S, WIDE_S, True, False, True, WIDE_S, None], "unitriangular"),
    ("Cdist", [M, M, c_float(-1), 2, ones(2, 2)], "p is -1"),
    ("Cdist", [M, M, c_float(math.nan), 2, ones(2, 2)], "p is nan"),
    ("Cdist", [M, M, TWO, 0, ones(2, 2)], "compute_mode is 0"),
    ("Cdist", [M, ones(2, 1), TWO, 2, ones(2, 2)], "x2 has shape [2, 1]"),
    ("Pdist", [V, TWO, V], "self has rank 1"),
    ("Pdist", [S, c_float(math.nan), V], "p is nan"),
    ("PdistForward", [S, Scalar(-1.0), V], "pScalar is -1"),
    ("CdistBackward", [M, M, S, M, c_float(-2), M], "p is -2"),
    ("CdistBackward", [S, M, S, M, TWO, M], "grad has shape [3, 3]"),
    ("CdistBackward", [M, M, S, S, TWO, M], "cdist has shape [3, 3]"),
]
# fmt: on
