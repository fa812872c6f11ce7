"""Reads by arrays of indices under fuse, against the plain function. Each step is exact."""

import lanewise as lw
import numpy as np
import pytest
import torch
import torch.nn.functional as F

rng = np.random.default_rng(0)
ROWS, COLUMNS = 150, 130
INDEX = rng.integers(-COLUMNS, COLUMNS, (ROWS, COLUMNS))

NUMPY = {
    "rows": lambda x, i: x[i[0]],
    "elements": lambda x, i: x[1][i],
    "two indices": lambda x, i: x[i, i[::-1]],
    "two that broadcast": lambda x, i: x[i[:, :1], i[0]],
    "computed indices": lambda x, i: x[0][(i >> 1) ^ 3],
    "a computed source": lambda x, i: (x + x)[i[0]],
    "twice over": lambda x, i: x[i[0]][i[1]],
    "a source with gaps": lambda x, i: x[:, ::2][i[0]],
    "take": lambda x, i: np.take(x, i),
    "take along columns": lambda x, i: x.take(i[:2], axis=-1),
    "clipped": lambda x, i: np.take(x[0, :9], i, mode="clip"),
    "wrapped": lambda x, i: np.take(x[:9], i[0], 0, mode="wrap"),
    "along rows": lambda x, i: np.take_along_axis(x, i, 1),
    "along columns, broadcast": lambda x, i: np.take_along_axis(x, i[:, :1], axis=0),
}
TORCH = {
    **{name: NUMPY[name] for name in ("rows", "elements", "computed indices", "twice over")},
    "two indices": lambda x, i: x[i, i >> 1],
    "index_select": lambda x, i: torch.index_select(x, -1, i[0] & 127),
    "index_select, transposed": lambda x, i: x.T.index_select(0, index=i[0] & 127),
    "gather": lambda x, i: x.gather(1, i.long() & 127),
    "gather from a part": lambda x, i: torch.gather(x, 0, i[:, :70].long() & 127),
    "embedding": lambda x, i: F.embedding(i[:2] & 127, x, padding_idx=0),
}


def values(dtype):
    return (rng.standard_normal((ROWS, COLUMNS)) * 9).astype(dtype)


def assert_same(got, expected):
    assert type(got) is type(expected)
    got, expected = np.asarray(got), np.asarray(expected)
    np.testing.assert_array_equal(got, expected, strict=True)
    assert got.strides == expected.strides


def assert_is_fused(f, *arguments):
    report = lw.explain(f, *arguments)
    assert_same(report.result, f(*arguments))
    assert not report.fallbacks, report
    return report


@pytest.mark.parametrize("name", NUMPY)
def test_numpys_gathers_are_steps(name):
    for dtype, index in ("f4", "i8"), ("c16", "i2"), ("i1", "i4"), ("?", "i8"):
        assert_is_fused(NUMPY[name], values(dtype), INDEX.astype(index))


@pytest.mark.parametrize("name", TORCH)
def test_pytorchs_gathers_are_steps(name):
    for dtype, index in ("f4", "i8"), ("i2", "i4"):
        assert_is_fused(TORCH[name], *map(torch.from_numpy, (values(dtype), INDEX.astype(index))))


def test_steps_before_and_after_share_the_pass():
    def f(x, i):
        return (x[i + 1] - x[i]).max(-1) * 2

    assert len(assert_is_fused(f, values("f8"), INDEX[0]).passes) == 1


@pytest.mark.parametrize(
    "f",
    [
        lambda x, i: x[:, i[0]],
        lambda x, i: x.T[i[0]],
        lambda x, i: x[0][i.T],
        lambda x, i: x[i, 2],
        lambda x, i: x[i[0], None],
        lambda x, i: x[i[:, 0] > 0],
        lambda x, i: x[i[0, :3]],
        lambda x, i: x[:, ::-1][i, i],
        lambda x, i: x[abs(i[0]).astype(np.uint64)],
        lambda x, i: np.take(x, i > 0),
        lambda x, i: np.take(x, i, out=x * 0),
        lambda x, i: np.take_along_axis(x, i.ravel(), None),
    ],
)
def test_any_other_gather_is_numpys(f):
    x = values("f4")
    assert_same(lw.fuse(f)(x, INDEX), f(x, INDEX))


@pytest.mark.parametrize("wrong", [ROWS * COLUMNS, -ROWS * COLUMNS - 1, 2**32 + 1, -(2**63)])
@pytest.mark.parametrize("as_library", [np.asarray, torch.from_numpy])
def test_an_index_out_of_range_raises_on_its_own_line(wrong, as_library):
    def error_of(read, x, i):
        try:
            read(x, i)  # and nothing needs the result
        except (IndexError, RuntimeError) as error:
            return repr(error)

    index = abs(INDEX) // 2
    index[0, 77] = wrong
    x, index = as_library(values("f4")), as_library(index)
    reads = [NUMPY["rows"], lambda x, i: x[i * 0, i]]
    if as_library is np.asarray:
        reads += NUMPY["take"], NUMPY["along rows"]
    else:
        reads += lambda x, i: x.gather(1, i), lambda x, i: x.index_select(0, i[0])
    for read in reads:
        assert lw.fuse(error_of)(read, x, index) == error_of(read, x, index) is not None


def test_pytorch_counts_from_the_end_only_in_a_key():
    x, index = torch.from_numpy(values("f4")), torch.from_numpy(INDEX)
    for read in lambda x, i: x.gather(1, i), lambda x, i: x.index_select(0, i[0]):
        with pytest.raises((IndexError, RuntimeError)):
            lw.fuse(read)(x, index)


def test_a_gather_reads_its_arrays_as_they_were():
    def f(x, i):
        y = x[i]
        i[:] = i[::-1]
        x[...] = x[i] + 1
        x += np.take(x, i, 0)
        return y

    x, index = values("i8"), rng.permutation(ROWS)
    plain = x.copy(), index.copy()
    assert_same(lw.fuse(f)(x, index), f(*plain))
    assert_same(x, plain[0])


@pytest.mark.parametrize("source_has_gradient", [False, True])
def test_gradients_pass_a_gather_or_go_through_pytorchs(source_has_gradient):
    def f(x, w, i):
        with torch.no_grad():
            frozen = w[i]
        return ((x[i] + frozen) * w[:COLUMNS]).sum()

    def gradients(g):
        leaves = [t for t in (x, w) if t.requires_grad]
        return torch.autograd.grad(g(x, w, torch.from_numpy(INDEX[0])), leaves)

    x = torch.from_numpy(values("i4")).double().requires_grad_(source_has_gradient)
    w = torch.from_numpy(values("i4")).double().requires_grad_()
    for got, expected in zip(gradients(lw.fuse(f)), gradients(f), strict=True):
        assert torch.equal(got, expected)


def test_under_a_transform_pytorch_gathers():
    x, index = torch.from_numpy(values("f4")), torch.from_numpy(INDEX[0] & 127)
    f = lw.fuse(lambda x: x[index].index_select(1, index))
    assert torch.equal(torch.vmap(f)(x[None])[0], x[index][:, index])
