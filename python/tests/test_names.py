"""NumPy's and SciPy's everyday names in a fused function, against those libraries themselves."""

import pickle
import warnings

import cloudpickle
import lanewise as lw
import numpy as np
import pytest
import scipy  # noqa: F401 - an expression names it
from drawing import assert_same_bits, order_of
from scipy import special, stats  # noqa: F401
from scipy.special import logsumexp as lse

# x and y are 4 x 5 x 6, m is a mask of that shape, and v is a vector of 6.
EXACT = """
    np.radians(x); np.deg2rad(x); np.degrees(x); np.rad2deg(x); np.fabs(x); np.fmax(x, y) + 0
    np.copysign(x, y); np.nextafter(x, y); np.ldexp(x, m * 3); np.ldexp(x, -2, dtype=float)
    np.digitize(x, [0, 0.5, 2]); np.digitize(x, [1], True); np.searchsorted(np.array([-1, 2]), x)
    np.fmin(x, 1); np.heaviside(x, y); np.heaviside(x, 0.5); np.fix(x); np.copy(x); x.copy()
    x.copy("K"); x.flatten(); np.isreal(x); np.iscomplex(x * 1j); np.clip(x, a_min=1, a_max=None)
    np.clip(x, max=2); x.clip(min=1); np.nan_to_num(x, nan=2, posinf=3); np.isclose(x, y, atol=1)
    np.zeros_like(x); np.ones_like(x, bool); np.full_like(x, 3); np.full_like(x, -1, dtype="f4")
    np.full_like(x, 2.5); np.empty_like(x).shape; x.astype("f4", copy=False); np.real(x + 1j)
    (x + y * 1j).imag; (x + 1).real; (x + 1j).conj(); (x + 1).conj(); divmod(x, 3); np.divmod(x, y)
    np.select([m, x > 1], [x, 2], y); np.select([m], [1]); np.select([v > 0, m], [-1.5, v])
    np.polyval([1, -2, 0.5], x); np.polyval(v, x); np.diff(x); np.diff(x + 1, 2, axis=0); np.diff(m)
    np.outer(x[0, 0], v); np.subtract.outer(v, x); np.maximum.outer(v, [1, 2]); np.flip(x + 1, 1)
    np.add(x, y, dtype="f4"); np.multiply(x, 2, dtype=complex); np.sqrt(x, dtype=float)
    np.add(x, 1, dtype=None, casting="safe"); np.radians(x, dtype="f4"); np.atleast_1d(x + 1)
    np.divide(x, y, out=np.zeros_like(x), where=y != 0); np.negative(v, out=y, where=m)
    np.add(x, 1, out=x, where=v > 0); put(x, m, 0); put(x + 1, x < 0, 2.5); put(x, m, np.nan)
    np.putmask(x, m, 1) or x; np.copyto(x, v, where=m) or x; np.copyto(y, x + 1) or y
    (x + 1).astype(x.dtype, copy=False); np.astype(x, complex); x.astype(float, casting="safe")
    np.size(x + 1), (x + 1).nbytes, np.result_type(x + 1, 1.0), np.iscomplexobj(x + 1)
    np.nanmax(x, 0); np.nanmin(x, axis=(0, 2), keepdims=True); np.fmax.reduce(x); np.ptp(x, 1)
    np.count_nonzero(x, axis=1); np.maximum.reduce(x); np.minimum.reduce(x, axis=None)
    np.logical_or.reduce(x, 1); np.logical_and.reduce(m); np.maximum.accumulate(x + 0, 1)
    x.max(1, initial=2); np.min(x, 2, where=m, initial=1); np.any(x, 0, where=m)
    np.all(m, 1, where=v > 0); np.allclose(x, y)
    np.meshgrid(v, x[0, 0] + 1, [1, 2]); np.meshgrid(v, y[0], indexing="ij"); np.lcm(m * 9, -12)
    x * [1, 2, 3, 4, 5, 6]; (0.5,) - x; np.maximum(x, [[1]]); np.where(m, [1.5], x)
"""
ROUNDED = """
    np.float_power(x, y); np.angle(x + 1j * y, deg=True); np.angle(x); np.sinc(x); np.cbrt(x)
    np.hypot(x, y); np.hypot.outer(v, v); np.hypot(x, 2, dtype="f4")
    np.nansum(x, 0); np.nansum(x); np.nanprod(x, 1); np.nancumsum(x, 2); np.nancumprod(x, 0)
    np.nanmean(x, 0); np.nanmean(x, axis=(1, 2), keepdims=True); np.nanvar(x, 1, ddof=1)
    np.nanstd(x, 0); np.nanstd(x); np.nanmean(x, 1, dtype=float); np.nansum(x, 1, where=m)
    x.sum(1, where=m); np.sum(x, 0, where=v > 0, initial=2); x.prod(2, initial=3, dtype=float)
    x.mean(0, where=v > 0); np.var(x, 1, where=m, ddof=1); x.std(2, where=m, keepdims=True)
    np.add.reduce(x); np.add.reduce(x, 1, keepdims=True); np.multiply.reduce(x, -1)
    np.add.accumulate(x); np.multiply.accumulate(x, axis=2); np.logaddexp.reduce(x, 1)
    np.average(x, 1); np.average(x, 2, abs(v) + 1); np.average(x, weights=m + 1.0, keepdims=True)
    np.trapezoid(x); np.trapezoid(x, v); np.trapezoid(x, y, axis=1); np.vecdot(x, v)
    np.einsum("ijk,ijk->ij", x, y); np.einsum("...k,k,...k->...", x, v, y)
    np.einsum("ijk,j->ik", x, v[:5]); np.linalg.norm(x, "fro", (1, 2))
"""
SPECIAL = """
    cbrt erf erfc erfcinv erfcx erfinv exp10 exp2 expit expm1 exprel entr digamma gamma gammaln
    log1p log_expit log_ndtr logit ndtr ndtri
"""
ROUNDED += "".join(f"special.{name}(x)\n" for name in SPECIAL.split())
ROUNDED += """
    special.xlogy(x, y); special.xlog1py(x, y); special.rel_entr(x, y); special.kl_div(x, y)
    special.huber(x, y); special.xlogy(2, x); special.expit(x, out=y); special.logsumexp(x)
    special.logsumexp(x, axis=1, keepdims=True); lse(x, (0, 2)); scipy.special.softmax(x, -1)
    stats.norm.cdf(x); stats.norm.pdf(x, y, 2); stats.norm.logpdf(x, scale=y); stats.norm.sf(x, v)
    stats.norm.logcdf(x, 1.5, y); scipy.stats.norm.logsf(x); stats.norm.ppf(x, 1, y)
    np.interp(x, [-1, 0, 0.5, 2], [3, 1, -2, 7]); np.interp(x, (0, 1), v[:2], left=-5, right=np.nan)
    special.softmax(x); special.log_softmax(x, axis=0)
"""
# Each of these is an error, or is close to a recipe's case but must be left to its library.
OTHERS = """
    x[0].sum(0, where=m); x.sum(1, where=x); x.max(1, where=m); np.nanmax(x, 1, initial=np.nan)
    np.add(x, 1, dtype=bool); np.add(x, y, order="F"); np.less(x, y, dtype=bool)
    np.add(x, 1, out=v, where=m); np.add(x, 0.5, out=y, where=m); np.power(x, -y, out=x, where=m)
    np.add(x, 1, dtype="i1", casting="unsafe"); np.add.accumulate(x, None); np.subtract.reduce(x)
    np.full_like(x, v); np.full_like(v, x); np.full_like(x, 300); np.zeros_like(x, shape=(2,))
    np.zeros_like(x[0, 0, 0, ...]); np.zeros_like(x, order="F"); x.copy("F"); np.fabs(x * 1j)
    np.ldexp(x, y); np.ldexp(x, 2**40); np.ldexp(x, m * 2**40)
    np.select([x], [y]); np.select([m, m], [x]); np.select([], [x]); np.select([m], [x], 300)
    np.diff(x, 0); np.diff(x, axis=3); np.diff(x, prepend=0); np.polyval(x[0], v); np.ptp(m)
    np.average(x, 1, v); np.average(x, 2, v * 0); np.average(x, 1, returned=True)
    np.average(x, weights=v); np.einsum("ij,jk->ik", x[0], y[0].T); np.einsum("ijk,ijk->ji", x, y)
    np.einsum("ijk,k->l", x, v); np.einsum("ijk,ijk", x, y); np.vecdot(x, v[:1]); put(x, m[0], 1)
    put(x, m, 300); put(x, m, 1j); put(x, m, x[m] * 2); np.copyto(v, x); np.copyto(x, 0.5) or x
    np.clip(x, 1); np.nanmean(x[:0], 0); np.nanargmax(x, 0); np.max(x, 0, y[0]); x.sum(initial=v)
    np.digitize(x, v); np.digitize(x, [2, 1]); np.searchsorted([1], x, "up"); np.interp(x, [1], [2])
    np.interp(x, [0, 1, 2], [1, 2]); np.interp(x, [0, 1], [1, np.inf]); stats.norm(1, 2).cdf(x)
    stats.norm.cdf(x, 0, 1, 2); stats.norm.cdf(x, v[:2]); stats.norm.pdf(1.0, x)
    special.erf(x + 1j); lse(x, 0, abs(y)); lse(x, return_sign=True); lse(x[:0], 0); lse(x, 3)
    x + [1, 2]; x + [[1], [1, 2]]; x * ["a"]; x - [y[0], y[1], y[2], y[3]]; np.add(x, 1, (y,))
"""
CASES = [(dtype,) for dtype in "f8 f4 f2 i8 u1 ? c16".split()]
CASES += [("f8", "F"), ("f8", "C", True), ("f4", "C", True)]
CORNERS = [0.0, -0.0, 1, -1, 0.5, 2, -2, np.nan, np.inf, -np.inf]


def put(x, key, value):
    x[key] = value
    return x


def expressions(text):
    parts = [part.strip() for line in text.splitlines() for part in line.split(";")]
    return [part for part in parts if part]


def arguments(dtype, order="C", has_corners=False):
    """Floats have every pair of the corners, or else a few NaNs, which fill one row."""
    x, y = np.random.default_rng(0).uniform(-1, 3, (2, 4, 5, 6))
    if has_corners:
        x.flat[:100], y.flat[:100] = np.array([(a, b) for a in CORNERS for b in CORNERS]).T
    elif np.dtype(dtype).kind == "f":
        x[:, 4, 5] = x[1, 2, 3] = np.nan
    elif np.dtype(dtype).kind == "c":
        x = x + 1j * y
    else:
        x, y = (np.floor(3 * z).astype(int) for z in (x, y))
    v = np.array([1, -1, 0, 3, 2, 1]).astype(dtype)
    return x.astype(dtype, order), y.astype(dtype, order), np.array(y > 1, order=order), v


def outcome(function, given):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*given)
        except Exception as error:
            return error


def assert_alike(ours, theirs, is_exact):
    assert type(ours) is type(theirs)
    if isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair, is_exact)
    elif isinstance(theirs, Exception):
        assert str(ours) == str(theirs)
    elif not isinstance(theirs, np.ndarray | np.generic):
        assert ours == theirs
    else:
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert order_of(ours.shape, ours.strides) == order_of(ours.shape, theirs.strides)
        if theirs.dtype.kind not in "fc" or (is_exact and theirs.dtype.kind == "f"):
            assert_same_bits(ours, theirs)
        else:
            tolerance = 32 * np.finfo(theirs.dtype).eps
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def check(text, is_exact):
    function = eval(f"lambda x, y, m, v: ({text})")
    for case in CASES:
        ours, theirs = arguments(*case), arguments(*case)
        try:
            assert_alike(outcome(lw.fuse(function), ours), outcome(function, theirs), is_exact)
            assert_alike(ours, theirs, is_exact)
        except AssertionError as error:
            raise AssertionError(f"for {case}: {error}") from None
    return function


@pytest.mark.parametrize(
    ("text", "is_exact"),
    [(text, True) for text in expressions(EXACT)]
    + [(text, False) for text in expressions(ROUNDED)],
)
def test_a_name_is_a_step_and_gives_what_its_library_does(text, is_exact):
    function = check(text, is_exact)
    assert not lw.explain(function, *arguments("f8")).fallbacks


@pytest.mark.parametrize("text", expressions(OTHERS))
def test_what_is_left_to_the_library(text):
    check(text, False)


def test_steps_before_and_after_share_the_pass():
    def f(x):
        y = np.select([x > 1, x > 0], [np.radians(x), special.expit(x)], np.polyval([1, 2], x))
        y[y > 3] = 0
        z = np.divide(1, y, out=np.zeros_like(y), where=y != 0) - np.nanmean(y, 1, keepdims=True)
        return np.exp(z - lse(z, axis=1, keepdims=True))

    x = np.random.default_rng(0).normal(size=(50, 40))
    report = lw.explain(f, x)
    assert (len(report.passes), report.fallbacks) == (1, [])
    np.testing.assert_allclose(report.result, f(x), rtol=1e-12)


def test_a_part_of_a_pending_array_is_a_view_of_it():
    def f(x):
        z = x * 1j
        part = z.imag
        part += 1
        return z

    np.testing.assert_array_equal(lw.fuse(f)(np.arange(3.0)), [1j, 2j, 3j])


def test_masked_elements_raise_nothing_and_the_others_do():
    divide = lw.fuse(lambda x, m: np.divide(1, x, out=np.ones_like(x), where=m))
    x = np.array([0.0, 2.0])
    with np.errstate(all="raise"):
        np.testing.assert_array_equal(divide(x, x != 0), [1, 0.5])
        with pytest.raises(FloatingPointError):
            divide(x, x == 0)


shift = 0.0


def shifted(x):
    return lse(x + shift, axis=0)


def set_shift(value):
    global shift
    shift = value


def test_a_function_that_names_scipy_sees_its_globals_as_they_are():
    def f(x):
        set_shift(1.0)
        first = shifted(x)
        set_shift(2.0)
        return shifted(x) - first

    report = lw.explain(f, np.ones((3, 2)))
    assert not report.fallbacks
    np.testing.assert_allclose(report.result, [1, 1])
    assert special.logsumexp is lse and lse.__module__.startswith("scipy")


def test_a_function_that_sets_a_global_keeps_its_own():
    def f(x):
        global shift
        shift = 5.0
        return lse(x, axis=0)

    np.testing.assert_allclose(lw.fuse(f)(np.zeros((2, 1))), np.log([2]))
    assert shift == 5.0


def test_a_function_that_names_scipy_pickles_with_what_it_defines():
    fused = lw.fuse(lambda x: (special.softmax(x), lambda y: special.softmax(y)))
    inner = fused(np.zeros(2))[1]
    for function in (lambda x: pickle.loads(cloudpickle.dumps(fused))(x)[0], inner):
        np.testing.assert_array_equal(function(np.zeros(2)), [0.5, 0.5])
    assert pickle.loads(cloudpickle.dumps(inner))(np.zeros(1)) == 1
