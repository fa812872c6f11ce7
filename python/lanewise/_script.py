"""Runs a script, a module or a command as `python` itself does, with NumPy accelerated."""

from __future__ import annotations

import builtins
import io
import multiprocessing.spawn
import os
import pkgutil
import sys
from collections.abc import Callable
from importlib import machinery, util
from types import CodeType, ModuleType, TracebackType
from typing import Any, NoReturn

from ._accelerate import accelerate

Program = tuple[ModuleType, CodeType]  # the new __main__, and what is to run in it


def _fail(message: str, status: int = 1) -> NoReturn:
    print(f"lanewise: {message}", file=sys.stderr)
    sys.exit(status)


def _put_first_on_path(entry: str) -> None:
    """In place of the working directory, which `python -m` has put there unless told not to."""
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = entry


def _from_spec(spec: machinery.ModuleSpec) -> Program:
    get_code = getattr(spec.loader, "get_code", None)
    code = get_code(spec.name) if get_code else None
    if code is None:
        _fail(f"No code object available for {spec.name}")
    main = util.module_from_spec(spec)
    main.__name__ = "__main__"
    return main, code


def _find_module(name: str) -> machinery.ModuleSpec:
    try:
        spec = util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # from an import inside one of its packages
        spec = None
    if spec is None:
        _fail(f"No module named {name}")
    return spec if spec.submodule_search_locations is None else _find_module(f"{name}.__main__")


def load_module(name: str) -> Program:
    sys.argv[0] = "-m"
    spec = _find_module(name)
    sys.argv[0] = spec.origin or name
    return _from_spec(spec)


def load_command(text: str) -> Program:
    sys.argv[0] = "-c"
    _put_first_on_path("")
    main = ModuleType("__main__")
    vars(main).update(__loader__=machinery.BuiltinImporter)
    return main, compile(text, "<string>", "exec", dont_inherit=True)


def load_script(given: str) -> Program:
    """Source, bytecode, or a directory or zip file that holds a __main__.py."""
    path = os.path.join(os.getcwd(), given)
    finder = pkgutil.get_importer(path)
    if finder:
        _put_first_on_path(path)
        if sys.path[0] != path:  # Python does this even where it is told not to
            sys.path.insert(0, path)
        spec = finder.find_spec("__main__", None)
        return _from_spec(spec or _fail(f"can't find '__main__' module in {path!r}"))
    try:
        with io.open_code(path) as file:
            content = file.read()
    except OSError as error:
        _fail(f"can't open file {path!r}: [Errno {error.errno}] {error.strerror}", 2)
    _put_first_on_path(os.path.dirname(os.path.realpath(path)))
    bytecode = pkgutil.read_code(io.BytesIO(content))
    loader = machinery.SourcelessFileLoader if bytecode else machinery.SourceFileLoader
    main = ModuleType("__main__")
    vars(main).update(__file__=path, __cached__=None, __loader__=loader("__main__", path))
    return main, bytecode or compile(content, path, "exec", dont_inherit=True)


class _Inherited:
    """Accelerates the process that unpickles it."""

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return _accelerate_with_children, ()


def _accelerate_with_children() -> None:
    """A forked child has the loops already. One that multiprocessing starts afresh unpickles its
    preparation data before it imports the main module, and ignores keys that it does not know."""
    accelerate()
    prepare = multiprocessing.spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        return prepare(name) | {"lanewise": _Inherited()}

    multiprocessing.spawn.get_preparation_data = get_preparation_data


def _hide_frames_from_next_traceback() -> None:
    """Python itself reports the exception, and chooses the exit status."""
    hook = sys.excepthook

    def report(
        kind: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        sys.excepthook = hook
        while traceback and traceback.tb_frame.f_code is not run.__code__:
            traceback = traceback.tb_next
        while traceback and traceback.tb_frame.f_globals is globals():
            traceback = traceback.tb_next
        hook(kind, error.with_traceback(traceback), traceback)

    sys.excepthook = report


def run(load: Callable[[str], Program], target: str, arguments: list[str]) -> None:
    try:
        _accelerate_with_children()
    except ValueError as error:  # a bad setting
        _fail(str(error))
    sys.argv[:] = [target, *arguments]
    try:
        main, code = load(target)
        vars(main).update(__builtins__=builtins)
        # multiprocessing gave the old one the second name, under which children pickle.
        sys.modules["__main__"] = sys.modules["__mp_main__"] = main
        exec(code, vars(main))
    except BaseException:
        _hide_frames_from_next_traceback()
        raise
