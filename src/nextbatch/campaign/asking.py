"""Asking: proposes a batch with no transaction open, then records it as pending."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np

from nextbatch.campaign.batch_options import pins_of, wells_of
from nextbatch.campaign.controls import control_named, shared_with
from nextbatch.campaign.efforts import as_tests, effort_after_repeats, purchases
from nextbatch.campaign.imports.telling import digest
from nextbatch.campaign.predicting import predictions, promises, whole_recipes
from nextbatch.campaign.review_options import USUAL_BATCH
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.ledger import Ledger, Request
from nextbatch.campaign.store.state import State, some
from nextbatch.campaign.tables import Table, batch_table
from nextbatch.data.history import Memory
from nextbatch.errors import InputError, check_amount, check_count, did_you_mean
from nextbatch.sheets import Source
from nextbatch.spec.language.built_in import unpriced

Progress = Callable[[int, int], None]
MAX_BATCH = 10_000
BOLDNESS = ("cautious", "balanced", "bold")


@dataclass(frozen=True)
class Question:
    n: int | None
    fix: Mapping[str, Any] = field(default_factory=dict)
    same: Sequence[str] = ()
    repeat: Sequence[str] = ()
    candidates: Source | None = None
    explained: bool = True  # A closed loop needs no predictions or reasons, and saves their cost.
    plate: int | str | None = None
    boldness: str | None = None
    effort: float | None = None  # Of the whole batch.
    budget: float | None = None  # The effort that a closed loop must not pass.

    @property
    def size(self) -> int:
        """The most rows that the batch may have."""
        if self.n is not None or self.effort is None:
            return USUAL_BATCH if self.n is None else self.n
        return MAX_BATCH if self.plate is None else len(wells_of(self.plate))

    def __post_init__(self) -> None:
        check_count("n, the number of designs,", n := self.size, least=0 if self.repeat else 1)
        if self.boldness not in (None, *BOLDNESS):
            raise InputError(
                f"boldness: '{self.boldness}' is not known.{did_you_mean(str(self.boldness), BOLDNESS)}"
            )
        for name, amount in {"effort": self.effort, "budget": self.budget}.items():
            if amount is not None:
                check_amount(name, amount)
        if n > MAX_BATCH:
            raise InputError(f"A batch of {n:,} is past the limit of {MAX_BATCH:,} designs.")
        if len(self.repeat) > n > 0:
            raise InputError(f"A batch of {n} cannot hold {len(self.repeat)} repeats. Raise n.")
        if self.plate is not None and max(n, len(self.repeat)) > (wells := len(wells_of(self.plate))):
            raise InputError(f"A plate of {wells} wells cannot hold this batch. Ask once for each plate.")


def ask(
    ledger: Ledger,
    question: Question,
    *,
    dry_run: bool = False,
    key: str | None = None,
    progress: Progress | None = None,
) -> Table:
    if dry_run:
        state = ledger.state()
        proposed, notes, _ = _propose(state, question, progress)
        return batch_table(state.spec, proposed, notes)
    content = {**vars(question), "n": question.size, "candidates": digest(question.candidates)}
    # An option that is not used is no part of a request, so that a stored key outlasts new options.
    content = {name: value for name, value in content.items() if value is not None or name == "candidates"}
    request = Request.of(key, "ask", content) if key else None
    with ledger.turns.to_ask():
        while not (answer := ledger.answer(request)):
            state = ledger.state()
            proposed, notes, memory = _propose(state, question, progress)
            with ledger.writing() as writer:
                if _overtaken(state, writer.state, proposed):
                    continue
                ids = map(writer.state.new_id, count())
                proposed = [replace(new, id=new.id or next(ids)) for new in proposed]
                table = batch_table(state.spec, proposed, notes)
                writer.append("ask", "", proposed, memory=memory)
                if request:
                    writer.keep_answer(request, table.as_dict())
                return table
    return Table(ledger.state().spec, **answer)


def _overtaken(then: State, now: State, proposed: Sequence[Experiment]) -> bool:
    """Whether what happened during the fit spoils this batch. A mere result does not."""
    if now.event == then.event:
        return False
    # Another ask, on a file system without locks; a new spec; an undo.
    if (now.round, now.spec) != (then.round, then.spec) or now.memory is not then.memory:
        return True
    told = [experiment.design for id, experiment in now.experiments.items() if id not in then.experiments]
    # A follow-up is a version of the experiment as it was then, and must not overwrite a later one.
    changed = any(now.experiments.get(new.id) is not then.experiments.get(new.id) for new in proposed)
    return changed or any(new.design in told for new in proposed)


def _propose(
    state: State, question: Question, progress: Progress | None
) -> tuple[list[Experiment], list[str], Memory]:
    from nextbatch.insight.reasons import explain
    from nextbatch.strategies.batch import Batch, next_batch

    spec = state.spec
    if question.plate is not None and "well" in spec.units:
        raise InputError("A plate adds the column `well`, and the spec uses that name. Rename it there.")
    fix = pins_of(spec, question.fix)
    controls = [control_named(state, id) for id in question.repeat]
    pool = None if question.candidates is None else whole_recipes(state, question.candidates)
    candidates = pool.records if pool else None
    wanted = int(question.size) - len(controls)
    shared = shared_with(spec, controls, fix, question.same, on_grid=wanted > 0 and not pool)
    batch, screened = Batch(state.memory), state.screened
    effort = effort_after_repeats(spec, question.effort, len(controls))
    choose: Callable[..., Batch] = next_batch
    if spec.tests:
        from nextbatch.strategies.tested_batch import next_tests

        choose = partial(
            next_tests, bought=purchases(state, spec.tests), effort=effort, budget=question.budget
        )
    if wanted > 0:
        batch = choose(
            spec,
            screened.history,
            wanted,
            np.random.default_rng([spec.seed or 0, state.round]),
            state.scratch_memory() | screened.memory,
            fix=fix | shared,
            same=[name for name in question.same if name not in shared],
            candidates=None if candidates is None else [record.design for record in candidates],
            boldness=question.boldness,
            progress=progress,
        )
    designs = [*batch.designs, *(dict(control.design) for control in controls)]
    proposers = [*batch.proposed_by, *(f"repeat of {control.id}" for control in controls)]
    proposals: list[dict[str, Any]] = [{"proposed_by": by} for by in proposers]
    # Bold designs earn reach by meeting their predictions, so a batch that is held back needs those.
    explained = question.explained or bool(batch.surrogate and batch.round and batch.round.boldness)
    if explained:
        for proposal, beyond in zip(
            proposals, chain(batch.extrapolates(), [False] * len(controls)), strict=False
        ):
            proposal["extrapolates"] = beyond
    if question.plate is not None:
        proposals = [
            each | {"well": well} for each, well in zip(proposals, wells_of(question.plate), strict=False)
        ]
    if candidates:
        for proposal, index in zip(proposals, batch.candidate_rows, strict=False):
            proposal |= {} if index is None else {"candidate_row": candidates[index].row}
    if explained and designs and (surrogate := batch.surrogate or state.surrogate):
        reasons = explain(
            surrogate, screened.history, list(state.experiments), designs, state.scratch_memory()
        )
        reasons = [each | {"reason": state.with_labels(each["reason"])} if each else each for each in reasons]
        predicted = predictions(state, surrogate, designs)
        for proposal, *more in zip(proposals, predicted, reasons, promises(surrogate, designs), strict=True):
            proposal.update(ChainMap(*more))
    notes = [*screened.notes, *(pool.notes if pool else ()), *batch.notes, *_unpriced_cost(state)]
    proposed = [
        Experiment(design, "pending", id="", proposal=proposal)
        for design, proposal in zip(designs, proposals, strict=True)
    ]
    if spec.tests:
        proposed = as_tests(state, spec.tests, proposed, batch.orders, question.explained)
    return proposed, notes, batch.memory


def _unpriced_cost(state: State) -> list[str]:
    """With some prices and no cost ever told, a missing price is more likely than a cost to be measured."""
    spec = state.spec
    if "cost" not in spec.measured or spec.targets["cost"].measured:
        return []
    lacking = [part for mixture in spec.mixtures.values() for part in unpriced(spec, mixture)]
    is_partial = 0 < len(lacking) < len(spec.variables) - len(spec.settings)
    if not is_partial or any("cost" in row.results for row in state.experiments.values()):
        return []
    return [f"cost is not computed, and is yours to tell, as there is no price for {some(lacking)}."]
