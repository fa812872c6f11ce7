"""Random valid calls of the pads and their gradients."""

import math

import torch
import torch.nn.functional as F
from entry_cases import BOOL, COMPLEX, INT, NARROW, REAL, UINT, Out, case, f64, i32, wide

from aclnn import Scalar

ALL = REAL + COMPLEX + INT + UINT + BOOL
MODES = {"Reflection": "reflect", "Replication": "replicate", "Circular": "circular"}


@case("ConstantPadNd", ALL)
def _(d):
    x, value = d.tensor(), d.choice([0, 1, 7])
    margins = []
    for length in x.shape[::-1][: d.randint(0, x.dim())]:
        before = d.randint(-length * d.flag(), 3)
        least = max(1 - length - before, -length - min(before, 0))
        margins += [before, d.randint(least if d.flag() else max(least, 0), 4)]
    filler = min(value, 1) if d.dtype == torch.bool else value
    return x, margins, Scalar(float(value)), Out(F.pad(wide(x), margins, value=filler), d.dtype)


def margins_for(d, length, mode):
    widest = {"replicate": 7, "reflect": length - 1}.get(mode, length - ("3dB" in d.name))
    pair = [d.randint(0, min(widest, 7)) for _ in range(2)]
    if d.random() < 0.3 and not (d.dtype == torch.bfloat16 and "2dB" in d.name):
        side = d.randrange(2)
        pair[side] = -d.randrange(length)
        if mode == "circular":
            pair[1 - side] = min(pair[1 - side], length + pair[side])
    return pair


def padding(d):
    """The shape of self, the margins, and the index in self of each element of the result."""
    kind, axes = d.name.split("Pad")[0], int(d.name.split("Pad")[1][0])
    sides = [min(length, 17) for length in d.shape(axes, axes, empty=False)]
    shape = [*d.choice([[], [0], [1], [2], [2]]), d.choice([1, 2, 3, 70 // axes**2]), *sides]
    margins = [m for length in sides[::-1] for m in margins_for(d, length, MODES[kind])]
    places = torch.arange(math.prod(shape), dtype=f64).reshape(shape)
    return shape, margins, F.pad(places, margins, MODES[kind]).long()


def forward(d):
    shape, margins, places = padding(d)
    x = d.tensor(shape)
    return x, margins, Out(wide(x).reshape(-1)[places], d.dtype)


def exact_sums(terms, places, count):
    if terms.is_complex():
        return torch.complex(*(exact_sums(t, places, count) for t in (terms.real, terms.imag)))
    groups = [[] for _ in range(count)]
    for place, term in zip(places.flatten().tolist(), terms.flatten().tolist(), strict=True):
        groups[place].append(term)
    return torch.tensor([math.fsum(group) for group in groups], dtype=f64)


def backward(d):
    shape, margins, places = padding(d)
    gradient = d.tensor(places.shape)
    expected = exact_sums(wide(gradient), places, math.prod(shape)).reshape(shape)
    return gradient, d.tensor(shape), margins, Out(expected, d.dtype, 0.5)


for axes in "123":
    case(f"ReflectionPad{axes}d ReplicationPad{axes}d", ALL)(forward)
    case(f"ReflectionPad{axes}dBackward ReplicationPad{axes}dBackward", REAL + COMPLEX)(backward)
case("CircularPad2d CircularPad3d", [*NARROW, torch.int8, i32])(forward)
case("CircularPad2dBackward CircularPad3dBackward", NARROW)(backward)

X, CUBE, ZERO = torch.ones(2, 3), torch.ones(2, 4, 3), Scalar(0.0)
BF16 = CUBE.bfloat16()
REFUSALS = [
    ("ConstantPadNd", [X, [1], ZERO, X], "pad is [1]", "pairs"),
    ("ConstantPadNd", [X, [0] * 6, ZERO, X], "pad has 6 values"),
    ("ConstantPadNd", [X, [-4, 4], ZERO, X], "pad is [-4, 4]", "crop"),
    ("ConstantPadNd", [X, [-2, -2], ZERO, X], "crop"),
    ("ConstantPadNd", [X, [-3, 0, 1, 0], ZERO, torch.ones(3, 0)], "empty"),
    ("ConstantPadNd", [X, [(1 << 63) - 1] * 2, ZERO, X], "do not fit"),
    ("ReflectionPad1d", [X, [3, 0], torch.ones(2, 6)], "padding is [3, 0]", "shorter"),
    ("ReflectionPad1d", [X, [1], X], "padding has 1 values"),
    ("ReflectionPad1d", [torch.ones(0, 3), [0, 0], torch.ones(0, 3)], "empty"),
    ("ReflectionPad2d", [X, [0] * 4, X], "self has rank 2"),
    ("ReplicationPad1d", [X, [-4, 4], X], "crop"),
    ("ReplicationPad1d", [X, [1 << 62, 1 << 62], X], "2^61"),
    ("CircularPad2d", [CUBE, [4, 0, 0, 0], CUBE], "at most once"),
    ("CircularPad2d", [CUBE, [2, -2, 0, 0], CUBE], "at most once"),
    ("ReflectionPad1dBackward", [X, X, [1, 0], X], "gradOutput has shape [2, 3]"),
    ("ReplicationPad2dBackward", [BF16, BF16, [1, -1, 0, 0], BF16], "in bf16"),
]
