"""Recipes for scipy.special and scipy.stats.norm. Nothing here imports SciPy: whoever calls its
functions has."""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import Any

import numpy as np

from ._along import ALONG_BODIES, apply, axes_of
from ._bodies import f
from ._core import ONLY_READS
from ._draft import Draft, Drafted
from ._libraries import NUMPY
from ._recipes import Function, along, as_array, check_row_major, formula, rewriting
from ._table import F32, F64

_SAME = "cbrt erf erfc erfcx erfinv exp10 exp2 expm1 gamma log1p log_ndtr logit ndtr ndtri xlogy"
_RENAMED = {"expit": "sigmoid", "log_expit": "logsigmoid", "psi": "digamma"}

for _theirs, _ours in ({name: name for name in _SAME.split()} | _RENAMED).items():
    formula(f"special.{_theirs}")(getattr(f, _ours))


@formula("special.gammaln")
def _gammaln(x: Drafted) -> Any:
    """Some versions of SciPy give -inf for -inf, where C gives inf."""
    gives_itself = sys.modules["scipy.special"].gammaln(-math.inf) < 0
    return f.where(x == -math.inf, x, f.lgamma(x)) if gives_itself else f.lgamma(x)


@formula("special.xlog1py")
def _xlog1py(x: Drafted, y: Drafted) -> Any:
    return f.where(f.isnan(y), y, f.xlog1py(x, y))


# SciPy computes the rest in float64, for float32 too.


@formula("special.erfcinv", F64)
def _erfcinv(y: Drafted) -> Any:
    return f.ndtri(y * 0.5) * -math.sqrt(0.5)


@formula("special.exprel", F64)
def _exprel(x: Drafted) -> Any:
    return f.where(x == 0, 1, f.where(x == math.inf, x, f.expm1(x) / x))


@formula("special.entr", F64)
def _entr(x: Drafted) -> Any:
    return f.where(x < 0, -math.inf, f.where(x == 0, 0, -x * f.log(x)))


def _divergence(x: Drafted, y: Drafted, usual: Drafted, at_zero: Any) -> Any:
    otherwise = f.where((x == 0) & (y >= 0), at_zero, math.inf)
    return f.where(f.isnan(x) | f.isnan(y), math.nan, f.where((x > 0) & (y > 0), usual, otherwise))


@formula("special.rel_entr", F64)
def _rel_entr(x: Drafted, y: Drafted) -> Any:
    """The ratio loses digits near 1, and outside the normal numbers."""
    ratio = x / y
    is_normal = (ratio > 2.0**-1022) & (ratio < math.inf)
    far = f.log(f.where(is_normal, ratio, x)) - f.where(is_normal, 0, f.log(y))
    logarithm = f.where((ratio > 0.5) & (ratio < 2), f.log1p((x - y) / y), far)
    return _divergence(x, y, x * logarithm, 0)


@formula("special.kl_div", F64)
def _kl_div(x: Drafted, y: Drafted) -> Any:
    return _divergence(x, y, x * f.log(x / y) - x + y, y)


@formula("special.huber", F64)
def _huber(delta: Drafted, r: Drafted) -> Any:
    loss = f.where(abs(r) <= delta, 0.5 * r * r, delta * (abs(r) - 0.5 * delta))
    return f.where(delta < 0, math.inf, loss)


def _checked(x: Drafted) -> Drafted:
    if x.type not in (F32, F64):
        raise TypeError("its argument is neither float32 nor float64")
    return x


@along("special.logsumexp")
def _logsumexp(draft: Draft, a: Any, axis: Any = None, b: Any = None, keepdims: Any = False) -> Any:
    if b is not None:
        raise TypeError("b is given")
    return ALONG_BODIES["logsumexp"].function(draft, _checked(a), axis, keepdims=keepdims)


@along("special.softmax")
def _softmax(draft: Draft, x: Any, axis: Any = None) -> Any:
    return apply(draft, "softmax", _checked(x), axes_of(draft, axis))


@along("special.log_softmax")
def _log_softmax(draft: Draft, x: Any, axis: Any = None) -> Any:
    """Beside an infinity SciPy gives the finite elements -inf, not NaN."""
    axes = axes_of(draft, axis)
    usual = apply(draft, "log_softmax", _checked(x), axes)
    return f.where(apply(draft, "max", x, axes) == math.inf, x - math.inf, usual)


def _normal(name: str, x: Any, loc: Any = 0, scale: Any = 1) -> Any:
    """A method of scipy.stats.norm."""
    special = sys.modules["scipy.special"]
    x, loc, scale = map(as_array, (x, loc, scale))
    if not x.ndim or any(y.dtype.kind not in "fi" for y in (x, loc, scale)):
        raise TypeError("it has no axes, or an argument is not a real number")
    is_widened = name != "ppf" and loc.itemsize == 8
    if not (x.dtype == np.float64 or is_widened) or scale.itemsize != 8:
        raise TypeError("SciPy may compute part of it in a narrow dtype")
    check_row_major(x, loc, scale)
    scale = np.where(scale > 0, scale, math.nan)
    if name == "ppf":
        return special.ndtri(x) * scale + loc
    z = (x - loc) / scale
    if name == "pdf":
        return np.exp(z**2 * -0.5) / math.sqrt(2 * math.pi) / scale
    if name == "logpdf":
        return z**2 * -0.5 - math.log(math.sqrt(2 * math.pi)) - np.log(scale)
    return (special.log_ndtr if "log" in name else special.ndtr)(-z if "sf" in name else z)


def _by_normal(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if not args or type(args[0]) is not NUMPY.stand_in_type:
        return original(*args, **kwargs)
    return rewriting(original, partial(_normal, original.__name__), ONLY_READS)(*args, **kwargs)


NORMAL_METHODS = dict.fromkeys("cdf logcdf logpdf logsf pdf ppf sf".split(), _by_normal)
