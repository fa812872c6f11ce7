"""Speed against size, and error against argument: the two plots."""

from pathlib import Path
from typing import Any

import numpy as np
from arrays import empty, filled, rng
from functions import ENTRIES, distributions
from layouts import REST
from library import ALL_THREADS, BUILD, WIDEST_ISA, aclnn, streaming_copy
from peers import ACCURATE, array_peers, module, vector_peers
from report import figure, ratio, table
from stopwatch import race

pyplot = module("matplotlib.pyplot")
PLOTS = BUILD / "bench"


def save(plot: Any, name: str) -> Path:
    plot.savefig(PLOTS / name, dpi=90)
    return PLOTS / name


def sizes() -> str:
    largest = 1 << 28
    whole_x, whole_y = filled(distributions("sin", "f32")[2], "f32", largest), empty(largest, "f32")
    threaded = f"Lanewise, {ALL_THREADS} threads"
    results = {}
    for power in range(29):
        n = (1 << power) - (power > 1)
        x, y = whole_x.view(whole_x.data[:n]), whole_y.view(whole_y.data[:n])
        contenders = {
            "Lanewise": aclnn("Sin", x, y),
            threaded: aclnn("Sin", x, y, threads=ALL_THREADS),
        }
        results[n] = race(contenders, n, rounds=5 if power > 24 else 15)
        peers = array_peers("sin", x, y)
        if power >= 7 and WIDEST_ISA.startswith("avx"):
            peers |= {
                k: v for k, v in vector_peers("sin", WIDEST_ISA, x, y).items() if k in ACCURATE
            }
        results[n] |= race(peers, n, rounds=2 if power > 22 else 5)
    limit = race({"copy": streaming_copy(whole_x, whole_y, 1)}, largest, 3, REST)["copy"]

    if pyplot:
        plot, axes = pyplot.subplots(figsize=(9, 5), layout="constrained")
        for name in results[max(results)]:
            points = [(n, 1 / times[name]) for n, times in results.items() if name in times]
            axes.plot(*zip(*points, strict=True), label=name, lw=2.5 if "Lanewise" in name else 1.2)
        axes.axhline(1 / limit, color="grey", ls=":", label="memory: streaming copy")
        axes.set(xscale="log", xlabel="elements", ylabel="elements per nanosecond")
        axes.set_title("f32 sin; one thread unless stated")
        axes.legend()
        save(plot, "speed.png")

    gains = {n: times["Lanewise"] / times[threaded] for n, times in results.items()}
    rows = [
        [f"{n:,}", figure(results[n]["Lanewise"]), figure(results[n][threaded]), ratio(gains[n])]
        for n in list(results)[::2]
    ]
    least = min(gains, key=lambda n: gains[n])
    summary = f"\nLeast gain over all 29 sizes: {gains[least]:.2f}x, at {least:,} elements.\n"
    return table(["Elements", "1 thread", f"{ALL_THREADS} threads", "Gain"], rows) + summary


def errors() -> str:
    """A picture only: the reference is the C library's long double. `make verify` is the proof."""
    if not pyplot:
        return "No matplotlib, so no plot.\n"
    ranges = {"sin": (1e-3, 1e12), "sinh": (1e-3, 89), "asin": (1e-3, 1), "acosh": (1e-6, 1e12)}
    plot, grid = pyplot.subplots(2, 4, figsize=(12, 5), sharey=True, layout="constrained")
    for row, dtype in zip(grid, ("f32", "f64"), strict=True):
        for axes, (function, (low, high)) in zip(row, ranges.items(), strict=True):
            arguments = np.sort(np.exp(rng.uniform(np.log(low), np.log(high), 400 * 2048)))
            x, y = filled(arguments + (function == "acosh"), dtype), empty(arguments.size, dtype)
            truth = getattr(np, function)(x.data.astype(np.longdouble))
            ulp = np.ldexp(np.longdouble(1), np.frexp(truth)[1] - (24 if dtype == "f32" else 53))
            contenders = {
                "NumPy": array_peers(function, x, y)["NumPy"],
                "Lanewise": aclnn(ENTRIES[function], x, y),
            }
            for name, contender in contenders.items():
                if contender:
                    contender(1)
                    worst = (abs(y.data - truth) / ulp).reshape(400, -1).max(axis=1)
                    axes.plot(arguments[1024::2048], worst, label=name, lw=0.8)
            axes.axhline(1, color="grey", ls=":")
            axes.set(xscale="log", title=f"{function} {dtype}", ylim=(0, 2.5))
            axes.set_xlabel("x - 1" if function == "acosh" else "x")
        row[0].set_ylabel("worst error of 2,048, in ULP")
    grid[0][0].legend()
    return f"Plotted {save(plot, 'error.png').name}.\n"
