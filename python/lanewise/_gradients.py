"""Reverse-mode differentiation of a trace, which gives another trace."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import _core
from ._bodies import f
from ._derivatives import AS_WRITTEN, COMPLEX_RULES, RULES
from ._libraries import ARRAY
from ._table import F32, OPERATIONS, DType
from ._trace import Input, Step, Trace, Traced

KEYS = {op.number: op.key for op in OPERATIONS.values()}


def _widened(trace: Trace, x: Traced, dtype: DType) -> Traced:
    """The 16-bit floats are differentiated in f32, and rounded once at the end."""
    wide = trace.cast(x, dtype if dtype.is_float and not dtype.is_half else F32)
    wide.level = ARRAY
    return wide


def _pull_back(
    trace: Trace, step: Step, g: Traced, y: Traced, arguments: Sequence[Traced]
) -> Sequence[Any]:
    if step.op == _core.CAST:
        return (g,)
    if step.op in (_core.ROUND_DECIMALS, _core.DETACH):
        return (None,)
    key, is_complex = KEYS[step.op], step.type.is_complex
    if step.type.is_half and OPERATIONS[key].rule == "EXACT":
        arguments = [trace.cast(x, step.type) for x in arguments]  # as the step rounded them
    values = [
        x if key == "Where" and not i else _widened(trace, x, step.type)
        for i, x in enumerate(arguments)
    ]
    if y.type.is_half:  # too coarse for a rule, and may have overflowed
        y = trace.emit(key, F32, *values)
    rule = COMPLEX_RULES.get(key, RULES[key]) if is_complex else RULES[key]
    conjugated = is_complex and key not in AS_WRITTEN
    parts = rule(f.conj(g) if conjugated else g, _widened(trace, y, y.type), *values)
    parts = parts if isinstance(parts, tuple) else (parts,)
    return [f.conj(part) for part in parts] if conjugated else parts


def _differentiate(
    forward: Trace, needs: Sequence[bool], given: Sequence[int]
) -> tuple[Trace | None, list[int]]:
    trace = Trace(f"{forward.name}.backward", forward.library)
    trace.returns_tuple = True
    results = [Input("result", 0, y.type) for y in forward.outputs]
    inputs = [*forward.inputs, *results, *(x._replace(name="gradient") for x in results)]
    known = [trace.argument(x._replace(kind=0)) for x in inputs]
    count = len(forward.inputs)

    # The forward steps again; those that no gradient needs are dropped at the end.
    values = {~i: known[i] for i in range(count)}
    saved = {y.index: known[count + i] for i, y in enumerate(forward.outputs)}
    active = {~i for i in range(count) if needs[i]}
    for index, step in enumerate(forward.steps):
        again = step._replace(arguments=tuple(values[a].index for a in step.arguments))
        values[index] = (
            saved[index] if index in saved else trace.record(again, forward.types[index], ARRAY)
        )
        if forward.types[index].is_float and active.intersection(step.arguments):
            active.add(index)

    gradients: dict[int, Traced] = {}

    def add(index: int, part: Traced | None) -> None:
        if part is not None and index in active:
            part = _widened(trace, part, forward.type_of(index))
            gradients[index] = gradients[index] + part if index in gradients else part

    for i in given:
        add(forward.outputs[i].index, known[count + len(results) + i])
    for index, step in reversed(list(enumerate(forward.steps))):
        if index in gradients:
            parts = _pull_back(
                trace, step, gradients[index], values[index], [values[a] for a in step.arguments]
            )
            for argument, part in zip(step.arguments, parts, strict=True):
                add(argument, part)

    served = [i for i in range(count) if ~i in gradients]
    if not served:
        return None, served
    trace.finish([trace.cast(gradients[~i], forward.inputs[i].type) for i in served])
    return trace, served


def backward_trace(
    forward: Trace, needs: tuple[bool, ...], given: tuple[int, ...]
) -> tuple[Trace | None, list[int]]:
    """From the inputs, the results and the results' gradients, of which those in `given` are there,
    to the gradients of the inputs that need one. With it comes the list of the inputs that get
    one."""
    if (needs, given) not in forward.gradients:
        forward.gradients[needs, given] = _differentiate(forward, needs, given)
    found: tuple[Trace | None, list[int]] = forward.gradients[needs, given]
    return found


def needed_for_gradients(forward: Trace, needs: tuple[bool, ...]) -> list[int]:
    """Which of the inputs and then the results any backward trace reads."""
    if needs not in forward.gradients:
        backward, _ = backward_trace(forward, needs, tuple(range(len(forward.outputs))))
        count = len(forward.inputs) + len(forward.outputs)
        forward.gradients[needs] = [i for i in range(count) if backward and backward.used[i]]
    found: list[int] = forward.gradients[needs]
    return found


def out_of_reach(forward: Trace) -> list[int]:
    """The inputs whose every way to a result has been detached."""
    if "out of reach" not in forward.gradients:
        reached = forward.needed_by(forward.outputs, but=_core.DETACH)
        forward.gradients["out of reach"] = [
            i for i in range(len(forward.inputs)) if ~i not in reached
        ]
    found: list[int] = forward.gradients["out of reach"]
    return found
