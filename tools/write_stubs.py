#!/usr/bin/env python3
"""Prints the Python package's type stubs, from the functions of the package as built."""

import inspect

import lanewise

HEAD = '''"""Generated from the operator table by `make docs`."""

from collections.abc import Callable
from typing import Any

from ._accelerate import accelerate as accelerate
from ._core import get_isa as get_isa
from ._core import get_num_threads as get_num_threads
from ._core import set_num_threads as set_num_threads
from ._explain import explain as explain
from ._random import Generator as Generator
from ._topk import topk as topk

__version__: str

def fuse(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function of arrays faster, by running its steps as one pass."""
'''


def stubs() -> str:
    lines, aliases = [HEAD], []
    for name, function in vars(lanewise).items():
        if not isinstance(function, type(lanewise.sin)):
            continue
        if name != function.__name__:
            aliases.append(f"{name} = {function.__name__}")
            continue
        parameters = []
        for p in inspect.signature(function).parameters.values():
            if p.kind is p.KEYWORD_ONLY and "*" not in parameters:
                parameters.append("*")
            parameters.append(f"{p.name}: Any{'' if p.default is p.empty else f' = {p.default!r}'}")
        summary = (function.__doc__ or "").splitlines()[0]
        lines.append(f'def {name}({", ".join(parameters)}) -> Any:\n    """{summary}"""\n')
    return "\n".join([*lines, *aliases, ""])


if __name__ == "__main__":
    print(stubs(), end="")
