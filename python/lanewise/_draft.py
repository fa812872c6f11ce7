"""A draft: the library's steps for operands of certain kinds, with every dtype settled."""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, NamedTuple

from . import _core
from ._libraries import ARRAY, NUMBERS, RANK_0, WEAK, Library, Typed
from ._table import ALONGS, BOOL, DTYPES, I64, OPERATIONS, U64, DType, Operation

Axes = tuple[int, ...] | None  # as the caller numbers them; None for all

# These need only the shape of their last argument.
MEASURING = frozenset(
    [_core.COUNT, _core.RESHAPE_AS, _core.EXPAND_AS, _core.SUM_AS, _core.PUT_ALONG]
    + [_core.UNIFORM, _core.NORMAL]
)
SORTING = frozenset([_core.SORT, _core.ARGSORT])
REDUCING = frozenset(along.number for along in ALONGS.values() if along.reduces)
# The memory order of the arrays before these has no say in that of a result.
RESETTING_ORDER = REDUCING | {
    _core.ROW_MAJOR,
    _core.DROP,
    _core.PLACE_UNITS,
    _core.FLATTEN,
    _core.RESHAPE_AS,
    _core.UNSQUEEZE,
    _core.JOIN,
    _core.ROLL,
    _core.TAKE,
    _core.GATHER,
    _core.REPLACE,
    _core.UNIFORM,
    _core.NORMAL,
}


def sorting_constant(k: int | None, descending: bool) -> int:
    """A sort's step has one number for both."""
    return 2 * (-1 if k is None else k) + descending


def ranks_in(constant: Any) -> int | None:
    """The k of a sort's constant."""
    return None if constant < 0 else constant // 2


class Step(NamedTuple):
    op: int
    type: DType
    wanted: DType
    arguments: tuple[int, ...]
    constant: object = None
    axes: Axes = None

    @property
    def read(self) -> tuple[int, ...]:
        """The arguments whose elements it needs."""
        return self.arguments[:-1] if self.op in MEASURING else self.arguments

    @property
    def is_elementwise(self) -> bool:
        return self.op <= _core.ROW_MAJOR


class Input(NamedTuple):
    name: str
    kind: int
    type: DType

    @property
    def is_lone(self) -> bool:
        """Whether it is known to have no axes."""
        return bool(self.kind & _core.RANK_0) or self.kind >= _core.FIRST_CONSTANT_KIND


def _operator(key: str, swapped: bool = False) -> Callable[..., Drafted]:
    def method(self: Drafted, *others: Any) -> Drafted:
        return self.draft.apply(OPERATIONS[key], (*others, self) if swapped else (self, *others))

    return method


class Drafted(Typed):
    """A value of a draft. Input i has the index ~i, and step i the index i."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, draft: Draft, index: int, dtype: DType, level: int, number: Any = None
    ) -> None:
        super().__init__(dtype, level, number)
        self.draft, self.index = draft, index

    @property
    def dtype(self) -> Any:
        return self.draft.library.dtype(self.type)

    @property
    def real(self) -> Drafted:
        return self.draft.cast(self, self.type.part)

    @property
    def imag(self) -> Drafted:
        return self.draft.apply(OPERATIONS["Imag"], (self,))

    def pinned(self) -> Any:
        """The number itself. The draft then holds only for this value of it."""
        if self.number is None:
            name = self.draft.inputs[~self.index].name if self.index < 0 else "an operand"
            raise TypeError(f"{self.draft.name}: {name} is an array; accepted: a number")
        if self.index < 0:
            self.draft.pins |= {~self.index}
        return self.number

    def __bool__(self) -> bool:
        return bool(self.pinned())

    def __index__(self) -> int:
        return operator.index(self.pinned())

    def __pow__(self, exponent: Any) -> Drafted:
        """As NumPy's and PyTorch's operators do, this turns the simplest powers into cheaper
        steps."""
        simple = {2: "Square", 0.5: "Sqrt", -1: "Reciprocal"}
        if self.type.is_float and type(exponent) in (int, float) and exponent in simple:
            return self.draft.apply(OPERATIONS[simple[exponent]], (self,))
        return self.draft.apply(OPERATIONS["Pow"], (self, exponent))

    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __and__, __or__, __invert__ = map(_operator, ("BitwiseAnd", "BitwiseOr", "BitwiseNot"))
    __neg__, __abs__ = _operator("Neg"), _operator("Abs")
    __lt__, __le__, __gt__, __ge__ = map(_operator, ("Lt", "Le", "Gt", "Ge"))
    __eq__, __ne__ = _operator("Eq"), _operator("Ne")  # type: ignore[assignment]


class Draft:
    program: _core.Program
    outputs: list[Drafted]
    used: list[bool]
    is_elementwise: bool
    measured: list[int]  # the inputs of which only the shape is needed

    def __init__(self, name: str, library: Library) -> None:
        self.name, self.library = name, library
        self.inputs: list[Input] = []
        self.steps: list[Step] = []
        self.types: list[DType] = []
        self.pins: frozenset[int] = frozenset()
        self.wanted: DType | None = None  # the dtype of a function's out
        self.default_dtype: Any = None  # the library's, if the draft depends on it
        self.returns_tuple = False
        self.derived: dict[Any, Any] = {}  # what has been made of it, such as its backwards

    def argument(self, given: Input, x: Any = None) -> Drafted:
        """x is needed only if it is a number."""
        level = RANK_0 if given.kind & _core.RANK_0 else ARRAY
        number = x if isinstance(x, NUMBERS) or hasattr(x, "is_integer") else None
        if type(x) in NUMBERS:
            level = WEAK
        elif number is not None and given.type.is_real and not self.library.rounds_scalars:
            level, number = WEAK, float(x)  # PyTorch takes NumPy's scalars for Python's
        self.inputs.append(given)
        return Drafted(self, -len(self.inputs), given.type, level, number)

    def lift(self, x: Any) -> Drafted:
        """A drafted value as it is, and a Python number as a constant."""
        if isinstance(x, Drafted):
            return x
        if type(x) not in NUMBERS:
            raise TypeError(f"{self.name}: an operand is {x!r}; accepted: an array or a number")
        dtype = DTYPES[_core.kind_of(x)[1]]
        constant = self.record(Step(_core.CONSTANT, dtype, dtype, (), x), dtype, WEAK)
        constant.number = x
        return constant

    def record(self, step: Step, dtype: DType, level: int) -> Drafted:
        self.steps.append(step)
        self.types.append(dtype)
        return Drafted(self, len(self.steps) - 1, dtype, level)

    def cast(self, x: Drafted, dtype: DType) -> Drafted:
        level = max(x.level, RANK_0)
        if x.type == dtype:
            return Drafted(self, x.index, dtype, level)
        return self.record(Step(_core.CAST, dtype, dtype, (x.index,)), dtype, level)

    def check_cast(self, source: DType, target: DType) -> None:
        if not self.library.can_cast(source, target):
            raise TypeError(
                f"{self.name}: the result has dtype {self.library.dtype(source)}, which cannot go "
                f"into an output of dtype {self.library.dtype(target)}"
            )

    def emit(
        self, key: str, dtype: DType, *values: Drafted, wanted: DType | None = None
    ) -> Drafted:
        """The operation, on its arguments converted to this dtype."""
        op = OPERATIONS[key]
        result = DTYPES[_core.result_type(self.name, op.number, dtype)]
        step = Step(
            op.number, dtype, dtype if wanted is None else wanted, tuple(x.index for x in values)
        )
        return self.record(step, result, max(RANK_0, *(x.level for x in values)))

    def ask(self, question: Callable[..., DType], values: Sequence[Drafted], *first: Any) -> DType:
        """The library's answer about these values' dtypes."""
        try:
            dtype = question(*first, values)
        except (TypeError, OverflowError, ValueError) as error:
            kind = next(k for k in (TypeError, OverflowError, ValueError) if isinstance(error, k))
            raise kind(f"{self.name}: {error}") from None
        if dtype.is_float and not any(x.type.is_float and not x.is_weak for x in values):
            self.default_dtype = self.library.default_dtype()
        return dtype

    def apply(self, op: Operation, operands: Sequence[Any]) -> Drafted:
        """The operation, in the dtype that the library would choose."""
        values = [self.lift(x) for x in operands]
        if op.rule == "LOGICAL":
            return self.emit(op.key, BOOL, *values)
        if op.rule == "COMPARE" and len(values) == 2:
            exact = self.compare_integers(op, *values)
            if exact is not None:
                return exact
        dtype, wanted = self.ask(self.library.working_type, values, op), None
        if self.wanted is not None and self.wanted.is_float and op.is_function:
            dtype, wanted = DTYPES[_core.precision_for(dtype, self.wanted)], self.wanted
        if self.library.rounds_scalars:
            tested = op.rule == "WHERE"
            values[tested:] = [self.cast(x, dtype) if x.is_weak else x for x in values[tested:]]
        if op.key == "Reciprocal" and not dtype.is_float:
            return self.emit("DivTrunc", dtype, self.lift(1), *values)
        if op.key == "Sign" and self.library.follows_numpy and dtype.is_real:  # of NaN is NaN
            # In this order the steps can keep the value in registers.
            is_nan = self.emit("IsNan", dtype, *values)
            return self.emit("Where", dtype, is_nan, *values, self.emit("Sign", dtype, *values))
        result = self.emit(op.key, dtype, *values, wanted=wanted)
        if self.library.follows_numpy and dtype.is_real:
            return self.as_in_numpy(op, dtype, values, result)
        return result

    def as_in_numpy(
        self, op: Operation, dtype: DType, values: Sequence[Drafted], result: Drafted
    ) -> Drafted:
        if op.key == "Remainder":  # of zero has the divisor's sign
            zero = self.cast(self.lift(0), dtype)
            signed = self.emit("Mul", dtype, self.emit("Sign", dtype, values[1]), zero)
            return self.emit("Where", dtype, self.emit("Eq", dtype, result, zero), signed, result)
        return result

    def compare_integers(self, op: Operation, a: Drafted, b: Drafted) -> Drafted | None:
        """NumPy compares integers exactly, even where no dtype holds both."""
        if self.library.wraps_integers:
            return None
        compare = getattr(operator, op.key.lower())
        if type(a.number) is int and type(b.number) is int:
            return self.cast(self.lift(compare(a.pinned(), b.pinned())), BOOL)
        for x, y, order in ((a, b, 1), (b, a, -1)):
            if x.is_weak or x.type.is_float:
                continue
            holder = x.type if x.type.is_integer else I64
            if type(y.number) is int and y.number not in holder.values:
                return self.emit("Eq" if compare(*(0, y.number)[::order]) else "Ne", x.type, x, x)
            if x.type == U64 and y.type.is_signed and not y.is_weak:
                negative = self.emit("Lt", y.type, y, self.lift(0))
                otherwise = self.lift(compare(*(0, -1)[::order]))
                return self.emit("Where", BOOL, negative, otherwise, self.emit(op.key, U64, a, b))
        return None

    def type_of(self, index: int) -> DType:
        return self.inputs[~index].type if index < 0 else self.types[index]

    def needed_by(
        self, outputs: Iterable[int], but: Container[int] = (), for_shape: bool = False
    ) -> set[int]:
        """With `but`, other than through steps of those operations."""
        live = set(outputs)
        for index in reversed(range(len(self.steps))):
            step = self.steps[index]
            if index in live and step.op not in but:
                live.update(step.arguments if for_shape else step.read)
        return live

    def sources_of(self, index: int) -> bytes:
        """For each input, whether it has a say in this result's memory order. What a reduction
        leaves follows the reduction's input, if the last step reduces or drops axes."""
        last = self.steps[index] if index >= 0 else None
        roots = [last.arguments[0] if last and last.op == _core.DROP else index]
        if last and (last.op == _core.DROP or last.op in REDUCING):
            reached = [self.steps[i] for i in self.needed_by(roots, but=RESETTING_ORDER) if i >= 0]
            roots += [step.arguments[0] for step in reached if step.op in REDUCING]
        needed = self.needed_by(roots, but=RESETTING_ORDER)
        return bytes(~i in needed for i in range(len(self.inputs)))

    def inline(self, other: Draft, arguments: Sequence[Drafted]) -> list[Drafted]:
        """The other's steps, on these. Gives its outputs."""
        values = {~i: x for i, x in enumerate(arguments)}
        for index, step in enumerate(other.steps):
            again = step._replace(arguments=tuple(values[a].index for a in step.arguments))
            values[index] = self.record(again, other.types[index], ARRAY)
        return [values[y.index] for y in other.outputs]

    def finish(self, outputs: Sequence[Drafted], outs: Sequence[Input] = ()) -> None:
        """Makes the program, without the steps that no output needs. The first outputs go into the
        outs, and the rest are new."""
        for x, out in zip(outputs, outs, strict=False):
            self.check_cast(x.type, out.type)
        self.outputs = [self.cast(x, out.type) for x, out in zip(outputs, outs, strict=False)]
        self.outputs += outputs[len(outs) :]
        indices = [x.index for x in self.outputs]
        read, live = self.needed_by(indices), self.needed_by(indices, for_shape=True)
        kept = sorted(index for index in live if index >= 0)
        places = {~i: i for i in range(len(self.inputs))}
        places.update((index, len(self.inputs) + place) for place, index in enumerate(kept))
        steps = [
            self.steps[i]._replace(arguments=tuple(places[a] for a in self.steps[i].arguments))
            for i in kept
        ]
        self.is_elementwise = all(step.is_elementwise for step in steps)
        self.used = [~i in read for i in range(len(self.inputs))]
        self.measured = [i for i, used in enumerate(self.used) if ~i in live and not used]
        terminals: list[tuple[str, int, int, object, bytes]] = [
            (x.name, _core.MEASURED if i in self.measured else self.used[i], x.type, None, b"")
            for i, x in enumerate(self.inputs)
        ]
        for i, x in enumerate(self.outputs):
            name, dtype = (outs[i].name, None) if i < len(outs) else ("result", x.dtype)
            terminals.append((name, places[x.index], x.type, dtype, self.sources_of(x.index)))
        self.program = _core.Program(
            self.name,
            bytes(x.kind for x in (*self.inputs, *outs)),
            len(self.inputs),
            tuple(terminals),
            tuple(steps),
            self.library,
            len(outs),
            self.returns_tuple,
            self,
            self.default_dtype,
            self.library.differentiator(self),
        )

    def is_current(self) -> bool:
        return self.default_dtype is None or self.default_dtype is self.library.default_dtype()


def draft_of_pass(
    name: str,
    library: Library,
    inputs: Sequence[tuple[int, int]],
    steps: Sequence[tuple[_core.Program, bool, Sequence[int]]],
    outputs: Sequence[tuple[int, int, int]],
) -> Draft:
    """The steps of a fused function as one draft. pass.c describes them."""
    draft = Draft(name, library)
    draft.returns_tuple = True
    values = {
        ~i: draft.argument(Input(f"operand {i + 1}", kind, DTYPES[dtype]))
        for i, (kind, dtype) in enumerate(inputs)
    }
    for i, (program, stops_gradient, places) in enumerate(steps):
        (y,) = draft.inline(program.draft, [values[p] for p in places[: len(program.draft.inputs)]])
        if stops_gradient:
            y = draft.record(Step(_core.DETACH, y.type, y.type, (y.index,)), y.type, ARRAY)
        values[i] = y
    outs = [Input("out", kind, DTYPES[dtype]) for _, kind, dtype in outputs if kind]
    draft.finish([values[place] for place, _, _ in outputs], outs)
    return draft
