"""Pictures of what the model has learnt, from the data of its review."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from nextbatch.digits import percent
from nextbatch.figures.results import SIZE
from nextbatch.figures.spots import name_points
from nextbatch.figures.style import (
    GREY,
    axis_label,
    colour,
    draw_legend,
    draw_points,
    fix_margins,
    panels,
    plain,
    shortened,
)

EFFECT_COLUMNS = 4


def predicted_against_measured(
    held_out: Mapping[str, Sequence[Any]], label: str, log: bool = False
) -> Figure:
    figure, (axes,) = panels(size=SIZE)
    measured, predicted, sd = (np.array(held_out[key], float) for key in ("measured", "predicted", "sd"))
    both = np.r_[measured, predicted]
    ends = [np.nanmin(both), np.nanmax(both)]
    axes.plot(ends, ends, "--", color=GREY, linewidth=1, label="perfect prediction")
    axes.vlines(measured, predicted - sd, predicted + sd, color=colour(0), alpha=0.18, linewidth=1)
    draw_points(axes, measured, predicted, color=colour(0), alpha=0.8, label="recipe, ± 1 standard deviation")
    name_points(axes, measured, predicted, held_out["id"])
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel=f"Measured {label}", ylabel=f"Predicted {label}")
    fix_margins(figure)
    if log and ends[0] > 0:
        axes.set(xscale="log", yscale="log", ylim=(ends[0] / 2, ends[1] * 2))
    draw_legend(figure)
    return figure


def effects(
    curves: Sequence[Mapping[str, Any]], label: str, logarithmic: Sequence[str] = (), log: bool = False
) -> Figure:
    """A panel for each variable, all on one scale, so that a flat line means little effect."""
    labelled = any(isinstance(level, str) for curve in curves for level in curve["x"])  # Labels need room.
    height = 2.9 if labelled or len(curves) < 3 else 2.0
    figure, all_axes = panels(len(curves), EFFECT_COLUMNS, (SIZE[0] / 2, height))
    figure.set_figwidth(SIZE[0] * min(len(curves), 2))
    heights = np.array(
        [y for c in curves for y in (*c["y"], *c.get("low", ()), *c.get("high", ()), c["skipped"])], float
    )
    low, high = np.nanmin(heights), np.nanmax(heights)
    log = log and high > 10 * low > 0
    margin = 0.05 * (high - low or abs(high) or 1)
    for place, (axes, curve) in enumerate(zip(all_axes, curves, strict=True)):
        _draw_effect(axes, curve, curve["variable"] in logarithmic)
        # Equal limits, since shared axes take twice as long to lay out.
        axes.set_ylim((low / 1.2, high * 1.2) if log else (low - margin, high + margin))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        if place % EFFECT_COLUMNS:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(label)
    if not labelled:
        fix_margins(figure, top=0.25)
    for axes in all_axes if log else ():
        axes.set_yscale("log")
        axes.yaxis.set_minor_locator(NullLocator())
    return figure


def _draw_effect(axes: Axes, curve: Mapping[str, Any], logarithmic: bool) -> None:
    x, y = curve["x"], np.array(curve["y"], float)
    low, high = (
        np.array(curve.get(end, y), float) for end in ("low", "high")
    )  # An older review has no band.
    if any(isinstance(level, str) for level in x):
        axes.vlines(range(len(x)), low, high, color=colour(0), alpha=0.25, linewidth=6)
        axes.plot(y, "o", color=colour(0))
        labels = [plain(shortened(str(level), 14)) for level in x]
        slanted: dict[str, Any] = {"rotation": 45, "ha": "right"} if sum(map(len, labels)) > 22 else {}
        axes.set_xticks(range(len(x)), labels, **slanted)
        axes.set_xlim(-0.5, len(x) - 0.5)
    else:
        axes.fill_between(x, low, high, color=colour(0), alpha=0.15, linewidth=0)
        axes.plot(x, y, "-" if len(x) > 3 else "o-", color=colour(0), linewidth=2)
        if logarithmic and min(x, default=0) > 0:
            axes.set_xscale("log")
            axes.minorticks_off()
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
    if curve["skipped"] is not None:
        axes.axhline(curve["skipped"], color=colour(1), linestyle="--", linewidth=1, label="step left out")
        axes.legend(frameon=False, fontsize=8)
    axes.set_xlabel(axis_label(curve["variable"], curve["unit"], 22))
    doubt = "" if curve.get("clear", True) else ", unclear"
    axes.set_title(
        f"{percent(curve['share'])} of the effect{doubt}", fontsize=9, color=GREY, loc="right", y=1
    )
