"""What LANEWISE_CHECK costs. The mode is fixed for a process, so each has one of its own."""

import os
import subprocess

from library import BUILD
from report import figure, table


def checking() -> str:
    best: dict[str, list[float]] = {}
    for _ in range(5):
        for mode in (0, 1):
            environment = os.environ | {"LANEWISE_CHECK": str(mode)}
            printed = subprocess.check_output(BUILD / "bench/programs", env=environment, text=True)
            for line in printed.splitlines():
                name, _, time = line.rpartition(" ")
                times = best.setdefault(name, [float("inf")] * 2)
                times[mode] = min(times[mode], float(time))
    rows = [[name, figure(off), figure(on), f"{on / off:.2f}x"] for name, (off, on) in best.items()]
    return table(["", "Off", "On", "Cost"], rows) + "\nTarget: at most 3x.\n"
