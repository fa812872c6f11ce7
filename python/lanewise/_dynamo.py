"""What torch.compile reads in place of a call to the extension. Imported when Dynamo is."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import torch

from ._along_functions import ALONG_FUNCTIONS
from ._arguments import has_tensors
from ._functions import FUNCTIONS, Builtin
from ._fuse import Fused, deliver
from ._torch_mode import StepsAsOperators, call_handler, place_of

_WHOLE_OPTIONS = ("axis", "decimals", "k")


def _call_with_out(name: str, /, *args: Any, **kwargs: Any) -> Any:
    return (FUNCTIONS.get(name) or ALONG_FUNCTIONS[name])(*args, **kwargs)


for _each in (_call_with_out, call_handler, deliver):
    torch.compiler.allow_in_graph(_each)
torch.compiler.assume_constant_result(place_of)


def _fixed(x: Any) -> Any:
    """Dynamo makes a symbol of an int that changes between calls. An axis must have its value."""
    if isinstance(x, tuple | list):
        return tuple(_fixed(each) for each in x)
    return operator.index(x) if isinstance(x, int) and not isinstance(x, bool) else x


def trace_function(function: Builtin, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    name, parameters = function.__name__, function._body.parameters
    if len(args) > 1 and len(parameters) > 1 and parameters[1] in _WHOLE_OPTIONS:
        args = args[0], _fixed(args[1]), *args[2:]
    kwargs = {key: _fixed(x) if key in _WHOLE_OPTIONS else x for key, x in kwargs.items()}
    if "out" in kwargs or len(args) > function._out_place:
        return _call_with_out(name, *args, **kwargs)
    return getattr(torch.ops.lanewise, name)(*args, **kwargs)


def trace_fused(fused: Fused, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    out = None if fused._body_takes_out else kwargs.pop("out", None)
    if has_tensors(args, kwargs):
        with StepsAsOperators():
            results = fused._function(*args, **kwargs)
    else:
        results = fused._function(*args, **kwargs)
    return results if out is None else deliver(fused._name, results, out)


Builtin._trace, Fused._trace = trace_function, trace_fused
