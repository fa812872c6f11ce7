"""PyTorch's tensors: its promotion, and how a draft runs on them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache, partial, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad
from torch.utils import _python_dispatch

from . import _core
from ._draft import Draft
from ._gradients import backward_draft, needed_for_gradients, out_of_reach
from ._libraries import ARRAY, NUMPY, Library, Typed, capsule_of
from ._table import BOOL, C64, I64, DType, Operation

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


class GradientError(ValueError, RuntimeError):
    """A call that would lose a gradient. PyTorch raises RuntimeError for these."""


def _tensors(arrays: Sequence[Any]) -> list[torch.Tensor]:
    return [x for x in arrays if isinstance(x, torch.Tensor)]


is_autocasting: Callable[[], bool] = torch._C._is_any_autocast_enabled


def is_traced() -> bool:
    """Whether a tracer or another dispatch mode must see each operator."""
    return bool(_python_dispatch.is_in_torch_dispatch_mode() or torch._C._is_tracing())


def is_transformed() -> bool:
    """Whether torch.func or forward mode is at work."""
    if torch._C._are_functorch_transforms_active():
        return True
    return bool(forward_ad._current_level >= 0 and torch._C._is_fwd_grad_enabled())


def is_wrapped(x: torch.Tensor) -> bool:
    """By torch.func, or by the older vmap of autograd's batched gradients."""
    functorch = torch._C._functorch
    return bool(functorch.is_functorch_wrapped_tensor(x) or functorch.is_legacy_batchedtensor(x))


def _is_abstract(x: torch.Tensor) -> bool:
    """A meta or a fake tensor, or another whose class decides what operators do."""
    return bool(x.is_meta or type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__)


def _has_no_memory(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and (_is_abstract(x) or is_wrapped(x))


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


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
            "is_autocast_enabled": is_autocasting,
            "increment_version": torch._C._increment_version,
            "is_neg": torch.Tensor.is_neg,
            "is_conj": torch.Tensor.is_conj,
            "is_inference": torch.Tensor.is_inference,
            "empty_like": torch.empty_like,
            "get_num_threads": torch.get_num_threads,
            "saving_hooks": _saving_hooks,
            "is_transforming": torch._C._are_functorch_transforms_active,
            "is_wrapped": torch._C._functorch.is_functorch_wrapped_tensor,
            "new_eager_caller": partial(torch.compiler.disable, _call),
        }
    )


class Torch(Library):
    rounds_scalars, wraps_integers, follows_numpy = False, True, False

    # For calls under a tracer or a transform. _torch_operators.py, which builds on this, sets them.
    call_operator: Callable[..., Any]
    run_transformed: Callable[..., Any]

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

        try:
            with self.untraced():
                examples = [self.example(x) for x in sorted(values, key=lambda x: -x.level)]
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

    def untraced(self) -> AbstractContextManager[Any]:
        in_a_mode = _python_dispatch.is_in_torch_dispatch_mode()
        return _python_dispatch._disable_current_modes() if in_a_mode else nullcontext()

    def override(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        tensors = _tensors([*args, *kwargs.values()])
        subclasses = [x for x in tensors if type(x) not in PLAIN_TYPES]
        inert = torch.nn.Parameter.__torch_function__
        is_overridden = any(type(x).__torch_function__ is not inert for x in subclasses)
        if is_overridden and torch._C._is_torch_function_enabled():
            return torch.overrides.handle_torch_function(function, subclasses, *args, **kwargs)
        if is_traced() or is_transformed() or any(map(_has_no_memory, tensors)):
            return self.call_operator(function, args, kwargs)
        return NotImplemented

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

    def kind_of(self, x: Any) -> tuple[int, int]:
        if not (_has_no_memory(x) or (isinstance(x, torch.Tensor) and is_traced())):
            return super().kind_of(x)
        dtype = self.type_of(x.dtype)
        return _core.TENSOR_KIND + (0 if x.dim() else _core.RANK_0) + dtype, dtype

    def is_plain(self, x: Any) -> bool:
        if type(x) not in PLAIN_TYPES or x.layout != torch.strided or _has_no_memory(x):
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
        differentiable = any(x.type.is_float for x in draft.outputs)
        read = _tensors([x for x, used in zip(inputs, draft.used, strict=True) if used])
        involved = [*read, *outs] if differentiable else outs
        needs_gradient = torch.is_grad_enabled() and any(x.requires_grad for x in involved)
        if needs_gradient and outs:
            raise GradientError(
                f"{draft.name}: out= does not go with automatic differentiation, but an "
                "argument requires grad"
            )
        if is_traced() or is_transformed() or any(map(_has_no_memory, (*read, *outs))):
            as_operator = is_traced() or any(map(_is_abstract, read))
            return self.run_transformed(draft, inputs, outs, as_operator)
        if needs_gradient:
            return Differentiable.apply(draft, *inputs)
        return self.compute(draft, inputs, outs)

    def compute(self, draft: Draft, inputs: Sequence[Any], outs: Sequence[Any] = ()) -> Any:
        """On tensors that have memory, with no regard for autograd or tracers."""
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
    if isinstance(x, torch.Tensor):
        return x.clone()
    return x.copy("K") if isinstance(x, np.ndarray) else x


_hollow_array = lru_cache(256)(NUMPY.hollow)


def _hollow(shape: tuple[int, ...]) -> Any:
    """What stands for a tensor of which only the shape is needed."""
    try:
        return _hollow_array(shape)
    except TypeError:  # a symbolic length has no hash
        return SimpleNamespace(shape=shape)


def _dense(dy: Any) -> Any:
    if dy is None or dy.layout == torch.strided:
        return dy
    return (dy * 1).to_dense()  # to_dense alone loses a lone value that is broadcast


def save_for_gradients(ctx: Any, draft: Draft, inputs: Sequence[Any], results: Any) -> None:
    """The backward is a draft too. It reads only those inputs and results that it needs."""
    everything = (*inputs, *results) if draft.returns_tuple else (*inputs, results)
    needs = ctx.needs_input_grad[-len(inputs) :]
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


def pull_back(ctx: Any, *grads: Any) -> tuple[Any, ...]:
    """The gradients of all the arguments of an autograd.Function, whose last are the inputs."""
    draft, needs, known, places, wanted = ctx.notes
    if places:  # asking refuses a second backward, which PyTorch allows if nothing was saved
        known = known.copy()
        for i, x in zip(places, ctx.saved_tensors, strict=True):
            known[i] = x
    given = tuple([i for i, dy in enumerate(grads) if dy is not None])
    backward, served = backward_draft(draft, needs, given)
    totals: list[Any] = [None] * len(needs)
    if backward is not None:
        parts = TORCH.run(backward, [*known, *map(_dense, grads)], ())
        for i, part in zip(served, parts, strict=True):
            _, device = wanted[i]
            totals[i] = part if part.device == device else part.to(device)
    for i, (shape, device) in wanted.items():
        if totals[i] is None and given:
            dtype = TORCH.dtype(draft.inputs[i].type)
            totals[i] = torch.zeros(shape, dtype=dtype, device=device)
    return *[None] * (len(ctx.needs_input_grad) - len(needs)), *totals


class Differentiable(torch.autograd.Function):  # type: ignore[misc]
    """For plain calls. The form of Function that torch.func asks for takes longer to apply."""

    @staticmethod
    def forward(ctx: Any, draft: Draft, *inputs: Any) -> Any:
        results = TORCH.run(draft, inputs, ())
        save_for_gradients(ctx, draft, inputs, results)
        return results

    backward = staticmethod(partial(_core.eagerly, pull_back))
