"""A function that is traced for each kind of call, and then runs as one pass."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import update_wrapper
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from . import _core
from ._arguments import NUMBERS, Ufunc, hand_over, is_data, normalised, takes_over, wrapped
from ._guards import Surroundings
from ._libraries import NUMPY, Library, is_foreign, library_of
from ._trace import Input, OtherLibrary, Trace, describe
from ._traced import Traced

MOST_TRACES = 128


class Call:
    """A call's arguments, with the operands taken out so that others can be put in."""

    def __init__(
        self, args: Sequence[Any], kwargs: dict[str, Any], is_operand: Callable[[Any], bool]
    ) -> None:
        everything: dict[int | str, Any] = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
        self.count, self.order = len(args), list(everything)
        self.options = {place: x for place, x in everything.items() if not is_operand(x)}
        self.places = [place for place in everything if place not in self.options]

    def operands(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
        return [args[place] if isinstance(place, int) else kwargs[place] for place in self.places]

    def masks(self, pins: frozenset[int]) -> tuple[int, int]:
        """A bit for each argument that is an option, and for each that is one of these operands."""
        pinned = {self.places[i] for i in pins}
        return sum(1 << i for i, p in enumerate(self.order) if p in self.options), sum(
            1 << i for i, p in enumerate(self.order) if p in pinned
        )

    def invoke(self, function: Callable[..., Any], operands: Sequence[Any], **more: Any) -> Any:
        everything = {**self.options, **dict(zip(self.places, operands, strict=True))}
        args = [everything[place] for place in range(self.count)]
        return function(
            *args, **{k: x for k, x in everything.items() if isinstance(k, str)}, **more
        )


class Part:
    """A call with its options bound, and with one of its results picked if it has several."""

    def __init__(self, function: Function, call: Call, index: int | None) -> None:
        self.function, self.call, self.index = function, call, index

    def __call__(self, *operands: Any, **more: Any) -> Any:
        result = self.call.invoke(self.function, operands, **more)
        return result if self.index is None else result[self.index]


class Function(_core.Function):
    """The extension runs a call that is like an earlier one. All others come to _call."""

    __name__: str
    _body: Callable[..., Any]

    def __init__(self, body: Callable[..., Any], name: str, parameters: Sequence[str]) -> None:
        self._body, self._where, self._parameters = body, name, parameters
        self._traces: dict[Any, Trace] = {}
        self._pins: list[frozenset[int]] = [frozenset()]

    def _is_operand(self, x: Any) -> bool:
        return x is not None

    def _prepare(self, trace: Trace, outs: Sequence[Input]) -> None:
        """Called before the body is."""

    def _guard(self, trace: Trace, options: dict[str, Any]) -> None:
        """Called after it."""

    def _count_results(self, call: Call, operands: Sequence[Any]) -> int | None:
        """None if there is a single one, and not a tuple."""
        return None

    def _name_of(self, place: int | str) -> str:
        if isinstance(place, str):
            return place
        return self._parameters[place] if place < len(self._parameters) else f"argument {place + 1}"

    def _call(self, /, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if any(type(x) is list for x in args) and not any(isinstance(x, Traced) for x in args):
            return self(
                *(np.asanyarray(x) if type(x) is list else x for x in args), **kwargs, out=out
            )
        everything = (*args, *kwargs.values())
        outs = () if out is None else out if isinstance(out, tuple) else (out,)
        outs = () if all(x is None for x in outs) else outs
        for x in everything:
            if isinstance(x, Traced):
                if outs:
                    raise TypeError(
                        f"{self._where}: out= cannot be used inside a fused function; return the "
                        "value"
                    )
                return self._inline(x.trace, args, kwargs)

        call = Call(args, kwargs, self._is_operand)
        given = call.operands(args, kwargs)
        if any(map(takes_over, (*given, *outs))):
            return self._hand_over(call, given, outs)
        library = self._library_of([*given, *outs])
        if (overridden := library.override(self, args, kwargs, out)) is not NotImplemented:
            return overridden
        operands = [
            normalised(self._where, self._name_of(p), x, library)
            for p, x in zip(call.places, given, strict=True)
        ]
        for x in outs:
            if not (isinstance(x, np.ndarray) or is_foreign(x)) or library_of(x) is not library:
                raise TypeError(
                    f"{self._where}: out is a {type(x).__name__}; accepted: an array of the same "
                    "library as the result"
                )
        targets = [normalised(self._where, "out", x, library) for x in outs]

        trace = self._trace_for(call, operands, targets, library)
        results = trace.library.run(trace, [*operands, *trace.captured], targets)
        if trace.library.is_quick and trace.is_reusable:
            self._remember(trace.program, *call.masks(trace.pins), *args, **kwargs, out=out)
        return self._dress(trace, given, results, outs) if trace.library is NUMPY else results

    def _inline(self, trace: Trace, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self._body(*args, **kwargs)

    def _library_of(self, arrays: Sequence[Any]) -> Library:
        libraries = {library_of(x) for x in arrays} - {NUMPY}
        if len(libraries) > 1:
            names = sorted({type(x).__module__.partition(".")[0] for x in arrays if is_foreign(x)})
            raise TypeError(
                f"{self._where}: the arrays come from both {' and '.join(names)}; convert one with "
                "from_dlpack"
            )
        return libraries.pop() if libraries else NUMPY

    def _hand_over(self, call: Call, operands: Sequence[Any], outs: Sequence[Any]) -> Any:
        """Dask has no ufuncs with several results but its own, so each result is asked for
        alone."""
        count = self._count_results(call, operands)
        if count is None:
            ufunc = Ufunc(self.__name__, Part(self, call, None), len(operands))
            try:
                return hand_over(ufunc, operands, outs)
            except NotImplementedError:
                # pandas pairs a DataFrame with a Series only in its own operators, which it picks
                # by the ufunc's name. All of these but power are exact, and so give our bits.
                if type(self) is Fused or self.__name__ == "power":
                    raise
                ufunc.__name__ = self.__name__
                return hand_over(ufunc, operands, outs)
        parts = (
            Ufunc(self.__name__, Fused(Part(self, call, i)), len(operands)) for i in range(count)
        )
        return tuple(hand_over(part, operands, outs[i : i + 1]) for i, part in enumerate(parts))

    def _dress(self, trace: Trace, given: Sequence[Any], results: Any, outs: Sequence[Any]) -> Any:
        """Gives NumPy's results their subclass or mask, and an out its own byte order."""
        model = getattr(np, self.__name__, None) if type(self) is not Fused else None
        dressed = []
        for i, result in enumerate(results if trace.returns_tuple else [results]):
            out = outs[i] if outs else None
            if outs and result is not out:
                np.copyto(np.asarray(out), result)
            needed = trace.needed_by([trace.outputs[i]])
            sources = [x for place, x in enumerate(given) if ~place in needed]
            # NumPy's own ufunc also masks what is outside its domain.
            ufunc = (
                model
                if isinstance(model, np.ufunc) and model.nin == len(sources)
                else Ufunc(self.__name__, self, len(sources))
            )
            dressed.append(wrapped(ufunc, sources, result if out is None else out, out))
        return tuple(dressed) if trace.returns_tuple else dressed[0]

    def _trace_for(
        self, call: Call, operands: Sequence[Any], outs: Sequence[Any], library: Library
    ) -> Trace:
        inputs = [
            describe(self._where, self._name_of(p), x, library)
            for p, x in zip(call.places, operands, strict=True)
        ]
        targets = [describe(self._where, "out", x, library) for x in outs]
        options = tuple((place, type(x), x) for place, x in call.options.items())
        signature = library, tuple(call.places), tuple(inputs), tuple(targets), options
        try:
            hash(options)
        except TypeError as error:
            raise TypeError(
                f"{self._where}: an argument that is not an array or a number must be hashable: "
                f"{error}"
            ) from None

        def key(pins: frozenset[int]) -> Any:
            return (
                signature,
                pins,
                tuple(repr(x) for i, x in enumerate(operands) if i in pins and type(x) in NUMBERS),
            )

        for pins in self._pins:
            trace = self._traces.get(key(pins))
            if trace is not None and trace.is_current():
                return trace
        try:
            trace = self._trace(call, operands, inputs, targets, library)
        except OtherLibrary as found:
            if outs:
                raise TypeError(
                    f"{self._where}: out is NumPy's, but the function closes over another "
                    "library's array"
                ) from None
            trace = self._trace(call, operands, inputs, targets, found.args[0])
        if not trace.is_reusable:
            return trace
        if trace.pins not in self._pins:
            self._pins = [*self._pins, trace.pins]
        # A new dict, since other threads may be reading the old one.
        self._traces = dict([*self._traces.copy().items(), (key(trace.pins), trace)][-MOST_TRACES:])
        return trace

    def _trace(
        self,
        call: Call,
        operands: Sequence[Any],
        inputs: Sequence[Input],
        outs: Sequence[Input],
        library: Library,
    ) -> Trace:
        trace = Trace(self._where, library)
        self._prepare(trace, outs)
        values = [
            trace.argument(x.name, operand, x.kind, x.type)
            for x, operand in zip(inputs, operands, strict=True)
        ]
        results = call.invoke(lambda *args, **kwargs: self._inline(trace, args, kwargs), values)
        trace.returns_tuple = isinstance(results, tuple | list)
        results = list(results) if trace.returns_tuple else [results]
        if not results or not all(isinstance(x, Traced) or is_data(x) for x in results):
            raise TypeError(f"{self._where} must return an array, or a tuple of arrays")
        outputs = [trace.lift(x) for x in results]
        if outs and len(outs) != len(outputs):
            raise ValueError(
                f"{self._where}: out has {len(outs)} arrays, but there are {len(outputs)} results"
            )
        for x, out in zip(outputs, outs, strict=False):
            trace.check_cast(x.type, out.type)
        self._guard(trace, {self._name_of(place): x for place, x in call.options.items()})
        trace.finish(outputs, outs)
        return trace


class Fused(Function):
    """What lanewise.fuse returns."""

    def __init__(self, body: Callable[..., Any]) -> None:
        if not callable(body):
            raise TypeError(f"lanewise.fuse takes a function, not a {type(body).__name__}")
        self.__name__ = "fused"
        update_wrapper(self, body, updated=())
        code = getattr(body, "__code__", None)
        names = code.co_varnames[isinstance(body, MethodType) : code.co_argcount] if code else ()
        super().__init__(body, self.__name__, names)

    def __repr__(self) -> str:
        return f"<fused function {self.__name__}>"

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """Where this has taken the function's name, pickle could not find the function by it. A
        copy goes instead, which pickle finds through this, and cloudpickle can send whole."""
        body = self._body
        found: object = sys.modules.get(self.__module__)
        for name in getattr(self, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        if found is not self or not isinstance(body, FunctionType):
            return Fused, (body,)
        if self.__module__ != "__main__":
            return body.__qualname__
        if "_copy" not in vars(self):
            self._copy = FunctionType(
                body.__code__, body.__globals__, body.__name__, body.__defaults__, body.__closure__
            )
            self._copy.__kwdefaults__ = body.__kwdefaults__
            self._copy.__qualname__ = f"{body.__qualname__}._copy"
        return Fused, (self._copy,)

    def _is_operand(self, x: Any) -> bool:
        return is_data(x)

    def _guard(self, trace: Trace, options: dict[str, Any]) -> None:
        """An array from outside is read afresh at each call, but what the function made of one
        before a traced value came in, as in `x * (2 * weights)`, is not. Then the trace serves only
        once."""
        outside = Surroundings(self._body, options)
        trace.guards += outside.guards
        made_scalars = {
            id(s.constant) for s in trace.steps if isinstance(s.constant, np.generic)
        } - outside.scalars
        trace.is_reusable = set(map(id, trace.captured)) == outside.arrays and not (
            outside.uses_elements or (outside.arrays and made_scalars)
        )

    def _count_results(self, call: Call, operands: Sequence[Any]) -> int | None:
        """By a trace on stand-ins. A container of several columns has no one dtype to give them."""

        def stand_in(x: Any, otherwise: type) -> Any:
            dtype = getattr(x, "dtype", None)
            dtype = getattr(dtype, "numpy_dtype", dtype)
            dtype = dtype.newbyteorder("=") if isinstance(dtype, np.dtype) else otherwise
            return x if type(x) in NUMBERS else np.empty(0, dtype)

        try:
            trace = self._trace_for(call, [stand_in(x, float) for x in operands], (), NUMPY)
        except TypeError:
            trace = self._trace_for(call, [stand_in(x, int) for x in operands], (), NUMPY)
        return len(trace.outputs) if trace.returns_tuple else None


def fuse(function: Callable[..., Any]) -> Fused:
    """Make a function of arrays run as one pass over memory, with no temporaries.

    The function may use operators and lanewise's functions, and return an array or a tuple of them.
    It is traced once for each combination of dtypes, and again if what it reads from outside
    changes. The fused function takes the same arguments, and `out=`. Its results are those of
    calling each step alone.

        @lanewise.fuse
        def snake(x, a):
            return x + lanewise.sin(a * x) ** 2 / a

    Branching on an array raises TypeError; use `lanewise.where`.
    """
    return Fused(function)
