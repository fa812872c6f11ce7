"""The matrix products. tests/test_products.c has their order of summation, and int4 weights."""

import torch
from entry_cases import HALF, NARROW, Out, case, f32, wide

f16, i8 = torch.float16, torch.int8


def lengths(d):
    """m, k and n."""
    return [d.choice([0] + [1, 1, 2, 3, 5, 8, 17, 40, 70] * 3) for _ in range(3)]


def summed(exact, terms, dtype):
    """A sum in f32, which errs by a few ULP of its terms' magnitudes, rounded to the dtype."""
    return Out(exact, dtype, 1, terms * 4 * torch.finfo(f32).eps / torch.finfo(dtype).eps)


def product(d, left, right, dtypes):
    a, b = d.tensor(left), d.tensor(right, d.choice(dtypes))
    out = summed(wide(a) @ wide(b), wide(a).abs() @ wide(b).abs(), d.choice(dtypes))
    return a, b, out, d.randrange(5)


@case("Mm", NARROW)
def mm(d):
    m, k, n = lengths(d)
    return product(d, [m, k], [k, n], NARROW)


@case("BatchMatMul", NARROW)
def batch_matmul(d):
    (m, k, n), batch = lengths(d), d.choice([0, 2, 2, 3, 3, 5])
    return product(d, [d.choice([batch, 1]), m, k], [d.choice([batch, 1]), k, n], NARROW)


@case("Matmul", NARROW)
def matmul(d):
    (m, k, n), batch = lengths(d), [d.randint(1, 3) for _ in range(d.randint(0, 4))]

    def shape(*matrix):
        leading = [d.choice([length, length, 1]) for length in batch[d.choice([0, 0, 1]) :]]
        return [k] if d.random() < 0.2 else [*leading, *matrix]

    return product(d, shape(m, k), shape(k, n), NARROW)


@case("Mv", NARROW)
def mv(d):
    m, k, _ = lengths(d)
    return product(d, [m, k], [k], [d.dtype])


@case("WeightQuantBatchMatmulV2", HALF)
def quantised(d):
    m, k, n = lengths(d)
    group = d.choice([size for size in (0, 32, 64) if size <= k])
    x, weight = d.tensor([m, k]), d.tensor([k, n], i8, scale=40)
    shape = [-(-k // group), n] if group else d.choice([[1], [1, 1], [n], [1, n]])
    scale, offset = d.tensor(shape, scale=0.1), d.tensor(shape) if d.flag() else None
    bias = d.tensor(d.choice([[n], [1, n]]), d.choice([d.dtype, f32])) if d.flag() else None

    def spread(values):
        if values is None:
            return torch.zeros(())
        return wide(values).repeat_interleave(group, 0)[:k] if group else wide(values)

    w = (wide(weight) + spread(offset)) * spread(scale)
    added = torch.zeros(()) if bias is None else wide(bias)
    out = summed(wide(x) @ w + added, wide(x).abs() @ w.abs() + added.abs(), d.dtype)
    return x, weight, scale, offset, None, None, bias, group, out


@case("TransMatmulWeight", [*HALF, f32, i8])
def trans_matmul_weight(d):
    weight = d.tensor(d.shape(2, 6)).contiguous()
    return [Out(weight, d.dtype, initial=weight)]


def ones(*shape, dtype=f32):
    return torch.ones(shape, dtype=dtype)


A, B, C = ones(2, 3), ones(3, 4), ones(2, 4)
X, W, S, Y = ones(2, 64, dtype=f16), ones(64, 4, dtype=i8), C.half(), C.half()
QUANTISED = "WeightQuantBatchMatmulV2"
REFUSALS = [
    (QUANTISED, [X, W.half(), S, None, None, None, None, 32, Y], "weight has dtype", "INT4"),
    (QUANTISED, [X, W[:32], S, None, None, None, None, 32, Y], "weight has shape [32, 4]"),
    (QUANTISED, [X, W, S, None, None, None, None, 0, Y], "antiquantScale has shape [2, 4]"),
    (QUANTISED, [X, W, S, None, None, None, None, 64, Y], "antiquantScale has shape [2, 4]"),
    (QUANTISED, [X, W, S, None, None, None, None, 48, Y], "antiquantGroupSize is 48"),
    (QUANTISED, [X, W, S[:1], None, None, None, None, 96, Y], "antiquantGroupSize is 96"),
    (QUANTISED, [X, W, S, S[0], None, None, None, 32, Y], "antiquantOffsetOptional has shape"),
    (QUANTISED, [X, W, S, None, C, None, None, 32, Y], "quantScaleOptional is given"),
    (QUANTISED, [X, W, S, None, None, None, S, 32, Y], "biasOptional has shape [2, 4]"),
    ("Mm", [A, A, C, 0], "self has shape [2, 3], and mat2 has shape [2, 3]", "as many columns"),
    ("Mm", [A[None], B, C, 0], "self has rank 3"),
    ("Mm", [A, B, C, 5], "cubeMathType is 5"),
    ("BatchMatMul", [ones(2, 2, 3), ones(3, 3, 4), ones(3, 2, 4), 0], "broadcast"),
    ("BatchMatMul", [A[None], B, C[None], 0], "mat2 has rank 2"),
    ("Matmul", [ones(), B, C, 0], "self has rank 0"),
    ("Matmul", [A, ones(1, 1, 1, 1, 1, 3, 4), C, 0], "mat2 has rank 7"),
    ("Mv", [A, ones(2), ones(2), 0], "vec has shape [2]"),
    ("Mv", [A, ones(3, dtype=f16), ones(2), 0], "vec has dtype FLOAT16"),
    ("TransMatmulWeight", [ones(3)], "mmWeightRef has rank 1"),
]
