"""Generated from the operator table by `make docs`."""

from collections.abc import Callable
from typing import Any

from ._accelerate import accelerate as accelerate
from ._core import get_isa as get_isa
from ._core import get_num_threads as get_num_threads
from ._core import set_num_threads as set_num_threads
from ._explain import explain as explain
from ._random import Generator as Generator
from ._topk import topk as topk

__version__: str

def fuse(function: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function of arrays faster, by running its steps as one pass."""

def sin(x: Any, out: Any = None) -> Any:
    """sin(x), for each element."""

def sinh(x: Any, out: Any = None) -> Any:
    """sinh(x), for each element."""

def asin(x: Any, out: Any = None) -> Any:
    """asin(x), for each element."""

def acosh(x: Any, out: Any = None) -> Any:
    """acosh(x), for each element."""

def cos(x: Any, out: Any = None) -> Any:
    """cos(x), for each element."""

def tan(x: Any, out: Any = None) -> Any:
    """tan(x), for each element."""

def acos(x: Any, out: Any = None) -> Any:
    """acos(x), for each element."""

def atan(x: Any, out: Any = None) -> Any:
    """atan(x), for each element."""

def atan2(y: Any, x: Any, out: Any = None) -> Any:
    """The angle of the point (x, y), for each element."""

def sinc(x: Any, out: Any = None) -> Any:
    """sin(pi*x) / (pi*x), for each element."""

def sinpi(x: Any, out: Any = None) -> Any:
    """sin(pi*x), for each element."""

def cospi(x: Any, out: Any = None) -> Any:
    """cos(pi*x), for each element."""

def tanpi(x: Any, out: Any = None) -> Any:
    """tan(pi*x), for each element."""

def cosh(x: Any, out: Any = None) -> Any:
    """cosh(x), for each element."""

def tanh(x: Any, out: Any = None) -> Any:
    """tanh(x), for each element."""

def asinh(x: Any, out: Any = None) -> Any:
    """asinh(x), for each element."""

def atanh(x: Any, out: Any = None) -> Any:
    """atanh(x), for each element."""

def exp(x: Any, out: Any = None) -> Any:
    """e^x, for each element."""

def exp2(x: Any, out: Any = None) -> Any:
    """2^x, for each element."""

def exp10(x: Any, out: Any = None) -> Any:
    """10^x, for each element."""

def expm1(x: Any, out: Any = None) -> Any:
    """e^x - 1, for each element."""

def exp_diff(x: Any, m: Any, out: Any = None) -> Any:
    """e^(x - m), from the exact difference, for each element."""

def log(x: Any, out: Any = None) -> Any:
    """ln(x), for each element."""

def log2(x: Any, out: Any = None) -> Any:
    """log2(x), for each element."""

def log10(x: Any, out: Any = None) -> Any:
    """log10(x), for each element."""

def log1p(x: Any, out: Any = None) -> Any:
    """ln(1 + x), for each element."""

def logaddexp(a: Any, b: Any, out: Any = None) -> Any:
    """ln(e^a + e^b), for each element."""

def logaddexp2(a: Any, b: Any, out: Any = None) -> Any:
    """log2(2^a + 2^b), for each element."""

def xlogy(a: Any, b: Any, out: Any = None) -> Any:
    """a * ln(b); 0 where a is, unless b is NaN, for each element."""

def xlog1py(a: Any, b: Any, out: Any = None) -> Any:
    """a * ln(1 + b); 0 where a is, for each element."""

def sqrt(x: Any, out: Any = None) -> Any:
    """sqrt(x), for each element."""

def rsqrt(x: Any, out: Any = None) -> Any:
    """1 / sqrt(x), for each element."""

def cbrt(x: Any, out: Any = None) -> Any:
    """The real cube root of x, for each element."""

def hypot(a: Any, b: Any, out: Any = None) -> Any:
    """sqrt(a*a + b*b), with no overflow or underflow on the way, for each element."""

def power(x: Any, y: Any, out: Any = None) -> Any:
    """x^y, for each element."""

def erf(x: Any, out: Any = None) -> Any:
    """erf(x), for each element."""

def erfc(x: Any, out: Any = None) -> Any:
    """1 - erf(x), for each element."""

def erfcx(x: Any, out: Any = None) -> Any:
    """e^(x*x) * erfc(x), for each element."""

def erfinv(x: Any, out: Any = None) -> Any:
    """The inverse of erf, for each element."""

def ndtr(x: Any, out: Any = None) -> Any:
    """The standard normal distribution function, for each element."""

def log_ndtr(x: Any, out: Any = None) -> Any:
    """ln(ndtr(x)), for each element."""

def ndtri(p: Any, out: Any = None) -> Any:
    """The quantile of the standard normal distribution, for each element."""

def gamma(x: Any, out: Any = None) -> Any:
    """The gamma function, for each element."""

def lgamma(x: Any, out: Any = None) -> Any:
    """ln(abs(gamma(x))), for each element."""

def digamma(x: Any, out: Any = None) -> Any:
    """The derivative of lgamma, for each element."""

def fresnel_sin(x: Any, out: Any = None) -> Any:
    """The integral of sin(pi*t*t/2) from 0 to x, for each element."""

def fresnel_cos(x: Any, out: Any = None) -> Any:
    """The integral of cos(pi*t*t/2) from 0 to x, for each element."""

def atan_grad(x: Any, dy: Any, out: Any = None) -> Any:
    """dy / (1 + x*x), the gradient of atan(x), for each element."""

def asin_grad(x: Any, dy: Any, out: Any = None) -> Any:
    """dy / sqrt(1 - x*x), the gradient of asin(x), for each element."""

def acos_grad(x: Any, dy: Any, out: Any = None) -> Any:
    """-dy / sqrt(1 - x*x), the gradient of acos(x), for each element."""

def tanh_grad(y: Any, dy: Any, out: Any = None) -> Any:
    """dy * (1 - y*y), where y = tanh(x), for each element."""

def asinh_grad(y: Any, dy: Any, out: Any = None) -> Any:
    """dy / cosh(y), where y = asinh(x), for each element."""

def acosh_grad(y: Any, dy: Any, out: Any = None) -> Any:
    """dy / sinh(y), where y = acosh(x), for each element."""

def sqrt_grad(y: Any, dy: Any, out: Any = None) -> Any:
    """dy / (2*y), where y = sqrt(x); 0 where dy is, for each element."""

def rsqrt_grad(y: Any, dy: Any, out: Any = None) -> Any:
    """-dy * y*y*y / 2, where y = rsqrt(x), for each element."""

def inv_grad(y: Any, dy: Any, out: Any = None) -> Any:
    """-dy * y*y, where y = 1/x, for each element."""

def div_slope(a: Any, b: Any, out: Any = None) -> Any:
    """-a / (b*b), the derivative of a / b in b, for each element."""

def pow_slope(x: Any, y: Any, out: Any = None) -> Any:
    """y * x^(y - 1), the derivative of x^y in x; 0 where y is, for each element."""

def tanh_slope(x: Any, out: Any = None) -> Any:
    """1 / cosh(x)^2, the derivative of tanh, for each element."""

def sinc_slope(x: Any, out: Any = None) -> Any:
    """The derivative of sinc, for each element."""

def ndtri_slope(p: Any, out: Any = None) -> Any:
    """The derivative of ndtri, for each element."""

def trigamma(x: Any, out: Any = None) -> Any:
    """The derivative of digamma, for each element."""

def relu(x: Any, out: Any = None) -> Any:
    """x > 0 ? x : +0; NaN stays, for each element."""

def leaky_relu(x: Any, negative_slope: Any = 0.01, out: Any = None) -> Any:
    """x if that is positive, or else negative_slope * x, for each element."""

def sigmoid(x: Any, out: Any = None) -> Any:
    """1 / (1 + e^-x), for each element."""

def logsigmoid(x: Any, out: Any = None) -> Any:
    """ln(sigmoid(x)), for each element."""

def logit(x: Any, eps: Any = None, out: Any = None) -> Any:
    """ln(x / (1 - x)), for each element. With eps, x is first held between that and 1 - eps."""

def softplus(x: Any, beta: Any = 1.0, threshold: Any = 20.0, out: Any = None) -> Any:
    """ln(1 + e^(beta*x)) / beta, or x where beta*x > threshold, for each element."""

def silu(x: Any, out: Any = None) -> Any:
    """x * sigmoid(x), for each element."""

def gelu(x: Any, approximate: Any = 'none', out: Any = None) -> Any:
    """x * (1 + erf(x / sqrt(2))) / 2 for each element, or with "tanh" that approximation of it."""

def mish(x: Any, out: Any = None) -> Any:
    """x * tanh(ln(1 + e^x)), for each element."""

def elu(x: Any, alpha: Any = 1.0, out: Any = None) -> Any:
    """x if that is positive, or else alpha * (e^x - 1), for each element."""

def softsign(x: Any, out: Any = None) -> Any:
    """x / (1 + abs(x)), for each element."""

def hardsigmoid(x: Any, out: Any = None) -> Any:
    """min(max(x/6 + 1/2, 0), 1), for each element."""

def hardswish(x: Any, out: Any = None) -> Any:
    """x * hardsigmoid(x), for each element."""

def add(a: Any, b: Any, out: Any = None) -> Any:
    """a + b, for each element."""

def subtract(a: Any, b: Any, out: Any = None) -> Any:
    """a - b, for each element."""

def multiply(a: Any, b: Any, out: Any = None) -> Any:
    """a * b, for each element."""

def divide(a: Any, b: Any, out: Any = None) -> Any:
    """a / b, for each element."""

def mul_add(a: Any, b: Any, c: Any, out: Any = None) -> Any:
    """a*b + c, fused, for each element."""

def add3(a: Any, b: Any, c: Any, out: Any = None) -> Any:
    """a + b + c, as sum gives it, for each element."""

def negative(x: Any, out: Any = None) -> Any:
    """-x, for each element."""

def absolute(x: Any, out: Any = None) -> Any:
    """abs(x), for each element."""

def sign(x: Any, out: Any = None) -> Any:
    """x / abs(x), or 0 where x is 0 or a real NaN, for each element."""

def square(x: Any, out: Any = None) -> Any:
    """x * x, for each element."""

def reciprocal(x: Any, out: Any = None) -> Any:
    """1 / x, for each element."""

def mul_no_nan(a: Any, b: Any, out: Any = None) -> Any:
    """b == 0 ? 0 : a * b, for each element."""

def addcmul(x: Any, a: Any, b: Any, value: Any = 1, out: Any = None) -> Any:
    """x + (value*a) * b, with the last two steps fused, for each element."""

def addcdiv(x: Any, a: Any, b: Any, value: Any = 1, out: Any = None) -> Any:
    """x + (value*a) / b, for each element. Integers truncate."""

def lerp(start: Any, end: Any, weight: Any, out: Any = None) -> Any:
    """start + weight * (end - start), from the nearer end, for each element."""

def unit_scale(x: Any, out: Any = None) -> Any:
    """2^-floor(log2(abs(x))), held to where it and its reciprocal are normal, for each element."""

def copysign(x: Any, sign: Any, out: Any = None) -> Any:
    """abs(x), with the sign bit of sign, for each element."""

def nextafter(x: Any, goal: Any, out: Any = None) -> Any:
    """The next number after x towards the goal; the goal if they are equal, for each element."""

def ldexp(x: Any, n: Any, out: Any = None) -> Any:
    """x * 2^n, rounded once, for each element. n is of an integer dtype."""

def div_trunc(a: Any, b: Any, out: Any = None) -> Any:
    """trunc(a / b), for each element."""

def floor_divide(a: Any, b: Any, out: Any = None) -> Any:
    """floor(a / b), as Python's //, for each element."""

def fmod(a: Any, b: Any, out: Any = None) -> Any:
    """a - b * trunc(a / b), with the sign of a, for each element."""

def remainder(a: Any, b: Any, out: Any = None) -> Any:
    """a - b * floor(a / b), with the sign of b, for each element."""

def gcd(a: Any, b: Any, out: Any = None) -> Any:
    """The greatest common divisor of abs(a) and abs(b), for each element."""

def ceil(x: Any, out: Any = None) -> Any:
    """ceil(x), for each element."""

def floor(x: Any, out: Any = None) -> Any:
    """floor(x), for each element."""

def trunc(x: Any, out: Any = None) -> Any:
    """trunc(x), for each element."""

def rint(x: Any, out: Any = None) -> Any:
    """The nearest integer, ties to even, for each element."""

def frac(x: Any, out: Any = None) -> Any:
    """x - trunc(x), for each element."""

def equal(a: Any, b: Any, out: Any = None) -> Any:
    """a == b, for each element."""

def not_equal(a: Any, b: Any, out: Any = None) -> Any:
    """a != b, for each element."""

def less(a: Any, b: Any, out: Any = None) -> Any:
    """a < b, for each element."""

def less_equal(a: Any, b: Any, out: Any = None) -> Any:
    """a <= b, for each element."""

def greater(a: Any, b: Any, out: Any = None) -> Any:
    """a > b, for each element."""

def greater_equal(a: Any, b: Any, out: Any = None) -> Any:
    """a >= b, for each element."""

def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: Any = False, out: Any = None) -> Any:
    """a == b, or both are finite and abs(a - b) <= atol + rtol * abs(b), for each element."""

def isfinite(x: Any, out: Any = None) -> Any:
    """x is neither infinite nor NaN, for each element."""

def isnan(x: Any, out: Any = None) -> Any:
    """x, or a part of it, is NaN, for each element."""

def isinf(x: Any, out: Any = None) -> Any:
    """x, or a part of it, is infinite, for each element."""

def signbit(x: Any, out: Any = None) -> Any:
    """The sign bit of x is set, for each element."""

def logical_and(a: Any, b: Any, out: Any = None) -> Any:
    """a != 0 and b != 0, for each element."""

def logical_or(a: Any, b: Any, out: Any = None) -> Any:
    """a != 0 or b != 0, for each element."""

def logical_xor(a: Any, b: Any, out: Any = None) -> Any:
    """(a != 0) != (b != 0), for each element."""

def logical_not(x: Any, out: Any = None) -> Any:
    """x == 0, for each element."""

def bitwise_and(a: Any, b: Any, out: Any = None) -> Any:
    """a & b, for each element."""

def bitwise_or(a: Any, b: Any, out: Any = None) -> Any:
    """The bits set in a or b, for each element."""

def bitwise_xor(a: Any, b: Any, out: Any = None) -> Any:
    """a ^ b, for each element."""

def invert(x: Any, out: Any = None) -> Any:
    """~x; for bool, not x, for each element."""

def left_shift(x: Any, places: Any, out: Any = None) -> Any:
    """x << places, for each element."""

def right_shift(x: Any, places: Any, out: Any = None) -> Any:
    """x >> places, keeping the sign, for each element."""

def where(condition: Any, a: Any, b: Any, out: Any = None) -> Any:
    """condition ? a : b, for each element."""

def maximum(a: Any, b: Any, out: Any = None) -> Any:
    """max(a, b); NaN if either is, for each element."""

def minimum(a: Any, b: Any, out: Any = None) -> Any:
    """min(a, b); NaN if either is, for each element."""

def clip(x: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    """x, raised to min and then lowered to max. Either bound may be None."""

def nan_to_num(x: Any, nan: Any = 0.0, posinf: Any = None, neginf: Any = None, out: Any = None) -> Any:
    """x with NaN and the infinities replaced; these by default become the largest finite values."""

def complex(re: Any, im: Any, out: Any = None) -> Any:
    """re + i*im, for each element."""

def conjugate(x: Any, out: Any = None) -> Any:
    """The complex conjugate of x, for each element."""

def imag(x: Any, out: Any = None) -> Any:
    """The imaginary part of x, for each element."""

def polar(radius: Any, angle: Any, out: Any = None) -> Any:
    """radius * (cos(angle) + i*sin(angle)), for each element."""

def round(x: Any, decimals: Any = 0, out: Any = None) -> Any:
    """x to this many decimal places, with ties going to the even neighbour."""

def real(x: Any, out: Any = None) -> Any:
    """The real part of x, as a new array."""

def positive(x: Any, out: Any = None) -> Any:
    """A copy of x."""

def astype(x: Any, dtype: Any, out: Any = None) -> Any:
    """x in another dtype, rounded once."""

def isposinf(x: Any, out: Any = None) -> Any:
    """x is positive infinity, for each element."""

def isneginf(x: Any, out: Any = None) -> Any:
    """x is negative infinity, for each element."""

def celu(x: Any, alpha: Any = 1.0, out: Any = None) -> Any:
    """x if that is positive, or else alpha * (e^(x/alpha) - 1), for each element."""

def selu(x: Any, out: Any = None) -> Any:
    """1.0507... times elu with an alpha of 1.6732..., for each element."""

def hardtanh(x: Any, min_val: Any = -1, max_val: Any = 1, out: Any = None) -> Any:
    """x held between min_val and max_val, for each element."""

def relu6(x: Any, out: Any = None) -> Any:
    """x held between 0 and 6, for each element."""

def threshold(x: Any, threshold: Any, value: Any, out: Any = None) -> Any:
    """value where x <= threshold, or else x, for each element."""

def sum(x: Any, axis: Any = None, *, dtype: Any = None, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the sum."""

def mean(x: Any, axis: Any = None, *, dtype: Any = None, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the mean."""

def prod(x: Any, axis: Any = None, *, dtype: Any = None, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the product."""

def max(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the largest element, or NaN if any is."""

def min(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the smallest element, or NaN if any is."""

def argmax(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the index of the first NaN, else of the first largest element."""

def argmin(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: the index of the first NaN, else of the first smallest element."""

def any(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: whether any element is not 0."""

def all(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: whether no element is 0."""

def logsumexp(x: Any, axis: Any = None, *, keepdims: Any = False, out: Any = None) -> Any:
    """Over the axes: ln(sum(e^x))."""

def var(x: Any, axis: Any = None, *, dtype: Any = None, ddof: Any = 0, keepdims: Any = False, correction: Any = None, out: Any = None) -> Any:
    """Over the axes: the sum of abs(x - mean)^2, over n - correction. ddof is another name for correction."""

def std(x: Any, axis: Any = None, *, dtype: Any = None, ddof: Any = 0, keepdims: Any = False, correction: Any = None, out: Any = None) -> Any:
    """Over the axes: the square root of the variance. ddof is another name for correction."""

def cumsum(x: Any, axis: Any = None, *, dtype: Any = None, out: Any = None) -> Any:
    """Along the axis, or with None along x flattened: the running sum."""

def cumprod(x: Any, axis: Any = None, *, dtype: Any = None, out: Any = None) -> Any:
    """Along the axis, or with None along x flattened: the running product."""

def softmax(x: Any, axis: Any = -1, *, dtype: Any = None, out: Any = None) -> Any:
    """Along the axes: e^x / sum(e^x)."""

def log_softmax(x: Any, axis: Any = -1, *, dtype: Any = None, out: Any = None) -> Any:
    """Along the axes: x - ln(sum(e^x))."""

def vector_norm(x: Any, axis: Any = None, *, ord: Any = 2, dtype: Any = None, keepdims: Any = False, out: Any = None) -> Any:
    """sum(abs(x)^ord)^(1/ord), over the axes. ord may be 0 or infinite."""

def layer_norm(x: Any, weight: Any = None, bias: Any = None, eps: Any = 1e-05, *, out: Any = None) -> Any:
    """(x - mean) / sqrt(var + eps) * weight + bias, along the last axis."""

def rms_norm(x: Any, weight: Any = None, eps: Any = None, *, out: Any = None) -> Any:
    """x / sqrt(mean(x^2) + eps) * weight, along the last axis. None is float32's or 64's eps."""

def sort(x: Any, axis: Any = -1, *, descending: Any = False, out: Any = None) -> Any:
    """The elements in order along the axis, or with None those of x flattened."""

def argsort(x: Any, axis: Any = -1, *, descending: Any = False, out: Any = None) -> Any:
    """The index along the axis that each element of `sort` had, as int64."""

arcsin = asin
arccosh = acosh
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arctanh = atanh
pow = power
sub = subtract
mul = multiply
true_divide = divide
div = divide
neg = negative
abs = absolute
mod = remainder
bitwise_not = invert
bitwise_invert = invert
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift
clamp = clip
conj = conjugate
around = round
