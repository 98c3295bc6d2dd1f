"""The user's own rough models of a target, as sources: a Python function, or a computed quantity."""

from collections.abc import Callable
from functools import partial

import numpy as np

from nextbatch.data.history import History, Prior
from nextbatch.data.scales import possible_range, spans_decades
from nextbatch.errors import InputError
from nextbatch.models.scale import Scale
from nextbatch.models.sources import Source
from nextbatch.models.warp import Warp
from nextbatch.space.quantities import compute, leave_out
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec, label_code
from nextbatch.spec.sections import Target

TYPICAL_DESIGNS = 200  # Random ones, on which a prior's level and spread are found.
WILDEST = 20  # In standard deviations. A formula may have a pole.

Rough = Callable[[np.ndarray], np.ndarray]  # From values to a target's units, with NaN where it cannot say.


def prior_sources(spec: Spec, history: History, name: str) -> list[Source]:
    target, priors = spec.targets[name], dict[str, Rough]()
    if quantity := target.prior:
        priors[quantity] = lambda values: compute(spec, [quantity], values)[quantity]
    if name in history.priors:
        priors["your function"] = partial(_called, history.priors[name], spec, name)
    if not priors:
        return []
    space = space_of(spec)
    typical = space.values(space.sample(TYPICAL_DESIGNS, np.random.default_rng(0)))
    return [_standardised(called, rough, name, target, typical) for called, rough in priors.items()]


def _standardised(called: str, rough: Rough, name: str, target: Target, typical: np.ndarray) -> Source:
    seen = rough(typical)
    if not len(seen := seen[np.isfinite(seen)]):
        raise InputError(f"The prior of {name}, {called}, gives no number for any of {len(typical)} designs.")
    logarithmic = bool(seen.min() > 0 and (spans_decades(seen) if target.log is None else target.log))
    sign = -1.0 if target.goal == "min" else 1.0
    unwarped = Scale(sign, logarithmic).unwarped(seen)
    warp = Warp(unwarped.mean(), unwarped.std() if np.ptp(unwarped) else abs(unwarped[0]) or 1.0)
    scale = Scale(sign, logarithmic, possible_range(target, seen), warp)

    def guess(values: np.ndarray) -> np.ndarray:
        found = rough(values)
        standard = (scale.unwarped(np.where(np.isfinite(found), found, np.nan)) - warp.centre) / warp.width
        return np.nan_to_num(standard).clip(-WILDEST, WILDEST)

    return Source(called, "prior", 0, guess, scale)


def _called(function: Prior, spec: Spec, name: str, values: np.ndarray) -> np.ndarray:
    """Calls the function with a DataFrame of those designs whose variables and labels are all known."""
    import pandas as pd

    columns = dict(zip(spec.variables, values.T, strict=True))
    for variable, setting in spec.settings.items():
        if setting.labels:
            labels = {label_code(label): label for label in setting.labels}
            columns[variable] = np.array([labels.get(code) for code in columns[variable].tolist()], object)
    designs, rough = pd.DataFrame(columns), np.full(len(values), np.nan)
    whole = (designs.notna().to_numpy() | leave_out(spec, values.copy())).all(axis=1)
    if not whole.any():
        return rough
    given = function(designs if whole.all() else designs[whole].reset_index(drop=True))
    try:
        rough[whole] = np.asarray(given, float).reshape(whole.sum())
    except (TypeError, ValueError):
        raise InputError(
            f"The prior of {name} must give one number for each of the {whole.sum()} rows of its DataFrame, "
            f"and gave {given!r:.80}."
        ) from None
    return rough
