from typing import Any

VERSION: str
CAST: int
CONSTANT: int
ROUND_DECIMALS: int
MOST_STEPS: int
OPERATIONS: list[tuple[int, str, str, str, int, str]]

class Program:
    def __new__(
        cls,
        name: str,
        kinds: bytes,
        input_count: int,
        terminals: tuple[tuple[str, int, int, object], ...],
        instructions: tuple[tuple[int, int, int, tuple[int, ...], object], ...],
        style: int,
        has_outs: bool,
        returns_tuple: bool,
        guards: tuple[object, ...],
        captured: tuple[object, ...],
        allocate: object,
        differentiate: object,
        /,
    ) -> Program: ...
    def run(self, operands: tuple[object, ...], stream: int, /) -> Any: ...
    def run_plainly(self, *inputs: object) -> Any: ...

class Function:
    _out_place: int
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _remember(
        self, program: Program, options: int, pins: int, /, *args: Any, **kwargs: Any
    ) -> None: ...

def kind_of(operand: object, /) -> tuple[int, int]: ...
def result_type(where: str, operation: int, dtype: int, /) -> int: ...
def use_torch(*parts: object) -> bool: ...
def gpus() -> tuple[list[str], str | None]: ...
def await_stream(gpu: int, stream: int, /) -> None: ...
def set_num_threads(count: int, /) -> None: ...
def get_num_threads() -> int: ...
def get_isa() -> str: ...
