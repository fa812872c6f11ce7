"""The whole programs in PyTorch, under torch.compile's lanewise back end and its default one."""

import time
from functools import partial

import torch
from report import (
    Comparison,
    Report,
    figure,
    least,
    mean,
    print_header,
    print_row,
    ratio,
    table,
)
from stopwatch import REST, chosen, race, repeated
from workloads import WORKLOADS, assert_close, on_torch
from workloads.timing import Timing

SIZES = {10**5: "10⁵", 10**7: "10⁷"}
BACKENDS = {"Lanewise": "lanewise", "default": "inductor"}
PEERS = ("default", "eager")


def timing_of(name: str, size: int) -> Timing:
    inputs = WORKLOADS[name].inputs(size)
    forms = {
        who: torch.compile(on_torch.program(name), backend=backend, dynamic=False, fullgraph=True)
        for who, backend in BACKENDS.items()
    }
    forms["eager"] = on_torch.program(name)
    calls = {who: partial(form, *on_torch.arguments(inputs)) for who, form in forms.items()}
    expected, first_call = calls["eager"](), {}
    for who in BACKENDS:
        start = time.perf_counter()
        result = calls[who]()
        first_call[who] = time.perf_counter() - start
        assert_close(result, expected)
    field = {who: repeated(call) for who, call in calls.items()}
    return Timing(race(field, size, 9 if size < 10**7 else 3, REST, turn=0.003), first_call)


def measure() -> Report:
    for backend in BACKENDS.values():  # each loads what it loads once in a process
        torch.compile(lambda x: x + 1, backend=backend)(torch.ones(100))
    leads: dict[str, dict[int, dict[str, float]]] = {peer: {} for peer in PEERS}
    first_calls: dict[str, list[float]] = {who: [] for who in BACKENDS}
    print_header("Program", "Elements", "Lanewise, ns", *PEERS, "First call, s", "default's")
    for size, label in SIZES.items():
        for name in chosen(WORKLOADS, 2):
            times, firsts = timing_of(name, size)
            ours = times["Lanewise"]
            for peer in PEERS:
                leads[peer].setdefault(size, {})[f"{name}, {label}"] = times[peer] / ours
            for who, seconds in firsts.items():
                first_calls[who].append(seconds)
            cells = *(ratio(times[peer] / ours) for peer in PEERS), *map(figure, firsts.values())
            print_row(name, label, figure(ours), *cells)

    def cells_of(some: dict[str, float]) -> list[str]:
        return [ratio(mean(some.values())), least(some)]

    rows = [
        [label, *cells_of(leads["default"][size]), *cells_of(leads["eager"][size])]
        for size, label in SIZES.items()
    ]
    ours, theirs = (mean(seconds) for seconds in first_calls.values())
    text = table(["Elements", "Over the default back end", "Least", "Over eager", "Least"], rows)
    text += f"\nA first call takes {figure(ours)} s, and {figure(theirs)} s with the default.\n"
    every = {case: lead for some in leads["default"].values() for case, lead in some.items()}
    work = "The programs in PyTorch, under our back end"
    return Report(text, [Comparison(work, "torch.compile's default", every)])
