"""What it costs to run a fused function at every call, against the same function plain."""

import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import lanewise
import numpy as np
from package import rounds_and_rest, statement, values
from peers import torch
from report import figure, ratio, table
from stopwatch import race

TEN_STEPS = "((x * 2 + y) * x - y / 3) * (x + 1) + y * y - 0.5"
FUSING = {
    "Ten steps": TEN_STEPS,
    "Six of NumPy's functions": "xp.sqrt(xp.exp(-x * x) + xp.abs(y)) * xp.where(x > y, x, 2.0)",
    "A stencil": "(x[2:] - 2 * x[1:-1] + x[:-2]) * 0.1 + y[1:-1]",
    "Softmax": "(e := xp.exp(x - x.max())) / e.sum()",
    "A step on an outside array": "x * outside + y",
}
NOT_FUSING = ("np.sort(x)", "np.cumsum(x)[::2].max()", "x[y.argsort()]", "x.sum()", "x @ y")


def lead(text: str, size: int, xp: Any = np) -> str:
    x, y, outside = (xp.asarray(values(size, "float64")) for _ in range(3))
    plain: Callable[..., Any] = eval(
        f"lambda x, y: {text}", {"xp": xp, "np": np, "outside": outside}
    )
    field = {
        "fused": statement("f(x, y)", f=lanewise.fuse(plain), x=x, y=y),
        "plain": statement("f(x, y)", f=plain, x=x, y=y),
    }
    times = race(field, size, *rounds_and_rest(size))
    return ratio(times["plain"] / times["fused"])


def seconds_to_interrupt() -> float:
    def slow(x: Any) -> Any:
        for _ in range(300):
            x = lanewise.lgamma(x)
        return x

    x, delay, worst = values(10**8, "float64"), 0.3, 0.0
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    for _ in range(5):
        start = time.perf_counter()
        signal.setitimer(signal.ITIMER_REAL, delay)
        with suppress(KeyboardInterrupt):
            lanewise.fuse(slow)(x)
        worst = max(worst, time.perf_counter() - start - delay)
    signal.signal(signal.SIGALRM, handler)
    return worst


def python_fusing() -> str:
    sizes = (10, 10**3, 10**4, 10**5, 10**7)
    rows = [
        [f"{name}{kind}", *(lead(text, size, xp) for size in sizes)]
        for kind, xp in {"": np, ", on tensors": torch}.items()
        for name, text in FUSING.items()
        if xp
    ]
    rows += [[f"`{text}`", *(lead(text, size) for size in sizes)] for text in NOT_FUSING]
    many = ", ".join(
        f"{lead(f'[x * k + 1 for k in range({count})]', 1000)} with {count:,}"
        for count in (130, 1300, 13000)
    )
    return (
        f"{table(['Elements', *(f'{size:,}' for size in sizes)], rows)}\n"
        f"Many results of 1,000 elements: {many}. "
        f"Ctrl-C was seen within {figure(seconds_to_interrupt())} s.\n"
    )
