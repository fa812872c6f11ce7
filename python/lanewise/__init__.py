"""Fast, accurate elementwise math for NumPy arrays, PyTorch tensors and other DLPack producers.

    lanewise.sin(x)                  any operator, with broadcasting and out=
    lanewise.fuse(f)                 a whole function as one pass over memory
    lanewise.set_num_threads(n)

`python -m lanewise` prints the instruction set, threads and devices in use.
"""

from . import _threads  # noqa: F401
from ._core import VERSION as __version__  # noqa: F401
from ._core import get_isa, get_num_threads, set_num_threads
from ._functions import FUNCTIONS as _FUNCTIONS
from ._fuse import fuse

globals().update(_FUNCTIONS)

# As in NumPy, a star import leaves Python's own abs, round, pow and complex alone.
__all__ = ["fuse", "get_isa", "get_num_threads", "set_num_threads"]
__all__ += sorted(_FUNCTIONS.keys() - {"abs", "complex", "pow", "round"})
