"""Random valid calls of rotary embedding and fused attention."""

import math

import torch
from entry_cases import HALF, NARROW, Out, case, wide

from aclnn import Tensors


def rotated(x, cos, sin, mode):
    """The result, and the size of its terms."""
    if mode == 3:
        x = torch.cat((x[..., ::2], x[..., 1::2]), -1)
    if mode == 1:
        r = torch.stack((-x[..., 1::2], x[..., ::2]), -1).flatten(-2)
    else:
        parts = x.tensor_split(4 if mode == 2 else 2, -1)
        r = torch.cat([parts[i ^ 1] * (1 if i % 2 else -1) for i in range(len(parts))], -1)
    return x * cos + r * sin, (x * cos).abs() + (r * sin).abs()


@case("RotaryPositionEmbedding", NARROW)
def _(d):
    mode = d.randrange(4)
    shape = [*d.shape(3, 3), d.choice([0, 1, 1, 3, 16, 25]) * (4 if mode == 2 else 2)]
    table = [n if d.flag() else 1 for n in shape[:3]] + shape[3:]
    x, cos, sin = d.tensor(shape), d.tensor(table), d.tensor(table)
    y, terms = rotated(wide(x), wide(cos), wide(sin), mode)
    return x, cos, sin, mode, Out(y, d.dtype, 1, terms)


def attended(query, key, value, bias, scale):
    """The result, and the size of its terms."""
    group = query.shape[2] // max(key.shape[2], 1)
    key, value = (wide(t).repeat_interleave(group, 2).transpose(1, 2) for t in (key, value))
    scores = scale * wide(query).transpose(1, 2) @ key.mT + (0 if bias is None else wide(bias))
    weights = torch.softmax(scores, -1).nan_to_num(0.0)
    return (weights @ value).transpose(1, 2), (weights @ value.abs()).transpose(1, 2)


def attention_arguments(query, key, value, bias, scale, out, **changes):
    """In the order of the entry's parameters. The key and the value are lists."""
    named = {"query": query, "key": key, "value": value, "bias": bias}
    named |= {f"optional{place}": None for place in range(4, 24)}
    named |= {"heads": query.shape[2], "scale": scale, "pre": 65535, "next": 65535}
    named |= {"layout": b"BSND", "key_heads": key[0].shape[2], "sparse": 0, "precise": 2}
    named |= {"block": 0, "antiquant": 0, "flag": False, "key_mode": 0, "value_mode": 0}
    return [*(named | {"out": out, "log_sum": None} | changes).values()]


@case("FusedInferAttentionScoreV2", HALF)
def _(d):
    batch, groups, group = d.choice([1, 1, 2, 0]), d.randint(1, 3), d.choice([1, 2, 3, 7])
    tokens, keys = d.choice([1, 1, 2, 5, 35, 0]), d.choice([1, 17, 64, 65, 200, 200, 0])
    heads, length = groups * group, d.choice([1, 5, 16, 48, 64, 83])
    query = d.tensor([batch, tokens, heads, length], scale=1.0)
    shape = [d.choice([batch, batch, 1]), keys, groups, length]
    key, value, bias = d.tensor(shape, scale=1.0), d.tensor(shape), None
    if d.random() < 0.8:
        bias = d.tensor([d.choice([batch, 1]), d.choice([heads, 1]), tokens, keys], odd=[-math.inf])
        later = torch.ones(tokens, keys, dtype=torch.bool).triu(d.randint(-2, keys))
        bias = bias.masked_fill(later.flip(1) if d.flag() else later, -math.inf)
        bias = bias.expand(-1, heads, -1, -1)
    scale = d.choice([length**-0.5, 0.0, -0.25])
    y, terms = attended(query, key, value, bias, scale)
    out, key_heads = Out(y, d.dtype, 0.6, terms), 0 if group == 1 and d.flag() else groups
    lists = Tensors([key]), Tensors([value])
    return attention_arguments(query, *lists, bias, scale, out, key_heads=key_heads)


def halves(*shape):
    return torch.ones(shape, dtype=torch.float16)


def refused_attention(*words, **changes):
    cache = Tensors([halves(2, 5, 2, 16)])
    named = {"query": Q, "key": cache, "value": cache, "bias": None, "scale": 1.0, "out": Q}
    return "FusedInferAttentionScoreV2", attention_arguments(**named | changes), *words


Q, X, ROPE = halves(2, 3, 4, 16), halves(1, 2, 3, 6), "RotaryPositionEmbedding"
# fmt: off
REFUSALS = [
    (ROPE, [X, X, X, 4, X], "mode is 4"),
    (ROPE, [X, X, X, 2, X], "x has shape", "multiple of 4"),
    (ROPE, [X[..., :5]] * 3 + [0, X[..., :5]], "x has shape", "multiple of 2"),
    (ROPE, [X[0], X[0], X[0], 0, X[0]], "x has rank 3"),
    (ROPE, [X, X[..., :1], X[..., :1], 0, X], "cos has shape [1, 2, 3, 1]"),
    (ROPE, [X, X[:, :, :2], X[:, :, :2], 0, X], "cos has shape [1, 2, 2, 6]"),
    (ROPE, [X, X, X[:, :1], 0, X], "sin has shape"),
    refused_attention('inputLayout is "BNSD"', layout=b"BNSD"),
    refused_attention("attenMaskOptional is given", optional4=torch.ones(3, 5, dtype=torch.bool)),
    refused_attention("actualSeqLengthsKvOptional is given", optional6=[5, 5]),
    refused_attention("blockTableOptional is given", optional14=Q),
    refused_attention("softmaxLse is given", log_sum=Q),
    refused_attention("sparseMode is 2", sparse=2),
    refused_attention("innerPrecise is 4", precise=4),
    refused_attention("blockSize is 128", block=128),
    refused_attention("softmaxLseFlag is 1", flag=True),
    refused_attention("valueAntiquantMode is 1", value_mode=1),
    refused_attention("numHeads is 2", heads=2),
    refused_attention("numKeyValueHeads is 3", key_heads=3),
    refused_attention("key[0] has shape", key_heads=0),
    refused_attention("key has 2 members", key=Tensors([halves(1, 5, 2, 16)] * 2)),
    refused_attention("value[0] has shape", value=Tensors([halves(2, 5, 2, 32)])),
    refused_attention("pseShiftOptional has shape", bias=halves(1, 4, 3, 6)),
]
# fmt: on
