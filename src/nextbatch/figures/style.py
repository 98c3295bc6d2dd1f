"""The look that all figures share. No pyplot and no global settings, so threads may draw at once."""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def plain(text: str) -> str:
    """A user's text, kept from being read as a formula."""
    return text.replace("$", r"\$")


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


def draw_runs(axes: Axes, x: np.ndarray, runs: np.ndarray, colour: str, label: str | None = None) -> None:
    """The mean of (runs, points) curves, such as the best so far, with a band of one deviation."""
    mean = runs.mean(axis=0)
    axes.plot(x, mean, color=colour, label=label and plain(label), linewidth=1.5)
    if len(runs) > 1:
        sd = runs.std(axis=0, ddof=1)
        axes.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.15, linewidth=0)


def png(figure: Figure, dpi: int = 90) -> bytes:
    """With a palette, which takes a third of the bytes."""
    from PIL import Image

    drawn, packed = BytesIO(), BytesIO()
    figure.savefig(drawn, format="png", dpi=dpi)
    Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(packed, "png", optimize=True)
    return packed.getvalue()
