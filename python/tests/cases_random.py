"""Random valid calls of the entries that draw numbers, with the results of philox.py."""

import math
from ctypes import c_float

import numpy as np
import torch
from entry_cases import BOOL, COMPLEX, HALF, INT, NARROW, REAL, UINT, Out, case, f32, f64, i64
from philox import Stream

from aclnn import Scalar, blank, check, lib

DIGITS = {torch.float16: 11, torch.bfloat16: 8, f32: 24, f64: 53}


class Seeds:
    """A call's seed and offset, and the mode, which this sets."""

    def __init__(self, d, in_tensors):
        self.mode = d.choice([0, 1])
        check(lib.aclnnSetPytorchRandom(self.mode))
        self.seed = d.choice([0, 42, -1, d.getrandbits(63)])
        self.offset = d.choice([0, 4, 7, d.getrandbits(62)])
        self.added = d.choice([0, 8, d.getrandbits(40)]) if in_tensors else 0
        given = torch.tensor([self.seed]), torch.tensor([self.added])
        self.arguments = (*given, self.offset) if in_tensors else (self.seed, self.offset)

    def stream(self, shape, layout, wide=False):
        return Stream(math.prod(shape), self.seed, self.offset, layout, self.added, wide)


def shaped(values, shape):
    return torch.from_numpy(np.ascontiguousarray(values)).reshape(shape)


def filled(d, expected, **more):
    """An output whose shape is the caller's to choose."""
    return Out(expected, d.dtype, initial=blank(expected.shape, d.dtype), **more)


def below(x, bound):
    return torch.minimum(x, torch.nextafter(bound, bound - math.inf))


@case("InplaceUniform InplaceUniformTensor", REAL + INT)
def _(d):
    shape, seeds = d.shape(), Seeds(d, d.name.endswith("Tensor"))
    bounds = d.choice([(0.0, 1.0), (0.1, 100.3), (3.0, 3.0), (100.0, 101.0), (-7.3, 0.0)])
    bounds = (0.0, 99.0) if d.dtype == torch.uint8 else bounds
    real = d.dtype if d.dtype in REAL else f32
    low, high = torch.tensor(bounds, dtype=f64).to(real)
    mode = 0 if real == f64 else seeds.mode
    stream = seeds.stream(shape, mode, real == f64)
    if real == f64:
        unit = stream.unit()
    else:
        unit = stream.positive_unit() if mode else stream.low_bits(DIGITS[real] - 1)
    working = f64 if real == f64 else f32
    width = high.to(working) - low.to(working)
    x = (low.double() + shaped(unit, shape) * width.double()).to(working).to(real)
    x = torch.where(x < high, x, low) if mode else torch.maximum(below(x, high), low)
    out = filled(d, x, ulps=real == f64, terms=max(map(abs, bounds)))
    return out, *bounds, *seeds.arguments


def normal(d, seeds, shape, mean, std):
    """As keywords of an Out."""
    wide = d.dtype == f64
    mode = 0 if wide else seeds.mode
    z = shaped(seeds.stream(shape, mode, wide).normal(coarse=not wide and mode == 0), shape)
    terms = (z * std).abs() + abs(mean)
    return {"expected": mean + z * std, "ulps": 1 if d.dtype in HALF else 4, "terms": terms}


@case("InplaceNormal InplaceNormalTensor", REAL + INT + BOOL)
def _(d):
    seeds = Seeds(d, d.name.endswith("Tensor"))
    mean, std = d.choice([(0, 1), (50, 3), (2, 0)] if d.dtype in REAL else [(50, 3), (0, 0)])
    out = filled(d, **normal(d, seeds, d.shape(), mean, std))
    return out, c_float(mean), c_float(std), *seeds.arguments


@case("NormalFloatFloat NormalTensorFloat NormalFloatTensor NormalTensorTensor", REAL)
def _(d):
    seeds, x = Seeds(d, False), d.tensor(d.shape(empty=d.name != "NormalFloatTensor"))
    dtype = d.choice([d.dtype, *NARROW])
    mean = d.partner(x, dtype) if d.name.startswith("NormalTensor") else d.single(0, -2.5)
    std = x if d.name.endswith("Tensor") else d.single(1, 0.3, -2)
    exact = [a.double() if torch.is_tensor(a) else a for a in (mean, std)]
    result = normal(d, seeds, x.shape, *exact)
    out = Out(dtype=d.dtype, **result) if std is x else filled(d, **result)
    return *(a if torch.is_tensor(a) else c_float(a) for a in (mean, std)), *seeds.arguments, out


def integers(seeds, shape, mode, start, count):
    words = seeds.stream(shape, mode, wide=mode == 0 or count >= 2**28).own
    return shaped((words % np.uint64(count) + np.uint64(start % 2**64)).view(np.int64), shape)


@case("InplaceRandom InplaceRandomTensor", REAL + COMPLEX + INT + BOOL)
def _(d):
    shape, seeds = d.shape(), Seeds(d, d.name.endswith("Tensor"))
    ranges = [(0, 2), (3, 100), (5, 6), (0, 128)] + [(-100, 7)] * (d.dtype != torch.uint8)
    ranges += [(0, 2**28 - 1), (-5, 2**28), (-(2**63), 2**63 - 1)] * 2 * (d.dtype == i64)
    start, end = d.choice(ranges)
    if seeds.mode == 0 and start >= 0 and end <= 2**16:
        x = shaped(start + seeds.stream(shape, 0).low_bits(23) * (end - start), shape)
        x = x.float().trunc().clamp(max=end - 1)
    else:
        x = integers(seeds, shape, seeds.mode, start, end - start)
    return filled(d, x), start, end, *seeds.arguments


@case("InplaceRandomWithoutFromTo InplaceRandomWithoutFromToTensor", REAL + INT + BOOL)
def _(d):
    seeds = Seeds(d, d.name.endswith("Tensor"))
    if d.dtype in NARROW:
        largest = 2 ** DIGITS[d.dtype]
    else:
        largest = {f64: 2**31 - 1, torch.bool: 1}.get(d.dtype) or torch.iinfo(d.dtype).max
    return filled(d, integers(seeds, d.shape(), 1, 0, largest + 1)), *seeds.arguments


@case("Bernoulli InplaceBernoulli BernoulliTensor InplaceBernoulliTensor", REAL + INT + UINT + BOOL)
def _(d):
    x, seeds, dtype = d.tensor(), Seeds(d, False), d.choice(REAL)
    unit = shaped(seeds.stream(x.shape, "bernoulli").positive_unit(), x.shape)
    if d.name.endswith("Tensor"):
        shape = d.choice([x.shape, x.shape[::-1], [x.numel() + 3], [], [5]] if x.numel() else [[1]])
        given = torch.rand(shape, generator=d.generator).to(dtype)
        p = given.flatten()[torch.arange(x.numel()) % given.numel()].reshape(x.shape)
    else:
        given = Scalar(d.choice([0.0, 1.0, 0.3, 0.5]), dtype)
        p = torch.tensor(given.value, dtype=dtype)
    if d.name.startswith("Inplace"):
        return filled(d, unit <= p.float()), given, *seeds.arguments
    return x, given, *seeds.arguments, Out(unit <= p.float(), d.dtype)


@case("Randperm", REAL + INT)
def _(d):
    n, seeds = d.choice([0, 1, 2, 17, 100] + [3000] * (d.dtype == i64)), Seeds(d, False)
    order = np.argsort(seeds.stream([n], 0, wide=True).own, kind="stable")
    return n, *seeds.arguments, Out(shaped(order, [n]), d.dtype)


@case("Multinomial MultinomialTensor", REAL)
def _(d):
    seeds, replaces = Seeds(d, d.name.endswith("Tensor")), d.flag()
    weights = d.tensor([d.choice([0, 1, 3, 8])] * d.flag() + [d.choice([1, 2, 9, 300])]).abs()
    weights[..., d.randrange(weights.shape[-1])] += 1
    count = d.randint(1, 40 if replaces else weights.shape[-1])
    shape = [*weights.shape[:-1], count] if replaces else weights.shape
    unit, exact = shaped(seeds.stream(shape, 0, wide=True).unit(), shape), weights.double()
    if replaces:
        sums = exact.cumsum(-1).contiguous()
        chosen = torch.searchsorted(sums, unit * sums[..., -1:], right=True)
    else:
        chosen = (-torch.log1p(-unit) / exact).argsort(stable=True)[..., :count]
    return weights, count, replaces, *seeds.arguments, Out(chosen, i64)


@case("SimThreadExponential", NARROW)
def _(d):
    shape, seeds, rate = d.shape(), Seeds(d, False), d.choice([1.0, 0.25, 3.0])
    x = shaped(-np.log(seeds.stream(shape, 0).positive_unit()) / rate, shape)
    return filled(d, x, ulps=2), math.prod(shape), rate, *seeds.arguments


X, ROW, ONE, TWO = torch.ones(2, 3), torch.ones(3), torch.tensor([1]), torch.tensor([1, 2])
ZERO = c_float(0)
REFUSALS = [
    ("InplaceUniform", [X, 2.0, 1.0, 0, 0], "from is 2 and to 1"),
    ("InplaceUniform", [X, math.nan, 1.0, 0, 0], "from is nan"),
    ("InplaceUniformTensor", [X, 0.0, 1.0, TWO, ONE, 0], "seedTensor has shape [2]"),
    ("InplaceUniformTensor", [X, 0.0, 1.0, ONE, ONE[:0], 0], "offsetTensor has shape [0]"),
    ("InplaceNormal", [X, ZERO, c_float(-1), 0, 0], "std is -1"),
    ("InplaceNormalTensor", [X, ZERO, ZERO, ONE.int(), ONE, 0], "seedTensor has dtype INT32"),
    ("InplaceRandom", [X, 3, 3, 0, 0], "from is 3 and to 3"),
    ("InplaceRandom", [X.half(), 2049, 2050, 0, 0], "from is 2049", "rounding"),
    ("NormalTensorFloat", [X, ZERO, 0, 0, ROW], "mean has shape [2, 3]"),
    ("NormalFloatTensor", [ZERO, ROW, 0, 0, X], "out has shape [2, 3]"),
    ("NormalFloatTensor", [ZERO, ROW[:0], 0, 0, ROW[:0]], "std has shape [0]"),
    ("NormalTensorTensor", [X, TWO.float(), 0, 0, X], "std has shape [2]"),
    ("Bernoulli", [X, Scalar(1.5), 0, 0, X], "prob is 1.5"),
    ("Bernoulli", [X, Scalar(1, i64), 0, 0, X], "prob has dtype INT64"),
    ("Bernoulli", [X, Scalar(0.5), 0, 0, X.half()], "out has dtype FLOAT16"),
    ("InplaceBernoulliTensor", [X, X.long(), 0, 0], "prob has dtype INT64"),
    ("Randperm", [-1, 0, 0, ROW], "n is -1"),
    ("Multinomial", [X, 0, True, 0, 0, X[:, :0].long()], "numsamples is 0"),
    ("Multinomial", [ROW, 4, False, 0, 0, torch.ones(4).long()], "numsamples is 4"),
    ("Multinomial", [X[None], 3, True, 0, 0, X[None].long()], "self has rank 3"),
    ("Multinomial", [ROW[:0], 1, True, 0, 0, ONE], "self has shape [0]"),
    ("SimThreadExponential", [X, 6, 0.0, 0, 0], "lambda is 0"),
]
