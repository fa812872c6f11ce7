"""Random valid calls of the entries that work on patches."""

import math

import torch
import torch.nn.functional as F
from entry_cases import BOOL, INT, NARROW, REAL, UINT, Out, aten, case, f32, f64, wide


def image(d, least, odd=()):
    sides = [side + d.choice([0, 1, 2, 5, 30]) for side in least]
    return d.tensor([*d.choice([[], [0], [1], [2], [2]]), d.randint(1, 3), *sides], odd=odd)


def pair(d, least, most):
    first = d.randint(least, most)
    return [first, first if d.flag() else d.randint(least, most)]


def shortened(d, values):
    return values[:1] if len(set(values)) == 1 and d.flag() else values


@case("Im2col", [*REAL, torch.complex64, *INT, *UINT, *BOOL])
def _(d):
    size, dilation, pads, step = pair(d, 1, 3), pair(d, 1, 2), pair(d, 0, 3), pair(d, 1, 4)
    x = image(d, [max((size[i] - 1) * dilation[i] + 1 - 2 * pads[i], 1) for i in range(2)])
    places = torch.arange(1, x.numel() + 1, dtype=f64).reshape(x.shape)
    values = F.pad(wide(x).reshape(-1), [1, 0])
    expected = values[F.unfold(places, size, dilation, pads, step).long()]
    dtype = d.choice([d.dtype, d.dtype, f32 if d.dtype in REAL else d.dtype])
    return x, size, dilation, pads, step, Out(expected, dtype)


@case("UnfoldGrad", NARROW)
def _(d):
    shape = d.shape(1, 3)
    axis = d.randrange(len(shape))
    shape[axis] = min(max(shape[axis], 1), 70)
    size = d.randint(1, min(shape[axis], d.choice([4, 70])))
    step = d.choice([1, 1, 2, 3, size, 9, 1 << 30])
    gradient = d.tensor(torch.empty(shape).unfold(axis, size, step).shape)
    expected = aten.unfold_backward(wide(gradient), shape, axis, size, step)
    return gradient, shape, axis, size, step, Out(expected, d.dtype, 0.5)


@case("AvgPool2d", NARROW)
def _(d):
    size = pair(d, 1, 5)
    step, pads = pair(d, 1, 4) * (d.random() < 0.8), [d.randint(0, side // 2) for side in size]
    x = image(d, [max(side - 2 * pad, 1) for side, pad in zip(size, pads, strict=True)])
    flags, divisor = [d.flag(), d.flag()], d.choice([0, 0, 0, 7, -2])
    expected = F.avg_pool2d(wide(x), size, step or size, pads, *flags, divisor or None)
    arrays = [shortened(d, values) for values in (size, step, pads)]
    return x, *arrays, *flags, divisor, d.randrange(2), Out(expected, d.dtype, 0.5)


@case("MaxPool", [*NARROW, *INT, torch.uint16])
def _(d):
    size, step = pair(d, 1, 5), pair(d, 1, 4) * (d.random() < 0.8)
    pads, rounds_up = [d.randint(0, side // 2) for side in size], d.randrange(2)
    x = image(d, size, [math.nan, -math.inf])
    given = wide(x).double()
    if d.flag():
        expected = F.max_pool2d(given, size, step or 1, pads, 1, bool(rounds_up))
        pads = shortened(d, pads) if any(pads) or d.flag() else []
    else:
        pads, rounds_up = [*pads, *(d.randint(0, side // 2) for side in size)], 0
        padded = F.pad(given, [pads[1], pads[3], pads[0], pads[2]], value=-math.inf)
        expected = F.max_pool2d(padded, size, step or 1)
    arrays = shortened(d, size), shortened(d, step)
    return x, *arrays, 0, pads, [1] * d.randrange(3), rounds_up, Out(expected, d.dtype)


X, IMAGE, ONE, ZERO = torch.ones(2, 3), torch.ones(1, 2, 4, 4), [1, 1], [0, 0]
REFUSALS = [
    ("Im2col", [IMAGE, ONE, ONE, [9999, 9999], [9999, 9999], X], "self", "once padded"),
    ("Im2col", [X, ONE, ONE, ZERO, ONE, X], "self has rank 2"),
    ("Im2col", [IMAGE, [1], ONE, ZERO, ONE, X], "kernelSize has 1 values"),
    ("Im2col", [IMAGE, ONE, [0, 1], ZERO, ONE, X], "dilation is [0, 1]"),
    ("Im2col", [IMAGE, ONE, ONE, [-1, 0], ONE, X], "padding is [-1, 0]"),
    ("Im2col", [IMAGE, [3, 3], [2, 1], ZERO, ONE, X], "kernelSize is [3, 3]", "fits"),
    ("Im2col", [torch.ones(0, 4, 4), ONE, ONE, ZERO, ONE, X], "empty"),
    ("UnfoldGrad", [X, [4], -1, 3, 1, torch.ones(4)], "dim is -1"),
    ("UnfoldGrad", [X, [4], 0, 5, 1, torch.ones(4)], "size is 5"),
    ("UnfoldGrad", [X, [4], 0, 3, 0, torch.ones(4)], "step is 0"),
    ("UnfoldGrad", [X, [4], 0, 2, 1, torch.ones(4)], "gradOut has shape [2, 3]"),
    ("AvgPool2d", [IMAGE, [3], [], [2], False, True, 0, 0, IMAGE], "paddings is [2]"),
    ("AvgPool2d", [IMAGE, [5], [], [0], False, True, 0, 0, IMAGE], "kernelSize is [5]"),
    ("AvgPool2d", [IMAGE, [1], [], [0], False, True, 0, 9, IMAGE], "cubeMathType is 9"),
    ("MaxPool", [IMAGE, ONE, ONE, 1, [], [], 0, IMAGE], "autoPad is 1"),
    ("MaxPool", [IMAGE, ONE, ONE, 0, [], [2], 0, IMAGE], "dilations is [2]"),
    ("MaxPool", [IMAGE, ONE, ONE, 0, [1], [], 0, IMAGE], "pads is [1]"),
    ("MaxPool", [IMAGE, ONE, ONE, 0, [0, 0, 0], [], 0, IMAGE], "pads has 3 values"),
]
