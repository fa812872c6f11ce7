"""Lets threadpoolctl, where it is installed, limit our threads as it does those of BLAS."""

from contextlib import suppress

from . import _core

with suppress(ImportError):
    from threadpoolctl import LibController, register

    class Controller(LibController):  # type: ignore[misc]
        user_api = internal_api = "lanewise"
        filename_prefixes = ("_core.",)
        check_symbols = ("lanewise_version",)

        def get_num_threads(self) -> int:
            return _core.get_num_threads()

        def set_num_threads(self, count: int) -> None:
            _core.set_num_threads(count)

        def get_version(self) -> str:
            return _core.VERSION

    register(Controller)
