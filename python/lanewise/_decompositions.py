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
    softshrink special_entr""".split()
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


def _decompositions() -> dict[Any, Callable[..., Any]]:
    table = dict(get_decompositions([getattr(aten, n) for n in _PYTORCHS if hasattr(aten, n)]))
    for name in _FOR_EACH:
        operator = getattr(aten, f"_foreach_{name}")
        for overload in (getattr(operator, each) for each in operator.overloads()):
            if not overload._schema.is_mutable:
                table[overload] = partial(_for_each, name)
    table[aten.native_dropout.default] = _dropout
    return table


DECOMPOSITIONS = _decompositions()
