"""PyTorch's reductions, scans and norms as steps of a fused function. Each function here takes the
arguments of PyTorch's, whose results are row-major."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from . import _core
from ._along import (
    along_body,
    apply,
    axes_of,
    emit,
    flag_of,
    normalise,
    one_axis,
    ordered,
    real_of,
    rearranged,
    reduce,
)
from ._along_derivatives import FIRST_TAKES_ALL, NAN_SHARES
from ._along_operators import AlongOperator
from ._bodies import BODIES, f
from ._core import ONLY_READS, Fallback
from ._draft import Draft, Drafted
from ._operators import Operator
from ._recipes import Function
from ._table import BOOL, F64
from ._torch import TORCH
from ._torch_recipes import (
    along,
    as_step_along_axes,
    define,
    detached,
    in_one_float,
    rewrite,
)


def _reduced(draft: Draft, name: str, x: Any, dim: Any, keepdim: Any, **more: Any) -> Any:
    """PyTorch takes NumPy's keywords too. To most of its functions, no axes means all."""
    dim, keepdim = more.pop("axis", dim), more.pop("keepdims", keepdim)
    if isinstance(dim, tuple) and not dim:
        raise TypeError("no axes")
    return reduce(draft, name, x, dim, keepdim, **more)


def _reduction(name: str) -> Function:
    def reduction(draft: Draft, x: Any, dim: Any = None, keepdim: Any = False, **more: Any) -> Any:
        return _reduced(draft, name, x, dim, keepdim, **more)

    return reduction


def _spread(name: str) -> Function:
    """For var and std, and for the mean that may come with them."""

    def spread(
        draft: Draft,
        x: Any,
        dim: Any = None,
        unbiased: Any = True,
        keepdim: Any = False,
        *,
        correction: Any = None,
        **more: Any,
    ) -> Any:
        if isinstance(dim, Drafted) and type(dim.number) is bool:
            dim, unbiased = None, dim
        lost = real_of(draft, "correction", unbiased if correction is None else correction)
        return _reduced(draft, name, x, dim, keepdim, parameter=lost, **more)

    return spread


def _vector_norm(
    draft: Draft, x: Any, ord: Any = 2, dim: Any = None, keepdim: Any = False, **more: Any
) -> Any:
    order = real_of(draft, "ord", ord)
    return _reduced(draft, "vector_norm", x, dim, keepdim, parameter=order, **more)


def _norm(
    draft: Draft, x: Any, p: Any = "fro", dim: Any = None, keepdim: Any = False, dtype: Any = None
) -> Any:
    order = 2 if p is None or (isinstance(p, str) and p == "fro") else p
    return _vector_norm(draft, x, order, dim, keepdim, dtype=dtype)


def _linalg_norm(
    draft: Draft, x: Any, ord: Any = None, dim: Any = None, keepdim: Any = False, **more: Any
) -> Any:
    if ord is not None and not isinstance(dim, Drafted):
        raise TypeError("it may be a matrix's norm")
    return _vector_norm(draft, x, 2 if ord is None else ord, dim, keepdim, **more)


def _of_each_row(name: str) -> Function:
    def of_each_row(
        draft: Draft,
        x: Any,
        dim: Any = None,
        dtype: Any = None,
        *,
        axis: Any = None,
        _stacklevel: Any = None,
    ) -> Any:
        axes = one_axis(draft, dim if axis is None else axis)
        return rearranged(_core.ROW_MAJOR, apply(draft, name, x, axes, dtype=dtype))

    return of_each_row


def _one_result(original: Function, place: int) -> Function:
    def one_result(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **kwargs)[place]

    one_result.__name__ = original.__name__
    return one_result


def _pair(original: Function, recipes: Sequence[Function], kind: Function = tuple) -> Function:
    """For a function with two results, each of which is a step."""
    parts = [as_step_along_axes(_one_result(original, i), x) for i, x in enumerate(recipes)]
    otherwise = Fallback(original, 1)

    def pair(*args: Any, **kwargs: Any) -> Any:
        if "out" in kwargs:
            return otherwise(*args, **kwargs)
        return kind([part(*args, **kwargs) for part in parts])

    return pair


def _extreme(original: Function, name: str) -> Function:
    """max or min. With an axis they give the indices too, and the gradient goes by those."""

    def part(field: int, which: str, parameter: float) -> AlongOperator:
        return as_step_along_axes(
            _one_result(original, field),
            lambda draft, x, dim, keepdim: reduce(draft, which, x, dim, keepdim, parameter),
        )

    whole = as_step_along_axes(
        original, lambda draft, x: reduce(draft, name, x, None, False, NAN_SHARES)
    )
    of_two = Operator(original, BODIES[f"{name}imum"])
    parts = part(0, name, FIRST_TAKES_ALL), part(1, f"arg{name}", 0)
    pair, otherwise = getattr(torch.return_types, name), Fallback(original, 1)

    def extreme(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs:
            return whole(*args)
        if len(args) == 2 and isinstance(args[1], torch.Tensor):
            return of_two(*args, **kwargs)
        given = dict(zip(("x", "dim", "keepdim"), args, strict=False))
        given.update((_KEYWORDS.get(key), x) for key, x in kwargs.items())  # type: ignore[misc]
        is_sound = len(given) == len(args) + len(kwargs) and None not in given
        if not (is_sound and args and type(given.get("dim")) is int):
            return otherwise(*args, **kwargs)
        return pair([each(args[0], given["dim"], given.get("keepdim", False)) for each in parts])

    return extreme


_KEYWORDS = {"dim": "dim", "axis": "dim", "keepdim": "keepdim", "keepdims": "keepdim"}


def _sorting(op: int) -> Function:
    def sorting(
        draft: Draft, x: Any, *, stable: Any, dim: Any = -1, descending: Any = False, **more: Any
    ) -> Any:
        (axis,) = one_axis(draft, more.get("axis", dim))
        return ordered(draft, op, x, axis, flag_of(draft, "descending", descending))

    return sorting


def _if_stable(original: Function, make: Function) -> Function:
    """Any other sort has PyTorch's own order of ties. On a GPU, ours would go through the host."""
    step, otherwise = make(original), Fallback(original, 1)

    def if_stable(*args: Any, **kwargs: Any) -> Any:
        is_ours = kwargs.get("stable") is True and args and getattr(args[0], "is_cpu", False)
        return (step if is_ours else otherwise)(*args, **kwargs)

    return if_stable


def _normalising(original: Function, name: str) -> Function:
    """For functional.layer_norm or rms_norm, which hand on all but two arguments as keywords."""

    def call(x: Any, count: int, **given: Any) -> Any:
        return original(x, x.shape[-count:], **given)

    def record(draft: Draft, x: Any, count: Any, *, weight: Any, eps: Any, bias: Any = None) -> Any:
        if eps is None and x.type.is_half:
            raise TypeError("the original's eps depends on its version")
        axes = tuple(range(-count.pinned(), 0))
        return rearranged(_core.ROW_MAJOR, normalise(draft, name, x, axes, weight, bias, eps))

    body = along_body(record)._replace(name=original.__name__)
    step, otherwise = _Normalising(call, body, TORCH), Fallback(original, ONLY_READS)

    signature = inspect.signature(original)

    def normalising(*args: Any, **kwargs: Any) -> Any:
        if len(args) != 2 or len(kwargs) != len(signature.parameters) - 2:  # as Dynamo calls it
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args[:2], dict(list(bound.arguments.items())[2:])
        (x, shape), given = args, kwargs
        lengths = tuple(shape) if isinstance(shape, tuple | list) else ()
        others = [t for t in (given.get("weight"), given.get("bias")) if t is not None]
        fits = lengths and x.shape[-len(lengths) :] == lengths
        if fits and all(isinstance(t, torch.Tensor) and t.shape == lengths for t in others):
            return step(x, len(lengths), **given)
        return otherwise(x, shape, **given)

    return normalising


class _Normalising(AlongOperator):
    def _rank_of_examples(self, values: Sequence[Drafted]) -> int:
        """The weight and the bias have as many axes as are normalised."""
        return int(values[1].number)


for _name in "sum mean prod argmax argmin any all logsumexp".split():
    along(_name)(_reduction(_name))
for _name in ("max", "min"):
    along(f"a{_name}")(_reduction(_name))
    define(_name, partial(_extreme, name=_name))
for _name in ("var", "std"):
    along(_name)(_spread(_name))
    define(f"{_name}_mean", partial(_pair, recipes=(_spread(_name), _spread("mean"))))
for _name in ("cumsum", "cumprod", "softmax", "log_softmax"):
    along(_name)(_of_each_row(_name))
define(
    "aminmax",
    partial(_pair, recipes=(_reduction("min"), _reduction("max")), kind=torch.return_types.aminmax),
)
_VALUES, _INDICES = _sorting(_core.SORT), _sorting(_core.ARGSORT)
_SORT = partial(_pair, recipes=(_VALUES, _INDICES), kind=torch.return_types.sort)
define("sort", partial(_if_stable, make=_SORT))
define("argsort", partial(_if_stable, make=partial(as_step_along_axes, recipe=_INDICES)))
along("norm")(_norm)
along("vector_norm", torch.linalg)(_vector_norm)
along("norm", torch.linalg)(_linalg_norm)
define("layer_norm", partial(_normalising, name="standardize"), [functional])
define("rms_norm", partial(_normalising, name="rms_normalize"), [functional])


def _without_nan(x: Drafted) -> Any:
    return f.where(f.isnan(x), 0, x) if x.type.is_float else x


@along("nansum")
def _nansum(draft: Draft, x: Any, dim: Any = None, keepdim: Any = False, **more: Any) -> Any:
    return _reduced(draft, "sum", _without_nan(x), dim, keepdim, **more)


@along("nanmean")
def _nanmean(draft: Draft, x: Any, dim: Any = None, keepdim: Any = False) -> Any:
    if not x.type.is_real or (isinstance(dim, tuple) and not dim):
        raise TypeError("its argument is not real, or it has no axes")
    axes = axes_of(draft, dim)
    mean = emit("sum", _without_nan(x), axes, F64) / emit("sum", x == x, axes, F64)
    kept = flag_of(draft, "keepdim", keepdim)
    y = draft.cast(mean, x.type)
    return rearranged(_core.ROW_MAJOR, y if kept else rearranged(_core.DROP, y, axes))


@along("count_nonzero")
def _count_nonzero(draft: Draft, x: Any, dim: Any = None) -> Any:
    return _reduced(draft, "sum", draft.cast(x, BOOL), dim, False)


@along("dist")
def _dist(draft: Draft, x: Any, other: Any, p: Any = 2) -> Any:
    return _vector_norm(draft, x - other, p)


@along("softmin")
def _softmin(draft: Draft, x: Any, dim: Any = None, _stacklevel: Any = 3, dtype: Any = None) -> Any:
    return _of_each_row("softmax")(draft, -x, dim, dtype)


@along("normalize")
def _normalize(draft: Draft, x: Any, p: Any = 2.0, dim: Any = 1, eps: Any = 1e-12) -> Any:
    return x / f.clip(_vector_norm(draft, x, p, dim, True), eps)


@along("pairwise_distance")
def _pairwise_distance(
    draft: Draft, x1: Any, x2: Any, p: Any = 2.0, eps: Any = 1e-6, keepdim: Any = False
) -> Any:
    return _vector_norm(draft, x1 - x2 + eps, p, -1, keepdim)


def _cosine(draft: Draft, x1: Any, x2: Any, dim: Any, eps: Any) -> Any:
    dtype, vectors = in_one_float(draft, x1, x2)
    axes, least = one_axis(draft, dim), real_of(draft, "eps", eps)
    floor = draft.cast(draft.lift(least), dtype)  # which may be 0 in 16 bits

    def unit(x: Drafted) -> Any:
        """As in PyTorch, a norm that is raised to eps keeps its gradient."""
        norm = apply(draft, "vector_norm", x, axes, 2)
        return x / f.where(norm < floor, norm - detached(norm) + floor, norm)

    return draft.cast(reduce(draft, "sum", unit(vectors[0]) * unit(vectors[1]), axes, False), dtype)


_cosine_step = as_step_along_axes(torch.cosine_similarity, _cosine)


@rewrite("cosine_similarity")
def _cosine_similarity(x1: Any, x2: Any, dim: Any = 1, eps: Any = 1e-8) -> Any:
    if not isinstance(x1, torch.Tensor) or not isinstance(x2, torch.Tensor):
        raise TypeError("an argument is no tensor")
    last = dim - max(x1.ndim, x2.ndim) if dim >= 0 else dim
    if last >= 0 or x1.shape[last] != x2.shape[last]:
        raise TypeError("the vectors are not of one length")
    return _cosine_step(x1, x2, last, eps)
