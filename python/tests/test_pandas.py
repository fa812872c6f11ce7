"""On pandas' objects each function gives the labels, dtypes and missing values that NumPy's
function of that name gives, and an exact one gives its values too."""

import itertools
import math

import lanewise as lw
import numpy as np
import pandas as pd
import pytest
from drawing import assert_same_bits

UFUNCS = sorted(
    {getattr(lw, n).__name__ for n in lw.__all__ if isinstance(getattr(np, n, None), np.ufunc)}
)
INEXACT = {*"sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2".split()}
INEXACT |= {*"expm1 log log2 log10 log1p logaddexp logaddexp2 power cbrt hypot".split()}
BIG = 2**53 + 1

COLUMNS = {
    "float64": pd.Series([1, -0.0, np.nan, -2.5], name="a"),
    "float32": pd.Series([0, 3, np.inf, 0.7], dtype="f4", name="a"),
    "int64": pd.Series([BIG, 0, 1, 3], name="b"),
    "bool": pd.Series([True, False, True, False]),
    "Int64": pd.Series([BIG, 0, None, 1], dtype="Int64"),
    "Float32": pd.Series([None, 1, 0, -2.5], dtype="Float32"),
    "boolean": pd.Series([None, True, None, False], dtype="boolean"),
}
COLUMNS["float64"].attrs["unit"] = "m"
CONTAINERS = {
    **COLUMNS,
    "misaligned": pd.Series([2, 0, 1], [3, 1, 7]),
    "array": COLUMNS["Int64"].array[::-1],
    "index": pd.Index([2, 0, 5, 1], name="a"),
}
OTHERS = {
    "0": 0,
    "1": 1,
    "2.5": 2.5,
    "True": True,
    "NA": pd.NA,
    "scalar": np.float64(0.1),
    "ndarray": np.array([1, 0, 2, 3]),
}
MIXED = pd.DataFrame(COLUMNS)[["int64", "float32", "Int64", "float64"]]


def outcome(function, *operands):
    try:
        return function(*operands)
    except Exception as error:
        return error


def assert_same(got, expected, exact=True):
    if isinstance(expected, Exception):
        assert isinstance(got, Exception)
        return
    assert type(got) is type(expected)
    if isinstance(expected, pd.DataFrame):
        assert got.columns.identical(expected.columns) and got.attrs == expected.attrs
        for name in expected:
            assert_same(got[name], expected[name], exact)
        return
    assert got.dtype == expected.dtype
    for name in ("name", "attrs"):
        assert getattr(got, name, None) == getattr(expected, name, None)
    assert not isinstance(got, pd.Series) or got.index.identical(expected.index)
    for a, b in zip(got.tolist(), expected.tolist(), strict=True):
        if b is pd.NA or b != b:
            assert a is pd.NA if b is pd.NA else a != a
        else:
            assert repr(a) == repr(b) if exact else a == pytest.approx(b, rel=2e-3, abs=1e-30)


def pairs():
    yield from itertools.product(CONTAINERS, CONTAINERS)
    yield from itertools.product(CONTAINERS, OTHERS)
    yield from itertools.product(OTHERS, CONTAINERS)


@pytest.mark.parametrize("name", UFUNCS)
def test_each_function_of_columns(name):
    ours, theirs = getattr(lw, name), getattr(np, name)
    for keys in pairs() if theirs.nin == 2 else zip(CONTAINERS):
        operands = [(CONTAINERS | OTHERS)[key] for key in keys]
        got, expected = outcome(ours, *operands), outcome(theirs, *operands)
        if name == "reciprocal" and expected.dtype.kind in "iu":  # NumPy's 1 // 0 is what C's is
            expected = expected * (operands[0] != 0)
        if isinstance(got, TypeError) and "object" in str(got):
            continue  # refused, as for any array of objects
        try:
            # Which of two zeros is the larger depends on NumPy's instruction set.
            if name in ("maximum", "minimum") and not isinstance(expected, Exception):
                got, expected = got + 0, expected + 0
            assert_same(got, expected, name not in INEXACT)
        except AssertionError as error:
            raise AssertionError(f"{keys}: {got!r} is not {expected!r}") from error


@pytest.mark.parametrize("name", UFUNCS)
def test_each_function_of_a_frame_gives_what_it_gives_of_each_column(name):
    ours, theirs = getattr(lw, name), getattr(np, name)
    integers = MIXED[["int64", "Int64"]].assign(small=np.int8(3))
    for frame in (MIXED, MIXED[["int64", "float64"]], integers + (name == "reciprocal")):
        for others in [[]] if theirs.nin == 1 else [[2], [frame[::-1].reset_index(drop=True)]]:
            if name == "reciprocal" and (frame == 0).any(axis=None):
                continue
            columns = {
                key: outcome(theirs, x, *(y[key] if np.ndim(y) else y for y in others))
                for key, x in frame.items()
            }
            errors = [x for x in columns.values() if isinstance(x, Exception)]
            expected = errors[0] if errors else pd.DataFrame(columns)
            got = outcome(ours, frame, *others)
            assert_same(got, expected, name not in INEXACT)


@pytest.mark.parametrize("name", ["add", "floor_divide", "less", "power"])
def test_a_series_lies_along_a_frames_columns(name):
    frame = pd.DataFrame({"a": [1.5, 2], "b": [3, 0]})
    for row in (pd.Series({"a": 2, "b": 0}), pd.Series({"c": 1.5, "a": 0.5})):
        for operands in ((frame, row), (row, frame), (frame, frame.iloc[1:, ::-1])):
            got, expected = (outcome(getattr(xp, name), *operands) for xp in (lw, np))
            assert_same(got, expected, name != "power")


def test_the_rules_that_are_pandas_own():
    missing = pd.Series([None], dtype="boolean")
    assert lw.bitwise_or(pd.Series([True], dtype="boolean"), missing).tolist() == [True]
    assert lw.power(1, missing.astype("Int64")).tolist() == [1]
    assert lw.power(missing.astype("Float64"), 0).tolist() == [1]
    assert lw.floor_divide(1, pd.Series([0], dtype="Int64")).tolist() == [math.inf]
    assert lw.floor_divide(-1, pd.Series([0])).tolist() == [-math.inf]
    table = pd.DataFrame({"id": [BIG], "x": [0.5]})
    for function in (lw.add, lw.maximum, lw.fmod, lambda x, y: lw.where(x > 0, x, y)):
        expected = {lw.add: BIG + 2, lw.fmod: 1}.get(function, BIG)
        assert function(table, 2)["id"].tolist() == [expected]


@pytest.mark.parametrize("dtype", ["float64", "Float64", "Sparse[float64]", "complex128"])
def test_inexact_functions_keep_lanewises_bits(dtype):
    x, y = np.random.default_rng(0).uniform(0.1, 9, (2, 500))
    if dtype == "complex128":
        x, y = x + 1j * y, y - 0.3j * x
    a, b = pd.Series(x, dtype=dtype), pd.Series(y, dtype=dtype)
    for function in (lw.power, lw.multiply, lw.divide):
        expected = function(x, y)
        for other in (b, b[::-1]):
            assert_same_bits(np.asarray(function(a, other), x.dtype), expected)
            frame = function(a.to_frame().assign(n=1), other.to_frame().assign(n=1))
            assert_same_bits(np.asarray(frame[0], x.dtype), expected)
    for function in (lw.sin, lw.absolute):
        assert_same_bits(np.asarray(function(a), function(x).dtype), function(x))


@pytest.mark.parametrize("key", [key for key in COLUMNS if "bool" not in key])
def test_clip_and_round(key):
    x = COLUMNS[key]
    for bounds in [(0, 1), (2, 0.5), (None, 0.1), (0.5, None), (np.nan, 1), (x[::-1], 2)]:
        assert_same(outcome(lambda b=bounds: lw.clip(x, *b)), outcome(np.clip, x, *bounds))
    assert_same(lw.clip(x, max=1), np.clip(x, None, 1))
    assert_same(lw.clip(MIXED, 0, BIG - 1), np.clip(MIXED, 0, BIG - 1))
    for decimals in (0, 1):
        assert_same(lw.round(x, decimals), np.round(x, decimals))


def test_where_takes_what_is_missing_from_the_chosen_side():
    x, condition = COLUMNS["Int64"], pd.Series([True, True, False, None], dtype="boolean")
    assert_same(lw.where(condition, x, 7), pd.Series([BIG, 0, 7, None], dtype="Int64"))
    assert_same(lw.where(condition[::-1], 7, x), pd.Series([7, 7, None, None], dtype="Int64"))
    assert_same(
        lw.where(COLUMNS["bool"], COLUMNS["int64"], pd.NA),
        pd.Series([BIG, None, 1, None], dtype="Int64"),
    )
    assert_same(
        lw.where([1, 0, 0, 1], x.array, x.array[::-1]), pd.array([BIG, None, 0, 1], "Int64")
    )


@pytest.mark.parametrize("name", "nan_to_num isclose real imag isposinf isneginf".split())
def test_what_is_no_ufunc_takes_a_missing_value_for_nan(name):
    x = COLUMNS["Float32"]
    more = [[x, 0, 0, False], [x, 0, 0, True]] if name == "isclose" else [[]]
    for others in more:
        got, expected = getattr(lw, name)(x, *others), getattr(np, name)(x, *others)
        np.testing.assert_array_equal(pd.Series(got, dtype="f4"), pd.Series(expected, dtype="f4"))


def test_out():
    out = pd.Series(np.zeros(4))
    lw.floor_divide(1, COLUMNS["int64"], out=out)
    assert out.tolist() == [0, math.inf, 1, 0]
