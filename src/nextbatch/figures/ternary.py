"""Three parts of a mixture, in a triangle."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nextbatch.figures.spots import name_points
from nextbatch.figures.style import GREY, colour, draw_legend, draw_points, plain, shortened

CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, 3**0.5 / 2]])
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}


def in_triangle(amounts: np.ndarray) -> np.ndarray:
    """(rows, 3) amounts as (rows, 2) places. A row with none of the three has no place, and is NaN."""
    totals = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(totals > 0, totals, np.nan) @ CORNERS


def ternary(
    amounts: np.ndarray,
    values: np.ndarray,
    utilities: np.ndarray,
    pending: np.ndarray,
    ids: np.ndarray,
    parts: Sequence[str],
    unit: str,
    label: str,
) -> Figure:
    """Recipes by their shares of three parts, coloured by a result. The best lie on top."""
    figure = Figure(figsize=(4.8, 3.5), layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.14, 0.96))
    axes.set_axis_off()
    axes.fill(*CORNERS.T, fill=False, edgecolor=GREY, linewidth=1)
    for side, offset in enumerate([(-0.055, 0.01), (0, -0.05), (0.055, 0.01)]):
        own, following, preceding = np.roll(CORNERS, -side, axis=0)
        for share in (0.2, 0.4, 0.6, 0.8):
            ends = share * own + (1 - share) * np.array([preceding, following])
            axes.plot(*ends.T, color="#e0e0e0", linewidth=0.6, zorder=0)
            x, y = ends[0] + offset
            axes.text(x, y, f"{share * 100:.0f}", fontsize=8, color=GREY, **_CENTRED)
    for corner, rise, part in zip(CORNERS, (-0.07, -0.07, 0.06), parts, strict=True):
        axes.text(corner[0], corner[1] + rise, plain(shortened(part, 18)), fontsize=11, **_CENTRED)
    basis = "%" if unit == "fraction" else unit
    axes.text(0.5, -0.13, f"Share of these three ({basis})", fontsize=9, color=GREY, **_CENTRED)

    places = in_triangle(amounts)
    shown = np.flatnonzero(np.isfinite(places).all(axis=1) & np.isfinite(values))
    shown = shown[np.argsort(utilities[shown])]
    if len(shown):
        size = 36 if len(shown) < 100 else 16 if len(shown) < 1000 else 6
        dots = draw_points(axes, *places[shown].T, c=values[shown], cmap="viridis", s=size, zorder=2)
        figure.colorbar(dots, label=label, shrink=0.7).ax.tick_params(labelsize=8)
    named = np.r_[shown, np.flatnonzero(pending)]
    name_points(axes, places[named, 0], places[named, 1], ids[named])
    if pending.any():
        axes.plot(*places[pending].T, "D", label="pending", color=colour(1), mfc="none", mew=1.2, ms=5)
        draw_legend(figure)
    return figure
