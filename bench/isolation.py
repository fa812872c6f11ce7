"""A process for each measurement, so that none inherits another's threads, heap or crash."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")
BUILD = Path(os.environ.get("LANEWISE_BUILD", Path(__file__).parent.parent / "build")).resolve()

# Every contender allocates as cheaply as NumPy does at its best. Large blocks get huge pages, and
# the thresholds start where glibc would move them in a long run, so that small ones are reused.
ALLOCATION = {
    "THP_MEM_ALLOC_ENABLE": "1",
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"
    f":glibc.malloc.mmap_threshold={32 << 20}:glibc.malloc.trim_threshold={64 << 20}",
}


def isolated(function: Callable[..., Result], *arguments: Any) -> Result:
    os.environ.update(ALLOCATION)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
