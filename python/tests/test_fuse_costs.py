"""What a fused function costs, counted in passes and in memory, and that it can be interrupted."""

import json
import textwrap

import pytest

PASSES = [
    ("return xp.where(x > y, xp.sin(x) ** 2, abs(y) * 3).clip(0, 1), x / y", 1),
    ("return (x[1:, None] - x[:-1, None]) * y.T[None, 1:].reshape(1, -1, 200)[:, :5]", 1),
    ("return (x * 2).T + (xp.exp(y) + x[0])[1:][0] + (x + y).reshape(-1)[:200]", 1),
    ("t = x * 2; t += 1; t *= y; return t[1:] - t[:-1]", 1),
    ("return x * outside[0] + 1", 1),
    ("return x * outside + 1", 2),
    ("t = xp.exp(x * y); return t * 2 / float((t + 1).sum())", 2),
    ("t = xp.exp(x * y); return [float((t * k).sum()) for k in range(5)]", 5),
    ("return xp.roll(x * 2 + 1, 1) * y + 1", 2),
    ("return sum(x[i : i + 9, j : j + 9] for i in range(5) for j in range(5))", 1),
    ("x += x * y * 2", 1),
    ("x[1:] = y[1:] * 2 + x[1:]", 1),
    ("return sum(x * k for k in range(100))", 1),
    ("return sum(x * k for k in range(200))", 2),
]


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_passes(library, python, tmp_path):
    script = f"""
        import lanewise as lw, {library} as xp
        outside = xp.ones((200, 200))
        for i, (text, _) in enumerate({PASSES!r}):
            for name in ("first", f"f{{i}}"):  # the first call of a kind may take one more
                exec(f"def {{name}}(x, y): {{text}}")
                lw.fuse(globals()[name])(xp.ones((200, 200)), xp.ones((200, 200)))
    """
    python(script, LANEWISE_TRACE=str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    names = [event["name"] for event in events]
    assert [(text, names.count(f"f{i}")) for i, (text, _) in enumerate(PASSES)] == PASSES


# Each looks at the loop's variable in every round, which by itself does not compute that.
LOOKS = [
    "float(x.max())",
    "bool(x.max() > 2)",
    "(x * 2).tolist()",
    "out[i] = x",
    "out[i] = x.sum(0)",
    "out += x",
]


@pytest.mark.parametrize("library", ["numpy", "torch", "autograd"])
def test_a_loop_does_not_start_again_in_each_round(library, python, tmp_path):
    rounds, has_grad = 30, library == "autograd"
    detach, require = (".detach()", "y.requires_grad_()") if has_grad else ("", "")
    script = f"""
        import lanewise as lw, {library.replace("autograd", "torch")} as xp
        for number, look in enumerate({LOOKS!r}):
            exec(
                f"def f{{number}}(y, out, unsealed=[]):\\n"
                f" for i in range({rounds}):\\n"
                f"  y = lw.sin(y) + 1; x = y{detach}; {{look}}\\n"
                f" return y"
            )
            f, results = globals()[f"f{{number}}"], []
            for g in (f, lw.fuse(f)):
                y, out = xp.ones((40, 40)), xp.zeros(({rounds}, 40, 40))
                {require}
                results.append((g(y, out).tolist(), out.round().tolist()))
            assert results[0] == results[1]
    """
    python(script, LANEWISE_TRACE=str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    for number, look in enumerate(LOOKS):
        steps = " ".join(e["args"]["steps"] for e in events if e["name"] == f"f{number}")
        assert rounds <= steps.split().count("Sin") <= 3 * rounds, look


MEMORY = """
    import re, numpy as np, lanewise as lw

    def megabytes(field):
        return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024

    def growth(call):
        '''Of the peak, whoever allocated it.'''
        with open("/proc/self/clear_refs", "w") as file:
            file.write("5")
        before = megabytes("VmRSS")
        call()
        return megabytes("VmHWM") - before

    x, out = np.ones(5 << 20), np.ones(5 << 20)  # 40 MB, which malloc never keeps
"""


def test_memory(python):
    python(
        textwrap.dedent(MEMORY)
        + textwrap.dedent("""
        def chain(x): return np.sin(x) * x + 1 - x * x
        assert growth(lambda: chain(x)) > 70  # which shows that the measure sees arrays
        assert growth(lambda: lw.fuse(chain)(x, out=out)) < 8
        assert growth(lambda: lw.fuse(chain)(x)) < 48

        def times(w):
            lw.fuse(lambda x: x * w)(x)

        def closing():
            for _ in range(12):
                times(np.ones(x.shape))
        assert growth(closing) < 90
        assert growth(lambda: lw.fuse(lambda x: x.copy() * 2 + x)(x)) < 48

        def gathering(x):
            total = 0
            for _ in range(14):
                total = total + x.copy()
            return total
        assert growth(lambda: lw.fuse(gathering)(x)) < 6 * 40 + 8
        """)
    )


def test_ctrl_c_stops_a_long_pass(python):
    python(
        """
        import signal, numpy as np, pytest, lanewise as lw

        @lw.fuse
        def slow(x):
            for _ in range(300):
                x = lw.lgamma(x)
            return x

        x = np.linspace(1, 9, 3 * 10**7)
        out, first = np.full_like(x, -7), slow(x[:9])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            slow(x, out=out)
        assert (out == -7).mean() > 0.5
        np.testing.assert_array_equal(slow(x[:9]), first)
        """,
        LANEWISE_THREADS="2",
    )
