"""Assembles a batch of tests, where the spec gives efforts."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.data.purchases import ROUNDING, Order, Purchases, efforts_of, fits
from nextbatch.digits import number
from nextbatch.fidelity.policy import shipped_policy
from nextbatch.fidelity.situation import Policy
from nextbatch.models.threads import one_thread
from nextbatch.space.grid import Pin
from nextbatch.space.sharing import to_share
from nextbatch.spec.schema import Design, Spec
from nextbatch.strategies.batch import Batch, begin, finished
from nextbatch.strategies.buying import Buyer
from nextbatch.strategies.registry import stages_of


def next_tests(
    spec: Spec,
    history: History,
    n: int,
    rng: np.random.Generator,
    memory: Memory,
    *,
    bought: Purchases,
    effort: float = math.inf,
    budget: float | None = None,
    fix: Mapping[str, Pin] | None = None,
    same: Sequence[str] = (),
    candidates: Sequence[Design] | None = None,
    boldness: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    policy: Policy | None = None,
) -> Batch:
    """Up to `n` tests, of at most `effort` in all. The other options are those of `next_batch`.

    The batch never passes a `budget` that is given here. The spec's own budget only guides the choice.
    """
    tests = spec.tests
    assert tests
    batch, shared, stages = Batch(dict(memory)), dict[str, Pin](), stages_of(spec.strategy)
    left, room = (budget or spec.budget or math.inf) - bought.committed(tests), effort
    earlier = np.count_nonzero(bought.had | bought.awaited)
    with one_thread():
        round, pool = begin(batch, spec, history, rng, fix or {}, same, candidates, boldness)
        round.size = int(min(n, effort / efforts_of(tests).min()))
        buyer = Buyer(round, tests, bought, policy or shipped_policy(), pool)
        if fix:
            buyer.pin(fix)
        while len(batch.orders) < n and (fits(tests.costly.effort, left) or not budget):
            if progress:
                progress(*_share_done(len(batch.orders), n, room, effort))
            kind = next(stage.strategy for stage in stages if earlier + len(batch.orders) < stage.until)
            ahead = left if fits(tests.costly.effort, left) else math.inf
            if not (choice := buyer.choose(kind, ahead, room, fill=not batch.orders)):
                break
            test, offer = choice
            buyer.buy(test, offer)
            left, room = left - test.effort, room - test.effort
            batch.designs.append(
                dict(pool.designs[offer.candidate])
                if pool and offer.candidate is not None
                else round.space.designs(offer.values[None])[0]
            )
            batch.proposed_by.append(offer.by)
            batch.orders.append(Order(test, offer.row, buyer.correlations))
            batch.candidate_rows += [offer.candidate] if pool else []
            unsettled = [name for name in same if name not in shared]
            if settled := to_share(spec, unsettled, batch.designs[-1], fix or {}):
                shared |= settled
                buyer.pin(shared)
    if progress:
        progress(*_share_done(n, n, 0, effort))
    if not budget and batch.orders and not fits(0, left + ROUNDING):
        batch.notes.append(f"With this batch, the effort passes the budget by {number(-left, 4)}.")
    if len(batch.orders) < n and fits(tests.costly.effort, min(room, left if budget else room)):
        what = "candidate" if pool else "recipe"
        batch.notes.append(
            f"No {'other ' * bool(batch.orders)}{what} is open to a test until more results are in."
        )
    return finished(batch, round)


def _share_done(count: int, n: int, room: float, effort: float) -> tuple[int, int]:
    """In tests, or in percent of the batch's effort."""
    return (count, n) if effort == math.inf else (round(100 * max(1 - room / (effort or 1), count / n)), 100)
