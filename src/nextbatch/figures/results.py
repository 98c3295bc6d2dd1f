"""Pictures of what has been measured. Labels come ready from `axis_label`."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nextbatch.figures.style import PALE, colour, draw_legend, draw_points, draw_runs, fix_margins, panels

SIZE = (4.5, 3.2)
_CROSSES: dict[str, Any] = {"color": PALE, "marker": "x", "linewidths": 0.8}


def best_so_far(values: np.ndarray, utilities: np.ndarray, eligible: np.ndarray, label: str) -> Figure:
    """Each result in the order told, and the best of the eligible ones up to there."""
    figure, (axes,) = panels(size=SIZE)
    numbers = np.arange(1, len(values) + 1)
    known = np.isfinite(values)
    if (within := known & eligible).any():
        draw_points(axes, numbers[within], values[within], color=PALE, label="measured")
        scores = np.where(within, utilities, -np.inf)
        records = np.flatnonzero(scores > np.r_[-np.inf, np.maximum.accumulate(scores)[:-1]])
        corners = np.r_[np.repeat(numbers[records], 2)[1:], numbers[known][-1]]
        draw_runs(axes, corners, np.repeat(values[records], 2)[None], colour(0), "best so far")
        draw_points(axes, numbers[records], values[records], color=colour(0), s=22, zorder=3)
    if (outside := known & ~eligible).any():
        draw_points(axes, numbers[outside], values[outside], label="limits not met", **_CROSSES)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Experiment", ylabel=label)
    fix_margins(figure)
    draw_legend(figure)
    return figure


def pareto_front(
    results: np.ndarray,
    eligible: np.ndarray,
    front: np.ndarray,
    proposed: np.ndarray,
    deviations: np.ndarray,
    labels: tuple[str, str],
    joined: bool,
) -> Figure:
    """Two goals against each other. `results`, `proposed` and `deviations` are (rows, 2).

    `front` indexes the results. Its points are `joined` unless further goals lie out of the plane.
    """
    figure, (axes,) = panels(size=SIZE)
    known = np.isfinite(results).all(axis=1)
    if (within := known & eligible).any():
        draw_points(axes, *results[within].T, color=PALE, label="measured")
    if (outside := known & ~eligible).any():
        draw_points(axes, *results[outside].T, label="limits not met", **_CROSSES)
    if len(front):
        best = results[front][np.argsort(results[front, 0])]
        axes.plot(*best.T, "o-" if joined else "o", color=colour(0), markersize=5, linewidth=1, label="front")
    if len(proposed):
        (x, y), (x_sd, y_sd) = proposed.T, deviations.T
        axes.errorbar(x, y, y_sd, x_sd, fmt="none", color=colour(1), alpha=0.3, linewidth=1)
        axes.plot(x, y, "D", color=colour(1), markersize=5, label="proposed")
    axes.locator_params(axis="x", nbins=6)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    fix_margins(figure)
    draw_legend(figure)
    return figure
