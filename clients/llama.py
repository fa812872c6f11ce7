"""Checks and times llama.cpp's Ascend back end on Lanewise, beside llama.cpp's own CPU back end."""

import argparse
import platform
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import page
import sessions
import write_gguf
from numpy.typing import NDArray
from report import Report, figure, print_header, print_row, ratio, table
from sessions import Setup, session

Logits = NDArray[np.float32]
Faults = Iterator[str]

FOLDER = Path(sys.prefix).parent  # of install.sh
ATTENTION = {True: "fused", False: "not fused"}
ISAS = ("scalar", "neon") if platform.machine() == "aarch64" else ("scalar", "avx2", "avx512")
WORKS = {"generation": sessions.generation_rate, "512-token prompt": sessions.prompt_rate}
ROUNDS = 5


# For quantised weights llama.cpp's CPU back end rounds the activations to 8 bits, and its Ascend
# back end to f16. So the CPU back end is also run on the same weights stored as f16.
MOST_ERROR = 1e-5
MOST_ERROR_BESIDE_8_BITS = 5e-3


def model_file(form: str, expand: bool = False) -> Path:
    path = FOLDER / (f"{form}_as_F16.gguf" if expand else f"{form}.gguf")
    if not path.exists():
        write_gguf.write(form, path, expand)
    return path


def setup_for_logits(form: str, fused: bool) -> Setup:
    return Setup(model_file(form), True, fused, threads=1, options={"logits_all": True})


def logits_of(setup: Setup) -> Logits:
    with session(setup) as s:
        return s.run(sessions.logits)


def error_of(found: Logits, expected: Logits) -> float:
    """As in llama.cpp's own tests: summed squared error over summed squared result."""
    return float(
        np.square(found - expected).sum(dtype=float) / np.square(expected).sum(dtype=float)
    )


def is_all_on_the_device(log: str) -> bool:
    """Only the look-up of the tokens is left to the host, which makes two splits."""
    return bool(re.search(r"offloaded (\d+)/\1 layers", log)) and ", splits = 2," in log


def check_logits(forms: list[str]) -> Faults:
    print_header("Weights", "Attention", "Error", "Beside them as f16", "The capital of France?")
    for form in forms:
        for fused, attention in ATTENTION.items():
            setup = setup_for_logits(form, fused)
            with session(setup) as s:
                found, answer = s.run(sessions.logits), s.run(sessions.answer)
                log = s.log.read_text(errors="replace")
            peer = replace(setup, on_lanewise=False)
            error = f16_error = error_of(found, logits_of(peer))
            if form != "F16":
                f16_error = error_of(found, logits_of(replace(peer, model=model_file(form, True))))
            print_row(form, attention, f"{error:.1e}", f"{f16_error:.1e}", repr(answer))
            if not is_all_on_the_device(log):
                yield f"{form}, {attention}: some layer is not on the Ascend device"
            if not (error <= MOST_ERROR_BESIDE_8_BITS and f16_error <= MOST_ERROR):
                yield f"{form}, {attention}: the error is too large"
            if "Paris" not in answer:
                yield f"{form}, {attention}: the answer is wrong"


def run_checked(setup: Setup) -> tuple[Logits, list[str]]:
    """The logits in check mode, and its findings over the model's whole life."""
    with session(replace(setup, variables={"LANEWISE_CHECK": "1"})) as s:
        found = s.run(sessions.logits)
        s.run(sessions.answer)
        s.run(sessions.close)
        return found, re.findall("lanewise: .*", s.log.read_text(errors="replace"))


def check_bits(forms: list[str]) -> Faults:
    """An instruction set that the processor lacks stands for the widest that it has."""
    print_header("Weights", "Attention", "2 threads", *ISAS, "check mode", "Findings")
    for form in forms:
        for fused, attention in ATTENTION.items():
            setup = setup_for_logits(form, fused)
            expected = logits_of(setup).tobytes()
            others = [
                replace(setup, threads=2),
                *(replace(setup, variables={"LANEWISE_ISA": isa}) for isa in ISAS),
            ]
            checked, findings = run_checked(setup)
            same = [found.tobytes() == expected for found in (*map(logits_of, others), checked)]
            cells = ["same" if is_same else "differs" for is_same in same]
            print_row(form, attention, *cells, str(len(findings)))
            yield from findings
            if not all(same):
                yield f"{form}, {attention}: the bits differ"


def compare_rates(setup: Setup) -> Iterator[str]:
    """For each work, the best rounds on Lanewise and on the CPU back end, taken in turns."""
    with session(setup) as first, session(replace(setup, on_lanewise=False)) as second:
        for work in WORKS.values():
            rates = []
            for contender in (first, second) * ROUNDS:
                time.sleep(0.02)  # until the other's threads have stopped spinning
                rates.append(contender.run(work))
            ours, theirs = max(rates[::2]), max(rates[1::2])
            yield f"{figure(ours)} / {figure(theirs)}, {ratio(ours / theirs)}"


def speed_table(forms: list[str]) -> str:
    columns = [(fused, threads) for fused in ATTENTION for threads in (1, 2)]
    rows = []
    for form in forms:
        found = [list(compare_rates(Setup(model_file(form), True, *column))) for column in columns]
        rows += [[f"{form}, {work}", *cells] for work, *cells in zip(WORKS, *found, strict=True)]
    names = [f"{ATTENTION[fused].capitalize()}, threads: {threads}" for fused, threads in columns]
    return table(["Tokens a second", *names], rows)


def peak_of(setup: Setup) -> float:
    with session(setup) as s:
        s.run(sessions.prompt_rate)
        s.run(sessions.generation_rate)
        return s.run(sessions.peak_megabytes)


def compare_peaks(form: str, is_mapped: bool) -> str:
    setup = Setup(model_file(form), True, options={"use_mmap": is_mapped})
    ours, theirs = peak_of(setup), peak_of(replace(setup, on_lanewise=False))
    return f"{figure(ours)} / {figure(theirs)}, {ours / theirs - 1:+.0%}"


def memory_table(forms: list[str]) -> str:
    rows = [[form, compare_peaks(form, False), compare_peaks(form, True)] for form in forms]
    return table(["Peak MB", "The file is read", "The file is mapped"], rows)


CHECKS = {"logits": check_logits, "bits": check_bits}
TABLES = {"speed": speed_table, "memory": memory_table}


def parse_options() -> argparse.Namespace:
    known = [*CHECKS, *TABLES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", default=known, metavar="section", help=", ".join(known)
    )
    parser.add_argument("--format", choices=write_gguf.FORMATS, action="append")
    parser.add_argument("--publish", action="store_true", help="also write the figures to docs/")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(known):
        parser.error(f"no section is named {', '.join(unknown)}; there are {', '.join(known)}")
    return options


def main() -> None:
    options = parse_options()
    forms = options.format or list(write_gguf.FORMATS)
    faults: list[str] = []
    for name in options.sections:
        if name in CHECKS:
            faults += CHECKS[name](forms)
            continue
        text = TABLES[name](forms)
        print("\n" + text, end="")
        if options.publish:
            page.publish(page.DOCS, f"llama_{name}", Report(text))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
