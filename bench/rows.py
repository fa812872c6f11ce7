"""Reductions, scans, softmax, norms and activations, from Python with default settings."""

from collections import defaultdict

import numpy as np
from arrays import filled, rng
from python_peers import PEERS, Lines, as_tensor, lines_of, python_field
from report import Comparison, Leads, Report, print_header, print_row, ratio, spread, table
from stopwatch import chosen, race

LENGTHS = (5, 400, 5000)
SIZES = (160_000, 8_000_000)
DTYPES = ("f32", "f64")
ROWS = {f"rows of {length:,}": (length, 1) for length in LENGTHS}
COLUMNS = {f"columns of {length:,}": (length, 0) for length in LENGTHS}
FLAT = {"rows of 400": ROWS["rows of 400"]}


def along(name: str, in_torch: str | None = None) -> Lines:
    in_numpy = f"x.{name}(a)" if hasattr(np.ndarray, name) else None
    return lines_of(f"lw.{name}(x, a)", in_numpy, in_torch or f"x.{name}(a)")


def activation(name: str) -> Lines:
    return lines_of(f"lw.{name}(x)", None, f"F.{name}(x)")


def trained(lines: Lines) -> Lines:
    inputs = "(x, w, b)" if "w, b" in str(lines["Lanewise"]) else "x"
    calls = {who: call for who, call in lines.items() if call}
    return {who: f"torch.autograd.grad({call}, {inputs}, dy)[0]" for who, call in calls.items()}


# x has its rows along axis a. w and b are as long as a row.
VECTOR_NORM = lines_of(
    "lw.vector_norm(x, axis=a)", "np.linalg.norm(x, axis=a)", "torch.linalg.vector_norm(x, dim=a)"
)
LAYER_NORM = lines_of("lw.layer_norm(x, w, b)", None, "F.layer_norm(x, w.shape, w, b)")
RMS_NORM = lines_of("lw.rms_norm(x, w, 1e-6)", None, "F.rms_norm(x, w.shape, w, 1e-6)")
ACTIVATIONS = "relu sigmoid silu gelu softplus mish elu hardswish".split()
TRAINING = "Forward and backward"
GROUPS: dict[str, tuple[dict[str, Lines], dict[str, tuple[int, int]]]] = {
    "sum, mean, prod": ({name: along(name) for name in ("sum", "mean", "prod")}, ROWS | COLUMNS),
    "max, argmax": ({"max": along("max", "x.amax(a)"), "argmax": along("argmax")}, ROWS | COLUMNS),
    "var, vector_norm": (
        {"var": along("var", "x.var(a, correction=0)"), "vector_norm": VECTOR_NORM},
        ROWS | COLUMNS,
    ),
    "cumsum": ({"cumsum": along("cumsum")}, ROWS | COLUMNS),
    "softmax, log_softmax, logsumexp": (
        {name: along(name) for name in ("softmax", "log_softmax", "logsumexp")},
        ROWS | COLUMNS,
    ),
    "layer_norm, rms_norm": ({"layer_norm": LAYER_NORM, "rms_norm": RMS_NORM}, ROWS),
    "Eight activations": ({name: activation(name) for name in ACTIVATIONS}, FLAT),
    TRAINING: (
        {
            "gelu with its gradient": trained(activation("gelu")),
            "softmax with its gradient": trained(along("softmax")),
            "layer_norm with its gradient": trained(LAYER_NORM),
        },
        ROWS,
    ),
}


def lead_of(group: str, lines: Lines, dtype: str, size: int, length: int, axis: int) -> float:
    values = rng.standard_normal(100003)
    if "prod" in str(lines["Lanewise"]):
        values = np.exp(values / 20)  # so that a product stays in range
    shape = (size // length, length) if axis else (length, size // length)
    arrays = {"x": filled(values, dtype, shape)}
    arrays |= {name: filled(rng.uniform(0.5, 1, length), dtype) for name in "wb"}
    if group == TRAINING:
        leaves = {name: as_tensor(array).requires_grad_() for name, array in arrays.items()}
        field = python_field(lines, True, a=axis, dy=filled(values[::-1], dtype, shape), **leaves)
    else:
        field = python_field(lines, a=axis, **arrays)
    times = race(field, size, 9 if size < 10**6 else 3)
    return min(times[peer] for peer in PEERS if peer in times) / times["Lanewise"]


def measure() -> Report:
    print_header("", *(f"{dtype}, {size:,}" for dtype in DTYPES for size in SIZES))
    leads: dict[tuple[str, str], Leads] = defaultdict(dict)
    for group, (functions, layouts) in GROUPS.items():
        for name, layout in chosen([(name, layout) for name in functions for layout in layouts], 2):
            cells = []
            for dtype in DTYPES:
                for size in SIZES:
                    found = lead_of(group, functions[name], dtype, size, *layouts[layout])
                    leads[group, dtype][f"{name} {dtype}, {layout}, {size:,} in all"] = found
                    cells.append(ratio(found))
            print_row(f"{name}, {layout}", *cells)
    rows = [[group, *(spread(leads[group, dtype]) for dtype in DTYPES)] for group in GROUPS]
    every = {label: found for some in leads.values() for label, found in some.items()}
    headline = Comparison("Reductions, norms and activations", "NumPy and PyTorch", every)
    return Report(table(["", *DTYPES], rows), [headline])
