"""Races between lines of Python: ours, and NumPy's, PyTorch's and SciPy's for the same result."""

from collections.abc import Mapping
from typing import Any

import lanewise
import numpy as np
import torch
from arrays import Array, assert_agree
from scipy import special
from stopwatch import Field, statement

PEERS = ("NumPy", "PyTorch", "SciPy")
MODULES = {"lw": lanewise, "np": np, "special": special, "torch": torch, "F": torch.nn.functional}
ALL_THREADS = lanewise.get_num_threads()

Lines = Mapping[str, str | None]  # by contender; None for one that has no such call


def use_threads(count: int) -> None:
    lanewise.set_num_threads(count)
    torch.set_num_threads(count)


def as_tensor(array: Array) -> Any:
    tensor = torch.from_numpy(array.data)
    return tensor.view(torch.bfloat16) if array.dtype == "bf16" else tensor


def sample(result: Any) -> Any:
    """Some of its elements, as a new NumPy array."""
    if isinstance(result, torch.Tensor):
        result = (result.float() if result.dtype == torch.bfloat16 else result).detach().numpy()
    return np.asarray(result).flat[:: np.size(result) // 2000 | 1]


def python_field(lines: Lines, on_tensors: bool = False, /, **values: Any) -> Field:
    """The first line is ours, and the others must agree with it. A peer that refuses the dtype is
    left out.

    The lines may use the MODULES and the values. Each Array reaches PyTorch as a tensor, and the
    rest as NumPy's array. NumPy has no bf16, so there we take tensors too.
    """
    arrays = {name: value for name, value in values.items() if isinstance(value, Array)}
    dtypes = {array.dtype for array in arrays.values()}
    in_numpy = MODULES | values | {name: array.data for name, array in arrays.items()}
    in_torch = MODULES | values | {name: as_tensor(array) for name, array in arrays.items()}
    on_tensors |= "bf16" in dtypes
    field: Field = {}
    expected = None
    for who, line in lines.items():
        if line is None or (on_tensors and who in ("NumPy", "SciPy")):
            continue
        names = in_torch if on_tensors or who == "PyTorch" else in_numpy
        try:
            result = eval(line, names)
        except (TypeError, NotImplementedError):
            if who not in PEERS:
                raise
            continue
        result = sample(names.get("out", result))
        expected = result if expected is None else expected
        assert_agree(result, expected, dtypes, line)
        field[who] = statement(line, **names)
    return field


def lines_of(ours: str, in_numpy: str | None, in_torch: str | None) -> Lines:
    return {"Lanewise": ours, "NumPy": in_numpy, "PyTorch": in_torch}
