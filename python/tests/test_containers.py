"""Dask, xarray and pandas pass through as they do with NumPy's ufuncs, and functions pickle."""

import pickle
import subprocess
import sys
from pathlib import Path

import dask
import dask.array as da
import lanewise as lw
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dask.distributed import Client, LocalCluster
from drawing import assert_same_bits

X = np.linspace(0.1, 3, 60, dtype="f4").reshape(6, 10)


@lw.fuse
def snake(x, a):
    return x + lw.sin(a * x) ** 2 / a


@lw.fuse
def add(x, y):
    """pandas would take this name for NumPy's."""
    return x * y, x - y


def forbidden(*args, **kwargs):
    raise AssertionError("something was computed")


def test_dask_stays_lazy():
    x = da.from_array(X, chunks=(4, 3))
    with dask.config.set(scheduler=forbidden):
        results = [lw.sin(x), lw.atan_grad(X[0], x), snake(x, a=2.0), lw.clip(x, max=1), *add(x, 2)]
    expected = [lw.sin(X), lw.atan_grad(X[0], X), snake(X, 2.0), X.clip(max=1), X * 2, X - 2]
    for got, wanted in zip(results, expected, strict=True):
        assert isinstance(got, da.Array) and got.chunks == x.chunks and got.dtype == wanted.dtype
        assert_same_bits(got.compute(), wanted)
    assert lw.sin(x).name == lw.sin(x).name != lw.cos(x).name
    assert len({lw.fuse(lambda x, k=k: x * k)(x).name for k in (1, 2)}) == 2


def test_xarray_aligns_by_name():
    x = xr.DataArray(X, dims=("t", "s"), coords={"t": range(6)}, name="x")
    y = xr.DataArray(np.arange(4.0), dims="t", coords={"t": [2, 3, 4, 9]})
    xr.testing.assert_identical(lw.multiply(x, y), np.multiply(x, y))
    xr.testing.assert_identical(lw.sqrt(x.to_dataset()), np.sqrt(x.to_dataset()))
    xr.testing.assert_identical(add(x, y)[1], x - y)
    lazy = snake(x.chunk(2), 2.0)
    assert isinstance(lazy.data, da.Array)
    assert_same_bits(lazy.values, snake(X, 2.0))


def test_pandas_aligns_by_index():
    a, b = pd.Series([1.0, 4, 9], [0, 1, 2], name="a"), pd.Series([2, 3], [2, 5])
    frame = pd.DataFrame({"a": a, "n": [1, 4, 9]})
    pd.testing.assert_series_equal(lw.subtract(a, b), np.subtract(a, b))
    pd.testing.assert_series_equal(add(a, b)[0], a * b)
    pd.testing.assert_series_equal(
        lw.sqrt(a.astype("Float32").shift()), np.sqrt(a.astype("Float32").shift())
    )
    pd.testing.assert_frame_equal(lw.sqrt(frame), np.sqrt(frame))
    pd.testing.assert_frame_equal(add(frame, 2.0)[0], frame * 2.0)
    pd.testing.assert_frame_equal(lw.add(frame, frame.iloc[0]), np.add(frame, frame.iloc[0]))
    pd.testing.assert_index_equal(lw.square(a.index), np.square(a.index))


def test_a_container_may_refuse():
    class Refuses:
        __array_ufunc__ = None

    with pytest.raises(TypeError, match="Refuses"):
        lw.add(X, Refuses())


def plain(x):
    return x * 2


def test_functions_pickle():
    assert pickle.loads(pickle.dumps(lw.arcsin)) is lw.asin
    assert pickle.loads(pickle.dumps(snake)) is snake
    assert pickle.loads(pickle.dumps(lw.fuse(plain)))(4.0) == 8


def test_a_scripts_own_functions_pickle(python):
    python("""
        import pickle, subprocess, sys, cloudpickle, lanewise as lw
        from lanewise import sin

        @lw.fuse
        def inner(x):
            return sin(x)

        @lw.fuse
        def outer(x, *, k=2):
            return inner(x) * k

        assert pickle.loads(pickle.dumps(outer))(1.0) == 2 * sin(1.0)
        far = "import pickle, sys; assert pickle.load(sys.stdin.buffer)(1.0) == 1.682941969615793"
        subprocess.run([sys.executable, "-c", far], input=cloudpickle.dumps(outer), check=True)
    """)


def test_on_a_cluster():
    options = {
        "n_workers": 2,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        x, k = da.from_array(X, chunks=3), 3
        assert_same_bits(
            lw.fuse(lambda x: lw.exp(x) * k)(lw.sin(x)).compute(), lw.exp(lw.sin(X)) * 3
        )
        assert_same_bits(client.submit(lw.sin, X).result(), lw.sin(X))


def test_the_example_outgrows_its_workers():
    example = Path(__file__).parents[2] / "examples/larger_than_memory.py"
    printed = subprocess.run(
        [sys.executable, example], capture_output=True, text=True, check=True, timeout=300
    ).stdout
    assert "4.0 GiB" in printed and "mean 0.772676" in printed  # 1 - sin(2) / 4
