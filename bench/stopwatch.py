"""Timing side by side, and the tables that report it."""

import math
import time
from collections.abc import Callable, Iterable, Mapping

# Does its work the given number of times.
Contender = Callable[[int], object]
Field = dict[str, Contender | None]  # by name; None for one that cannot take part
TURN = 0.001  # seconds, at the least


def repeated(call: Callable[[], object]) -> Contender:
    def run(times: int) -> None:
        for _ in range(times):
            call()

    return run


def seconds(contender: Contender, times: int) -> float:
    start = time.perf_counter()
    contender(times)
    return time.perf_counter() - start


def race(
    contenders: Mapping[str, Contender | None], elements: int, rounds: int = 9, rest: float = 0
) -> dict[str, float]:
    """Nanoseconds per element: the best of several rounds, in which the contenders take turns.

    `rest` seconds before each turn let the last contender's spinning threads go to sleep.
    """
    present = {name: c for name, c in contenders.items() if c is not None}
    times = {}
    for name, contender in present.items():
        contender(1)
        times[name] = 1
        while seconds(contender, times[name]) < TURN:
            times[name] *= 2
    best = dict.fromkeys(present, math.inf)
    for _ in range(rounds):
        for name, contender in present.items():
            if rest:
                time.sleep(rest)
            best[name] = min(best[name], seconds(contender, times[name]) / times[name])
            times[name] = max(times[name], int(TURN / best[name]))  # if a stall cut the count short
    return {name: value * 1e9 / elements for name, value in best.items()}


def mean(values: Iterable[float]) -> float:
    """Geometric."""
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs)) if logs else math.nan


def lead(times: Mapping[str, float], peers: Iterable[str]) -> float:
    """How many times faster Lanewise is than the fastest of the peers."""
    return min((times[p] for p in peers if p in times), default=math.nan) / times["Lanewise"]


def figure(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def ratio(value: float) -> str:
    """In bold where Lanewise loses."""
    if math.isnan(value):
        return "-"
    return (
        f"**{value:.2f}x**" if value < 0.995 else f"{value:.2f}x" if value < 10 else f"{value:.0f}x"
    )


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def verdict(leads: list[float], target: str) -> str:
    return f"\nMean {ratio(mean(leads))}, least {ratio(min(leads))}. Target: {target}.\n"
