"""Uniform and normal numbers, from Python with default settings. NumPy's and PyTorch's generators
use one thread, so ours is timed on one as well."""

import lanewise
import numpy as np
import torch
from python_peers import ALL_THREADS, use_threads
from report import Comparison, Leads, Report, figure, print_header, print_row, ratio, table
from stopwatch import chosen, lead, race, statement

SIZES = (100_000, 10_000_000)
DTYPES = ("float32", "float64")
FILLS = {"Uniform": ("random", "uniform_"), "Normal": ("standard_normal", "normal_")}
ESTIMATE = "A mean of exp(normal)"


@lanewise.fuse
def estimate(generator: lanewise.Generator, size: int, dtype: str) -> float:
    return float(np.exp(generator.standard_normal(size, dtype)).mean())


def lines_for(work: str) -> dict[str, str]:
    if work == ESTIMATE:
        return {
            "Lanewise": "estimate(ours, x.size, dtype)",
            "NumPy": "np.exp(numpys.standard_normal(dtype=dtype, out=x), out=x).mean()",
            "PyTorch": "t.normal_().exp_().mean()",
        }
    method, in_torch = FILLS[work]
    return {
        "Lanewise": f"ours.{method}(dtype=dtype, out=x)",
        "NumPy": f"numpys.{method}(dtype=dtype, out=x)",
        "PyTorch": f"t.{in_torch}()",
    }


def times_of(work: str, dtype: str, size: int, threads: int) -> dict[str, float]:
    x = np.ones(size, dtype)
    names = {"np": np, "estimate": estimate, "x": x, "t": torch.from_numpy(x), "dtype": dtype}
    names |= {"ours": lanewise.Generator(1), "numpys": np.random.default_rng(1)}
    use_threads(threads)
    field = {who: statement(line, **names) for who, line in lines_for(work).items()}
    return race(field, size, 9 if size < 10**6 else 2)


def measure() -> Report:
    cases = [(size, 1) for size in SIZES] + [(SIZES[-1], ALL_THREADS)] * (ALL_THREADS > 1)
    labels = [f"{size:,}, threads: {threads}" for size, threads in cases]
    header = ["", *labels, "ns for each, in the first"]
    print_header(*header)
    rows: list[list[str]] = []
    leads: Leads = {}
    for work, dtype in chosen(
        [(work, dtype) for work in (*FILLS, ESTIMATE) for dtype in DTYPES], 2
    ):
        times = [times_of(work, dtype, *case) for case in cases]
        found = [lead(each, ("NumPy", "PyTorch")) or 0 for each in times]
        name = f"{work}, {dtype}"
        rows.append([name, *map(ratio, found), figure(times[0]["Lanewise"])])
        print_row(*rows[-1])
        if work in FILLS:
            leads |= {f"{name}, {label}": x for label, x in zip(labels, found, strict=True)}
    headline = Comparison("Uniform and normal numbers", "NumPy and PyTorch", leads)
    return Report(table(header, rows), [headline])
