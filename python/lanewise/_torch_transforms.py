"""A draft under vmap, the rest of torch.func, forward mode and tracers. Each transform makes
another draft of it, so that they nest in any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from . import _core
from ._draft import Draft
from ._gradients import tangent_draft
from ._portable import written
from ._shapes import batched_draft, has_known_shapes
from ._torch import TORCH, is_traced, is_transformed, pull_back, save_for_gradients

MOST_VMAP_LEVELS = 64


def _device_of(inputs: Sequence[Any]) -> torch.device:
    """A tensor with no axes may be on the CPU beside a GPU's."""
    devices = [x.device for x in inputs if isinstance(x, torch.Tensor)]
    return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))


def _zeros(shape: Sequence[Any], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """They take no memory."""
    return torch.zeros((), dtype=dtype, device=device).expand(shape)


def _as_tensors(draft: Draft, inputs: Sequence[Any]) -> list[Any]:
    """The inputs with a tensor for each array that is needed, and None for what is not."""
    device = _device_of(inputs)

    def converted(i: int, x: Any) -> Any:
        if i in draft.measured:
            return _zeros(getattr(x, "shape", ()), TORCH.dtype(draft.inputs[i].type), device)
        if not draft.used[i]:
            return None
        return torch.tensor(x.copy()) if isinstance(x, np.ndarray) else x

    return [converted(i, x) for i, x in enumerate(inputs)]


def _listed(draft: Draft, results: Any) -> tuple[Any, ...]:
    return tuple(results) if draft.returns_tuple else (results,)


def _unlisted(draft: Draft, results: Sequence[Any]) -> Any:
    return tuple(results) if draft.returns_tuple else results[0]


def _run(draft: Draft, *inputs: Any) -> Any:
    return TORCH.run(draft, inputs, ())


def run_batch(
    draft: Draft, inputs: Sequence[Any], axes: Sequence[int | None], count: Any
) -> tuple[Any, ...]:
    """Each input has its batch along that axis, or has none. The results have it first."""
    if not has_known_shapes(draft):
        members = (
            [x if axis is None else x.select(axis, i) for x, axis in zip(inputs, axes, strict=True)]
            for i in range(count)
        )
        each = [_listed(draft, _run(draft, *member)) for member in members]
        return tuple(torch.stack(parts) for parts in zip(*each, strict=True))

    def with_batch_last(x: Any, axis: int | None) -> Any:
        if not isinstance(x, torch.Tensor):
            return x
        return x.unsqueeze(-1).expand(*x.shape, count) if axis is None else x.movedim(axis, -1)

    inputs = list(map(with_batch_last, inputs, axes))
    shapes = [tuple(x.shape[:-1]) if isinstance(x, torch.Tensor) else None for x in inputs]
    batched, measured = batched_draft(draft, shapes)
    inputs += [_zeros((*shape, count), torch.bool, _device_of(inputs)) for shape in measured]
    return tuple(y.movedim(-1, 0) for y in _listed(draft, _run(batched, *inputs)))


def _run_batched_gradients(draft: Draft, inputs: Sequence[Any]) -> Any:
    """is_grads_batched uses an older vmap, which tells neither a tensor's levels nor their lengths.
    A tensor comes out empty from a level that it does not have."""
    for level in range(1, MOST_VMAP_LEVELS):
        opened = {
            i: torch._remove_batch_dim(x, level, 0, 0)
            for i, x in enumerate(inputs)
            if _is_batch_of_gradients(x)
        }
        batches = {i: x for i, x in opened.items() if len(x)}
        if batches:
            given = [batches.get(i, x) for i, x in enumerate(inputs)]
            axes = [0 if i in batches else None for i in range(len(inputs))]
            results = run_batch(draft, given, axes, len(next(iter(batches.values()))))
            return _unlisted(draft, [torch._add_batch_dim(y, 0, level) for y in results])
    raise ValueError(f"{draft.name}: the batch of gradients is empty")


def _is_batch_of_gradients(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and torch._C._functorch.is_legacy_batchedtensor(x)


def has_tangents(tensors: Sequence[torch.Tensor]) -> bool:
    """A compiled graph enters forward mode, whose one level is 0, without telling Python. So each
    tensor is asked, unless that would leave its mark in a graph that nothing tidies."""
    if not torch._C._is_fwd_grad_enabled():
        return False
    if is_traced() and not torch.compiler.is_compiling():
        return is_transformed()
    asked = (x for x in tensors if not x.is_inference())
    return any(forward_ad.unpack_dual(x, level=0).tangent is not None for x in asked)


def _push_forward(
    draft: Draft, inputs: Sequence[Any], results: Sequence[Any], tangents: Sequence[Any]
) -> list[Any]:
    transpose, taken, given = tangent_draft(draft, tuple(t is not None for t in tangents))
    found: dict[int, Any] = {}
    if transpose is not None:
        # The slopes are the same at any gradient, so the backward is taken at 0.
        zeros = [
            _zeros(x.shape, x.dtype, x.device) for x in (*results, *(inputs[i] for i in taken))
        ]
        moved = [tangents[i].to(inputs[i].dtype) for i in taken]
        found = dict(zip(given, _run(transpose, *inputs, *results, *zeros, *moved), strict=True))
    return [
        found[i] if i in found else torch.zeros_like(y) if x.type.is_float else None
        for i, (x, y) in enumerate(zip(draft.outputs, results, strict=True))
    ]


class Transformable(torch.autograd.Function):  # type: ignore[misc]
    """Its arguments are a draft, what runs that below every transform, and the inputs."""

    @staticmethod
    def forward(draft: Draft, run: Callable[..., Any], *inputs: Any) -> Any:
        return run(*inputs)

    @staticmethod
    def setup_context(ctx: Any, arguments: Sequence[Any], output: Any) -> None:
        draft, _, *inputs = arguments
        save_for_gradients(ctx, draft, inputs, output)
        everything = dict(enumerate((*inputs, *_listed(draft, output))))
        ctx.numbers = {i: x for i, x in everything.items() if not isinstance(x, torch.Tensor)}
        ctx.save_for_forward(*(None if i in ctx.numbers else x for i, x in everything.items()))

    backward = staticmethod(partial(_core.eagerly, pull_back))

    @staticmethod
    def jvp(ctx: Any, _draft: None, _run: None, *tangents: Any) -> Any:
        """PyTorch turns forward mode off in here, and an outer jvp would so see a constant."""
        draft = ctx.notes[0]
        with forward_ad._set_fwd_grad_enabled(True):
            known = [
                ctx.numbers[i] if x is None else forward_ad.unpack_dual(x, level=0).primal
                for i, x in enumerate(ctx.saved_tensors)
            ]
            count = len(tangents)
            return _unlisted(draft, _push_forward(draft, known[:count], known[count:], tangents))

    @staticmethod
    def vmap(info: Any, axes: Sequence[int | None], draft: Draft, _: Any, *inputs: Any) -> Any:
        return _unlisted(draft, run_batch(draft, inputs, axes[2:], info.batch_size)), 0


def _without_outs(draft: Draft) -> Draft:
    """The same steps, with new results."""
    if "without outs" not in draft.derived:
        twin = copy(draft)
        twin.derived = {}
        twin.finish(draft.outputs)
        draft.derived["without outs"] = twin
    found: Draft = draft.derived["without outs"]
    return found


def run_transformed(
    draft: Draft, inputs: Sequence[Any], outs: Sequence[Any], as_operator: bool
) -> Any:
    """Only as an operator does the call reach a tracer or a subclass."""
    draft = _without_outs(draft) if outs else draft
    given = _as_tensors(draft, inputs)
    if any(map(_is_batch_of_gradients, given)):
        results = _run_batched_gradients(draft, given)
    elif as_operator:
        results = _unlisted(draft, torch.ops.lanewise.steps(*written(draft, given)))
    else:
        results = Transformable.apply(draft, partial(_run, draft), *given)
    if not outs:
        return results
    copies = [out.copy_(y) for out, y in zip(outs, _listed(draft, results), strict=True)]
    return _unlisted(draft, copies)
