"""What LANEWISE_CHECK costs. The mode is fixed for a process, so each has one of its own."""

import math
import os
import subprocess
from collections import defaultdict

from isolation import BUILD
from report import Report, figure, table
from stopwatch import is_quick


def measure() -> Report:
    best: dict[tuple[str, int, int], float] = defaultdict(lambda: math.inf)
    for mode in (0, 1) * (1 if is_quick() else 3):
        environment = os.environ | {"LANEWISE_CHECK": str(mode)}
        program = BUILD / "bench" / "checked_programs"
        for line in subprocess.check_output(program, env=environment, text=True).splitlines():
            name, count, time = line.split("\t")
            key = name, int(count), mode
            best[key] = min(best[key], float(time))
    names, counts = dict.fromkeys(key[0] for key in best), sorted({key[1] for key in best})
    rows = [
        [name, *(f"{figure(best[name, n, 0])} / {figure(best[name, n, 1])}" for n in counts)]
        for name in names
    ]
    return Report(table(["Elements", *(f"{count:,}" for count in counts)], rows))
