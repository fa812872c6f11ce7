#!/usr/bin/env python3
"""Runs clang-tidy on every C file. Those that are compiled many times are checked as a few of the
builds, which between them read every header."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SAMPLE = re.compile(r"lanewise_(avx512_32|avx2_64|scalar_64|scalar_I8|scalar_U64|neon_32)\b")
# The analyser leaves a function after this many states. Its default takes twice as long in all.
SHALLOW = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=30000"]


def check(entry: dict[str, str]) -> bool:
    words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
    flags = [word for word in words if re.match("-[DIm]|-std|-isystem", word)]
    command = ["clang-tidy", "--quiet", entry["file"], "--", *flags, *SHALLOW]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout, end="")
    return result.returncode == 0


def main() -> int:
    entries = json.loads(Path(sys.argv[1], "compile_commands.json").read_text())
    chosen = [e for e in entries if "/kernels/" not in e["file"] or SAMPLE.search(e["command"])]
    for outside in (*Path("examples/snake").glob("*.c"), Path("tests/clients/client.c")):
        chosen.append({"file": str(outside), "command": entries[0]["command"]})
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return not all(list(pool.map(check, chosen)))


if __name__ == "__main__":
    sys.exit(main())
