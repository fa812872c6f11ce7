"""Random valid calls of the entries whose elements follow from their own indices."""

import math
from fractions import Fraction

import torch
import torch.nn.functional as F
from entry_cases import BOOL, INT, NARROW, REAL, UINT, Out, case, f32, f64, i32, i64, wide

from aclnn import Scalar

f16, c64, u8 = torch.float16, torch.complex64, torch.uint8
COUNTS = [0, 1, 2, 3, 11, 100, 1500]


@case("Arange Range", REAL + [i32, i64])
def _(d):
    count = d.choice(COUNTS)
    if d.dtype.is_floating_point:
        start, step = d.choice([0, -7.25, 0.1]), d.choice([1, -2, 0.3, -1e-3])
    else:
        start, step = d.choice([0, -7, torch.iinfo(d.dtype).max - (1 << 20)]), d.choice([1, -2, 9])
    exact = f64 if d.dtype.is_floating_point else i64
    values = (Fraction(start) + Fraction(step) * i for i in range(count))
    expected = torch.tensor(list(map(float if exact == f64 else int, values)), dtype=exact)
    scalars = [Scalar(value, exact) for value in (start, start + count * step, step)]
    shape = d.choice([[count], [1, 1, 1, count]])
    return *scalars, Out(expected.reshape(shape), d.dtype, 0.51)


@case("Linspace", REAL + INT)
def _(d):
    steps, least = d.choice(COUNTS), 0 if d.dtype == u8 else -100
    ends = torch.tensor([d.uniform(least, 100), d.uniform(least, 100)], dtype=f64)
    start, end = ends.to(d.dtype).tolist()
    expected = torch.linspace(start, end, steps, dtype=f64 if d.dtype in REAL else d.dtype)
    terms = max(abs(start), abs(end)) * (2 if d.dtype == f64 else 1e-8)
    return *(Scalar(x, f64) for x in ends.tolist()), steps, Out(expected, d.dtype, 1, terms)


@case("LogSpace", NARROW)
def _(d):
    start, end, steps = d.single(0, -3, 0.1), d.single(4, -1.5), d.choice(COUNTS)
    base = d.choice([10.0, 2.0, 0.3])
    expected = torch.logspace(start, end, steps, base, dtype=f64)
    return Scalar(start), Scalar(end), steps, base, Out(expected, d.dtype, 0.51)


@case("AffineGrid", NARROW)
def _(d):
    spatial, aligned = d.choice([2, 3]), d.flag()
    size = [d.randint(1, 3), 2, *(d.choice([1 + aligned, 2, 5, 24]) for _ in range(spatial))]
    theta = d.tensor([size[0], spatial, spatial + 1])
    expected = F.affine_grid(wide(theta), size, aligned)
    return theta, size, aligned, Out(expected, d.dtype, 0.51, 1e-6)


@case("Eye", NARROW + INT + BOOL)
def _(d):
    n, m = d.choice([d.shape(2, 2), [40, 50]])
    return n, m, Out(torch.eye(n, m), d.dtype)


@case("OneHot", [f16, f32, torch.int8, i32, i64, u8])
def _(d):
    shape = d.choice([d.shape(0, 2), [2, 20]])
    x = d.tensor(shape, d.choice([t for t in (i32, i64, u8) if t != d.dtype]))
    x = x + (1 << 32) * (x < 0) if x.dtype == i64 else x
    classes, axis = d.choice([1, 4, 9, 32, 40] + [0] * bool(x.numel())), d.randint(-1, x.dim())
    on, off = (d.tensor(d.choice([[], [1], [2, 3]])) for _ in range(2))
    is_on = x[..., None] == torch.arange(classes)
    expected = torch.where(is_on, on.flatten()[0], off.flatten()[0]).movedim(-1, axis)
    return x, classes, on, off, axis, Out(expected, d.dtype)


@case("InplaceFillDiagonal", REAL + INT + BOOL)
def _(d):
    shape = d.choice([d.shape(2, 2), [d.randint(1, 30), d.randint(1, 4)], [3] * d.randint(3, 5)])
    x, wrap = d.tensor(shape).contiguous(), d.flag()
    value = d.choice([Scalar(0, i64), Scalar(-3, i32), Scalar(7.5)])
    expected = x.clone().fill_diagonal_(value.value, wrap) if x.numel() else x
    return Out(expected, d.dtype, initial=x), value, wrap


@case("Tril InplaceTril Triu InplaceTriu", REAL + INT + UINT + BOOL + [c64])
def _(d):
    x = d.tensor(d.choice([d.shape(2, 3), [2, 50, 40]]), odd=(math.nan, math.inf))
    diagonal = d.choice([0, 0, 1, -1, 3, -4, 1 << 32, (1 << 63) - 1, -1 << 63])
    expected = (torch.tril if "Tril" in d.name else torch.triu)(
        wide(x), max(-5000, min(diagonal, 5000))
    )
    if d.name.startswith("Inplace"):
        return Out(expected, d.dtype, initial=x.contiguous()), diagonal
    return x, diagonal, Out(expected, d.dtype)


@case("Diag DiagFlat", REAL + INT + BOOL + [c64])
def _(d):
    shape = [d.choice([0, 1, 2, 3, 5, 6]) for _ in range(d.randint(0, 2))]
    shape = [40] if d.random() < 0.2 else shape
    x, diagonal = d.tensor(shape, odd=(math.nan, math.inf)), d.choice([0, 0, 1, -1, 4, -2])
    make = torch.diag if d.name == "Diag" else torch.diagflat
    return x, diagonal, Out(make(torch.atleast_1d(wide(x)), diagonal), d.dtype)


X, ROW, PAIR = torch.ones(2, 3), torch.ones(3), torch.tensor([0, 1])
ZERO, ONE, THETA = Scalar(0.0), Scalar(1.0), torch.ones(1, 2, 3)
REFUSALS = [
    ("Arange", [ZERO, ONE, ZERO, ROW], "step is 0"),
    ("Arange", [ONE, ZERO, ONE, ROW], "step is 1"),
    ("Arange", [ZERO, ONE, Scalar(0.5), PAIR], "step is 0.5", "INT64"),
    ("Arange", [ZERO, Scalar(math.nan), ONE, ROW], "nan"),
    ("Arange", [ZERO, Scalar(1j, c64), ONE, ROW], "end has dtype"),
    ("Range", [ZERO, ZERO, ONE, ROW[0]], "out has rank 0"),
    ("Linspace", [ZERO, ONE, -1, ROW], "steps is -1"),
    ("Linspace", [ZERO, ONE, 4, ROW], "out has shape [3]"),
    ("LogSpace", [ZERO, ONE, -1, 10.0, ROW], "steps is -1"),
    ("AffineGrid", [THETA, [1, 1, 2], False, X], "size is [1, 1, 2]"),
    ("AffineGrid", [THETA, [1, 1, 2, 2, 2], False, X], "theta has shape [1, 2, 3]"),
    ("AffineGrid", [THETA[:0], [0, 1, 2, 2], False, X], "size is [0, 1, 2, 2]"),
    ("Eye", [2, -1, X], "m is -1"),
    ("Eye", [1 << 62, 1 << 62, X], "out has shape [2, 3]"),
    ("OneHot", [PAIR, -1, ROW, ROW, 1, X], "numClasses is -1"),
    ("OneHot", [PAIR, 3, ROW, ROW, 2, X], "axis is 2"),
    ("OneHot", [PAIR, 3, ROW[:0], ROW, 1, X], "onValue has shape [0]"),
    ("OneHot", [PAIR, 3, ROW, PAIR, 1, X], "offValue has dtype INT64"),
    ("InplaceFillDiagonal", [ROW, ONE, False], "selfRef has rank 1"),
    ("InplaceFillDiagonal", [THETA, ONE, False], "axes of one length"),
    ("InplaceFillDiagonal", [X.half(), Scalar(1e5), False], "overflows FLOAT16"),
    ("InplaceFillDiagonal", [X.to(u8), Scalar(256, i32), False], "overflows UINT8"),
    ("InplaceFillDiagonal", [X.int(), Scalar(1 << 31, i64), False], "overflows INT32"),
    ("InplaceFillDiagonal", [X.int(), Scalar(math.nan), False], "overflows INT32"),
    ("Tril", [ROW, 0, ROW], "self has rank 1"),
    ("Triu", [ROW, 0, ROW], "self has rank 1"),
    ("Diag", [THETA, 0, ROW], "self has rank 3"),
    ("DiagFlat", [ROW, -1 << 63, X], "diagonal is"),
]
