"""Assembles a batch from a strategy's designs, and lets out none that is infeasible or tried."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.data.purchases import Order
from nextbatch.models.described import unread_smiles
from nextbatch.models.surrogate import Surrogate
from nextbatch.models.threads import one_thread
from nextbatch.space.grid import Pin, column_to
from nextbatch.space.sharing import to_share
from nextbatch.space.space import Space, space_of
from nextbatch.spec.schema import Design, Spec
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.pool import Pool
from nextbatch.strategies.registry import check_strategy, stages_of
from nextbatch.strategies.uniform import any_untried

__all__ = ["Batch", "check_strategy", "next_batch"]


@dataclass
class Batch:
    memory: Memory  # To store whole, and to pass to the next call.
    designs: list[Design] = field(default_factory=list)
    proposed_by: list[str] = field(default_factory=list)
    # Of each design, where candidates were given. A follow-up has none.
    candidate_rows: list[int | None] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)  # Of each design, where the spec gives efforts.
    notes: list[str] = field(default_factory=list)
    surrogate: Surrogate | None = None  # Where the strategy fitted it.
    round: Round | None = None

    def extrapolates(self) -> list[bool]:
        """Whether each design lies beyond what has been measured. Empty while nothing has been."""
        if not (self.designs and self.round and self.round.domain):
            return []
        return self.round.domain.extrapolates(self.round.chosen).tolist()


def next_batch(
    spec: Spec,
    history: History,
    n: int,
    rng: np.random.Generator,
    memory: Memory,
    *,
    fix: Mapping[str, Pin] | None = None,
    same: Sequence[str] = (),
    candidates: Sequence[Design] | None = None,
    boldness: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Batch:
    """Up to `n` designs. `fix` pins variables; those in `same` take the first design's value throughout."""
    batch, shared = Batch(dict(memory)), dict[str, Pin]()
    batch.notes += unread_smiles(spec)
    stages = stages_of(spec.strategy)
    started: dict[type[Strategy], Strategy] = {}
    earlier = np.count_nonzero(history.ours & (history.status != "cancelled"))
    with one_thread():
        round, pool = begin(batch, spec, history, rng, fix or {}, same, candidates, boldness)
        round.size = n
        while len(batch.designs) < n:
            if progress:
                progress(len(batch.designs), n)
            kind = next(stage.strategy for stage in stages if earlier + len(batch.designs) < stage.until)
            if kind not in started:
                started[kind] = kind(round)
            if not (
                _add_candidate(batch, started[kind], pool) if pool else _add_design(batch, started[kind])
            ):
                batch.notes.append(_shortage(len(batch.designs), n, pool, bool(fix or same), round.space))
                break
            unsettled = [name for name in same if name not in shared]
            if settled := to_share(spec, unsettled, batch.designs[-1], fix or {}):
                shared |= settled
                if pool:
                    pool.pin(shared)
                else:
                    round.space = Space(spec, round.space.pins | shared)
    if progress:
        progress(n, n)
    return finished(batch, round)


def begin(
    batch: Batch,
    spec: Spec,
    history: History,
    rng: np.random.Generator,
    fix: Mapping[str, Pin],
    same: Sequence[str],
    candidates: Sequence[Design] | None,
    boldness: str | None,
) -> tuple[Round, Pool | None]:
    for name in same:
        column_to("share", name, spec)
    # Candidates need not lie on the grid, so they are pinned by their values and not through the space.
    space = Space(spec, fix) if fix and candidates is None else space_of(spec)
    round = Round(space, history, rng, batch.memory)
    pool = None if candidates is None else Pool(space, candidates, batch.notes)
    if pool and fix:
        pool.pin(fix)
    # Whoever lists candidates vouches for them, so only a wish for caution holds those back.
    if (boldness := boldness or spec.boldness) == "cautious" or not pool:
        round.wish = boldness
    return round, pool


def finished(batch: Batch, round: Round) -> Batch:
    if np.count_nonzero(round.history.measured & round.history.ours) > 1:
        round.goals.remember_scales(batch.memory)
    batch.surrogate, batch.round = round.fitted, round
    return batch


def _add_design(batch: Batch, strategy: Strategy) -> bool:
    round = strategy.round
    proposal = strategy.propose()
    if proposal is None:  # A search can miss the last few designs of a small space.
        if not len(left := any_untried(round, 1)):
            return False
        proposal = Proposal(left[0], "random")
    levels = proposal.levels[None]
    if not (round.space.valid(levels) & round.untried(levels)).all():
        raise RuntimeError(f"Strategy '{strategy.name}' proposed a design that is infeasible or tried.")
    values = round.space.values(levels)
    round.choose(values[0])
    batch.designs += round.space.designs(values)
    batch.proposed_by.append(proposal.by)
    return True


def _add_candidate(batch: Batch, strategy: Strategy, pool: Pool) -> bool:
    rows = np.flatnonzero(pool.open & strategy.round.tried.lacks(pool.values))
    if not len(rows):
        return False
    choice, by = strategy.pick(pool.values[rows])
    row = int(rows[choice])
    strategy.round.choose(pool.values[row])
    batch.designs.append(dict(pool.designs[row]))
    batch.proposed_by.append(by)
    batch.candidate_rows.append(row)
    return True


def _shortage(found: int, wanted: int, pool: Pool | None, pinned: bool, space: Space) -> str:
    what = ("candidate" if pool else "design") + (" with the fixed values" if pinned else "")
    end = "is left" if pool or space.listing.is_whole else "was found, though the rules may allow more"
    return (
        f"Only {found} of {wanted}: no other untried {what} {end}." if found else f"No untried {what} {end}."
    )
