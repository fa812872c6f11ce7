"""Large tensors, awkward layouts, tiny calls and threads."""

from collections.abc import Callable
from ctypes import c_void_p
from functools import partial, reduce
from typing import Any

import numpy as np
from arrays import Array, empty, filled, rng
from functions import ENTRIES, distributions
from library import ALL_THREADS, aclnn, l0, lib, record, repeatable, streaming_copy, tensor
from peers import array_peers, torch, with_torch
from report import figure, ratio, table
from stopwatch import Field, lead, race, repeated

THREAD_COUNTS = sorted({1, ALL_THREADS})
REST = 0.02


def memory() -> str:
    n = 1 << 26
    rows, y = [], empty(n, "f32")
    for function, entry in ENTRIES.items():
        x = filled(distributions(function, "f32")[2], "f32", n)
        for threads in THREAD_COUNTS:
            ours, copy = aclnn(entry, x, y, threads=threads), streaming_copy(x, y, threads)
            times = race({"Lanewise": ours, "copy": copy}, n)
            share = f"{lead(times, ['copy']):.0%}"
            rows.append([function, str(threads), *map(figure, times.values()), share])
    header = ["", "Threads", "Lanewise", "Streaming copy", "Share of its speed"]
    return table(header, rows) + "\nTarget: 85%.\n"


def layouts() -> str:
    def normal(shape: int | tuple[int, ...], dtype: str = "f32") -> Array:
        return filled(rng.standard_normal(100003) * 20, dtype, shape)

    def sine(x: Array, threads: int) -> Field:
        y = empty(x.data.shape, "f32")
        theirs = with_torch(lambda a, b: torch.sin(a, out=b), x, y, threads=threads)
        return {"Lanewise": aclnn("Sin", x, y, threads=threads), "PyTorch": theirs}

    def in_place(x: Any, dy: Any, out: Any) -> None:
        torch.div(dy, torch.mul(x, x, out=out).add_(1), out=out)

    def gradient(theirs: Callable[..., object], x: Array, threads: int) -> Field:
        dy, y = normal(x.data.shape), empty(x.data.shape, "f32")
        return {
            "Lanewise": aclnn("AtanGrad", x, dy, y, threads=threads),
            "PyTorch": with_torch(theirs, x, dy, y, threads=threads),
        }

    rows = []
    for side in (301, 4096, 5003):
        square, long = normal((side, side)), normal(2 * side * side)
        cases = (
            ("sin, transposed", sine, square.view(square.data.T)),
            ("sin, every second element", sine, long.view(long.data[::2])),
            ("sin, i8 to f32", sine, normal(side * side, "i8")),
            ("AtanGrad", partial(gradient, lambda x, dy, _: dy / (x * x + 1)), square),
            ("AtanGrad, PyTorch in place", partial(gradient, in_place), square),
        )
        for name, make, x in cases:
            times = [race(make(x, t), side * side, rounds=5, rest=REST) for t in THREAD_COUNTS]
            cells = [
                cell
                for t in times
                for cell in (
                    figure(t["Lanewise"]),
                    figure(t.get("PyTorch")),
                    ratio(lead(t, ["PyTorch"])),
                )
            ]
            rows.append([name, f"{side}²", *cells])
    header = [cell for t in THREAD_COUNTS for cell in (f"Lanewise, {t}", f"PyTorch, {t}", "Lead")]
    return table(["", "Elements", *header], sorted(rows, key=lambda r: r[0])) + "\nTarget: 3x.\n"


def sums() -> str:
    """Additions that leave little to gain, and much to lose."""

    def normal(*shape: int) -> Array:
        return filled(rng.standard_normal(100003), "f32", shape)

    def pair(x: Array, y: Array, out: Array) -> tuple[Field, int]:
        theirs = repeated(lambda: np.add(x.data, y.data, out=out.data))
        return {"Lanewise": l0("Add", x, out, 1, y), "NumPy": theirs}, out.data.size

    def columns(rows: int) -> tuple[Field, int]:
        p = normal(rows, 3)
        return pair(*(p.view(p.data[:, i]) for i in range(3)))

    def swapped(rows: int) -> tuple[Field, int]:
        x = normal(rows, 2, 2)
        return pair(x, x.view(x.data.swapaxes(1, 2)), empty(x.data.shape, "f32"))

    def row(rows: int) -> tuple[Field, int]:
        return pair(normal(rows // 32, 130), normal(130), empty((rows // 32, 130), "f32"))

    def many(rows: int) -> tuple[Field, int]:
        terms, out = [normal(rows // 8) for _ in range(48)], empty(rows // 8, "f32")
        chain = c_void_p(lib.lwBegin())
        values = [record("Contiguous", chain, tensor(term)) for term in terms]
        lib.lwViewCopy(reduce(partial(record, "Add"), values), tensor(out))

        def theirs() -> None:
            total = terms[0].data
            for term in terms[1:]:
                total = np.add(total, term.data, out=out.data)

        return {"Lanewise": repeatable(chain, 1), "NumPy": repeated(theirs)}, out.data.size

    cases = {
        "`p[:, 0] + p[:, 1]` into `p[:, 2]`, N rows": columns,
        "(N, 2, 2) plus its swapped axes": swapped,
        "(N / 32, 130) + (130,)": row,
        "48 arrays of N / 8": many,
    }
    cells = [
        [name, f"{rows:,}", *map(figure, times.values()), ratio(lead(times, ["NumPy"]))]
        for name, make in cases.items()
        for rows in (30_000, 3_000_000)
        for times in [race(*make(rows), rounds=5)]
    ]
    return table(["f32, one thread", "N", "Lanewise", "NumPy", "Lead"], cells)


def calls() -> str:
    rows = []
    for function, entry in ENTRIES.items():
        x, y = filled(distributions(function, "f32")[0][:8], "f32"), empty(8, "f32")
        ufunc, a, b = getattr(np, function), x.data, y.data

        def numpy(times: int, f: np.ufunc = ufunc, a: object = a, b: object = b) -> None:
            for _ in range(times):
                f(a, b)

        contenders = {
            "Lanewise": aclnn(entry, x, y, threads=ALL_THREADS),
            "L0": l0(function.capitalize(), x, y, ALL_THREADS),
            "NumPy": numpy,
            "PyTorch": array_peers(function, x, y)["PyTorch"],
        }
        times = race(contenders, 1, rounds=25)
        cells = [figure(times.get(name)) for name in contenders]
        rows.append([function, *cells, ratio(lead(times, ["NumPy"]))])
    return table(["", "ACLNN", "L0", "NumPy", "PyTorch", "Lead"], rows) + "\nTarget: 2.5x NumPy.\n"
