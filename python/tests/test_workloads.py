"""The benchmark's whole programs give NumPy's results when they are fused."""

import lanewise
import pytest
from workloads import WORKLOADS, assert_close


@pytest.mark.parametrize("elements", [1000, 70_000])
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_fused_program_gives_the_plain_result(name, elements):
    workload = WORKLOADS[name]
    fused = lanewise.fuse(workload.program)
    for _ in range(2):  # the second call finds its plans made
        given, untouched = workload.inputs(elements), workload.inputs(elements)
        result, expected = fused(*given), workload.program(*untouched)
        assert type(result) is type(expected)
        assert_close(result, expected)
        assert_close(given, untouched)  # as far as the program changes its arguments
