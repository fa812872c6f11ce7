"""SVML, SLEEF and libmvec, as contenders whose loops are in C."""

import ctypes
import ctypes.util
import sys
from pathlib import Path

from arrays import Array
from library import loops
from stopwatch import Contender

ACCURATE = ("SVML HA", "SLEEF u10")
ROUGH = ("SVML 4 ULP", "libmvec 4 ULP")

# Where their names, or the bounds in SLEEF's, are not the usual ones.
SVML_NAMES = {"rsqrt": "invsqrt", "ndtr": "cdfnorm", "ndtri": "cdfnorminv"}
SLEEF_NAMES = {"gamma": "tgamma"}
SLEEF_BOUNDS = {"erfc": "u15"} | dict.fromkeys(("sqrt", "hypot", "sinpi", "cospi"), "u05")


def shared_library(name: str, *needs: str) -> ctypes.CDLL | None:
    folder = Path(sys.prefix) / "lib"
    try:
        for need in needs:
            ctypes.CDLL(str(folder / need), ctypes.RTLD_GLOBAL)
        own = folder / f"lib{name}.so"
        return ctypes.CDLL(str(own if own.exists() else ctypes.util.find_library(name) or own))
    except OSError:
        print(f"lib{name} cannot be had.", file=sys.stderr)
        return None


svml = shared_library("svml", "libintlc.so.5")
sleef = shared_library("sleef")
libmvec = shared_library("mvec")


def symbols(name: str, isa: str, dtype: str, arity: int) -> dict[str, ctypes.c_void_p]:
    """Of the peers that have the function. These names bypass their choice of instruction set."""
    name, is_wide = name.lower(), isa == "avx512"
    lanes = (512 if is_wide else 256) // int(dtype[1:])
    f = "f" if dtype == "f32" else ""
    in_svml, svml_isa = f"__svml_{SVML_NAMES.get(name, name)}{f}{lanes}", "z0" if is_wide else "l9"
    in_sleef = f"Sleef_{SLEEF_NAMES.get(name, name)}{f or 'd'}{lanes}"
    wanted = (
        (svml, f"{in_svml}_ha_{svml_isa}"),
        (sleef, f"{in_sleef}_{SLEEF_BOUNDS.get(name, 'u10')}{'avx512f' if is_wide else 'avx2'}"),
        (svml, f"{in_svml}_{svml_isa}"),
        (libmvec, f"_ZGV{'e' if is_wide else 'd'}N{lanes}{'v' * arity}_{name}{f}"),
    )
    found = zip(ACCURATE + ROUGH, wanted, strict=True)
    return {peer: getattr(*where) for peer, where in found if hasattr(*where)}


def has_accurate_peer(name: str) -> bool:
    return any(peer in ACCURATE for peer in symbols(name, "avx2", "f32", 1))


def vector_peers(name: str, isa: str, inputs: list[Array], out: Array) -> dict[str, Contender]:
    loop, size = getattr(loops, f"repeat_{isa}"), ctypes.c_int64(out.data.nbytes)
    first, second = [*(x.address for x in inputs), None][:2]

    def contender(function: ctypes.c_void_p) -> Contender:
        return lambda times: loop(function, first, second, out.address, size, ctypes.c_int64(times))

    return {peer: contender(f) for peer, f in symbols(name, isa, out.dtype, len(inputs)).items()}
