"""The other libraries, as contenders. Each is None where it is missing or lacks the function."""

import ctypes
import ctypes.util
import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from arrays import Array
from library import loops
from stopwatch import Contender, repeated

missing: list[str] = []


def module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        missing.append(name)
        return None


def shared_library(name: str, *needs: str) -> ctypes.CDLL | None:
    folder = Path(sys.prefix) / "lib"
    try:
        for need in needs:
            ctypes.CDLL(str(folder / need), ctypes.RTLD_GLOBAL)
        own = folder / f"lib{name}.so"
        return ctypes.CDLL(str(own if own.exists() else ctypes.util.find_library(name) or own))
    except OSError:
        missing.append(f"lib{name}")
        return None


os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # the huge pages that NumPy's results get
torch = module("torch")
numexpr = module("numexpr")
special = module("scipy.special")
svml = shared_library("svml", "libintlc.so.5")
sleef = shared_library("sleef")
libmvec = shared_library("mvec")

DEFAULT_THREADS = {m: m.get_num_threads() for m in (torch, numexpr) if m}

ACCURATE = ("SVML HA", "SLEEF u10")
ROUGH = ("SVML 4 ULP", "libmvec 4 ULP")


def restore_threads() -> None:
    """Contenders set these as they need them, and leave them so."""
    for peer, count in DEFAULT_THREADS.items():
        peer.set_num_threads(count)


def vector_peers(
    function: str, isa: str, x: Array, y: Array, x2: Array | None = None
) -> dict[str, Contender | None]:
    """The C libraries, by the names that bypass their own choice of instruction set."""
    wide, single = isa == "avx512", x.dtype == "f32"
    lanes = (64 if wide else 32) // x.data.itemsize
    f, code = "f" if single else "", "z0" if wide else "l9"
    in_svml = {"rsqrt": "invsqrt", "ndtri": "cdfnorminv"}.get(function, function)
    bound = {"erfc": "u15", "sqrt": "u05"}.get(function, "u10")
    symbols = (
        (svml, f"__svml_{in_svml}{f}{lanes}_ha_{code}"),
        (sleef, f"Sleef_{function}{f or 'd'}{lanes}_{bound}{'avx512f' if wide else 'avx2'}"),
        (svml, f"__svml_{in_svml}{f}{lanes}_{code}"),
        (libmvec, f"_ZGV{'e' if wide else 'd'}N{lanes}{'vv' if x2 else 'v'}_{function}{f}"),
    )

    def contender(library: ctypes.CDLL | None, symbol: str) -> Contender | None:
        entry, loop = getattr(library, symbol, None), getattr(loops, "repeat_" + isa, None)
        if entry is None or loop is None:
            return None
        size = ctypes.c_int64(x.data.nbytes)
        return lambda times: loop(
            entry, x.address, x2 and x2.address, y.address, size, ctypes.c_int64(times)
        )

    return {name: contender(*s) for name, s in zip(ACCURATE + ROUGH, symbols, strict=True)}


def with_numpy(call: Callable[..., object], *arrays: Array) -> Contender | None:
    if any(array.dtype == "bf16" for array in arrays):
        return None
    data = [array.data for array in arrays]
    return repeated(lambda: call(*data))


def as_torch(array: Array) -> Any:
    result = torch.from_numpy(array.data)
    return result.view(torch.bfloat16) if array.dtype == "bf16" else result


def with_torch(call: Callable[..., object], *arrays: Array, threads: int = 1) -> Contender | None:
    if torch is None:
        return None
    tensors = [as_torch(array) for array in arrays]

    def run(times: int) -> None:
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        for _ in range(times):
            call(*tensors)

    return run


def array_peers(function: str, x: Array, y: Array, threads: int = 1) -> dict[str, Contender | None]:
    in_torch: Any = getattr(torch, function, None)
    return {
        "NumPy": with_numpy(getattr(np, function), x, y),
        "PyTorch": with_torch(lambda a, b: in_torch(a, out=b), x, y, threads=threads),
    }
