"""ACLNN's entry points against PyTorch. tests/test_entries.c has the plain elementwise ones, and
the null arguments of all."""

import importlib
import json
import math
import os
import re
from ctypes import byref, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
import torch
from entry_cases import CASES, Axes, Axis, Draw, Out, f32, f64, i32, i64, wide

from aclnn import (
    BUILD,
    DTYPES,
    FRACTAL_NZ,
    INNER_NULLPTR,
    INVALID,
    NCHW,
    NHWC,
    NULLPTR,
    RUNTIME,
    Mask,
    Refused,
    Scalar,
    Tensors,
    View,
    Views,
    blank,
    call,
    check,
    describe,
    launch,
    lib,
    prepare,
)

# cases_NAME.py has the cases and the REFUSALS of src/aclnn/families/NAME.def.
FAMILIES = {
    path.stem.removeprefix("cases_"): importlib.import_module(path.stem)
    for path in sorted(Path(__file__).parent.glob("cases_*.py"))
}
CALLS = int(os.environ.get("ENTRY_CALLS", 24))  # of each entry
CHECKED = os.environ.get("LANEWISE_CHECK") == "1"  # which holds for a whole process
HEADERS = "".join(map(Path.read_text, BUILD.glob("generated/include/aclnnop/*.h")))
each_entry = pytest.mark.parametrize("name", CASES)
f16 = torch.float16


@pytest.fixture(autouse=True)
def restart(monkeypatch):
    """Gives each test a device, and a way to start again with other settings."""

    def start(**settings):
        lib.aclFinalize()
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        check(lib.aclInit(None) or lib.aclrtSetDevice(0))

    start()
    return start


def drawn(name, count):
    """Calls that go through the entry's dtypes in turn."""
    make, dtypes = CASES[name]
    for seed in range(count):
        d = Draw(name, dtypes[seed % len(dtypes)], seed)
        yield d, list(make(d))


def on_device(argument, random=None):
    if isinstance(argument, Out) and argument.room is not None:
        return View(blank([argument.room], argument.dtype))
    if isinstance(argument, Tensors):
        return Views(on_device(member, random) for member in argument)
    if isinstance(argument, Out):
        fresh = argument.initial is None
        argument = blank(argument.expected.shape, argument.dtype) if fresh else argument.initial
    return View(argument, random) if isinstance(argument, torch.Tensor) else argument


def ulp(size, dtype):
    if not (dtype.is_floating_point or dtype.is_complex):
        return torch.zeros_like(size)
    info = torch.finfo(dtype)
    return size.clamp(info.tiny, info.max).log2().floor().exp2() * info.eps


def assert_agrees(got, out):
    expected = out.expected.detach().resolve_conj()
    got = got if out.room is None else got[: len(expected)]
    if not (got.is_floating_point() or got.is_complex()):
        assert torch.equal(wide(got), wide(expected.to(got.dtype)))
        return
    via = out.via or got.dtype
    if not via.is_floating_point and not via.is_complex:
        expected = expected.to(via)
    parts = lambda z: torch.view_as_real(z.to(torch.complex128))  # noqa: E731
    rounded = parts(expected.to(via).to(got.dtype))
    direct = parts(expected.to(got.dtype))
    got, exact = parts(got), parts(expected)
    terms = torch.as_tensor(out.terms, dtype=f64).nan_to_num()[..., None]
    size = torch.maximum(exact.abs(), terms)
    allowed = out.ulps * torch.maximum(ulp(size, out.dtype), ulp(size, via)) * (1 + 1e-6)
    right = (got == rounded) | (got == direct) | ((got - exact).abs() <= allowed)
    wrong = ~(right | (got.isnan() & exact.isnan()))
    assert not wrong.any(), f"{got[wrong][:4].tolist()}, not {exact[wrong][:4].tolist()}"


def assert_results(arguments, views):
    for argument, view in zip(arguments, views, strict=True):
        if isinstance(argument, Out):
            assert_agrees(view.read(), argument)
        elif isinstance(argument, Tensors):
            assert_results(argument, view)
        elif isinstance(view, View):
            assert view.is_untouched()


def assert_refused(name, arguments, *words, status=INVALID):
    """Returns the message."""
    views = [on_device(a) for a in arguments]
    with pytest.raises(Refused) as refusal:
        call(name, *views)
    message, given = str(refusal.value), refusal.value.status
    refusal.value.__traceback__ = None
    assert given == status, message
    assert all(word in message for word in ("aclnn" + name, *words)), message
    assert all(view.is_untouched() for view in views if isinstance(view, View | Views))


def parameters_of(name):
    """The type and name of each, from the entry's header."""
    declared = re.search(rf"aclnn{name}GetWorkspaceSize\(([^)]*)", HEADERS)[1]
    return re.findall(r"(\w+) \*?(\w+),", declared)[:-1]


def test_every_entry_of_these_families_has_a_case():
    folder = Path(__file__).parents[2] / "src/aclnn/families"
    families = ["activations", "reductions", "scans", "norms", *FAMILIES]
    rows = "".join((folder / f"{family}.def").read_text() for family in families)
    assert sorted(re.findall(r"LW_ENTRY\((\w+)", rows)) == sorted(CASES)


@each_entry
def test_results_are_pytorchs(name):
    for d, arguments in drawn(name, CALLS):
        views = [on_device(a, d) for a in arguments]
        call(name, *views)
        assert_results(arguments, views)


@each_entry
def test_an_output_may_be_an_input(name):
    for d, arguments in drawn(name, CALLS // 4):
        views = [on_device(a, d) for a in arguments]
        outs = [i for i, a in enumerate(arguments) if isinstance(a, Out)]
        pairs = [
            (i, o)
            for i, a in enumerate(arguments)
            for o in outs
            if isinstance(a, torch.Tensor)
            and all(a.stride())
            and arguments[o].initial is None
            and arguments[o].room is None
            and (a.shape, a.dtype) == (views[o].shape, views[o].dtype)
        ]
        if pairs:
            i, o = d.choice(pairs)
            views[o] = views[i]
            call(name, *views)
            assert_results([arguments[k] for k in outs], [views[k] for k in outs])


@each_entry
def test_a_repeatable_executor_follows_its_tensors(name):
    for d, arguments in drawn(name, 3):
        views = [on_device(a, d) for a in arguments]
        kinds = zip(views, parameters_of(name), strict=True)
        tensors = [view for view, (kind, _) in kinds if kind.startswith("aclTensor")]
        executor = prepare(name, *views)
        check(lib.aclSetAclOpExecutorRepeatable(executor))
        for _ in range(2):
            launch(name, executor)
            assert_results(arguments, views)
            for index, view in enumerate(tensors):
                if view:
                    view.move(executor, index)
        check(lib.aclDestroyAclOpExecutor(executor))


@each_entry
def test_no_other_dtype_is_taken(name):
    d, arguments = next(drawn(name, 1))

    def retyped(a, dtype):
        if isinstance(a, Tensors):
            return Tensors(retyped(member, dtype) for member in a)
        if isinstance(a, Out) and a.dtype == d.dtype:
            return blank(a.expected.shape, dtype)
        if isinstance(a, torch.Tensor) and a.dtype == d.dtype:
            return blank(a.shape, dtype)
        return dtype if a is d.dtype else a

    for dtype in DTYPES.keys() - CASES[name][1]:
        assert_refused(name, [retyped(a, dtype) for a in arguments], "has dtype")


@each_entry
def test_a_wrong_shape_or_axis_is_named(name):
    names = [parameter for _, parameter in parameters_of(name)]
    any_shape = ["Arange", "Range", "SearchSorteds"]
    always_late = ["Cdist", "DiagFlat", "LogSpace"]
    for _, arguments in drawn(name, 5):
        x = next(a for a in arguments if isinstance(a, torch.Tensor | Out | Tensors))
        x = x[0] if isinstance(x, Tensors) else x
        if isinstance(x, Out):
            x = x.expected if x.initial is None else x.initial
        rank = max(x.dim(), 1)
        for i, a in enumerate(arguments):
            wrong, status = [], INVALID
            if isinstance(a, Out) and a.initial is None and x.numel() and name not in any_shape:
                wrong = [blank([*a.expected.shape, 2], a.dtype)] * bool(a.expected.numel())
                late = name in always_late or ("Std" in name and not arguments[1])
                status = INNER_NULLPTR if late else INVALID
            elif isinstance(a, Axis):
                wrong = [rank, -rank - 1, 1 << 32]
            elif isinstance(a, Axes):
                wrong = [[rank], [0, -rank - 1], [0, 0], [-1, rank - 1]]
            elif isinstance(a, Scalar) and isinstance(a.value, Axis):
                wrong = [Scalar(rank, i32), Scalar(1 << 32, i64), Scalar(0.0)]
            for value in wrong:
                changed = [*arguments[:i], value, *arguments[i + 1 :]]
                assert_refused(name, changed, names[i], status=status)


@pytest.mark.parametrize("name", ["DiagFlat", "Linspace", "LogSpace", "Range"])
def test_a_null_argument_of_these_is_found_late(name):
    _, arguments = next(drawn(name, 1))
    assert_refused(name, [None, *arguments[1:]], "is NULL", status=INNER_NULLPTR)


def ones(*shape, dtype=f32):
    return torch.ones(shape, dtype=dtype)


def result_of(name, *arguments):
    """The last argument, after the call."""
    views = [on_device(a) for a in arguments]
    call(name, *views)
    return views[-1].read()


def test_a_scalars_place_goes_to_the_first_element():
    sequence, out = torch.tensor([1.0, 3.0, 6.0]), torch.full((2, 2), 9)
    found = result_of("SearchSorteds", sequence, Scalar(4.0), False, False, None, out)
    assert found.tolist() == [[2, 9], [9, 9]]


X, ONE = ones(2, 3), Scalar(1.0)
ROWS, ROW, NOTHING, HALVES = ones(2, 1), ones(3), ones(2, 0), ones(2, 3, dtype=f16)
INDICES, CUBE, IMAGE, ON = ones(2, dtype=i64), ones(2, 4, 3), ones(1, 2, 2, 2), Mask([1, 1, 1])
STATS = ones(2, 2), ones(2, 2)
# fmt: off
REFUSALS = [
    ("Amax", [NOTHING, [1], False, ones(2)], "self", "axis 1"),
    ("Amin", [NOTHING, [], False, ones()], "self", "axis 1"),
    ("Max", [NOTHING, ones()], "self", "axis 1"),
    ("ArgMax", [NOTHING, -1, False, INDICES], "self", "axis 1"),
    ("MinDim", [NOTHING, 1, False, ones(2), INDICES], "self", "axis 1"),
    ("AminmaxAll", [NOTHING, ones(), ones()], "self", "axis 1"),
    ("GlobalMaxPool", [ones(1, 1, 0, 2), ones(1, 1, 1, 1)], "self", "axis 2"),
    ("Norm", [NOTHING, Scalar(-math.inf), [1], False, ones(2)], "self", "axis 1"),
    ("Aminmax", [ones(2, 2, 0), [0, 1], False, ones(0), ones(0)], "self", "not empty"),
    ("Amax", [ROW, [0], False, ones(1)], "out has shape [1]"),
    ("Std", [ROW, [0], 1, False, ones(1)], "out has shape [1]"),
    ("KlDiv", [ones(1), ones(1), 0, False, ones()], "out has shape []"),
    ("Equal", [X, X, ones(dtype=torch.bool)], "out has shape []"),
    ("ReduceSum", [X, [1], False, f16, ones(2)], "dtype is FLOAT16", "the dtype of out"),
    ("ReduceSum", [NOTHING, [1], False, torch.complex64, ones(2, dtype=torch.complex64)], "empty"),
    ("ReduceNansum", [X, [1], False, i64, INDICES], "out has dtype INT64"),
    ("Cumsum", [X, 1, -1, X], "dtype is"),
    ("Mean", [X, [1], False, i64, INDICES], "dtype is INT64"),
    ("Mean", [X, [1], False, f32, INDICES], "out has dtype INT64"),
    ("MaxDim", [X, 1, False, ones(2), ones(2)], "indices has dtype FLOAT"),
    ("Aminmax", [X, [1], False, ones(2), ones(2, dtype=f16)], "maxOut has dtype FLOAT16"),
    ("Cummax", [ones(), 0, ones(), ones(dtype=i64)], "self has rank 0"),
    ("Softmax", [ones(*[1] * 9), 0, ones(*[1] * 9)], "self has rank 9"),
    ("BatchNormStats", [ROW, 1e-5, ROW, ROW], "input has rank 1"),
    ("BatchNormStats", [NOTHING, 1e-5, ones(0), ones(0)], "channel"),
    ("GlobalAveragePool", [CUBE, ones(2, 4, 1)], "self has rank 3"),
    ("GlobalAveragePool", [ones(1, 1, 2, 2), ones(1)], "out has rank 1"),
    ("KlDiv", [X, X, 4, False, ones()], "reduction is 4"),
    ("KlDiv", [X, ones(2), 1, False, ones()], "target has shape [2]"),
    ("GroupedBiasAddGrad", [X, None, X], "gradY has rank 2"),
    ("GroupedBiasAddGrad", [X, ones(2049, dtype=i32), ones(2049, 3)], "at most 2048"),
    ("GroupedBiasAddGradV2", [X, INDICES, 2, X], "groupIdxType is 2"),
    ("LeakyReluBackward", [X, X, Scalar(-1.0), True, X], "negativeSlope"),
    ("LeakyRelu", [X, Scalar(1j, torch.complex64), X], "negativeSlope has dtype"),
    ("EluBackward", [X, Scalar(-1.0), ONE, ONE, True, X, X], "alpha"),
    ("Celu", [X, Scalar(1e-60, f64), X], "alpha is 0"),
    ("GeluV2", [X, 2, X], "approximate is 2"),
    ("GeluBackwardV2", [X, X, b"erf", X], 'approximate is "erf"'),
    ("GeGlu", [X, 0, -1, ones(1, 3), ones(1, 3)], "approximate is -1"),
    ("SwiGlu", [X, 1, ROWS], "even length along dim 1"),
    ("SwiGlu", [ones(), 0, ones()], "even length"),
    ("SoftmaxBackward", [X, ROW, 1, X], "output has shape [3]"),
    ("LogSoftmaxBackward", [X, HALVES, 1, X], "output has dtype FLOAT16"),
    ("LayerNorm", [X, [], None, None, 1e-5, X, None, None], "normalizedShape is []"),
    ("LayerNorm", [X, [2], None, None, 1e-5, X, None, None], "normalizedShape is [2]"),
    ("LayerNorm", [X, [1, 2, 3], None, None, 1e-5, X, None, None], "normalizedShape"),
    ("LayerNorm", [X, [3], ones(1, 3), None, 1e-5, X, None, None], "weightOptional has shape"),
    ("LayerNorm", [X, [3], None, HALVES[0], 1e-5, X, None, None], "biasOptional has dtype"),
    ("LayerNorm", [HALVES, [3], ROW, HALVES[0], 1e-5, X, None, None], "biasOptional has dtype"),
    ("LayerNormBackward", [X, X, [3], ROW, ROWS, None, None, ON, X, ROW, ROW], "mean has shape"),
    ("LayerNormBackward", [X, X, [3], ROWS, ROWS, None, None, Mask([1]), X, X, X], "outputMask"),
    ("RmsNorm", [X, ones(2), 1e-6, X, ROWS], "gamma has shape [2]"),
    ("RmsNorm", [X, ones(), 1e-6, X, X], "gamma has shape []"),
    ("RmsNorm", [HALVES, ROW, 1e-6, HALVES, ROWS.half()], "rstdOut has dtype FLOAT16"),
    ("RmsNormGrad", [ROW, ROW, ones(1), ROW, ROW, ROW], "dy has rank 1"),
    ("AddRmsNorm", [X, ROW, ROW, 1e-6, X, ROWS, X], "x2 has shape [3]"),
    ("GroupNorm", [CUBE, None, None, 1, 4, 3, 2, 1e-5, CUBE, *STATS], "N is 1"),
    ("GroupNorm", [CUBE, None, None, 2, 2, 3, 2, 1e-5, CUBE, *STATS], "C is 2"),
    ("GroupNorm", [CUBE, None, None, 2, 4, 4, 2, 1e-5, CUBE, *STATS], "HxW is 4"),
    ("GroupNorm", [CUBE, None, None, 2, 4, 3, 3, 1e-5, CUBE, *STATS], "group is 3"),
    ("GroupNorm", [CUBE, None, None, 2, 4, 3, 0, 1e-5, CUBE, *STATS], "group is 0"),
    ("GroupNorm", [CUBE, None, None, 2, 4, 3, 2, 0.0, CUBE, *STATS], "eps is 0"),
    ("GroupNorm", [CUBE, None, ROW, 2, 4, 3, 2, 1e-5, CUBE, *STATS], "beta has shape [3]"),
    *(refusal for family in FAMILIES.values() for refusal in family.REFUSALS),
]
MISSING = [
    ("LayerNormBackward", [X, X, [3], ROWS, ROWS, None, None, ON, X, None, ROW], "gradWeightOut"),
    ("AddRmsNorm", [X, X, ones(1, 3), 1e-6, X, None, X], "rstdOut"),
    ("AddRmsNorm", [HALVES, HALVES, HALVES[0], 1e-6, HALVES, None, None], "rstdOut"),
    ("AddRmsNorm", [X, X, ROW, 1e-6, X, ROWS, None], "xOut"),
]
# fmt: on


@pytest.mark.parametrize("row", REFUSALS, ids=lambda row: row[0])
def test_each_refusal_explains_itself(row):
    assert_refused(*row)


@pytest.mark.parametrize("row", MISSING, ids=lambda row: row[0])
def test_an_output_that_is_optional_at_times_is_named_when_needed(row):
    assert_refused(*row, "is NULL", status=NULLPTR)


def test_formats():
    blocked = [View(X, format=FRACTAL_NZ) for _ in range(2)]
    assert_refused("Softmax", [blocked[0], 1, blocked[1]], "self has the blocked format")
    pool = lambda a, b: [View(IMAGE, format=a), View(blank([1, 2, 1, 1]), format=b)]  # noqa: E731
    assert_refused("GlobalAveragePool", pool(NHWC, NHWC), "self has format NHWC")
    assert_refused("GlobalAveragePool", pool(NCHW, NHWC), "out has format NHWC")
    assert result_of("GlobalAveragePool", *pool(NCHW, NCHW)).flatten().tolist() == [1, 1]
    arguments = [CUBE, None, None, 2, 4, 3, 2, 1e-5, View(CUBE, format=NCHW), *STATS]
    assert_refused("GroupNorm", arguments, "out has format NCHW")


def test_loose_and_late_checks_let_some_shapes_differ():
    assert result_of("ReduceSum", X, [], False, f32, blank([1])).tolist() == [6]
    assert result_of("ReduceSum", X, [], True, f32, blank([])).tolist() == 6
    assert result_of("Std", X, None, 0, False, blank([1, 1])).tolist() == [[0]]
    assert result_of("ProdDim", NOTHING, 0, False, f32, blank([3])).tolist() == [1, 1, 1]
    assert result_of("ArgMax", NOTHING, 0, False, blank([0, 5], i32)).shape == (0, 5)


def test_indices_of_long_rows_need_64_bits():
    cell = View(ones(1))
    long = describe([(1 << 31) + 1], f32, [0], 0, 1, cell.memory.address)
    assert_refused("ArgMax", [long, 0, False, ones(dtype=i32)], "out has dtype INT32")
    lib.aclDestroyTensor(long)


@pytest.mark.parametrize(
    "name, least", [("Gather", -3), ("GatherV2", 0), ("IndexSelect", -1), ("Embedding", 0)]
)
def test_an_index_out_of_range_is_named(name, least):
    x, axis = (ones(3, 1), []) if name == "Embedding" else (ROW, [0])
    for wrong in 3, least - 1, (1 << 32) + 1:
        with pytest.raises(Refused, match=f"an index is {wrong}; accepted: {least} to 2"):
            result_of(name, x, *axis, torch.tensor([0, wrong, 2]), x)


def test_an_index_of_rank_0_may_keep_its_axis():
    x = torch.arange(6.0).reshape(2, 3)
    for name in "GatherV2", "IndexSelect":
        for shape in [2], [2, 1]:
            assert result_of(name, x, 1, torch.tensor(2), blank(shape)).flatten().tolist() == [2, 5]


def test_upsampling_finds_its_axes_by_the_format():
    x, out = torch.randn(2, 3, 4, 5), View(blank([2, 6, 8, 5]), format=NHWC)
    got = result_of("UpsampleNearest2d", View(x, format=NHWC), [6, 8], out)
    assert torch.equal(got, x.repeat_interleave(2, 1).repeat_interleave(2, 2))


def test_a_mean_of_i64_is_exact_where_the_sum_wraps():
    top = (1 << 63) - 1
    rows = [[top, top, top - 2], [-top, -top, 2 - top], [top, top, -7], [-1, -1, 0]]
    expected = [abs(sum(row)) // 3 * (1 if sum(row) > 0 else -1) for row in rows]
    got = result_of("MeanV2", torch.tensor(rows), [1], False, False, blank([4], i64))
    assert got.tolist() == expected


def test_a_scalar_takes_the_dtype_of_fewer_than_ten_test_elements():
    for count, found in (9, True), (10, False):
        tenths = torch.full([count], 0.1, dtype=f16)
        out = blank([], torch.bool)
        assert result_of("IsInScalarTensor", Scalar(0.1), tenths, False, False, out) == found


def test_a_target_of_zero_adds_nothing_to_a_divergence():
    x, target = torch.tensor([-math.inf, 0]), torch.tensor([0.0, 1])
    assert result_of("KlDiv", x, target, 2, False, blank([])) == 0


@pytest.mark.parametrize(
    "chip, name, dtype",
    [
        ("Ascend950PR_9599", "ReduceNansum", i32),
        ("Ascend910B1", "MaxDim", i32),
        ("Ascend910B1", "ArgMax", torch.uint16),
        ("Ascend910B1", "BatchNormStats", torch.bfloat16),
        ("Ascend910B1", "ThresholdBackward", i64),
        ("Ascend910B1", "Ger", torch.bfloat16),
        ("Ascend910A", "RmsNorm", torch.bfloat16),
    ],
)
def test_chips_refuse_more(chip, name, dtype, restart):
    restart(LANEWISE_SOC=chip)
    assert_refused(name, CASES[name][0](Draw(name, dtype, 0)), chip)


def test_the_910b_converts_no_output_of_std_mean(restart):
    restart(LANEWISE_SOC="Ascend910B1")
    arguments = [X, [1], 1, False, ones(2), ones(2, dtype=f16)]
    assert_refused("StdMeanCorrection", arguments, "meanOut has dtype FLOAT16")


def test_the_910b_has_few_rotations(restart):
    restart(LANEWISE_SOC="Ascend910B1")
    for length, mode in (8, 2), (896, 0):
        x = ones(1, 1, 1, length)
        assert_refused("RotaryPositionEmbedding", [x, x, x, mode, x], "Ascend910B1")


def test_outputs_that_share_memory_are_refused():
    x, out, statistic = View(CUBE), View(blank(CUBE.shape)), View(blank([2, 2]))
    arguments = [x, None, None, 2, 4, 3, 2, 1e-5, out, statistic, statistic]
    assert_refused("GroupNorm", arguments, "share memory")


def test_group_norm_as_llama_cpp_calls_it():
    """Each statistic has a byte for each element."""
    x = torch.randn(2, 64, 3, 3)
    out, pool = View(blank(x.shape), format=NCHW), View(blank([32]))
    addresses = [c_void_p(pool.memory.address.value + offset) for offset in (0, 64)]
    statistics = [describe([2, 32], f32, [32, 1], 0, 64, address) for address in addresses]
    call("GroupNorm", View(x, format=NCHW), None, None, 2, 64, 9, 32, 1e-6, out, *statistics)
    assert_agrees(out.read(), Out(torch.group_norm(x.double(), 32, eps=1e-6), f32, 4, 1))
    assert pool.is_untouched()
    for handle in statistics:
        lib.aclDestroyTensor(handle)


@pytest.mark.parametrize("garbage", [0, 5, 0x7FFC12345678 // 4, 1 << 61])
def test_add_rms_norm_as_llama_cpp_calls_it(garbage):
    """The first stride of rstdOut is anything. Check mode reports one that leaves the block."""
    x = torch.randn(2, 3, 4, 8)
    y, total, cache = View(blank(x.shape)), View(blank(x.shape)), View(blank([24]))
    rstd = describe([2, 3, 4, 1], f32, [garbage, 4, 1, 1], 0, garbage + 12, cache.memory.address)
    arguments = [View(x), View(x), View(ones(8)), 1e-6, y, rstd, total]
    if CHECKED and 1 << 20 < garbage < 1 << 57:
        assert_refused("AddRmsNorm", arguments, "rstdOut", "outside", status=RUNTIME)
    else:
        call("AddRmsNorm", *arguments)
        assert_agrees(y.read(), Out(torch.rms_norm(2 * x.double(), [8], eps=1e-6), f32, 4))
        assert torch.equal(total.read(), 2 * x)
    assert cache.is_untouched()
    lib.aclDestroyTensor(rstd)


@pytest.mark.skipif(not CHECKED, reason="the test python_checked runs it")
def test_check_mode_watches_every_output():
    short = View(blank([1], i64))
    indices = describe([2], i64, [1], 0, 2, short.memory.address)
    assert_refused("MaxDim", [X, 1, False, ones(2), indices], "indices writes", status=RUNTIME)
    lib.aclDestroyTensor(indices)


@pytest.mark.skipif(not CHECKED, reason="the test python_checked runs it")
def test_check_mode_watches_only_the_rows_that_are_gathered():
    address = c_void_p()
    check(lib.aclrtMalloc(byref(address), c_uint64(24), 2))
    check(lib.aclrtMemset(address, c_uint64(12), 0, c_uint64(12)))
    table = describe([2, 3], f32, [3, 1], 0, 6, address)
    assert not result_of("GatherV2", table, 0, torch.tensor([0, 0]), X).any()
    assert_refused("GatherV2", [table, 0, INDICES, X], "self reads uninit", status=RUNTIME)
    lib.aclDestroyTensor(table)
    check(lib.aclrtFree(address))


def test_the_trace_and_the_dump_have_every_output(restart, tmp_path):
    restart(LANEWISE_TRACE=tmp_path / "trace.json", LANEWISE_DUMP=tmp_path)
    x = torch.tensor([[1.0, 5, 3], [-2, 2, 6]])
    result_of("VarMean", x, [-1], 1, False, blank([2]), blank([2]))
    result_of("CumsumV2", x, 1, True, True, blank([2, 3]))
    first, second = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [t["name"] for t in first["args"]["inputs"]] == ["self", "dim", "correction", "keepdim"]
    assert [t["name"] for t in first["args"]["outputs"]] == ["varOut", "meanOut"]
    assert [t["shape"] for t in second["args"]["outputs"]] == [[2, 3]]
    dumped = {p.stem.split("_", 2)[2]: np.load(p).tolist() for p in tmp_path.glob("*.npy")}
    assert dumped["aclnnVarMean_input0_self"] == x.tolist()
    assert dumped["aclnnVarMean_input1_dim"] == -1
    assert dumped["aclnnVarMean_output0_varOut"] == [4, 16]
    assert dumped["aclnnVarMean_output1_meanOut"] == [3, 2]
    assert dumped["aclnnCumsumV2_output0_out"] == [[8, 3, 0], [8, 6, 0]]
