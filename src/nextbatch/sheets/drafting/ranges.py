"""The values to propose: bounds that hold the table, on a grid that has its common values."""

import math
from typing import Any

import numpy as np

from nextbatch.chemistry.units import tidy

_PART_STEPS = (10, 5, 2.5, 2, 1, 0.5)  # Percent.
_MOST_LISTED = 40


def setting_entry(values: np.ndarray, most_listed: float) -> dict[str, Any]:
    """Up to `most_listed` distinct values are listed, and more give a range."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= max(1, most_listed):
        return {"values": distinct.tolist()}
    low, high = float(distinct[0]), float(distinct[-1])
    common = distinct[counts >= max(2, 0.1 * len(values))]
    levels = _merged(distinct, counts)
    listed = {"values": levels} if len(common) and len(levels) <= _MOST_LISTED else {}
    if low > 0 and high / low >= 1000:
        return listed | {"log": True} if listed else {"range": list(outward(low, high)), "log": True}

    power, whole = math.floor(math.log10(high - low)), not (distinct % 1).any()
    steps = [
        tidy(digit * 10.0**exponent) for exponent in range(power, power - 4, -1) for digit in (5, 2.5, 2, 1)
    ]
    steps = [step for step in steps if not (whole and step % 1)] or [1.0]
    usable = [step for step in steps if (high - low) / step >= 8] or steps[-1:]
    for step in usable:  # The table's own grid.
        if (high - low) / step <= 200 and _on_grid(distinct - low, step):
            return {"range": [low, high], "step": step}
    fine = [step for step in usable if (high - low) / step >= 40] or usable[-1:]
    for step in fine:
        start = step * math.floor(low / step + 1e-9)
        if (high - low) / step <= 2000 and _on_grid(common, step) and (start or not low > 0):
            return {
                "range": [min(low, tidy(start)), max(high, tidy(step * math.ceil(high / step - 1e-9)))],
                "step": step,
            }
    return listed or {"range": [low, high]}


def _merged(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """Of 0.1667 and 0.16666667, the commoner. The lowest and the highest stay."""
    apart = np.flatnonzero(np.diff(distinct) > 5e-4 * np.abs(distinct[1:])) + 1
    usual = [
        float(near[often.argmax()])
        for near, often in zip(np.split(distinct, apart), np.split(counts, apart), strict=True)
    ]
    return [float(distinct[0]), *usual[1:-1], float(distinct[-1])]


def _on_grid(values: np.ndarray, step: float) -> bool:
    return bool(np.allclose(values / step, np.rint(values / step), rtol=0, atol=1e-7))


def outward(low: float, high: float) -> tuple[float, float]:
    """Round bounds that hold these."""

    def moved(end: float, way: int) -> float:
        unit = 10.0 ** (math.floor(math.log10(min(abs(end), high - low) or 1)) - 2)
        return way * max(way * end, tidy(unit * math.ceil(way * end / unit - 1e-9))) + 0.0

    return moved(float(low), -1), moved(float(high), 1)


def lone_outlier(values: np.ndarray) -> float | None:
    """A single value that lies several times beyond a column's narrow range, as a slipped digit does."""
    ordered = np.sort(values)
    if len(ordered) < 10 or ordered[0] <= 0:
        return None
    if ordered[-1] > 5 * ordered[-2] and ordered[-2] < 5 * ordered[0]:
        return float(ordered[-1])
    return float(ordered[0]) if ordered[1] > 8 * ordered[0] and ordered[-1] < 2 * ordered[1] else None


def mixture_entry(names: list[str], amounts: np.ndarray, total: float) -> dict[str, Any]:
    """The step that the table itself follows, or a fine one, and the least round bounds that hold it."""
    percent = np.clip(amounts * 100 / total, 0, 100)
    highest = percent.max(axis=0)
    fine = 0.01 if (highest[highest > 0] < 1).mean() > 0.25 else 0.1
    step = next((step for step in _PART_STEPS if len(percent) >= 10 and _on_grid(percent, step)), fine)
    most, used = int(np.count_nonzero(percent, axis=1).max()), int(np.count_nonzero(highest))
    if used > 1 and len(np.unique(percent, axis=0)) > _designs(used, most, round(100 / step)) / 2:
        step /= 2  # The table has used up its own grid.
    parts = {}
    for name, low, high in zip(names, percent.min(axis=0), highest, strict=True):
        coarse = max(step, 10.0 ** min(0, math.floor(math.log10(high or 1)) - 1))
        ends = math.floor(low / coarse + 1e-9) * coarse, min(100, math.ceil(high / coarse - 1e-9) * coarse)
        parts[name] = [tidy(end * total / 100) for end in ends]
    return {
        "step": tidy(step * total / 100),
        **({"max_present": most} if most < used else {}),
        "parts": parts,
    }


def _designs(parts: int, most_present: int, steps: int) -> int:
    return sum(
        math.comb(parts, count) * math.comb(steps - 1, count - 1) for count in range(1, most_present + 1)
    )
