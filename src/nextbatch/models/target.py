"""Fits one target on the scale that suits its results: as they are, or as logarithms."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nextbatch.data.history import Measurements, Memory
from nextbatch.data.scales import possible_range, spans_decades
from nextbatch.models.base import Model
from nextbatch.models.encoders import distinct
from nextbatch.models.scale import Scale
from nextbatch.spec.sections import Target

RECHOICE_GROWTH = 1.3  # The scale is chosen again when the results have grown by this factor.
MOST_COMPARED = 300

Fit = Callable[[str, Measurements, Scale], Model]


def fit_target(fit: Fit, name: str, target: Target, measured: Measurements, memory: Memory) -> Model:
    """Unless the spec says, results that span decades get the scale that predicts held-out ones better."""
    results, key = measured.results, f"model/{name}/logarithmic"
    scale = Scale(-1.0 if target.goal == "min" else 1.0, possible=possible_range(target, results))

    def fitted(logarithmic: bool) -> Model:
        if logarithmic:
            return fit(f"{name}/log", _positive(measured), replace(scale, logarithmic=True))
        return fit(name, measured, scale)

    if target.log is not None:
        return fitted(target.log and results.max() > 0)
    chosen, chosen_at = memory.get(key, (0, 0))
    # Where more of a share is wanted, what matters lies near its top, which a logarithm would squeeze.
    near_ceiling = target.goal == "max" and np.isfinite(scale.possible[1])
    if near_ceiling or not (spans_decades(results) or (chosen and results.min() > 0)):
        return fitted(False)
    if chosen_at <= len(results) < RECHOICE_GROWTH * chosen_at:
        return fitted(bool(chosen))
    model = max(map(fitted, (False, True)), key=lambda model: _held_out_log_density(model, measured))
    memory[key] = np.array([model.scale.logarithmic, len(results)])
    return model


def _positive(measured: Measurements) -> Measurements:
    """Reads a result of 0 or less as one below the least that was measured."""
    values, results, sd, bounds = measured
    least, nothing = results[results > 0].min(), results <= 0
    bounds = np.where(nothing[:, None], [-np.inf, least], np.nan if bounds is None else bounds)
    return Measurements(values, np.maximum(results, least), sd, bounds)


def _held_out_log_density(model: Model, measured: Measurements) -> float:
    rows = np.flatnonzero(measured.results > 0)
    rows = rows[:: 1 + len(rows) // MOST_COMPARED]
    values, results = measured.values[rows], measured.results[rows]
    mean, sd = model.held_out(values, distinct(values)[1])
    sd = np.sqrt(sd**2 + model.noise)
    z = (model.scale.to_latent(results) - mean) / sd
    return float(
        np.sum(model.scale.log_slope(results) - np.log(sd) - 2.5 * np.log1p(z**2 / 4))
    )  # Student's t.
