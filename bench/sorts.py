"""Stable argsort and top-k, from Python with default settings."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import lanewise
import numpy as np
import torch
from arrays import rng
from report import Comparison, Leads, Report, print_header, print_row, ratio, spread, table
from stopwatch import chosen, lead, race, statement

DTYPES: dict[str, Any] = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "i64": "i8"}
LENGTHS = (16, 200, 4000, 100_000)
SIZE = 100_000  # elements in all the rows
LONG_ROW = 10**7  # only random, and in f32, since the peers take a second


def organ_pipe(rows: Any) -> Any:
    """Up and then down, which is easy for a merge sort and hard for a quicksort."""
    ordered = np.sort(rows)
    return np.concatenate([ordered[:, ::2], ordered[:, :0:-2]], axis=1)


PATTERNS: dict[str, Callable[[Any], Any]] = {
    "random": lambda rows: rows,
    "sorted": np.sort,
    "reversed": lambda rows: np.sort(rows)[:, ::-1].copy(),
    "8 values": lambda rows: rng.choice(rows[0, :8], rows.shape),
    "organ pipe": organ_pipe,
}


def numpy_topk(x: Any, k: int) -> tuple[Any, Any]:
    some = np.argpartition(x, -k)[:, -k:]
    values = np.take_along_axis(x, some, -1)
    order = np.argsort(values)[:, ::-1]
    return np.take_along_axis(values, order, -1), np.take_along_axis(some, order, -1)


# Ours, NumPy's and PyTorch's. The peers' top-k need not be stable.
CALLS = {
    "argsort": ("lw.argsort(x)", "x.argsort(kind='stable')", "t.argsort(stable=True)"),
    "top-k": ("lw.topk(x, k)", "numpy_topk(x, k)", "t.topk(k)"),
}


def rows_of(dtype: str, length: int) -> Any:
    shape = max(SIZE // length, 1), length
    if dtype.startswith("f"):
        return rng.standard_normal(shape).astype(DTYPES[dtype])
    limits = np.iinfo(DTYPES[dtype])
    return rng.integers(limits.min, limits.max, shape, DTYPES[dtype])


def lead_of(call: str, x: Any) -> float:
    k = min(x.shape[1] // 4, 50)
    names = {"lw": lanewise, "numpy_topk": numpy_topk, "x": x, "t": torch.from_numpy(x), "k": k}
    ours, numpys = (eval(line, names) for line in CALLS[call][:2])
    np.testing.assert_array_equal(ours[0], numpys[0])
    lines = zip(("Lanewise", "NumPy", "PyTorch"), CALLS[call], strict=True)
    field = {who: statement(line, **names) for who, line in lines}
    found = lead(race(field, x.size, 3 if x.size <= SIZE else 1), ("NumPy", "PyTorch"))
    assert found is not None
    return found


def measure() -> Report:
    print_header("", *DTYPES)
    leads: dict[tuple[str, str], Leads] = defaultdict(dict)
    for call in CALLS:
        for pattern, arrange in PATTERNS.items():
            for length in chosen(LENGTHS, 2):
                found = {dtype: lead_of(call, arrange(rows_of(dtype, length))) for dtype in DTYPES}
                for dtype, each in found.items():
                    leads[pattern, call][f"{call} {dtype}, {pattern}, rows of {length:,}"] = each
                print_row(f"{call}, {pattern}, rows of {length:,}", *map(ratio, found.values()))
        label = f"{call} f32, random, a row of {LONG_ROW:,}"
        leads["random", call][label] = lead_of(call, rows_of("f32", LONG_ROW))
        print_row(label, ratio(leads["random", call][label]))
    rows = [[pattern, *(spread(leads[pattern, call]) for call in CALLS)] for pattern in PATTERNS]
    every = {label: found for some in leads.values() for label, found in some.items()}
    headline = Comparison("Stable argsort and top-k", "NumPy and PyTorch", every)
    return Report(table(["Rows", *CALLS], rows), [headline])
