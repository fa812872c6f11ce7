"""Runs the benchmark. Each section prints its cases as it goes, and then its summary."""

import argparse
import importlib
import os
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import machine
import page
from isolation import BUILD, isolated
from report import Report, summary
from stopwatch import QUICK

# Each is a module with `measure() -> Report`. They stand in the order of the page.
SECTIONS = (
    "programs",
    "accelerated",
    "backend",
    "language_model",
    "functions",
    "other_functions",
    "unusual",
    "exact",
    "calls",
    "rows",
    "indices",
    "draws",
    "copies",
    "sorts",
    "attention",
    "products",
    "memory",
    "checking",
    "errors",
)


def measure(section: str) -> Report:
    report: Report = importlib.import_module(section).measure()
    return report


def run_section(section: str, is_quick: bool) -> Report:
    """Compilers start with empty caches, so that a first call is one. A quick run keeps them."""
    with tempfile.TemporaryDirectory() as empty:
        for name in ("NUMBA_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
            os.environ[name] = str(Path(BUILD / "bench" if is_quick else empty, name.lower()))
        return isolated(measure, section)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="section", help=", ".join(SECTIONS))
    parser.add_argument("--publish", action="store_true", help="also write the results to docs/")
    parser.add_argument(
        "--quick",
        action="store_true",
        help="only show that the sections work: a few cases, one round, and a copy of the page",
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
    is_partial = options.sections and set(options.sections) != set(SECTIONS)
    if options.publish and is_partial and not options.quick and not page.names(machine.processor()):
        parser.error("the page's figures are another processor's, so publish all sections or none")
    return options


def main() -> None:
    options = parse_options()
    os.environ["PYTHONUNBUFFERED"] = "1"
    docs = page.DOCS
    if options.quick:
        os.environ[QUICK] = "1"
        docs = shutil.copytree(docs, BUILD / "bench" / "docs", dirs_exist_ok=True)
    failed = []
    for section in ("machine", *(options.sections or SECTIONS)):
        print(f"## {section}\n", flush=True)
        start = time.perf_counter()
        try:
            report = run_section(section, options.quick)
            print(f"\n{report.text}\n{summary(report.headlines) if report.headlines else ''}")
            if options.publish:
                page.publish(docs, section, report)
        except Exception:  # the other sections are still worth having
            traceback.print_exc()
            failed.append(section)
        print(f"{section} took {time.perf_counter() - start:.0f} s.\n", flush=True)
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
