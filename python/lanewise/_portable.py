"""A draft as JSON, which a graph can hold and another process can read."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch

from . import _core
from ._draft import MEASURING, Draft, Drafted, Input, Step
from ._libraries import ARRAY, NUMBERS
from ._shapes import INSTRUCTIONS, has_known_shapes, live_steps
from ._table import ALONGS, DTYPE_NAMED, DTYPES, OPERATIONS
from ._torch import TORCH

# The numbers change as the tables grow, so the text has names.
_NUMBERS = {
    **{key: op.number for key, op in OPERATIONS.items()},
    **{name: along.number for name, along in ALONGS.items()},
    **INSTRUCTIONS,
}
_NAMES = {number: name for name, number in _NUMBERS.items()}
_ARITIES = {
    **dict.fromkeys(_NAMES, 1),
    **{op.number: len(op.parameters) for op in OPERATIONS.values()},
    **dict.fromkeys(MEASURING - {_core.COUNT}, 2),
    _core.TAKE_ALONG: 2,
    _core.PUT_ALONG: 3,
    _core.CONSTANT: 0,
}
_INTEGER_KIND, _ = _core.kind_of(1)


def _row(step: Step, dtype: int, arguments: Sequence[int]) -> list[Any]:
    constant = step.constant
    if isinstance(constant, complex):
        constant = [constant.real, constant.imag]
    types = (DTYPES[each].name for each in (step.type, step.wanted, dtype))
    return [_NAMES[step.op], *types, arguments, constant, step.axes]


def written(draft: Draft, inputs: Sequence[Any]) -> tuple[str, list[Any], list[Any]]:
    """The text, and the tensors and symbolic integers that it reads. Numbers go into the text, and
    what is not needed is left out."""
    if not has_known_shapes(draft):
        raise RuntimeError(
            f"{draft.name} cannot be traced, since its forward was not; trace that as well"
        )
    names: list[str] = []
    rows: list[list[Any]] = []
    tensors, integers = [], []
    places: dict[int, int] = {}
    for i, x in enumerate(inputs):
        if not draft.used[i] and i not in draft.measured:
            continue
        if isinstance(x, torch.Tensor):
            places[~i] = ~len(names)
            names.append(draft.inputs[i].type.name)
            tensors.append(x)
        elif isinstance(x, torch.SymInt):
            places[~i] = ~len(names)
            names.append("int")
            integers.append(x)
        else:
            number = x if type(x) in NUMBERS else concrete(x)
            dtype = DTYPES[_core.kind_of(number)[1]]
            places[~i] = len(rows)
            rows.append(_row(Step(_core.CONSTANT, dtype, dtype, (), number), dtype, ()))
    for index, step in live_steps(draft).items():
        places[index] = len(rows)
        rows.append(_row(step, draft.types[index], [places[a] for a in step.arguments]))
    results = [places[y.index] for y in draft.outputs]
    whole = {"name": draft.name, "inputs": names, "steps": rows, "results": results}
    return json.dumps(whole, separators=(",", ":")), tensors, integers


def concrete(number: Any) -> Any:
    """A symbol's value, to which its graph is then held, or that of one of NumPy's scalars."""
    for symbolic, kind in ((torch.SymInt, int), (torch.SymFloat, float), (torch.SymBool, bool)):
        if isinstance(number, symbolic):
            return kind(number)
    return number.item()


def _read(whole: Any) -> Draft:
    draft = Draft(whole["name"], TORCH)
    draft.returns_tuple = True
    values: dict[int, Drafted] = {}
    for i, name in enumerate(whole["inputs"]):
        kind, dtype = (_INTEGER_KIND, "int64") if name == "int" else (0, name)
        values[~i] = draft.argument(Input(f"operand {i + 1}", kind, DTYPE_NAMED[dtype]))
    for i, (name, working, wanted, result, arguments, constant, axes) in enumerate(whole["steps"]):
        if len(arguments) != _ARITIES[_NUMBERS[name]]:
            raise ValueError(f"{name} has {len(arguments)} arguments")
        step = Step(
            _NUMBERS[name],
            DTYPE_NAMED[working],
            DTYPE_NAMED[wanted],
            tuple(values[a].index for a in arguments),
            complex(*constant) if isinstance(constant, list) else constant,
            None if axes is None else tuple(axes),
        )
        values[i] = draft.record(step, DTYPE_NAMED[result], ARRAY)
    draft.finish([values[place] for place in whole["results"]])
    return draft


@lru_cache(1024)
def read(text: str) -> Draft:
    try:
        return _read(json.loads(text))
    except (KeyError, TypeError, ValueError, SystemError) as error:
        raise ValueError(f"lanewise.steps: this version cannot read the draft: {error!r}") from None


def inputs_of(draft: Draft, tensors: Sequence[Any], integers: Sequence[Any]) -> list[Any]:
    """For a draft that was read."""
    is_integer = [x.kind == _INTEGER_KIND for x in draft.inputs]
    if (len(integers), len(tensors)) != (sum(is_integer), len(is_integer) - sum(is_integer)):
        raise ValueError(f"{draft.name}: the operands are not those of the draft")
    sources = iter(tensors), iter(integers)
    return [next(sources[choice]) for choice in is_integer]
