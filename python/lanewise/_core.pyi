from collections.abc import Callable, Mapping
from typing import Any

VERSION: str
OPERATIONS: list[tuple[int, str, str, str, int, int, str]]
ALONGS: tuple[tuple[int, str, int, str, int, str], ...]
DTYPES: tuple[tuple[str, int, int, int, int, int], ...]
CAST: int
CONSTANT: int
ROUND_DECIMALS: int
DETACH: int
ROW_MAJOR: int
DROP: int
PLACE_UNITS: int
JOIN: int
ROLL: int
REPLACE: int
FLATTEN: int
FLIP: int
COUNT: int
RESHAPE_AS: int
EXPAND_AS: int
SUM_AS: int
RESHAPE: int
EXPAND: int
SLICE: int
UNSQUEEZE: int
PERMUTE: int
LAY_OUT: int
MEASURED: int
HOST: int
MOST_AXES: int
RANK_0: int
TENSOR_KIND: int
FIRST_CONSTANT_KIND: int
AS_NUMPY: int
AS_TORCH: int
AS_ROW_MAJOR: int
EXPOSES: int
MAY_WRITE: int
ONLY_READS: int
DL_CUDA: int
DL_CUDA_MANAGED: int
MOST_ARRAYS: int
MOST_EXPOSED: int
MOST_COPIED_BYTES: int
PROBES: int
WORTH_A_COPY: int
MOST_NESTED: int

class Library:
    style: int
    is_quick: bool
    counts_holders: bool
    stand_in_type: Any

class Program:
    draft: Any
    def __new__(
        cls,
        name: str,
        kinds: bytes,
        input_count: int,
        terminals: tuple[tuple[str, int, int, object, bytes], ...],
        instructions: tuple[tuple[int, int, int, tuple[int, ...], object, object], ...],
        library: Library,
        out_count: int,
        returns_tuple: bool,
        draft: object,
        default_dtype: object,
        differentiate: object,
        /,
    ) -> Program: ...
    def run(self, operands: tuple[object, ...], stream: int, allocate: object, /) -> Any: ...
    def run_plainly(self, *operands: object) -> Any: ...

class Function:
    _out_place: int
    _most_positional: int
    _original: Any
    _in_place: bool
    _takes_options: bool
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def _learn(
        self, program: Program | None, options: int, pins: int, /, *args: Any, **kwargs: Any
    ) -> Any: ...

class Operator(Function): ...

class Fallback:
    def __new__(
        cls,
        function: Callable[..., Any],
        most_arrays: int = ...,
        /,
        *,
        if_pending: Callable[..., Any] = ...,
        assign: Operator = ...,
        by_array: Callable[..., Any] = ...,
    ) -> Fallback: ...
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...

class Fused:
    _body: Callable[..., Any]
    _name: str
    _body_takes_out: bool
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def _run_into(self, out: object, /, *args: Any, **kwargs: Any) -> Any: ...

class Replacement:
    def __new__(cls, ufunc: object, operation: int, dtype: int, /) -> Replacement: ...
    def undo(self) -> None: ...
    def was_reached(self) -> bool: ...
    def take_short_calls(self) -> None: ...

def kind_of(operand: object, /) -> tuple[int, int]: ...
def promises_writing(capsule: object, /) -> bool: ...
def result_type(where: str, operation: int, dtype: int, /) -> int: ...
def precision_for(given: int, wanted: int, /) -> int: ...
def use_torch(parts: Mapping[str, object], /) -> bool: ...
def use_stand_ins(library: Library, first: type, second: object, /) -> None: ...
def new_stand_in_type(has_buffer: bool, /) -> type: ...
def library_behind(x: object, /) -> Any: ...
def is_basic_index(key: object, /) -> bool: ...
def arrays_under(x: object, /) -> list[Any] | None: ...
def lies_row_major(x: object, /) -> bool: ...
def can_be_replaced(x: object, /) -> bool: ...
def follows_rows(x: object, /) -> bool: ...
def replay(x: object, views: tuple[object, ...], /) -> Any: ...
def announce_writes_to(where: str, tensors: tuple[Any, ...], /) -> None: ...
def mark_view(view: object, parent: object, take: Callable[[Any], Any], /) -> bool: ...
def numpy_raises() -> bool: ...
def use_journals(variable: object, /) -> None: ...
def line_for_journal() -> tuple[str, int] | None: ...
def eagerly(function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any: ...
def gpus() -> tuple[list[str], str | None]: ...
def await_stream(gpu: int, stream: int, /) -> None: ...
def set_num_threads(count: int, /) -> None: ...
def get_num_threads() -> int: ...
def get_isa() -> str: ...
