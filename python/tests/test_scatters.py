"""What test_entries.py cannot draw at random of the entries in cases_scatters.py."""

from ctypes import POINTER, byref, c_int64, c_uint64, c_void_p

import pytest
import torch
from test_entries import CHECKED, assert_refused, restart  # noqa: F401

from aclnn import RUNTIME, Scalar, View, blank, call, check, describe, launch, lib, prepare


def shape_of(handle, getter):
    dims, rank = POINTER(c_int64)(), c_uint64()
    check(getter(handle, byref(dims), byref(rank)))
    return dims[: rank.value]


@pytest.mark.parametrize("chosen", [[], [0], [1, 2, 5], list(range(6))])
def test_masked_select_reports_its_length(chosen):
    mask = torch.zeros(6, dtype=torch.bool).index_fill(0, torch.tensor(chosen).long(), True)
    out = View(blank([6]))
    call("MaskedSelect", View(torch.arange(6.0).reshape(2, 3)), View(mask.reshape(2, 3)), out)
    for getter in lib.aclGetViewShape, lib.aclGetStorageShape:
        assert shape_of(out.handle, getter) == [len(chosen)]
    assert out.read()[: len(chosen)].tolist() == chosen
    assert torch.equal(out.read()[len(chosen) :], blank([6 - len(chosen)]))


@pytest.mark.skipif(CHECKED, reason="check mode reports it")
def test_masked_select_outlives_the_handle_of_its_output():
    x, mask, out = View(torch.ones(3)), View(torch.ones(3).bool()), View(blank([3]))
    handle = describe([3], torch.float32, [1], 0, 3, out.memory.address)
    executor = prepare("MaskedSelect", x, mask, handle)
    lib.aclDestroyTensor(handle)
    launch("MaskedSelect", executor)
    assert out.read().tolist() == [1, 1, 1]


@pytest.mark.parametrize("index", [-1, 3, (1 << 32) + 1])
def test_an_index_out_of_range_is_named_and_writes_nothing(index):
    indices, words = torch.tensor([0, index]), f"an index is {index}; accepted: 0 to 2"
    arguments = [torch.ones(3, 4), 0, indices, torch.zeros(2, 4)]
    assert_refused("InplaceIndexCopy", arguments, words, status=RUNTIME)
    assert_refused("Bincount", [indices, None, 0, torch.ones(3)], words, status=RUNTIME)


def test_of_equal_indices_the_later_wins_on_any_number_of_threads():
    index, source = torch.arange(4000) * 7 % 50, torch.randn(4000, 300)
    cache = View(torch.zeros(50, 300))
    call("InplaceIndexCopy", cache, 0, View(index), View(source))
    assert torch.equal(cache.read()[index[-50:]], source[-50:])


def test_no_indices_in_place_touch_no_memory():
    nowhere = describe([5, 2], torch.float32, [2, 1], 0, 10, None)
    index, source = View(torch.zeros(0, dtype=torch.int64)), View(torch.ones(0, 2))
    call("InplaceIndexCopy", nowhere, 0, index, source)  # the address would be refused if used
    call("InplaceIndexFillTensor", nowhere, 0, [], Scalar(1.0))
    lib.aclDestroyTensor(nowhere)


def test_a_source_may_lie_in_its_target():
    x = View(torch.arange(4.0))
    call("InplaceIndexCopy", x, 0, View(torch.tensor([1, 2, 3, 0])), x)
    assert x.read().tolist() == [3, 0, 1, 2]


@pytest.mark.skipif(not CHECKED, reason="the test python_checked runs it")
def test_check_mode_counts_only_the_picked_slices():
    address = c_void_p()
    check(lib.aclrtMalloc(byref(address), c_uint64(5 * 8), 2))
    cache = describe([5, 2], torch.float32, [2, 1], 0, 10, address)
    rows = [describe([2], torch.float32, [1], 2 * row, 10, address) for row in range(5)]
    call("InplaceIndexCopy", cache, 0, View(torch.tensor([3, 0])), View(torch.ones(2, 2)))
    call("InplaceIndexFillTensor", cache, 0, [-1], Scalar(1.0))
    for row in 0, 3, 4:
        call("Neg", rows[row], View(blank([2])))
    for row in 1, 2:
        assert_refused("Neg", [rows[row], blank([2])], "uninitialised", status=RUNTIME)
    for handle in cache, *rows:
        lib.aclDestroyTensor(handle)
    check(lib.aclrtFree(address))
