"""The thread limits and bindings that a program sets for OpenMP."""

import os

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
