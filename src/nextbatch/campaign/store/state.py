"""A campaign at one revision. It never changes, so slow work can use it with no transaction open."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nextbatch.campaign.renaming import Labels, old_labels
from nextbatch.campaign.store.experiment import UNDONE, Event, Experiment, cells_of
from nextbatch.data.history import History, Memory
from nextbatch.errors import InputError
from nextbatch.sheets.records import Record
from nextbatch.spec.schema import Spec

if TYPE_CHECKING:
    from nextbatch.campaign.screening import Screened
    from nextbatch.models.surrogate import Surrogate


@dataclass(frozen=True)
class State:
    prefix: str
    spec: Spec
    history: History  # Row for row with `experiments`.
    experiments: Mapping[str, Experiment] = field(default_factory=dict)  # By id, oldest first.
    memory: Memory = field(default_factory=dict)
    event: Event = field(default=Event(0, "", "", ""))  # The latest.
    round: int = 0  # How many asks there have been.
    evidence: int = 0  # The latest event that was not an ask, and so could change what a model learns.
    issued: int = 0  # How many ids have been given out. None is used again.
    stated: Spec | None = None  # As it was given. In `spec`, a cost that was ever told is measured.
    tag: str = ""  # Ends the ids given out from here, so that no copy of the file gives out the same.
    candidates: Sequence[Record] = ()  # The listed recipes that batches are chosen from, if any.
    old_labels: Labels = field(default_factory=dict)  # Tables that people keep may still have them.

    def new_id(self, offset: int) -> str:
        return self._id(self.issued + offset + 1, self.tag)

    def _id(self, number: int, tag: str | None) -> str:
        return f"{self.prefix}-{number:03d}" + (f"-{tag}" if tag else "")

    def spelled_id(self, text: str) -> str | None:
        """An id of this campaign's form, whatever its case and leading zeros, as it is stored."""
        match = re.fullmatch(rf"{self.prefix}-(\d{{1,9}})(?:-([A-Z]{{4}}))?", text.strip().upper())
        return self._id(int(match[1]), match[2]) if match else None

    def is_from_a_copy(self, text: str) -> bool:
        """Whether another copy of the campaign's file has given out this id."""
        id = self.spelled_id(text)
        return id is not None and id.count("-") == 2 and id not in self.experiments

    def is_ours(self, text: str) -> bool:
        return text.strip().upper().startswith(f"{self.prefix}-")

    def knows(self, name: str) -> bool:
        return self.is_ours(name) or len(self.labelled.get(name, ())) == 1

    def find(self, text: str) -> Experiment | None:
        """The experiment with this id. Its tag may be left off, where the number alone tells which it is."""
        if not (id := self.spelled_id(text)):
            return None
        if id in self.experiments or id.count("-") == 2:
            return self.experiments.get(id)
        namesakes = self._by_number.get(int(id.split("-")[1]), [])
        if len(namesakes) > 1:
            raise InputError(
                f"{id} may be {' or '.join(other.id for other in namesakes)}. Give the whole id."
            )
        return namesakes[0] if namesakes else None

    @cached_property
    def _by_number(self) -> dict[int, list[Experiment]]:
        by_number: dict[int, list[Experiment]] = {}
        for experiment in self.experiments.values():
            by_number.setdefault(experiment.number, []).append(experiment)
        return by_number

    def named(self, name: str) -> Experiment:
        """The experiment with this id, or the only one with this label."""
        name = str(name)
        if experiment := self.find(name):
            return experiment
        labelled = self.labelled.get(name, [])
        if len(labelled) > 1:
            ids = some([experiment.id for experiment in labelled])
            raise InputError(f"Several experiments have the label '{name}'. Give one of their ids: {ids}.")
        if not labelled:
            raise InputError(f"This campaign has no experiment '{name}'. Its ids start with {self.prefix}-.")
        return labelled[0]

    def with_labels(self, text: str) -> str:
        """The text with the user's own label after each id."""

        def called(id: re.Match[str]) -> str:
            return found.called if (found := self.find(id[0])) else id[0]

        return re.sub(rf"{self.prefix}-\d+(?:-[A-Z]{{4}})?", called, text)

    def identified(self, record: Record) -> Experiment | None:
        """The experiment that a row names by our id or, if it gives no recipe, by the user's label."""
        has_recipe = not cells_of(record).keys().isdisjoint(self.spec.variables)
        if not record.id or (has_recipe and (self.is_from_a_copy(record.id) or not self.is_ours(record.id))):
            return None
        try:
            return self.named(record.id)
        except InputError as error:
            why = "" if self.is_ours(record.id) else " A new sample needs its recipe."
            raise InputError(f"{record.place}, column id: {error}{why}") from None

    @cached_property
    def labelled(self) -> dict[str, list[Experiment]]:
        by_label: dict[str, list[Experiment]] = {}
        for experiment in self.experiments.values():
            if experiment.label:
                by_label.setdefault(experiment.label, []).append(experiment)
        return by_label

    @cached_property
    def units(self) -> dict[str, str | None]:
        """The spec's units. A name that has none there keeps the one in which it was first told."""
        if all(self.spec.units.values()):
            return self.spec.units
        told = {name: unit for row in self.experiments.values() for name, unit in row.units.items()}
        return {name: unit or told.get(name) for name, unit in self.spec.units.items()}

    @cached_property
    def screened(self) -> "Screened":
        """The suspected typing errors, and the history without them, which is what models learn from."""
        from nextbatch.campaign.screening import screen

        return screen(self)

    @cached_property
    def surrogate(self) -> "Surrogate | None":
        """A model, if anything is known. Its code loads on use, so that `status` needs none."""
        from nextbatch.models.fit import fit_surrogate

        if not (self.history.measured.any() or self.history.priors or self.spec.has_priors):
            return None
        return fit_surrogate(self.spec, self.screened.history, self.scratch_memory())

    def scratch_memory(self) -> Memory:
        """A copy that a model may change."""
        return {name: np.array(array) for name, array in self.memory.items()}

    def after(
        self, events: Sequence[Event], spec: Spec, versions: Mapping[str, Experiment], memory: Memory
    ) -> "State":
        """The state after these events, which left these as the latest versions of their experiments."""
        experiments = {**self.experiments, **versions}
        undone = [id for id, version in versions.items() if version.status == UNDONE]
        for id in undone:
            del experiments[id]
        stated = spec
        if "cost" in stated.exact:
            told = stated.given_results({name for row in experiments.values() for name in row.results})
            spec = self.spec if told == self.spec else told
        if undone or spec is not self.spec or len(versions) > len(self.experiments) // 4:
            history = replace(History.of(spec, list(experiments.values())), priors=self.history.priors)
        else:
            history = self._history_with(experiments, versions)
        return State(
            self.prefix,
            spec,
            history,
            experiments,
            memory,
            event=events[-1],
            round=self.round + sum(event.kind == "ask" for event in events),
            evidence=max((event.number for event in events if event.kind != "ask"), default=self.evidence),
            issued=max([self.issued, *(version.number for version in versions.values())]),
            stated=stated,
            tag=self.tag,
            candidates=self.candidates,
            old_labels=old_labels(self.old_labels, events),
        )

    def _history_with(
        self, experiments: Mapping[str, Experiment], versions: Mapping[str, Experiment]
    ) -> History:
        """Only the changed rows are worked out again, so that a round costs little in a long campaign."""
        rows: dict[int, Experiment] = {}
        for row, id in zip(range(len(experiments) - 1, -1, -1), reversed(list(experiments)), strict=True):
            if len(rows) == len(versions):
                break
            if id in versions:
                rows[row] = versions[id]
        changed = History.of(self.spec, list(rows.values()))

        def patched(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            array = np.empty((len(experiments), *old.shape[1:]), np.result_type(old, new))
            array[: len(old)] = old
            array[list(rows)] = new
            return array

        arrays = {name: patched(old, getattr(changed, name)) for name, old in self.history.arrays.items()}
        return History(**arrays, priors=self.history.priors)


def some(names: Sequence[object], most: int = 5) -> str:
    """The first few of a list, for a message."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more
