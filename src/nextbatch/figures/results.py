"""Pictures of what has been measured. Labels come ready from `axis_label`."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nextbatch.figures.spots import name_points
from nextbatch.figures.style import PALE, colour, draw_legend, draw_points, draw_runs, fix_margins, panels

SIZE = (4.5, 3.2)
_CROSSES: dict[str, Any] = {"color": PALE, "marker": "x", "linewidths": 0.8}
_RINGS: dict[str, Any] = {"edgecolors": PALE, "facecolors": "none", "linewidths": 0.8}


class Rows(NamedTuple):
    """For each experiment: its id, whether its results count, and whether they meet the limits."""

    ids: np.ndarray
    counting: np.ndarray
    meeting: np.ndarray


class Proposals(NamedTuple):
    ids: list[str]
    predicted: np.ndarray  # (designs, 2)
    deviations: np.ndarray


def best_so_far(values: np.ndarray, utilities: np.ndarray, rows: Rows, label: str) -> Figure:
    """Each result in the order told, and the best up to there of those that count and meet the limits."""
    figure, (axes,) = panels(size=SIZE)
    numbers, known = np.arange(1, len(values) + 1), np.isfinite(values)
    _draw_measured(axes, numbers, values, rows)
    if (within := known & rows.counting & rows.meeting).any():
        scores = np.where(within, utilities, -np.inf)
        records = np.flatnonzero(scores > np.r_[-np.inf, np.maximum.accumulate(scores)[:-1]])
        corners = np.r_[np.repeat(numbers[records], 2)[1:], numbers[known][-1]]
        draw_runs(axes, corners, np.repeat(values[records], 2)[None], colour(0), "best so far")
        draw_points(axes, numbers[records], values[records], color=colour(0), s=22, zorder=3)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Experiment", ylabel=label)
    fix_margins(figure)
    draw_legend(figure)
    return figure


def pareto_front(
    results: np.ndarray, rows: Rows, front: np.ndarray, proposed: Proposals, labels: list[str], joined: bool
) -> Figure:
    """Two goals against each other. `results` is (rows, 2), and `front` indexes it.

    The front's points are `joined` unless further goals lie out of the plane.
    """
    figure, (axes,) = panels(size=SIZE)
    _draw_measured(axes, results[:, 0], results[:, 1], rows)
    if len(front):
        best = results[front][np.argsort(results[front, 0])]
        axes.plot(*best.T, "o-" if joined else "o", color=colour(0), markersize=5, linewidth=1, label="front")
    if proposed.ids:
        (x, y), (x_sd, y_sd) = proposed.predicted.T, proposed.deviations.T
        axes.errorbar(x, y, y_sd, x_sd, fmt="none", color=colour(1), alpha=0.3, linewidth=1)
        axes.plot(x, y, "D", color=colour(1), markersize=5, label="proposed")
        name_points(axes, x, y, proposed.ids)
    axes.locator_params(axis="x", nbins=6)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    fix_margins(figure)
    draw_legend(figure)
    return figure


def _draw_measured(axes: Axes, x: np.ndarray, y: np.ndarray, rows: Rows) -> None:
    known = np.isfinite(x) & np.isfinite(y)
    for label, chosen, style in (
        ("measured", rows.counting & rows.meeting, {"color": PALE}),
        ("limits not met", rows.counting & ~rows.meeting, _CROSSES),
        ("set apart", ~rows.counting, _RINGS),
    ):
        if (shown := known & chosen).any():
            draw_points(axes, x[shown], y[shown], label=label, **style)
    name_points(axes, x, y, rows.ids)
