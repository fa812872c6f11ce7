"""The programs with nothing but `lanewise.fuse` added."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import lanewise
import numpy as np

from workloads.plain import WORKLOADS


def prepared(name: str, inputs: tuple[Any, ...]) -> Callable[[], Any]:
    return partial(lanewise.fuse(WORKLOADS[name].program), *deepcopy(inputs))


def warm_up() -> None:
    lanewise.fuse(lambda x: x + 1)(np.ones(100_000))
