"""Fits one target on the scale that suits its results: as they are, or as logarithms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from nextbatch.data.history import Measurements, Memory
from nextbatch.data.scales import possible_range, spans_decades
from nextbatch.models.base import Model
from nextbatch.models.encoders import recipes_of
from nextbatch.models.scale import Scale
from nextbatch.models.sources import Source
from nextbatch.spec.sections import Target

RECHOICE_GROWTH = 1.3  # The scale is chosen again when the results have grown by this factor.
MOST_COMPARED = 300
INSIDE = 0.3  # Of a bound's size.
LEAST_RECIPES = 4  # With fewer, a model knows no more than that designs should differ.


class Fit(Protocol):
    def __call__(
        self, name: str, measured: Measurements, scale: Scale, sources: Sequence[Source] = ()
    ) -> Model:
        """Fits one target. `name` is a key for its memory."""


def can_be_modelled(measured: Measurements) -> bool:
    """Whether these results say enough by themselves: they differ, and are not all replicates."""
    some = measured.values[:: 1 + len(measured.values) // MOST_COMPARED]
    if len(some) < LEAST_RECIPES or recipes_of(some).max() + 1 < LEAST_RECIPES:
        return False
    return bool(np.ptp(_inside_bounds(measured).results))


def fit_target(
    fit: Fit,
    name: str,
    target: Target,
    measured: Measurements,
    memory: Memory,
    sources: Sequence[Source] = (),
) -> Model:
    """Unless the spec says, results that span decades get the scale that predicts held-out ones better."""
    results, key = measured.results, f"model/{name}/logarithmic"
    if not can_be_modelled(measured) and (lenders := [each.scale for each in sources if each.leads]):
        lent = np.append(results, lenders[0].to_results(np.array([-2.0, 0.0, 2.0])))
        logarithmic = lenders[0].logarithmic and bool((results > 0).all())
        return fit(name, measured, Scale(lenders[0].sign, logarithmic, possible_range(target, lent)), sources)
    scale = Scale(-1.0 if target.goal == "min" else 1.0, possible=possible_range(target, results))

    def fitted(logarithmic: bool) -> Model:
        if logarithmic:
            return fit(
                f"{name}/log", _inside_bounds(_positive(measured)), replace(scale, logarithmic=True), sources
            )
        return fit(name, _inside_bounds(_censored_at_edges(target, scale, measured)), scale, sources)

    if target.at_most is not None and target.at_most <= 0:  # No logarithm reaches such a limit.
        return fitted(False)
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


def _inside_bounds(measured: Measurements) -> Measurements:
    """Moves results such as `<10` and `>10` into their intervals, if their numbers alone are all the same."""
    if measured.bounds is None or np.ptp(measured.results):
        return measured
    directions = np.isinf(measured.bounds) @ [-1.0, 1.0]
    return measured._replace(results=measured.results + directions * INSIDE * (abs(measured.results[0]) or 1))


def _censored_at_edges(target: Target, scale: Scale, measured: Measurements) -> Measurements:
    """Where a limit asks for the very edge, as for no cracks, a result there may have had room to spare."""
    (least, most), results = scale.possible, measured.results[:, None]
    bounds = np.full((len(results), 2), np.nan) if measured.bounds is None else measured.bounds
    if target.at_most == least:
        bounds = np.where(results <= least, [-np.inf, least], bounds)
    if target.at_least == most:
        bounds = np.where(results >= most, [most, np.inf], bounds)
    return measured._replace(bounds=bounds)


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
    mean, sd = model.held_out(values, recipes_of(values))
    sd = np.sqrt(sd**2 + model.noise)
    z = (model.scale.to_latent(results) - mean) / sd
    students_t = -2.5 * np.log1p(z**2 / 4)  # With 4 degrees of freedom.
    return float(np.sum(model.scale.log_slope(results) - np.log(sd) + students_t))
