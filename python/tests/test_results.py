"""The memory of large results, which a loop gets back from call to call."""

import textwrap

import lanewise as lw
import numpy as np
import pytest
import torch
from test_fuse_costs import MEMORY


@pytest.mark.parametrize("library", [np, torch], ids=["numpy", "torch"])
def test_a_result_that_lives_is_never_overwritten(library):
    x, held = library.ones(100_000), {}
    for i in range(40):
        y = lw.multiply(x, i)
        if i % 3 == 0:
            held[i] = y[1:]
    assert all((y == i).all() for i, y in held.items())


def test_a_result_is_an_ordinary_array():
    y = lw.negative(np.arange(100_000.0))
    assert y.flags.owndata and y.base is None
    for length in (300_000, 10):
        y.resize(length, refcheck=False)
        np.testing.assert_array_equal(y[:10], -np.arange(10.0))
        assert not y[100_000:].any()
    assert np._core.multiarray.get_handler_name() == "default_allocator"


def test_only_a_loop_leaves_memory_behind_and_that_is_bounded(python):
    python(
        textwrap.dedent(MEMORY)
        + textwrap.dedent("""
        before = megabytes("VmRSS")
        lw.negative(x)
        assert megabytes("VmRSS") - before < 8

        lw.negative(x)
        assert growth(lambda: lw.negative(x)) < 8

        for _ in range(2):
            results = [lw.negative(x) for _ in range(9)]
            del results
        assert megabytes("VmRSS") - before < 256 + 8
        """),
        LANEWISE_THREADS="1",
    )
