"""Chains of cheap steps, against the same loop compiled for this processor."""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from arrays import Array, empty, filled, rng
from chains import DRAFTED, Drafted
from layouts import REST, THREAD_COUNTS
from library import lib, record, repeatable, tensor
from report import mean, table
from stopwatch import Contender, race

# Statements that are both Python and C. Each name is an array; those that are assigned are outputs.
CHAINS = {
    "axpy": "out = 0.3 * x + y",
    "cubic": "out = ((0.3 * x + 0.2) * x + 0.7) * x + 1.5",
    "degree 7": "out = ((((((0.1 * x + 0.2) * x + 0.3) * x + 0.4) * x + 0.5) * x + 0.6) * x + 0.7)"
    " * x + 0.8",
    "normalise": "out = (x - 0.3) / 1.7 * y + z * 0.5",
    "leaky gate": "out = where(x > 0.0, x, x * 0.01) * y + z",
    "clip": "out = minimum(maximum(x * 1.5 + y, 0.25), 2.5)",
    "distance": "out = sqrt((x - y) * (x - y) + (z - w) * (z - w))",
    "complex product": "re = x * z - y * w; im = x * w + y * z",
    "Adam": "m = 0.9 * m + 0.1 * g; v = 0.999 * v + 0.001 * g * g;"
    " p = p - 0.001 * m / (sqrt(v) + 0.00000001)",
}
SIZES = (30_000, 300_000, 3_000_000, 1 << 25)
C_TYPES = {"f32": "float", "f64": "double"}
FLAGS = ["-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
PRELUDE = """
#include <tgmath.h>
#define where(condition, a, b) ((condition) ? (a) : (b))
static inline real maximum(real a, real b) { return a != a ? a : a > b ? a : b; }
static inline real minimum(real a, real b) { return a != a ? a : a < b ? a : b; }
"""
NAME = r"\b[a-z]+\b(?!\()"


def names_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(NAME, text)))


def outputs_of(text: str) -> list[str]:
    return re.findall(r"(\w+) = ", text)


def source_of(text: str, dtype: str) -> str:
    body = re.sub(r"\d+\.\d+", r"(real)\g<0>", re.sub(NAME, r"\g<0>[i]", text))
    arrays = ", ".join(f"real *restrict {name}" for name in names_in(text))
    names = ", ".join(f"{name} + first" for name in names_in(text))
    return f"""typedef {C_TYPES[dtype]} real;{PRELUDE}
__attribute__((noinline)) static void part({arrays}, long count) {{
    for (long i = 0; i < count; i++) {{ {body}; }}
}}
void run({arrays}, long count, int threads, long times) {{
    const long each = (count / threads + 63) / 64 * 64;
    for (long turn = 0, first = 0; threads == 1 && turn < times; turn++)
        part({names}, count);
    for (long turn = 0; threads > 1 && turn < times; turn++)
        #pragma omp parallel for num_threads(threads)
        for (long first = 0; first < count; first += each)
            part({names}, count - first < each ? count - first : each);
}}
"""


def compile_loops(text: str, dtype: str) -> list[ctypes.CDLL]:
    """As the compiler chooses, and with 512-bit vectors where it would not choose those itself."""
    widths: list[list[str]] = [[]] + [["-mprefer-vector-width=512"]] * (lib.lwGetIsa() == b"avx512")
    libraries = []
    for width in widths:
        with tempfile.TemporaryDirectory() as folder:
            target = str(Path(folder, "loop.so"))
            command = [os.environ.get("CC", "cc"), *FLAGS, *width, "-fopenmp", "-shared", "-fPIC"]
            source = source_of(text, dtype).encode()
            subprocess.run([*command, "-xc", "-", "-lm", "-o", target], input=source, check=True)
            libraries.append(ctypes.CDLL(target))
    return libraries


def theirs(library: ctypes.CDLL, arrays: dict[str, Array], threads: int) -> Contender:
    addresses = [array.address for array in arrays.values()]
    count = ctypes.c_long(next(iter(arrays.values())).data.size)
    return lambda times: library.run(*addresses, count, threads, ctypes.c_long(times))


def ours(text: str, arrays: dict[str, Array], threads: int) -> Contender:
    """Recorded once, as the loop is compiled once."""
    chain = ctypes.c_void_p(lib.lwBegin())
    handles = {name: tensor(array) for name, array in arrays.items()}
    values: dict[str, Any] = {
        n: Drafted(record("Contiguous", chain, h)) for n, h in handles.items()
    }
    exec(text, dict(vars(DRAFTED)), values)
    for name in outputs_of(text):
        lib.lwViewCopy(values[name].value, handles[name])
    return repeatable(chain, threads)


def arrays_for(text: str, dtype: str, count: int) -> dict[str, Array]:
    """Each starts on a cache line, and at a place of its own in the page."""
    arrays = {}
    for i, name in enumerate(names_in(text)):
        skipped = 144 * i
        values = rng.standard_normal(100003)
        whole = filled(np.abs(values) if name == "v" else values, dtype, count + skipped)
        arrays[name] = whole.view(whole.data[skipped:])
    return arrays


def check_bits(text: str, dtype: str, library: ctypes.CDLL) -> None:
    first = arrays_for(text, dtype, SIZES[0])
    second = {name: empty(SIZES[0], dtype) for name in first}
    for name, array in first.items():
        second[name].data[:] = array.data
    ours(text, first, 1)(1)
    theirs(library, second, 1)(1)
    for name in outputs_of(text):
        np.testing.assert_array_equal(first[name].data, second[name].data)


def share_of(text: str, dtype: str, libraries: list[ctypes.CDLL], count: int) -> list[float]:
    """Of the fastest loop's speed, for each number of threads. The loop may use fewer."""
    arrays, shares = arrays_for(text, dtype, count), []
    for threads in THREAD_COUNTS:
        field = {
            f"loop {i} on {used}": theirs(library, arrays, used)
            for i, library in enumerate(libraries)
            for used in {1, threads}
        }
        field["Lanewise"] = ours(text, arrays, threads)
        times = race(field, count, 5, REST if threads > 1 else 0)
        own = times.pop("Lanewise")
        shares.append(min(times.values()) / own)
    return shares


def compiled_loops() -> str:
    rows, shares = [], []
    for name, text in CHAINS.items():
        for dtype in C_TYPES:
            try:
                libraries = compile_loops(text, dtype)
            except (OSError, subprocess.CalledProcessError) as error:
                print(f"The loops cannot be compiled: {error}", file=sys.stderr)
                return "This needs a C compiler with OpenMP.\n"
            check_bits(text, dtype, libraries[-1])
            by_size = [share_of(text, dtype, libraries, count) for count in SIZES]
            rows.append([name, dtype, *(" / ".join(f"{s:.0%}" for s in cell) for cell in by_size)])
            shares += [share for cell in by_size for share in cell]
    formulas = "".join(f"- {name}: `{text}`\n" for name, text in CHAINS.items())
    threads = " / ".join(map(str, THREAD_COUNTS))
    return (
        f"{formulas}\nShare of the loop's speed, with {threads} threads:\n\n"
        f"{table(['', 'Dtype', *(f'{count:,}' for count in SIZES)], rows)}"
        f"\nMean {mean(shares):.0%}, least {min(shares):.0%}.\n"
    )
