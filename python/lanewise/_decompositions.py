"""The ATen operators that a graph from torch.compile has in terms of others, which have rules.

AOTAutograd applies these before it chooses what to save for the backward pass. One that gives
NotImplemented leaves the operator as it is."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._decomp import get_decompositions

aten = torch.ops.aten

_PYTORCHS = """_fused_rms_norm _fused_rms_norm_backward _log_softmax_backward_data
    _native_batch_norm_legit _native_batch_norm_legit_functional
    _native_batch_norm_legit_no_training _prelu_kernel _prelu_kernel_backward _safe_softmax
    _softmax_backward_data binary_cross_entropy_with_logits elu_backward glu hardshrink
    hardsigmoid_backward hardswish_backward hardtanh_backward heaviside huber_loss
    huber_loss_backward leaky_relu_backward log_sigmoid_backward log_sigmoid_forward
    logit_backward mse_loss mse_loss_backward native_batch_norm_backward native_group_norm
    native_group_norm_backward native_layer_norm_backward smooth_l1_loss smooth_l1_loss_backward
    softshrink special_entr tril triu""".split()
# The optimisers' operators on lists of tensors.
_FOR_EACH = """abs add addcdiv addcmul clamp_max clamp_min div lerp mul neg pow reciprocal rsqrt
    sign sqrt sub""".split()


def _for_each(name: str, *args: Any, **kwargs: Any) -> Any:
    if name in ("addcdiv", "addcmul") and len(args) > 3 and isinstance(args[3], torch.Tensor):
        return NotImplemented

    def one(*operands: Any) -> Any:
        value = {"value": operands[3]} if len(operands) > 3 else {}
        return getattr(aten, name)(*operands[:3], **value, **kwargs)

    count = next(len(x) for x in args if isinstance(x, list))
    return [one(*(x[i] if isinstance(x, list) else x for x in args)) for i in range(count)]


def _dropout(x: Any, p: float, train: bool | None) -> Any:
    """PyTorch draws the mask, with the random numbers that it would use in eager mode."""
    if train is False or not 0 < p < 1 or not x.is_contiguous():
        return NotImplemented
    mask = aten.bernoulli.p(torch.empty(x.shape, dtype=torch.bool, device=x.device), 1 - p)
    return x * mask * (1 / (1 - p)), mask


def _cross(a: Any, b: Any, *, dim: int = -1) -> Any:
    if a.dtype.itemsize < 4:  # each product would be rounded
        return NotImplemented
    (ax, ay, az), (bx, by, bz) = a.unbind(dim), b.unbind(dim)
    return torch.stack([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx], dim).contiguous()


def _repeat(x: Any, times: list[Any]) -> Any:
    shape = [1] * (len(times) - x.ndim) + list(x.shape)
    pairs = list(zip(times, shape, strict=True))
    apart = x.reshape([n for length in shape for n in (1, length)])
    copies = apart.expand([n for pair in pairs for n in pair])
    return copies.clone(memory_format=torch.contiguous_format).view([a * b for a, b in pairs])


def _reflected(x: Any, axis: int, width: Any, is_end: bool) -> Any:
    return x.narrow(axis, -1 - width if is_end else 1, width).flip(axis)


def _replicated(x: Any, axis: int, width: Any, is_end: bool) -> Any:
    edge = x.narrow(axis, -1 if is_end else 0, 1)
    return edge.expand(*x.shape[:axis], width, *x.shape[axis + 1 :])


def _pad(margin: Callable[..., Any], x: Any, widths: list[Any]) -> Any:
    if not x.is_contiguous() or min(widths) < 0:
        return NotImplemented
    for back, (before, after) in enumerate(zip(widths[::2], widths[1::2], strict=True)):
        axis = x.ndim - 1 - back
        x = torch.cat([margin(x, axis, before, False), x, margin(x, axis, after, True)], axis)
    return x


def _decompositions() -> dict[Any, Callable[..., Any]]:
    table = dict(get_decompositions([getattr(aten, n) for n in _PYTORCHS if hasattr(aten, n)]))
    for name in _FOR_EACH:
        operator = getattr(aten, f"_foreach_{name}")
        for overload in (getattr(operator, each) for each in operator.overloads()):
            if not overload._schema.is_mutable:
                table[overload] = partial(_for_each, name)
    for rank in (1, 2, 3):
        table[getattr(aten, f"reflection_pad{rank}d").default] = partial(_pad, _reflected)
        table[getattr(aten, f"replication_pad{rank}d").default] = partial(_pad, _replicated)
    table[aten.linalg_cross.default] = _cross
    table[aten.native_dropout.default] = _dropout
    table[aten.repeat.default] = _repeat
    return table


DECOMPOSITIONS = _decompositions()
