"""Recipes for the losses of torch.nn.functional. Each formula gives the loss of every element, in
the dtype that it is computed in. It has the original's options, less those that reduce."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch.nn import functional

from ._along import flag_of, real_of, reduce
from ._arguments import is_stand_in
from ._bodies import f
from ._draft import Draft, Drafted
from ._recipes import Function, broadcasts_to, rewriting
from ._torch import is_autocasting
from ._torch_recipes import STEPS, as_step_along_axes, detached, in_one_float, rewrite

_WEIGHTS = ("weight", "pos_weight")
LEAST_LOGARITHM, LEAST_VARIANCE = -100, 1e-12  # in PyTorch's binary cross entropy


def _recipe(formula: Function) -> Function:
    def recipe(draft: Draft, *tensors: Any, reduction: Any = "mean", **options: Any) -> Drafted:
        weights = {name: options.pop(name) for name in _WEIGHTS if name in options}
        dtype, values = in_one_float(draft, *tensors, *weights.values())
        options.update(zip(weights, values[len(tensors) :], strict=True))
        losses: Drafted = formula(*values[: len(tensors)], **options)
        if reduction not in ("none", "mean", "sum"):
            raise TypeError(f"reduction is {reduction!r}")
        if reduction != "none":
            losses = reduce(draft, reduction, losses, None, False)
        return draft.cast(losses, dtype)

    return recipe


def _loss(
    name: str, count: int = 2, target_first: bool = False, checks_values: bool = False
) -> Callable[[Function], Function]:
    """The first `count` arguments are tensors of one shape. PyTorch warns of others, or refuses.
    The result has the memory order of the formula's first. Where PyTorch checks values, the formula
    gives NaN for those that it refuses."""
    original, direction = getattr(functional, name), -1 if target_first else 1

    @wraps(original)
    def reordered(*tensors: Any, **options: Any) -> Any:
        return original(*tensors[::direction], **options)

    def decorate(formula: Function) -> Function:
        step = as_step_along_axes(reordered, _recipe(formula))
        step._most_positional = count

        def loss(*args: Any, **kwargs: Any) -> Any:
            if len(args) != count:
                given = inspect.signature(original).bind(*args, **kwargs).arguments
                args, kwargs = tuple(given.values())[:count], dict(list(given.items())[count:])
            options = {key: x for key, x in kwargs.items() if x is not None}
            if not all(isinstance(x, torch.Tensor) and x.shape == args[0].shape for x in args):
                raise TypeError("the tensors are not of one shape")
            if not all(broadcasts_to(x, args[0]) for x in options.values()):
                raise TypeError("a weight does not broadcast to the input")
            if options.get("reduction") == "batchmean" and name == "kl_div" and args[0].ndim:
                return loss(*args, **options | {"reduction": "sum"}) / args[0].shape[0]
            result = step(*args[::direction], **options)
            if checks_values and is_stand_in(result) and result.isnan().any():
                raise TypeError("a loss is NaN")
            return result

        STEPS[original] = rewriting(original, loss)
        return formula

    return decorate


_loss("mse_loss")(lambda x, target: f.square(x - target))
_loss("l1_loss")(lambda x, target: abs(x - target))
_loss("soft_margin_loss")(lambda x, target: -f.logsigmoid(x * target))


@_loss("huber_loss")
def _huber(x: Drafted, target: Drafted, delta: Any = 1.0) -> Any:
    gap, width = x - target, real_of(x.draft, "delta", delta)
    slope = f.clip(gap, -width, width)
    return slope * f.mul_add(slope, -0.5, gap)


@_loss("smooth_l1_loss")
def _smooth_l1(x: Drafted, target: Drafted, beta: Any = 1.0) -> Any:
    width = real_of(x.draft, "beta", beta)
    return _huber(x, target, width) / width if width else abs(x - target)


@_loss("binary_cross_entropy", checks_values=True)
def _binary_cross_entropy(p: Drafted, target: Drafted, weight: Any = None) -> Any:
    """Near 0 and 1, PyTorch bounds both the logarithms and the slope."""
    at_an_end = p * (1 - p) < LEAST_VARIANCE
    inner = f.where(at_an_end, detached(p), p)
    of_one, of_zero = (f.clip(x, LEAST_LOGARITHM) for x in (f.log(inner), f.log1p(-inner)))
    bounded = (p - inner) * (detached(p - target) / LEAST_VARIANCE)
    loss = (target - 1) * of_zero - target * of_one + f.where(at_an_end, bounded, 0)
    loss = f.where((target < 0) | (target > 1), math.nan, loss)
    return loss if weight is None else loss * weight


@_loss("binary_cross_entropy_with_logits", target_first=True)
def _with_logits(target: Drafted, x: Drafted, weight: Any = None, pos_weight: Any = None) -> Any:
    """In two terms of one sign, so that a small loss and its slope keep their digits."""
    of_one, of_zero = target if pos_weight is None else target * pos_weight, 1 - target
    is_negative = x < 0
    size = f.where(is_negative, -x, x)
    near = -f.logsigmoid(size)
    loss = f.where(is_negative, of_one, of_zero) * size
    loss += near if pos_weight is None else near * (of_one + of_zero)
    loss = f.where(x == -math.inf, math.nan, loss)  # as PyTorch's formula gives
    return loss if weight is None else loss * weight


@_loss("kl_div", target_first=True)
def _kl_div(target: Drafted, x: Drafted, log_target: Any = False) -> Any:
    if flag_of(x.draft, "log_target", log_target):
        return f.exp(target) * (target - x)
    return f.xlogy(target, target) - target * x


@_loss("poisson_nll_loss")
def _poisson_nll(
    x: Drafted, target: Drafted, log_input: Any = True, full: Any = False, eps: Any = 1e-8
) -> Any:
    if flag_of(x.draft, "full", full):
        raise TypeError("full is set")
    if flag_of(x.draft, "log_input", log_input):
        return f.exp(x) - target * x
    return x - target * f.log(x + eps)


@_loss("hinge_embedding_loss")
def _hinge_embedding(x: Drafted, target: Drafted, margin: Any = 1.0) -> Any:
    return f.where(target != 1, f.clip(margin - x, 0), 0) + f.where(target != -1, x, 0)


@_loss("margin_ranking_loss", count=3)
def _margin_ranking(x1: Drafted, x2: Drafted, target: Drafted, margin: Any = 0) -> Any:
    return f.clip(margin - target * (x1 - x2), 0)


@rewrite("cross_entropy")
def _cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    size_average: Any = None,
    ignore_index: Any = -100,
    reduce: Any = None,
    reduction: Any = "mean",
    label_smoothing: Any = 0.0,
) -> Any:
    """The logarithms are a step. PyTorch picks a class from each row, and so checks the target."""
    if label_smoothing or size_average is not None or reduce is not None:
        raise TypeError("it smooths its labels, or has an old way to reduce")
    if not isinstance(input, torch.Tensor) or not isinstance(target, torch.Tensor):
        raise TypeError("an argument is no tensor")
    if target.shape == input.shape or is_autocasting():
        raise TypeError("its target holds probabilities, or autocast chooses the dtype")
    logarithms = STEPS[torch.log_softmax](input, 1 if input.ndim > 1 else 0)
    return functional.nll_loss(
        logarithms, target, weight, ignore_index=ignore_index, reduction=reduction
    )
