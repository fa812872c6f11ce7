"""The stand-ins that a traced function computes with, and their operators."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ._arguments import NUMBERS
from ._table import F16, F64, OPERATIONS

if TYPE_CHECKING:
    from ._trace import Trace

WEAK, RANK_0, ARRAY = range(3)  # how much say a value has in promotion

# By name, for the operators and the functions of other libraries. _functions.py fills it.
FUNCTIONS: dict[str, Callable[..., Any]] = {}


def _operator(
    name: str, on_numbers: Callable[..., Any], swapped: bool = False
) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        operands = operands[::-1] if swapped else operands
        if not all(type(x) in NUMBERS or (isinstance(x, Traced) and x.is_weak) for x in operands):
            return FUNCTIONS[name](*operands)
        # Among Python's own numbers, Python's arithmetic holds. For floats that is ours too.
        values = [x.value if isinstance(x, Traced) else x for x in operands]
        value = on_numbers(*values)
        if (
            type(value) is float
            and name in ("add", "subtract", "multiply", "divide", "negative")
            and float in map(type, values)
        ):
            trace = next(x.trace for x in operands if isinstance(x, Traced))
            lifted = [trace.lift(x) for x in operands]
            key = next(op.key for op in OPERATIONS.values() if name in op.names)
            result = trace.emit(key, F64, *lifted)
            result.level, result.value = WEAK, value
            result.sources = frozenset().union(*(x.sources for x in lifted))
            return result
        return on_numbers(*(x.pinned() if isinstance(x, Traced) else x for x in operands))

    return method


class Traced:
    """A value inside a fused function: an array whose elements are not known, or a Python
    number."""

    __slots__ = ("index", "level", "sources", "trace", "type", "value")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, trace: Trace, index: int, dtype: int, level: int, value: Any = None) -> None:
        self.trace, self.index, self.type, self.level, self.value = (
            trace,
            index,
            dtype,
            level,
            value,
        )
        self.sources: frozenset[int] = frozenset()  # the arguments that a number comes from

    @property
    def is_weak(self) -> bool:
        return self.level == WEAK

    @property
    def dtype(self) -> Any:
        return self.trace.library.dtype(self.type)

    def pinned(self, use: str = "turned into a number") -> Any:
        """The number itself. The trace then holds only for this value of it."""
        if not self.is_weak:
            self.refuse(use)
        self.trace.pins |= self.sources
        return self.value

    def refuse(self, use: str) -> NoReturn:
        raise TypeError(
            f"{self.trace.name}: a traced array cannot be {use}, because its elements are not "
            "known "
            "while the function is traced. A fused function is elementwise, and chooses with "
            "lanewise.where(condition, a, b)."
        )

    def __bool__(self) -> bool:
        return bool(self.pinned("branched on, by if, while, and, or, not, min or max"))

    def __int__(self) -> int:
        return int(self.pinned())

    def __index__(self) -> int:
        return operator.index(self.pinned())

    def __float__(self) -> float:
        return float(self.pinned())

    def __complex__(self) -> complex:
        return complex(self.pinned())

    def __round__(self, digits: int | None = None) -> Any:
        return (
            round(self.pinned(), digits) if self.is_weak else FUNCTIONS["round"](self, digits or 0)
        )

    def __getitem__(self, key: object) -> NoReturn:
        self.refuse("indexed")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.pinned("turned into a NumPy array"), dtype)

    def __repr__(self) -> str:
        return f"<traced {self.dtype}>"

    def __getattr__(self, name: str) -> Any:
        if name in ("real", "imag"):
            return getattr(self.pinned(), name) if self.is_weak else FUNCTIONS[name](self)
        if name not in FUNCTIONS or name in (
            "where",
            "equal",
        ):  # PyTorch's methods mean something else
            raise AttributeError(f"a traced array has no {name}; a fused function is elementwise")
        return lambda *args, **kwargs: FUNCTIONS[name](self, *args, **kwargs)

    @staticmethod
    def _stand_in(function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """NumPy's and PyTorch's functions become ours of the same name."""
        name = function.__name__
        if name not in FUNCTIONS:
            raise TypeError(f"{name} cannot be fused: lanewise has no function of that name")
        return FUNCTIONS[name](*args, **kwargs)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        """From a tensor's operator, a TypeError sends Python on to our reflected one."""
        if function.__name__ == "equal":
            raise TypeError("torch.equal cannot be fused: it is a reduction")
        return cls._stand_in(function, args, kwargs or {})

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
        if method != "__call__":
            self.refuse(f"given to {ufunc.__name__}.{method}")
        return self._stand_in(ufunc, args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self._stand_in(function, args, kwargs)

    def __pos__(self) -> Traced:
        return self

    def __pow__(self, exponent: Any) -> Any:
        """As NumPy's and PyTorch's operators do, this turns the simplest powers into cheaper
        steps."""
        simple = {2: "square", 0.5: "sqrt", -1: "reciprocal"}
        if (
            self.type >= F16
            and not self.is_weak
            and type(exponent) in (int, float)
            and exponent in simple
        ):
            return FUNCTIONS[simple[exponent]](self)
        return _operator("power", operator.pow)(self, exponent)

    __rpow__ = _operator("power", operator.pow, True)
    __neg__ = _operator("negative", operator.neg)
    __abs__ = _operator("absolute", operator.abs)
    __invert__ = _operator("invert", operator.invert)
    __eq__ = _operator("equal", operator.eq)
    __ne__ = _operator("not_equal", operator.ne)
    __lt__ = _operator("less", operator.lt)
    __le__ = _operator("less_equal", operator.le)
    __gt__ = _operator("greater", operator.gt)
    __ge__ = _operator("greater_equal", operator.ge)


def _in_place(self: Traced, other: Any, symbol: str) -> Any:
    """On an array of the caller's, `x += y` would change it. On any other value it is `x = x + y`,
    in x's dtype."""
    if self.is_weak:
        return NotImplemented
    if self.index < 0:
        raise TypeError(
            f"{self.trace.name}: a fused function cannot change its argument in place; write x = x "
            "+ y, or pass out="
        )
    result = getattr(self, f"__{symbol}__")(other)
    self.trace.check_cast(result.type, self.type)
    self.index = self.trace.cast(result, self.type).index  # its other names see the change too
    return self


for _symbol, _name in {
    **{"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide"},
    **{
        "floordiv": "floor_divide",
        "mod": "remainder",
        "lshift": "left_shift",
        "rshift": "right_shift",
    },
    **{"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor", "pow": "power"},
}.items():
    if _symbol != "pow":
        setattr(Traced, f"__{_symbol}__", _operator(_name, getattr(operator, f"__{_symbol}__")))
        setattr(
            Traced, f"__r{_symbol}__", _operator(_name, getattr(operator, f"__{_symbol}__"), True)
        )
    setattr(
        Traced,
        f"__i{_symbol}__",
        lambda self, other, symbol=_symbol: _in_place(self, other, symbol),
    )
