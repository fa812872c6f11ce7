"""The package's functions as PyTorch's operators, torch.ops.lanewise. Imported when PyTorch is.

Each call of an operator is a draft, from which come its result, its shape and its transforms.
A draft that is no function's, such as a backward, goes into a graph as the operator `steps`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from inspect import Parameter
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import torch

from . import _core
from ._along_functions import ALONG_FUNCTIONS
from ._arguments import normalised
from ._draft import Draft
from ._functions import FUNCTIONS, Builtin, Call, Function
from ._portable import concrete, inputs_of, read
from ._shapes import shapes_of
from ._topk import TOP_K
from ._torch import TORCH, is_autocasting, is_traced, is_transformed, is_wrapped
from ._torch_transforms import Transformable, has_tangents, run_transformed

SYMBOLS = {torch.SymInt: 1, torch.SymFloat: 1.0, torch.SymBool: True}  # with a number like each

# The parameters that take no tensor, by name. Any other takes a tensor or a number.
_TYPES = {
    "axis": "int[1]",
    "dtype": "ScalarType",
    "approximate": "str",
    **dict.fromkeys(("decimals", "k"), "int"),
    **dict.fromkeys(("keepdims", "equal_nan", "descending", "largest"), "bool"),
    **dict.fromkeys(
        "alpha beta threshold negative_slope min_val max_val eps ord ddof correction".split(),
        "Scalar",
    ),
}

_ON_ONE_AXIS = ("cum", "sort", "argsort", "topk")  # how those functions' names begin

_LIBRARY = torch.library.Library("lanewise", "DEF")


class Drafting(NamedTuple):
    draft: Draft
    inputs: list[Any]
    repeat: Callable[..., Any]  # the same call of the operator, on other inputs


def draft_for(
    function: Function, call: Call, inputs: Sequence[Any], outs: Sequence[Any] = ()
) -> tuple[Draft, list[Any]]:
    """With the inputs. A symbol stays one, unless the draft depends on its value."""
    symbols = {i for i, x in enumerate(inputs) if type(x) in SYMBOLS}
    if symbols:
        try:
            examples = [SYMBOLS.get(type(x), x) for x in inputs]
            draft = function._draft_for(call, examples, outs, TORCH)
            if symbols.isdisjoint(draft.pins):
                return draft, list(inputs)
        except ValueError:
            pass  # which may hold only for the example
    inputs = [concrete(x) if i in symbols else x for i, x in enumerate(inputs)]
    return function._draft_for(call, inputs, outs, TORCH), inputs


def is_operand(x: Any) -> bool:
    return isinstance(x, (torch.Tensor, bool, int, float, complex, *SYMBOLS))


def _laid_out(draft: Draft, inputs: Sequence[Any], i: int, shape: Any, device: Any) -> Any:
    """An empty result. It has the memory order of the first input that has its rank and a say."""
    y = draft.outputs[i]
    sources = (x for x, has_say in zip(inputs, draft.sources_of(y.index), strict=True) if has_say)
    models = (x for x in sources if isinstance(x, torch.Tensor) and x.dim() == len(shape))
    model = next((x for x in models if not _is_broadcast(x)), None)
    if model is None or model.is_contiguous():
        return torch.empty(shape, dtype=y.dtype, device=device)
    order = sorted(range(len(shape)), key=lambda axis: -model.stride(axis))
    return torch.empty_permuted(shape, order, dtype=y.dtype, device=device)


def _is_broadcast(x: torch.Tensor) -> bool:
    return any(type(stride) is int and not stride for stride in x.stride())


def _conformed(draft: Draft, inputs: Sequence[Any], i: int, y: torch.Tensor) -> torch.Tensor:
    """A compiler relies on the strides that it was told. The extension's seldom differ."""
    model = _laid_out(draft, inputs, i, y.shape, "meta")
    strides = zip(y.shape, y.stride(), model.stride(), strict=True)
    if all(length < 2 or ours == told for length, ours, told in strides):
        return y
    return torch.empty_like(model, device=y.device).copy_(y)


class Operator:
    """One overload. Its methods are the kernels."""

    def __init__(self, name: str, schema: str) -> None:
        _LIBRARY.define(f"{name}{schema}", tags=torch.Tag.pt2_compliant_tag)
        self.name = name
        for key, kernel in (
            ("CompositeExplicitAutograd", self.compute),
            ("Meta", self.infer),
            # register_autograd has no forward mode, and torch.func refuses what it registers.
            ("FuncTorchDynamicLayerFrontMode", self.transform),
        ):
            _LIBRARY.impl(name, partial(_core.eagerly, kernel), key)
        _LIBRARY.impl(name, partial(_core.eagerly, self.record), "Autograd", with_keyset=True)
        _OPERATORS[f"lanewise::{name}"] = self

    @property
    def overload(self) -> Any:
        name, _, overload = self.name.partition(".")
        return getattr(getattr(torch.ops.lanewise, name), overload or "default")

    def drafting(self, *args: Any, **kwargs: Any) -> Drafting:
        raise NotImplementedError

    def compute(self, *args: Any, **kwargs: Any) -> Any:
        draft, inputs, _ = self.drafting(*args, **kwargs)
        results = draft.program.run_plainly(*inputs)
        if results is NotImplemented:
            results = TORCH.compute(draft, inputs)
        listed = results if draft.returns_tuple else [results]
        if not all(x.is_contiguous() for x in (*inputs, *listed) if isinstance(x, torch.Tensor)):
            listed = [_conformed(draft, inputs, i, y) for i, y in enumerate(listed)]
        return listed if draft.returns_tuple else listed[0]

    def infer(self, *args: Any, **kwargs: Any) -> Any:
        draft, inputs, _ = self.drafting(*args, **kwargs)
        shapes = shapes_of(draft, [tuple(getattr(x, "shape", ())) for x in inputs])
        results = [
            _laid_out(draft, inputs, i, shapes[y.index], "meta")
            for i, y in enumerate(draft.outputs)
        ]
        return results if draft.returns_tuple else results[0]

    def transform(self, *args: Any, **kwargs: Any) -> Any:
        draft, inputs, repeat = self.drafting(*args, **kwargs)
        return Transformable.apply(draft, repeat, *inputs)

    def record(self, keys: Any, *args: Any, **kwargs: Any) -> Any:
        """For autograd."""
        given = [x for arg in args for x in (arg if type(arg) is list else [arg])]
        tensors = [x for x in given if isinstance(x, torch.Tensor)]
        needs_gradient = torch.is_grad_enabled() and any(x.requires_grad for x in tensors)
        if needs_gradient or any(map(is_wrapped, tensors)) or has_tangents(tensors):
            return self.transform(*args, **kwargs)
        with torch._C._AutoDispatchBelowAutograd():
            return self.overload.redispatch(keys & torch._C._after_autograd_keyset, *args, **kwargs)


_OPERATORS: dict[str, Operator] = {}  # by PyTorch's name for the overload


class Steps(Operator):
    def drafting(self, text: str, tensors: Any, integers: Any) -> Drafting:
        def repeat(*inputs: Any) -> tuple[Any, ...]:
            others = [x for x in inputs if isinstance(x, torch.Tensor)]
            return tuple(self.overload(text, others, integers))

        draft = read(text)
        return Drafting(draft, inputs_of(draft, tensors, integers), repeat)


class Named(Operator):
    """Of one of the package's functions, for operands of these types."""

    def __init__(self, function: Builtin, overload: str, types: dict[str, str]) -> None:
        self.function, self.types = function, types
        declared = []
        for p in function._body.signature.parameters.values():
            if p.kind == p.KEYWORD_ONLY and "*" not in declared:
                declared.append("*")
            declared.append(_declaration(p, types[p.name]))
        name = f"{function.__name__}.{overload}" if overload else function.__name__
        results = "(Tensor, Tensor)" if function._returns_tuple else "Tensor"
        super().__init__(name, f"({', '.join(declared)}) -> {results}")

    def named(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The function's arguments. A tensor that is absent leaves its parameter the default."""
        return {
            name: tuple(x) if isinstance(x, list) else x
            for name, x in (*zip(self.types, args, strict=False), *kwargs.items())
            if x is not None or self.types[name] != "Tensor"
        }

    def drafting(self, *args: Any, **kwargs: Any) -> Drafting:
        named = self.named(args, kwargs)
        call = Call((), named, is_operand)
        draft, inputs = draft_for(self.function, call, call.operands((), named))
        return Drafting(draft, inputs, lambda *others: call.invoke(self.overload, others))

    def compute(self, *args: Any, **kwargs: Any) -> Any:
        """The function itself is quicker, unless it would call this again."""
        tensors = [x for x in args if isinstance(x, torch.Tensor)]
        if is_traced() or is_transformed() or not all(x.is_contiguous() for x in tensors):
            return super().compute(*args, **kwargs)
        return self.function(**self.named(args, kwargs))


def _declaration(parameter: Parameter, kind: str) -> str:
    name, default = parameter.name, parameter.default
    if default is parameter.empty:
        return f"{kind} {name}"
    if default is None or kind == "Tensor":
        return f"{kind}? {name}=None"
    if name == "axis":  # which may still be None
        return f"{kind}? {name}={default}"
    return f'{kind} {name}="{default}"' if kind == "str" else f"{kind} {name}={default}"


def _types_for(function: Builtin, parameter: Parameter) -> list[str]:
    """The usual one is first."""
    if parameter.name == "axis" and function.__name__.startswith(_ON_ONE_AXIS):
        return ["int"]
    if parameter.name in _TYPES:
        return [_TYPES[parameter.name]]
    is_usually_tensor = parameter.default is parameter.empty or parameter.default is None
    return ["Tensor", "Scalar"] if is_usually_tensor else ["Scalar", "Tensor"]


def _overloads(function: Builtin) -> Iterator[tuple[str, dict[str, str]]]:
    """Each but the default is named after its operands' types, as in multiply.Tensor_Scalar."""
    parameters = function._body.signature.parameters
    choices = {name: _types_for(function, p) for name, p in parameters.items()}
    for i, chosen in enumerate(product(*choices.values())):
        types = dict(zip(choices, chosen, strict=True))
        operands = [kind for name, kind in types.items() if len(choices[name]) > 1]
        if "Tensor" in operands:
            yield "_".join(operands) if i else "", types


def draft_of(overload: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Draft, list[Any]]:
    """For a call of one of torch.ops.lanewise: its draft, and the arguments that are its inputs."""
    draft, inputs, _ = _OPERATORS[overload.name()].drafting(*args, **kwargs)
    return draft, inputs


def call_operator(function: Function, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """NotImplemented if no operator stands for this call."""
    if not isinstance(function, Builtin) or kwargs.get("out") is not None:
        return NotImplemented
    kwargs = {name: x for name, x in kwargs.items() if name != "out"}
    call = Call(args, kwargs, lambda x: type(x) in SYMBOLS or function._is_operand(x))
    given = [
        x if type(x) in SYMBOLS else normalised(function._where, function._name_of(place), x, TORCH)
        for place, x in zip(call.places, call.operands(args, kwargs), strict=True)
    ]
    numpys = np.ndarray, np.generic, np.dtype, type
    if any(isinstance(x, numpys) for x in (*given, *call.options.values())):
        return NotImplemented
    draft_for(function, call, given)  # whose refusals say more than a schema's
    return call.invoke(getattr(torch.ops.lanewise, function.__name__), given)


def take_step(step: Function, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """For what stands for one of PyTorch's functions. That takes what cannot be drafted."""
    has_halves = any(getattr(x, "dtype", None) in (torch.half, torch.bfloat16) for x in args)
    if kwargs.get("out") is not None or (has_halves and is_autocasting()):
        return step._original(*args, **kwargs)
    given: list[Any] = [tuple(x) if type(x) is list else x for x in args]
    named = {name: tuple(x) if type(x) is list else x for name, x in kwargs.items()}
    call = Call(given, named, lambda x: type(x) in SYMBOLS or step._is_operand(x))
    outs = given[:1] if step._in_place else ()
    try:
        draft, inputs = draft_for(step, call, call.operands(given, named), outs)
    except (TypeError, ValueError, OverflowError):
        return step._original(*args, **kwargs)
    if outs:  # the backward may need what is overwritten
        inputs = [x.clone() if x is outs[0] else x for x in inputs]
    return run_transformed(draft, inputs, outs, as_operator=True)


TORCH.call_operator, TORCH.run_transformed = call_operator, run_transformed
Steps("steps", "(str draft, Tensor[] tensors, SymInt[] integers) -> Tensor[]")
for _function in dict.fromkeys([*FUNCTIONS.values(), *ALONG_FUNCTIONS.values(), TOP_K]):
    for _overload, _types in _overloads(_function):
        Named(_function, _overload, _types)
