"""Prints the instruction set, threads and devices in use."""

import sys

from . import _core


def main() -> None:
    try:
        isa, threads = _core.get_isa(), _core.get_num_threads()
        gpus, why_none = _core.gpus()
    except (ValueError, RuntimeError) as error:
        sys.exit(f"lanewise: {error}")
    print(f"lanewise {_core.VERSION}\ninstruction set: {isa}\nthreads: {threads}")
    print("devices:", ", ".join(["CPU", *(f"cuda:{i} ({name})" for i, name in enumerate(gpus))]))
    if why_none:
        print(f"no GPU, because {why_none}")


if __name__ == "__main__":
    main()
