"""How far beyond the measured recipes each design of a batch may go."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.data.objectives import Goals
from nextbatch.models.domain import Domain
from nextbatch.models.encoders import Features
from nextbatch.models.related import with_related_recipes
from nextbatch.space.space import Space

OPENING = 10  # With two for each variable, the number of recipes with which a table begins.
LEAST_BROUGHT = 6  # Fewer recipes show no pattern.
FIRST_SHARE, SHARE_GROWTH = 0.25, 0.125  # Of a batch that may extrapolate, and its gain for each credit.
FIRST_REACH, REACH_GROWTH = 1.5, 1.25
FULL_CREDIT = 8  # From here on, distance is no objection.
MISS_COST = 2
LEAST_MIXED_BATCH, USUAL_BATCH = 4, 8
PROBES, RANDOM_RECIPES, MOST_TABLES = 200, 60, 6


@dataclass(frozen=True)
class Boldness:
    share: float  # Of the designs, that may leave the domain.
    reach: float  # How far those may go, in usual spacings of the recipes.
    asked: int = 0  # Experiments before this batch, so that batches of one take their turns too.
    room: float = (
        1  # How far apart designs should be, in usual spacings, so that a batch holds several ideas.
    )
    ours_only: bool = False  # Otherwise the recipes of related work widen the domain.

    def reach_of(self, place: int) -> float:
        """For the design at this place of the batch. The bold ones are evenly spread."""
        turn = self.asked + place
        return self.reach if int((turn + 1) * self.share) > int(turn * self.share) else 1.0


def boldness_of(
    name: str, space: Space, features: Features, history: History, goals: Goals, memory: Memory, size: int
) -> Boldness | None:
    """Decides for a batch of this size. None means that nothing holds it back."""
    whole, history = history, history[history.ours]
    if name == "bold" or not history.measured.any():
        return None
    room = min(USUAL_BATCH / size, 1) ** 0.5
    if name == "cautious":
        return Boldness(0, 1, room=room, ours_only=True)
    brought = history.values[(history.measured | history.failed) & ~history.proposed]
    if len(brought) < LEAST_BROUGHT:
        return None
    known = with_related_recipes(space.spec, whole, brought)
    checksum = crc32(known.tobytes() + repr(space.pins).encode())
    if memory.get("boldness/table", [0])[0] != checksum:
        # A table that began by covering the space has shown that all of it can be made.
        opening = brought[: 2 * len(space.sizes) + OPENING]
        domain = Domain(space, features, brought)
        confined = _is_confined(space, domain, len(brought))
        confined = confined and _is_confined(space, Domain(space, features, opening), len(opening))
        if confined and len(known) > len(brought):
            confined = _is_confined(space, Domain(space, features, known), len(known))
        memory["boldness/table"] = np.array([checksum, confined, domain.has_ties])
    _, confined, tied = memory["boldness/table"]
    if confined and (credit := _credit(space, history, goals)) < FULL_CREDIT:
        share = min(FIRST_SHARE + SHARE_GROWTH * credit, 1)
        return Boldness(share, FIRST_REACH * REACH_GROWTH**credit, len(history), room)
    # Even a table that covers the space says little of its corners, so by default one batch first tests them.
    untested = np.count_nonzero(history.proposed & history.measured) < LEAST_MIXED_BATCH <= size
    if not confined and untested and space.spec.strategy == "auto":
        return Boldness(FIRST_SHARE, np.inf, len(history), room=0)
    return Boldness(1, np.inf, room=0) if tied else None


def _is_confined(space: Space, domain: Domain, count: int) -> bool:
    """Whether recipes leave clearly more of the space empty than as many random ones would."""
    count = min(count, 500)
    tables = min(1 + RANDOM_RECIPES // count, MOST_TABLES)  # A few recipes often huddle by chance.
    drawn = space.values(space.sample(tables * count + PROBES, np.random.default_rng(0)))
    by_chance = (Domain(space, domain.features, table) for table in np.split(drawn[PROBES:], tables))
    emptiness, *others = (np.quantile(each.gaps(drawn[:PROBES]), 0.75) for each in (domain, *by_chance))
    return bool(emptiness > (1.1 + 1.5 / count**0.5) * max(others))


def _credit(space: Space, history: History, goals: Goals) -> int:
    """Counts the bold designs that paid, less twice those that failed or fell short, but never below 0.

    One has paid if it came within a standard deviation of its prediction, and into a goal's best quarter.
    """
    credit, names = 0, list(space.spec.targets)
    wanted = [
        c for c, name in enumerate(names) if goals.matters(c) and np.isfinite(history.results[:, c]).any()
    ]
    utilities = {column: goals.utility(column, history.results[:, column]) for column in wanted}
    bars = {column: np.nanquantile(each, 0.75) for column, each in utilities.items()}
    for row in np.flatnonzero(history.proposed & (history.measured | history.failed)):
        if (said := history.proposals[row]).get("extrapolates"):
            promised = (
                (c, said[f"{names[c]}_pred"], said[f"{names[c]}_sd"])
                for c in wanted
                if f"{names[c]}_sd" in said
            )
            short = any(utilities[c][row] < goals.utility(c, np.array(mean)) - sd for c, mean, sd in promised)
            paid = any(
                utilities[column][row] >= bars[column] for column in goals.columns or wanted if column in bars
            )
            credit = max(credit - MISS_COST, 0) if short or history.failed[row] else credit + paid
    return credit
