"""A library's own reductions, scans and norms as steps of a fused function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._along import ALONG_BODIES, along_body
from ._along_functions import is_option
from ._arguments import library_of
from ._core import Fallback
from ._draft import Draft, Drafted, Input
from ._functions import Call
from ._libraries import ARRAY, NUMPY, Library
from ._operators import Operator

EXAMPLE_RANK = 8  # a call that names a later axis is not recorded


class AlongOperator(Operator):
    """The function gets the draft and then the original's arguments, by the same names."""

    def __init__(
        self, original: Callable[..., Any], function: Callable[..., Any], home: Library
    ) -> None:
        super().__init__(original, along_body(function), home=home)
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


def _norm(draft: Draft, x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Any:
    if ord is not None and (axis is None or isinstance(axis, tuple)):
        raise TypeError("it may be a matrix's norm")
    if isinstance(axis, tuple) and len(axis) > 2:
        raise TypeError("its library refuses these arguments")
    order = 2 if ord is None else ord
    return ALONG_BODIES["vector_norm"].function(draft, x, axis, ord=order, keepdims=keepdims)


_METHODS = "sum mean prod max min argmax argmin any all var std cumsum cumprod".split()


def numpy_operators(home: Any) -> dict[str, AlongOperator]:
    """For the functions of the module, or the methods of the class, by name."""
    return {
        name: AlongOperator(getattr(home, name), ALONG_BODIES[ours].function, NUMPY)
        for name, ours in {**{n: n for n in _METHODS}, "amax": "max", "amin": "min"}.items()
        if hasattr(home, name)
    }


def numpy_handlers() -> dict[Any, AlongOperator]:
    operators = [
        *numpy_operators(np).values(),
        AlongOperator(np.linalg.norm, _norm, NUMPY),
        AlongOperator(np.linalg.vector_norm, ALONG_BODIES["vector_norm"].function, NUMPY),
    ]
    return {operator._original: operator for operator in operators}
