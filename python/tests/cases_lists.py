"""Random valid calls of the entries that read or write a list of tensors."""

import functools

import torch
from entry_cases import (
    BOOL,
    COMPLEX,
    EXTREMES,
    HALF,
    INT,
    NARROW,
    REAL,
    UINT,
    Axis,
    Out,
    case,
    f32,
    i32,
    i64,
    no_lower_than,
    wide,
)

from aclnn import Tensors

ALL = REAL + COMPLEX + INT + UINT + BOOL
JOINED = [dtype for dtype in ALL if dtype != torch.complex128]
i8, u8, f16 = torch.int8, torch.uint8, torch.float16


def how_many(d):
    return d.choice([1, 2, 2, 3, 3, 4, 5, 9, 70])


def small_shape(d, least):
    return [min(length, 17) for length in d.shape(least, 3)]


def mixed(d, shapes, listed):
    """Members, some of them of another dtype; their common dtype; and an output's."""
    other = d.dtype if d.dtype in UINT or d.flag() else d.choice([f16, f32, i8, i32, torch.bool])
    members = [d.tensor(shape, other if k % 2 else d.dtype) for k, shape in enumerate(shapes)]
    common = torch.promote_types(d.dtype, other) if other != d.dtype and members[1:] else d.dtype
    outs = [common] * 20 + no_lower_than(common, [dtype for dtype in listed if dtype not in UINT])
    return members, [member.to(common) for member in members], d.choice(outs)


@case("Cat", JOINED)
def _(d):
    shape = small_shape(d, 1)
    axis = Axis(d.randrange(-len(shape), len(shape)))
    shapes = [list(shape) for _ in range(how_many(d))]
    for k, own in enumerate(shapes):
        own[axis] = d.choice([1, 1, 2, 3, 20] + [0] * (k > 0 and len(shape) > 1))
    members, promoted, dtype = mixed(d, shapes, JOINED)
    if d.random() < 0.3:
        members.insert(d.randint(1, len(members)), torch.ones(0, dtype=torch.complex128))
    return Tensors(members), axis, Out(torch.cat(promoted, axis), dtype)


@case("Stack", ALL)
def _(d):
    shape = small_shape(d, 0)
    axis = d.randint(-len(shape) - 1, len(shape))
    members, promoted, dtype = mixed(d, [shape] * how_many(d), ALL)
    return Tensors(members), axis, Out(torch.stack(promoted, axis), dtype)


@case("ChunkCat", NARROW)
def _(d):
    members = [d.tensor(d.shape(1, 3, empty=k > 0)) for k in range(d.randint(1, 5))]
    chunks = d.choice([1, 2, 3, 4, 9])
    expected = torch._chunk_cat([m.contiguous() for m in members if m.numel()], 0, chunks)
    return Tensors(members), 0, chunks, Out(expected, f32 if d.dtype == f32 else d.choice(NARROW))


@case("SplitTensor SplitWithSize", ALL)
def _(d):
    x = d.tensor(small_shape(d, 1))
    axis = d.axis(x)
    length, dtypes = x.shape[axis], [d.dtype, d.dtype, torch.complex128]
    if d.name == "SplitTensor":
        size, dtype = d.randint(1, length + 1) if length else 0, d.choice(dtypes)
        outs = [Out(piece, dtype) for piece in x.split(size, axis)]
        return x, size, axis, Tensors(outs + [d.tensor(dtype=dtype)] * d.randrange(2))
    ends = [*sorted(d.randint(0, length) for _ in range(how_many(d) - 1)), length]
    sizes = [end - start for start, end in zip([0, *ends], ends, strict=False)]
    return x, sizes, axis, Tensors(Out(piece, d.choice(dtypes)) for piece in x.split(sizes, axis))


def combined(name, dtypes, function):
    @case(name, dtypes)
    def _(d):
        shape, count = small_shape(d, 0), how_many(d)
        members = [d.tensor(shape, odd=EXTREMES) for _ in range(count)]
        if name != "AddN":
            members = [d.partner(member) if d.flag() else member for member in members]
        expected = functools.reduce(function, map(wide, members))
        return Tensors(members), Out(expected, d.dtype, 0.5 * (function is torch.add))


combined("Sum", [f16, f32, i8, i32, u8], torch.add)
combined("AddN", [*NARROW, i32, i64], torch.add)
combined("MaxN", [*NARROW, i8, i32, i64, u8], torch.maximum)
combined("MinN", [*NARROW, i8, i32, i64, u8], torch.minimum)


def ones(*shapes, dtype=f32):
    return Tensors(torch.ones(shape, dtype=dtype) for shape in shapes)


X, WIDE = torch.ones(2, 3), torch.ones(4, 3)
REFUSALS = [
    ("Cat", [ones([2, 3], [0], [2, 4]), 0, WIDE], "tensors[2] has shape [2, 4]", "axis 0"),
    ("Cat", [ones([2, 3], [3]), 0, WIDE], "tensors[1] has shape [3]"),
    ("Cat", [ones([], []), 0, X], "tensors[0] has rank 0"),
    ("Cat", [ones([0, 1], [1, 1]), 0, X], "out has shape [2, 3]"),
    ("Cat", [Tensors([X, X.to(torch.uint16)]), 0, WIDE], "tensors[1] has dtype UINT16"),
    ("Cat", [Tensors([X.double(), X.cfloat()]), 0, WIDE.cfloat()], "common dtype"),
    ("Cat", [ones([2, 3], [2, 3]), 0, WIDE.int()], "out has dtype INT32"),
    ("Stack", [ones(), 0, X], "tensors has 0 members"),
    ("Stack", [ones([3], [4]), 0, X], "tensors[1] has shape [4]"),
    ("Stack", [ones([3], [3]), 2, X], "dim is 2"),
    ("Stack", [ones([3], [3]), -3, X], "dim is -3"),
    ("ChunkCat", [ones([6]), 1, 2, X], "dim is 1"),
    ("ChunkCat", [ones([6]), 0, 0, X], "numChunks is 0"),
    ("ChunkCat", [ones([6], []), 0, 2, X], "tensors[1] has rank 0"),
    ("ChunkCat", [ones([6]), 0, 2, X.to(HALF[0])], "out has dtype FLOAT16"),
    ("SplitTensor", [WIDE, 0, 0, ones([2, 3])], "splitSections is 0"),
    ("SplitTensor", [WIDE, 2, 0, ones([2, 3])], "out has 1 members"),
    ("SplitTensor", [WIDE, 2, 0, ones([2, 3], [2, 4])], "out[1] has shape [2, 4]"),
    ("SplitTensor", [WIDE, 2, 0, Tensors([X, X.int()])], "out[1] has dtype INT32"),
    ("SplitWithSize", [WIDE, [2, 1], 0, ones([2, 3], [1, 3])], "splitSize is [2, 1]"),
    ("SplitWithSize", [WIDE, [5, -1], 0, ones([2, 3], [2, 3])], "splitSize is [5, -1]"),
    ("SplitWithSize", [WIDE, [4], 0, ones([2, 3], [2, 3])], "splitSize has 1 values"),
    ("Sum", [ones([2, 3], [3], [2]), X], "tensors[2] has shape [2]"),
    ("AddN", [ones([2, 3], [3]), X], "tensors[1] has shape [3]"),
    ("MaxN", [ones(), X], "tensors has 0 members"),
    ("MinN", [Tensors([X, X.half()]), X], "tensors[1] has dtype FLOAT16"),
]
