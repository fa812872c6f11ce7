"""The programs as they stand."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from workloads.plain import WORKLOADS


def prepared(name: str, inputs: tuple[Any, ...]) -> Callable[[], Any]:
    return partial(WORKLOADS[name].program, *deepcopy(inputs))


def warm_up() -> None:
    """NumPy has nothing to load."""
