"""Differentiation of a draft, which gives another draft."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from . import _core
from ._along import emit, rearranged
from ._along_derivatives import ALONG_RULES, Rows
from ._bodies import f
from ._derivatives import AS_WRITTEN, COMPLEX_RULES, RULES
from ._draft import Draft, Drafted, Input, Step
from ._libraries import ARRAY
from ._table import ALONGS, F32, I64, OPERATIONS, DType

KEYS = {op.number: op.key for op in OPERATIONS.values()}
ALONG_NAMES = {along.number: along.name for along in ALONGS.values()}


def _widened(draft: Draft, x: Drafted, dtype: DType) -> Drafted:
    """The 16-bit floats are differentiated in f32, and rounded once at the end."""
    wide = draft.cast(x, dtype if dtype.is_float and not dtype.is_half else F32)
    wide.level = ARRAY
    return wide


def _shaped(op: int, x: Drafted, model: Drafted) -> Drafted:
    return x.draft.record(Step(op, x.type, x.type, (x.index, model.index)), x.type, ARRAY)


def _pull_back_along(
    draft: Draft, step: Step, g: Drafted, y: Drafted, x: Drafted
) -> Drafted | None:
    """For a step that is not elementwise. g has just the shape of y, and the answer that of x."""
    if step.op == _core.FLIP:
        return rearranged(_core.FLIP, g, step.axes)
    if step.op not in ALONG_NAMES:
        opposite = {_core.SUM_AS: _core.EXPAND_AS, _core.EXPAND_AS: _core.SUM_AS}
        return _shaped(opposite.get(step.op, _core.RESHAPE_AS), g, x)
    name, rows = ALONG_NAMES[step.op], Rows(step)
    x = _widened(draft, x, x.type)
    if y.type.is_half:
        y = emit(name, x, step.axes, x.type.part, rows.parameter)
    part = ALONG_RULES[name](rows, g, _widened(draft, y, y.type), x)
    return None if part is None else _shaped(_core.EXPAND_AS, part, x)


def _pull_back_in_order(draft: Draft, step: Step, g: Drafted, arguments: list[Drafted]) -> Drafted:
    """For a step that moves elements along an axis, by the indices of a sort. None comes twice."""
    x = arguments[0]
    if step.op == _core.SORT:
        finding = step._replace(op=_core.ARGSORT, wanted=I64, arguments=(x.index,))
        indices = draft.record(finding, I64, ARRAY)
    else:
        indices = arguments[1]
    if step.op == _core.PUT_ALONG:
        op, places = _core.TAKE_ALONG, [g.index, indices.index]
    else:
        op, places = _core.PUT_ALONG, [g.index, indices.index, x.index]
    return draft.record(Step(op, g.type, g.type, tuple(places), None, step.axes), g.type, ARRAY)


def _pull_back(
    draft: Draft, step: Step, g: Drafted, y: Drafted, arguments: Sequence[Drafted]
) -> Sequence[Any]:
    if step.op in (_core.CAST, _core.ROW_MAJOR):
        return (g,)
    if step.op in (_core.ROUND_DECIMALS, _core.DETACH):
        return (None,)
    key, is_complex = KEYS[step.op], step.type.is_complex
    if step.type.is_half and OPERATIONS[key].rule == "EXACT":
        arguments = [draft.cast(x, step.type) for x in arguments]  # as the step rounded them
    values = [
        x if key == "Where" and not i else _widened(draft, x, step.type)
        for i, x in enumerate(arguments)
    ]
    if y.type.is_half:  # too coarse for a rule, and may have overflowed
        y = draft.emit(key, F32, *values)
    rule = COMPLEX_RULES.get(key, RULES[key]) if is_complex else RULES[key]
    conjugated = is_complex and key not in AS_WRITTEN
    parts = rule(f.conj(g) if conjugated else g, _widened(draft, y, y.type), *values)
    parts = parts if isinstance(parts, tuple) else (parts,)
    return [f.conj(part) for part in parts] if conjugated else parts


def _summed(parts: dict[int, Drafted], x: Drafted) -> Drafted:
    """The whole gradient of x, in x's shape."""
    return reduce(operator.add, (_shaped(_core.SUM_AS, part, x) for part in parts.values()))


def _is_only_array(forward: Draft, place: int) -> bool:
    """Whether nothing can have broadcast this input."""
    others = (x for i, x in enumerate(forward.inputs) if i != place and forward.used[i])
    return forward.is_elementwise and all(x.is_lone for x in others)


def _softmax_under(forward: Draft, index: int) -> int:
    """The softmax that this result only lays out row-major, if any. It then needs no input."""
    if index < 0 or forward.steps[index].op != _core.ROW_MAJOR:
        return index
    (inner,) = set(forward.steps[index].arguments)
    is_softmax = inner >= 0 and forward.steps[inner].op == ALONGS["softmax"].number
    return inner if is_softmax else index


def _differentiate(
    forward: Draft, needs: Sequence[bool], given: Sequence[int]
) -> tuple[Draft | None, list[int]]:
    draft = Draft(f"{forward.name}.backward", forward.library)
    draft.returns_tuple = True
    results = [Input("result", 0, y.type) for y in forward.outputs]
    inputs = [*forward.inputs, *results, *(x._replace(name="gradient") for x in results)]
    known = [draft.argument(x._replace(kind=0)) for x in inputs]
    count = len(forward.inputs)

    # The forward steps again; those that no gradient needs are dropped at the end.
    values = {~i: known[i] for i in range(count)}
    saved = {y.index: known[count + i] for i, y in enumerate(forward.outputs)}
    for index, result in list(saved.items()):
        saved[_softmax_under(forward, index)] = result
    active = {~i for i in range(count) if needs[i]}
    for index, step in enumerate(forward.steps):
        again = step._replace(arguments=tuple(values[a].index for a in step.arguments))
        values[index] = (
            saved[index] if index in saved else draft.record(again, forward.types[index], ARRAY)
        )
        if forward.types[index].is_float and active.intersection(step.read):
            active.add(index)

    # A broadcast value's gradient is summed as late as it can be. Until then it is in parts, each
    # with the shape of the value whose index is its key.
    gradients: dict[int, dict[int, Drafted]] = {}

    def add(index: int, key: int, part: Drafted | None) -> None:
        if part is not None and index in active:
            part = _widened(draft, part, forward.type_of(index))
            parts = gradients.setdefault(index, {})
            parts[key] = parts[key] + part if key in parts else part

    for i in given:
        add(forward.outputs[i].index, forward.outputs[i].index, known[count + len(results) + i])
    for index, step in reversed(list(enumerate(forward.steps))):
        if index not in gradients:
            continue
        parts, y, first = gradients[index], values[index], step.arguments[0]
        if step.op in (_core.SORT, _core.TAKE_ALONG, _core.PUT_ALONG):
            arguments = [values[a] for a in step.arguments]
            add(first, first, _pull_back_in_order(draft, step, _summed(parts, y), arguments))
            continue
        if not step.is_elementwise:
            add(first, first, _pull_back_along(draft, step, _summed(parts, y), y, values[first]))
            continue
        ((key, g),) = parts.items() if len(parts) == 1 else [(index, _summed(parts, y))]
        pulled = _pull_back(draft, step, g, y, [values[a] for a in step.arguments])
        for argument, part in zip(step.arguments, pulled, strict=True):
            add(argument, key, part)

    served = [i for i in range(count) if ~i in gradients]
    if not served:
        return None, served
    totals = []
    for i in served:
        parts = gradients[~i]
        as_it_is = len(parts) == 1 and (~i in parts or _is_only_array(forward, i))
        total = next(iter(parts.values())) if as_it_is else _summed(parts, values[~i])
        totals.append(draft.cast(total, forward.inputs[i].type))
    draft.finish(totals)
    return draft, served


def backward_draft(
    forward: Draft, needs: tuple[bool, ...], given: tuple[int, ...]
) -> tuple[Draft | None, list[int]]:
    """From the inputs, the results and the results' gradients, of which those in `given` are there,
    to the gradients of the inputs that need one. With it comes the list of the inputs that get
    one."""
    key = needs, given
    if key not in forward.derived:
        forward.derived[key] = _differentiate(forward, *key)
    found: tuple[Draft | None, list[int]] = forward.derived[key]
    return found


def tangent_draft(
    forward: Draft, moving: tuple[bool, ...]
) -> tuple[Draft | None, list[int], list[int]]:
    """Forward mode. The backward draft is linear in the results' gradients, and its own backward
    for those is its transpose. With that come the inputs whose tangents it takes, and the results
    whose tangents it gives."""
    count, results = len(forward.inputs), len(forward.outputs)
    backward, taken = backward_draft(forward, moving, tuple(range(results)))
    if backward is None:
        return None, [], []
    needs = (False,) * (count + results) + tuple(y.type.is_float for y in forward.outputs)
    transpose, served = backward_draft(backward, needs, tuple(range(len(taken))))
    return transpose, taken, [i - count - results for i in served]


def needed_for_gradients(forward: Draft, needs: tuple[bool, ...]) -> tuple[list[int], list[int]]:
    """Which of the inputs and then the results any backward draft reads, and of which others it
    may need the shapes."""
    if needs not in forward.derived:
        backward, _ = backward_draft(forward, needs, tuple(range(len(forward.outputs))))
        count = len(forward.inputs) + len(forward.outputs)
        read = [i for i in range(count) if backward and backward.used[i]]
        measured = backward.measured if backward else []
        forward.derived[needs] = read, measured
    found: tuple[list[int], list[int]] = forward.derived[needs]
    return found


def out_of_reach(forward: Draft) -> list[int]:
    """The inputs whose every way to a result has been detached."""
    if "out of reach" not in forward.derived:
        reached = forward.needed_by((y.index for y in forward.outputs), but=[_core.DETACH])
        forward.derived["out of reach"] = [
            i for i in range(len(forward.inputs)) if ~i not in reached
        ]
    found: list[int] = forward.derived["out of reach"]
    return found
