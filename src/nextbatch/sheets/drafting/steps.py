"""Settings that are left out in some rows: steps skipped together, and steps that only some routes have."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nextbatch.sheets.drafting.profile import Profile

_ROOM = 35  # °C. A furnace at no more than this is off.


class LeftOut(NamedTuple):
    rows: np.ndarray
    keys: dict[str, Any]  # `skip`, `skip_with` or `when`, as the spec has them.


def find_left_out(settings: Sequence[Profile]) -> dict[Profile, LeftOut]:
    idle = {each: found for each in settings if (found := _idle(each))}
    routes = [each for each in settings if each.numbers is None and not each.blank.any()]
    left_out = {}
    for profile, (rows, mark) in idle.items():
        fellows = [each for each in idle if each.numbers is not None and np.array_equal(idle[each][0], rows)]
        # A lowest level means nothing, unless a time or an amount is nil in just those rows.
        together = len(fellows) > 1 and rows.sum() > 1 and any(not idle[each][1] for each in fellows)
        condition = _condition(rows, routes) if rows.sum() > 1 else None
        if condition and (not mark or together):
            left_out[profile] = LeftOut(rows, {"when": condition} | ({} if mark is None else {"skip": mark}))
        elif profile.numbers is not None and (together or _stands_apart(profile, rows, mark)):
            follower = together and fellows[0] is not profile
            left_out[profile] = LeftOut(
                rows, {"skip": mark or 0} | ({"skip_with": fellows[0].name} if follower else {})
            )
    return left_out


def _idle(profile: Profile) -> tuple[np.ndarray, float | None] | None:
    """The rows in which a setting may be left out, and the number that marks them. None marks blanks."""
    if profile.numbers is None:
        rows = np.array([not (text or "").strip("-–—/") for text in profile.texts])
        return (rows, None) if 0 < rows.mean() < 1 else None
    values = np.unique(profile.known)
    if len(values) > 1 and (
        values[0] == 0 or (0 < values[0] <= _ROOM and values[1] >= 3 * values[0] and not profile.blank.any())
    ):
        return (profile.values == values[0]) | profile.blank, float(values[0])
    empty = np.array([cell is None or not str(cell).strip("-–—/") for cell in profile.cells])
    return (empty, None) if empty.any() and len(values) else None


def _stands_apart(profile: Profile, rows: np.ndarray, mark: float | None) -> bool:
    """Whether what marks these rows is no point of the range: 0 K, or none of what is otherwise 8 to 12."""
    others = profile.values[~rows & ~profile.blank]
    if mark is None:
        return bool(rows.mean() > 0.3)
    if mark:
        return bool(others.min() > 8 * mark and others.max() < 2 * others.min() and rows.sum() > 2)
    furnace = profile.unit == "K" or (profile.unit == "°C" and others.min() >= 100)
    return furnace or bool(
        rows.sum() > 2 and len(np.unique(others)) > 2 and others.min() > 0.4 * others.max()
    )


def _condition(rows: np.ndarray, routes: Sequence[Profile]) -> str | None:
    """The labels that call for a setting, if it is left out for all others and only for those."""
    for route in routes:
        needs = {text for text, idle in zip(route.texts, rows, strict=True) if text and not idle}
        lacks = {text for text, idle in zip(route.texts, rows, strict=True) if idle}
        if (
            needs.isdisjoint(lacks)
            and len(rows) >= 2 * route.distinct
            and not any("'" in text for text in needs)
        ):
            quoted = [f"'{text}'" for text in sorted(needs)]
            return (
                f"{route.name} == {quoted[0]}"
                if len(needs) == 1
                else f"{route.name} in [{', '.join(quoted)}]"
            )
    return None
