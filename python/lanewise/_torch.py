"""PyTorch's tensors: its promotion, and its autograd. Imported when the first tensor comes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import lru_cache, partial, reduce
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.utils import _python_dispatch

from . import _core
from ._draft import Draft
from ._gradients import backward_draft, needed_for_gradients, out_of_reach
from ._libraries import ARRAY, NUMPY, Library, Typed, capsule_of
from ._table import BOOL, C64, I64, DType, Operation

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
MOST_VMAP_LEVELS = 64


class GradientError(ValueError, RuntimeError):
    """A call that would lose a gradient. PyTorch raises RuntimeError for these."""


def _tensors(arrays: Sequence[Any]) -> list[torch.Tensor]:
    return [x for x in arrays if isinstance(x, torch.Tensor)]


def _is_being_recorded() -> bool:
    if _python_dispatch.is_in_torch_dispatch_mode():
        from torch.fx.experimental.proxy_tensor import get_proxy_mode  # slow to import

        if get_proxy_mode() is not None:
            return True
    return bool(torch._C._is_tracing())


# The pair of functions that autograd now packs and unpacks saved tensors with, or None. An old
# version does not say. No answer then equals another, so no step with a gradient is put off.
_saving_hooks: Callable[[], Any] = partial(
    getattr(torch._C._autograd, "_top_saved_tensors_default_hooks", lambda _: object()), True
)


@contextmanager
def _saving_with(hooks: Any) -> Iterator[None]:
    """Sets aside the hooks that came after these."""
    with ExitStack() as stack:
        while (top := _saving_hooks()) not in (hooks, None):
            later = torch.autograd.graph.saved_tensors_hooks(*top)
            later.__exit__()
            stack.callback(later.__enter__)
        yield


def with_gradients(function: Callable[..., Any], *args: Any) -> Any:
    if torch.is_grad_enabled():
        return function(*args)
    with torch.inference_mode(False), torch.enable_grad():
        return function(*args)


def _tell_the_extension() -> bool:
    """Gives whether PyTorch has DLPack's exchange interface, which makes its tensors quick."""
    return _core.use_torch(
        {
            "tensor": torch.Tensor,
            "parameter": torch.nn.Parameter,
            "forward_ad": vars(forward_ad),
            "python_dispatch": vars(_python_dispatch),
            "requires_grad": torch.Tensor.requires_grad,
            "version": torch.Tensor._version,
            "is_tracing": torch._C._is_tracing,
            "is_grad_enabled": torch.is_grad_enabled,
            "is_forward_ad_enabled": torch._C._is_fwd_grad_enabled,
            "is_inference_mode_enabled": torch.is_inference_mode_enabled,
            "is_autocast_enabled": torch._C._is_any_autocast_enabled,
            "increment_version": torch._C._increment_version,
            "is_neg": torch.Tensor.is_neg,
            "is_conj": torch.Tensor.is_conj,
            "is_inference": torch.Tensor.is_inference,
            "empty_like": torch.empty_like,
            "get_num_threads": torch.get_num_threads,
            "saving_hooks": _saving_hooks,
        }
    )


class Torch(Library):
    rounds_scalars, wraps_integers, follows_numpy = False, True, False

    def dtype(self, dtype: DType) -> Any:
        return getattr(torch, dtype.name)

    def default_dtype(self) -> Any:
        return torch.get_default_dtype()

    def example(self, x: Typed) -> Any:
        if type(x.number) is int and not -(2**63) <= x.number < 2**64:
            raise OverflowError(f"{x.number} does not fit in 64 bits")
        if x.is_weak:
            return x.number
        return torch.ones([1] * (x.level == ARRAY), dtype=self.dtype(x.type), device="cpu")

    def promote(self, values: Sequence[Typed]) -> DType:
        def joined(a: Any, b: Any) -> Any:
            shape = a.shape if isinstance(a, torch.Tensor) else ()
            b = b if isinstance(b, torch.Tensor) else type(b)(1)
            return torch.ones(shape, dtype=torch.result_type(a, b), device="cpu")

        examples = [self.example(x) for x in sorted(values, key=lambda x: -x.level)]
        try:
            dtype = reduce(joined, examples, examples[0]).dtype
        except RuntimeError as error:
            raise TypeError(error) from None
        return C64 if dtype.is_complex and dtype.itemsize == 4 else self.type_of(dtype)

    def floated(self, dtype: DType) -> DType:
        return self.type_of(torch.get_default_dtype())

    def working_type(self, op: Operation, values: Sequence[Typed]) -> DType:
        dtype = self.by_rule(op, values)
        if dtype == BOOL and op.key in ("Sub", "Neg"):
            raise TypeError("the arguments are bool; use logical_xor or logical_not")
        if op.key == "Pow" and not dtype.is_float and values[1].is_weak and values[1].number < 0:
            raise ValueError("an integer cannot be raised to a negative integer power")
        return I64 if dtype == BOOL and op.key == "Square" else dtype

    def along_type(self, rule: str, values: Sequence[Typed]) -> DType:
        dtype = values[0].type
        if rule == "TRUTH" and dtype.name == "uint8":
            return dtype
        if not dtype.is_float and rule in ("SUMMED", "FLOAT", "REAL"):
            return I64 if rule == "SUMMED" else self.floated(dtype)
        return super().along_type(rule, values)

    def can_cast(self, source: DType, target: DType) -> bool:
        return bool(torch.can_cast(self.dtype(source), self.dtype(target)))

    def override(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        subclasses = [x for x in _tensors([*args, *kwargs.values()]) if type(x) not in PLAIN_TYPES]
        if (
            not any(
                type(x).__torch_function__ is not torch.nn.Parameter.__torch_function__
                for x in subclasses
            )
            or not torch._C._is_torch_function_enabled()
        ):
            return NotImplemented
        return torch.overrides.handle_torch_function(function, subclasses, *args, **kwargs)

    def stream(self, arrays: Sequence[Any]) -> int:
        device = next((x.device for x in _tensors(arrays) if x.is_cuda), None)
        return 0 if device is None else int(torch.cuda.current_stream(device).cuda_stream)

    def export(self, x: Any, stream: int) -> Any:
        if not isinstance(x, torch.Tensor):
            return x
        if x.is_conj() or x.is_neg() or x._is_zerotensor():
            x = x.detach().clone()
        if self.is_quick and type(x) in PLAIN_TYPES:
            return x
        return capsule_of(x.detach(), stream)

    def why_unreadable(self, x: Any) -> str | None:
        if isinstance(x, torch.Tensor) and torch._C._functorch.is_functorch_wrapped_tensor(x):
            return "under vmap and the other transforms of torch.func, use PyTorch's own function"
        return None

    def is_plain(self, x: Any) -> bool:
        if type(x) not in PLAIN_TYPES or x.layout != torch.strided or self.why_unreadable(x):
            return False
        lazy = x.is_conj() or x.is_neg() or x._is_zerotensor()
        return not lazy and x.numel() > 0 and super().is_plain(x)

    def copy(self, x: Any) -> Any:
        return x.clone()

    def broadcast(self, x: Any, shape: Sequence[int]) -> Any:
        return x.expand(shape)

    def hollow(self, shape: Sequence[int]) -> Any:
        return torch.empty(shape, device="meta")

    def for_later(self, take: Callable[[Any], Any], x: Any) -> Callable[[Any], Any] | None:
        if not x._stand_in._will_require_grad:
            return take
        return partial(with_gradients, take) if torch.is_grad_enabled() else None

    def allocate(
        self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any, gpu: int
    ) -> tuple[Any, Any]:
        tensor = torch.empty_strided(
            shape, strides, dtype=dtype, device="cpu" if gpu == _core.HOST else gpu
        )
        return tensor, tensor if self.is_quick else self.readable(tensor)

    def differentiator(self, draft: Draft) -> Callable[..., Any] | None:
        return (
            partial(Differentiable.apply, draft)
            if any(x.type.is_float for x in draft.outputs)
            else None
        )

    def run(self, draft: Draft, inputs: Sequence[Any], outs: Sequence[Any]) -> Any:
        if not outs and (results := draft.program.run_plainly(*inputs)) is not NotImplemented:
            return results
        if _is_being_recorded():
            raise RuntimeError(
                f"{draft.name} is invisible to PyTorch's tracers, which would take its result for "
                "a constant; use PyTorch's own function in a graph, or torch.compile"
            )
        differentiable = any(x.type.is_float for x in draft.outputs)
        involved = _tensors(
            [
                *(x for x, used in zip(inputs, draft.used, strict=True) if used and differentiable),
                *outs,
            ]
        )
        if any(forward_ad.unpack_dual(x).tangent is not None for x in involved):
            raise GradientError(f"{draft.name} has no forward-mode derivative; use reverse mode")
        if torch.is_grad_enabled() and any(x.requires_grad for x in involved):
            if outs:
                raise GradientError(
                    f"{draft.name}: out= does not go with automatic differentiation, but an "
                    "argument requires grad"
                )
            return Differentiable.apply(draft, *inputs)
        targets = [torch.empty_like(x) if x.is_conj() or x.is_neg() else x for x in outs]
        stream = self.stream([*inputs, *outs])
        operands = tuple(self.export(x, stream) for x in (*inputs, *targets))
        if not outs:
            return draft.program.run(operands, stream, self.allocate)
        _core.announce_writes_to(draft.name, tuple(outs))
        draft.program.run(operands, stream, None)
        for out, target in zip(outs, targets, strict=True):
            if target is not out:
                out.copy_(target)
        return tuple(outs) if draft.returns_tuple else outs[0]

    def run_pass(self, draft: Draft, inputs: Any, outs: Any, *modes: Any) -> Any:
        requires_grad, is_inference, hooks = modes
        if not requires_grad:
            mode = torch.is_inference_mode_enabled() if outs else bool(is_inference)
            with torch.inference_mode(mode), torch.no_grad():
                return self.run(draft, inputs, outs)
        if not torch.is_grad_enabled():
            return with_gradients(self.run_pass, draft, inputs, outs, *modes)
        if _saving_hooks() not in (hooks, None):
            with _saving_with(hooks):
                return self.run_pass(draft, inputs, outs, *modes)
        inputs = list(inputs)
        for i in out_of_reach(draft):
            inputs[i] = inputs[i].detach() if isinstance(inputs[i], torch.Tensor) else inputs[i]
        return Differentiable.apply(draft, *inputs)


TORCH = Torch(_core.AS_TORCH, _tell_the_extension(), torch.Tensor)


def _copy(x: Any) -> Any:
    return x.clone() if isinstance(x, torch.Tensor) else copy(x)


def _is_batched(x: Any) -> bool:
    functorch = torch._C._functorch
    return bool(functorch.is_legacy_batchedtensor(x) or functorch.is_functorch_wrapped_tensor(x))


def _multiply_back(
    backward: Draft, known: Sequence[Any], grads: Sequence[Any], place: int
) -> list[Any]:
    """For the gradients of the result at this place. A batch has no memory to read. But the
    backward is linear in each, so it runs on 1, and on i, and PyTorch multiplies."""
    dy = grads[place]

    def pull_back(number: complex) -> Any:
        given: list[Any] = [None] * len(grads)
        given[place] = torch.full((), number, dtype=dy.dtype, device=dy.device).expand(dy.shape)
        return TORCH.run(backward, [*known, *given], ())

    if not dy.is_complex():
        return [dy * part for part in pull_back(1)]
    return [dy.real * a + dy.imag * b for a, b in zip(pull_back(1), pull_back(1j), strict=True)]


def _unbatched(dy: Any) -> tuple[Any, Callable[[Any], Any]]:
    """dy with the axis of one vmap as its first, and how to make such a tensor a batch again."""
    functorch = torch._C._functorch
    if functorch.is_batchedtensor(dy):
        level = functorch.maybe_get_level(dy)
        rows = functorch.get_unwrapped(dy).movedim(functorch.maybe_get_bdim(dy), 0)
        return rows, lambda x: functorch._add_batch_dim(x, 0, level)
    for level in range(1, MOST_VMAP_LEVELS if functorch.is_legacy_batchedtensor(dy) else 0):
        rows = torch._remove_batch_dim(dy, level, 0, 0)  # which is empty for any other level
        if len(rows):
            return rows, lambda x: torch._add_batch_dim(x, 0, level)  # noqa: B023
    raise GradientError("under the transforms of torch.func, use PyTorch's own reductions")


def _pull_each_back(backward: Draft, known: Sequence[Any], grads: Sequence[Any], place: int) -> Any:
    """The same where the backward mixes elements, one member of the batch at a time."""
    if not _is_batched(grads[place]):
        return TORCH.run(backward, [*known, *grads], ())
    rows, batch = _unbatched(grads[place])
    pulled = (
        _pull_each_back(backward, known, [*grads[:place], row, *grads[place + 1 :]], place)
        for row in rows
    )
    return [batch(torch.stack(parts)) for parts in zip(*pulled, strict=True)]


def _pull_batch_back(draft: Draft, needs: Any, known: Sequence[Any], dy: Any, place: int) -> Any:
    backward, served = backward_draft(draft, needs, (place,), not draft.is_elementwise)
    if backward is None:
        return []
    grads = [dy if i == place else None for i in range(len(draft.outputs))]
    pull_back = _multiply_back if draft.is_elementwise else _pull_each_back
    return zip(served, pull_back(backward, known, grads, place), strict=True)


@lru_cache(256)
def _hollow(shape: tuple[int, ...]) -> Any:
    return NUMPY.hollow(shape)


def _pull_back(draft: Draft, needs: Any, known: list[Any], grads: Sequence[Any]) -> list[Any]:
    """Pairs of an input's place and a part of its gradient. A batch goes alone."""
    pairs: list[Any] = []
    plain, given = [], []
    for i, dy in enumerate(grads):
        if dy is not None and dy.layout != torch.strided:
            dy = (dy * 1).to_dense()  # to_dense alone loses a lone value that is broadcast
        if dy is not None and _is_batched(dy):
            pairs += _pull_batch_back(draft, needs, known, dy, i)
            dy = None
        if dy is not None:
            given.append(i)
        plain.append(dy)
    backward, served = backward_draft(draft, needs, tuple(given))
    if backward is not None:
        pairs += zip(served, TORCH.run(backward, known + plain, ()), strict=True)
    return pairs


class Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """The backward pass is a draft too. It reads only those inputs and results that it needs."""

    @staticmethod
    def forward(ctx: Any, draft: Draft, *inputs: Any) -> Any:
        results = TORCH.run(draft, inputs, ())
        everything = (*inputs, *results) if draft.returns_tuple else (*inputs, results)
        needs = ctx.needs_input_grad[1:]
        read, measured = needed_for_gradients(draft, needs)
        known: list[Any] = [None] * len(everything)
        saved, wanted = {}, {}
        for i in read:
            x = everything[i]
            if isinstance(x, torch.Tensor) and not x.is_inference():
                saved[i] = x
            else:  # autograd cannot tell when a NumPy array or an inference tensor changes
                known[i] = _copy(x)
        for i in measured:
            known[i] = _hollow(getattr(everything[i], "shape", ()))
        for i, x in enumerate(inputs):
            if needs[i] and draft.used[i]:
                wanted[i] = x.shape, x.device
        ctx.save_for_backward(*saved.values())
        ctx.notes = draft, needs, known, tuple(saved), wanted
        ctx.set_materialize_grads(False)
        return results

    @staticmethod
    def _backward(ctx: Any, *grads: Any) -> Any:
        draft, needs, known, places, wanted = ctx.notes
        if places:  # asking refuses a second backward, which PyTorch allows if nothing was saved
            known = known.copy()
            for i, x in zip(places, ctx.saved_tensors, strict=True):
                known[i] = x
        totals: list[Any] = [None] * len(needs)
        for i, part in _pull_back(draft, needs, known, grads):
            shape, device = wanted[i]
            if part.shape != shape or part.device != device:
                part = part.sum_to_size(shape).to(device)
            totals[i] = part if totals[i] is None else totals[i] + part
        for i, (shape, device) in wanted.items():
            if totals[i] is None and any(dy is not None for dy in grads):
                dtype = TORCH.dtype(draft.inputs[i].type)
                totals[i] = torch.zeros(shape, dtype=dtype, device=device)
        return None, *totals

    backward = staticmethod(partial(_core.uncompiled, _backward))
