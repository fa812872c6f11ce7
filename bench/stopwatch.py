"""Timing side by side."""

import os
import time
import timeit
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

# Does its work the given number of times.
Contender = Callable[[int], object]
Field = dict[str, Contender | None]  # by name; None for one that cannot take part
Case = TypeVar("Case")
REST = 0.015  # seconds for which idle threads may spin
QUICK = "LANEWISE_BENCH_QUICK"


def is_quick() -> bool:
    """Whether the run only shows that the benchmark works, so that one turn is enough."""
    return QUICK in os.environ


def chosen(cases: Iterable[Case], few: int = 3) -> list[Case]:
    """All of them; or in a quick run a few, from the first to the last."""
    every = list(cases)
    if not is_quick() or len(every) <= few:
        return every
    return [every[i * (len(every) - 1) // (few - 1)] for i in range(few)]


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
    contenders: Mapping[str, Contender | None],
    elements: int,
    rounds: int = 9,
    rest: float = 0,
    turn: float = 0.001,
) -> dict[str, float]:
    """Nanoseconds per element: the best of several rounds, in which the contenders take turns.

    A turn lasts `turn` seconds at the least. `rest` seconds before it let the last contender's
    spinning threads go to sleep. If it is short, an untimed one then wakes the next contender's.
    """
    present = {name: c for name, c in contenders.items() if c is not None}
    times, best = {}, {}
    for name, contender in present.items():
        times[name] = 1
        while (taken := seconds(contender, times[name])) < turn:
            times[name] *= 2
        best[name] = taken / times[name]
    for _ in range(0 if is_quick() else rounds):
        for name, contender in present.items():
            if rest:
                time.sleep(rest)
            if best[name] < rest:
                contender(times[name])
            best[name] = min(best[name], seconds(contender, times[name]) / times[name])
            times[name] = max(times[name], int(turn / best[name]))  # if a stall cut the count short
    return {name: value * 1e9 / elements for name, value in best.items()}


def lead(times: Mapping[str, float], peers: Iterable[str]) -> float | None:
    """How many times faster Lanewise is than the fastest of the peers, if any took part."""
    theirs = [times[peer] for peer in peers if peer in times]
    return min(theirs) / times["Lanewise"] if theirs else None
