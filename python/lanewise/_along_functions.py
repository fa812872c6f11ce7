"""The package's reductions, scans and norms, and what they take besides plain arrays."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from ._along import ALONG_BODIES, AlongBody
from ._arguments import is_stand_in, takes_over
from ._draft import Draft, Drafted, Input
from ._functions import Builtin, Call
from ._kinds import DASK_ARRAY, kind_of

ARRAYS = ("x", "weight", "bias")  # the parameters that take one
_NOWHERE = 1000  # among the arguments: out is only a keyword

_ABOUT = """
x may be an array of NumPy, PyTorch or any DLPack producer, a Dask array or a list. The result is
`out`, or an array of the same library with the dtype that it would give."""


def is_option(x: Any) -> bool:
    """Numbers are operands, whose values a draft is pinned to. These count by identity."""
    is_dtype = isinstance(x, type | np.dtype) or type(x).__name__ == "dtype"
    return x is None or is_dtype or isinstance(x, str | tuple)


def _is_container(x: Any) -> bool:
    return not is_stand_in(x) and not is_option(x) and takes_over(x)


class AlongFunction(Builtin):
    _body: AlongBody

    def __init__(self, body: AlongBody) -> None:
        super().__init__(body)
        self.__doc__ = f"{body.text}\n{_ABOUT}"
        self._out_place = _NOWHERE

    @property
    def __signature__(self) -> Signature:
        out = Parameter("out", Parameter.KEYWORD_ONLY, default=None)
        return Signature([*self._body.signature.parameters.values(), out])

    def _is_operand(self, x: Any) -> bool:
        return not is_option(x)

    def _plain(self, place: int | str, x: Any) -> Any:
        name = self._name_of(place)
        if name != "out" and type(x) in (list, tuple):
            return np.asanyarray(x) if name in ARRAYS else tuple(x)
        if type(x) is np.bool_ and name not in ARRAYS:
            return bool(x)
        ma = sys.modules.get("numpy.ma")
        if ma is not None and not is_stand_in(x) and ma.isMaskedArray(x):
            raise TypeError(
                f"{self._where}: {name} is a masked array, whose mask would be ignored; use its "
                f"own method, or pass {name}.filled()"
            )
        return x

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        plain = [self._plain(*item) for item in enumerate(args)]
        named = {name: self._plain(name, x) for name, x in kwargs.items()}
        given = (*plain, *named.values())
        if any(a is not b for a, b in zip(given, (*args, *kwargs.values()), strict=True)):
            return self(*plain, **named)
        for x in given:
            forward = getattr(type(x), "_lanewise_forward", None)  # a container's stand-in has this
            if forward is not None:
                return forward(x, self, True, *args, **kwargs)
        if any(map(_is_container, given)):
            return self._call_on_containers(args, kwargs)
        return super()._call(*args, **kwargs)

    def _call_on_containers(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if kwargs.pop("out", None) is not None:
            raise TypeError(f"{self._where}: out goes only with arrays in memory")
        arguments = self._body.bind(self._where, args, kwargs).arguments
        for name, x in arguments.items():
            if is_stand_in(x):
                arguments[name] = np.asarray(x)
            elif _is_container(x) and kind_of(type(x)) is not DASK_ARRAY:
                raise TypeError(
                    f"{self._where}: {name} is a {type(x).__name__}, which has its own rules for "
                    f"axes and missing values; use its own method, or pass {name}.values"
                )
        from ._dask import call_on_dask

        return call_on_dask(self, self._where, arguments)

    def _dress(self, draft: Draft, given: Sequence[Any], result: Any, outs: Sequence[Any]) -> Any:
        if outs and result is not outs[0]:  # which has another byte order
            np.copyto(outs[0], result)
        return outs[0] if outs else result

    def _record(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Drafted:
        draft.wanted = outs[0].type if outs else None
        result: Drafted = call.invoke(lambda *a, **k: self._body.record(draft, *a, **k), values)
        return result


ALONG_FUNCTIONS = {name: AlongFunction(body) for name, body in ALONG_BODIES.items()}
