"""Fast, accurate math for NumPy arrays, PyTorch tensors and other DLPack producers.

    lanewise.sin(x)                  any operator, with broadcasting and out=
    lanewise.sum(x, axis=1)          reductions, scans, softmax and norms
    lanewise.Generator(seed)         random numbers, whose draws fuse
    lanewise.argsort(x)              stable sorts, and topk
    lanewise.fuse(f)                 a whole function as one pass over memory
    lanewise.explain(f, x)           what fuses in that call, and what does not
    lanewise.accelerate()            these kernels under NumPy's own functions
    lanewise.set_num_threads(n)

`python -m lanewise` prints the instruction set, threads and devices in use, and
`python -m lanewise script.py` runs a script accelerated.
"""

from . import _threads  # noqa: F401
from ._accelerate import accelerate
from ._along_functions import ALONG_FUNCTIONS as _ALONG_FUNCTIONS
from ._core import VERSION as __version__  # noqa: F401
from ._core import get_isa, get_num_threads, set_num_threads
from ._explain import explain
from ._functions import FUNCTIONS as _FUNCTIONS
from ._fuse import fuse
from ._importing import import_after as _import_after
from ._random import Generator
from ._topk import topk

globals().update(_FUNCTIONS, **_ALONG_FUNCTIONS)
_import_after("torch", "lanewise._torch_operators")
_import_after("torch", "lanewise._shells")  # whose tables would slow a first fused call
_import_after("torch._dynamo", "lanewise._dynamo")

# A star import leaves Python's own functions alone.
__all__ = ["accelerate", "explain", "fuse", "get_isa", "get_num_threads", "set_num_threads"]
__all__ += ["Generator", "topk"]
__all__ += sorted(_FUNCTIONS.keys() - {"abs", "complex", "pow", "round"})
__all__ += sorted(_ALONG_FUNCTIONS.keys() - {"all", "any", "max", "min", "sum"})
