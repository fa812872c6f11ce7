"""lanewise.accelerate(): its switch, its bits in every layout, and its floating-point flags."""

import itertools
import threading

import gmpy2
import lanewise
import numpy as np
import pytest
from lanewise import _accelerate, _core

DIVIDE, OVER, UNDER, INVALID = 1, 2, 4, 8  # as NumPy reports them to an error callback
LOOPS = [(ufunc, np.dtype(dtype.name)) for ufunc, _, dtype in _accelerate.replaced_loops()]
ODD = np.random.default_rng(0).uniform(1, 3, 500).astype("complex64") * (1 + 1j)


def each(loops):
    return pytest.mark.parametrize("ufunc, dtype", loops, ids=lambda x: getattr(x, "__name__", x))


@pytest.fixture
def accelerated():
    with lanewise.accelerate(), np.errstate(all="ignore"):
        yield


def ours(ufunc):
    return lanewise.power if ufunc is np.float_power else getattr(lanewise, ufunc.__name__)


def is_on():
    return np.array_equal(np.tan(ODD), lanewise.tan(ODD))


def draw(dtype, count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 2, count) + (1j * rng.normal(0, 2, count) if dtype.kind == "c" else 0)
    return x.astype(dtype)


def assert_same(found, expected):
    assert found.dtype == expected.dtype
    found, expected = (np.ascontiguousarray(x).view(x.real.dtype) for x in (found, expected))
    np.testing.assert_array_equal(found, expected)
    assert (np.signbit(found) == np.signbit(expected))[~np.isnan(found)].all()


def flags_of(ufunc, *arguments, **keywords):
    seen = [0]
    with np.errstate(all="call", call=lambda _, flags: seen.append(flags)):
        ufunc(*arguments, **keywords)
    return seen[-1]


def test_it_is_off_until_asked_and_nests():
    assert not is_on()
    first = lanewise.accelerate()
    with lanewise.accelerate():
        assert is_on()
    assert is_on()
    second = lanewise.accelerate()
    first.undo()
    first.undo()
    assert is_on()
    second.undo()
    assert not is_on()
    with pytest.raises(KeyError), first:
        assert is_on()
        raise KeyError
    assert not is_on()


def test_it_says_which_loops_numpy_keeps(monkeypatch):
    class Ignored:
        def __init__(self, ufunc, operation, dtype):
            self.was_reached = lambda: ufunc is not np.tan
            self.undo = self.take_short_calls = lambda: None

    monkeypatch.setattr(_core, "Replacement", Ignored)
    with pytest.warns(RuntimeWarning, match="replace tan of float16, tan of float32") as caught:
        lanewise.accelerate().undo()
    assert caught[0].filename == __file__


def test_every_inexact_function_that_both_have_is_replaced():
    names = "sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh exp "
    names += "exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 power sqrt cbrt hypot"
    for name, dtype in itertools.product(names.split(), "efd"):
        assert (getattr(np, name), np.dtype(dtype)) in LOOPS
    names = "exp exp2 expm1 log log1p arccos arctan sqrt power absolute divide"
    for name, dtype in itertools.product(names.split(), "FD"):
        assert (getattr(np, name), np.dtype(dtype)) in LOOPS


@each(LOOPS)
def test_bits_in_every_layout(accelerated, ufunc, dtype):
    for count in (1, 3, 70, 4500):
        x = [draw(dtype, 3 * count, seed) for seed in range(ufunc.nin)]
        for key in (np.s_[:count], np.s_[1 : count + 1], np.s_[::2], np.s_[::3], np.s_[::-1]):
            given = [a[key] for a in x]
            expected = ours(ufunc)(*given)
            assert_same(ufunc(*given), expected)
            out = np.zeros(2 * len(expected), expected.dtype)
            assert_same(ufunc(*given, out=out[::2]), expected)
            assert not out[1::2].any()
        for place in range(ufunc.nin):
            given = [a.copy() for a in x]
            expected = ours(ufunc)(*x)
            out = given[place] if expected.dtype == dtype else given[place].imag
            assert_same(ufunc(*given, out=out), expected)
            given = list(x)
            given[place] = np.broadcast_to(x[place][0], 3 * count)
            assert_same(ufunc(*given), ours(ufunc)(*given))
    assert_same(ufunc(*(a[0] for a in x)), ours(ufunc)(*(a[0] for a in x)))


@pytest.mark.parametrize("count", [5, 3000])
def test_an_output_may_overlap_its_input_in_any_way(accelerated, count):
    start = draw(np.dtype("float64"), 6 * count + 20)
    ways = list(itertools.product((0, 1, 9), (1, 2, -1, -2)))
    for (i, in_step), (o, out_step) in itertools.product(ways, ways):
        memory = start.copy()
        x, out = memory[3 * count + i :: in_step][:count], memory[3 * count + o :: out_step][:count]
        expected = lanewise.sin(x)
        assert_same(np.sin(x, out=out), expected)


@each([(f, np.dtype(d)) for f in (np.logaddexp, np.arctan2, np.power) for d in "efd"])
def test_reductions_go_one_element_after_another(accelerated, ufunc, dtype):
    x = (1 + draw(dtype, 120) / 20).reshape(3, 40)
    running = np.stack(list(itertools.accumulate(x.T, ours(ufunc))), axis=1)
    assert_same(ufunc.accumulate(x, axis=1), running)
    assert_same(ufunc.accumulate(x[:, ::-1].copy()[:, ::-1], axis=1), running)
    assert_same(ufunc.reduce(x, axis=1, initial=None), running[:, -1])
    assert_same(ufunc.reduce(x.T.copy(), axis=0, initial=None), running[:, -1])
    assert_same(ufunc.reduceat(x.ravel(), [0, 40, 80]), running[:, -1])
    totals = x[:, 0].copy()
    ufunc.at(totals, np.repeat(np.arange(3), 39), x[:, 1:].ravel())
    assert_same(totals, running[:, -1])


def test_masks_and_casts(accelerated):
    x = np.arange(-5, 20000)
    out = np.zeros(len(x))
    assert flags_of(np.log, x, out=out, where=x > 0) == 0
    assert_same(out, np.where(x > 0, lanewise.log(x), 0))
    assert_same(np.exp(out.astype(">f8")), lanewise.exp(out))


@pytest.mark.parametrize("dtype", "FD")
def test_numpy_keeps_its_own_complex_rules(accelerated, dtype):
    z = np.array([1j, 1 + 2j, 2 + 1j, 0, 0, 1 + 1j], dtype)
    w = np.array([3, 0.5, 2, 1 + 1j, -1, 1j], dtype)
    expected = lanewise.power(z, w)
    expected[[0, 2, 3, 4]] = [-1j, 3 + 4j, 0, complex(np.nan, np.nan)]
    np.testing.assert_array_equal(np.power(z, w), expected)
    assert np.power.accumulate(np.array([2, 0.5, 0, 0.5], dtype))[2:].tolist() == [1, 1]
    assert np.sign(np.array([2j, np.inf, -3], dtype)).tolist() == [1j, 1, -1]


def edges_of(dtype):
    info = np.finfo(dtype)
    tiny, least, most = (float(v) for v in (info.smallest_subnormal, info.tiny, info.max))
    sizes = [0, tiny, 3 * tiny, 4 * tiny, least / 2, 4 * least, 0.25, 0.5, 1, 1.5, 2, 3]
    sizes += [least**0.5 / 4, 3 * least**0.5 / 8, -np.log2(tiny), -np.log2(tiny) - 1.5]
    sizes += [np.log(most) - 0.01, np.log(most) + 0.01, np.log(most) + 1, 3000, most, np.inf]
    return np.array([*sizes, *(-s for s in sizes), np.nan], dtype)


def flags_by_mpfr(ufunc, dtype, arguments):
    if np.isnan(arguments).any():
        return 0
    name = {"power": "pow", "float_power": "pow"}.get(ufunc.__name__, ufunc.__name__)
    context = gmpy2.ieee(8 * dtype.itemsize)
    y = getattr(context, name.replace("arc", "a"))(*(gmpy2.mpfr(float(a)) for a in arguments))
    underflows = context.inexact and abs(y) < float(np.finfo(dtype).tiny)
    return (
        DIVIDE * context.divzero
        + OVER * context.overflow
        + UNDER * underflows
        + INVALID * context.invalid
    )


@each([(f, d) for f, d in LOOPS if d.kind == "f" and "logaddexp" not in f.__name__])
def test_real_flags_are_those_of_ieee_754(accelerated, ufunc, dtype):
    wrong = []
    for arguments in itertools.product(edges_of(dtype), repeat=ufunc.nin):
        expected = flags_by_mpfr(ufunc, dtype, arguments)
        if (found := flags_of(ufunc, *arguments)) != expected:
            wrong.append((arguments, found, expected))
    assert not wrong


inf, nan = np.inf, np.nan
FLAGS = [
    (np.logaddexp, "efd", (0, -3000), UNDER),
    (np.logaddexp, "efd", (-3000, 0), UNDER),
    (np.logaddexp, "efd", (1, -3000), 0),
    (np.logaddexp, "efd", (0, -inf), 0),
    (np.logaddexp, "efd", (-inf, -inf), 0),
    (np.logaddexp, "efd", (inf, -inf), 0),
    (np.logaddexp2, "efd", (-1, -1), 0),
    (np.logaddexp2, "efd", (0, -3000), UNDER),
    (np.exp, "efdFD", (-3000,), UNDER),
    (np.exp, "efdFD", (3000,), OVER),
    (np.exp, "efdFD", (-inf,), 0),
    (np.exp, "FD", (complex(1, inf),), INVALID),
    (np.exp, "FD", (complex(-inf, inf),), 0),
    (np.exp, "FD", (complex(nan, 1),), 0),
    (np.log, "efdFD", (0,), DIVIDE),
    (np.log, "efdFD", (1,), 0),
    (np.log, "FD", (-1,), 0),
    (np.log, "FD", (1j,), 0),
    (np.log, "F", (1 + 1e-30j,), UNDER),
    (np.sqrt, "efd", (-1,), INVALID),
    (np.sqrt, "FD", (-4,), 0),
    (np.arctanh, "efdFD", (-1,), DIVIDE),
    (np.arctan, "FD", (1j,), DIVIDE),
    (np.log1p, "efdFD", (-1,), DIVIDE),
    (np.arccos, "efdFD", (1,), 0),
    (np.expm1, "efdFD", (-3000,), 0),
    (np.sinh, "FD", (complex(0, inf),), INVALID),
    (np.cos, "FD", (3000j,), OVER),
    (np.tanh, "FD", (3000 + 1j,), UNDER),
    (np.absolute, "F", (3e38 + 3e38j,), OVER),
    (np.absolute, "F", (2.0**-140 * (3 + 4j),), 0),
    (np.absolute, "D", (2.0**-1060 * (1 + 1j),), UNDER),
    (np.absolute, "FD", (complex(inf, nan),), 0),
    (np.divide, "FD", (1 + 1j, 0), DIVIDE),
    (np.divide, "FD", (0, 0), INVALID),
    (np.divide, "FD", (0, 1j), 0),
    (np.divide, "FD", (1 + 1j, 1 + 1j), 0),
    (np.divide, "F", (1, 1e-40), OVER),
    (np.divide, "F", (1e-30, 1e30j), UNDER),
    (np.power, "efd", (0, -1), DIVIDE),
    (np.power, "efdFD", (2, 3000), OVER),
]


@pytest.mark.parametrize("ufunc, dtypes, arguments, expected", FLAGS)
def test_one_element_raises_its_flags_from_anywhere(
    accelerated, ufunc, dtypes, arguments, expected
):
    for dtype, count in itertools.product(dtypes, (1, 37, 9001)):
        for place in {0, count // 2, count - 1}:
            x = [np.full(2 * count, 0.75, dtype) for _ in arguments]
            for a, value in zip(x, arguments, strict=True):
                a[2 * place] = value
            assert flags_of(ufunc, *(a[::2] for a in x)) == expected
            x = [a[::2].copy() for a in x]
            assert flags_of(ufunc, *x) == expected
            assert flags_of(ufunc, *x, out=x[0].real if ufunc is np.abs else x[0]) == expected


@each(
    [(f, d) for f, d in LOOPS if f in (np.exp, np.log, np.power, np.logaddexp, np.abs, np.divide)]
)
def test_an_array_raises_the_flags_of_its_elements(accelerated, ufunc, dtype):
    """Long arrays take quicker tests than single elements, which the others here pin down."""
    rng = np.random.default_rng(0)
    edges = edges_of(np.finfo(dtype).dtype)
    for _ in range(150):
        kinds = rng.choice([*edges, *[0, nan] * 5], (ufunc.nin, 3 * (1 + (dtype.kind == "c"))))
        kinds = kinds.astype(edges.dtype).view(dtype)
        x = [np.repeat(kind, 300) for kind in kinds]
        if ufunc.nin == 2 and rng.random() < 0.3:
            kinds[1] = x[1] = kinds[1, 0]
        expected = np.bitwise_or.reduce([flags_of(ufunc, *column) for column in kinds.T])
        count = rng.integers(640, 900)
        assert flags_of(ufunc, *(a[:count] if a.ndim else a for a in x)) == expected, kinds


def test_short_calls_give_what_numpys_dispatch_gives(accelerated):
    class Subclass(np.ndarray):
        pass

    class Scalar(np.float64):
        def __array_ufunc__(self, *arguments, **keywords):
            return np.array("overridden")

    def outcome(ufunc, makers, **keywords):
        x = np.arange(1.0, 7.0)
        given = [make(x) for make in makers]
        try:
            with np.errstate(all="raise"):
                y = ufunc(*given, **keywords)
        except (TypeError, ValueError, FloatingPointError) as error:
            return repr(error)
        layout = y.shape, y.strides, y.dtype, y.dtype.metadata
        return type(y), layout, y.tobytes(), x.tobytes(), y is given[-1]

    makers = [
        *(lambda x, key=key: x[key] for key in np.s_[:, ::-1, :3, 1:4, ::2, :1, :0, 2, None]),
        *(
            lambda x, dtype=dtype: x.astype(dtype)
            for dtype in (">f8", "f2", "f4", "c8", "c16", "i8")
        ),
        *(
            lambda x, value=value: value
            for value in (0.3, 2, 1e300, True, 1j, np.float32(2), Scalar(2), None)
        ),
        lambda x: x,
        lambda x: x.reshape(2, 3),
        lambda x: x.reshape(3, 2).T,
        lambda x: x[0, ...],
        lambda x: x.view(Subclass),
        lambda x: x.view(np.dtype("f8", metadata={"unit": "m"})),
        lambda x: np.broadcast_to(x[:1], 6),
    ]
    for ufunc, count in ((np.exp, 1), (np.exp, 2), (np.abs, 2), (np.power, 2), (np.divide, 2)):
        for some in itertools.product(makers, repeat=count):
            assert outcome(ufunc, some) == outcome(ufunc, some, casting="same_kind")


def test_flags_come_from_every_thread_and_as_warnings(accelerated):
    x = np.ones(1 << 21)
    x[[5, -5]] = 0, -1
    assert flags_of(np.log, x) == DIVIDE | INVALID
    with np.errstate(all="warn"), pytest.warns(RuntimeWarning, match="overflow .* in exp"):
        np.exp(1000.0)
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError, match="in arccos"):
        np.arccos(x + 1)


def test_it_can_be_switched_while_other_threads_compute():
    x = np.linspace(0, 1, 30000)[::2]
    expected, errors, done = np.sin(x), [], threading.Event()

    def compute():
        while not errors or not done.is_set():
            errors.append(np.abs(np.sin(x) - expected).max())

    thread = threading.Thread(target=compute)
    thread.start()
    for _ in range(3):
        with lanewise.accelerate():
            assert is_on()
    done.set()
    thread.join()
    assert max(errors) < 1e-15


def test_the_smallest_stack_that_python_allows_is_enough(python):
    script = """
        import os, threading, lanewise, numpy as np
        lanewise.accelerate()
        threading.stack_size(max(32768, os.sysconf("SC_THREAD_STACK_MIN")))
        x = np.ones(9999, "float16")[::3]
        threading.Thread(target=lambda: print(np.logaddexp(x, x, order="C")[0])).start()
    """
    assert python(script).stdout == "1.693\n"
