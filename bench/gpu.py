"""The CUDA back end against PyTorch and a device-to-device copy. It needs a GPU."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import lanewise
import torch
from report import figure, mean, ratio, table
from stopwatch import Contender, race

ROWS, COLUMNS = 16384, 16384 + 128
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16, "f64": torch.float64}
OF_ONE = (
    "neg sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log "
    "log2 log10 log1p sinc erf erfc ndtri lgamma digamma"
).split()
OF_TWO = "add divide remainder floor_divide pow atan2 xlogy logaddexp".split()

Case = tuple[Callable[[], Any], Callable[[], Any], int]  # ours, PyTorch's, and the bytes moved


def on_gpu(call: Callable[[], object]) -> Contender:
    def run(times: int) -> None:
        for _ in range(6 * times):  # so that the wait at the end weighs little
            call()
        torch.cuda.synchronize()

    return run


def measure(ours: Callable[[], Any], theirs: Callable[[], Any], moved: int) -> tuple[float, float]:
    """Our share of a copy's speed, and our lead over PyTorch."""
    torch.testing.assert_close(
        ours()[:64].clone(), theirs()[:64], rtol=0.02, atol=0.02, equal_nan=True
    )
    source, copy = (torch.empty(moved // 2, dtype=torch.uint8, device="cuda") for _ in range(2))
    field: dict[str, Any] = {"ours": ours, "theirs": theirs, "copy": partial(copy.copy_, source)}
    times = race({name: on_gpu(call) for name, call in field.items()}, moved, 3)
    return times["copy"] / times["ours"], times["theirs"] / times["ours"]


def random(dtype: Any) -> Any:
    return (torch.rand(ROWS, COLUMNS, device="cuda") * 0.98 + 0.01).to(dtype)


def functions(dtype: Any) -> dict[str, Case]:
    x, above_one, out = random(dtype), random(dtype) + 1, random(dtype)
    cases: dict[str, Case] = {}
    for name in OF_ONE + OF_TWO:
        given = (x, above_one) if name in OF_TWO else (above_one if name == "acosh" else x,)
        theirs = getattr(torch, name, None) or getattr(torch.special, name)
        ours = partial(getattr(lanewise, name), *given, out=out)
        if name == "ndtri" and dtype.itemsize == 2:  # which PyTorch lacks
            continue
        cases[name] = ours, partial(theirs, *given, out=out), (len(given) + 1) * x.nbytes
    return cases


def snake(x: Any, a: Any) -> Any:
    return x + torch.sin(a * x) ** 2 / a


def gelu(x: Any) -> Any:
    return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def compounds(dtype: Any) -> dict[str, Case]:
    x, y, out = random(dtype), random(dtype), random(dtype)
    a, whole, turned = x[0] + 1, (x * 100).to(torch.int8), y.view(COLUMNS, ROWS).T

    def sine_of(given: Any) -> Case:
        ours, theirs = (partial(m.sin, given, out=out) for m in (lanewise, torch))
        return ours, theirs, given.nbytes + out.nbytes

    return {
        "AtanGrad": (lambda: lanewise.atan_grad(x, y), lambda: y / (x * x + 1), 3 * x.nbytes),
        "sin of int8": sine_of(whole),
        "sin, transposed": sine_of(turned),
        "Snake, fused": (partial(lanewise.fuse(snake), x, a), partial(snake, x, a), 2 * x.nbytes),
        "GELU, fused": (partial(lanewise.fuse(gelu), x), partial(gelu, x), 2 * x.nbytes),
    }


def along_rows(dtype: Any) -> dict[str, Case]:
    x = random(dtype)
    flat = x.view(-1)

    def rows_of(length: int) -> Any:
        return flat[: flat.numel() // length * length].view(-1, length)

    def case(name: str, theirs: Any, given: Any, axis: int) -> Case:
        ours = partial(getattr(lanewise, name), given, axis=axis)
        return ours, partial(theirs, given, axis), given.nbytes + ours().nbytes

    layouts = {f"rows of {n:,}": (rows_of(n), 1) for n in (5, 400, 5000)}
    layouts["columns"] = x, 0
    peers = {"sum": torch.sum, "max": torch.amax, "var": partial(torch.var, correction=0)}
    peers |= {"cumsum": torch.cumsum, "softmax": torch.softmax}
    cases = {
        f"{name}, {layout}": case(name, theirs, *where)
        for name, theirs in peers.items()
        for layout, where in layouts.items()
    }
    for name in ("sum", "max"):
        cases[f"{name}, one row"] = case(name, peers[name], flat.view(1, -1), 1)
    return cases


def report(cases_for: Callable[[Any], dict[str, Case]]) -> str:
    columns = []
    for dtype in DTYPES.values():
        cases = cases_for(dtype)
        with ThreadPoolExecutor(8) as pool:  # the kernels compile side by side
            list(pool.map(lambda case: case[0]().shape, cases.values()))
        columns.append({name: measure(*case) for name, case in cases.items()})
        del cases

    def cell(share: float, lead: float) -> str:
        return f"{share:.0%}, {ratio(lead)}"

    rows = [[name, *(cell(*c[name]) if name in c else "-" for c in columns)] for name in columns[0]]
    means = [cell(*map(mean, zip(*c.values(), strict=True))) for c in columns]
    return table(["", *DTYPES], [*rows, ["Mean", *means]])


def launches() -> str:
    x, out = torch.rand(8, device="cuda"), torch.empty(8, device="cuda")
    cases = {
        "`sin(x)`": [partial(m.sin, x) for m in (lanewise, torch)],
        "`sin(x, out=y)`": [partial(m.sin, x, out=out) for m in (lanewise, torch)],
        "Snake": [partial(lanewise.fuse(snake), x, out), partial(snake, x, out)],
    }
    rows = []
    for name, calls in cases.items():
        best = [math.inf] * len(calls)
        for _ in range(30):
            for i, call in enumerate(calls):
                torch.cuda.synchronize()
                start = time.perf_counter()
                for _ in range(100):  # few enough that the queue does not fill
                    call()
                best[i] = min(best[i], (time.perf_counter() - start) / 100 * 1e6)
        rows.append([name, *map(figure, best)])
    return table(["Microseconds for a warm launch", "Lanewise", "PyTorch"], rows)


def main() -> None:
    x = random(torch.float32)
    copy = race({"copy": on_gpu(partial(torch.empty_like(x).copy_, x))}, 12 * x.nbytes)["copy"]
    start = time.perf_counter()
    lanewise.sinh(x[0].double())
    first = time.perf_counter()
    lanewise.cosh(x[0].double())
    print(
        f"{torch.cuda.get_device_name()}; torch {torch.__version__}; {ROWS} x {COLUMNS} elements. "
        f"A copy moves {1 / copy:.0f} GB/s. The first kernel took {first - start:.2f} s to "
        f"compile, and the next {time.perf_counter() - first:.2f} s.\n"
    )
    for cases_for in (functions, compounds, along_rows):
        print(report(cases_for), flush=True)
    print(launches())


if __name__ == "__main__":
    main()
