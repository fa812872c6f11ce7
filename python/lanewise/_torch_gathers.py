"""PyTorch's reads by tensors of indices, as the steps of _gathers.py. They have no gradient."""

from __future__ import annotations

from typing import Any

import torch
from torch.nn import functional

from . import _core, _journal
from ._arguments import is_stand_in
from ._gathers import gather, index, take
from ._recipes import rewriting
from ._torch_recipes import define, rewrite

_PLAIN = torch.Tensor, torch.nn.Parameter
_PARTLY_SUPPORTED = torch.uint16, torch.uint32, torch.uint64


def _check_tensors(x: Any, *indices: Any, narrow: bool = True) -> None:
    """On a GPU, checking the indices would have to wait for it."""
    tensors = x, *indices
    if not all(isinstance(t, torch.Tensor) and t.is_cpu and t.ndim for t in tensors):
        raise TypeError("an argument is no tensor with axes, on the CPU")
    if not any(map(is_stand_in, tensors)) or not all(
        type(t) in _PLAIN or is_stand_in(t) for t in tensors
    ):
        raise TypeError("it is given a subclass, or no stand-in")
    if x.requires_grad and torch.is_grad_enabled():
        raise TypeError("its source needs a gradient")
    if not all(i.dtype == torch.int64 or (narrow and i.dtype == torch.int32) for i in indices):
        raise TypeError("the indices have another dtype")
    if x.dtype in _PARTLY_SUPPORTED:
        raise TypeError("PyTorch may lack it for this dtype")


def get_by_indices(x: Any, key: Any) -> Any:
    """x[key] as a step, or NotImplemented. PyTorch's result follows its arguments' memory order."""
    keys = key if type(key) is tuple else (key,)
    try:
        _check_tensors(x, *keys)
        if not all(map(_core.is_contiguous, (x, *keys))):
            raise TypeError("an argument is not contiguous")
        return index(x, keys)
    except (TypeError, ValueError) as error:
        _journal.write("refusal", str(error))
        return NotImplemented


@rewrite("index_select")
def _index_select(input: Any, dim: Any, index: Any) -> Any:
    _check_tensors(input, index)
    if index.ndim > 1 or type(dim) is not int:
        raise TypeError("the index is no vector, or dim no int")
    return take(input, dim, index, False)


@rewrite("gather")
def _gather(input: Any, dim: Any, index: Any) -> Any:
    _check_tensors(input, index, narrow=False)
    if type(dim) is not int:
        raise TypeError("dim is no int")
    for axis, (whole, part) in enumerate(zip(input.shape, index.shape, strict=True)):
        if axis != dim % input.ndim and part != whole:
            if part > whole:
                raise TypeError("the index is longer than the input")
            input = input.narrow(axis, 0, part)
    return gather(input, dim, index, False)


def _embedding(
    input: Any, weight: Any, padding_idx: Any = None, max_norm: Any = None, **for_gradients: Any
) -> Any:
    _check_tensors(weight, input)
    if weight.ndim != 2 or max_norm is not None:
        raise TypeError("the weight is no matrix, or there is a max_norm")
    if padding_idx is not None and not -len(weight) <= padding_idx < len(weight):
        raise TypeError("padding_idx is out of range")
    return take(weight, 0, input, False)


# With a max_norm, PyTorch writes to the weight.
define("embedding", lambda original: rewriting(original, _embedding, _core.MAY_WRITE), [functional])
