"""The thread limits and bindings that a program sets for OpenMP, PyTorch and threadpoolctl."""

import json
import os
import textwrap

import pytest

CPUS = os.sched_getaffinity(0)
UNSET = {"LANEWISE_THREADS": "", "OMP_NUM_THREADS": ""}
PRINT_THREADS = "import lanewise; print(lanewise.get_num_threads())"


def test_omp_num_threads_is_the_default(python):
    assert python(PRINT_THREADS, **UNSET | {"OMP_NUM_THREADS": "5,2"}).stdout == "5\n"


@pytest.mark.skipif(len(CPUS) < 2, reason="binding changes nothing on one CPU")
@pytest.mark.parametrize("binding", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}], ids=str)
def test_pytorchs_binding_of_the_main_thread_is_not_inherited(python, binding):
    unbound = int(python(PRINT_THREADS, **UNSET).stdout)
    python(
        f"""
        import os, pathlib, threading, time, numpy as np, torch, lanewise
        assert len(os.sched_getaffinity(0)) == 1
        assert lanewise.get_num_threads() == {unbound}

        lanewise.set_num_threads(2)
        caller = threading.Thread(target=lanewise.sin, args=(np.ones(10**7),))
        caller.start()
        caller.join()

        def workers():
            tasks = pathlib.Path("/proc/self/task").iterdir()
            others = [task for task in tasks if int(task.name) != caller.native_id]
            return [int(task.name) for task in others if "lanewise" in (task / "comm").read_text()]

        while not workers():  # each names itself when it first runs
            time.sleep(0.01)
        assert [os.sched_getaffinity(worker) for worker in workers()] == [{CPUS}]
        assert len(os.sched_getaffinity(0)) == 1
    """,
        **UNSET | binding,
    )


def threads_of_calls(python, tmp_path, script):
    """The script's `work(x)` is a call that is worth all the threads."""
    trace = tmp_path / "trace.json"
    python(
        "import numpy as np, lanewise\n"
        "def work(x): lanewise.lgamma(x)\n"
        "array = np.linspace(1, 9, 10**7)\n" + textwrap.dedent(script),
        LANEWISE_THREADS="2",
        OMP_NUM_THREADS="2",
        LANEWISE_TRACE=str(trace),
    )
    return [event["args"]["threads"] for event in json.loads(trace.read_text())["traceEvents"]]


def test_threadpoolctl_limits_the_threads(python, tmp_path):
    script = """
        from threadpoolctl import threadpool_limits
        with threadpool_limits(1):
            work(array)
        work(array)
    """
    assert threads_of_calls(python, tmp_path, script) == [1, 2]


def test_pytorchs_limit_holds_for_tensors(python, tmp_path):
    script = """
        import torch
        torch.set_num_threads(2)
        work(torch.from_numpy(array))
        torch.set_num_threads(1)
        work(torch.from_numpy(array))
        work(array)
    """
    assert threads_of_calls(python, tmp_path, script) == [2, 1, 2]
