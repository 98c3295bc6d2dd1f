"""What the user may say about stopping, checked before any model is loaded."""

import math
from collections.abc import Mapping
from typing import Any

from nextbatch.errors import InputError, check_count, did_you_mean
from nextbatch.spec.schema import Spec

USUAL_BATCH = 8


def goal_names(spec: Spec) -> list[str]:
    return [name for name, target in spec.targets.items() if target.goal is not None]


def checked_worth(spec: Spec, worth: Any) -> dict[str, float]:
    goals = goal_names(spec)
    if not isinstance(worth, Mapping):
        raise InputError(f"worth: give a gain for each target by name, such as {[*goals, 'y'][0]}=5.")
    checked = {}
    for name, given in worth.items():
        if name not in goals:
            raise InputError(f"worth: '{name}' is not a target with a goal.{did_you_mean(str(name), goals)}")
        try:
            checked[name] = float(given)
        except (TypeError, ValueError):
            checked[name] = math.nan
        if not 0 < checked[name] < math.inf:
            raise InputError(f"worth: the gain in {name} must be a number above 0, not '{given}'.")
    return checked


def checked_batch(batch: Any) -> int:
    check_count("batch, the size of the next batch,", batch)
    return int(batch)
