"""Random valid calls of the entries that copy a view."""

import math

import numpy as np
import torch
from entry_cases import BOOL, COMPLEX, INT, NARROW, REAL, UINT, Axis, Out, case, i32, i64, wide

from aclnn import Scalar

ALL = REAL + COMPLEX + INT + UINT + BOOL
SLICED = [*NARROW, torch.int8, i32, i64, torch.uint8, torch.bool]
FAR = (1 << 63) - 1


def moved(d, x, parameters, function):
    """The function moves the elements' indices, since PyTorch cannot move every dtype."""
    places = torch.as_tensor(function(torch.arange(x.numel()).reshape(x.shape)))
    return x, *parameters, Out(wide(x).reshape(-1)[places], d.dtype)


def shuffled(d, rank):
    return d.sample(range(rank), rank)


@case("Permute", ALL)
def _(d):
    x = d.tensor(d.shape(0, 5))
    order = [axis - x.dim() * d.flag() for axis in shuffled(d, x.dim())]
    return moved(d, x, [order], lambda t: t.permute(order))


@case("ConfusionTranspose", NARROW + INT + UINT)
def _(d):
    fine = d.shape(2, 5)
    cut, first = d.randint(1, len(fine) - 1), d.flag()
    coarse = [math.prod(fine[:cut]), math.prod(fine[cut:])]
    given, shape = (fine, coarse) if d.flag() else (coarse, fine)
    order = shuffled(d, len(given if first else shape))

    def function(t):
        return t.permute(order).reshape(shape) if first else t.reshape(shape).permute(order)

    return moved(d, d.tensor(given), [order, shape, first], function)


@case("ChannelShuffle", REAL + COMPLEX + INT + BOOL)
def _(d):
    shape, groups, size = d.shape(2, 3), d.randint(1, 4), d.randint(1, 3)
    x = d.tensor([shape[0], groups * size, *shape[1:]])
    function = lambda t: t.unflatten(1, (groups, size)).transpose(1, 2).flatten(1, 2)  # noqa: E731
    return moved(d, x, [groups], function)


@case("Flatten", NARROW + INT + UINT + BOOL)
def _(d):
    x = d.tensor()
    axis = d.axis(x)
    return moved(d, x, [axis], lambda t: t.reshape(t.shape[:axis].numel(), t.shape[axis:].numel()))


@case("Expand", SLICED)
def _(d):
    whole = d.tensor()
    return moved(d, d.partner(whole), [list(whole.shape)], lambda t: t.expand(whole.shape))


@case("Repeat", ALL)
def _(d):
    x = d.tensor(d.shape(0, 3))
    counts = d.choices([0, *[1, 1, 2, 3] * 5], k=x.dim() + d.choice([0, 0, 1, 2]))
    return moved(d, x, [counts], lambda t: t.repeat(counts))


@case("RepeatInterleaveIntWithDim", NARROW + INT + UINT + BOOL)
def _(d):
    x = d.tensor(d.shape(1))
    axis, times = d.axis(x), d.choice([0, 1, 2, 2, 3, 20])
    parameters = [times, axis, times * x.shape[axis]]
    return moved(d, x, parameters, lambda t: t.repeat_interleave(times, axis))


@case("Roll", [*NARROW, *INT, torch.complex64, torch.uint32, torch.bool])
def _(d):
    x = d.tensor(d.shape(0, 5) if d.random() < 0.9 else [2] * 8)
    axes = [int(d.axis(x)) for _ in range(d.randint(0, 2 * x.dim()))]
    shifts = [d.choice([d.randint(-9, 9), 1, 1 << 40]) for _ in axes or [None]]
    return moved(d, x, [shifts, axes], lambda t: t.roll(shifts, axes))


def bounds(d, length, steps=(1, 1, 2, 3, 100)):
    start = d.choice([0, 1, -FAR, d.randint(-length - 2, length + 2)])
    end = d.choice([length, -1, FAR, d.randint(-length - 2, length + 2)])
    step = d.choice(steps)
    return slice(start, end, step) if step > 0 else slice(end, start, step)


def along(x, axes, slices):
    named = {axis % x.dim(): item for axis, item in zip(axes, slices, strict=True)}
    return tuple(named.get(axis, slice(None)) for axis in range(x.dim()))


def as_arrays(slices):
    return [[getattr(item, part) for item in slices] for part in ("start", "stop", "step")]


def indexed(index):
    return lambda t: np.array(t.numpy()[index])


@case("Slice", SLICED)
def _(d):
    x = d.tensor(d.shape(1))
    axis = d.axis(x)
    item = bounds(d, x.shape[axis])
    return moved(d, x, [axis, item.start, item.stop, item.step], indexed(along(x, [axis], [item])))


@case("SliceV2", SLICED)
def _(d):
    x = d.tensor(d.shape(1))
    axes = d.axes(x)
    slices = [bounds(d, x.shape[axis]) for axis in axes]
    starts, ends, steps = as_arrays(slices)
    return moved(d, x, [starts, ends, axes, steps], indexed(along(x, axes, slices)))


@case("StridedSlice", [*NARROW, torch.complex64, *INT, *UINT, *BOOL])
def _(d):
    x = d.tensor()
    skipped = sorted(d.randint(0, x.dim()) for _ in range(2))
    items = [*x.shape[: skipped[0]], *([..., *x.shape[skipped[1] :]] if d.flag() else [])]
    for _ in range(d.choice([0, 0, 1, 2])):
        items.insert(d.randint(0, len(items)), None)
    slices, index, masks = [], [], [0] * 5
    for i, length in enumerate(items):
        item = slice(0, 0, 1)
        if length is ... or length is None:
            masks[2 if length else 3] |= 1 << i
            index.append(length)
        elif length and d.random() < 0.25:
            item = slice(d.randrange(-length, length), 0, 1)
            masks[4] |= 1 << i
            index.append(item.start)
        else:
            item, omits = bounds(d, length, (1, 2, -1, -2, -FAR)), [d.flag(), d.flag()]
            masks[0] |= omits[0] << i
            masks[1] |= omits[1] << i
            start, stop = None if omits[0] else item.start, None if omits[1] else item.stop
            index.append(slice(start, stop, item.step))
        slices.append(item)
    return moved(d, x, [*as_arrays(slices), *masks], indexed(tuple(index)))


@case("StridedSliceAssignV2", [*REAL, torch.int8, i32, i64])
def _(d):
    x = d.tensor(d.shape(1)).contiguous()
    listed = list(d.axes(x)) if d.flag() else None
    axes = range(d.randint(0, x.dim())) if listed is None else listed
    slices = [bounds(d, x.shape[axis]) for axis in axes]
    expected = wide(x).clone()
    part = expected.numpy()[along(x, axes, slices)]
    value = d.tensor(part.shape)
    part[...] = wide(value).numpy()
    return Out(expected, d.dtype, initial=x), value, *as_arrays(slices), listed


@case("IsInTensorScalar", REAL + INT)
def _(d):
    x, invert = d.tensor(), d.flag()
    scalar = d.choice([Scalar(1, i64), Scalar(2.0), Scalar(0.5), Scalar(0, torch.int8)])
    return x, scalar, d.flag(), invert, Out((wide(x) == scalar.value) ^ invert, torch.bool)


@case("Scale", NARROW)
def _(d):
    x = d.tensor(d.shape(1))
    axis, from_blob = d.axis(x), d.flag()
    rest = x.dim() - axis % x.dim()
    count = d.randint(0, rest)
    shape = x.shape[axis:][:count] or d.choice([[], [1]])
    scale, bias = d.tensor(shape), d.tensor(shape) if d.flag() else None
    lined_up = lambda t: wide(t).reshape([*t.shape[:count], *[1] * (rest - count)])  # noqa: E731
    expected = wide(x) * lined_up(scale) + (0 if bias is None else lined_up(bias))
    listed = -1 if count == rest and d.flag() else count
    return (
        x,
        scale,
        bias,
        Axis(axis),
        listed if from_blob else 1,
        from_blob,
        Out(expected, d.dtype, 1),
    )


X, CUBE, ROW = torch.ones(2, 3), torch.ones(2, 4, 3), torch.ones(3)
REFUSALS = [
    ("Permute", [X, [0], X], "dims has 1 values"),
    ("Permute", [X, [0, -2], X], "dims names axis 0 twice"),
    ("Permute", [X, [0, 1 << 32 | 1], X], "dims names axis 4294967297"),
    ("ConfusionTranspose", [X, [0, 1], [2, 4], True, X], "cannot be reshaped to [2, 4]"),
    ("ChannelShuffle", [X, 1, X], "self has rank 2"),
    ("ChannelShuffle", [CUBE, 3, CUBE], "groups is 3"),
    ("ChannelShuffle", [CUBE, 0, CUBE], "groups is 0"),
    ("Expand", [X, [-1, 3], X], "[-1, 3]"),
    ("Expand", [X, [3], X], "size has 1 values"),
    ("Expand", [X, [4, 3], X], "does not broadcast to [4, 3]"),
    ("Repeat", [X, [1], X], "repeats has 1 values"),
    ("Repeat", [X, [1, -1], X], "repeats has -1"),
    ("Repeat", [X, [1, FAR], X], "2^63"),
    ("RepeatInterleaveIntWithDim", [X, 1, 0, 3, X], "outputSize is 3"),
    ("RepeatInterleaveIntWithDim", [X, -1, 0, -2, X], "repeats has -1"),
    ("Roll", [X, [1, 1], [], X], "shifts has 2 values"),
    ("Roll", [X, [1], [2], X], "dims names axis 2"),
    ("Roll", [torch.ones([]), [1], [0], torch.ones([])], "dims has 1 values"),
    ("Slice", [X, 0, 0, 2, 0, X], "step gives a step of 0"),
    ("Slice", [torch.ones([]), 0, 0, 1, 1, torch.ones([])], "self has rank 0"),
    ("SliceV2", [X, [0], [2, 2], [0], [1], X], "ends has 2 values"),
    ("SliceV2", [X, [0], [2], [0], [-1], X], "steps gives a step of -1"),
    ("StridedSlice", [X, [0], [2], [0], 0, 0, 0, 0, 0, X], "strides[0] is 0"),
    ("StridedSlice", [X, [0], [2], [-1], 0, 0, 0, 0, 1, ROW], "strides[0] is -1"),
    ("StridedSlice", [X, [2], [3], [1], 0, 0, 0, 0, 1, ROW], "begin[0] is 2"),
    ("StridedSlice", [X, [0, 0], [2, 2], [1, 1], 0, 0, 3, 0, 0, X], "ellipsisMask is 3"),
    ("StridedSlice", [ROW, [0, 0], [2, 2], [1, 1], 0, 0, 0, 0, 0, X], "items for 2 axes"),
    ("StridedSliceAssignV2", [X, ROW, [0], [1], [1], None], "inputValue has shape [3]"),
    ("IsInTensorScalar", [X, Scalar(True, torch.bool), False, False, X > 0], "testElement"),
    ("Scale", [X, ROW, None, 0, 1, False, X], "scale has shape [3]"),
    ("Scale", [X, ROW, X, 1, 1, False, X], "bias has shape [2, 3]"),
    ("Scale", [X, ROW, None, 1, -2, False, X], "numAxes is -2"),
    ("Scale", [X, ROW, None, 1, 0, True, X], "scale has shape [3]"),
    ("Scale", [X, X, None, 1, 1, False, X], "scale has shape [2, 3]"),
]
