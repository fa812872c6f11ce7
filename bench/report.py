"""What a section of the benchmark hands back, and how its figures are written."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

Leads = dict[str, float]  # by the name of the case: the peer's time over ours
TIE = 0.95  # a lead from here up to 1 is within the noise


@dataclass
class Comparison:
    """A row of the table that opens docs/performance.md."""

    work: str
    beside: str
    leads: Leads


@dataclass
class Report:
    """What is published of a section. Its detail is only printed."""

    text: str
    headlines: list[Comparison] = field(default_factory=list)
    pictures: list[Path] = field(default_factory=list)


def mean(values: Iterable[float]) -> float:
    """Geometric."""
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs)) if logs else math.nan


def figure(value: float | None) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio(value: float | None) -> str:
    """In bold where Lanewise loses."""
    if value is None or math.isnan(value):
        return "-"
    text = f"{value:.2f}x" if value < 10 else f"{value:,.0f}x"
    return f"**{text}**" if value < 0.995 else text


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    names = list(header)
    return "".join(map(line, [names, ["---"] * len(names), *rows]))


def print_header(*names: str) -> None:
    """Begins a table whose rows are printed as they are measured."""
    print("\n" + table(names, []), end="")


def print_row(*cells: str) -> None:
    print(line(cells), end="")


def least(leads: Mapping[str, float]) -> str:
    worst = min(leads, key=leads.__getitem__)
    return f"{ratio(leads[worst])} ({worst})"


def spread(leads: Mapping[str, float]) -> str:
    """The mean, and in brackets the least."""
    return f"{ratio(mean(leads.values()))} ({ratio(min(leads.values()))})" if leads else "-"


def summary(comparisons: Iterable[Comparison]) -> str:
    """A row for each comparison whose peer could be had."""

    def row(comparison: Comparison) -> list[str]:
        leads = comparison.leads
        behind = f"{sum(lead < TIE for lead in leads.values())} of {len(leads)}"
        return [
            comparison.work,
            comparison.beside,
            ratio(mean(leads.values())),
            least(leads),
            behind,
        ]

    header = ["Work", "Beside", "Mean lead", "Least lead", f"Behind by over {1 - TIE:.0%}"]
    return table(header, (row(comparison) for comparison in comparisons if comparison.leads))
