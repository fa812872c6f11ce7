"""Timing side by side."""

import math
import os
import time
import timeit
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from report import mean, ratio

# Does its work the given number of times.
Contender = Callable[[int], object]
Field = dict[str, Contender | None]  # by name; None for one that cannot take part
TURN = 0.001  # seconds, at the least
REST = 0.015  # seconds for which idle threads may spin


def is_quick() -> bool:
    """Whether the run only shows that the benchmark works, so that one turn is enough."""
    return "LANEWISE_BENCH_QUICK" in os.environ


def repeated(call: Callable[[], object]) -> Contender:
    def run(times: int) -> None:
        for _ in range(times):
            call()

    return run


def statement(text: str, /, **names: Any) -> Contender:
    """The call as written, with no wrapper to time."""
    return timeit.Timer(text, globals=names).timeit


def seconds(contender: Contender, times: int) -> float:
    start = time.perf_counter()
    contender(times)
    return time.perf_counter() - start


def race(
    contenders: Mapping[str, Contender | None], elements: int, rounds: int = 9, rest: float = 0
) -> dict[str, float]:
    """Nanoseconds per element: the best of several rounds, in which the contenders take turns.

    `rest` seconds before each turn let the last contender's spinning threads go to sleep. If the
    turn is short, an untimed one then wakes the next contender's.
    """
    present = {name: c for name, c in contenders.items() if c is not None}
    times, best = {}, {}
    for name, contender in present.items():
        times[name] = 1
        while (taken := seconds(contender, times[name])) < TURN:
            times[name] *= 2
        best[name] = taken / times[name]
    for _ in range(0 if is_quick() else rounds):
        for name, contender in present.items():
            if rest:
                time.sleep(rest)
            if best[name] < rest:
                contender(times[name])
            best[name] = min(best[name], seconds(contender, times[name]) / times[name])
            times[name] = max(times[name], int(TURN / best[name]))  # if a stall cut the count short
    return {name: value * 1e9 / elements for name, value in best.items()}


def lead(times: Mapping[str, float], peers: Iterable[str]) -> float:
    """How many times faster Lanewise is than the fastest of the peers."""
    return min((times[p] for p in peers if p in times), default=math.nan) / times["Lanewise"]


def verdict(leads: list[float], target: str) -> str:
    return f"\nMean {ratio(mean(leads))}, least {ratio(min(leads))}. Target: {target}.\n"
