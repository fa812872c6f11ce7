"""Random valid calls of the dropout entries, with the draws of philox.py."""

import math

import numpy as np
import torch
from cases_random import Seeds, shaped
from entry_cases import COMPLEX, EXTREMES, NARROW, REAL, Out, case, f32

from aclnn import blank

u8 = torch.uint8


def length_for(count):
    return 16 * math.ceil(count / 128)


def drawn_mask(seeds, count, p):
    unit = seeds.stream([8 * length_for(count)], 0).positive_unit()
    return shaped(np.packbits((unit < np.float32(1 - p)) | (p == 0), bitorder="little"), [-1])


def kept_by(mask, x):
    bits = np.unpackbits(mask.contiguous().numpy(), bitorder="little")
    return shaped(bits[: x.numel()], x.shape).bool()


def result(d, expected):
    return Out(expected, d.choice([d.dtype, d.dtype, *REAL, *COMPLEX]), 1.5, via=d.dtype)


@case("Dropout", NARROW)
def _(d):
    x, seeds, p = d.tensor(odd=EXTREMES), Seeds(d, False), d.choice([0.0, 1.0, 0.1, 0.5, 0.9])
    train, mask = d.random() < 0.8, drawn_mask(seeds, x.numel(), p)
    y = torch.where(kept_by(mask, x), x.double() / (1 - p), 0) if train else x.double()
    mask = mask if train and 0 < p < 1 else blank(mask.shape, u8)
    return x, p, train, *seeds.arguments, result(d, y), Out(mask, u8)


@case("DropoutV3", NARROW)
def _(d):
    x, seeds, p = d.tensor(odd=EXTREMES), Seeds(d, False), d.choice([0.0, 1.0, 0.1, 0.5, 0.9])
    mask = drawn_mask(seeds, x.numel(), p)
    y = x.double() * kept_by(mask, x) / (1 - p) if p < 1 else torch.zeros(x.shape)
    return x, None, p, *seeds.arguments, result(d, y), Out(mask, u8)


@case("DropoutGenMask DropoutGenMaskV2 DropoutGenMaskV2Tensor", [u8])
def _(d):
    shape, seeds, p = d.shape(), Seeds(d, d.name.endswith("Tensor")), d.choice([0.0, 1.0, 0.1, 0.7])
    precision = [d.choice(NARROW)] * ("V2" in d.name)
    mask = drawn_mask(seeds, math.prod(shape), p)
    mask = mask.reshape(2, len(mask) // 2) if d.flag() else mask
    return shape, p, *seeds.arguments, *precision, Out(mask, u8)


def any_mask(d, x, spare=0):
    return torch.randint(256, [length_for(x.numel()) + spare], generator=d.generator).to(u8)


@case("DropoutDoMask", NARROW)
def _(d):
    x, p = d.tensor(odd=EXTREMES), d.choice([0.0, 1.0, 0.1, 0.5, 0.9])
    mask, share = any_mask(d, x, d.choice([0, 5])), torch.tensor(1 - p).to(d.dtype).double()
    y = torch.where((kept_by(mask, x) | (p == 0)) & (p < 1), x.double() / share, 0)
    return x, mask, p, result(d, y)


@case("DropoutBackward", NARROW)
def _(d):
    x, scale = d.tensor(odd=EXTREMES), d.choice([0.0, 1.0, 1 / 0.9, 2.0])
    mask = any_mask(d, x)
    y = torch.where((kept_by(mask, x) | (scale == 1)) & (scale > 0), x.double() * scale, 0)
    return x, mask, scale, result(d, y)


@case("DropoutV3Grad", NARROW)
def _(d):
    x, scale = d.tensor(odd=EXTREMES), d.choice([0.0, 1.0, 1 / 0.9, -0.5])
    mask = any_mask(d, x)
    return x, mask, scale, result(d, x.double() * kept_by(mask, x) * scale)


X, MASK = torch.ones(2, 3), torch.ones(16, dtype=u8)
REFUSALS = [
    ("Dropout", [X, 1.5, True, 0, 0, X, MASK], "p is 1.5"),
    ("Dropout", [X, 0.5, True, 0, 0, X, MASK[:1]], "maskOut has shape [1]", "16 bytes"),
    ("Dropout", [X, 0.5, True, 0, 0, X.int(), MASK], "out has dtype INT32"),
    ("DropoutV3", [X, X, 0.5, 0, 0, X, MASK], "optionalNoiseShape"),
    ("DropoutV3", [X, None, math.nan, 0, 0, X, MASK], "p is nan"),
    ("DropoutGenMask", [[2, -3], 0.5, 0, 0, MASK], "shape is [2, -3]"),
    ("DropoutGenMask", [[1 << 40, 1 << 40], 0.5, 0, 0, MASK], "shape is"),
    ("DropoutGenMask", [[129], 0.5, 0, 0, MASK], "32 bytes"),
    ("DropoutGenMaskV2", [[6], -0.5, 0, 0, f32, MASK], "prob is -0.5"),
    ("DropoutGenMaskV2", [[6], 0.5, 0, 0, torch.float64, MASK], "probDataType is DOUBLE"),
    ("DropoutDoMask", [X, MASK[:15], 0.5, X], "mask has shape [15]"),
    ("DropoutDoMask", [X, MASK.char(), 0.5, X], "mask has dtype INT8"),
    ("DropoutBackward", [X, MASK, 0.5, X], "scale is 0.5"),
    ("DropoutV3Grad", [X, MASK.repeat(2), 2.0, X], "mask has shape [32]"),
]
