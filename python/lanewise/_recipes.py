"""What NumPy's and SciPy's functions do when they are given a stand-in. Each name has a recipe of
one of four sorts, and its handler is made at its first use.

  formula      for a ufunc: gets drafted values, in the dtypes of the loop that NumPy would run
  elementwise  for another function: gets the draft and then the function's own arguments
  along        the same, for a function along axes
  rewrite      gets the stand-ins themselves, and so their shapes, and calls other functions on them

The first three become one step, which is drafted once for each kind of call, after the library's
own function has accepted such a call and given the same dtype. A recipe refuses a call by raising a
TypeError that says why. The library then takes the call, and gives its own result or error.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from . import _core, _journal
from ._along import along_body
from ._along_operators import AlongOperator
from ._bodies import BODIES, Body
from ._core import MAY_WRITE, ONLY_READS, Fallback
from ._draft import Draft, Drafted, Input
from ._functions import Call
from ._libraries import ARRAY, NUMPY
from ._operators import Operator, refuse_what_may_differ
from ._table import F32, DType

Function = Callable[..., Any]

_MODULES = {"np": "numpy", "linalg": "numpy.linalg", "special": "scipy.special"}

# By names such as "np.sum", "np.add.reduce", "special.erf" and "ndarray.copy".
MAKERS: dict[str, Callable[[Any], Function]] = {}  # each makes a handler for the original
FORMULAS: dict[str, tuple[Function, DType]] = {}  # with the narrowest float that each works in


def define(names: str, make: Callable[[Any], Function]) -> None:
    MAKERS.update(dict.fromkeys(names.split(), make))


def _sort(make: Callable[..., Function]) -> Callable[..., Callable[[Function], Function]]:
    """The decorator for a sort of recipe."""

    def for_names(names: str, **options: Any) -> Callable[[Function], Function]:
        def decorate(recipe: Function) -> Function:
            define(names, lambda original: make(original, recipe, **options))
            return recipe

        return decorate

    return for_names


def formula(names: str, narrowest: DType = F32) -> Callable[[Function], Function]:
    def decorate(recipe: Function) -> Function:
        FORMULAS.update(dict.fromkeys(names.split(), (recipe, narrowest)))
        return recipe

    return decorate


class _Elementwise(Operator):
    def _record(
        self, draft: Draft, call: Call, values: Sequence[Drafted], outs: Sequence[Input]
    ) -> Drafted:
        if not values or values[0].level != ARRAY:  # of a step with no axes comes a scalar
            raise TypeError("its first argument has no axes")
        return super()._record(draft, call, values, outs)


def _as_one_step(original: Function, recipe: Function) -> Function:
    body = along_body(recipe)._replace(name=original.__name__)
    handler = _Elementwise(original, body, home=NUMPY)
    handler._takes_options = True
    return handler


class _Along(AlongOperator):
    """It learns no call with `where`, since the shape of that must be checked at each."""

    _masked: AlongOperator | None = None

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        if "where" not in kwargs:
            return super()._call(*args, **kwargs)
        if not args or not broadcasts_to(kwargs["where"], args[0]):
            return self._otherwise(*args, **kwargs)
        if self._masked is None:
            self._masked = AlongOperator(self._original, self._body, NUMPY)
        return self._masked(*args, **kwargs)


def broadcasts_to(x: Any, model: Any) -> bool:
    shape, whole = getattr(x, "shape", ()), getattr(model, "shape", ())
    pairs = zip(shape[::-1], whole[::-1], strict=False)
    return len(shape) <= len(whole) and all(length in (1, full) for length, full in pairs)


def _as_step_along_axes(original: Function, recipe: Function) -> Function:
    owner = getattr(original, "__self__", None)
    name = (f"{owner.__name__}." if isinstance(owner, np.ufunc) else "") + original.__name__
    return _Along(original, along_body(recipe)._replace(name=name), NUMPY)


def rewriting(original: Function, recipe: Function, most_arrays: int = MAY_WRITE) -> Function:
    """A recipe must change no array until nothing more can fail. most_arrays is Fallback's."""
    otherwise = Fallback(original, most_arrays)

    def handler(*args: Any, **kwargs: Any) -> Any:
        try:
            if _core.numpy_raises():  # and a recipe's steps are not just those of the original
                raise TypeError("np.errstate is set to raise")
            return recipe(*args, **kwargs)
        except (TypeError, ValueError, OverflowError, IndexError) as error:
            _journal.write("refusal", str(error))
        return otherwise(*args, **kwargs)

    return handler


elementwise, along, rewrite = map(_sort, (_as_one_step, _as_step_along_axes, rewriting))


def as_array(x: Any) -> Any:
    """For a rewrite: what np.asarray gives, except that a stand-in stays one."""
    if type(x) is NUMPY.stand_in_type or type(x) is np.ndarray:
        return x
    if isinstance(x, int | float | complex | np.generic | list | tuple | range):
        return np.asarray(x)
    raise TypeError(f"an argument is a {type(x).__name__}")


def check_row_major(*arrays: Any) -> None:
    """For a function whose result is row-major in any case. A step's follows its arguments."""
    if not all(x.ndim < 2 or _core.lies_row_major(x) for x in arrays):
        raise TypeError("an argument is not row-major")


def _public_name(function: Any) -> str | None:
    name = getattr(function, "__name__", "")
    for prefix, module in _MODULES.items():
        if getattr(sys.modules.get(module), "__dict__", {}).get(name) is function:
            return f"{prefix}.{name}"
    return None


def _in_loop(
    draft: Draft, ufunc: np.ufunc, operands: Sequence[Any], dtype: Any = None
) -> tuple[list[Drafted], DType]:
    """The operands in the dtypes of the loop that NumPy would choose, and its result's dtype."""
    values = [draft.lift(x) for x in operands]
    given = [type(x.number) if x.is_weak and x.type.name != "bool" else x.dtype for x in values]
    signature = *[None] * len(values), None if dtype is None else np.dtype(dtype)
    loop = ufunc.resolve_dtypes((*given, None), signature=signature, casting="unsafe")
    *types, result = map(NUMPY.type_of, loop)
    if any(x.type.is_float and not to.is_float for x, to in zip(values, types, strict=True)):
        raise TypeError("it casts floats to integers")
    return list(map(draft.cast, values, types)), result


def body_for(ufunc: Any) -> Body | None:
    """None if the ufunc is no step."""
    name = _public_name(ufunc)
    if name is None or not isinstance(ufunc, np.ufunc) or ufunc.nout != 1:
        return None
    if name not in FORMULAS:
        return BODIES.get(ufunc.__name__) if name.startswith("np.") else None
    recipe, narrowest = FORMULAS[name]

    def function(draft: Draft, *operands: Any) -> Drafted:
        values, result = _in_loop(draft, ufunc, operands)
        if result.is_complex and name.startswith("special."):
            raise TypeError("Lanewise has it only for real numbers")
        if result.is_real and result.size < narrowest.size:
            values = [draft.cast(x, narrowest) for x in values]
        return draft.cast(recipe(*values), result)

    return Body(ufunc.__name__, "", function, [f"x{i + 1}" for i in range(ufunc.nin)])


@lru_cache(512)
def is_step(function: Function) -> bool:
    """Whether it is a ufunc, and a step on NumPy's arrays."""
    return body_for(function) is not None


def _call_where(ufunc: np.ufunc, out: Any, where: Any, /, *operands: Any, **kwargs: Any) -> Any:
    return ufunc(*operands, out=out, where=where, **kwargs)


def chosen(draft: Draft, old: Drafted, where: Any, new: Drafted) -> Drafted:
    """What an array holds after `new` is written into it through a mask."""
    return draft.emit("Where", old.type, draft.lift(where), draft.cast(new, old.type), old)


def _with_keywords(ufunc: np.ufunc, body: Body) -> Function:
    """For a call with dtype=, casting= or where=. The ufunc itself checks the casting."""

    def typed(draft: Draft, *arguments: Any) -> Drafted:
        *operands, dtype, _ = arguments
        if dtype is not None and body.op and body.op.rule in ("COMPARE", "LOGICAL"):
            raise TypeError("dtype is given for a comparison")
        values = operands if dtype is None else _in_loop(draft, ufunc, operands, dtype)[0]
        result = body.record(draft, *values)
        refuse_what_may_differ(draft, body.name, operands, result)
        return result

    def masked(draft: Draft, out: Drafted, where: Any, *arguments: Any) -> Drafted:
        result = typed(draft, *arguments)
        draft.check_cast(result.type, out.type)
        return chosen(draft, out, where, result)

    names = [*body.parameters[: ufunc.nin], "dtype", "casting"]
    everywhere = Operator(ufunc, Body(body.name, "", typed, names, (None, None)), home=NUMPY)
    masked_body = Body(body.name, "", masked, ["target", "mask", *names], (None, None))
    somewhere = Operator(partial(_call_where, ufunc), masked_body, in_place=True, home=NUMPY)
    otherwise = Fallback(ufunc, ONLY_READS)

    def handler(*operands: Any, **kwargs: Any) -> Any:
        if kwargs.keys() <= {"dtype", "casting", "out"}:
            return everywhere(*operands, **kwargs)
        if {"where", "out"} <= kwargs.keys() <= {"dtype", "casting", "out", "where"}:
            return somewhere(kwargs.pop("out")[0], kwargs.pop("where"), *operands, **kwargs)
        return otherwise(*operands, **kwargs)

    return handler


def _outer(ufunc: np.ufunc, a: Any, b: Any, /, **kwargs: Any) -> Any:
    a, b = as_array(a), as_array(b)
    if kwargs.keys() - {"dtype"}:
        raise TypeError("it has a keyword other than dtype")
    return ufunc(a[(..., *[None] * b.ndim)], b, **kwargs)


def _ufunc_handler(ufunc: Any, method: str | None) -> Function:
    """With no method, for a call with no keyword but out."""
    is_call = method in (None, "__call__")
    original = ufunc if is_call else getattr(ufunc, str(method))
    make = MAKERS.get(f"{_public_name(ufunc)}" + ("" if is_call else f".{method}"))
    if make is not None:
        return make(original)
    body = body_for(ufunc)
    if body is not None and is_call:
        return _with_keywords(ufunc, body) if method else Operator(ufunc, body, home=NUMPY)
    if body is not None and method == "outer":
        return rewriting(original, partial(_outer, ufunc), ONLY_READS)
    return Fallback(original, MAY_WRITE if method == "at" else ONLY_READS)


class Handlers(dict[Any, Function]):
    """By a function, a ufunc, or a ufunc and its method's name. protocols.c looks them up."""

    def __missing__(self, key: Any) -> Function:
        function, method = key if type(key) is tuple else (key, None)
        name = _public_name(function)
        if method is not None or hasattr(function, "nin"):
            handler = _ufunc_handler(function, method)
        else:
            handler = MAKERS.get(name or "", Fallback)(function)
        if name is not None:  # any other function may be one of endlessly many
            self[key] = handler
        return handler


HANDLERS = Handlers()
