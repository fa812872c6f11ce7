"""Stand-ins for tensors, and what PyTorch's functions do with them. shells.c says why a fused
function sees a shell, and not the stand-in itself."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from . import _along_torch, _core, _torch_elementwise, _torch_losses  # noqa: F401 - for STEPS
from ._bodies import BODIES
from ._core import ONLY_READS, Fallback
from ._operators import COPY, READERS, VIEWS, Operator, python_operators, viewing
from ._torch import TORCH, with_gradients
from ._torch_gathers import get_by_indices
from ._torch_recipes import HOMES, STEPS, originals

HANDLERS: dict[Any, Callable[..., Any]] = {}  # by PyTorch's function or method
_getitem = viewing(operator.getitem, by_array=get_by_indices)


class Shell(torch.Tensor):  # type: ignore[misc]
    _stand_in: Any
    _device: Any  # of a hollow one

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        handler = HANDLERS.get(function) or Fallback(function)
        return handler(*args, **kwargs) if kwargs else handler(*args)

    @classmethod
    def __torch_dispatch__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        """A hollow one comes here, below autograd, from the few functions that ask no
        __torch_function__."""
        if function is torch.ops.prim.device.default:
            vars(args[0])["_was_seen"] = True
            return args[0]._device
        hollow = [x for x in tree_leaves((args, kwargs)) if type(x) is Shell and _is_hollow(x)]
        with torch._C.DisableTorchFunctionSubclass():
            recorded = torch.is_grad_enabled() and any(x.requires_grad for x in hollow)
        if recorded and function is not torch.ops.aten.detach.default:
            raise RuntimeError(_LOST_GRADIENT)
        return Fallback(_below_autograd, _core.EXPOSES)(function, args, kwargs or {}).result

    def __getattr__(self, name: str) -> Any:
        real = self._stand_in._real if "_stand_in" in vars(self) else None
        if name == "_is_param":  # by which a subclass passes for a Parameter
            return isinstance(real, torch.nn.Parameter)
        if real is None:
            raise AttributeError(f"'Tensor' object has no attribute {name!r}")
        return getattr(real, name)

    __setattr__ = Fallback(setattr)
    __getitem__ = _getitem

    def __hash__(self) -> int:
        self.__dict__["_is_key"] = True
        return int(_hash(self))

    def __eq__(self, other: Any) -> Any:
        return _compare(self, other)

    def __array_ufunc__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._stand_in.__array_ufunc__(*args, **kwargs)

    def __array_function__(self, /, *args: Any) -> Any:
        return self._stand_in.__array_function__(*args)


class _WithItself(torch.Tensor):  # type: ignore[misc]
    """A comparison of a tensor with itself. A dict or a list finds a tensor by `is`, and failing
    that takes the truth of `==`."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __bool__(self) -> bool:
        return self.numel() != 1 or bool(self.item())


def _compare(x: Any, /, other: Any) -> Any:
    first, second = (t._stand_in._real if type(t) is Shell else t for t in (x, other))
    if first is None or first is not second or x is other:
        return _equal(x, other)
    return (first == first).as_subclass(_WithItself)


_hash, _equal = Fallback(hash, ONLY_READS), python_operators()["__eq__"]
_NO_DATA = "this tensor is a stand-in of a fused function's, and has no data; use x.clone()"
_LOST_GRADIENT = (
    "a tensor that a fused function has put off was given to a custom autograd.Function, or to "
    "other code that asks no __torch_function__, and would lose its gradient; use x.clone()"
)


def _below_autograd(function: Any, args: Any, kwargs: Any) -> Any:
    with torch.no_grad():
        return SimpleNamespace(result=function(*args, **kwargs))  # which so gets no stand-in


def _is_hollow(shell: Shell) -> bool:
    return "_device" in vars(shell)


def _alias_of(real: Any) -> Any:
    if not real.requires_grad:
        return real.as_subclass(torch.Tensor)
    return with_gradients(real.as_subclass, torch.Tensor)


def new_alias(stand_in: Any, real: Any) -> Any:
    shell = _alias_of(real)
    shell._stand_in, shell.__class__ = stand_in, Shell
    return shell


def new_hollow(
    stand_in: Any, shape: tuple[int, ...], dtype: int, gpu: int, requires_grad: bool
) -> Any:
    """It only claims its device, so that `.data =` refuses it."""
    with torch.inference_mode(False):  # since it is used again
        shell = torch.Tensor._make_wrapper_subclass(
            Shell,
            shape,
            dtype=TORCH.dtype_at(dtype),
            device="meta",
            dispatch_device=True,
            requires_grad=requires_grad,
        )
    with torch._C.DisableTorchFunctionSubclass():
        if refuse := getattr(torch._C, "_set_storage_data_ptr_access_error_msg", None):
            refuse(shell.untyped_storage()._cdata, _NO_DATA)
        else:  # an old version, with a message of its own
            torch._C._set_throw_on_mutable_data_ptr(shell)
    device = torch.device("cpu") if gpu == _core.HOST else torch.device("cuda", gpu)
    vars(shell).update(_stand_in=stand_in, _device=device)
    return shell


def _fill(shell: Any, content: Any) -> bool:
    """Makes the shell an ordinary tensor, unless PyTorch's C++ or a weak reference has either."""
    kind = type(shell)
    object.__setattr__(shell, "__class__", torch.Tensor)
    if shell._use_count() == content._use_count() == 1:
        with suppress(RuntimeError):
            torch.utils.swap_tensors(shell, content)
            return True
    shell.__class__ = kind
    return False


def renew(shell: Any, stand_in: Any) -> bool:
    """Makes the shell an alias of its real tensor as that now is, if it can."""
    members = {name: x for name, x in vars(shell).items() if name != "_device"}
    if done := _fill(shell, _alias_of(stand_in._real)):
        shell.__dict__, shell.__class__ = {**members, "_stand_in": stand_in}, Shell
    return done


def refuse_if_in_a_graph(shell: Any) -> None:
    """For a hollow one that requires grad. Autograd asks for its device, and then holds it."""
    if not vars(shell).pop("_was_seen", False):
        return
    with torch._C.DisableTorchFunctionSubclass():
        if shell._use_count() > 1:
            raise RuntimeError(_LOST_GRADIENT)


def dissolve(shell: Any) -> None:
    """For a shell that outlives its call. It becomes an ordinary tensor, unless autograd or a dict
    would take that for another than the real one. It then goes on passing everything to that."""
    x = shell._stand_in
    may_be_ordinary = "_is_key" not in vars(shell) and type(x._real) is torch.Tensor
    if may_be_ordinary and _fill(shell, torch.empty(0, device="cpu")):  # an alias shares it too
        if x._is_unshared and _fill(shell, x._real):
            return
        if not x._real.requires_grad and _fill(shell, _alias_of(x._real)):
            return
    renew(shell, x)


def _ask(question: Callable[..., Any], x: Any, /, *args: Any, **kwargs: Any) -> Any:
    """What a pending tensor's shell knows by itself."""
    real = x._stand_in._real
    if real is not None:
        return question(real, *args, **kwargs)
    with torch._C.DisableTorchFunctionSubclass():
        return question(x, *args, **kwargs)


def _device(x: Any) -> Any:
    real = x._stand_in._real
    return x._device if real is None else real.device


def _requires_grad(x: Any) -> Any:
    real = x._stand_in._real
    return x._stand_in._will_require_grad if real is None else real.requires_grad


_copy = Operator(torch.clone, COPY)
_astype = Operator(torch.Tensor.to, BODIES["astype"])
_move, _retype = (Fallback(each, ONLY_READS) for each in (torch.Tensor.to, torch.Tensor.type_as))


def _detach_later(x: Any) -> Any:
    with torch.no_grad():
        view = _copy(x)
    return view if _core.mark_view(view, x, torch.detach) else NotImplemented


def _new_dtype(x: Any, device: Any = None, dtype: Any = None, *more: Any, **options: Any) -> Any:
    """From the arguments of Tensor.to. None unless they change no more than the dtype."""
    if isinstance(device, torch.Tensor) and dtype is None:
        device, dtype = device.device, device.dtype
    elif isinstance(device, torch.dtype) and dtype is None:
        device, dtype = None, device
    is_device = isinstance(device, torch.device | str)
    stays = device is None or (is_device and torch.device(device) == _device(x))
    if more or options or not stays:
        return None
    return x.dtype if dtype is None else dtype


def _to(x: Any, /, *args: Any, **kwargs: Any) -> Any:
    dtype = _new_dtype(x, *args, **kwargs) if type(x) is Shell else None
    if not isinstance(dtype, torch.dtype):
        return _move(x, *args, **kwargs)
    return x if x.dtype == dtype else _astype(x, dtype)


def _type_as(x: Any, other: Any) -> Any:
    are_tensors = type(x) is Shell and isinstance(other, torch.Tensor)
    return _to(x, other) if are_tensors else _retype(x, other)


def _conversion(original: Callable[..., Any], dtype: torch.dtype) -> Callable[..., Any]:
    otherwise = Fallback(original, ONLY_READS)
    return lambda x, **kwargs: otherwise(x, **kwargs) if kwargs else _to(x, dtype)


_CONVERSIONS = {
    **{"half": torch.float16, "bfloat16": torch.bfloat16, "float": torch.float32},
    **{"double": torch.float64, "int": torch.int32, "long": torch.int64, "bool": torch.bool},
}
# These have only their arguments computed. Any other fallback may write, and has all computed.
_ONLY_READING = """addmm bmm cat chunk conv1d conv2d einsum expand expand_as
    layer_norm linear matmul mm nll_loss pad scaled_dot_product_attention split stack topk
    unbind"""
_QUESTIONS = "size dim numel nelement element_size is_floating_point is_complex __len__".split()
_ATTRIBUTES = "shape dtype ndim layout".split()


def _handle(name: str, handler_for: Callable[[Any], Any], *homes: Any) -> None:
    HANDLERS.update(
        (original, handler_for(original)) for original in originals(name, homes or HOMES)
    )


def _reading(original: Any) -> Fallback:
    return Fallback(original, ONLY_READS)


def _fill_handlers() -> None:
    for name in READERS:
        _handle(name, lambda original: Fallback(original, 1))
    for name in (*VIEWS, "flatten", "narrow", "select", "t"):
        _handle(name, viewing)
    _handle(_ONLY_READING, _reading, torch, torch.Tensor, torch.nn.functional)
    for name in ("data_ptr", "numpy", "__array__", "__dlpack__"):
        _handle(name, lambda original: Fallback(original, _core.EXPOSES))
    for name in _QUESTIONS:
        _handle(name, lambda original: partial(_ask, original), torch.Tensor)
    for name in _ATTRIBUTES:
        getter = getattr(torch.Tensor, name).__get__
        HANDLERS[getter] = partial(_ask, getter)
    for name, dtype in _CONVERSIONS.items():
        _handle(name, partial(_conversion, dtype=dtype), torch.Tensor)
    _handle("detach", lambda original: Fallback(original, 1, if_pending=_detach_later))
    HANDLERS.update(STEPS)
    HANDLERS[torch.Tensor.to] = _to
    HANDLERS[torch.Tensor.type_as] = _type_as
    HANDLERS[torch.Tensor.__eq__] = HANDLERS[torch.Tensor.eq] = _compare
    HANDLERS[torch.Tensor.device.__get__] = _device
    HANDLERS[torch.Tensor.is_cpu.__get__] = lambda x: _device(x).type == "cpu"
    HANDLERS[torch.Tensor.is_cuda.__get__] = lambda x: _device(x).type == "cuda"
    HANDLERS[torch.Tensor.requires_grad.__get__] = _requires_grad
    HANDLERS[torch.Tensor.__getitem__] = _getitem
    HANDLERS[torch.Tensor.__setitem__] = python_operators()["__setitem__"]


def _fill_shell() -> None:
    """These then skip PyTorch's search for __torch_function__."""
    for name, member in python_operators().items():
        if hasattr(torch.Tensor, name) and name not in vars(Shell):
            setattr(Shell, name, member)
    for name in dir(torch.Tensor):
        original = None if name.startswith("_") else getattr(torch.Tensor, name, None)
        handler = HANDLERS.get(original) if callable(original) else None
        if isinstance(handler, Operator | Fallback):
            setattr(Shell, name, handler)


def _counts_holders() -> bool:
    """Older versions bring a tensor's dead object back to life instead."""
    holder, held = (torch.empty(0, device="cpu") for _ in range(2))
    alone = sys.getrefcount(held)
    holder.grad = held
    return sys.getrefcount(held) > alone


_fill_handlers()
_fill_shell()
TORCH.counts_holders = _counts_holders()
TORCH.stand_in_type = _core.new_stand_in_type(False)
_core.use_stand_ins(TORCH, Shell, globals())
