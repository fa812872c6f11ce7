"""On Dask's, pandas' and xarray's containers fuse(f) does what f does, with Lanewise's rounding."""

import copy
import operator
import pickle
import tracemalloc
import weakref
from dataclasses import dataclass
from types import SimpleNamespace

import dask
import dask.array as da
import lanewise as lw
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from drawing import assert_same_bits
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
LARGE = 1500  # elements, which are borrowed and not copied


@pytest.fixture(autouse=True)
def on_one_thread():
    with dask.config.set(scheduler="sync"):
        yield


def assert_same(got, expected):
    assert type(got) is type(expected)
    if isinstance(expected, list | tuple):
        for a, b in zip(got, expected, strict=True):
            assert_same(a, b)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(got, expected, check_exact=True, check_index_type=True)
        assert got.attrs == expected.attrs
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(got, expected, check_exact=True, check_index_type=True)
        assert got.attrs == expected.attrs
    elif isinstance(expected, xr.DataArray | xr.Dataset):
        assert got.chunks == expected.chunks and list(got.coords) == list(expected.coords)
        got, expected = got.compute(), expected.compute()
        xr.testing.assert_identical(got, expected)
        assert isinstance(got, xr.Dataset) or got.dtype == expected.dtype
    elif isinstance(expected, da.Array):
        assert got.dtype == expected.dtype and repr(got.chunks) == repr(expected.chunks)
        assert_same(got.compute(), expected.compute())
    else:
        np.testing.assert_array_equal(got, expected, strict=True)


def values(seed, dtype, shape):
    x = np.random.default_rng(seed).uniform(-3, 3, shape)
    return x > 0 if dtype == "bool" else x.astype(dtype)


def series(seed=0, dtype="f8", length=LARGE, variant=0):
    index = np.arange(length) + (variant == 1)
    x = pd.Series(values(seed, dtype, length), index, name="ab"[seed % 2])
    x.attrs = {"unit": seed} if seed % 3 else {}
    return x.convert_dtypes().shift() if variant == 2 else x


def frame(seed=0, dtype="f8", length=LARGE, variant=0):
    x = pd.DataFrame(values(seed, dtype, (length, 2)), np.arange(length) + (variant == 1), [*"ab"])
    x.attrs = {"unit": seed} if seed % 3 else {}
    return x.assign(b=values(seed, "i4", length)) if variant == 2 else x


def data_array(seed=0, dtype="f8", length=LARGE, variant=0):
    coords = {"t": ("t", np.arange(length) + (variant == 1), {"is": "time"}), "c": seed % 2}
    attrs = {"unit": seed, "range": np.arange(2)} if seed % 3 else {}
    x = xr.DataArray(values(seed, dtype, (length, 2)), coords, ("t", "s"), "ab"[seed % 2], attrs)
    return x if variant < 2 else x.T if seed % 2 else x.isel(t=0, drop=True)


def dask_array(seed=0, dtype="f8", length=LARGE, variant=0):
    x = values(seed, dtype, (length, 2))
    return da.from_array(x[:1] if variant == 2 else x, (length // (2 + variant), 2))


def lazy_data_array(*args, **kwargs):
    x = data_array(*args, **kwargs)
    return x.chunk({"t": x.sizes["t"] // 2} if "t" in x.dims else {})


def dataset(seed=0, *args, **kwargs):
    return xr.Dataset({key: data_array(seed, *args, **kwargs) for key in "ab"})


KINDS = [series, frame, data_array, dask_array, lazy_data_array]


def assign(x, y):
    (x.iloc if hasattr(x, "iloc") else x)[:2] = 1
    return y


def write_through_values(x, y):
    if isinstance(x, xr.DataArray) and x.chunks is None:
        array = x.values
        before = x + y
        array[0] = 0
        return before
    return y


def relabel(x, y):
    if not isinstance(x, da.Array):
        x.attrs["unit"] = "changed"
    if isinstance(x, pd.Series | xr.DataArray):
        x.name = "renamed"
    return y


# Each takes NumPy in the fused run and Lanewise in the plain one, and two values.
STEPS = [
    *(lambda xp, x, y, f=f: f(x, y) for f in (operator.add, operator.sub, operator.mul) * 2),
    *(lambda xp, x, y, f=f: f(x, y) for f in (operator.truediv, operator.floordiv, operator.mod)),
    *(lambda xp, x, y, f=f: f(x, y) for f in (operator.iadd, operator.imul, operator.and_)),
    lambda xp, x, y: x * 0.1 + 3,
    lambda xp, x, y: 2 - x // 2,
    lambda xp, x, y: x * np.float64(0.1),
    lambda xp, x, y: x**2,
    lambda xp, x, y: -abs(x),
    lambda xp, x, y: (x + 0 > y + 0) * x,
    lambda xp, x, y: xp.sin(x),
    lambda xp, x, y: xp.exp(x * 0.5),
    lambda xp, x, y: np.maximum(x, y),
    lambda xp, x, y: np.spacing(x + y),
    lambda xp, x, y: lw.erf(x),
    lambda xp, x, y: lw.subtract(x, y),
    lambda xp, x, y: lw.where(x > 0, x, y),
    lambda xp, x, y: lw.clip(x, max=1),
    lambda xp, x, y: x - x.mean(),
    lambda xp, x, y: x if y.sum().sum() > 0 else -x,
    lambda xp, x, y: x[1:],
    lambda xp, x, y: x[::-1],
    lambda xp, x, y: x["a"] if isinstance(x, pd.DataFrame) else x.copy(),
    lambda xp, x, y: assign(x, y),
    lambda xp, x, y: write_through_values(x, y),
    lambda xp, x, y: relabel(x, y),
]
DESCRIPTIONS = st.tuples(
    st.integers(0, 5),
    st.sampled_from(["f8", "f8", "f8", "f4", "i8", "i2", "bool"]),
    st.sampled_from([0, 0, 0, 0, 1, 2]),
)


@pytest.mark.parametrize("make", KINDS)
@settings(max_examples=40)
@given(
    descriptions=st.lists(DESCRIPTIONS, min_size=3, max_size=3),
    length=st.sampled_from([6, LARGE]),
    program=st.lists(
        st.tuples(st.integers(0, len(STEPS) - 1), st.integers(0, 20), st.integers(0, 20)),
        min_size=2,
        max_size=8,
    ),
)
def test_random_programs_agree_with_the_plain_run(make, descriptions, length, program):
    def run(wrap, xp):
        x, y, outside = (
            make(seed, dtype, length, variant) for seed, dtype, variant in descriptions
        )
        kept = []

        def function(*arguments):
            kept.extend(arguments)
            for step, first, second in program:
                other = outside if second % 7 == 6 else kept[-1 - second % len(kept)]
                if other is outside and first % 2:
                    kept.append(kept[-1] * outside)
                    assign(outside, None)
                else:
                    result = STEPS[step](xp, kept[-1 - first % len(kept)], other)
                    kept.append(kept[-1] if result is outside else result)
            return kept[-1]

        try:
            return [wrap(function)(x, y), kept, x, y, outside]
        except Exception as error:
            return [type(error).__name__, kept, x, y, outside]

    assert_same(run(lw.fuse, np), run(lambda f: f, lw))


def formula(x, y, xp=np):
    return xp.exp(-0.5 * x * x) * lw.sin(y) + abs(x) / (y**2 + np.float32(1))


def test_an_elementwise_stretch_is_one_pass(python, tmp_path):
    python(
        """
        import json, os, lanewise as lw, numpy as np, pandas as pd, xarray as xr

        def passes(f, *operands):
            lw.fuse(f)(*operands)  # which tries each step out
            count = lambda: len(json.load(open(os.environ["LANEWISE_TRACE"]))["traceEvents"])
            before = count()
            lw.fuse(f)(*operands)
            return count() - before

        inner = lw.fuse(lambda x: lw.clip(x, 0, 1) * 2)
        formula = lambda x, y: np.exp(-x * x) * lw.sin(y) + inner(y) ** 2 / np.float64(3)
        a = np.linspace(0, 1, 4000).reshape(-1, 2)
        table = pd.DataFrame(a, columns=["t", "p"])
        grid = xr.DataArray(a, {"t": range(2000), "s": [1, 2]}, name="x", attrs={"unit": "m"})
        assert passes(formula, table.t, table.p) == 1
        assert passes(formula, table.t.astype("f4"), table.p.astype("f4")) == 1
        assert passes(formula, table, table * 2) == 1
        assert passes(lambda x: np.exp(x * 2) + x, table.astype({"t": "i8"})) == 2  # columns
        assert passes(formula, grid, grid.copy()) == 1
        assert passes(formula, grid.isel(t=0, drop=True), grid.isel(s=0, drop=True)) == 1
        assert passes(lambda x, w: np.exp(x * w) + x, grid, np.ones(2)) == 1
        assert passes(lambda d: formula(d.t, d["p"]), table) == 1
        assert passes(lambda d: formula(d.a, d["b"]), xr.Dataset({"a": grid, "b": grid.T})) == 1
        assert passes(lambda x: np.exp(x * 2 - x.mean()) / x.std(), table.t) == 1
        assert passes(lambda x: (y := np.exp(x * 2)) / y.sum() + 1, grid) == 2
        """,
        LANEWISE_TRACE=str(tmp_path / "trace.json"),
    )


@pytest.mark.parametrize("make", [dask_array, lazy_data_array])
def test_dask_stays_lazy_with_one_task_for_each_chunk(make):
    def forbidden(*args, **kwargs):
        raise AssertionError("something was computed")

    x, y = make(0), make(2)
    with dask.config.set(scheduler=forbidden):
        result, centred = lw.fuse(lambda x, y: (formula(x, y), x * 2 - x.mean()))(x, y)
    added = result.__dask_graph__().keys() - x.__dask_graph__().keys() - y.__dask_graph__().keys()
    assert len(added) == 2
    assert_same(pickle.loads(pickle.dumps(result)), formula(x, y, lw))
    assert_same(centred, x * 2 - x.mean())


@pytest.mark.parametrize("make", [*KINDS, dataset])
@pytest.mark.parametrize("variant", [0, 1, 2])
def test_the_bits_are_lanewises_whether_or_not_the_steps_fuse(make, variant):
    def in_place(x, y):
        x = abs(x) + 1
        x **= 1.7
        return x

    def same_values(got, expected):
        if isinstance(got, xr.Dataset):
            got, expected = got.a, expected.a
        np.testing.assert_array_equal(np.asarray(got, float), np.asarray(expected, float))

    x, y = make(3), make(0, variant=variant)
    for function, ours in [
        (formula, lambda x, y: formula(x, y, lw)),
        (lambda x, y: abs(x) ** y, lambda x, y: lw.power(abs(x), y)),
        (lambda x, y: np.power(1.7, y), lambda x, y: lw.power(1.7, y)),
        (in_place, lambda x, y: lw.power(abs(x) + 1, 1.7)),
    ]:
        got, plain = lw.fuse(function)(x, y), function(x, y)
        same_values(got, ours(x, y))
        assert_same(got > -9, plain > -9)  # which has its labels, name and attrs


@pytest.mark.parametrize("make", [series, data_array, dask_array])
def test_complex_products_have_lanewises_bits(make):
    x, y = make(0) + 1j * make(3), make(1, variant=1) - 1j
    got = lw.fuse(lambda x, y: abs(x * y / x))(x, y)
    expected = lw.absolute(lw.divide(lw.multiply(x, y), x))
    assert_same_bits(np.asarray(got), np.asarray(expected))


@pytest.mark.parametrize("make", [frame, dataset])
def test_columns_are_read_as_they_were(make):
    def function(table):
        before = table.a * 2 + table["b"]
        table["c"] = before - 1
        table["a"] = table.c * table.b
        table["b"] += 1
        return before, table.a + table.b, table

    x, y = make(), make()
    got = lw.fuse(function)(x)
    assert_same(got, function(y))
    assert got[2] is x


@pytest.mark.parametrize("length", [6, LARGE])
@pytest.mark.parametrize("make", KINDS)
def test_a_plain_array_is_read_as_it_was(make, length):
    def function(x, given, xp=np):
        outside = np.ones(x.shape)
        y = x * outside + xp.sin(given) * x - x / given
        outside[:] = 5
        given += 1
        return y * given + outside, given * 2

    x = make(length=length)
    a, b = values(1, "f8", x.shape), values(1, "f8", x.shape)
    assert_same([lw.fuse(function)(x, a), a], [function(x, b, lw), b])


def test_an_array_and_a_container_may_share_memory():
    def function(x, array):
        first = x * 2
        array += 1
        second = array * 3
        x[:] = 0
        return first, second

    x, y = data_array(), data_array()
    assert_same(lw.fuse(function)(x, x.values), function(y, y.values))


def test_a_result_may_lie_in_an_outside_array():
    def function(x):
        array = np.empty(x.shape)
        y = np.multiply(x, 2, out=array) + 1
        array[:] = 0
        return y

    assert_same(lw.fuse(function)(data_array()), data_array() * 2 + 1)


def test_an_inner_call_may_write_what_the_outer_one_has_read():
    def function(x, wrap):
        y = x * 2
        wrap(lambda z: np.add(z, 1, out=x))(series(3))
        return y, x

    assert_same(lw.fuse(function)(series(), lw.fuse), function(series(), lambda f: f))


def test_what_is_pending_at_an_interrupt_is_computed_when_it_is_used():
    def function(x):
        kept.append(x * 2)
        raise KeyboardInterrupt

    kept = []
    with pytest.raises(KeyboardInterrupt):
        lw.fuse(function)(series())
    assert_same(kept[0] + 1, series() * 2 + 1)


def test_an_accessor_may_write_later():
    def function(x):
        place = x.loc
        y = x * 2
        place[701] = 9
        return y + x

    for make in (series, frame, data_array):
        assert_same(lw.fuse(function)(make()), function(make()))


def test_an_argument_changed_under_another_name_is_followed_or_refused():
    def function(x, change):
        y = x * 2
        change()
        return y + x

    def run(wrap, x):
        return wrap(function)(x, lambda: x.__setitem__(slice(None), 1))

    for make in (series, frame, dask_array, lambda: data_array(length=6)):
        assert_same(run(lw.fuse, make()), run(lambda f: f, make()))
    with pytest.raises(RuntimeError, match="function: an argument was changed under another name"):
        run(lw.fuse, data_array())


@pytest.mark.parametrize("make", [*KINDS, dataset])
def test_no_stand_in_outlives_the_call(make):
    @dataclass
    class Result:
        value: object

    def function(x, fails):
        kept.value, kept.argument = x + 1, x
        if fails:
            raise KeyError("late")
        return Result({"deep": [x * 2]}), {"same": x}

    x, kept = make(), SimpleNamespace()
    result, mapping = lw.fuse(function)(x, False)
    assert mapping["same"] is x
    assert_same([result.value["deep"][0], kept.value, kept.argument], [x * 2, x + 1, x])
    with pytest.raises(KeyError, match="late"):
        lw.fuse(function)(x, fails=True)
    assert_same(copy.deepcopy(kept.value), x + 1)
    if make is series:
        kept.value.flags.allows_duplicate_labels = False
        assert not (kept.value * 2).flags.allows_duplicate_labels
    gone = weakref.ref(x)
    del x, mapping, kept.argument
    assert gone() is None


@pytest.mark.parametrize(
    "make, function",
    [
        (series, lambda x: pd.concat([x * 2, x], axis=1)),
        (series, lambda x: pd.DataFrame({"y": x * 2}).assign(z=x + 1)),
        (series, lambda x: (x * 2).groupby(x > 0).transform("sum") + x.rolling(3).mean()),
        (series, lambda x: [np.where(x > 0, x * 2, 0), len(x + 1), list(x * 2)[:3], repr(-x)]),
        (series, lambda x: [isinstance(-x, pd.Series), type(x)([1]), np.add.reduce(x * 2)]),
        (series, lambda x: [pickle.loads(pickle.dumps(x * 2)), copy.copy(-x), divmod(x, 2)]),
        (series, lambda x: [x[x * 2 > 1], x.pipe(lambda y: y) is x, (x + 1) @ x, round(x * 2)]),
        (series, lambda x: np.add(x, 1, out=x) * x),
        (series, lambda x: [x * 2, x.mask(x > 0, inplace=True), x * 2][::2]),
        (series, lambda x: [x == "a", x.astype(str) + "a", pd.to_timedelta(x, "s") * x]),
        (frame, lambda x: [(x - x.mean()) / x.std(), (x * 2).query("a > 0"), (-x).T]),
        (data_array, lambda x: xr.where(x > 0, x * 2, x.t) + xr.concat([-x, x], "n")),
        (data_array, lambda x: [(x * 2).weighted(abs(x)).mean(), x.t * 2, xr.dot(x, -x)]),
        (data_array, lambda x: np.multiply(x, 2, out=np.empty(x.shape))),
        (dask_array, lambda x: [np.concatenate([x * 2, x]), da.stack([-x, x]), (x + 1).T @ x]),
        (dask_array, lambda x: [np.where(x > 0, x, 0), np.clip(x, 0, 1), np.round(x * 9, 1)]),
        (dask_array, lambda x: [x[x > 0] * 2, np.sum(x * 2, axis=0), np.add(x, 1, out=x) * x]),
        (dask_array, lambda x: da.ma.masked_less(x * 2, 0) / x),
    ],
)
def test_all_else_that_a_library_does(make, function):
    assert_same(lw.fuse(function)(make(1)), function(make(1)))


@pytest.mark.parametrize("options", [{"keep_attrs": False}, {"keep_attrs": True}])
def test_xarrays_options_hold_at_each_step(options):
    def function(x, y):
        with xr.set_options(**options):
            inside = np.negative(x * y), x + 1
        return inside, inside[1] + y

    assert_same(lw.fuse(function)(data_array(1), data_array(5)), function(*map(data_array, (1, 5))))


@pytest.mark.parametrize(
    "make, step, error",
    [
        (series, lambda x: x < x[1:], ValueError),
        (series, lambda x: x + np.ones(3), ValueError),
        (series, lambda x: x & 1.5, TypeError),
        (series, lambda x: x.astype("i1") + 300, OverflowError),
        (series, lambda x: x.astype(int) ** x.astype(int), ValueError),
        (series, lambda x: lw.sin(x, 1, 2), TypeError),
        (series, np.errstate(invalid="raise")(lambda x: np.log(x)), FloatingPointError),
        (frame, lambda x: x.missing, AttributeError),
        (data_array, lambda x: x.drop_vars("t") + x[1:].drop_vars("t"), ValueError),
        (dask_array, lambda x: x + x[1:], ValueError),
    ],
)
def test_an_error_comes_at_its_line(make, step, error):
    def function(x):
        with pytest.raises(error):
            step(x * 2)
        return x * 2

    assert_same(lw.fuse(function)(make()), function(make()))


@pytest.mark.parametrize("make", [series, frame, dask_array])
def test_out(make):
    x, out = make(), make(6)
    lw.fuse(lambda x: x * 2 + 1)(x, out=out)
    assert_same(out, x * 2 + 1)
    assert_same(pickle.loads(pickle.dumps(out)), out)


@pytest.mark.parametrize("make", [series, dask_array])
def test_a_long_chain(make):
    def function(x):
        for i in range(3000):
            x = x * 0.5 + i
        return x

    x = make()
    assert_same(np.asarray(lw.fuse(function)(x)), function(np.asarray(x)))


def test_a_chain_that_many_results_need_is_not_repeated_for_each():
    def function(x):
        for _ in range(100):
            x = x * 0.5 + 1
        return [x + i for i in range(30)]

    def size(results):
        return sum(len(pickle.dumps(result.dask.layers[result.name])) for result in results)

    x = dask_array()
    results = lw.fuse(function)(x)
    assert_same(np.asarray(results[-1]), function(np.asarray(x))[-1])
    assert size(results[1:]) < 10 * size(results[:1])


def test_a_loop_keeps_few_arrays():
    def function(x):
        total = x * 0
        for i in range(200):
            total = total + x.shift(i, fill_value=0)
        return total

    x = series(length=10**4)
    tracemalloc.start()
    got = lw.fuse(function)(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * x.nbytes
    assert_same(got, function(x))


def test_importing_lanewise_imports_no_container_library(python):
    python("""
        import sys, lanewise
        assert not {"pandas", "xarray", "dask"} & sys.modules.keys()
    """)
