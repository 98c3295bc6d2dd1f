"""The figures of a study: curves over many runs, search patterns, and the surrogate's error."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nextbatch.figures.style import GREY, colour, draw_runs, panels, plain


class Curves(NamedTuple):
    x: np.ndarray
    runs: np.ndarray  # (runs, points)


class Panel(NamedTuple):
    title: str
    curves: Mapping[str, Curves]  # By strategy.
    x_label: str
    y_label: str
    optimum: float | None = None


class Samples(NamedTuple):
    """A strategy's experiments, over all its runs."""

    places: np.ndarray  # (experiments, 2), in the embedding
    numbers: np.ndarray  # Of each experiment within its run, from 1.
    results: np.ndarray


def curves_figure(shown: Sequence[Panel], columns: int = 4) -> Figure:
    size = (6.6, 4.0) if len(shown) == 1 else (4.0, 3.2) if len(shown) < 5 else (2.9, 2.2)
    figure, axes = panels(len(shown), columns, size)
    for each, panel in zip(axes, shown, strict=True):
        for index, (strategy, curves) in enumerate(panel.curves.items()):
            draw_runs(each, curves.x, curves.runs, colour(index), strategy)
        if panel.optimum is not None:
            each.axhline(panel.optimum, color=GREY, linestyle="--", linewidth=1, label="best known")
        each.set_title(plain(panel.title), fontsize=10)
        each.set_xlabel(panel.x_label, fontsize=9)
        each.set_ylabel(panel.y_label, fontsize=9)
    handles, labels = axes[0].get_legend_handles_labels()
    per_row = max(1, int(figure.get_figwidth() * 12 / (max(map(len, labels)) + 6)))
    figure.legend(handles, labels, loc="outside lower center", ncols=per_row, frameon=False, fontsize=9)
    return figure


def patterns_figure(samples: Mapping[str, Samples], moments: Sequence[int], higher_is_better: bool) -> Figure:
    """Two strategies' experiments up to each moment, and below them which of the two went there more."""
    figure, flat = panels(3 * (len(moments) + 1), len(moments) + 1, (1.95, 1.95))
    axes = np.array(flat, dtype=object).reshape(3, -1)
    (first_name, first), (second_name, second) = samples.items()
    places, results = np.vstack([first.places, second.places]), np.append(first.results, second.results)
    box = np.column_stack([places.min(axis=0), places.max(axis=0)]) + np.array([-3, 3])
    shades = {
        "cmap": "coolwarm" if higher_is_better else "coolwarm_r",
        "vmin": results.min(),
        "vmax": results.max(),
        "s": 3,
        "linewidths": 0,
    }
    dots = axes[0, 0].scatter(*places.T, c=results, **shades)
    best = places[results.argmax() if higher_is_better else results.argmin()]
    axes[0, 0].plot(*best, "*", color="black", markersize=11, markeredgecolor="white", markeredgewidth=0.5)
    axes[0, 0].set_title("all; ★ the best found", fontsize=9)
    _map(axes[1, 0], _density(places, box), box, "Greys", 0)
    axes[1, 0].set_title("density of all", fontsize=9)
    for column, moment in enumerate(moments, start=1):
        for row, (name, each) in enumerate(samples.items()):
            made = each.numbers <= moment
            axes[row, column].scatter(*each.places[made].T, c=each.results[made], **shades)
            axes[row, column].set_title(f"{plain(name)}, {moment}", fontsize=9)
        lead = _density(first.places[first.numbers <= moment], box)
        lead -= _density(second.places[second.numbers <= moment], box)
        _map(axes[2, column], lead, box, "BrBG", -np.abs(lead).max())
    for panel in flat:
        panel.set(xticks=[], yticks=[], xlim=box[0], ylim=box[1])
        panel.spines[:].set_visible(False)
    key = f"Density maps:\ngreen, more often\n{plain(first_name)};\nbrown, more often\n{plain(second_name)}"
    axes[2, 0].text(0.5, 0.5, key, ha="center", va="center", fontsize=9, transform=axes[2, 0].transAxes)
    figure.colorbar(dots, ax=axes[:2].ravel().tolist(), label="result", shrink=0.8, pad=0.01)
    return figure


def _density(places: np.ndarray, box: np.ndarray) -> np.ndarray:
    from scipy.ndimage import gaussian_filter

    counts = np.histogram2d(places[:, 0], places[:, 1], 60, box.tolist())[0]
    return gaussian_filter(counts / max(len(places), 1), 2)


def _map(axes: Axes, density: np.ndarray, box: np.ndarray, colours: str, low: float) -> None:
    extent, high = tuple(box.ravel()), np.abs(density).max()
    axes.imshow(density.T, colours, origin="lower", extent=extent, vmin=low, vmax=high, aspect="auto")


def add_boxes(figure: Figure, finals: Mapping[str, np.ndarray], names: Sequence[str], y_label: str) -> None:
    """In the free last cell of a figure: each strategy's (runs, regions) values, side by side."""
    spec = figure.axes[0].get_subplotspec()
    assert spec is not None
    axes = figure.add_subplot(spec.get_gridspec()[-1, -1])
    for index, values in enumerate(finals.values()):
        places = np.arange(len(names)) + 0.8 * ((index + 0.5) / len(finals) - 0.5)
        line = {"color": colour(index)}
        lines = {f"{part}props": line for part in ("box", "whisker", "cap", "median")}
        axes.boxplot(values, positions=places, widths=0.6 / len(finals), flierprops={"ms": 3}, **lines)  # type: ignore[arg-type]
    axes.set_xticks(range(len(names)), names)
    axes.set_title("at the end", fontsize=10)
    axes.set_ylabel(y_label, fontsize=9)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(labelsize=8)
