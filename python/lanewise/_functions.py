"""The package's functions. Each is drafted once for each kind of call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature
from typing import Any, ClassVar

import numpy as np

from . import _activations, _core, _journal  # noqa: F401 - the first adds to BODIES
from ._arguments import (
    Ufunc,
    call_as_ufunc,
    describe,
    has_tensors,
    is_data,
    is_read_by_dynamo,
    is_stand_in,
    library_of,
    masked_where,
    normalised,
    takes_over,
    wrapped,
)
from ._bodies import BODIES, Body
from ._draft import Draft, Drafted, Input
from ._libraries import NUMPY, Library, is_foreign
from ._pandas import are_pandas, call_on_pandas

MOST_DRAFTS = 128

_ABOUT = """
The arguments broadcast. They may be arrays of NumPy, PyTorch or any DLPack producer, lists or
numbers. The result is `out`, or an array of the same library with the dtype and memory order that
it would give."""


class Call:
    """A call's arguments less `out`, with the operands taken out so that others can be put in. The
    rest are options."""

    def __init__(
        self, args: Sequence[Any], kwargs: dict[str, Any], is_operand: Callable[[Any], bool]
    ) -> None:
        everything: dict[int | str, Any] = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
        everything.pop("out", None)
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


class Function(_core.Function):
    """The extension makes a call that is like an earlier one. All others come to _call."""

    def __init__(self, body: Body, where: str) -> None:
        self.__name__, self._body, self._where = body.name, body, where
        self._takes_options = not {"dtype", "approximate"}.isdisjoint(body.parameters)
        self._drafts: dict[Any, Draft] = {}
        self._pins: list[frozenset[int]] = [frozenset()]

    def _is_operand(self, x: Any) -> bool:
        return is_stand_in(x) or is_data(x) if self._takes_options else x is not None

    def _name_of(self, place: int | str) -> str:
        if isinstance(place, str):
            return place
        names = self._body.parameters
        return names[place] if place < len(names) else f"argument {place + 1}"

    def _outs(self, args: Sequence[Any], out: Any) -> Sequence[Any]:
        outs = args[:1] if self._in_place else out if isinstance(out, tuple) else (out,)
        if len(outs) != 1:
            raise ValueError(f"{self._where}: out has {len(outs)} arrays, but there is one result")
        return () if outs[0] is None else outs

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        call, outs = Call(args, kwargs, self._is_operand), self._outs(args, kwargs.get("out"))
        given = call.operands(args, kwargs)
        if any(map(is_stand_in, (*given, *outs))):
            return self._call_on_stand_ins(call, outs, args, kwargs)
        if any(type(x) is list for x in args):
            return self(*(np.asanyarray(x) if type(x) is list else x for x in args), **kwargs)
        if any(map(takes_over, (*given, *outs))):
            return self._hand_over(call, given, outs)
        library = self._library_of([*given, *outs])
        overridden = library.override(self, args, kwargs)
        if overridden is not NotImplemented:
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

        draft = self._draft_for(call, operands, targets, library)
        result = library.run(draft, operands, targets)
        if library.is_quick:
            self._learn(draft.program, *call.masks(draft.pins), *args, **kwargs)
        return self._dress(draft, given, result, outs) if library is NUMPY else result

    def _call_on_stand_ins(
        self, call: Call, outs: Sequence[Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Any:
        """A call that cannot be drafted is made on real arrays, and gives its own error there."""
        given = call.operands(args, kwargs)
        try:
            draft = self._draft_for(call, given, outs, self._library_of([*given, *outs]))
        except (TypeError, ValueError, OverflowError) as error:
            pins: frozenset[int] = getattr(error, "pins", frozenset())
            _journal.write("refusal", str(error).removeprefix(f"{self._where}: "))
            return self._learn(None, *call.masks(pins), *args, **kwargs)
        return self._learn(draft.program, *call.masks(draft.pins), *args, **kwargs)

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
        # What copies a fused function's result into its out does not pickle, but its twin does.
        function = FUNCTIONS["positive"] if self.__name__ == "copy" else self
        if not call.count == len(call.order) == len(operands) == len(self._body.parameters):
            try:
                bound = call.invoke(self._body.signature.bind, operands)
            except TypeError as error:
                raise TypeError(f"{self._where}: {error}") from None
            bound.apply_defaults()
            operands = bound.args
        for x in (*operands, *outs):
            record = getattr(type(x), "_lanewise_call", None)  # a container's stand-in has this
            if record is not None:
                return record(x, function, operands, outs)
        if not outs and are_pandas(operands):
            return call_on_pandas(function, operands)
        return call_as_ufunc(function, operands, outs)

    def _dress(self, draft: Draft, given: Sequence[Any], result: Any, outs: Sequence[Any]) -> Any:
        """Gives NumPy's result its subclass or mask, and an out its own byte order."""
        out = outs[0] if outs else None
        if outs and result is not out:
            np.copyto(np.asarray(out), result)
        sources: Sequence[Any] = [x for x, used in zip(given, draft.used, strict=True) if used]
        if self.__name__ == "where":
            named = {place.name: x for place, x in zip(draft.inputs, given, strict=True)}
            in_order = [named[name] for name in self._body.parameters]
            sources, result = masked_where(self, in_order, result, out)
        # NumPy's own ufunc also masks what is outside its domain.
        ufunc = getattr(np, self.__name__, None)
        if not isinstance(ufunc, np.ufunc) or ufunc.nin != len(sources):
            ufunc = Ufunc(self.__name__, self, len(sources))
        return wrapped(ufunc, sources, result if out is None else out, out)

    def _draft_for(
        self, call: Call, operands: Sequence[Any], outs: Sequence[Any], library: Library
    ) -> Draft:
        inputs = [
            describe(self._where, self._name_of(p), x, library)
            for p, x in zip(call.places, operands, strict=True)
        ]
        targets = [describe(self._where, "out", x, library) for x in outs]
        options = tuple((place, type(x), repr(x)) for place, x in call.options.items())
        signature = library, tuple(call.places), tuple(inputs), tuple(targets), options

        def key(pins: frozenset[int]) -> Any:
            pinned = (x for i, x in enumerate(operands) if i in pins and not is_stand_in(x))
            return signature, pins, tuple(map(repr, pinned))

        for pins in self._pins:
            draft = self._drafts.get(key(pins))
            if draft is not None and draft.is_current():
                return draft
        draft = Draft(self._where, library)
        values = [
            draft.argument(x, None if is_stand_in(operand) else operand)
            for x, operand in zip(inputs, operands, strict=True)
        ]
        try:
            with library.untraced():
                draft.finish(self._record_all(draft, call, values, targets), targets)
        except Exception as error:
            vars(error)["pins"] = draft.pins  # the refusal may hold only for their values
            raise
        if draft.pins not in self._pins:
            self._pins = [*self._pins, draft.pins]
        # A new dict, since other threads may be reading the old one.
        self._drafts = dict([*self._drafts.copy().items(), (key(draft.pins), draft)][-MOST_DRAFTS:])
        return draft

    def _record_all(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Sequence[Drafted]:
        return [self._record(draft, call, values, outs)]

    def _record(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Drafted:
        result: Drafted = call.invoke(lambda *a, **k: self._body.record(draft, *a, **k), values)
        return result


class Builtin(Function):
    """One of lanewise's own functions."""

    _trace: ClassVar[Callable[..., Any]]  # from _dynamo.py, once torch.compile is in use
    _returns_tuple = False

    def __init__(self, body: Body) -> None:
        super().__init__(body, f"lanewise.{body.name}")
        self.__qualname__, self.__module__ = body.name, "lanewise"
        self.__doc__ = f"{body.text}\n{_ABOUT}"
        self._out_place = len(body.parameters)

    @property
    def __signature__(self) -> Signature:
        out = Parameter("out", Parameter.POSITIONAL_OR_KEYWORD, default=None)
        return Signature([*self._body.signature.parameters.values(), out])

    def __repr__(self) -> str:
        return f"<lanewise function {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """For Dynamo to read. The interpreter calls the extension directly."""
        if is_read_by_dynamo(args, kwargs) and has_tensors(args, kwargs):
            return self._trace(args, kwargs)
        return super().__call__(*args, **kwargs)

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) == self._out_place + 1 and "out" not in kwargs:
            return self(*args[:-1], out=args[-1], **kwargs)
        return super()._call(*args, **kwargs)

    def _record(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Drafted:
        draft.wanted = outs[0].type if outs and self._body.op else None
        return super()._record(draft, call, values, outs)


_BY_MAIN_NAME = {name: Builtin(body) for name, body in BODIES.items() if name == body.name}
FUNCTIONS = {name: _BY_MAIN_NAME[body.name] for name, body in BODIES.items()}
