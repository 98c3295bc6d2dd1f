"""The look that all figures share. Without pyplot, there is no current figure for threads to contend for."""

import threading
import warnings
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"
PALE = "#a9b2ba"
# Beyond this many, points go into an SVG as one image, which keeps it small and quick.
MANY_POINTS = 600

_saving = threading.Lock()  # Matplotlib's settings and its parser of tick labels are global.


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def plain(text: str) -> str:
    """A user's text, kept from being read as a formula."""
    return "".join(letter if letter.isprintable() else " " for letter in text).replace("$", r"\$")


def axis_label(name: str, unit: str | None, longest: int = 28) -> str:
    return plain(shortened(name, longest) + (f" ({unit})" if unit else ""))


def shortened(text: str, longest: int) -> str:
    """Cut in the middle, since long labels often differ only at their ends."""
    return text if len(text) <= longest else f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"


def panels(
    count: int = 1, columns: int = 4, size: tuple[float, float] = (4.2, 3.1)
) -> tuple[Figure, list[Axes]]:
    """A figure with this many axes, row by row, each of this size in inches."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(color="#e8e8e8", linewidth=0.6)
        each.set_axisbelow(True)
        each.tick_params(labelsize=8)
    return figure, axes


def fix_margins(figure: Figure, top: float = 0.35, bottom: float = 0.5) -> None:
    """In inches, above and below each row. Fitting margins to the labels takes longer than the drawing."""
    rows = figure.axes[0].get_gridspec().nrows  # type: ignore[union-attr]
    width, height = figure.get_size_inches()
    for axes in figure.axes:
        axes.ticklabel_format(axis="y", scilimits=(-3, 6))  # So that the numbers fit.
        axes.yaxis.offsetText.set(fontsize=8, horizontalalignment="right")
    figure.set_layout_engine(None)
    figure.subplots_adjust(
        left=0.78 / width,
        right=1 - 0.15 / width,
        top=1 - top / height,
        bottom=bottom / height,
        wspace=0.14,
        hspace=(top + bottom) / (height / rows - top - bottom),
    )


def draw_runs(axes: Axes, x: np.ndarray, runs: np.ndarray, colour: str, label: str | None = None) -> None:
    """The mean of (runs, points) curves, such as the best so far, with a band of one deviation."""
    mean = runs.mean(axis=0)
    axes.plot(x, mean, color=colour, label=label and plain(label), linewidth=1.5)
    if len(runs) > 1:
        sd = runs.std(axis=0, ddof=1)
        axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.15, linewidth=0)


def draw_points(axes: Axes, x: np.ndarray, y: np.ndarray, **style: Any) -> PathCollection:
    """A scatter whose dots shrink as they multiply."""
    size = 26 if len(x) < 60 else 14 if len(x) < MANY_POINTS else 6
    return axes.scatter(x, y, **{"s": size, "linewidths": 0, "rasterized": len(x) > MANY_POINTS, **style})


def draw_legend(figure: Figure) -> None:
    """Above the axes, where it hides no point."""
    spacing: dict[str, Any] = {"handletextpad": 0.3, "handlelength": 1.4, "columnspacing": 1.0}
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9, **spacing)


def svg(figure: Figure) -> bytes:
    """With text left as text, so that a browser sets names in scripts which Matplotlib's font lacks."""
    drawn = BytesIO()
    with _saving, rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(drawn, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return drawn.getvalue()


def png(figure: Figure, dpi: int = 90) -> bytes:
    """With a palette, which takes a third of the bytes."""
    from PIL import Image

    drawn, packed = BytesIO(), BytesIO()
    figure.savefig(drawn, format="png", dpi=dpi)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(
        packed, "png", optimize=True
    )
    return packed.getvalue()
