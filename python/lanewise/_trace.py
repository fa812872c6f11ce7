"""Tracing: running a function on stand-ins, to record its steps with their dtypes."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arguments import NUMBERS, normalised
from ._libraries import NUMPY, Library, library_of
from ._table import (
    BOOL,
    C64,
    C128,
    F16,
    F32,
    F64,
    I64,
    OPERATIONS,
    U64,
    Operation,
    is_signed,
    part_of,
    range_of,
)
from ._traced import ARRAY, RANK_0, WEAK, Traced


class Step(NamedTuple):
    op: int
    type: int
    wanted: int
    arguments: tuple[int, ...]
    constant: object = None


class Input(NamedTuple):
    name: str
    kind: int
    type: int


def describe(where: str, name: str, x: Any, library: Library) -> Input:
    try:
        kind, dtype = _core.kind_of(library.export(x, library.stream([x])))
    except (TypeError, BufferError, RuntimeError) as error:
        what = f"{type(x).__name__} of dtype {getattr(x, 'dtype', None)}"
        reason = str(error).partition("\n")[0]
        raise TypeError(f"{where}: {name} is a {what}; {reason}") from None
    return Input(name, kind, dtype)


class OtherLibrary(Exception):
    """The function closes over an array of this library, so the trace must start again with it."""


class Trace:
    """The steps of one function on arguments of certain kinds. Input i is the value ~i, and step i
    the value i."""

    program: _core.Program
    outputs: list[Traced]
    used: list[bool]
    most_steps = _core.MOST_STEPS
    is_reusable = True

    def __init__(self, name: str, library: Library) -> None:
        self.name, self.library = name, library
        self.inputs: list[Input] = []
        self.steps: list[Step] = []
        self.types: list[int] = []
        self.captured: list[Any] = []
        self.captures: dict[int, tuple[Any, Traced]] = {}
        self.guards: list[Any] = []
        self.pins: frozenset[int] = frozenset()
        self.wanted: int | None = None  # the dtype of a plain function's out
        self.returns_tuple = self.finished = False
        self.gradients: dict[Any, Any] = {}

    def argument(self, name: str, x: Any, kind: int, dtype: int) -> Traced:
        level = WEAK if type(x) in NUMBERS else RANK_0 if kind & 16 else ARRAY
        traced = Traced(self, ~len(self.inputs), dtype, level, x if level == WEAK else None)
        traced.sources = frozenset([len(self.inputs)] if level == WEAK else [])
        self.inputs.append(Input(name, kind, dtype))
        return traced

    def lift(self, x: Any) -> Traced:
        if isinstance(x, Traced):
            if x.trace is self and not self.finished:
                return x
            if not x.is_weak:
                raise TypeError(
                    f"{self.name}: a traced array was used outside the call that traced it"
                )
            x = x.pinned()
        data = normalised(self.name, "an operand", x, self.library)
        if self.library is NUMPY and library_of(data) is not NUMPY:
            raise OtherLibrary(library_of(data))
        _, kind, dtype = describe(self.name, "an operand", data, self.library)
        if type(data) in NUMBERS or isinstance(data, np.number | np.bool_):
            constant = self.record(Step(_core.CONSTANT, dtype, dtype, (), data), dtype, RANK_0)
            if type(data) in NUMBERS:
                constant.level, constant.value = WEAK, data
            return constant
        if type(data) is not np.ndarray and library_of(data) is NUMPY:
            raise TypeError(
                f"{self.name}: pass the {type(x).__name__} as an argument, instead of closing over "
                "it"
            )
        if id(x) not in self.captures:
            self.captures[id(x)] = (
                x,
                self.argument("an array that it closes over", data, kind, dtype),
            )
            self.captured.append(data)
        return self.captures[id(x)][1]

    def record(self, step: Step, dtype: int, level: int) -> Traced:
        if len(self.steps) >= self.most_steps:
            raise ValueError(
                f"{self.name}: the function is too long; accepted: {self.most_steps} steps"
            )
        self.steps.append(step)
        self.types.append(dtype)
        return Traced(self, len(self.steps) - 1, dtype, level)

    def cast(self, x: Traced, dtype: int) -> Traced:
        level = max(x.level, RANK_0)
        if x.type == dtype:
            return Traced(self, x.index, dtype, level)
        return self.record(Step(_core.CAST, dtype, dtype, (x.index,)), dtype, level)

    def check_cast(self, source: int, target: int) -> None:
        if not self.library.can_cast(source, target):
            raise TypeError(
                f"{self.name}: the result has dtype {self.library.dtype(source)}, which cannot go "
                f"into an output of dtype {self.library.dtype(target)}"
            )

    def emit(self, key: str, dtype: int, *values: Traced, wanted: int | None = None) -> Traced:
        """The operation, on its arguments converted to this dtype."""
        op = OPERATIONS[key]
        result = _core.result_type(self.name, op.number, dtype)
        step = Step(
            op.number, dtype, dtype if wanted is None else wanted, tuple(x.index for x in values)
        )
        return self.record(step, result, max(RANK_0, *(x.level for x in values)))

    def apply(self, op: Operation, operands: Sequence[Any]) -> Traced:
        """The operation, in the dtype that the library would choose."""
        values = [self.lift(x) for x in operands]
        if op.rule == "LOGICAL":
            return self.emit(op.key, BOOL, *values)
        if (
            op.rule == "COMPARE"
            and len(values) == 2
            and (exact := self.compare_integers(op, *values)) is not None
        ):
            return exact
        dtype = self.library.working_type(self, op, values)
        wanted = None
        if (
            self.wanted is not None
            and self.wanted >= F16
            and op.rule == "FLOAT"
            and op.key not in ("Div", "Reciprocal", "Lerp")
        ):
            # As in C, a function has the precision of its output too, and is rounded once into it.
            if self.wanted != dtype and F64 in map(part_of, (dtype, self.wanted)):
                dtype = C128 if dtype >= C64 else F64
            elif self.wanted != dtype:
                dtype = max(dtype, F32)
            wanted = None if op.key in ("Lgamma", "Digamma") else self.wanted
        if self.library.rounds_scalars:
            tested = op.rule == "WHERE"
            values[tested:] = [self.cast(x, dtype) if x.is_weak else x for x in values[tested:]]
        if op.key == "Reciprocal" and dtype < F16:
            return self.emit("DivTrunc", dtype, self.lift(1), *values)
        result = self.emit(op.key, dtype, *values, wanted=wanted)
        if (
            op.key == "Sign" and F16 <= dtype < C64 and self.library.style != 1
        ):  # only PyTorch drops a NaN
            return self.emit("Where", dtype, self.emit("IsNan", dtype, *values), *values, result)
        return result

    def compare_integers(self, op: Operation, a: Traced, b: Traced) -> Traced | None:
        """NumPy compares integers exactly, even where no dtype holds both."""
        if self.library.wraps_integers:
            return None
        compare = getattr(operator, op.key.lower())
        for x, y, order in ((a, b, 1), (b, a, -1)):
            if (
                type(y.value) is int
                and not x.is_weak
                and x.type < F16
                and y.value not in range_of(x.type or I64)
            ):
                return self.emit("Eq" if compare(*(0, y.value)[::order]) else "Ne", x.type, x, x)
            if x.type == U64 and is_signed(y.type) and not x.is_weak and not y.is_weak:
                negative = self.emit("Lt", y.type, y, self.lift(0))
                return self.emit(
                    "Where",
                    BOOL,
                    negative,
                    self.lift(compare(*(0, -1)[::order])),
                    self.emit(op.key, U64, a, b),
                )
        return None

    def type_of(self, value: int) -> int:
        return self.inputs[~value].type if value < 0 else self.types[value]

    def needed_by(self, outputs: Sequence[Traced]) -> set[int]:
        live = {x.index for x in outputs}
        for index in reversed(range(len(self.steps))):
            if index in live:
                live.update(self.steps[index].arguments)
        return live

    def finish(self, outputs: Sequence[Traced], outs: Sequence[Input] = ()) -> None:
        """Makes the program, without the steps that no output needs."""
        live = self.needed_by(outputs)
        kept = sorted(index for index in live if index >= 0)
        places = {~i: i for i in range(len(self.inputs))}
        places.update((index, len(self.inputs) + place) for place, index in enumerate(kept))
        steps = [
            self.steps[i]._replace(arguments=tuple(places[a] for a in self.steps[i].arguments))
            for i in kept
        ]

        self.outputs, self.finished = list(outputs), True
        self.used = [~i in live for i in range(len(self.inputs))]
        terminals: list[tuple[str, int, int, object]] = [
            (x.name, used, x.type, None) for x, used in zip(self.inputs, self.used, strict=True)
        ]
        for i, x in enumerate(outputs):
            terminals.append(
                (outs[i].name, places[x.index], outs[i].type, None)
                if outs
                else ("result", places[x.index], x.type, x.dtype)
            )
        self.program = _core.Program(
            self.name,
            bytes(x.kind for x in (*self.inputs, *outs)),
            len(self.inputs),
            tuple(terminals),
            tuple(steps),
            self.library.style,
            bool(outs),
            self.returns_tuple,
            tuple(self.guards),
            tuple(self.captured),
            self.library.allocate,
            self.library.differentiator(self),
        )

    def is_current(self) -> bool:
        """Whether all that the function read from outside is still what it was."""
        try:
            return all(
                read() is seen
                for read, seen in zip(self.guards[::2], self.guards[1::2], strict=True)
            )
        except (AttributeError, LookupError, ValueError):
            return False
