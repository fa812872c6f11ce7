"""Whole NumPy programs with only `lanewise.fuse` added, beside the peers' forms of them."""

from chart import draw
from isolation import BUILD
from report import (
    TIE,
    Comparison,
    Report,
    figure,
    mean,
    print_header,
    print_row,
    ratio,
    spread,
    table,
)
from stopwatch import chosen
from workloads import WORKLOADS
from workloads.timing import FORMS, PEERS, Timing, forms_of, timing_of

SIZES = {10**3: "10³", 10**5: "10⁵", 10**7: "10⁷"}
SMALLEST, *LARGE = SIZES

Timings = dict[tuple[str, int], Timing]  # by program and size


def time_all(names: list[str]) -> Timings:
    forms = forms_of(PEERS)
    print_header("Program", "Elements", "Lanewise, ns", *(f"{peer} (lead)" for peer in PEERS))
    timings = {}
    for size in SIZES:
        for name in names:
            timings[name, size] = timing_of(name, size, forms)
            times = timings[name, size].per_element
            cells = [
                f"{figure(times[who])} ({ratio(times[who] / times['Lanewise'])})"
                if who in times
                else "-"
                for who in PEERS
            ]
            print_row(name, SIZES[size], figure(times["Lanewise"]), *cells)
    print_header("First call, ms", *FORMS)
    for name in names:
        print_row(name, *(figure(timings[name, SMALLEST].first_call.get(who)) for who in FORMS))
    return timings


def leads_over(peer: str, timings: Timings, sizes: list[int]) -> dict[str, float]:
    return {
        f"{name}, {SIZES[size]}": times[peer] / times["Lanewise"]
        for (name, size), (times, _) in timings.items()
        if size in sizes and peer in times
    }


def first_calls(who: str, timings: Timings) -> str:
    """The mean, and in brackets the longest. Only the first size finds nothing compiled."""
    firsts = [first for (_, size), (_, first) in timings.items() if size == SMALLEST]
    times = [first[who] for first in firsts if who in first]
    return f"{figure(mean(times))} ({figure(max(times))})" if times else "-"


def by_peer(title: str, timings: Timings) -> str:
    rows = [
        [f"{label} elements", "", *(spread(leads_over(peer, timings, [size])) for peer in PEERS)]
        for size, label in SIZES.items()
    ]
    rows.append(["First call, ms", *(first_calls(who, timings) for who in FORMS)])
    return table([title, *FORMS], rows)


def losses(timings: Timings) -> str:
    parts = []
    for peer in PEERS:
        leads = sorted(leads_over(peer, timings, LARGE).items(), key=lambda case: case[1])
        behind = [f"{label} ({lead:.2f}x)" for label, lead in leads if lead < TIE]
        if behind:
            parts.append(f"- Behind {peer}: {'; '.join(behind)}.\n")
    return "".join(parts)


def measure() -> Report:
    timings = time_all(chosen(WORKLOADS))
    held_out = {case: t for case, t in timings.items() if WORKLOADS[case[0]].is_held_out}
    tuned = {case: t for case, t in timings.items() if case not in held_out}
    groups = {"Sixteen NumPy programs": tuned, "Four held-out programs": held_out}
    headlines = [
        Comparison(f"{title} under `fuse`", peer, leads_over(peer, some, LARGE))
        for title, some in groups.items()
        for peer in ("NumPy", "numba", "torch.compile")
    ]
    small = leads_over("NumPy", timings, [SMALLEST])
    headlines.append(Comparison(f"All of those on {SIZES[SMALLEST]} elements", "NumPy", small))
    picture = BUILD / "bench" / "programs.png"
    panels = {
        f"{SIZES[size]} elements": {n: t.per_element for (n, s), t in timings.items() if s == size}
        for size in LARGE
    }
    draw(panels, picture)
    tables = [by_peer(title, some) for title, some in groups.items() if some]
    return Report("\n".join([*tables, losses(timings)]), headlines, [picture])
