"""Replays a pool of measured recipes: a strategy sees a result only once it has asked for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextbatch.data.history import History, Memory, Trial
from nextbatch.data.purchases import Purchases
from nextbatch.fidelity.situation import Policy
from nextbatch.spec.schema import Spec
from nextbatch.strategies.batch import next_batch
from nextbatch.strategies.tested_batch import next_tests


class Step(NamedTuple):
    spent: float  # So far, in experiments or in effort.
    rows: np.ndarray  # Of the pool: the recipes that this batch has made count.


def replay(
    spec: Spec,
    pool: Sequence[Trial],
    batch: int,
    budget: float,
    rng: np.random.Generator,
    memory: Memory,
    policy: Policy | None = None,
    related: Sequence[Trial] = (),
) -> Iterator[Step]:
    """Batch by batch, from no results but the `related` ones, until the budget or the pool is used up."""
    if spec.tests:
        return _tests(spec, pool, batch, budget, rng, memory, policy, related)
    return _experiments(spec, pool, batch, int(budget), rng, memory, related)


def _experiments(
    spec: Spec,
    pool: Sequence[Trial],
    size: int,
    budget: int,
    rng: np.random.Generator,
    memory: Memory,
    related: Sequence[Trial],
) -> Iterator[Step]:
    designs, made = [dict(trial.design) for trial in pool], list[Trial]()
    for done in range(0, min(budget, len(pool)), size):
        history = History.of(spec, [*made, *related])
        batch = next_batch(spec, history, min(size, budget - done), rng, memory, candidates=designs)
        memory = batch.memory
        rows = np.array(batch.candidate_rows, int)
        made += [pool[row] for row in rows]
        yield Step(len(made), rows)


def _tests(
    spec: Spec,
    pool: Sequence[Trial],
    size: int,
    budget: float,
    rng: np.random.Generator,
    memory: Memory,
    policy: Policy | None,
    related: Sequence[Trial],
) -> Iterator[Step]:
    tests = spec.tests
    assert tests
    designs, names = [dict(trial.design) for trial in pool], list(tests.by_name)
    had, needed = np.zeros((len(pool), len(names)), bool), [names.index(test.name) for test in tests.needed]
    made: dict[int, Trial] = {}  # By row of the pool, with the results that have been bought.
    while True:
        rows, nothing = list(made), np.zeros((len(made) + len(related), len(names)), bool)
        history = History.of(spec, [*made.values(), *related])
        bought = Purchases(np.vstack([had[rows], nothing[len(made) :]]), nothing, nothing)
        batch = next_tests(
            spec, history, size, rng, memory, bought=bought, budget=budget, candidates=designs, policy=policy
        )
        if not batch.orders:
            return
        memory, counted = batch.memory, had[:, needed].all(axis=1)
        for (test, earlier, _), candidate in zip(batch.orders, batch.candidate_rows, strict=True):
            row = rows[earlier] if earlier is not None else candidate
            assert row is not None
            results = {name: result for name, result in pool[row].results.items() if name in test.targets}
            results |= made[row].results if row in made else {}
            made[row] = replace(pool[row], results=results, proposal={"proposed_by": "replay"})
            had[row, names.index(test.name)] = True
        spent = Purchases(had, had, had).spent(tests)
        yield Step(spent, np.flatnonzero(had[:, needed].all(axis=1) & ~counted))
