"""Random valid calls of the activations, reductions, scans and norms, with PyTorch's results."""

import math
import random
from dataclasses import dataclass

import torch
import torch.nn.functional as F

from aclnn import Mask, Scalar

f32, f64, i32, i64 = torch.float32, torch.float64, torch.int32, torch.int64
HALF = [torch.float16, torch.bfloat16]
NARROW = [*HALF, f32]
REAL = [*NARROW, f64]
COMPLEX = [torch.complex64, torch.complex128]
INT = [torch.int8, torch.int16, i32, i64, torch.uint8]
UINT = [torch.uint16, torch.uint32, torch.uint64]
BOOL = [torch.bool]
aten = torch.ops.aten


@dataclass
class Out:
    """An output. It is within `ulps` of the expected value, measured at `terms` where that is
    larger, and in the dtype `via` where that is coarser."""

    expected: torch.Tensor
    dtype: torch.dtype
    ulps: float = 0
    terms: torch.Tensor | float = 0
    via: torch.dtype | None = None
    initial: torch.Tensor | None = None  # of one that is read too
    any_shape: bool = False
    room: int | None = None  # the length of a dense one, of which the result is the start


class Axis(int):
    pass


class Axes(list):
    pass


def wide(x):
    x = x.contiguous()  # where PyTorch sums best
    if x.dtype.is_complex:
        return x.to(torch.complex128)
    return x.to(f64 if x.dtype.is_floating_point else i64)


def no_lower_than(dtype, choices):
    return [c for c in choices if torch.can_cast(dtype, c)]


class Draw(random.Random):
    """The choices for one call, whose main input has `dtype`."""

    def __init__(self, name, dtype, seed):
        super().__init__(f"{name} {dtype} {seed}")
        self.name, self.dtype = name, dtype
        self.generator = torch.Generator().manual_seed(self.getrandbits(32))

    def flag(self):
        return self.random() < 0.5

    def shape(self, least=0, most=4, empty=True):
        lengths = [1, 2, 2, 3, 3, 4, 5, 7] + [0] * (empty and self.random() < 0.3) * 3
        shape = [self.choice(lengths) for _ in range(self.randint(least, most))]
        if shape and self.random() < 0.3:
            shape[self.randrange(len(shape))] = self.choice(
                [17, 33, 70, 300] + [4500] * (math.prod(shape) < 13)
            )
        return shape

    def normal(self, shape):
        return torch.randn(shape, dtype=f64, generator=self.generator)

    def tensor(self, shape=None, dtype=None, scale=3.0, odd=()):
        """Some have ties and exact corners, some the `odd` values, and some strides of 0."""
        shape, dtype = self.shape() if shape is None else list(shape), dtype or self.dtype
        repeats = self.random() < 0.15
        core = [min(n, 1) if repeats and self.flag() else n for n in shape]
        x = self.normal(core) * scale
        if self.random() < 0.3 or dtype == torch.bool:
            x = (x * (0.2 if dtype == torch.bool else 1)).round()
        for value in odd if dtype.is_floating_point else ():
            if self.random() < 0.2:
                x = x.masked_fill(self.normal(core) > 1.3, value)
        if dtype.is_complex:
            x = torch.complex(x, self.normal(core) * scale / 3)
        elif not dtype.is_floating_point:
            x = (x.abs() if dtype in UINT else x).long()
        return x.to(dtype).expand(shape)

    def partner(self, x, dtype=None):
        """A tensor that broadcasts to x."""
        shape = [n if self.random() < 0.8 else 1 for n in x.shape]
        return self.tensor(shape[self.choice([0, 0, 1]) :], dtype)

    def axis(self, x):
        rank = max(x.dim(), 1)
        return Axis(self.randrange(-rank, rank))

    def axes(self, x):
        rank = max(x.dim(), 1)
        chosen = self.sample(range(rank), self.randint(0, rank))
        return Axes(axis - rank * self.flag() for axis in chosen)

    def single(self, *choices):
        return torch.tensor(self.choice(choices), dtype=f32).item()


CASES = {}
EXTREMES = (math.nan, math.inf, -math.inf)


def case(names, dtypes):
    """Registers a function from a Draw to the arguments."""

    def register(make):
        for name in names.split():
            CASES[name] = (make, dtypes)
        return make

    return register


def mapped(d, x, parameters, y, outs=None, ulps=4, terms=0):
    """The arguments of an entry that takes x first, or of its form in place."""
    if not (x.dtype.is_floating_point or x.dtype.is_complex or outs):
        y = y.long()
    if d.name.startswith("Inplace"):
        return Out(y, x.dtype, ulps, terms, initial=x.contiguous()), *parameters
    return x, *parameters, Out(y, d.choice(outs or [x.dtype]), ulps, terms)


# Activations. PyTorch's own gelu cancels in its tail, even in f64.


def gelu(x, tanh):
    if tanh:
        return x * torch.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))
    return x * torch.erfc(-x / math.sqrt(2)) / 2


def slope(function, x):
    x = wide(x).clone().requires_grad_()
    return torch.autograd.grad(function(x).sum(), x)[0]


def plain(names, dtypes, function, outs=None, scale=3.0):
    @case(names, dtypes)
    def make(d):
        x = d.tensor(scale=scale, odd=[math.nan])
        given = wide(x) if x.dtype.is_complex else x.double()
        y = function(given)
        return mapped(d, x, [], y, outs and no_lower_than(y.dtype, outs), terms=y.abs())


plain("Relu InplaceRelu", [*NARROW, torch.int8, i32, i64, torch.uint8], torch.relu)
plain("Gelu", NARROW, lambda x: gelu(x, True))
plain("Silu", NARROW, F.silu)
plain("LogSigmoid", NARROW, F.logsigmoid)
plain("Mish InplaceMish", NARROW, F.mish)
plain("Selu InplaceSelu", [*NARROW, torch.int8, i32], F.selu)
plain("Hardswish InplaceHardswish", NARROW, F.hardswish, NARROW)
plain("Hardsigmoid InplaceHardsigmoid", [*NARROW, i32], lambda x: ((x + 3) / 6).clamp(0, 1))
plain("Sigmoid", REAL + COMPLEX + INT + BOOL, torch.sigmoid, REAL + COMPLEX, 1.0)
plain("InplaceSigmoid", REAL + COMPLEX, torch.sigmoid, scale=1.0)
plain("Erfinv", NARROW + INT + BOOL, torch.erfinv, NARROW, 0.7)
plain("InplaceErfinv", NARROW, torch.erfinv, scale=0.7)


@case("LogSigmoidForward", NARROW)
def _(d):
    x = d.tensor()
    return *mapped(d, x, [], F.logsigmoid(wide(x))), d.tensor()


@case("LeakyRelu InplaceLeakyRelu", REAL)
def _(d):
    x, a = d.tensor(odd=EXTREMES), d.single(0.01, -2.5, 0.3)
    return mapped(d, x, [Scalar(a)], F.leaky_relu(wide(x), a), REAL, 1)


@case("GeluV2", NARROW)
def _(d):
    x, tanh = d.tensor(), d.randrange(2)
    return mapped(d, x, [tanh], gelu(wide(x), tanh))


@case("Swish", NARROW)
def _(d):
    x, beta = d.tensor(), d.single(1, 1.702, -0.3)
    y = wide(x) * torch.sigmoid(beta * wide(x))
    return mapped(d, x, [None if beta == 1 else Scalar(beta)], y)


@case("Softplus", NARROW)
def _(d):
    x, beta, threshold = d.tensor(), d.single(1, 0.7, -2), d.single(20, 1.5)
    y = F.softplus(wide(x), beta, threshold)
    return mapped(d, x, [Scalar(beta), Scalar(threshold, f64)], y, NARROW)


@case("Elu InplaceElu", REAL)
def _(d):
    x, factors = d.tensor(), [d.single(1, 1, 0.3, 1.7) for _ in range(3)]
    return mapped(d, x, map(Scalar, factors), aten.elu(wide(x), *factors), REAL)


@case("Celu InplaceCelu", NARROW)
def _(d):
    x, alpha = d.tensor(), d.single(1, 0.3, -0.7, 1000)
    return mapped(d, x, [Scalar(alpha)], F.celu(wide(x), alpha), NARROW)


@case("Threshold InplaceThreshold", NARROW + INT)
def _(d):
    x = d.tensor(odd=EXTREMES)
    real = x.dtype.is_floating_point or (d.name == "Threshold" and d.flag())
    limit = d.single(0, 1, 0.1, -2.5) if real else d.choice([0, 2, -1, 1000])
    value = d.single(7.3, -1) if real else 7
    y = torch.where(x.double() <= limit, value, x.double())
    scalars = [Scalar(s, f32 if real else i64) for s in (limit, value)]
    return mapped(d, x, scalars, y if real else y.long(), NARROW if real else INT, 0.5)


def logit_bounds(d):
    eps = d.choice([-1.0, 0.0, 1e-6, 0.1])
    low = torch.tensor(eps, dtype=f32)
    return (d.tensor(dtype=f32, scale=0.4) + 0.5).to(d.dtype), eps, low.item(), (1 - low).item()


@case("Logit", NARROW)
def _(d):
    x, eps, low, high = logit_bounds(d)
    return mapped(d, x, [eps], torch.logit(wide(x).clamp(low, high) if eps >= 0 else wide(x)))


@case("LogitGrad", NARROW)
def _(d):
    x, eps, low, high = logit_bounds(d)
    dy, z = d.tensor(x.shape), wide(x)
    dx = wide(dy) / (z * (1 - z))
    dx = dx.where((z >= low) & (z <= high), 0) if eps >= 0 else dx.where(z * (1 - z) >= 0, math.nan)
    return x, dy, eps, Out(dx, d.dtype, 2)


def pair(d, broadcasts=False, promotes=None):
    """A gradient and a forward value, and the dtype of the two together."""
    x = d.tensor()
    dtype = d.choice(promotes or [d.dtype])
    dy = d.partner(x, dtype) if broadcasts else d.tensor(x.shape, dtype)
    return dy, x, torch.promote_types(dtype, d.dtype)


def gradient(names, dtypes, derivative, broadcasts=False, promotes=False, ulps=2, near_root=0):
    @case(names, dtypes)
    def make(d):
        dy, x, dtype = pair(d, broadcasts, promotes and dtypes)
        dx = wide(dy) * derivative(wide(x) if dtype.is_complex else x.double())
        out = d.choice(no_lower_than(dtype, dtypes)) if promotes else dtype
        terms = dx.abs() + near_root * wide(dy).abs()
        dx = dx if dtype.is_floating_point or dtype.is_complex else dx.long()
        return dy, x, Out(dx, out, ulps, terms, dtype)


def hardswish_slope(x, corners):
    return torch.where(x.abs() < 3 + corners, (x + 1.5) / 3, (x > 0).double())


SELU_SCALE, SELU_LIMIT = 1.0507009873554805, 1.7580993408473766
gradient("GeluBackward", NARROW, lambda x: slope(lambda x: gelu(x, 1), x), True, True, 4, 0.25)
gradient("SiluBackward", NARROW, lambda x: slope(F.silu, x), True, False, 4, 0.25)
gradient("MishBackward", NARROW, lambda x: slope(F.mish, x), True, True, 4, 0.25)
gradient("SigmoidBackward", REAL + COMPLEX, lambda y: (y * (1 - y)).conj(), True, True, 4)
gradient("HardswishBackward", NARROW, lambda x: hardswish_slope(x, 1e-9), ulps=1)
gradient("HardswishBackwardV2", NARROW, lambda x: hardswish_slope(x, 0), ulps=1)
gradient("HardsigmoidBackward", NARROW, lambda x: (x.abs() < 3).double() / 6, False, True, 1)
gradient(
    "SeluBackward",
    [*NARROW, torch.int8, i32],
    lambda y: torch.where(y > 0, SELU_SCALE, y + SELU_LIMIT),
    ulps=1,
)


@case("GeluBackwardV2", NARROW)
def _(d):
    (dy, x, _), tanh = pair(d, True, NARROW), d.flag()
    dx = wide(dy) * slope(lambda x: gelu(x, tanh), x)
    return dy, x, b"tanh" if tanh else b"none", Out(dx, d.choice(NARROW), 4, wide(dy).abs() / 4)


@case("LeakyReluBackward", REAL)
def _(d):
    (dy, x, dtype), a = pair(d, True, REAL), d.single(0.01, -2.5, 0)
    dx = torch.where(x > 0, wide(dy), wide(dy) * a)
    return dy, x, Scalar(a), a >= 0 and d.flag(), Out(dx, d.choice(REAL), 1, via=dtype)


@case("SwishBackward", NARROW)
def _(d):
    (dy, x, dtype), beta = pair(d), d.single(1, 1.702, -0.3)
    dx = aten.silu_backward(wide(dy), beta * wide(x))
    return dy, x, None if beta == 1 else Scalar(beta), Out(dx, dtype, 4, wide(dy).abs() / 4)


@case("LogSigmoidBackward", NARROW)
def _(d):
    dy, x, dtype = pair(d)
    return dy, x, d.tensor(), Out(wide(dy) * torch.sigmoid(-wide(x)), dtype, 4)


@case("SoftplusBackward", REAL)
def _(d):
    dy, beta, threshold = d.tensor(), d.single(1, 0.5, -2), d.single(20, 1.5)
    x = d.tensor(dy.shape, d.choice(REAL + INT[:4] + BOOL))
    dx = aten.softplus_backward(wide(dy), x.double(), beta, threshold)
    return dy, x, Scalar(beta), Scalar(threshold), Out(dx, d.choice(REAL), 4)


@case("EluBackward", NARROW)
def _(d):
    (dy, x, _), is_result = pair(d), d.flag()
    factors = [d.single(1, 1, 0.3, 1.7) for _ in range(3)]
    dx = aten.elu_backward(wide(dy), *factors, is_result, wide(x))
    return dy, *map(Scalar, factors), is_result, x, Out(dx, d.choice(NARROW), 4)


@case("HardtanhBackward", NARROW)
def _(d):
    (dy, x, dtype), low, high = pair(d), d.single(-1, -0.1), d.single(2, 0.7)
    dx = aten.hardtanh_backward(wide(dy), wide(x), low, high)
    return dy, x, Scalar(low), Scalar(high), Out(dx, dtype)


@case("ThresholdBackward", [*NARROW, torch.int8, i32, i64, torch.uint8])
def _(d):
    dy, x, dtype = pair(d, True)
    limit = d.choice([Scalar(0, i32), Scalar(-1, i64), Scalar(1000, i64), Scalar(-0.5)])
    return dy, x, limit, Out(torch.where(x.double() <= limit.value, 0, wide(dy)), dtype)


@case("SwiGlu GeGlu GeGluV3", NARROW)
def _(d):
    shape = d.shape(1)
    axis = Axis(d.randrange(-len(shape), len(shape)))
    half, shape[axis] = shape[axis], 2 * shape[axis]
    x, tanh, left = d.tensor(shape), d.randrange(2), d.name == "GeGluV3" and d.flag()
    a, b = wide(x).narrow(axis, 0, half), wide(x).narrow(axis, half, half)
    if d.name == "SwiGlu":
        return x, axis, Out(F.silu(a) * b, d.dtype, 4)
    gate = gelu(a if left else b, tanh)
    terms = (b if left else a).abs() * torch.finfo(f32).tiny  # the gate may be subnormal
    outs = Out(gate * (b if left else a), d.dtype, 4, terms), Out(gate, d.dtype, 4)
    return x, axis, tanh, *[left] * (d.name == "GeGluV3"), *outs


# Reductions


def every(x, axes):
    """PyTorch's spelling of a list of axes, in which an empty one means all."""
    return list(axes or range(max(x.dim(), 1)))


def converted(d, choices, odd=EXTREMES, scale=3.0):
    """A tensor, a dtype, and the tensor in that dtype, widened."""
    dtype = d.choice(choices)
    exact = dtype.is_floating_point
    x = d.tensor(d.shape(empty=not dtype.is_complex), scale=scale, odd=odd if exact else ())
    real = x.real if x.is_complex() and not dtype.is_complex and dtype != torch.bool else x
    return x, dtype, wide((real if exact or dtype in COMPLEX + BOOL else real.long()).to(dtype))


def sum_terms(reduce, z, dtype):
    """Only the widest dtypes see the rounding of PyTorch's own sum."""
    return reduce(z.abs().double()) * (8 if dtype in (f64, torch.complex128) else 1e-7)


@case("ReduceSum", REAL + COMPLEX + INT + BOOL)
@case("ReduceNansum", NARROW + INT + BOOL)
def _(d):
    skips = d.name == "ReduceNansum"
    listed = CASES[d.name][1]
    x, dtype, z = converted(d, no_lower_than(d.dtype, listed) if skips else listed)
    axes, keep = d.axes(x), d.flag()
    z = z.where(z == z, 0) if skips else z
    total = lambda z: z.sum(every(x, axes), keep)  # noqa: E731
    return x, axes, keep, dtype, Out(total(z), dtype, 0.5, sum_terms(total, z, dtype))


@case("Mean MeanV2", REAL + COMPLEX + INT)
def _(d):
    listed = CASES[d.name][1]
    x, dtype, z = converted(d, no_lower_than(d.dtype, listed) if d.name == "Mean" else [d.dtype])
    axes, keep, no_op = d.axes(x), d.flag(), d.name == "MeanV2" and d.flag()
    mean = lambda z: z if no_op and not axes else z.mean(every(x, axes), keep)  # noqa: E731
    y = mean(z.double()).nan_to_num().long() if dtype in INT else mean(z)
    if d.name == "MeanV2":
        return x, axes, keep, no_op, Out(y, dtype, 0.51, sum_terms(mean, z, dtype))
    out = d.choice(no_lower_than(dtype, listed)) if x.numel() else dtype
    return x, axes, keep, dtype, Out(y, out, 1, sum_terms(mean, z, dtype), dtype)


def factors(d, choices):
    """Their products stay in range."""
    x, dtype, z = converted(d, choices, odd=())
    if x.dtype in REAL + COMPLEX and dtype in REAL + COMPLEX:
        x = (1 + wide(x) / 64).to(x.dtype)
        z = wide((x.real if x.is_complex() and not dtype.is_complex else x).to(dtype))
    elif dtype in REAL + COMPLEX:
        x = wide(x).clamp(-1, 1).to(x.dtype)
        z = wide(x.to(dtype))
    return x, dtype, z


def product_ulps(x, dtype):
    return 1 + x.numel() * (dtype in (f64, torch.complex128))


@case("Prod ProdDim", REAL + COMPLEX + INT + BOOL)
def _(d):
    x, dtype, z = factors(d, CASES[d.name][1])
    along = [d.axis(x), d.flag()] * (d.name == "ProdDim")
    y = z.prod(*along)
    return x, *along, dtype, Out(y, dtype, product_ulps(x, dtype), y.abs())


def not_empty_along(d, pick):
    """A tensor and axes that give each row an element."""
    while True:
        x = d.tensor(odd=EXTREMES)
        axes = pick(x)
        listed = every(x, axes) if isinstance(axes, list) else [axes]
        if not x.dim() or all(x.shape[axis] for axis in listed):
            return x, axes


@case("Amax Amin MaxV2", REAL + INT + BOOL)
def _(d):
    (x, axes), keep, no_op = not_empty_along(d, d.axes), d.flag(), d.name == "MaxV2" and d.flag()
    y = (torch.amin if d.name == "Amin" else torch.amax)(wide(x), every(x, axes), keep)
    y = wide(x) if no_op and not axes else y
    return x, axes, keep, *[no_op] * (d.name == "MaxV2"), Out(y, d.dtype)


@case("Max Min", REAL + INT + BOOL)
def _(d):
    out = d.choice(REAL + INT + BOOL)
    x = d.tensor(d.shape(empty=False), odd=EXTREMES if out in REAL else ())
    y = getattr(wide(x), d.name.lower())()
    return x, Out(y.long() if out in INT else y, out, 0.5)


@case("MaxDim MinDim", [*NARROW, i32, i64, torch.bool])
def _(d):
    (x, axis), keep = not_empty_along(d, d.axis), d.flag()
    y, indices = getattr(wide(x), d.name[:3].lower())(axis, keep)
    return x, axis, keep, Out(y, d.dtype), Out(indices, d.choice([i32, i64]))


@case("ArgMax", [*REAL, *INT, torch.uint16])
@case("ArgMin", REAL + INT)
def _(d):
    (x, axis), keep = not_empty_along(d, d.axis), d.flag()
    return x, axis, keep, Out(getattr(wide(x), d.name.lower())(axis, keep), d.choice([i32, i64]))


@case("Aminmax AminmaxAll AminmaxDim", REAL + INT + BOOL)
def _(d):
    if d.name == "AminmaxDim":
        x, axis = not_empty_along(d, d.axis)
        along = [axis, d.flag()]
    else:
        x = d.tensor(d.shape(empty=False), odd=EXTREMES)
        along = [d.axes(x), d.flag()] * (d.name == "Aminmax")
    copies = along and along[0] == []
    results = [wide(x) if copies else f(wide(x), *along) for f in (torch.amin, torch.amax)]
    return x, *along, *[Out(y, d.dtype) for y in results]


@case("All Any", REAL + INT + BOOL)
def _(d):
    x = d.tensor(scale=d.choice([0.3, 3]), odd=EXTREMES)
    axes, keep = d.axes(x), d.flag()
    y = getattr(torch, d.name.lower())(x != 0, every(x, axes), keep)
    return x, axes, keep, Out(y, d.choice([torch.uint8, torch.bool]))


@case("LogSumExp", NARROW + INT + BOOL)
def _(d):
    x = d.tensor(scale=d.choice([3, 100]), odd=EXTREMES)
    axes, keep = d.axes(x), d.flag()
    y = x.double().logsumexp(every(x, axes), keep)
    return x, axes, keep, Out(y, d.choice(NARROW), 4, 1)


@case("ReduceLogSum", NARROW)
def _(d):
    x = d.tensor(odd=EXTREMES) + d.choice([0, 9])
    axes, keep, no_op = d.axes(x), d.flag(), d.flag()
    y = wide(x).sum(every(x, axes), keep)
    y = wide(x) if no_op and not axes else y.log() if x.numel() else y
    return x, axes, keep, no_op, Out(y, d.dtype, 1)


@case("Var VarCorrection Std VarMean StdMeanCorrection", NARROW)
def _(d):
    x = d.tensor(odd=EXTREMES) + d.choice([0, 0, 1000])
    axes, keep = d.axes(x), d.flag()
    correction = d.flag() if d.name == "Var" else d.choice([0, 1, 1, 2, 5, -1])
    mean = wide(x).mean(every(x, axes), True)
    n = x.numel() // max(mean.numel(), 1)
    y = (wide(x) - mean).square().sum(every(x, axes), keep) / max(n - correction, 1)
    if n <= max(correction, 0):
        y = torch.full_like(y, math.nan if n <= 1 else math.inf)
    outs = [Out(y.sqrt() if "Std" in d.name else y, d.choice(NARROW), 4)]
    outs += [Out(mean.reshape(y.shape), d.choice(NARROW), 0.51)] * ("Mean" in d.name)
    return x, axes or d.choice([None, axes]), correction, keep, *outs


def moments(x, axes, eps):
    """The mean and the reciprocal of the standard deviation, with the axes kept."""
    mean = x.mean(axes, True)
    return mean, ((x - mean).square().mean(axes, True) + eps).rsqrt()


@case("BatchNormStats", NARROW)
def _(d):
    shape = d.shape(2, 5)
    shape[1] = shape[1] or 2
    x, eps = d.tensor(shape), d.choice([1e-5, 0.5])
    mean, rstd = moments(wide(x), [0, *range(2, x.dim())], eps)
    return x, eps, Out(mean.flatten().nan_to_num(), f32, 0.51), Out(rstd.flatten(), f32, 4)


@case("GlobalAveragePool", REAL)
@case("GlobalMaxPool", [torch.float16, f32, f64])
def _(d):
    x = d.tensor(d.shape(4, 5, empty="Max" not in d.name), odd=EXTREMES)
    pool = lambda z: (z.amax if "Max" in d.name else z.mean)(list(range(2, x.dim())), True)  # noqa: E731
    return x, Out(pool(wide(x)), d.dtype, 0.51, sum_terms(pool, x, d.dtype))


@case("Equal", REAL + INT + UINT + BOOL)
def _(d):
    x = d.tensor(odd=[math.nan])
    dtype = d.dtype if d.dtype in UINT else d.choice([d.dtype, f32, f64])
    y = d.choice([x.to(dtype), x.to(dtype), x.to(dtype)[None], d.tensor(x.shape, dtype)])
    joint = torch.promote_types(d.dtype, dtype)
    return x, y, Out(torch.tensor([torch.equal(wide(x.to(joint)), wide(y.to(joint)))]), torch.bool)


@case("IsInScalarTensor", REAL + INT)
def _(d):
    x, invert = d.tensor(odd=[math.nan]), d.flag()
    element = d.choice([Scalar(2, i64), Scalar(0, torch.int8), Scalar(1.5), Scalar(math.nan, f64)])
    y = (x.double() == element.value).any() ^ invert
    return element, x, d.flag(), invert, Out(y, torch.bool)


@case("KlDiv", NARROW)
def _(d):
    x, reduction, logarithms = d.tensor(), d.randrange(4), d.flag()
    target = d.partner(x, d.choice(NARROW))
    target = (target if logarithms else target.abs()) / 4
    y = F.kl_div(wide(x), wide(target).expand(x.shape), reduction="none", log_target=logarithms)
    y = [y, y.mean(), y.sum(), y.sum() / (len(y) if y.dim() else 1)][reduction]
    return x, target, reduction, logarithms, Out(y, d.choice(NARROW), 1, 1e-6)


@case("GroupedBiasAddGrad GroupedBiasAddGradV2", NARROW)
def _(d):
    kind = [d.randrange(2)] * d.name.endswith("V2")
    if d.random() < 0.3:
        x = d.tensor(d.shape(3, 3), odd=EXTREMES)
        return x, None, *kind, Out(wide(x).sum(1), d.dtype, 0.5)
    x = d.tensor(d.shape(2, 2), odd=EXTREMES)
    ends = sorted(d.randint(0, len(x)) for _ in range(d.randrange(5))) + [len(x)]
    y = torch.stack([part.sum(0) for part in wide(x).tensor_split(ends[:-1])])
    bounds = torch.tensor([0, *ends], dtype=d.choice([i32, i64]))
    return x, bounds.diff() if kind == [1] else bounds[1:], *kind, Out(y, d.dtype, 0.5)


# Scans


@case("Cumsum", REAL + COMPLEX + INT + UINT + BOOL)
def _(d):
    x, dtype, z = converted(d, REAL + COMPLEX + INT)
    axis = d.axis(x)
    terms = sum_terms(lambda z: z.cumsum(axis), z, dtype) * 8
    return x, axis, dtype, Out(z.cumsum(axis), dtype, 0.5, terms)


@case("CumsumV2", REAL + COMPLEX + INT)
def _(d):
    x = d.tensor(odd=EXTREMES)
    axis, exclusive, reverse = d.axis(x), d.flag(), d.flag()

    def scan(z):
        z = torch.atleast_1d(z)
        sums = (z.flip(axis) if reverse else z).cumsum(axis)
        if exclusive and z.numel():
            sums = sums.roll(1, axis).index_fill(axis, torch.tensor([0]), 0)
        return (sums.flip(axis) if reverse else sums).reshape(x.shape)

    terms = sum_terms(scan, wide(x), d.dtype) * 8
    return x, axis, exclusive, reverse, Out(scan(wide(x)), d.dtype, 0.5, terms)


@case("Cumprod InplaceCumprod", REAL + INT + UINT)
def _(d):
    in_place = d.name == "InplaceCumprod"
    x, dtype, z = factors(d, [d.dtype] if in_place else REAL + INT + UINT)
    axis = Scalar(d.axis(x), d.choice([i32, i64]))
    y, ulps = z.cumprod(axis.value), product_ulps(x, dtype)
    if in_place:
        return Out(y, dtype, ulps, initial=x.contiguous()), axis
    return x, axis, d.choice([dtype, -1]), Out(y, dtype, ulps)


@case("Cummax Cummin", REAL + INT + BOOL)
def _(d):
    out = d.choice(REAL + INT + BOOL)
    x = d.tensor(d.shape(int(d.name == "Cummax")), odd=EXTREMES if out in REAL else ())
    axis = d.axis(x)
    y, indices = getattr(wide(x), d.name.lower())(axis)
    return x, axis, Out(y.long() if out in INT else y, out, 0.5), Out(indices, d.choice([i32, i64]))


# Softmax and norms


@case("Softmax LogSoftmax", REAL)
def _(d):
    x, out = d.tensor(odd=EXTREMES), d.choice(REAL)
    axis = d.axis(x)
    if d.name == "LogSoftmax":
        return x, axis, Out(wide(x).log_softmax(axis), out, 4, 4 if out == f64 else 1e-8)
    return x, axis, Out(wide(x).softmax(axis), out, 40 if out == f64 else 4)  # PyTorch's own error


@case("SoftmaxBackward LogSoftmaxBackward", NARROW)
def _(d):
    dy = d.tensor()
    axis, g = d.axis(dy), wide(dy)
    y = wide(d.tensor(dy.shape)).log_softmax(axis)
    if d.name == "SoftmaxBackward":
        y = y.exp().to(d.dtype)
        dx = aten._softmax_backward_data(g, wide(y), axis, f64)
        terms = wide(y) * (g.abs() + (g * y).abs().sum(axis, True))
    else:
        y = y.to(d.dtype)
        dx = aten._log_softmax_backward_data(g, wide(y), axis, f64)
        terms = (wide(y).exp() * g.sum(axis, True)).abs()
    return dy, y, axis, Out(dx, d.choice(NARROW), 4, terms)


@case("Norm", NARROW)
def _(d):
    p = d.choice([2, 2, 1, 0, 3, 0.5, -1, math.inf, -math.inf])
    x, axes = not_empty_along(d, d.axes) if p < 0 or p == math.inf else (d.tensor(), None)
    axes, keep = d.axes(x) if axes is None else axes, d.flag()
    y = torch.linalg.vector_norm(wide(x), p, every(x, axes), keep)
    scalar = Scalar(p, i64 if isinstance(p, int) and d.flag() else f32)
    return x, scalar, axes, keep, Out(y, d.choice(NARROW), 4)


def rows(d, least=1):
    """A tensor, the shape of its rows, and their axes."""
    x = d.tensor(d.shape(least))
    count = d.randint(1, x.dim())
    return x, list(x.shape[-count:]), list(range(-count, 0))


def weights(d, shape, dtype):
    """A weight and a bias, which may be absent, and their values."""
    given = [d.tensor(shape, dtype) if d.random() < 0.7 else None for _ in range(2)]
    values = [torch.full(shape, 1.0 - i) if t is None else t for i, t in enumerate(given)]
    return given, map(wide, values)


def normalised(x, axes, eps, weight, bias, dtype):
    mean, rstd = moments(x, axes, eps)
    terms = ((x - mean) * rstd * weight).abs() + bias.abs() + 1e-6
    return Out((x - mean) * rstd * weight + bias, dtype, 4, terms), mean, rstd


@case("LayerNorm LayerNormWithImplMode", NARROW)
def _(d):
    (x, shape, axes), eps = rows(d), d.choice([1e-5, 0.5])
    given, (weight, bias) = weights(d, shape, d.choice([d.dtype, f32]))
    out, *statistics = normalised(wide(x), axes, eps, weight, bias, d.choice(NARROW))
    optional = [Out(y, d.choice(NARROW), 4) if d.flag() else None for y in statistics]
    return x, shape, *given, eps, out, *optional, *[d.randrange(3)] * ("Mode" in d.name)


def norm_gradients(dy, h, rstd, weight, axes, centred):
    """The input's, the weight's and the bias's, each with the size of its terms."""
    g = dy * weight
    dx = rstd * (g - centred * g.mean(axes, True) - h * (g * h).mean(axes, True))
    terms = rstd * (g.abs() + g.abs().mean(axes, True) + h.abs() * (g * h).abs().mean(axes, True))
    total = lambda z: z[None].sum(list(range(z.dim() + 1 - len(axes))))  # noqa: E731
    return (dx, terms), (total(dy * h), total((dy * h).abs())), (total(dy), 0)


def saved(d, statistic, dtype):
    """As a backward entry may be given it, and its value."""
    rounded = statistic.to(dtype)
    return d.choice([rounded, rounded.flatten(), rounded.squeeze(-1)]), wide(rounded)


@case("LayerNormBackward", NARROW)
def _(d):
    x, shape, axes = rows(d)
    dy, mask, dtype = d.tensor(x.shape), Mask(d.flag() for _ in range(3)), d.choice([d.dtype, f32])
    given, (weight, _) = weights(d, shape, d.choice([d.dtype, f32]))
    (mean, m), (rstd, r) = (saved(d, s, dtype) for s in moments(wide(x), axes, 1e-3))
    results = norm_gradients(wide(dy), (wide(x) - m) * r, r, weight, axes, True)
    outs = [
        Out(y, d.choice(NARROW), 4, terms) if wanted else d.choice([None, d.tensor()])
        for wanted, (y, terms) in zip(mask, results, strict=True)
    ]
    return dy, x, shape, mean, rstd, *given, mask, *outs


def rms_outputs(d, x, gamma, axes, eps):
    rstd = (wide(x).square().mean(axes, True) + eps).rsqrt()
    shaped = d.choice([rstd, rstd.squeeze(-1), rstd.flatten()])
    return Out(wide(x) * rstd * gamma, d.dtype, 4), Out(shaped, f32, 4, any_shape=True)


@case("RmsNorm", NARROW)
def _(d):
    (x, shape, axes), eps = rows(d), d.choice([1e-6, 0.0, 0.5])
    gamma = d.tensor(shape, d.choice([d.dtype, f32]))
    return x, gamma, eps, *rms_outputs(d, x, gamma, axes, eps)


@case("AddRmsNorm", NARROW)
def _(d):
    (a, shape, axes), eps = rows(d), d.choice([1e-6, 0.5])
    b, gamma = d.tensor(a.shape), d.tensor(shape)
    (y, rstd), total = rms_outputs(d, a + b, gamma, axes, eps), Out(wide(a + b), d.dtype)
    if d.dtype in HALF and len(shape) == 1 and d.flag():
        return a, b, gamma[None], eps, y, None, d.choice([None, total])
    return a, b, gamma, eps, y, rstd, total


@case("RmsNormGrad", NARROW)
def _(d):
    x, shape, axes = rows(d, 2)
    dy, gamma = d.tensor(x.shape), d.tensor(shape, d.choice([d.dtype, f32]))
    rstd, r = saved(d, (wide(x).square().mean(axes, True) + 1e-3).rsqrt(), f32)
    dx, dgamma, _ = norm_gradients(wide(dy), wide(x) * r, r, wide(gamma), axes, False)
    return dy, x, rstd, gamma, Out(dx[0], d.dtype, 4, dx[1]), Out(dgamma[0], f32, 4, dgamma[1])


@case("GroupNorm", NARROW)
def _(d):
    shape, groups, eps = d.shape(2), d.randint(1, 3), d.choice([1e-5, 0.5])
    split = [shape[0], groups, shape[1], math.prod(shape[2:])]
    shape[1] *= groups
    x = d.tensor(shape)
    given, factors = weights(d, [shape[1]], d.dtype)
    weight, bias = (t.reshape(groups, split[2], 1) for t in factors)
    out, *statistics = normalised(wide(x).reshape(split), [2, 3], eps, weight, bias, d.dtype)
    out.expected, out.terms = out.expected.reshape(shape), out.terms.reshape(shape)
    sizes = shape[0], shape[1], split[3], groups
    return x, *given, *sizes, eps, out, *[Out(y[..., 0, 0], d.dtype, 4) for y in statistics]
