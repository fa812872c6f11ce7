"""Checks and times a program in each contender's form."""

import importlib
import sys
import time
from collections.abc import Iterable
from types import ModuleType
from typing import NamedTuple

from report import figure, ratio
from stopwatch import REST, Field, race, repeated

from workloads.plain import WORKLOADS
from workloads.workload import assert_close

# Each module has `prepared(name, inputs)`, which gives the call to time, on its own copy of the
# inputs; and `warm_up()`, which makes it load what it loads once in a process.
FORMS = {
    "Lanewise": "on_lanewise",
    "NumPy": "on_numpy",
    "numexpr": "on_numexpr",
    "numba": "on_numba",
    "JAX": "on_jax",
    "torch.compile": "on_torch",
}
PEERS = tuple(FORMS)[1:]


class Timing(NamedTuple):
    """By contender."""

    per_element: dict[str, float]  # nanoseconds
    first_call: dict[str, float]  # milliseconds


def forms_of(peers: Iterable[str]) -> dict[str, ModuleType]:
    """Ours, and those of the peers that are installed."""
    found = {}
    for who in ("Lanewise", *peers):
        try:
            form = importlib.import_module(f"workloads.{FORMS[who]}")
            form.warm_up()
            found[who] = form
        except Exception as error:  # torch.compile also needs a C++ compiler
            if who == "Lanewise":
                raise
            print(f"{who} cannot be had: {error}", file=sys.stderr)
    return found


def timing_of(name: str, size: int, forms: dict[str, ModuleType]) -> Timing:
    """A peer that fails or disagrees with NumPy is left out. If Lanewise does, that is an error."""
    inputs = WORKLOADS[name].inputs(size)
    calls = {who: call for who, form in forms.items() if (call := form.prepared(name, inputs))}
    expected = WORKLOADS[name].program(*inputs)
    field: Field = {}
    first_call = {}
    for who, call in calls.items():
        try:
            start = time.perf_counter()
            result = call()
            taken = time.perf_counter() - start
            assert_close(result, expected)
        except Exception as error:  # a compiler fails in many ways
            if who == "Lanewise":
                raise
            print(f"{who} is left out of {name} on {size:,}: {error}", file=sys.stderr)
            continue
        field[who], first_call[who] = repeated(call), taken * 1000
    return Timing(race(field, size, 9 if size < 10**7 else 3, REST, turn=0.003), first_call)


def described(name: str, size: int, times: dict[str, float]) -> str:
    ours = times["Lanewise"]
    leads = (f"  {who} {ratio(times[who] / ours):9}" for who in PEERS if who in times)
    return f"{name:18} {size:>10,} {figure(ours):>6} ns{''.join(leads)}"


def print_times(names: list[str], sizes: list[int], peers: list[str]) -> None:
    forms = forms_of(peers)
    for size in sizes:
        for name in names:
            print(described(name, size, timing_of(name, size, forms).per_element), flush=True)
