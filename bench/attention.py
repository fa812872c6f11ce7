"""Causal attention in f16 through its ACLNN entry, beside PyTorch's, which gets the layout that it
likes best, no padding, and f32 where that is faster."""

import ctypes
from typing import Any, NamedTuple

import numpy as np
import torch
from arrays import Array, assert_agree, empty, filled, rng
from library import Value, aclnn, lib
from python_peers import ALL_THREADS, MODULES, as_tensor, use_threads
from report import Comparison, Leads, Report, figure, ratio, table
from stopwatch import REST, Field, chosen, race, statement

LAYOUT = ctypes.create_string_buffer(b"BSND")
PADDING = 256  # llama.cpp shows a multiple of so many keys


class Case(NamedTuple):
    heads: int
    key_heads: int
    length: int
    tokens: int
    keys: int


CASES = {
    "9 heads of 64 share 3: a token after 200": Case(9, 3, 64, 1, 201),
    "9 heads of 64 share 3: a token after 2,000": Case(9, 3, 64, 1, 2001),
    "9 heads of 64 share 3: 512 tokens": Case(9, 3, 64, 512, 512),
    "32 heads of 128 share 8: a token after 2,000": Case(32, 8, 128, 1, 2001),
    "32 heads of 128 share 8: 512 tokens": Case(32, 8, 128, 512, 512),
}


def field_of(case: Case) -> Field:
    heads, key_heads, length, tokens, keys = case
    padded = -(-keys // PADDING) * PADDING
    query = filled(rng.standard_normal((1, tokens, heads, length)), "f16")
    key, value = (filled(rng.standard_normal((1, padded, key_heads, length)), "f16") for _ in "kv")
    mask = filled(np.triu(np.full((tokens, padded), -np.inf), keys - tokens + 1), "f16")
    bias = Array(np.broadcast_to(mask.data, (1, heads, tokens, padded)), "f16")
    out = empty(query.data.shape, "f16")
    tensors: list[Value] = [query, [key], [value], bias, *[0] * 20]
    settings = [heads, length**-0.5, 65535, 65535, ctypes.addressof(LAYOUT), key_heads, *[0] * 7]
    ours = aclnn("FusedInferAttentionScoreV2", *tensors, *settings, out, 0)
    ours(1)

    field: Field = {"Lanewise": statement("call(1)", call=ours)}
    line = f"F.scaled_dot_product_attention(q, k, v, is_causal={tokens > 1}, enable_gqa=True)"
    for dtype in torch.float16, torch.float32:
        names: dict[str, Any] = dict(MODULES)
        for name, array in zip("qkv", (query, key, value), strict=True):
            names[name] = as_tensor(array)[:, :keys].transpose(1, 2).to(dtype).contiguous()
        assert_agree(eval(line, names).transpose(1, 2).numpy(), out.data, ["f16"], line)
        field[str(dtype)] = statement(line, **names)
    return field


def measure() -> Report:
    counts = sorted({1, ALL_THREADS})
    leads: Leads = {}
    rows = []
    for name in chosen(CASES, 2):
        field, row = field_of(CASES[name]), [name]
        for threads in counts:
            use_threads(threads)
            lib.lwSetThreads(threads)
            times = race(field, 1000, 5, REST * (threads > 1), turn=0.02)
            ours = times.pop("Lanewise")
            leads[f"{name}, on {threads}"] = lead = min(times.values()) / ours
            row += [figure(ours), ratio(lead)]
        rows.append(row)
    header = ["", *(title for count in counts for title in (f"µs on {count}", "Lead"))]
    return Report(table(header, rows), [Comparison("Attention in f16", "PyTorch", leads)])
