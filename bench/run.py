"""Runs the benchmark and prints its tables. Times are in nanoseconds per element."""

import argparse
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import chains
import checking
import compiled
import containers
import exact
import family
import functions
import fusing
import layouts
import library
import numpy as np
import package
import peers
import rows
import sizes

DOCS = Path(__file__).parent.parent / "docs"


def machine() -> str:
    fields = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    processor = (
        f"{fields.get('model name', 'Unnamed processor')}, family {fields.get('cpu family')}"
    )
    versions = [f"{m.__name__} {m.__version__}" for m in (np, peers.torch, peers.numexpr) if m]
    records = sorted(Path(sys.prefix, "conda-meta").glob("*.json"))
    versions += [
        " ".join(r.name.rsplit("-", 2)[:2])
        for r in records
        if re.match("sleef|intel-cmplr-lib", r.name)
    ]
    lacking = f"Could not be had: {', '.join(peers.missing)}.\n" if peers.missing else ""
    return (
        f"{processor}; {library.ALL_THREADS} threads; {library.WIDEST_ISA}.\n"
        f"Peers: {', '.join(versions)}.\n{lacking}"
    )


SECTIONS: dict[str, Callable[[], str]] = {
    section.__name__: section
    for section in (
        machine,
        functions.avx512,
        functions.avx2,
        functions.halves,
        functions.complexes,
        functions.cliffs,
        family.family_avx512,
        family.family_avx2,
        family.family_narrow_and_complex,
        family.family_cliffs,
        family.gradients,
        layouts.memory,
        layouts.layouts,
        layouts.sums,
        layouts.calls,
        exact.exact,
        exact.exact_memory,
        exact.transposes,
        chains.chains,
        compiled.compiled_loops,
        package.python_calls,
        package.python_chains,
        rows.rows,
        rows.rows_memory,
        rows.activations,
        rows.training,
        fusing.python_fusing,
        containers.python_containers,
        package.python_neighbours,
        checking.checking,
        sizes.sizes,
        sizes.errors,
    )
}


def publish(name: str, text: str) -> None:
    """Replaces what stands between the section's two marks in the docs. A mark also names the
    machine's widest instruction set, so that one machine's figures never pass for another's."""
    page = DOCS / "performance.md"
    mark = f"<!-- {name} on {library.WIDEST_ISA} -->\n"
    parts = page.read_text().split(mark)
    if len(parts) == 3:
        page.write_text(mark.join([parts[0], f"\n{text}\n", parts[2]]))
    elif name != "errors":  # which is only a plot, and the same on every machine
        print(f"Not published: {page.name} has no {mark}")
        return
    plot = {"sizes": "speed.png", "errors": "error.png"}.get(name)
    if plot and sizes.pyplot:
        shutil.copy(sizes.PLOTS / plot, DOCS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
    parser.add_argument("--publish", action="store_true", help="also write the results to docs/")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
    np.seterr(all="ignore")
    for name in dict.fromkeys(["machine", *(options.sections or SECTIONS)]):
        peers.restore_threads()
        text = SECTIONS[name]()
        print(f"## {name}\n\n{text}", flush=True)
        if options.publish:
            publish(name, text)


if __name__ == "__main__":
    main()
