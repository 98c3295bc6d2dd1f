"""A prediction, or its uncertainty, over two variables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from nextbatch.figures.spots import name_points
from nextbatch.figures.style import colour, draw_points, plain, shortened


class Side(NamedTuple):
    """One of the two variables. Labels stand at 0, 1, 2 and so on."""

    label: str
    places: np.ndarray
    labels: Sequence[str] | None
    log: bool
    of_rows: np.ndarray  # The place of each experiment, or NaN.


def surface(
    sides: tuple[Side, Side],
    heights: np.ndarray,
    barred: np.ndarray,
    ids: np.ndarray,
    pending: np.ndarray,
    label: str,
    colours: str,
) -> Figure:
    """`heights` is (y, x), and NaN where there is no such recipe. Cells that are `barred` are hatched."""
    figure = Figure(figsize=(4.8, 3.7), layout="constrained")
    axes, (across, up) = figure.add_subplot(), sides
    edges = _edges(across), _edges(up)
    mesh = axes.pcolormesh(*edges, np.ma.masked_invalid(heights), cmap=colours, rasterized=True)
    figure.colorbar(mesh, label=label).ax.tick_params(labelsize=8)
    veils = []
    if (veiled := barred & np.isfinite(heights)).any():
        corners = (np.repeat(each, 2)[1:-1] for each in edges)  # So that the outline follows the cells.
        doubled = np.kron(veiled, np.ones((2, 2)))
        axes.contourf(*corners, doubled, [0.5, 1.5], colors=["#ffffff66"], hatches=["///"])
        veils = [Patch(facecolor="white", hatch="////", label="not allowed")]
    x, y = across.of_rows, up.of_rows
    known = np.isfinite(x + y)
    for name, rows, style in (
        ("measured", known & ~pending, {"color": "white", "edgecolors": "black"}),
        ("pending", known & pending, {"color": colour(1), "edgecolors": "white", "marker": "D"}),
    ):
        if rows.any():
            draw_points(axes, x[rows], y[rows], label=name, linewidths=0.5, clip_on=False, **style)
    name_points(axes, x, y, ids)
    axes.set(xscale="log" if across.log else "linear", yscale="log" if up.log else "linear")
    axes.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]], xlabel=across.label, ylabel=up.label)
    _set_ticks(axes.xaxis, across, {"rotation": 45, "ha": "right"})
    _set_ticks(axes.yaxis, up, {})
    axes.tick_params(labelsize=8)
    if handles := [*axes.get_legend_handles_labels()[0], *veils]:
        figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure


def _edges(side: Side) -> np.ndarray:
    places = np.log(side.places) if side.log else side.places
    half = np.diff(places) / 2
    edges = np.r_[places[0] - half[0], places[:-1] + half, places[-1] + half[-1]]
    return np.exp(edges) if side.log else edges


def _set_ticks(axis: Axis, side: Side, slanted: dict[str, Any]) -> None:
    if side.labels:
        labels = [plain(shortened(label, 14)) for label in side.labels]
        axis.set_ticks(side.places, labels, **(slanted if sum(map(len, labels)) > 30 else {}))
    elif not side.log:
        axis.set_major_locator(MaxNLocator(6))
