"""The CUDA back end against PyTorch and a device-to-device copy. It needs a GPU."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import lanewise
import torch
from stopwatch import Contender, figure, race, ratio, table

ROWS, COLUMNS = 16384, 16384 + 128


def on_gpu(call: Callable[[], object]) -> Contender:
    def run(times: int) -> None:
        for _ in range(4 * times):  # so that the wait at the end weighs little
            call()
        torch.cuda.synchronize()

    return run


def row(
    name: str, target: str, ours: Callable[[], Any], theirs: Callable[[], Any], moved: int
) -> list[str]:
    torch.testing.assert_close(
        ours()[:64].clone(), theirs()[:64], rtol=0.02, atol=0.02, equal_nan=True
    )
    source, copy = (torch.empty(moved // 2, dtype=torch.uint8, device="cuda") for _ in range(2))
    field = {
        "Lanewise": on_gpu(ours),
        "PyTorch": on_gpu(theirs),
        "copy": on_gpu(partial(copy.copy_, source)),
    }
    times = race(field, 4 * moved, 5)
    share = f"{times['copy'] / times['Lanewise']:.0%}"
    return [
        name,
        figure(1 / times["Lanewise"]),
        share,
        ratio(times["PyTorch"] / times["Lanewise"]),
        target,
    ]


def rows_for(dtype: Any) -> list[list[str]]:
    x, y, out = (torch.rand(ROWS, COLUMNS, device="cuda").to(dtype) for _ in range(3))
    a, whole = torch.rand(COLUMNS, device="cuda").to(dtype) + 1, (x * 100).to(torch.int8)
    turned, above_one, size, label = y.view(COLUMNS, ROWS).T, x + 1, x.nbytes, str(dtype)[6:]

    def snake(x: Any, a: Any, library: Any = lanewise) -> Any:
        return x + library.sin(a * x) ** 2 / a

    fused, rows = lanewise.fuse(snake), []
    for name in ("sin", "sinh", "asin", "acosh", "exp", "log", "tanh", "neg"):
        ours, theirs = (
            partial(getattr(m, name), above_one if name == "acosh" else x, out=out)
            for m in (lanewise, torch)
        )
        rows.append(row(f"{name} {label}", "90%, 1x", ours, theirs, 2 * size))
    cases: list[tuple[str, Callable[[], Any], Callable[[], Any], int]] = [
        ("AtanGrad", lambda: lanewise.atan_grad(x, y), lambda: y / (x * x + 1), 3 * size),
        (
            "sin of int8",
            lambda: lanewise.sin(whole, out=out),
            lambda: torch.sin(whole, out=out),
            size + whole.nbytes,
        ),
        (
            "sin, transposed",
            lambda: lanewise.sin(turned, out=out),
            lambda: torch.sin(turned, out=out),
            2 * size,
        ),
        ("Snake", lambda: fused(x, a), lambda: snake(x, a, torch), 2 * size),
    ]
    return rows + [row(f"{name} {label}", "2x", *rest) for name, *rest in cases]  # type: ignore[arg-type]


def launch_microseconds(function: Any, **options: Any) -> float:
    x, best = torch.rand(8, device="cuda"), float("inf")
    for _ in range(20):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(500):  # few enough that the queue does not fill
            function(x, **options)
        best = min(best, (time.perf_counter() - start) / 500 * 1e6)
    return best


def main() -> None:
    print(
        f"{torch.cuda.get_device_name()}; torch {torch.__version__}; {ROWS} x {COLUMNS} elements\n"
    )
    rows = [r for dtype in (torch.float32, torch.float16, torch.bfloat16) for r in rows_for(dtype)]
    print(table(["", "GB/s", "Share of a copy's speed", "Lead over PyTorch", "Target"], rows))
    launches = [
        [name, *(figure(launch_microseconds(m.sin, **options)) for m in (lanewise, torch))]
        for name, options in (
            ("sin(x)", {}),
            ("sin(x, out=y)", {"out": torch.empty(8, device="cuda")}),
        )
    ]
    print(table(["Microseconds for a warm launch", "Lanewise", "PyTorch"], launches))


if __name__ == "__main__":
    main()
