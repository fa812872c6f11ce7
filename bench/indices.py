"""Gathers and factories through ACLNN, on one thread and into a given array. The peers are timed
from Python, so the cases are long enough for that to cost them little."""

from collections.abc import Callable
from typing import Any

import library
import numpy as np
import torch
from arrays import Array, assert_agree, empty, filled, rng
from library import Scalar, aclnn
from report import Comparison, Leads, Report, figure, print_header, print_row, ratio, table
from stopwatch import Contender, chosen, lead, race, statement

PEERS = ("NumPy", "PyTorch")
SIDE = 256  # so that an f32 matrix and its result fit the second-level cache
COUNT = SIDE * SIDE
LARGE = 1 << 25
Case = tuple[Contender, Array, dict[str, str], dict[str, Any]]


def indices(length: int, shape: int | tuple[int, ...]) -> Array:
    return filled(rng.integers(length, size=shape), "i64")


def values(*shape: int) -> Array:
    return filled(rng.standard_normal(10007), "f32", shape)


def rows(width: int, count: int = COUNT, shuffles: bool = True) -> Case:
    x, out = values(count // width, width), empty((count // width, width), "f32")
    i = filled((rng.permutation if shuffles else np.arange)(count // width), "i64")
    lines = {
        "NumPy": "x.take(i, 0, out, 'clip')",  # the mode that checks would buffer `out`
        "PyTorch": "torch.index_select(x, 0, i, out=out)",
    }
    return aclnn("IndexSelect", x, 0, i, out), out, lines, {"x": x, "i": i}


def elements() -> Case:
    x, i, out = values(COUNT), indices(COUNT, COUNT), empty(COUNT, "f32")
    lines = {"NumPy": "x.take(i, 0, out, 'clip')", "PyTorch": "torch.take(x, i, out=out)"}
    return aclnn("GatherV2", x, 0, i, out), out, lines, {"x": x, "i": i}


def along(axis: int) -> Case:
    x, i, out = values(SIDE, SIDE), indices(SIDE, (SIDE, SIDE)), empty((SIDE, SIDE), "f32")
    lines = {
        "NumPy": f"np.take_along_axis(x, i, {axis})",
        "PyTorch": f"torch.gather(x, {axis}, i, out=out)",
    }
    return aclnn("Gather", x, axis, i, out), out, lines, {"x": x, "i": i}


def made(
    name: str, shape: tuple[int, ...], dtype: str, call: str, *given: Any, **arrays: Array
) -> Case:
    """For a function that both peers name alike. NumPy's take no `out`."""
    out = empty(shape, dtype)
    typed = "" if arrays else ", dtype=out.dtype"
    lines = {"NumPy": f"np.{call[:-1]}{typed})", "PyTorch": f"torch.{call[:-1]}, out=out)"}
    return aclnn(name, *arrays.values(), *given, out), out, lines, arrays


def one_hot() -> Case:
    i, out = indices(SIDE, SIDE), empty((SIDE, SIDE), "i64")
    on, off = (filled(np.array([value]), "i64") for value in (1, 0))
    lines = {"PyTorch": f"torch.nn.functional.one_hot(i, {SIDE})"}
    return aclnn("OneHot", i, SIDE, on, off, -1, out), out, lines, {"i": i}


def arange(dtype: str) -> Case:
    return made("Arange", (COUNT,), dtype, f"arange(0, {COUNT}, 1)", *map(Scalar, (0, COUNT, 1)))


ENDS, SQUARE = (Scalar(0.0), Scalar(1.0)), (SIDE, SIDE)
CASES: dict[str, Callable[[], Case]] = {
    "Rows of 4": lambda: rows(4),
    "Rows of 32": lambda: rows(32),
    "Rows of 1,024": lambda: rows(1024),
    "Elements": elements,
    "Elements along rows": lambda: along(1),
    "Elements along columns": lambda: along(0),
    "Arange, f32": lambda: arange("f32"),
    "Arange, i64": lambda: arange("i64"),
    "Linspace": lambda: made("Linspace", (COUNT,), "f32", f"linspace(0, 1, {COUNT})", *ENDS, COUNT),
    "LogSpace": lambda: made(
        "LogSpace", (COUNT,), "f32", f"logspace(0, 1, {COUNT})", *ENDS, COUNT, 10.0
    ),
    "Eye": lambda: made("Eye", SQUARE, "f32", f"eye({SIDE})", *SQUARE),
    "OneHot": one_hot,
    "Tril": lambda: made("Tril", SQUARE, "f32", "tril(x)", 0, x=values(*SQUARE)),
    "Diag": lambda: made("Diag", SQUARE, "f32", "diag(x)", 0, x=values(SIDE)),
}


def times_of(label: str) -> dict[str, float]:
    ours, out, lines, inputs = CASES[label]()
    arrays = {name: array.data for name, array in (inputs | {"out": out}).items()}
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    names = {"NumPy": {"np": np, **arrays}, "PyTorch": {"torch": torch, **tensors}}
    expected = eval(lines["PyTorch"], names["PyTorch"]).numpy().copy()
    out.data[...] = -1
    ours(1)
    assert_agree(out.data, expected, [out.dtype], label)
    field = {who: statement(line, **names[who]) for who, line in lines.items()}
    return race({"Lanewise": ours, **field}, out.data.size)


def share_of_a_copy(width: int, shuffles: bool) -> float:
    ours, out, _, inputs = rows(width, LARGE, shuffles)
    field = {"Lanewise": ours, "copy": library.streaming(inputs["x"], out, 1)}
    return lead(race(field, LARGE, 5), ["copy"]) or 0


def measure() -> Report:
    torch.set_num_threads(1)
    header = [f"{COUNT:,} results", "Lead", "ns for each"]
    print_header(*header)
    leads: Leads = {}
    lines = []
    for label in chosen(CASES):
        times = times_of(label)
        leads[label] = lead(times, PEERS) or 0
        lines.append([label, ratio(leads[label]), figure(times["Lanewise"])])
        print_row(*lines[-1])
    widths = chosen([100, 256, 4096], 2)
    large = table(
        ["128 MiB, beside a streaming copy", *(f"Rows of {width:,}" for width in widths)],
        [
            [order, *(f"{share_of_a_copy(width, shuffles):.0%}" for width in widths)]
            for order, shuffles in (("In order", False), ("Shuffled", True))
        ],
    )
    return Report(
        f"{table(header, lines)}\n{large}",
        [Comparison("Gathers and factories", "NumPy and PyTorch", leads)],
    )
