"""lanewise.fuse. The extension runs the call itself; fuse.h says how."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial, update_wrapper
from types import CodeType, FunctionType, MethodType
from typing import Any, ClassVar

from . import _core
from ._arguments import is_read_by_dynamo, library_of
from ._containers import call_on_containers
from ._draft import draft_of_pass
from ._functions import Function
from ._libraries import Foreign, Library
from ._ndarrays import imitate_ndarray, imitation_of_scalar
from ._operators import COPY, imitate_foreign
from ._redirect import redirected
from ._sealed import is_sealed, keeps_to_numpy

_prepare_numpy = cache(imitate_ndarray)


@cache
def _copier(name: str) -> Function:
    return Function(COPY, name)


def deliver(name: str, results: Any, out: Any) -> Any:
    """Copies a function's results into its out."""
    copy, outs = _copier(name), out if isinstance(out, tuple) else (out,)
    several = isinstance(results, tuple | list)
    results = results if several else [results]
    if len(outs) != len(results):
        raise ValueError(
            f"{name}: out has {len(outs)} arrays, but there are {len(results)} results"
        )
    if len(results) > 1:  # one may lie where another goes
        results = [copy(x) for x in results]
    delivered = tuple(copy(x, out=target) for x, target in zip(results, outs, strict=True))
    return delivered if several else delivered[0]


class Fused(_core.Fused):
    """What lanewise.fuse returns."""

    _trace: ClassVar[Callable[..., Any]]  # from _dynamo.py, once torch.compile is in use

    def __init__(self, body: Callable[..., Any]) -> None:
        if not callable(body):
            raise TypeError(f"lanewise.fuse takes a function, not a {type(body).__name__}")
        _prepare_numpy()
        self.__name__ = "fused"
        update_wrapper(self, body, updated=())
        self._function, self._name = body, sys.intern(str(self.__name__))
        self._body = self._call_first
        with suppress(TypeError, ValueError):  # some builtins have no signature
            self._body_takes_out = "out" in inspect.signature(body).parameters

    def __repr__(self) -> str:
        return f"<fused function {self.__name__}>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """For Dynamo to read. The interpreter calls the extension directly."""
        if is_read_by_dynamo(args, kwargs):
            return self._trace(args, kwargs)
        return super().__call__(*args, **kwargs)

    @property
    def __code__(self) -> CodeType:
        """torch.export asks a module's forward for this."""
        return self._function.__code__

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return partial(self, instance) if is_read_by_dynamo((), {}) else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """Where this has taken the function's name, pickle could not find the function by it. A
        copy goes instead, which pickle finds through this, and cloudpickle can send whole."""
        body = self._function
        found: object = sys.modules.get(self.__module__)
        for name in getattr(self, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        if found is not self or not isinstance(body, FunctionType):
            return Fused, (body,)
        if self.__module__ != "__main__":
            return body.__qualname__
        if "_copy" not in vars(self):
            self._copy = FunctionType(
                body.__code__, body.__globals__, body.__name__, body.__defaults__, body.__closure__
            )
            self._copy.__kwdefaults__ = body.__kwdefaults__
            self._copy.__qualname__ = f"{body.__qualname__}._copy"
        return Fused, (self._copy,)

    @cached_property
    def _keeps_to_numpy(self) -> bool:
        return keeps_to_numpy(self._function)

    # The extension calls the rest.

    def _call_first(self, /, *args: Any, **kwargs: Any) -> Any:
        """Only by now are the globals there that the function names."""
        self._body = redirected(self._function, lambda: self._keeps_to_numpy)
        return self._body(*args, **kwargs)

    def _call_slowly(self, /, *args: Any, **kwargs: Any) -> Any:
        out = None if self._body_takes_out else kwargs.pop("out", None)
        return self._run_into(out, *args, **kwargs)

    def _call_with_operators(self, /, *args: Any, **kwargs: Any) -> Any:
        from ._torch_mode import StepsAsOperators

        with StepsAsOperators():
            return self._function(*args, **kwargs)

    def _call_on_containers(self, /, *args: Any, **kwargs: Any) -> Any:
        return call_on_containers(Fused, self._name, self._body, args, kwargs)

    def _is_sealed(self) -> bool:
        return is_sealed(self._function, set())

    _scalar_type = staticmethod(imitation_of_scalar)

    def _deliver(self, results: Any, out: Any) -> Any:
        return deliver(self._name, results, out)

    @staticmethod
    def _explain(error: Exception) -> None:
        signs = "StandIn", "set_data", "data pointer", "Supplied output array"
        if any(sign in str(error) for sign in signs) and hasattr(error, "add_note"):
            error.add_note(
                "Inside a fused function an array is a stand-in. For code that takes nothing but a "
                "real array, pass np.asarray(x), or for a tensor x.clone()."
            )

    @staticmethod
    def _compose(description: tuple[Any, ...]) -> _core.Program:
        return draft_of_pass(*description).program

    @staticmethod
    def _library_of(x: Any) -> Library | None:
        """For an array that is not NumPy's; None if the function gets it as it is."""
        library = None if _core.library_behind(x) else library_of(x)
        if library is None or not library.is_plain(x):
            return None
        if not isinstance(library, Foreign):
            from . import _shells  # noqa: F401 - it prepares PyTorch's stand-ins
        elif library.stand_in_type is None:
            imitate_foreign(library, type(x))
        return library


def fuse(function: Callable[..., Any]) -> Fused:
    """Make a function of arrays faster, by running its steps as one pass over memory.

        @lanewise.fuse
        def snake(x, a):
            return x + np.sin(a * x) ** 2 / a

    The fused function does what the plain one does, with Lanewise's rounding, and also takes
    `out=`. The function runs at every call, on stand-ins for its array arguments, which put off
    each step until its result is needed. Reductions are steps too. Anything else, such as a branch
    on a value, works too, and ends the pass there.
    """
    return Fused(function)
