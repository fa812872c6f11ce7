"""Fast, accurate elementwise math for NumPy arrays, PyTorch tensors and other DLPack producers.

    lanewise.sin(x)                  any operator, with broadcasting and out=
    lanewise.fuse(f)                 a whole function as one pass over memory
    lanewise.set_num_threads(n)

`python -m lanewise` prints the instruction set, threads and devices in use.
"""

from . import _functions  # noqa: F401 - it fills FUNCTIONS
from ._core import VERSION as __version__  # noqa: F401
from ._core import get_isa, get_num_threads, set_num_threads
from ._function import fuse
from ._traced import FUNCTIONS as _FUNCTIONS

globals().update(_FUNCTIONS)

# As in NumPy, a star import leaves Python's own abs, round, pow and complex alone.
__all__ = ["fuse", "get_isa", "get_num_threads", "set_num_threads"]
__all__ += sorted(_FUNCTIONS.keys() - {"abs", "complex", "pow", "round"})
