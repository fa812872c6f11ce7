"""pandas' and xarray's elementwise methods, and NumPy's and SciPy's names on their containers."""

import dask.array as da  # noqa: F401 - an expression names it
import lanewise as lw
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special
from test_fuse_containers import assert_same
from test_names import expressions, outcome

BOTH = """
    x.clip(0, 2); x.clip(None, 0.5); np.clip(x, -1, 1); x.round(); x.round(decimals=1); x.isnull()
    np.round(x, 1); x.notnull(); x.fillna(0); x.fillna(y); x.fillna(value=0.1); x.where(y > 0)
    x.where(y > 0, 7); x.where(cond=y > 0, other=y); x.astype("f4"); np.degrees(x); np.fabs(x)
    np.heaviside(x, y); x * len(x + 1) + (x + 1).size * (x + 1).shape[0]
"""
PANDAS = """
    x.abs(); x.isna(); x.notna(); x.mask(y > 0); x.mask(y > 0, y); x.clip(upper=1); x.add(y)
    x.sub(1); x.mul(y); x.div(2); x.truediv(y); x.lt(y); x.ne(0)
"""
BY_POSITION = "np.where(x > 0, y * 2, 1); np.select([x > 1, y > 0], [x, -1], default=y + 1)"
OTHERS = """
    x.clip(2, 0); x.clip(np.nan, 1); x.clip(y, 2); x.clip(0.1, 1e300); x.where(y); x.where(other=1)
    x.where(y > 9, 0.5); x.where(y > 0, 300); x.where(y > 0, None); x.where(y[1:] > 0); x.fillna()
    x.fillna(1e300); x.round(1.5); x.round(-1); x.add(y, fill_value=1); np.clip(x, y, 2)
    np.where(x > 0, y[::-1], x); np.where(x > 0); np.where(x.T > 0, x, 0); np.select([x], [y])
    xr.where(x > 0, x, y[1:]); xr.where(x > 0, x, y, keep_attrs=True); xr.where(x, 2, y[0])
    np.where(x > 0, da.ones(x.shape), x); np.concatenate([x + 1, y]); np.mean(x * 2)
"""


def series(values, name):
    return pd.Series(values.ravel(), np.arange(values.size) * 2, name=name)


def frame(values, name):
    return pd.DataFrame(values, columns=[*"abc"])


def data_array(values, name):
    return xr.DataArray(values, {"t": [1, 2, 3]}, ("t", "s"), name, {"unit": name})


def arguments(make, dtype):
    x = np.array([[np.nan, -0.0, 1.25], [np.inf, -2.5, 0.35], [3, 1, -1]])
    x = x if dtype[0] == "f" else np.nan_to_num(x, posinf=9)
    return make(x.astype(dtype), "x"), make(x.T[::-1].astype(dtype, "C"), "y")


def check(make, text):
    function = eval(f"lambda x, y: {text}")
    for dtype in ("f8", "f4", "i2", "bool"):
        ours, theirs = (outcome(f, arguments(make, dtype)) for f in (lw.fuse(function), function))
        if isinstance(theirs, Exception):
            assert type(ours) is type(theirs)
        else:
            assert_same(ours, theirs)
    return function


@pytest.mark.parametrize(
    ("make", "text"),
    [(series, text) for text in expressions(BOTH + PANDAS + BY_POSITION + "; x.between(0, y)")]
    + [(frame, text) for text in expressions(BOTH + PANDAS) if "len" not in text]
    + [
        (data_array, text)
        for text in expressions(BOTH + BY_POSITION + "; x.clip(max=y); xr.where(x > 0, y, 2)")
    ],
)
def test_a_name_is_a_step_and_gives_what_its_library_does(make, text):
    report = lw.explain(check(make, text), *arguments(make, "f8"))
    assert (len(report.passes), report.fallbacks) == (1, [])


@pytest.mark.parametrize("make", [series, data_array])
@pytest.mark.parametrize("text", expressions(OTHERS))
def test_what_is_left_to_the_library(make, text):
    check(make, text)


@pytest.mark.parametrize("make", [series, data_array])
def test_scipys_ufuncs_have_our_bits_in_a_pass_and_alone(make):
    x, y = arguments(make, "f8")
    function = lw.fuse(lambda x, y: special.xlogy(x, y))
    assert not lw.explain(function, x, y).fallbacks
    for other in (y, y[1:]):
        np.testing.assert_array_equal(function(x, other), lw.xlogy(x, other))


def test_pandas_still_refuses_to_make_an_integer_of_nan():
    check(series, "x.astype(int)")


def test_results_share_a_pass():
    def f(x, y):
        shared = x * y + 1
        return shared * 2, shared - y, shared

    report = lw.explain(f, *arguments(series, "f8"))
    assert [len(each.outputs) for each in report.passes] == [3]
    assert_same(report.result, f(*arguments(series, "f8")))


def test_an_array_that_is_given_out_ends_only_the_steps_that_read_it():
    def f(x, y):
        doubled = x * 2
        unrelated, later = y + 1, doubled + 1
        doubled.values[:] = 0
        return (unrelated * 3).where(later > 4)

    x, y = (xr.DataArray(np.arange(2000.0) + k) for k in (0, 1))
    report = lw.explain(f, x, y)
    assert_same(report.result, f(x, y))
    assert [len(each.steps) for each in report.passes] == [1, 1, 4]
