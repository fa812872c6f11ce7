"""The library's operations and dtypes, and their names in Python."""

from . import _core

# In the library's order. A dtype is its place here.
DTYPE_NAMES = (
    *("bool", "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128"),
)
BOOL, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, C64, C128 = range(15)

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
        self, number: int, key: str, parameters: str, rule: str, kernels: int, text: str
    ) -> None:
        snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in key)[1:]
        self.number, self.key, self.rule, self.kernels, self.text = number, key, rule, kernels, text
        self.names = NAMES.get(key, snake).split()
        self.parameters = parameters.strip("()").split(", ")

    def computes_in(self, dtype: int) -> bool:
        return bool(self.kernels >> dtype & 1)


OPERATIONS = {row[1]: Operation(*row) for row in _core.OPERATIONS}


def is_integer(dtype: int) -> bool:
    return U8 <= dtype <= I64


def is_signed(dtype: int) -> bool:
    return dtype in (I8, I16, I32, I64)


def range_of(dtype: int) -> range:
    """The values of an integer dtype."""
    size = 1 << (8 << (dtype - U8) // 2)
    return range(-size // 2, size // 2) if is_signed(dtype) else range(size)


def part_of(dtype: int) -> int:
    return {C64: F32, C128: F64}.get(dtype, dtype)
