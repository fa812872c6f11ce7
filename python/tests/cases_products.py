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


@case("TransMatmulWeight", [*HALF, f32, i8])
def trans_matmul_weight(d):
    weight = d.tensor(d.shape(2, 6)).contiguous()
    return [Out(weight, d.dtype, initial=weight)]


def ones(*shape, dtype=f32):
    return torch.ones(shape, dtype=dtype)


A, B, C = ones(2, 3), ones(3, 4), ones(2, 4)
REFUSALS = [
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
