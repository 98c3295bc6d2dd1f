"""The picture of a backtest."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from nextbatch.figures.style import GREY, colour, draw_legend, panels, plain


def backtest_figure(
    experiments: np.ndarray,
    curves: Mapping[str, np.ndarray],
    milestones: Mapping[str, float],
    measure: str,
    sign: float,
) -> Figure:
    """The median of each strategy's (runs, batches) curves, in a band from one quartile to the other."""
    figure, [axes] = panels(size=(7, 4.4))
    for index, (name, runs) in enumerate(curves.items()):
        # A run that has nothing yet ranks last, so the line starts once half of the runs have something.
        quartiles = np.quantile(np.nan_to_num(runs, nan=-np.inf), [0.25, 0.5, 0.75], axis=0, method="lower")
        low, median, high = sign * np.ma.masked_invalid(quartiles)
        shade = GREY if name == "random" else colour(index)
        axes.step(experiments, median, where="post", color=shade, label=plain(name), linewidth=1.8)
        axes.fill_between(experiments, low, high, step="post", color=shade, alpha=0.13, linewidth=0)
    for name, level in milestones.items():
        axes.axhline(sign * level, color="black", linewidth=0.7, linestyle=":")
        place = axes.get_yaxis_transform()
        axes.text(1, sign * level, plain(name), transform=place, fontsize=8, ha="right", va="bottom")
    axes.set(xlabel="Experiments", ylabel=plain(measure[0].upper() + measure[1:]), xlim=(0, None))
    draw_legend(figure)
    return figure
