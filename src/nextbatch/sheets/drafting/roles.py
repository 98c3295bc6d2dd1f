"""Judges which columns are settings and which are results, and proposes the values of each setting."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from nextbatch.chemistry.units import tidy
from nextbatch.sheets.drafting.survey import Profile
from nextbatch.sheets.values.cells import is_words

Role = Literal["setting", "context", "target", "optional", "ignored"]


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({pattern})", re.IGNORECASE)


_BOOKKEEPING = _words(
    r"(id|no|nr|number|index|sample|specimen|run|batch|round|ref|doi|url|year|date|title|tag|total|sum)"
    r"[\W\d_]*$"
    r"|reference|author|operator|source|comment|remark|notes?\b|status|proposed_by|p_success|\w+_(pred|sd)\b"
)
_RESULT = _words(
    r"strength|hardness|elongation|ductility|toughness|fatigue|modulus|yield|conductivity"
    r"|resistivity|efficiency"
    r"|(?<!current.)(?<!energy.)(?<!power.)density|porosity|roughness|capacit|loss|degradation|overpotential"
    r"|selectivity|conversion|hysteresis|band.?gap|grain.?size|lifetime|wear|score|objective|target|result"
    r"|(ys|uts|el|hv|hrc|pce|fom|zt)(?![a-z])"
)
_SETTING = _words(
    r"temp|time|duration|rate|speed|pressure|power|dose|flow|concentration|age\b|roll|anneal|ph\b"
)
_OBSERVED = re.compile("phase|structure|bcc|fcc", re.IGNORECASE)
_TEST = _words(r"test|measurement")
_MOSTLY = 0.7
_MOST_CHOICES = 30


def roles_of(profiles: Sequence[Profile], composition: np.ndarray | None) -> dict[Profile, Role]:
    """People keep what they chose on the left and what they measured on the right, under common names."""
    roles: dict[Profile, Role] = {}
    useful = [profile for profile in profiles if not _is_bookkeeping(profile)]
    numeric = [profile for profile in useful if profile.numbers is not None]
    named = [
        profile
        for profile in useful
        if _RESULT.search(profile.name) and (profile in numeric or not profile.filled)
    ]
    results = [
        profile
        for profile in named
        if not _SETTING.search(profile.name) or _RESULT.search(profile.name.split("_")[-1])
    ]
    if not results:
        results = [profile for profile in useful if not profile.filled][-1:] or numeric[-1:]
    # A result in the first column says nothing of those after it.
    first_result = min((each.column.index for each in results if each is not useful[0]), default=math.inf)
    for profile in profiles:
        chosen = bool(_SETTING.search(profile.name))
        if profile in results:
            roles[profile] = "target"
        elif (
            profile not in useful
            or not profile.filled
            or (profile.numbers is None and len(profile.labels) > _MOST_CHOICES)
        ):
            roles[profile] = "ignored"
        elif _TEST.search(profile.name) and profile.filled > 0.3 and not _has_words(profile):
            roles[profile] = "context"
        elif (
            profile.numbers is not None
            and not chosen
            and (profile.column.index > first_result or _looks_measured(profile, composition))
        ):
            roles[profile] = "target"
        elif (
            profile.filled < _MOSTLY
            or _has_words(profile)
            or (profile.numbers is None and _describes(profile, composition))
        ):
            roles[profile] = "optional"
        else:
            roles[profile] = "setting"
    return roles


def _is_bookkeeping(profile: Profile) -> bool:
    counts_rows = (
        profile.column.index == 0 and len(profile.known) > 5 and bool((np.diff(profile.known) == 1).all())
    )
    return (
        counts_rows
        or bool(_BOOKKEEPING.search(profile.column.names[-1]))
        or (profile.unit == "g" and len(profile.column.names[-1]) <= 2)
    )


def _has_words(profile: Profile) -> bool:
    return profile.numbers is not None and any(
        is_words(cell) and str(cell).upper() != "RT" for cell in profile.cells
    )


def _looks_measured(profile: Profile, composition: np.ndarray | None) -> bool:
    """Beside a mixture, a column with ever new values was more likely measured or calculated than chosen."""
    return (
        composition is not None
        and len(profile.known) >= 30
        and len(set(profile.known)) > 0.25 * len(profile.known)
    )


def _describes(profile: Profile, composition: np.ndarray | None) -> bool:
    """Whether a label names the sample, or what was seen in it, and so cannot be chosen."""
    if _OBSERVED.search(profile.name) or len(profile.labels) > 0.75 * profile.filled * len(profile.cells):
        return True
    if composition is None:
        return False
    recipes = [row.tobytes() for row in composition]
    repeats = len(recipes) - len(set(recipes))
    return repeats >= 10 and len(set(zip(recipes, profile.cells, strict=True))) <= 1.1 * len(set(recipes))


def context_entry(profile: Profile) -> tuple[dict[str, Any], str]:
    """A condition of the test, fixed at its commonest value, and what to tell the user of it."""
    if profile.numbers is None:
        usual, spread = profile.labels[0], ", ".join(profile.labels[:8])
        varies = len(profile.labels) > 1
        example = usual
    else:
        usual = Counter(profile.known.tolist()).most_common(1)[0][0]
        spread = f"{profile.known.min():g} to {profile.known.max():g} {profile.unit or ''}".strip()
        varies = np.ptp(profile.known) > 0
        example = f"{usual:g}"
    comment = (
        f"The table mixes test conditions ({spread}). As fixed context, all rows inform the model "
        "and designs are "
        f'proposed for this value. To use only such rows, filter: --where "{profile.header}={example}".'
    )
    return {"fixed": usual}, comment if varies else ""


def is_factorial(settings: Sequence[Profile]) -> bool:
    """Whether the table has tried most combinations of its own values, which then leave little to propose."""
    tried = set(zip(*(profile.cells for profile in settings), strict=True))
    return 2 * len(tried) > math.prod(len(set(profile.cells)) for profile in settings)


def setting_entry(
    profile: Profile, earlier: dict[Profile, dict[str, Any]], between: bool = False
) -> dict[str, Any]:
    """With `between`, even a few repeated values give a range."""
    if profile.numbers is None:
        return (
            {"choices": sorted(profile.labels)} if len(profile.labels) > 1 else {"fixed": profile.labels[0]}
        )
    values, skipping = profile.known, _skipping(profile, earlier)
    if skipping:
        values = values[values != 0]
    distinct = np.unique(values)
    if len(distinct) == 1 and not skipping:
        return {"fixed": float(distinct[0])}
    if len(distinct) == 1 or (len(distinct) <= min(6, len(values) / 5) and not between):
        return {"values": [float(f"{value:.6g}") for value in distinct]} | skipping
    return _range(distinct) | skipping


def _skipping(profile: Profile, earlier: dict[Profile, dict[str, Any]]) -> dict[str, Any]:
    """A temperature of 0, far below all others, means no treatment; so does a time of 0 in those rows."""
    zero = profile.numbers == 0
    others = profile.known[profile.known != 0]
    if not np.any(zero) or not len(others):
        return {}
    for leader, entry in earlier.items():
        if "skip" in entry and "skip_with" not in entry and np.array_equal(leader.numbers == 0, zero):
            return {"skip": 0, "skip_with": leader.name}
    return {"skip": 0} if profile.unit == "K" or (profile.unit == "°C" and others.min() >= 100) else {}


def _range(distinct: np.ndarray) -> dict[str, Any]:
    low, high = float(distinct[0]), float(distinct[-1])
    if low > 0 and high / low >= 1000:
        return {"range": [float(f"{low:.3g}"), float(f"{high:.3g}")], "log": True}
    power = math.floor(math.log10(high - low))
    steps = [
        tidy(digit * 10.0**exponent) for exponent in range(power, power - 3, -1) for digit in (5, 2.5, 2, 1)
    ]
    whole = bool((distinct == np.rint(distinct)).all())
    usable = [step for step in steps if 8 <= (high - low) / step <= 200]
    for step in usable:
        on_step = np.allclose((distinct - low) / step, np.rint((distinct - low) / step))
        if on_step and (step % 1 == 0 or not whole):
            return {"range": [tidy(low), tidy(high)], "step": step}
    step = next(step for step in usable if (high - low) / step >= 40)
    step = max(1, round(step)) if whole else step
    start = math.floor(low / step) * step
    return {
        "range": [tidy(step if start == 0 < low else start), tidy(math.ceil(high / step) * step)],
        "step": step,
    }
