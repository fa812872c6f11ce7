"""The picture of error against argument in docs/accuracy.md. Its reference is the C library's long
double; `make verify` is the proof."""

import lanewise
import numpy as np
from isolation import BUILD
from matplotlib import pyplot
from report import Report

RANGES = {"sin": (1e-3, 1e12), "sinh": (1e-3, 89), "asin": (1e-3, 1), "acosh": (1e-6, 1e12)}
POINTS, EACH = 400, 2048


def measure() -> Report:
    rng = np.random.default_rng(1)
    plot, grid = pyplot.subplots(2, 4, figsize=(12, 5), sharey=True, layout="constrained")
    for row, dtype, digits in zip(grid, ("f32", "f64"), (24, 53), strict=True):
        for axes, (name, (low, high)) in zip(row, RANGES.items(), strict=True):
            arguments = np.sort(np.exp(rng.uniform(np.log(low), np.log(high), POINTS * EACH)))
            x = (arguments + (name == "acosh")).astype(f"float{dtype[1:]}")
            truth = getattr(np, name)(x.astype(np.longdouble))
            ulp = np.ldexp(np.longdouble(1), np.frexp(truth)[1] - digits)
            for who, module in {"NumPy": np, "Lanewise": lanewise}.items():
                errors = abs(getattr(module, name)(x) - truth) / ulp
                worst = errors.reshape(POINTS, EACH).max(axis=1)
                axes.plot(arguments[EACH // 2 :: EACH], worst, label=who, lw=0.8)
            axes.axhline(1, color="grey", ls=":")
            axes.set(xscale="log", title=f"{name} {dtype}", ylim=(0, 2.5))
            axes.set_xlabel("x - 1" if name == "acosh" else "x")
        row[0].set_ylabel(f"worst error of {EACH:,}, in ULP")
    grid[0][0].legend()
    picture = BUILD / "bench" / "error.png"
    plot.savefig(picture, dpi=90)
    return Report("", pictures=[picture])
