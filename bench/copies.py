"""Concatenation, padding, repetition and rolling of f32, through their ACLNN entries.

Each call has both phases, is made from Python, and writes to a given tensor. So do the peers' calls
where they can; elsewhere they get the same block from their allocator each time."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from arrays import Array, empty, filled, rng
from library import Scalar, Value, aclnn, lib, streaming
from python_peers import ALL_THREADS, PEERS, as_tensor, python_field, use_threads
from report import Comparison, Leads, Report, print_header, print_row, ratio, spread, table
from stopwatch import REST, Contender, chosen, is_quick, lead, race, statement

IN_CACHE = (1 << 12, 1 << 16, 1 << 20)  # elements of the result, roughly
LARGE = 1 << 25
POOL = filled(rng.standard_normal(100003), "f32", 1 << 21 if is_quick() else LARGE)


class Case(NamedTuple):
    entry: str
    arguments: list[Value]  # all but the output
    in_numpy: str  # of x, which is the first argument, and out
    in_torch: str


def operands(count: int, *shape: int) -> list[Array]:
    parts = POOL.data[: count * int(np.prod(shape))].reshape(count, *shape)
    return [Array(part, "f32") for part in parts]


def cat(count: int, axis: int, *shape: int) -> Case:
    in_numpy, in_torch = f"np.concatenate(x, {axis}, out=out)", f"torch.cat(x, {axis}, out=out)"
    return Case("Cat", [operands(count, *shape), axis], in_numpy, in_torch)


def pad(mode: str, margin: int, *shape: int) -> Case:
    widths = [(0, 0)] * (len(shape) - 2) + [(margin, margin)] * 2
    arguments: list[Value] = [*operands(1, *shape), [margin] * 4]
    lines = f"np.pad(x, {widths}, '{mode}')", f"F.pad(x, {[margin] * 4}, '{mode}')"
    if mode == "reflect":
        return Case("ReflectionPad2d", arguments, *lines)
    return Case("ConstantPadNd", [*arguments, Scalar(0.0)], *lines)


def tile(times: list[int], *shape: int) -> Case:
    lines = f"np.tile(x, {times})", f"x.repeat({times})"
    return Case("Repeat", [*operands(1, *shape), times], *lines)


def interleave(times: int, axis: int, *shape: int) -> Case:
    arguments: list[Value] = [*operands(1, *shape), times, axis, times * shape[axis]]
    lines = f"x.repeat({times}, {axis})", f"x.repeat_interleave({times}, {axis})"
    return Case("RepeatInterleaveIntWithDim", arguments, *lines)


def roll(axes: list[int], *shape: int) -> Case:
    shifts = [3] * len(axes)
    lines = f"np.roll(x, {shifts}, {axes})", f"x.roll({shifts}, {axes})"
    return Case("Roll", [*operands(1, *shape), shifts, axes], *lines)


# By the number of elements in the result.
GROUPS: dict[str, dict[str, Callable[[int], Case]]] = {
    "cat": {
        "2 end to end": lambda n: cat(2, 0, n // 2),
        "256 end to end": lambda n: cat(256, 0, n // 256),
        "4 rows of 256": lambda n: cat(4, 1, n // 1024, 256),
        "3 rows of 20": lambda n: cat(3, 1, n // 60, 20),
        "8 rows of 4": lambda n: cat(8, 1, n // 32, 4),
    },
    "pad": {
        "images of 56 x 56": lambda n: pad("constant", 1, n // 58**2, 56, 56),
        "one square": lambda n: pad("constant", 2, int(n**0.5) - 4, int(n**0.5) - 4),
        "reflected images of 28 x 28": lambda n: pad("reflect", 2, n // 32**2, 28, 28),
    },
    "repeat": {
        "4 times over": lambda n: tile([4], n // 4),
        "rows of 100, 2 x 3 times": lambda n: tile([2, 3], n // 600, 100),
        "each element twice": lambda n: interleave(2, 1, n // 128, 64),
        "each row of 64 four times": lambda n: interleave(4, 0, n // 256, 64),
    },
    "roll": {
        "one axis": lambda n: roll([0], n),
        "rows of 100": lambda n: roll([1], n // 100, 100),
        "images of 56 x 56": lambda n: roll([1, 2], n // 56**2, 56, 56),
    },
}


def prepared(case: Case) -> tuple[Contender, Array, Any]:
    """Our call, its output, and the first argument as NumPy's. The result has been checked."""
    x = case.arguments[0]
    in_numpy = [part.data for part in x] if isinstance(x, list) else x.data  # type: ignore[union-attr]
    expected = eval(case.in_numpy, {"np": np, "x": in_numpy, "out": None})
    out = empty(expected.shape, "f32")
    ours = aclnn(case.entry, *case.arguments, out)
    ours(1)
    if not np.array_equal(out.data, expected):
        raise AssertionError(f"{case.entry} differs from {case.in_numpy}")
    return ours, out, in_numpy


def each_thread_count() -> Iterator[int]:
    for threads in sorted({1, ALL_THREADS}):
        use_threads(threads)
        lib.lwSetThreads(threads)
        yield threads


def in_cache(case: Case) -> dict[int, float]:
    ours, out, x = prepared(case)
    tensors = [as_tensor(Array(part, "f32")) for part in x] if isinstance(x, list) else None
    field = python_field({"NumPy": case.in_numpy}, x=x, out=out)
    field |= python_field({"PyTorch": case.in_torch}, x=tensors or Array(x, "f32"), out=out)
    field["Lanewise"] = statement("call(1)", call=ours)
    return {n: lead(race(field, 1, 5, REST * (n > 1)), PEERS) or 0 for n in each_thread_count()}


def large(case: Case) -> dict[int, float]:
    ours, out, _ = prepared(case)
    source = Array(POOL.data[: out.data.size], "f32")
    leads = {}
    for threads in each_thread_count():
        times = race({"Lanewise": ours, "Memory": streaming(source, out, threads)}, 1, 3)
        leads[threads] = times["Memory"] / times["Lanewise"]
    return leads


def measure() -> Report:
    sizes = (*IN_CACHE, POOL.data.size)
    print_header("On one thread, and on all", *(f"{size:,}" for size in sizes))
    leads: dict[tuple[str, bool], Leads] = {(g, big): {} for g in GROUPS for big in (False, True)}
    for group, cases in GROUPS.items():
        for name in chosen(cases, 2):
            cells = []
            for size in sizes:
                is_large = size not in IN_CACHE
                found = (large if is_large else in_cache)(cases[name](size))
                for threads, value in found.items():
                    leads[group, is_large][f"{group}, {name}, {size:,}, threads: {threads}"] = value
                cells.append(", ".join(map(ratio, found.values())))
            print_row(f"{group}, {name}", *cells)
    rows = [[group, spread(leads[group, False]), spread(leads[group, True])] for group in GROUPS]
    small, big = (
        {k: v for g in GROUPS for k, v in leads[g, size].items()} for size in (False, True)
    )
    headlines = [
        Comparison("Cat, pad, repeat and roll in cache", "NumPy and PyTorch", small),
        Comparison("Cat, pad, repeat and roll of 128 MiB", "A bare copy", big),
    ]
    return Report(table(["", "In cache", "128 MiB"], rows), headlines)
