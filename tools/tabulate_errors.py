#!/usr/bin/env python3
"""Writes the worst cases that `make verify` found into the table in docs/accuracy.md."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
ROW = re.compile(r'\{"(\w+)", "(\w+)", ([\d.]+), \{(.*)\}\}, /\* (all|of) (\d+) \*/')
MARK = "<!-- errors -->\n"


def main() -> None:
    lines = ["| Function | Dtype | Worst error | At | Points |\n", "|---|---|---|---|---|\n"]
    for row in ROW.finditer((ROOT / "tests" / "worst_cases.def").read_text()):
        name, dtype, error, arguments, extent, count = row.groups()
        pairs = re.findall(r"\{(\S+), (\S+)\}", arguments)
        at = ", ".join(f"({real}, {imag})" if dtype[0] == "c" else real for real, imag in pairs)
        points = "all" if extent == "all" else f"{int(count):.0e}".replace("e+0", "e")
        lines.append(f"| {name} | {dtype} | {error} | `{at}` | {points} |\n")
    page = ROOT / "docs" / "accuracy.md"
    before, _, after = page.read_text().split(MARK)
    page.write_text(MARK.join([before, "\n" + "".join(lines) + "\n", after]))


if __name__ == "__main__":
    main()
