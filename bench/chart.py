"""The chart of whole programs."""

from pathlib import Path
from typing import Any

from matplotlib import pyplot
from matplotlib.ticker import FixedLocator, NullLocator
from report import mean
from workloads import WORKLOADS

Times = dict[str, dict[str, float]]  # by program, and then by contender

OURS = "#8fbce6"
MARKS = {
    "torch.compile": ("o", "#d1410c"),
    "numba": ("D", "#1a1a1a"),
    "JAX": ("^", "#7b4fc9"),
    "numexpr": ("x", "#2e8b57"),
}
TICKS = (0.1, 0.3, 1, 3, 10, 30, 100, 300)


def speeds_of(times: Times) -> Times:
    """Over NumPy's, by the label of the row. Each set of programs is headed by its mean, which
    leaves out a contender that lacks one of them."""
    rows: Times = {}
    for is_held_out, title in ((False, "Mean"), (True, "Mean of the held-out")):
        speeds = {
            name.replace("_", " "): {who: each["NumPy"] / time for who, time in each.items()}
            for name, each in times.items()
            if WORKLOADS[name].is_held_out == is_held_out
        }
        if speeds:
            complete = set.intersection(*map(set, speeds.values()))
            rows[title] = {who: mean(row[who] for row in speeds.values()) for who in complete}
            rows |= speeds
    return rows


def draw_panel(axes: Any, title: str, rows: Times) -> None:
    ours = [row["Lanewise"] for row in rows.values()]
    axes.barh(list(rows), [speed - 1 for speed in ours], 0.7, 1, color=OURS, label="Lanewise")
    for who, (marker, colour) in MARKS.items():
        points = [(row[who], i) for i, row in enumerate(rows.values()) if who in row]
        if points:
            axes.scatter(*zip(*points, strict=True), 20, colour, marker=marker, label=who, zorder=3)
    for i, (label, speed) in enumerate(zip(rows, ours, strict=True)):
        is_mean = label.startswith("Mean")
        style = {"weight": "bold" if is_mean else "normal", "color": "#1f5f99", "va": "center"}
        axes.text(1.11, i, f"{speed:.1f}x", style, ha="right", transform=axes.get_yaxis_transform())
        if is_mean:
            axes.axhspan(i - 0.5, i + 0.5, color="#eeeeee", zorder=0)
    axes.axvline(1, color="#444444", lw=1)
    axes.set(xscale="log", title=title, xlabel="Speed over NumPy's (further right is faster)")
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.xaxis.set(major_locator=FixedLocator(TICKS), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.tick_params(left=False)
    axes.grid(axis="x", color="#dddddd")
    axes.set_axisbelow(True)
    axes.spines[["top", "right", "left"]].set_visible(False)


def draw(panels: dict[str, Times], picture: Path) -> None:
    size = (11, 1.6 + 0.27 * (len(WORKLOADS) + 2))
    plot, grid = pyplot.subplots(
        1, len(panels), figsize=size, sharex=True, sharey=True, layout="constrained"
    )
    for axes, (title, times) in zip(grid, panels.items(), strict=True):
        draw_panel(axes, title, speeds_of(times))
    handles, labels = grid[0].get_legend_handles_labels()
    order = sorted(range(len(labels)), key=lambda i: labels[i] != "Lanewise")
    plot.legend(
        [handles[i] for i in order],
        [labels[i] for i in order],
        loc="outside upper center",
        ncols=len(labels),
        frameon=False,
        title="NumPy programs with only @lanewise.fuse added, beside each peer's own form of them",
    )
    plot.savefig(picture, dpi=100)
