"""The rules of ATen's reductions, scans and norms. _aten.py says what a rule is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from . import _core
from ._along import apply, emit, normalise, real_of, rearranged, reduce
from ._aten import RULES, Rule, Shaped, rule, wide
from ._bodies import f
from ._draft import Axes, Draft, Drafted
from ._table import BOOL

Dim = int | Sequence[int] | None


def _axes(dim: Dim) -> Axes:
    """To ATen, no axes means all."""
    return (dim,) if isinstance(dim, int) else tuple(dim or ()) or None


def _reduce(
    name: str, draft: Draft, x: Drafted, dim: Dim = None, keepdim: bool = False, **more: Any
) -> Drafted:
    return reduce(draft, name, x, _axes(dim), keepdim, **more)


def _test(name: str, draft: Draft, x: Drafted, dim: Dim = None, keepdim: bool = False) -> Drafted:
    """But to any and all it means none."""
    return draft.cast(x, BOOL) if dim == [] else _reduce(name, draft, x, dim, keepdim)


def _spread(
    name: str,
    draft: Draft,
    x: Drafted,
    dim: Dim = None,
    *,
    correction: Any = None,
    keepdim: bool = False,
) -> Drafted:
    lost = real_of(draft, "correction", 1 if correction is None else correction)
    return _reduce(name, draft, x, dim, keepdim, parameter=lost)


def _along(name: str, draft: Draft, x: Drafted, dim: int, *, dtype: Any = None) -> Drafted:
    return apply(draft, name, x, (dim,), dtype=dtype)


def _both(first: Rule, second: Rule) -> Rule:
    return lambda *args, **kwargs: lambda place: (first, second)[place](*args, **kwargs)


def _mean_beside(*args: Any, correction: Any = None, keepdim: bool = False) -> Drafted:
    return _reduce("mean", *args, keepdim=keepdim)  # type: ignore[misc]


for _name in "sum mean prod argmax argmin logsumexp".split():
    RULES[_name] = partial(_reduce, _name)
for _name in ("any", "all"):
    RULES[_name] = partial(_test, _name)
for _name in ("max", "min"):
    RULES[f"a{_name}"] = RULES[f"{_name}.default"] = partial(_reduce, _name)
    RULES[f"{_name}.dim"] = _both(RULES[f"a{_name}"], RULES[f"arg{_name}"])
    RULES[f"cum{_name}"] = _both(partial(_along, f"cum{_name}"), partial(_along, f"cumarg{_name}"))
for _name in ("var", "std"):
    RULES[f"{_name}.correction"] = partial(_spread, _name)
    RULES[f"{_name}_mean.correction"] = _both(partial(_spread, _name), _mean_beside)
for _name in ("cumsum", "cumprod"):
    RULES[_name] = partial(_along, _name)
RULES["aminmax"] = _both(RULES["amin"], RULES["amax"])
RULES["count_nonzero"] = lambda draft, x, dim=None: _reduce("sum", draft, x != 0, dim)


@rule("nansum")
def _nansum(draft: Draft, x: Drafted, *args: Any, **kwargs: Any) -> Drafted:
    numbers = f.where(f.isnan(x), 0, x) if x.type.is_float else x
    return _reduce("sum", draft, numbers, *args, **kwargs)


@rule("linalg_vector_norm")
def _vector_norm(draft: Draft, x: Drafted, ord: Any = 2, *args: Any, **kwargs: Any) -> Drafted:
    return _reduce("vector_norm", draft, x, *args, parameter=real_of(draft, "ord", ord), **kwargs)


def _shares(name: str, draft: Draft, x: Drafted, dim: int, half_to_float: bool) -> Drafted:
    return _along(name, draft, wide(x) if half_to_float else x, dim)


RULES["_softmax"] = partial(_shares, "softmax")
RULES["_log_softmax"] = partial(_shares, "log_softmax")


@rule("mm")
def _vector_product(draft: Draft, vector: Drafted, matrix: Drafted) -> Drafted:
    """Only for a first matrix of one row."""
    return _reduce("sum", draft, rearranged(_core.PERMUTE, vector, (1, 0)) * matrix, 0, True)


RULES["addmm"] = lambda draft, bias, *factors: _vector_product(draft, *factors) + bias


@rule("native_layer_norm")
def _layer_norm(
    draft: Draft, x: Shaped, shape: Sequence[Any], weight: Any, bias: Any, eps: Any
) -> Callable[[int], Drafted]:
    if 0 in x.shape:
        raise TypeError("PyTorch has its own moments for empty rows")
    axes, working = tuple(range(-len(shape), 0)), wide(x).type
    results = (
        lambda: normalise(draft, "standardize", x, axes, weight, bias, eps),
        lambda: emit("mean", x, axes, working),
        lambda: emit("inverse_std", x, axes, working, real_of(draft, "eps", eps)),
    )
    return lambda place: results[place]()
