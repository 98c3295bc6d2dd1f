"""Results that look like typing errors: far outside all others, or right but for the point or sign."""

from typing import Any

import numpy as np

from nextbatch.digits import number, rounded
from nextbatch.insight.held_out import HeldOut
from nextbatch.insight.words import amount
from nextbatch.models.base import Model
from nextbatch.spec.schema import Spec

LEAST_RESULTS = 6
SLIPS = np.array([0.1, 10, 0.01, 100, 0.001, 1000, -1])  # What a result would be multiplied by to mend it.
SLIP_RATE = 0.002  # Of each kind, as believed before the result is seen.
TAIL = 4  # Degrees of freedom: honest surprises have far longer tails than a normal distribution.
STRAY_GAP = 5  # In spans of all the other results.
MOST_STRAYS = 3


def find_suspects(model: Model, values: np.ndarray, held: HeldOut) -> list[dict[str, Any]]:
    """`values` are the designs of `held`. Each suspect has a row, and a told, expected and mended value."""
    if len(held.rows) < LEAST_RESULTS or not np.ptp(held.measured):
        return []
    strays = _strays(held.measured)
    mean = model.scale.to_latent(held.predicted)
    edges = model.scale.to_latent(held.predicted + np.multiply.outer([-1, 1], held.sd))
    sd = np.abs(edges[1] - edges[0]) / 2
    # A slip widens every interval, which would hide it. The usual error tells by how much.
    usual = np.median(np.abs(model.scale.to_latent(held.measured) - mean) / sd) / 0.6745
    sd = sd * max(usual, 0.5)
    doubted = np.flatnonzero(strays | (_slip_odds(model, held.measured, mean, sd).max(axis=0) > 1))
    if not len(doubted):
        return []
    # A slip also misleads the predictions for its neighbours, so judge again without any doubted result.
    mean = model.held_out(values[doubted], np.zeros(len(doubted)))[0]
    odds = _slip_odds(model, held.measured[doubted], mean, sd[doubted])
    spread = np.ptp(np.quantile(held.measured, [0.25, 0.75]))
    found = []
    for entry, expected, each in zip(doubted, model.scale.to_results(mean), odds.T, strict=True):
        value = held.measured[entry]
        gap = abs(value - expected)
        confirmed = (
            np.count_nonzero(np.abs(held.measured[held.recipe == held.recipe[entry]] - value) < gap / 3) > 1
        )
        if confirmed or not (strays[entry] or (each.max() > 1 and gap > spread)):
            continue
        mended = rounded(value * SLIPS[each.argmax()], 12)
        fits = (
            abs(model.scale.to_latent(np.array([mended]))[0] - model.scale.to_latent(np.array([expected]))[0])
            < 3 * sd[entry]
        )
        if fits or strays[entry]:
            about = {"value": float(value), "expected": float(expected), "perhaps": mended if fits else None}
            found.append({"row": int(held.rows[entry]), **about})
    return sorted(found, key=lambda suspect: -abs(suspect["value"] - suspect["expected"]))


def describe(spec: Spec, suspect: dict[str, Any]) -> str:
    name = suspect["target"]
    guess = "" if suspect["perhaps"] is None else f" Should it be {number(suspect['perhaps'], 12)}?"
    return (
        f"{suspect['id']}: {name} is {amount(spec, name, suspect['value'], 12)}, where the other results "
        f"suggest about {amount(spec, name, suspect['expected'])}.{guess}"
    )


def _strays(results: np.ndarray) -> np.ndarray:
    """The few results, if any, that lie many times the span of all the others away from them."""
    distance = np.abs(results - np.median(results))
    order = np.argsort(-distance)
    for count in range(min(MOST_STRAYS, len(results) // LEAST_RESULTS), 0, -1):
        rest = results[order[count:]]
        if distance[order[count - 1]] - distance[order[count]] > STRAY_GAP * np.ptp(rest) > 0:
            return distance > distance[order[count]]
    return np.zeros(len(results), bool)


def _slip_odds(model: Model, results: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """(slips, results): the odds that a result is that slip rather than an honest surprise."""

    def log_density(candidates: np.ndarray) -> np.ndarray:
        z = (model.scale.to_latent(candidates) - mean) / sd
        return model.scale.log_slope(candidates) - (TAIL + 1) / 2 * np.log1p(z**2 / TAIL)

    ratio = np.exp(log_density(SLIPS[:, None] * results) - log_density(results))
    return SLIP_RATE * np.abs(SLIPS[:, None]) * ratio
