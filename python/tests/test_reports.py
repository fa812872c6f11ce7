"""The log, the trace and the dump of a C program, tests/reported.c, and of Python's calls."""

import json
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(os.environ["LANEWISE_BUILD"], "tests/reported")
ON_A_GPU = {"LD_LIBRARY_PATH": os.environ.get("CUDA_DOUBLES", ""), "ASCEND_RT_VISIBLE_DEVICES": "1"}
MODES = [{}, {"LANEWISE_CHECK": "1"}, *([ON_A_GPU] if ON_A_GPU["LD_LIBRARY_PATH"] else [])]


def run(folder, largest_file=resource.RLIM_INFINITY, **settings):
    """It fails if a result is wrong."""
    environment = (
        os.environ | {"HOME": str(folder)} | {name: str(value) for name, value in settings.items()}
    )
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))  # noqa: E731
    return subprocess.run(
        [PROGRAM],
        env=environment,
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
        preexec_fn=limit,
    )


def test_nothing_is_printed_or_written_unasked(tmp_path):
    done = run(tmp_path)
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("", "", [])


def test_the_log_has_both_phases(tmp_path):
    log = run(
        tmp_path, ASCEND_GLOBAL_LOG_LEVEL=1, ASCEND_LOG_PRINT_TO_STDOUT=1, LANEWISE_ISA="scalar"
    ).stdout
    for words in [
        "aclnnSinGetWorkspaceSize: self is INT8 [2, 3], strides [1, 2], offset 0",
        "aclnnAddGetWorkspaceSize: alpha is the DOUBLE 2.5",
        "plan 1 covers 6 elements",
        "= Sin(v2), from FLOAT to BF16",
        "aclnnSin: phase two",
        "the default stream of device 0",
        "aclnnInplaceNeg: plan 1 ran with scalar kernels, straight",
    ]:
        assert words in log


@pytest.mark.parametrize(
    "level, expected",
    [
        ("0", "DEBUG ERROR INFO WARNING"),
        (" 2\r", "ERROR WARNING"),
        ("3", "ERROR"),
        ("loud", "ERROR"),
        ("-1", "ERROR"),
        ("4", ""),
    ],
)
def test_log_levels(tmp_path, level, expected):
    log = run(tmp_path, ASCEND_GLOBAL_LOG_LEVEL=level, ASCEND_LOG_PRINT_TO_STDOUT=1).stdout
    assert sorted({line[1:].partition("]")[0] for line in log.splitlines()}) == expected.split()
    assert ("selfRef has format NCHW, not ND" in log) == ("WARNING" in expected)


def test_a_log_that_is_not_printed_is_filed(tmp_path):
    assert run(tmp_path, ASCEND_GLOBAL_LOG_LEVEL=3).stdout == ""
    (log,) = tmp_path.glob("ascend/log/lanewise-*.log")
    assert "aclnnAtanGradGetWorkspaceSize" in log.read_text()


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_the_dump_loads_in_numpy(tmp_path, mode):
    run(tmp_path, LANEWISE_DUMP=" my dumps/%s $x ", **mode)
    dump = {
        path.stem.partition("_")[2]: np.load(path)
        for path in (tmp_path / "my dumps/%s $x").iterdir()
    }
    turned = np.arange(6).reshape(3, 2).T
    expected = {
        "000001_aclnnSin_input0_self": turned.astype("i1"),
        "000001_aclnnSin_output0_out.bf16": (
            (np.sin(turned).astype("f4").view("u4") + 0x8000) & 0xFFFF0000
        ).view("f4"),
        "000002_aclnnAdd_input0_self": np.float32([[0, 1, 2], [3, 4, 5]]),
        "000002_aclnnAdd_input1_other": np.float16([[0, 1, 2], [0, 1, 2]]),
        "000002_aclnnAdd_input2_alpha": np.array(2.5),
        "000002_aclnnAdd_output0_out": np.float32([[0, 3.5, 7], [3, 6.5, 10]]),
        "000004_aclnnInplaceSin_output0_selfRef": np.empty((0, 2), "f4"),
    }
    for i, dtype in enumerate("? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f4 f8 c8 c16".split()):
        name = f"{i + 5:06}_aclnnInplaceCopy_output0_selfRef{'.bf16' * (i == 10)}"
        expected[name] = (turned * (1 - 1j) if "c" in dtype else turned).astype(dtype)
    for name, array in expected.items():
        np.testing.assert_array_equal(dump[name], array, strict=True)
    np.testing.assert_array_equal(
        dump["000003_aclnnInplaceNeg_output0_selfRef"],
        -dump["000003_aclnnInplaceNeg_input0_selfRef"],
    )


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_the_trace_is_chromes(tmp_path, mode):
    (tmp_path / "trace.json").write_text("an older and longer trace" * 10000)
    run(tmp_path, LANEWISE_TRACE="trace.json", **mode)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events[:3]] == [
        "aclnnSin",
        "aclnnAdd",
        "aclnnInplaceNeg",
    ] and len(events) == 19
    assert all(
        a["ph"] == "X" and a["ts"] + a["dur"] <= b["ts"]
        for a, b in zip(events, events[1:], strict=False)
    )
    assert events[0]["args"]["inputs"] == [{"name": "self", "dtype": "INT8", "shape": [2, 3]}]
    large = events[2]
    assert large["args"]["GB/s"] == pytest.approx(2**23 / large["dur"] / 1000, abs=0.002)
    assert large["args"].get("threads") == (None if mode is ON_A_GPU else 1)


def test_pythons_calls_are_traced_with_their_threads_and_any_name(tmp_path, python):
    python(
        """
        import os, numpy as np, lanewise as lw
        def f(x): return lw.sin(x) * x
        f.__name__ = '../"é\\\\%n'
        lw.fuse(f)(np.ones(5 * 10**6))
        if not os.fork():
            lw.cos(1.0)
            os._exit(0)
        os.wait()
        lw.exp(1.0)
    """,
        LANEWISE_TRACE=str(tmp_path / "t.json"),
        LANEWISE_DUMP=str(tmp_path / "d"),
        LANEWISE_THREADS="3",
    )
    parent, child = (
        json.loads(path.read_text())["traceEvents"] for path in sorted(tmp_path.glob("t.json*"))
    )
    assert [event["name"] for event in parent + child] == [
        "..______n",
        "lanewise.exp",
        "lanewise.cos",
    ]
    assert (parent[0]["args"]["threads"], parent[0]["args"]["steps"]) == (3, "Sin Mul")
    assert len(list((tmp_path / "d").iterdir())) == 6


@pytest.mark.parametrize("variable", ["LANEWISE_TRACE", "LANEWISE_DUMP", "ASCEND_PROCESS_LOG_PATH"])
def test_an_unwritable_path_gives_one_message(tmp_path, variable):
    (tmp_path / "file").touch()
    level = 1 if "LOG" in variable else 4
    complaint = run(tmp_path, ASCEND_GLOBAL_LOG_LEVEL=level, **{variable: "file/below"}).stderr
    assert complaint.startswith("lanewise: ") and complaint.count("\n") == 1
    assert "file/below" in complaint and "Not a directory" in complaint


def test_a_full_disk_leaves_whole_files(tmp_path):
    assert "No space left" in run(tmp_path, LANEWISE_TRACE="/dev/full").stderr
    complaints = run(tmp_path, 2000, LANEWISE_TRACE="trace.json", LANEWISE_DUMP="dump").stderr
    assert (
        "tracing stops" in complaints
        and "dumping stops" in complaints
        and complaints.count("\n") == 2
    )
    assert 2 < len(json.loads((tmp_path / "trace.json").read_text())["traceEvents"]) < 19
    assert len([np.load(path) for path in (tmp_path / "dump").iterdir()]) == 6
