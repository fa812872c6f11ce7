"""PyTorch's reductions, scans and norms as steps of a fused function. Each function here takes the
arguments of PyTorch's, whose results are row-major."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch.nn import functional

from . import _core
from ._along import apply, normalise, one_axis, real_of, rearranged, reduce
from ._along_derivatives import FIRST_TAKES_ALL, NAN_SHARES
from ._along_operators import AlongOperator
from ._core import ONLY_READS, Fallback
from ._draft import Draft, Drafted
from ._torch import TORCH

Function = Callable[..., Any]


def _operator(original: Function, function: Function) -> AlongOperator:
    return AlongOperator(original, function, TORCH)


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
        *,
        dtype: Any = None,
        axis: Any = None,
        _stacklevel: Any = None,
    ) -> Any:
        axes = one_axis(draft, dim if axis is None else axis)
        return rearranged(_core.ROW_MAJOR, apply(draft, name, x, axes, dtype=dtype))

    return of_each_row


def _extreme(original: Function, name: str) -> Function:
    """max or min. With an axis they give the indices too, and the gradient goes by those."""

    def part(field: int, which: str, parameter: float) -> AlongOperator:
        return _operator(
            lambda x, dim, keepdim: original(x, dim, keepdim)[field],
            lambda draft, x, dim, keepdim: reduce(draft, which, x, dim, keepdim, parameter),
        )

    whole = _operator(original, lambda draft, x: reduce(draft, name, x, None, False, NAN_SHARES))
    parts = part(0, name, FIRST_TAKES_ALL), part(1, f"arg{name}", 0)
    pair, otherwise = getattr(torch.return_types, name), Fallback(original, 1)

    def extreme(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs:
            return whole(*args)
        given = dict(zip(("x", "dim", "keepdim"), args, strict=False))
        given.update((_KEYWORDS.get(key), x) for key, x in kwargs.items())  # type: ignore[misc]
        is_sound = len(given) == len(args) + len(kwargs) and None not in given
        if not (is_sound and args and type(given.get("dim")) is int):
            return otherwise(*args, **kwargs)
        return pair([each(args[0], given["dim"], given.get("keepdim", False)) for each in parts])

    return extreme


_KEYWORDS = {"dim": "dim", "axis": "dim", "keepdim": "keepdim", "keepdims": "keepdim"}


def _normalising(original: Function, name: str) -> Function:
    """For functional.layer_norm or rms_norm, which hand on all but two arguments as keywords."""

    def call(x: Any, count: int, **given: Any) -> Any:
        return original(x, x.shape[-count:], **given)

    def record(draft: Draft, x: Any, count: Any, *, weight: Any, eps: Any, bias: Any = None) -> Any:
        if eps is None and x.type.is_half:
            raise TypeError("the original's eps depends on its version")
        axes = tuple(range(-count.pinned(), 0))
        return rearranged(_core.ROW_MAJOR, normalise(draft, name, x, axes, weight, bias, eps))

    step, otherwise = _Normalising(call, record, TORCH), Fallback(original, ONLY_READS)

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


def torch_handlers() -> dict[Any, Function]:
    makers: dict[str, Function] = {}
    for name in "sum mean prod amax amin argmax argmin any all logsumexp".split():
        ours = name[1:] if name in ("amax", "amin") else name
        makers[name] = partial(_operator, function=_reduction(ours))
    for name in ("var", "std"):
        makers[name] = partial(_operator, function=_spread(name))
    for name in ("cumsum", "cumprod", "softmax", "log_softmax"):
        makers[name] = partial(_operator, function=_of_each_row(name))
    for name in ("max", "min"):
        makers[name] = partial(_extreme, name=name)
    makers["norm"] = partial(_operator, function=_norm)
    handlers = {
        getattr(home, name): make(getattr(home, name))
        for name, make in makers.items()
        for home in (torch, torch.Tensor, torch.special, functional)
        if hasattr(home, name)
    }
    for original, function in (
        (torch.linalg.vector_norm, _vector_norm),
        (torch.linalg.norm, _linalg_norm),
    ):
        handlers[original] = _operator(original, function)
    handlers[functional.layer_norm] = _normalising(functional.layer_norm, "standardize")
    handlers[functional.rms_norm] = _normalising(functional.rms_norm, "rms_normalize")
    return handlers
