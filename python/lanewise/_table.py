"""The library's operations and dtypes, and their names in Python."""

from __future__ import annotations

from typing import NamedTuple

from . import _core


class DType(int):
    """One of the library's dtypes, which it knows by this number."""

    def __init__(self, number: int) -> None:
        self.name, self.size, self._part, signed, real, complex_ = _core.DTYPES[number]
        self.is_signed, self.is_real, self.is_complex = bool(signed), bool(real), bool(complex_)
        self.is_float = self.is_real or self.is_complex
        self.is_half = self.is_real and self.size == 2
        self.is_integer = not self.is_float and self.name != "bool"

    @property
    def part(self) -> DType:
        """Of a complex number; a real dtype itself."""
        return DTYPES[self._part]

    @property
    def values(self) -> range:
        """Of an integer dtype."""
        count = 1 << 8 * self.size
        return range(-count // 2, count // 2) if self.is_signed else range(count)


DTYPES = tuple(map(DType, range(len(_core.DTYPES))))
DTYPE_NAMED = {dtype.name: dtype for dtype in DTYPES}
BOOL, I64, U64, F16, BF16, F32, F64, C64 = (
    DTYPE_NAMED[name]
    for name in "bool int64 uint64 float16 bfloat16 float32 float64 complex64".split()
)

# Where the table's name, in snake case, is not NumPy's or not the only one. The main one is first.
NAMES = {
    "Asin": "asin arcsin",
    "Acos": "acos arccos",
    "Atan": "atan arctan",
    "Atan2": "atan2 arctan2",
    "Asinh": "asinh arcsinh",
    "Acosh": "acosh arccosh",
    "Atanh": "atanh arctanh",
    "LogAddExp": "logaddexp",
    "LogAddExp2": "logaddexp2",
    "XLogY": "xlogy",
    "XLog1pY": "xlog1py",
    "LogSigmoid": "logsigmoid",
    "Pow": "power pow",
    "Sub": "subtract sub",
    "Mul": "multiply mul",
    "Div": "divide true_divide div",
    "Neg": "negative neg",
    "Abs": "absolute abs",
    "DivFloor": "floor_divide",
    "Remainder": "remainder mod",
    "Round": "rint",
    "Eq": "equal",
    "Ne": "not_equal",
    "Lt": "less",
    "Le": "less_equal",
    "Gt": "greater",
    "Ge": "greater_equal",
    "IsClose": "isclose",
    "IsFinite": "isfinite",
    "IsNan": "isnan",
    "IsInf": "isinf",
    "BitwiseNot": "invert bitwise_not bitwise_invert",
    "LeftShift": "left_shift bitwise_left_shift",
    "RightShift": "right_shift bitwise_right_shift",
    "Clamp": "clip clamp",
    "Conj": "conjugate conj",
}


class Operation:
    """A row of the library's table."""

    def __init__(
        self,
        number: int,
        key: str,
        parameters: str,
        rule: str,
        kernels: int,
        is_function: int,
        text: str,
    ) -> None:
        snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in key)[1:]
        self.number, self.key, self.rule, self.kernels, self.text = number, key, rule, kernels, text
        self.is_function = bool(is_function)  # and so has the precision of its output too
        self.names = NAMES.get(key, snake).split()
        self.parameters = parameters.strip("()").split(", ")

    def computes_in(self, dtype: DType) -> bool:
        return bool(self.kernels >> dtype & 1)


OPERATIONS = {row[1]: Operation(*row) for row in _core.OPERATIONS}


class Along(NamedTuple):
    """A row of the library's table of what is done along axes."""

    number: int
    name: str
    reduces: int
    rule: str
    dtypes: int
    text: str

    def takes(self, dtype: DType) -> bool:
        return bool(self.dtypes >> dtype & 1)


ALONGS = {row[1]: Along(*row) for row in _core.ALONGS}
