"""NumPy's arrays give what NumPy gives."""

import array
import inspect
import itertools
import tracemalloc

import lanewise as lw
import ml_dtypes
import numpy as np
import pytest
from drawing import (
    DTYPES,
    arrays,
    assert_close,
    assert_same_bits,
    elementwise_names,
    operands,
    order_of,
)
from hypothesis import given, settings
from hypothesis import strategies as st

SHARED = sorted(
    {getattr(lw, name).__name__ for name in elementwise_names() if hasattr(np, name)} - {"astype"}
)
INEXACT = {
    *"sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1".split()
}
INEXACT |= {*"log log2 log10 log1p power cbrt hypot".split()}
REAL_ONLY = {*"sinc rint less less_equal greater greater_equal".split()}
REAL_ONLY |= {"maximum", "minimum", "clip"}


def arity_of(function):
    parameters = inspect.signature(function).parameters.values()
    return 3 if function is lw.clip else sum(p.default is p.empty for p in parameters)


@pytest.mark.parametrize("name", SHARED)
@settings(max_examples=60)
@given(data=st.data())
def test_each_function_gives_numpys_dtype_order_and_values(name, data):
    ours, theirs = getattr(lw, name), getattr(np, name)
    x = data.draw(operands(arity_of(ours)))
    if name == "clip" and not isinstance(x[0], np.ndarray):
        return
    try:
        expected = theirs(*x)
    except (TypeError, OverflowError) as error:
        # Where NumPy only gives up, we compare exactly, and copy a bool.
        answerable = name == "positive" or (
            isinstance(error, OverflowError)
            and name.startswith(("equal", "not_equal", "less", "greater", "logical"))
        )
        if isinstance(theirs, np.ufunc) and not answerable:
            with pytest.raises(
                TypeError if isinstance(error, TypeError) else (OverflowError, TypeError)
            ):
                ours(*x)
        return
    except ValueError:  # an integer to a negative power, which NumPy refuses by its value
        return
    if name == "reciprocal" and expected.dtype.kind in "iu":  # NumPy's 1 // 0 is whatever C's is
        expected *= x[0] != 0
    is_complex = any(map(np.iscomplexobj, x))
    if is_complex and name in REAL_ONLY:
        with pytest.raises(TypeError, match="COMPLEX"):
            ours(*x)
        return
    for _ in range(2):  # the second call takes the quick way
        got = ours(*x)
        if name in ("sinc", "logaddexp", "logaddexp2"):  # where NumPy's formula cancels
            assert got.dtype == expected.dtype
            wide = theirs(*(np.asarray(a).astype(got.dtype).astype(float) for a in x))
            usable = np.isfinite(wide)
            np.testing.assert_allclose(
                np.asarray(got)[usable],
                wide[usable],
                rtol=2 * np.finfo(got.dtype).eps,
                atol=2 * np.finfo(got.dtype).eps,
            )
        elif name == "power" and is_complex:
            assert got.dtype == expected.dtype
            modest = (
                np.isfinite(expected)
                & (abs(np.asarray(x[1], complex)) < 10)
                & np.isfinite(x[0] + 0j)
            )
            assert_close(np.asarray(got)[modest], np.asarray(expected)[modest], 500)
        else:
            assert_close(got, expected, 8 if name in INEXACT or is_complex else 0)
        if isinstance(theirs, np.ufunc):
            assert type(got) is type(expected) or got.dtype.kind in "iu"
            assert order_of(got.shape, got.strides) == order_of(expected.shape, expected.strides)


@settings(max_examples=300)
@given(data=st.data())
def test_out_takes_any_layout_and_any_dtype_that_numpy_allows(data):
    x = data.draw(operands(2, DTYPES[1:-2]))
    shape = data.draw(st.sampled_from([(), (2,)])) + np.broadcast(*x).shape
    out = data.draw(arrays(shape, data.draw(st.sampled_from(DTYPES))))
    try:
        expected = np.subtract(*x, out=out.copy())
    except (TypeError, OverflowError) as error:
        with pytest.raises(OverflowError if isinstance(error, OverflowError) else TypeError):
            lw.subtract(*x, out=out)
        return
    for keyword in (out, (out,), out):
        out[...] = 0
        assert lw.subtract(*x, out=keyword) is out
        assert_close(out, expected, 0)


def test_results_are_accurate_into_an_output_of_another_precision():
    assert lw.sin(np.float32([300]), out=np.empty(1, "f2"))[0] == -0.99951171875
    assert lw.sin(np.float32([1e9]), np.empty(1))[0] == pytest.approx(0.5458434494486996, 1e-15)
    assert lw.sin(np.array([0, 1, 255], "u1").view(bool), out=np.empty(3, "f4"))[2] == np.float32(
        0.841470957
    )
    assert lw.atan_grad(np.float32(2.0**70), dy=np.float32(2.0**100)) == 2.0**-40


def test_overlap_reads_first():
    x = np.arange(10000.0)
    for _ in range(2):
        expected = x[:-1] + x[:0:-1]
        assert (lw.add(x[:-1], x[:0:-1], out=x[1:]) == expected).all()


def test_a_plan_is_not_reused_for_another_call():
    x = np.arange(24.0).reshape(4, 6)
    for view in (
        x,
        x[::-1],
        x.reshape(6, 4),
        x.reshape(4, 6, order="F"),
        x[:, ::2],
        x[:3],
        x[0],
        x[:0],
        x[0, :1],
        x[0, 0, ...],
        x[:1],
        x,
    ):
        for number in (1.0, -0.0, 0.0):
            assert_same_bits(lw.multiply(view, number), view * number)


@pytest.mark.parametrize(
    "layout", ["transposed", "backwards", "unaligned", "field", "broadcast", "read-only"]
)
def test_nothing_is_copied(layout):
    n = 1000
    plain = np.linspace(0, 1, n * n).reshape(n, n)
    x = {
        "transposed": plain.T,
        "backwards": plain[::-1, ::-1],
        "unaligned": np.ndarray((n, n), float, bytearray(8 * n * n + 1), 1),
        "field": np.zeros((n, n), "u1, f8")["f1"],
        "broadcast": np.broadcast_to(plain[0], (n, n)),
        "read-only": np.frombuffer(plain.tobytes()).reshape(n, n),
    }[layout]
    if layout in ("unaligned", "field"):
        x[...] = plain
    out = np.zeros((n, n), "f8, u2, u1")["f0"]
    tracemalloc.start()
    lw.sin(x, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500_000
    assert_same_bits(out, lw.sin(x.copy()))


def test_bfloat16():
    x = np.arange(2**16, dtype="u2").view(ml_dtypes.bfloat16)
    assert_same_bits(lw.multiply(x, x[::-1]), x * x[::-1])
    assert_same_bits(lw.sqrt(x), np.sqrt(x))
    for other in (2, 0.1, np.ones(1, "f4"), np.ones(1, "i1"), ml_dtypes.bfloat16(3)):
        assert_same_bits(lw.add(x, other), np.add(x, other))
    assert lw.sin(ml_dtypes.bfloat16(1)) == ml_dtypes.bfloat16(0.83984375)


@pytest.mark.parametrize(
    "x",
    [
        [1, 2.5],
        [[1], [2]],
        (),
        range(3),
        2,
        2.5,
        True,
        1j,
        np.float32(2),
        np.array(3, "i1"),
        array.array("f", [1]),
        memoryview(b"12"),
    ],
    ids=repr,
)
def test_all_that_is_like_an_array(x):
    for _ in range(2):
        got, expected = lw.sqrt(x), np.sqrt(x)
        assert type(got) is type(expected)
        assert_close(got, expected, 1)


def test_byte_swapped():
    x, out = np.arange(6, dtype=">f4").reshape(2, 3).T, np.zeros((3, 2), ">f8")
    assert_same_bits(lw.sqrt(x), np.sqrt(x))
    assert lw.add(x, x, out=out) is out and (out == 2 * x).all()


def test_masks_pass_on():
    x = np.ma.array([1.0, -1, 4, 9], mask=[0, 0, 1, 0], fill_value=7)
    y = np.ma.array([[2.0], [0]], mask=[[1], [0]])
    for name, arguments in [
        ("sin", [x]),
        ("sqrt", [x]),
        ("divide", [x, y]),
        ("add", [[1, 2, 3, 4], x]),
        ("less", [x, 2]),
    ]:
        got, expected = getattr(lw, name)(*arguments), getattr(np, name)(*arguments)
        assert type(got) is np.ma.MaskedArray and (got.mask == expected.mask).all()
        assert_close(got.filled(0), expected.filled(0), 2)
    assert (lw.erf(x).mask == x.mask).all()
    assert (lw.fuse(lambda a, b: a * b + 1)(x, y).mask == (x * y).mask).all()
    first, second = lw.fuse(lambda a, b, c: (a + c, c * 2))(x, y, 1.0 + np.ones(1))
    assert (first.mask == x.mask).all() and type(second) is np.ndarray
    assert lw.sin(np.ma.masked) is np.ma.masked
    out = np.ma.zeros(4)
    assert lw.add(x, 1, out=out) is out and (out.mask == x.mask).all() and out[3] == 10


MASKED = [
    np.ma.MaskedArray([1.0, -2, 0, np.nan, np.inf, 2.5], [0, 0, 0, 0, 0, 1], fill_value=7),
    np.ma.MaskedArray(np.float32([0, 2, 0, 1, -3, 2]), [1, 0, 0, 0, 0, 0], hard_mask=True),
    np.ma.MaskedArray([1, 2, 4, 2**53 + 1, 3, 1], [0, 1, 0, 0, 0, 0]),
    np.ma.MaskedArray([1.0, 2, 0, -4, 5, 6]),
    np.ma.MaskedArray([[1.0], [0]], [[0], [1]]),
]


@pytest.mark.parametrize("name", [name for name in SHARED if name != "sinc"])  # NumPy's drops masks
def test_each_function_gives_numpys_mask(name):
    ours, theirs = getattr(lw, name), np.ma.where if name == "where" else getattr(np, name)
    plain = [np.arange(6), 0, 2.5] + [np.ma.masked] * (name != "isclose")
    for x in itertools.product(MASKED + plain, repeat=arity_of(ours)):
        if not any(np.ma.isMaskedArray(a) and a.ndim for a in x):
            continue
        try:
            expected = theirs(*x)
        except TypeError:
            with pytest.raises(TypeError):
                ours(*x)
            continue
        got = ours(*x)
        assert type(got) is np.ma.MaskedArray
        assert (np.ma.getmaskarray(got) == np.ma.getmaskarray(expected)).all()
        if name == "where":  # for which np.ma makes arrays of Python's numbers
            expected = expected.astype(got.dtype)
        assert_close(got.filled(0), expected.filled(0), 8 * name.startswith((*INEXACT, "logadd")))


def test_where_takes_the_mask_of_the_chosen_side():
    x, chosen = np.ma.array([2**53 + 1, 3], mask=[0, 1]), np.array([True, False])
    assert lw.where(chosen, x, 0).tolist() == [2**53 + 1, 0]
    assert lw.where(chosen, 0, x).tolist() == lw.where(chosen, b=x, a=0).tolist() == [0, None]
    assert lw.where(chosen, x.data, np.ma.masked).tolist() == [2**53 + 1, None]
    assert lw.where(x > 0, 1, 2).tolist() == [1, None]
    out = np.ma.masked_all(2, int)
    assert lw.where(chosen, x, 0, out=out) is out and out.tolist() == [2**53 + 1, 0]


def test_subclasses_keep_their_class():
    class Tagged(np.ndarray):
        def __array_finalize__(self, source):
            self.tag = getattr(source, "tag", None)

    x = np.ones(3).view(Tagged)
    x.tag = "metres"
    assert lw.add(np.ones(3), x).tag == "metres"


def test_options():
    x = np.array([0.125, -1234.5, np.nan, np.inf, 1e-9])
    assert_same_bits(lw.round(x, 2), np.round(x, 2))
    assert_same_bits(lw.round(x, decimals=-2), np.round(x, -2))
    assert_same_bits(lw.round(np.int16([15, 25, -149]), -1), np.int16([20, 20, -150]))
    assert_same_bits(lw.clip(x, max=0.1), np.clip(x, None, 0.1))
    assert_same_bits(lw.clip(np.uint8([1, 200]), -5, 300), np.uint8([1, 200]))
    assert_same_bits(lw.nan_to_num(x, nan=2, posinf=3), np.nan_to_num(x, nan=2, posinf=3))
    for equal_nan in (False, True, False):
        assert_same_bits(
            lw.isclose(x, x * 1.01, 0.1, 0, equal_nan), np.isclose(x, x * 1.01, 0.1, 0, equal_nan)
        )
    for dtype in (np.float16, "complex64", np.dtype(bool)):
        assert_same_bits(lw.astype(x, dtype), x.astype(dtype))


@pytest.mark.parametrize(
    "call, error, words",
    [
        (
            lambda: lw.add(np.ones(2), np.ones(3)),
            ValueError,
            r"lanewise.add: shapes \[2\] and \[3\] do not broadcast",
        ),
        (lambda: lw.sin(np.ones(2), out=np.ones(3)), ValueError, r"out has shape \[3\]"),
        (lambda: lw.sin(np.ones(2), out=np.ones(2, int)), TypeError, "int64"),
        (lambda: lw.sin(np.ones(2), out=np.broadcast_to(1.0, 2)), ValueError, "read-only"),
        (
            lambda: lw.sin(np.ones(2), out=np.lib.stride_tricks.as_strided(np.ones(2), [2], [4])),
            ValueError,
            "overlaps itself",
        ),
        (lambda: lw.sin(np.ones(2), out=[0, 0]), TypeError, "out is a list"),
        (lambda: lw.sin(1.0, out=np.float64(1)), TypeError, "out is a float64"),
        (
            lambda: lw.erf(np.ones(2, complex)),
            TypeError,
            "lanewise.erf: .* COMPLEX128; accepted: FLOAT16",
        ),
        (lambda: lw.sin(np.ones(2, np.longdouble)), TypeError, "float128"),
        (lambda: lw.sin(np.array(["a"])), TypeError, "x is a"),
        (lambda: lw.sin(None), TypeError, "lanewise.sin"),
        (lambda: lw.sin(), TypeError, "lanewise.sin: missing"),
        (lambda: lw.sin(1.0, where=True), TypeError, "where"),
        (lambda: lw.sin(np.ones([1] * 17)), ValueError, "rank 17"),
        (lambda: lw.add(np.ones(2, "u1"), 300), OverflowError, "300"),
        (lambda: lw.sin(np.broadcast_to(1.0, 2**50)), MemoryError, ""),
        (lambda: lw.set_num_threads(-1), ValueError, "1 to 1024"),
    ],
)
def test_errors(call, error, words):
    lw.sin(np.ones(2), out=np.ones(2))
    for _ in range(2):
        with pytest.raises(error, match=words or None):
            call()
