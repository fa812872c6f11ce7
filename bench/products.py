"""Matrix products through aclnnMm and its quantised form, beside OpenBLAS and beside memory."""

import os
from itertools import product

import numpy as np
from arrays import Array, assert_agree, empty, filled, rng
from isolation import isolated
from library import aclnn, lib, streaming, use_isa
from report import Comparison, Leads, Report, figure, print_header, print_row, spread, table
from stopwatch import REST, Contender, chosen, is_quick, race, statement

SIDES = (256, 512, 1024, 2048)
# OpenBLAS takes a processor that it does not know for an older one, so its kernel is named.
KERNELS = {"avx512": "SkylakeX", "avx2": "Haswell", "neon": ""}
THREADS = sorted({1, len(os.sched_getaffinity(0))})
BATCHES = (1, 2, 4, 8, 16)
DEPTH, GROUP = 8192, 32


def turned(array: Array) -> Array:
    return Array(array.data.T, array.dtype)


def square_products(isa: str, threads: int) -> list[tuple[Leads, float]]:
    """For each side, the lead in each transposition, and our GFLOP/s with none."""
    use_isa(isa)
    lib.lwSetThreads(threads)
    results = []
    rest = 8 * REST * (threads > 1)  # OpenBLAS's threads spin for a tenth of a second
    for side in SIDES[:1] if is_quick() else SIDES:
        a, b = (filled(rng.uniform(0, 1, 100003), "f32", (side, side)) for _ in "ab")
        ours, theirs = empty((side, side), "f32"), empty((side, side), "f32")
        times = {}
        rounds = 1 if rest or side > 1024 else 3
        for (left, x), (right, y) in product(
            [("A", a), ("A'", turned(a))], [("B", b), ("B'", turned(b))]
        ):
            field = {
                "Lanewise": aclnn("Mm", x, y, ours, 0),
                "NumPy": statement("f(x, y, z)", f=np.matmul, x=x.data, y=y.data, z=theirs.data),
            }
            label = f"{left}{right} of {side}, {isa}, threads: {threads}"
            times[label] = race(field, 2 * side**3, rounds, rest, 0.01)
            assert_agree(ours.data, theirs.data, ["f32"], label)
        leads = {label: each["NumPy"] / each["Lanewise"] for label, each in times.items()}
        results.append((leads, 1 / next(iter(times.values()))["Lanewise"]))
    return results


def beside_openblas() -> tuple[str, Leads]:
    isas = [isa for isa in KERNELS if use_isa(isa)]
    use_isa(isas[0])
    header = ["f32, square", *(f"{side:,}" for side in SIDES)]
    print_header(*header)
    rows = []
    every: Leads = {}
    for isa, threads in [(isas[0], count) for count in THREADS] + [(isa, 1) for isa in isas[1:]]:
        os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
        if KERNELS[isa]:
            os.environ["OPENBLAS_CORETYPE"] = KERNELS[isa]
        results = isolated(square_products, isa, threads)
        cells = [f"{spread(leads)}, {figure(rate)} GFLOP/s" for leads, rate in results]
        rows.append([f"{isa}, threads: {threads}", *cells])
        print_row(*rows[-1])
        every |= {label: lead for leads, _ in results for label, lead in leads.items()}
    return table(header, rows), every


def times_weights(rows: int, weights: Array) -> Contender:
    columns = weights.data.shape[1]
    dtype = "f16" if weights.dtype == "i8" else "f32"
    x, y = filled(rng.uniform(0, 1, DEPTH), dtype, (rows, DEPTH)), empty((rows, columns), dtype)
    if weights.dtype != "i8":
        return aclnn("Mm", x, weights, y, 0)
    scales = turned(filled(np.array([0.001]), dtype, (columns, DEPTH // GROUP)))
    return aclnn("WeightQuantBatchMatmulV2", x, weights, scales, 0, 0, 0, 0, GROUP, y)


def beside_memory() -> str:
    header = ["Rows times weights", *map(str, BATCHES)]
    print_header(*header)
    rows = []
    for dtype, is_along in chosen([*product(["f32", "f16"], [True, False]), ("i8", True)], 2):
        columns = (16 if is_quick() else 256) * 2**20 // DEPTH // empty(1, dtype).data.itemsize
        shape = (columns, DEPTH) if is_along else (DEPTH, columns)
        stored = filled(rng.uniform(-9, 9, 100003), dtype, shape)
        weights = turned(stored) if is_along else stored
        field = {str(count): times_weights(count, weights) for count in BATCHES}
        times = race({**field, "read": streaming(stored, None, 1)}, 1, 3)
        read = times["read"] * (1 + 2 / GROUP * (dtype == "i8"))  # with the scales
        name = f"{dtype}, {'along' if is_along else 'across'} k"
        rows.append([name, *(f"{read / times[count]:.0%}" for count in field)])
        print_row(*rows[-1])
    return table(header, rows)


def measure() -> Report:
    squares, leads = beside_openblas()
    headline = Comparison("Square f32 matrix products", "NumPy's OpenBLAS", leads)
    return Report(f"{squares}\n{beside_memory()}", [headline])
