"""One transformer block, through the calls that llama.cpp's CANN back end makes, in its layouts."""

import functools
import math

import pytest
import torch
import torch.nn.functional as F
from cases_attention import attention_arguments
from entry_cases import f32, i32, i64
from test_entries import restart  # noqa: F401

from aclnn import FRACTAL_NZ, ND, Memory, Scalar, View, Views, blank, call, check, describe, lib

f16 = torch.float16
WORDS, HEADS, KEY_HEADS, LENGTH, HIDDEN, CACHE, GROUP = 50, 6, 2, 16, 160, 256, 32
WIDTH, SCALE, EPS = HEADS * LENGTH, LENGTH**-0.5, 1e-5
PROMPT = 70  # tokens, which is more than one block of keys


class Strided(View):
    """A copy of a tensor's whole storage, described with the tensor's own strides."""

    def __init__(self, t, format=ND):
        storage = torch.empty(0, dtype=torch.uint8).set_(t.untyped_storage())
        self.memory = Memory(storage)
        layout = t.stride(), t.storage_offset(), len(storage) // t.element_size()
        self.handle = describe(t.shape, t.dtype, *layout, self.memory.address, format)


def run(name, *arguments):
    """A tuple of a shape and a dtype stands for an output. Returns the first."""
    outputs = {i: View(blank(*a)) for i, a in enumerate(arguments) if isinstance(a, tuple)}
    given = [Strided(a) if isinstance(a, torch.Tensor) else a for a in arguments]
    call(name, *[outputs.get(i, a) for i, a in enumerate(given)])
    return outputs[min(outputs)].read()


@functools.cache
def model():
    """Attention's weights are f16, and the others Q8_0: each row's i8 values, and its scales."""
    generator = torch.Generator().manual_seed(1)
    normal = lambda *shape: torch.randn(shape, generator=generator)  # noqa: E731
    rows = {"q": WIDTH, "k": KEY_HEADS * LENGTH, "v": KEY_HEADS * LENGTH, "o": WIDTH}
    weights = {name: (normal(n, WIDTH) / math.sqrt(WIDTH)).half() for name, n in rows.items()}
    for name, n, k in ("gate", HIDDEN, WIDTH), ("up", HIDDEN, WIDTH), ("down", WIDTH, HIDDEN):
        values = (40 * normal(n, k)).clamp(-127, 127).to(torch.int8)
        weights[name] = values, ((1 + normal(n, k // GROUP) / 4) / 40 / math.sqrt(k)).half()
    weights["words"], weights["gains"] = normal(WORDS, WIDTH), 1 + normal(2, WIDTH) / 4
    return weights, torch.randint(WORDS, [PROMPT], generator=generator, dtype=i32)


def angles_at(positions):
    return positions[:, None].double() * 1e4 ** -(torch.arange(0, LENGTH, 2) / LENGTH)


def in_pytorch():
    weights, tokens = model()

    def linear(x, name):
        if isinstance(weights[name], tuple):
            values, scales = weights[name]
            return x @ (values * scales.double().repeat_interleave(GROUP, 1)).T
        return x @ weights[name].double().T

    def heads(x, name):
        y = linear(x, name).view(PROMPT, -1, LENGTH).transpose(0, 1)
        if name == "v":
            return y
        turns = torch.exp(1j * angles_at(torch.arange(PROMPT)))
        return torch.view_as_real(torch.complex(y[..., ::2], y[..., 1::2]) * turns).flatten(-2)

    x, gains = weights["words"].double()[tokens], weights["gains"].double()
    h = F.rms_norm(x, [WIDTH], gains[0], EPS)
    q, k, v = (heads(h, name)[None] for name in "qkv")
    mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    x = x + linear(mixed[0].transpose(0, 1).flatten(1), "o")
    h = F.rms_norm(x, [WIDTH], gains[1], EPS)
    return x + linear(F.silu(linear(h, "gate")) * linear(h, "up"), "down")


def cast(x, dtype):
    return run("Cast", x, dtype, (x.shape, dtype))


def add(x, y):
    return run("Add", x, y, Scalar(1.0), (x.shape, f32))


def norm(x, gain):
    y = run("RmsNorm", x, torch.ones(WIDTH), EPS, (x.shape, f32), ([len(x), 1], f32))
    return run("Mul", y, gain, (x.shape, f32))


def linear(x, weight):
    if isinstance(weight, tuple):
        values, scales = weight
        operands = cast(x, f16), values.T, scales.T, None, None, None, None
        y = run("WeightQuantBatchMatmulV2", *operands, GROUP, ([len(x), len(values)], f16))
        return cast(y, f32)
    return run("Mm", x, Strided(weight.T, FRACTAL_NZ), ([len(x), len(weight)], f32), 2)


def rotate(x, positions):
    angles = angles_at(positions).repeat_interleave(2, 1).view(1, len(x), 1, LENGTH)
    tables = [Strided(table.float()) for table in (angles.cos(), angles.sin())]
    both = View(x.view(1, len(x), -1, LENGTH))
    call("RotaryPositionEmbedding", both, *tables, 1, both)
    return both.read()


def remember(cache, x, positions):
    """Returns the whole cache, by heads."""
    rows = cast(x.view(len(positions), -1), f16)
    call("InplaceIndexCopy", cache, 0, Strided(positions), Strided(rows))
    return cache.read().view(1, CACHE, KEY_HEADS, LENGTH)


def attend_fused(q, k, v, mask):
    lists = Views([Strided(k)]), Views([Strided(v)])
    bias, out = mask.half().expand(1, HEADS, -1, -1), (q.shape, f16)
    arguments = attention_arguments(cast(q, f16), [k], None, bias, SCALE, out)
    return cast(run("FusedInferAttentionScoreV2", arguments[0], *lists, *arguments[3:]), f32)


def attend_in_steps(q, k, v, mask):
    """Heads share their keys by broadcasting, in rank 5."""
    q = q.view(1, len(mask), KEY_HEADS, -1, LENGTH).permute(0, 2, 3, 1, 4)
    k, v = (t.transpose(1, 2)[:, :, None] for t in (k, v))
    square = ([*q.shape[:-1], CACHE], f32)
    scores = add(run("Muls", run("Matmul", q, k.mT, square, 1), Scalar(SCALE), square), mask)
    mixed = run("Matmul", run("Softmax", scores, -1, square), v, (q.shape, f32), 1)
    return mixed.permute(0, 3, 1, 2, 4)


def through_aclnn(attend, batches):
    """The block's output for the prompt, which goes in as batches of these lengths."""
    weights, tokens = model()
    caches = [View(torch.zeros(CACHE, KEY_HEADS * LENGTH, dtype=f16)) for _ in "kv"]
    outputs = []
    for positions in torch.arange(PROMPT, dtype=i64).split(batches):
        count = len(positions)
        x = run("GatherV2", weights["words"], 0, tokens[positions], ([count, WIDTH], f32))
        h = norm(x, weights["gains"][0])
        q, k, v = (linear(h, weights[name]) for name in "qkv")
        k, v = (
            remember(caches[0], rotate(k, positions), positions),
            remember(caches[1], v, positions),
        )
        mask = torch.where(torch.arange(CACHE) <= positions[:, None], 0, -math.inf)
        mixed = attend(rotate(q, positions), k, v, mask).reshape(count, WIDTH)
        x = add(x, linear(mixed, weights["o"]))
        h = norm(x, weights["gains"][1])
        hidden = ([count, HIDDEN], f32)
        gate = run("Silu", linear(h, weights["gate"]), hidden)
        h = run("Mul", gate, linear(h, weights["up"]), hidden)
        outputs.append(add(x, linear(h, weights["down"])))
    return torch.cat(outputs).view(i32)


each_attention = pytest.mark.parametrize("attend", [attend_fused, attend_in_steps])


@each_attention
def test_a_llama_block_is_pytorchs(attend):
    """Up to the roundings to f16, of 2^-11 each, in the cache and around the quantised products."""
    got, expected = through_aclnn(attend, [PROMPT]).view(f32), in_pytorch()
    assert ((got - expected).norm(dim=1) <= 2**-10 * expected.norm(dim=1)).all()


@each_attention
def test_a_llama_token_has_the_same_bits_in_any_batch(attend):
    whole = through_aclnn(attend, [PROMPT])
    assert torch.equal(through_aclnn(attend, [1, 8, PROMPT - 10, 1]), whole)


@each_attention
def test_the_bits_are_the_same_for_any_threads_and_instruction_set(attend):
    try:
        check(lib.lwSetThreads(1))
        expected = through_aclnn(attend, [PROMPT])
        check(lib.lwSetThreads(2))
        for isa in b"scalar", b"neon", b"avx2", b"avx512":
            check(lib.lwSetIsa(isa))
            assert torch.equal(through_aclnn(attend, [PROMPT - 1, 1]), expected), isa
    finally:
        check(lib.lwSetThreads(0) or lib.lwSetIsa(b"avx512"))
