"""usage: python -m lanewise [script | -m module | -c command] [argument ...]

Runs the program as `python` would, with Lanewise's kernels under NumPy's own functions.
With no arguments, prints the instruction set, threads and devices in use."""

import sys

from . import _core, _script


def report() -> None:
    try:
        isa, threads = _core.get_isa(), _core.get_num_threads()
        gpus, why_none = _core.gpus()
    except (ValueError, RuntimeError) as error:
        sys.exit(f"lanewise: {error}")
    print(f"lanewise {_core.VERSION}\ninstruction set: {isa}\nthreads: {threads}")
    print("devices:", ", ".join(["CPU", *(f"cuda:{i} ({name})" for i, name in enumerate(gpus))]))
    if why_none:
        print(f"no GPU, because {why_none}")


def main() -> None:
    """Not argparse, which would take the program's options for its own."""
    loaders = {"-m": _script.load_module, "-c": _script.load_command, "--": _script.load_script}
    match sys.argv[1:]:
        case []:
            report()
        case ["-h" | "--help", *_]:
            print(__doc__)
        case [option, target, *arguments] if option in loaders:
            _script.run(loaders[option], target, arguments)
        case [joined, *arguments] if joined[:2] in ("-m", "-c") and joined[2:]:
            _script.run(loaders[joined[:2]], joined[2:], arguments)
        case [script, *arguments] if not script.startswith("-"):
            _script.run(_script.load_script, script, arguments)
        case _:
            print(__doc__, file=sys.stderr)
            sys.exit(2)


if __name__ == "__main__":
    main()
