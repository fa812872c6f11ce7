"""A fused function over a 4 GiB Dask array, on two workers that may hold 400 MiB each.

pip install "dask[array,distributed]" && python examples/larger_than_memory.py
"""

from typing import Any

import dask.array as da
import lanewise
from dask.distributed import Client, LocalCluster


@lanewise.fuse
def snake(x: Any, a: float) -> Any:
    return x + lanewise.sin(a * x) ** 2 / a


if __name__ == "__main__":
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="400MiB",
        host="127.0.0.1",
        dashboard_address=None,
    )
    with cluster, Client(cluster):
        x = da.linspace(0, 1, 2**29, chunks=2**21)
        y = snake(x, 1.0)  # nothing is computed yet
        print(f"{y.nbytes / 2**30} GiB in {y.npartitions} chunks: mean {y.mean().compute():.6f}")
