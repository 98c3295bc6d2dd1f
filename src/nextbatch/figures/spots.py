"""Which experiment lies where in a picture, so that a page can name the point under the pointer."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_GID = "experiments"
Spot = tuple[float, float, str]  # From the left and from the top, as shares of the picture, and an id.


def name_points(axes: Axes, x: np.ndarray, y: np.ndarray, ids: Sequence[str] | np.ndarray) -> None:
    """Records the ids of points that have been drawn. It adds nothing that shows."""
    known = np.isfinite(x) & np.isfinite(y)
    axes.scatter(x[known], y[known], visible=False, gid=_GID, urls=np.asarray(ids)[known].tolist())


def spots_in(figure: Figure) -> list[Spot]:
    """Call it once the figure has been saved, which settles its layout."""
    to_shares = figure.transFigure.inverted()
    return [
        (round(x, 4), round(1 - y, 4), str(id))
        for axes in figure.axes
        for points in axes.collections
        if points.get_gid() == _GID and len(places := np.asarray(points.get_offsets()))
        for (x, y), id in zip(
            to_shares.transform(axes.transData.transform(places)).tolist(), points.get_urls(), strict=True
        )
        if np.isfinite(x + y)
    ]
