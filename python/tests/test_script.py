"""python -m lanewise runs a program as python does, but accelerated."""

import os
import py_compile
import subprocess
import sys
import zipapp

import pytest

DESCRIBE = """\
import atexit, sys
print(sys.argv, sys.path[:2], __name__, __package__, __spec__ and __spec__.name, __doc__)
print(globals().get("__file__"), type(__loader__).__name__, type(__builtins__).__name__)
atexit.register(lambda: print(vars(sys.modules["__main__"]) is globals()))
"""
CHILDREN = """\
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
import lanewise
import numpy as np

z = np.linspace(1, 3, 500).astype("complex64") * (1 + 1j)
on_import = np.array_equal(np.tan(z), lanewise.tan(z))

def check(methods):
    assert on_import
    if methods:
        child = multiprocessing.get_context(methods[0]).Process(target=check, args=(methods[1:],))
        child.start()
        child.join()
        assert child.exitcode == 0

class Result:
    pass

if __name__ == "__main__":
    check(["fork", "spawn", "forkserver"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert type(pool.submit(Result).result()) is Result
"""


@pytest.fixture
def folder(tmp_path):
    package = tmp_path / "package"
    package.mkdir()
    for name in ("__main__.py", "script.py"):
        (package / name).write_text(DESCRIBE)
    (package / "__init__.py").write_text("import sys; print(sys.argv)")
    (tmp_path / "link.py").symlink_to(package / "script.py")
    py_compile.compile(package / "script.py", tmp_path / "compiled.pyc")
    zipapp.create_archive(package, tmp_path / "app.pyz")
    (tmp_path / "raises.py").write_text("def f():\n    raise KeyError(1)\nf()\n")
    (tmp_path / "interrupted.py").write_text("raise KeyboardInterrupt\n")
    (tmp_path / "broken.py").write_text("x = = 1\n")
    (tmp_path / "children.py").write_text(CHILDREN)
    return tmp_path


def run(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=200,
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["link.py", "-m", "--help", "a b"],
        ["compiled.pyc"],
        ["app.pyz", "1"],
        ["-m", "package", "-x"],
        ["-mpackage.script"],
        ["-c", DESCRIBE, "1"],
        ["-c", "import sys; sys.exit(3)"],
        ["interrupted.py"],
        ["raises.py"],
        ["broken.py"],
    ],
    ids=lambda arguments: " ".join(arguments)[:24],
)
def test_a_program_sees_and_prints_the_same(folder, arguments):
    assert run(folder, "-m", "lanewise", *arguments) == run(folder, *arguments)


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["missing.py"], 2, "can't open file"),
        (["-m", "missing.module"], 1, "No module named missing.module"),
        (["-m"], 2, "usage:"),
    ],
)
def test_mistakes_are_explained(folder, arguments, status, message):
    found, _, errors = run(folder, "-m", "lanewise", *arguments)
    assert found == status and message in errors and "Traceback" not in errors


def test_the_script_and_its_children_are_accelerated(folder):
    assert run(folder, "-m", "lanewise", "children.py") == (0, "", "")
    assert run(folder, "children.py")[0] == 1
