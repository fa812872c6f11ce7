"""The Python package, with its default settings, against NumPy and PyTorch as their users call
them."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from statistics import median
from typing import Any

import lanewise
import numpy as np
from arrays import Data, rng
from chains import CHAINS, function_of, numexpr_formula
from layouts import REST
from peers import numexpr, torch
from report import figure, mean, ratio, table
from stopwatch import Contender, lead, race, verdict

SIZES = (10, 10**3, 10**4, 10**5, 10**6, 10**7, 10**8)
REALS = ("float16", "float32", "float64")
CASES = {
    **dict.fromkeys(("sin", "exp", "log", "tanh", "asin", "sqrt", "negative"), (1, REALS)),
    **dict.fromkeys(("atan2", "pow", "divide"), (2, REALS)),
    **dict.fromkeys(("add", "less", "maximum"), (2, (*REALS, "int32"))),
    "multiply": (2, (*REALS, "int32", "complex64")),
}


def statement(text: str, /, **names: Any) -> Contender:
    """The call as written, with no wrapper to time."""
    timer = timeit.Timer(text, globals=names)
    return timer.timeit


def values(size: int, dtype: str) -> Data:
    some = rng.uniform(0.05, 1, min(size, 100003)) * (1000 if "int" in dtype else 1)
    return np.resize(some.astype(dtype), size).copy()


def rounds_and_rest(size: int) -> tuple[int, float]:
    """PyTorch's threads spin for a while after any call that used them."""
    return (9 if size < 10**7 else 6 if size < 10**8 else 3), REST if size > 1000 else 0


def cell(name: str, x: list[Data], with_out: bool) -> dict[str, float]:
    text = f"f({', '.join('xy'[: len(x)])}{', out=out' * with_out})"
    arrays = dict(zip(("out", "x", "y"), [getattr(lanewise, name)(*x), *x], strict=False))
    tensors = torch and {key: torch.from_numpy(a) for key, a in arrays.items()}
    field = {
        "Lanewise": statement(text, f=getattr(lanewise, name), **arrays),
        "NumPy": statement(text, f=getattr(np, name), **arrays),
        "on tensors": torch and statement(text, f=getattr(lanewise, name), **tensors),
        "PyTorch": torch and statement(text, f=getattr(torch, name), **tensors),
    }
    return race(field, x[0].size, *rounds_and_rest(x[0].size))


def python_calls() -> str:
    leads: dict[str, dict[tuple[int, str, str, bool], float]] = defaultdict(dict)
    for size in SIZES:
        for dtype in dict.fromkeys(d for _, dtypes in CASES.values() for d in dtypes):
            x = [values(size, dtype), values(size, dtype)]
            for name, (arity, dtypes) in CASES.items():
                for with_out in (False, True) * (dtype in dtypes):
                    times, key = cell(name, x[:arity], with_out), (size, name, dtype, with_out)
                    leads["arrays"][key] = lead(times, ["NumPy", "PyTorch"])
                    if torch:
                        leads["tensors"][key] = times["PyTorch"] / times["on tensors"]
                    if os.environ.get("EVERY_CELL"):
                        print(key, {k: figure(t) for k, t in times.items()}, file=sys.stderr)

    def summary(place: int, wanted: object) -> list[str]:
        cells = []
        for found in leads.values():
            for with_out in (False, True):
                some = [
                    v for key, v in found.items() if key[place] == wanted and key[3] == with_out
                ]
                cells.append(f"{ratio(mean(some))} ({ratio(min(some))})")
        return cells

    header = [f"{kind.capitalize()}{out}" for kind in leads for out in ("", ", `out=`")]
    text = table(["Elements", *header], [[f"{size:,}", *summary(0, size)] for size in SIZES])
    text += "\n" + table(["Function", *header], [[name, *summary(1, name)] for name in CASES])
    for kind, found in leads.items():
        behind = sorted((v, key) for key, v in found.items() if v < 0.995)
        worst = "; ".join(
            f"{n} {d} of {s:,}{' with `out=`' * o} {v:.2f}x" for v, (s, n, d, o) in behind[:5]
        )
        text += f"\n{kind.capitalize()}: mean {ratio(mean(found.values()))}; "
        text += f"{len(behind)} of {len(found)} cells behind"
        text += f"{', the worst being ' + worst if behind else ''}.\n"
    return text + "\nTarget: mean 2x, no cell behind.\n"


def python_chains() -> str:
    rows, leads = [], []
    sizes = (10, 10**3, 10**5, 10**6, 10**7, 10**8)
    for name, text in CHAINS.items():
        rows.append([name])
        for size in sizes:
            columns = min(size, 1000)
            x = [values(size, "float32").reshape(-1, columns) for _ in range(3)]
            arrays = dict(
                zip("xyzab", [*x, *(values(columns, "float32") + 1 for _ in range(2))], strict=True)
            )
            call = "f(x, y, z, a, b)"
            tensors = torch and {key: torch.from_numpy(a) for key, a in arrays.items()}
            formula, constants = numexpr_formula(text)
            field = {
                "Lanewise": statement(call, f=lanewise.fuse(function_of(text, lanewise)), **arrays),
                "NumPy": statement(call, f=function_of(text, np), **arrays),
                "PyTorch": torch and statement(call, f=function_of(text, torch), **tensors),
                "numexpr": numexpr
                and statement(
                    "f(text, names)", f=numexpr.evaluate, text=formula, names=arrays | constants
                ),
            }
            leads.append(
                lead(race(field, size, *rounds_and_rest(size)), ["NumPy", "PyTorch", "numexpr"])
            )
            rows[-1].append(ratio(leads[-1]))
    return table(["Elements", *(f"{size:,}" for size in sizes)], rows) + verdict(leads, "3x")


def typical_microseconds(calls: list[Callable[[], object]], turns: int) -> list[float]:
    """The calls take turns. The figure for each is the least of several runs' means."""
    best = [float("inf")] * len(calls)
    for _ in range(5):
        time.sleep(REST)
        totals = [0.0] * len(calls)
        for _ in range(turns):
            for i, call in enumerate(calls):
                start = time.perf_counter()
                call()
                totals[i] += time.perf_counter() - start
        best = [min(b, total / turns * 1e6) for b, total in zip(best, totals, strict=True)]
    return best


def python_neighbours() -> str:
    rows = []
    for size in (10**5, 10**6, 10**7) if torch else ():
        x, ours_out, theirs_out = (torch.rand(size) for _ in range(3))
        for kind, (a, out) in {
            "tensors": (x, ours_out),
            "arrays": (x.numpy(), ours_out.numpy()),
        }.items():
            calls: list[Callable[[], object]] = [
                lambda a=a, out=out: lanewise.sin(a, out=out),  # type: ignore[misc]
                lambda x=x, out=theirs_out: torch.sin(x, out=out),  # type: ignore[misc]
            ]
            turns = 2 * 10**8 // size // 5
            alone = [typical_microseconds([call], turns)[0] for call in calls]
            together = typical_microseconds(calls, turns)
            rows.append(
                [
                    f"{size:,}",
                    kind,
                    *(figure(t) for pair in zip(alone, together, strict=True) for t in pair),
                ]
            )
    header = ["Elements", "Lanewise on", "Lanewise alone", "In turns", "PyTorch alone", "In turns"]

    script = "import numpy, timeit; print(timeit.timeit('import lanewise', number=1))"
    with tempfile.TemporaryDirectory() as compiled:  # as pip leaves it
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": compiled}
        imports = [
            float(subprocess.check_output([sys.executable, "-c", script], env=environment))
            for _ in range(9)
        ]
    added = f"`import lanewise` adds {median(imports) * 1000:.1f} ms to NumPy's import."
    return f"{table(header, rows)}\n{added} Target: under 20.\n"
