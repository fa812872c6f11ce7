"""A library's own reductions, scans and norms as steps of a fused function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._along import along_body
from ._along_functions import is_option
from ._arguments import library_of
from ._bodies import Body
from ._core import Fallback
from ._draft import Draft, Drafted, Input
from ._functions import Call
from ._libraries import ARRAY, NUMPY, Library
from ._operators import Operator

EXAMPLE_RANK = 8  # a call that names a later axis is not recorded


class AlongOperator(Operator):
    """The function gets the draft and then the original's arguments, by the same names."""

    def __init__(
        self, original: Callable[..., Any], function: Callable[..., Any] | Body, home: Library
    ) -> None:
        body = function if isinstance(function, Body) else along_body(function)
        super().__init__(original, body, home=home)
        self._takes_options = True
        self._otherwise = Fallback(original, 1)

    def _is_operand(self, x: Any) -> bool:
        return not is_option(x)

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        if not args or library_of(args[0]) is not self._home:
            return self._otherwise(*args, **kwargs)
        if self._home is not NUMPY and list in map(type, (*args, *kwargs.values())):
            return self(*map(_frozen, args), **{name: _frozen(x) for name, x in kwargs.items()})
        return super(Operator, self)._call(*args, **kwargs)

    def _rank_of_examples(self, values: Sequence[Drafted]) -> int:
        return EXAMPLE_RANK

    def _examples(self, library: Library, values: Sequence[Drafted]) -> list[Any]:
        shape = [1] * self._rank_of_examples(values)
        return [
            library.example(x).reshape(shape if x.level == ARRAY else ())
            if x.number is None
            else x.number
            for x in values
        ]

    def _record(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Drafted:
        """The original is tried with no out, whose shape would have to be right."""
        result = super()._record(draft, call, values, ())
        if outs and (outs[0].type != result.type or self._home is not NUMPY):
            raise TypeError("its library may compute in the dtype of its out, or resize it")
        return result


def _frozen(x: Any) -> Any:
    return tuple(x) if type(x) is list else x
