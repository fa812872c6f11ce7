"""lanewise.explain. The lines that a report should name are marked by comments."""

import threading

import dask.array as da
import lanewise as lw
import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

X = np.linspace(1, 2, 40_000).reshape(200, 200)
WRAPPERS = [np.array, torch.tensor, pd.DataFrame, xr.DataArray, da.from_array]


def mark(line):
    return line.text.rpartition("# ")[2]


@lw.fuse
def inner(x):
    return x * x  # inner


def outer(x):
    y = x + 1  # first
    return inner(y) - 2  # last


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_steps_have_their_lines_and_shapes(wrap):
    report = lw.explain(outer, wrap(X))
    (only,) = report.passes
    assert [(step.name, mark(step.line)) for step in only.steps] == [
        ("add", "first"),
        ("multiply", "inner"),
        ("subtract", "last"),
    ]
    assert only.inputs == only.outputs == (("float64", (200, 200)),)
    assert not report.fallbacks
    np.testing.assert_array_equal(report.result, (X + 1) * (X + 1) - 2)


def test_a_view_keeps_the_lines_of_its_steps():
    def f(x):
        y = x * 2  # made
        return y[1:] + x.T[1:]  # viewed

    report = lw.explain(f, X)
    assert [mark(step.line) for step in report.passes[0].steps] == ["made", "viewed"]
    assert not report.fallbacks


@pytest.mark.parametrize("wrap", [np.array, torch.tensor, pd.Series])
def test_what_falls_back_is_named_and_ends_a_pass(wrap):
    def f(x):
        y = x * 2
        return y.argsort() + 1  # sorted

    report = lw.explain(f, wrap(X[0]))
    (call,) = report.fallbacks
    assert (call.name, mark(call.line)) == ("argsort", "sorted")
    assert [each.reason for each in report.passes] == [
        "argsort needs its values",
        "the function returns",
    ]
    assert report.passes[0].line == call.line


def assign(x):
    x[1:] = x[1:] * 2


@pytest.mark.parametrize(
    ("f", "reason"),
    [
        (lambda x: x * X.copy() + 1, "could change unseen"),
        (lambda x: x / x.argmax(), "no axes"),
        (lambda x: sum(x * k for k in range(200)), "as many steps"),
        (lambda x: np.array(x + 1, ndmin=3), "asarray needs"),
        (assign, "is written"),
    ],
)
def test_why_a_pass_ends(f, reason):
    assert reason in lw.explain(f, X.copy()).passes[0].reason


def test_a_refusal_has_its_reason_at_every_call():
    for _ in range(2):
        (call,) = lw.explain(lambda x: x**x, np.arange(3)).fallbacks
        assert "some values of this dtype" in call.reason


def test_the_text_shows_a_loop_once():
    def f(x):
        for _ in range(5):
            x = np.sort(x + 1)
        return x

    text = str(lw.explain(f, X))
    assert text.startswith("5 passes, 5 steps, 5 calls not fused")
    assert text.count("x = np.sort(x + 1)") == 2
    assert "5 x not fused: sort" in text


def test_other_threads_keep_to_their_own_reports():
    barrier, reports = threading.Barrier(2), {}

    def watch(count):
        def f(x):
            barrier.wait()
            for _ in range(count):
                x = x + 1
            barrier.wait()
            return x

        reports[count] = lw.explain(f, X)

    threads = [threading.Thread(target=watch, args=[count]) for count in (2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert {n: [len(p.steps) for p in r.passes] for n, r in reports.items()} == {2: [2], 3: [3]}


def test_errors_pass_through():
    with pytest.raises(ZeroDivisionError):
        lw.explain(lambda x: x + 1 / 0, X)
    with pytest.raises(TypeError, match="takes a function"):
        lw.explain(X)
    assert len(lw.explain(outer, X).passes) == 1
