"""The package as a guest: leaks, threads, forks, imports, and its own description."""

import ast
import gc
import graphlib
import inspect
import multiprocessing
import sys
import threading
import time
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import array_api_strict as xp
import lanewise as lw
import numpy as np
import pytest
import torch


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


def test_no_reference_or_memory_leaks():
    x, out, t, number, kept = np.ones(50), np.ones(50), torch.ones(50), 1.25e3, np.ones(50)
    grad, foreign, masked = torch.ones(50, requires_grad=True), xp.ones(50), np.ma.ones(50)
    pair = lw.fuse(lambda x, a: (x * a, lw.sin(x) + kept))

    def calls():
        (
            lw.sin(x),
            lw.add(x, number, out=out),
            lw.sin(x[0]),
            lw.sin(t),
            lw.sin(t, out=t),
            pair(x, number),
            pair(x[:1], x),
        )
        (
            lw.sin([number]),
            lw.sin(foreign),
            lw.sin(masked),
            lw.sin(grad).sum().backward(),
            lw.fuse(lambda x: x + kept)(x),
        )
        for wrong in (x[:3], "text"):
            with suppress(TypeError, ValueError):
                pair(x, wrong)

    watched = x, out, t, number, kept, grad, foreign, masked, x.dtype, pair
    tracemalloc.start()
    readings = []
    for _ in range(2):
        for _ in range(150):
            calls()
        sys._clear_type_cache()  # which keeps the names of attributes
        gc.collect()
        readings.append(([sys.getrefcount(o) for o in watched], tracemalloc.get_traced_memory()[0]))
    tracemalloc.stop()
    assert readings[0][0] == readings[1][0] and readings[1][1] - readings[0][1] < 4000

    before = resident_bytes()
    for _ in range(300_000):
        lw.sin(t)
    assert resident_bytes() - before < 5_000_000


def test_a_dropped_function_lets_go_of_its_arrays():
    def make():
        kept = np.ones(3)
        f = lw.fuse(lambda x: x + kept if f else x)
        f(kept)
        return weakref.ref(kept)

    reference = make()
    gc.collect()
    assert reference() is None


def test_many_threads_share_functions():
    fused = lw.fuse(lambda x, k: x * k + x)

    def work(number):
        rng = np.random.default_rng(number)
        for _ in range(200):
            x = np.full(rng.choice([3, 100, 50_000]), number, rng.choice(["f4", "f8", "i4"]))
            x = torch.from_numpy(x) if number % 4 == 0 else x
            assert (fused(x, number) == number * number + number).all() and (
                lw.add(x, x) == 2 * number
            ).all()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    sys.setswitchinterval(interval)


def test_a_large_call_releases_the_gil():
    """With switching all but off, the other thread can run only if the call lets it."""
    x, ran, go = np.ones(10**6, complex), [], threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and ran.append(True))
    lw.sin(x, out=x)
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    go.set()
    deadline = time.monotonic() + 30
    while not ran and time.monotonic() < deadline:
        lw.sin(x, out=x)
    released = bool(ran)
    sys.setswitchinterval(interval)
    thread.join()
    assert released


def sine_of_ones(count):
    return set(lw.sin(np.ones(count, "f4"))[:: count // 1000].tolist())


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_work():
    lw.sin(torch.ones(10**7).sin())
    expected = sine_of_ones(10**7)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert (
            pool.map_async(sine_of_ones, [10**7] * 4).get(100)
            == [expected] * 4
            == [{np.float32(0.841470957)}] * 4
        )


def test_pytorchs_threads_are_shared_and_survive_forks(python):
    """A child hangs if it uses a team of its parent's."""
    python(
        """
        import os, signal, numpy as np, torch
        torch.set_num_threads(2)

        def in_a_child(work):
            if not os.fork():
                signal.alarm(60)
                work()
                os._exit(0)
            assert os.wait()[1] == 0

        def ours():
            import lanewise
            assert lanewise.sqrt(np.full(10**7, 2.0**-1074))[-1] == 2.0**-537

        ours()
        for task in os.listdir("/proc/self/task"):
            assert "lanewise" not in open(f"/proc/self/task/{task}/comm").read()
        in_a_child(lambda: (torch.ones(10**6).sin(), ours()))
        ours()
    """,
        LANEWISE_THREADS="2",
    )
    python(
        """
        import os, signal, numpy as np, torch
        torch.set_num_threads(2)
        torch.ones(10**6).sin()
        if not os.fork():
            signal.alarm(60)
            import lanewise
            os._exit(int(lanewise.sqrt(np.ones(10**7))[-1] != 1))
        assert os.wait()[1] == 0
    """,
        LANEWISE_THREADS="2",
    )


def test_the_thread_count(python):
    python(
        """
        import os, numpy as np, lanewise as lw
        count = lambda: len(os.listdir("/proc/self/task"))
        before, x = count(), np.ones(10**7)
        assert lw.get_num_threads() == 1 and lw.sin(x) is not None and count() == before
        lw.set_num_threads(3)
        assert lw.get_num_threads() == 3 and lw.sin(x) is not None and count() == before + 2
    """,
        LANEWISE_THREADS="1",
    )


def test_nothing_else_is_imported_or_changed(python):
    python(
        """
        import sys, numpy as np, lanewise as lw
        with np.errstate(all="raise"):
            lw.fuse(lambda x: lw.multiply(lw.log(x), 1e300))(np.float32([0, -1, 2]))
        assert not {"torch", "dask", "pandas", "ml_dtypes"} & set(sys.modules)
        assert "libcuda" not in open("/proc/self/maps").read()
        assert np.float64(2.0**-1022) / 4 > 0
    """,
        ASCEND_RT_VISIBLE_DEVICES="1",
        LANEWISE_CHECK="1",
    )


def test_it_describes_itself(python):
    run = "import runpy; runpy.run_module('lanewise', run_name='__main__')"
    printed = python(run, LANEWISE_ISA="Scalar", LANEWISE_THREADS="3").stdout
    assert "instruction set: scalar\nthreads: 3\ndevices: CPU" in printed
    assert 'LANEWISE_THREADS is "many"' in python(run, check=False, LANEWISE_THREADS="many").stderr
    assert (
        "ValueError"
        in python("import lanewise; lanewise.sin(1.0)", check=False, LANEWISE_ISA="z80").stderr
    )


def test_docstrings_and_stubs():
    assert all(getattr(lw, name).__doc__ for name in lw.__all__)
    assert (
        lw.atan_grad.__doc__.startswith("dy / (1 + x*x)")
        and str(inspect.signature(lw.atan_grad)) == "(x, dy, out=None)"
    )
    sys.path.insert(0, str(Path(__file__).parents[2] / "tools"))
    from write_stubs import stubs

    assert Path(lw.__file__).with_suffix(".pyi").read_text() == stubs(), "run make docs"


def test_the_package_has_no_import_circle():
    """Imports inside functions count too."""
    needs = {}
    for path in Path(lw.__file__).parent.glob("*.py"):
        imports = [
            n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)
        ]
        needs[path.stem] = {n.module or name.name for n in imports if n.level for name in n.names}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 10
