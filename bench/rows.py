"""Reductions, scans, softmax, norms and activations from Python, against NumPy and PyTorch."""

from collections import defaultdict
from typing import Any

import lanewise
import library
import numpy as np
from arrays import Array, rng
from layouts import THREAD_COUNTS
from package import statement
from peers import torch
from report import figure, mean, ratio, table
from stopwatch import Field, lead, race

LENGTHS = (5, 400, 5000)
SIZES = {"160,000": 160_000, "8 million": 8_000_000}
DTYPES = ("float32", "float64")
PEERS = ("NumPy", "PyTorch")

# Lanewise's call, NumPy's and PyTorch's. x has its rows along axis a.
ALONG = {
    "sum": ("lw.sum(x, a)", "x.sum(a)", "x.sum(a)"),
    "mean": ("lw.mean(x, a)", "x.mean(a)", "x.mean(a)"),
    "prod": ("lw.prod(x, a)", "x.prod(a)", "x.prod(a)"),
    "max": ("lw.max(x, a)", "x.max(a)", "x.amax(a)"),
    "argmax": ("lw.argmax(x, a)", "x.argmax(a)", "x.argmax(a)"),
    "var": ("lw.var(x, a)", "x.var(a)", "x.var(a)"),
    "vector_norm": (
        "lw.vector_norm(x, axis=a)",
        "np.linalg.norm(x, axis=a)",
        "torch.linalg.vector_norm(x, dim=a)",
    ),
    "logsumexp": ("lw.logsumexp(x, a)", None, "x.logsumexp(a)"),
    "cumsum": ("lw.cumsum(x, a)", "x.cumsum(a)", "x.cumsum(a)"),
    "softmax": ("lw.softmax(x, a)", None, "x.softmax(a)"),
    "log_softmax": ("lw.log_softmax(x, a)", None, "x.log_softmax(a)"),
    "softmax, written out": ("written_softmax(x, a)", None, "x.softmax(a)"),
    "layer_norm": ("lw.layer_norm(x, w, b)", None, "F.layer_norm(x, w.shape, w, b)"),
    "layer_norm, written out": ("written_norm(x, w, b)", None, "F.layer_norm(x, w.shape, w, b)"),
    "rms_norm": ("lw.rms_norm(x, w, 1e-6)", None, "F.rms_norm(x, w.shape, w, 1e-6)"),
}
ACTIVATIONS = ("relu", "sigmoid", "silu", "gelu", "softplus", "mish", "elu", "hardswish")
TRAINED = {
    "gelu": ("lw.gelu(x)", "F.gelu(x)"),
    "silu": ("lw.silu(x)", "F.silu(x)"),
    "softmax": ("lw.softmax(x, -1)", "x.softmax(-1)"),
    "layer_norm": ("lw.layer_norm(x, w, b)", "F.layer_norm(x, w.shape, w, b)"),
}


@lanewise.fuse
def written_softmax(x: Any, axis: int) -> Any:
    terms = np.exp(x - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


@lanewise.fuse
def written_norm(x: Any, weight: Any, bias: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred / np.sqrt(variance + 1e-5) * weight + bias


def operands(size: int, length: int, axis: int, dtype: str) -> dict[str, Any]:
    """Near enough to 1 that a product stays in range."""
    shape = (size // length, length) if axis else (length, size // length)
    some = np.exp(rng.standard_normal(100003) / 4).astype(dtype)
    sizes: dict[str, Any] = {"x": shape, "w": length, "b": length}
    return {name: np.resize(some, count).copy() for name, count in sizes.items()}


def contenders(calls: tuple[str | None, ...], arrays: dict[str, Any], axis: int) -> Field:
    names = {**globals(), "lw": lanewise, "a": axis, "F": torch and torch.nn.functional}
    tensors = torch and {name: torch.from_numpy(array) for name, array in arrays.items()}
    given = {"Lanewise": arrays, "NumPy": arrays, "PyTorch": tensors}
    return {
        name: statement(call, **names, **values) if call and values else None
        for (name, values), call in zip(given.items(), calls, strict=True)
    }


def lead_of(field: Field, size: int) -> float:
    """With no rest between turns, since Lanewise works on PyTorch's own threads."""
    return lead(race(field, size), PEERS)


def summary(leads: list[float]) -> str:
    behind = sum(value < 0.995 for value in leads)
    return f"mean {ratio(mean(leads))}, least {ratio(min(leads))}, {behind} of {len(leads)} behind"


def rows() -> str:
    lines = []
    every: dict[str, list[float]] = defaultdict(list)
    for name, calls in ALONG.items():
        axes = (1,) if "w," in str(calls[0]) else (1, 0)
        for dtype in DTYPES:
            cells = []
            for length, axis in ((length, axis) for axis in (1, 0) for length in LENGTHS):
                leads = [
                    lead_of(contenders(calls, operands(size, length, axis, dtype), axis), size)
                    for size in SIZES.values()
                    if axis in axes
                ]
                every[dtype] += leads
                cells.append(", ".join(map(ratio, leads)) or "-")
            lines.append([f"{name}, {dtype.replace('loat', '')}", *cells])
    header = ["", *(f"{kind} of {n:,}" for kind in ("Rows", "Columns") for n in LENGTHS)]
    verdicts = " ".join(f"In {dtype}: {summary(leads)}." for dtype, leads in every.items())
    return f"{table(header, lines)}\nEach cell has {' and '.join(SIZES)} elements. {verdicts}\n"


def activations() -> str:
    lines, every = [], []
    for dtype in DTYPES:
        for label, size in SIZES.items():
            arrays = {"x": np.resize(rng.standard_normal(100003).astype(dtype) * 3, size).copy()}
            leads = [
                lead_of(contenders((f"lw.{name}(x)", None, f"F.{name}(x)"), arrays, 0), size)
                for name in ACTIVATIONS
            ]
            every += leads
            lines.append([f"{label}, {dtype.replace('loat', '')}", *map(ratio, leads)])
    return f"{table(['Elements', *ACTIVATIONS], lines)}\nIn all: {summary(every)}.\n"


def training() -> str:
    if not torch:
        return "PyTorch could not be had.\n"
    lines = []
    for name, calls in TRAINED.items():
        cells = []
        for length in LENGTHS:
            leads = []
            for size in SIZES.values():
                arrays = operands(size, length, 1, "float32")
                tensors = {key: torch.from_numpy(a).requires_grad_() for key, a in arrays.items()}
                names = {"lw": lanewise, "F": torch.nn.functional, "torch": torch, **tensors}
                names["dy"] = torch.randn_like(tensors["x"])
                inputs = "(x, w, b)" if "w," in calls[0] else "x"
                field: Field = {
                    who: statement(f"torch.autograd.grad({call}, {inputs}, dy)", **names)
                    for who, call in zip(("Lanewise", "PyTorch"), calls, strict=True)
                }
                leads.append(lead_of(field, size))
            cells.append(", ".join(map(ratio, leads)))
        lines.append([name, *cells])
    header = ["Forward and backward, f32", *(f"Rows of {n:,}" for n in LENGTHS)]
    return f"{table(header, lines)}\nEach cell has {' and '.join(SIZES)} elements.\n"


def rows_memory() -> str:
    lines = []
    for dtype, short in zip(DTYPES, ("f32", "f64"), strict=True):
        x = np.ones((1 << 28) // np.dtype(dtype).itemsize, dtype)
        for threads in THREAD_COUNTS:
            lanewise.set_num_threads(threads)
            field: Field = {
                n: statement("f(x)", f=getattr(lanewise, n), x=x) for n in ("sum", "max")
            }
            field["read"] = library.streaming_read(Array(x, short), threads)
            times = race(field, x.size)
            shares = [f"{times['read'] / times[name]:.0%}" for name in ("sum", "max")]
            lines.append([short, str(threads), figure(times["read"]), *shares])
    lanewise.set_num_threads(max(THREAD_COUNTS))
    return table(["256 MB", "Threads", "Reading it", "sum", "max"], lines)
