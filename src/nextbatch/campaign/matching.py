"""Finds which stored experiment, if any, each row without our id stands for.

Rows and experiments pair off one to one, as multisets, so a sheet told again adds only its new rows while
equal rows within one sheet are all kept. Each pass looks rows up by key, which keeps an import linear.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal

from nextbatch.campaign.experiment import INEXACT, Experiment, cells_of, same_value
from nextbatch.campaign.state import some
from nextbatch.errors import InputError
from nextbatch.sheets.records import Record
from nextbatch.space.spec import Spec, Value

Changed = Literal["correct", "replicate"] | None
Row = Experiment | Record
Keys = Callable[[Row], Iterable[Hashable]]


class Matching:
    def __init__(self, spec: Spec, stored: Iterable[Experiment], records: Sequence[Record]) -> None:
        self.spec = spec
        self.pairs: dict[int, Experiment] = {}  # By the record's position.
        self.corrections: set[int] = set()
        self._rows = dict(enumerate(records))  # Those not yet paired, as is the next.
        self._stored = {experiment.id: experiment for experiment in stored}

        for versions in (
            slice(0, 1),
            slice(1, None),
        ):  # Old sheets still hold an experiment's earlier versions.
            self._pair(self._whole_row, self._whole_row, versions)
            self._pair_by_shared_result(versions)
        self._pair_without_shared_result()

    def resolve_changed(self, source: str, changed: Changed) -> None:
        """Deal with new rows whose recipe is that of a stored row which the sheet lacks."""
        if changed == "replicate" or not self._rows:
            return
        lacking: dict[Hashable, list[Experiment]] = defaultdict(list)
        for experiment in self._stored.values():
            if self._outcome(experiment):
                lacking[self._recipe(experiment)].append(experiment)
        new: dict[Hashable, list[int]] = defaultdict(list)
        for position, record in self._rows.items():
            if self._outcome(record):
                new[self._recipe(record)].append(position)
        told_again = self._told_again(source, new)

        for recipe in [recipe for recipe in new if recipe in lacking]:
            for done, position in enumerate(new[recipe]):
                record = self._rows[position]
                rivals = self._rivals(record, lacking[recipe], told_again, changed)
                if not rivals:
                    continue
                if not changed:
                    raise _must_choose(record, rivals[0])
                if len(rivals) > len(new[recipe]) - done:
                    raise InputError(
                        f"{record.place}: it could correct any of {some([rival.id for rival in rivals])}, "
                        "which share its recipe. Put the one that it corrects in an `id` column."
                    )
                lacking[recipe].remove(rivals[0])
                self._take(position, rivals[0])
                self.corrections.add(position)

    def missing_from(self, source: str) -> list[str]:
        """The ids of rows which this very sheet gave before, and which it no longer has."""
        again = {_sheet_of(experiment) for experiment in self.pairs.values()}
        return [
            id
            for id, experiment in self._stored.items()
            if experiment.event.source == source and experiment.event.number in again
        ]

    def _rivals(
        self, record: Record, lacking: list[Experiment], told_again: set[int], changed: Changed
    ) -> list[Experiment]:
        """The stored rows that this one may be a correction of."""
        if record.id and (namesakes := [other for other in lacking if other.label == record.id]):
            return namesakes
        # Under another label, another result is another sample.
        possible = [
            other
            for other in lacking
            if not (record.id and other.label) or self._outcome(other) == self._outcome(record)
        ]
        return [other for other in possible if _sheet_of(other) in told_again] or (
            possible if changed else []
        )

    def _told_again(self, source: str, new_recipes: Iterable[Hashable]) -> set[int]:
        """The imports that this sheet repeats: by its name, by a row in common, or by all their recipes."""
        recipes = set(new_recipes)
        lacking = self._stored.values()
        partly = {_sheet_of(other) for other in lacking if self._recipe(other) not in recipes}
        return (
            {_sheet_of(other) for other in self.pairs.values()}
            | {
                _sheet_of(other)
                for other in lacking
                if any(v.event.source == source for v in other.versions())
            }
            | ({_sheet_of(other) for other in lacking} - partly)
        )

    def _pair_by_shared_result(self, versions: slice) -> None:
        """Rows that have gained cells. If that is a whole column, the other variables identify a row."""
        unpaired: list[Row] = [*self._rows.values(), *self._stored.values()]
        known = [name for name in self.spec.variables if all(name in row.design for row in unpaired)]

        def by_result(row: Row) -> list[Hashable]:
            recipe = _recipe(row, known)
            return [(recipe, cell) for cell in self._outcome(row)]

        self._pair(by_result, by_result, versions)

    def _pair_without_shared_result(self) -> None:
        """Results for a recipe that is waiting for them, or a row that is still blank."""

        def targets_of(row: Row) -> frozenset[str]:
            return frozenset(name for name, _ in self._outcome(row))

        stored = {targets_of(other) for other in self._stored.values()} if self._rows else set()
        emptiest_first = sorted(stored, key=lambda names: (len(names), sorted(names)))

        def by_other_targets(row: Row) -> list[Hashable]:
            recipe, told = self._recipe(row), targets_of(row)
            return [(recipe, names) for names in emptiest_first if not names & told]

        self._pair(lambda row: [(self._recipe(row), targets_of(row))], by_other_targets, slice(0, 1))

    def _pair(self, filed_under: Keys, sought_by: Keys, versions: slice) -> None:
        index: dict[Hashable, list[Experiment]] = defaultdict(list)
        for experiment in reversed(self._stored.values()) if self._rows else ():
            for version in list(experiment.versions())[versions]:
                for key in filed_under(version):
                    index[key].append(version)
        for position, record in list(self._rows.items()) if index else ():
            filed = (version for key in sought_by(record) for version in self._unpaired(index.get(key, [])))
            if found := next((version for version in filed if self._agree(version, record)), None):
                self._take(position, self._stored[found.id])

    def _unpaired(self, stack: list[Experiment]) -> Iterator[Experiment]:
        while stack and stack[-1].id not in self._stored:
            stack.pop()
        return (version for version in reversed(stack) if version.id in self._stored)

    def _take(self, position: int, experiment: Experiment) -> None:
        self.pairs[position] = experiment
        del self._rows[position], self._stored[experiment.id]

    def _whole_row(self, row: Row) -> list[Hashable]:
        label = row.label if isinstance(row, Experiment) else row.id
        return [(self._recipe(row), self._outcome(row), label)]

    def _recipe(self, row: Row) -> Hashable:
        return _recipe(row, self.spec.variables)

    def _outcome(self, row: Row) -> tuple[tuple[str, Value | None], ...]:
        if row.failed or row.status == "failed":
            return tuple((name, _rounded(row.results.get(name, "failed"))) for name in self.spec.targets)
        inexact = {name: cell.text for name, cell in row.unread.items() if cell.kind in INEXACT}
        cells: dict[str, Value] = {**inexact, **row.results}
        return tuple((name, _rounded(cells[name])) for name in self.spec.targets if name in cells)

    def _agree(self, experiment: Experiment, record: Record) -> bool:
        """No cell that both have differs."""
        if record.id and experiment.label and record.id != experiment.label:
            return False
        stored = {**experiment.design, **dict(self._outcome(experiment))}
        told = {**record.design, **dict(self._outcome(record))}
        return all(same_value(stored[name], value) for name, value in told.items() if name in stored)


def _recipe(row: Row, names: Iterable[str]) -> Hashable:
    return tuple(_rounded(row.design.get(name)) for name in names)


def _rounded(value: Value | None) -> Value | None:
    return float(f"{value:.11g}") if isinstance(value, float) else value


def _sheet_of(experiment: Experiment) -> int:
    """The event that first told it."""
    told = [version.event.number for version in experiment.versions() if version.event.kind == "tell"]
    return told[-1] if told else experiment.event.number


def _must_choose(record: Record, stored: Experiment) -> InputError:
    before = {**cells_of(stored), "id": stored.label}
    told = {**cells_of(record), "id": record.id}
    changes = [
        f"column {name} has {value} where {before[name]} is stored"
        for name, value in told.items()
        if value is not None and before.get(name) is not None and not same_value(before[name], value)
    ]
    return InputError(
        f"{record.place}: the recipe is that of {stored.id}, but {some(changes) or 'the outcome differs'}. "
        "Is this a correction or another sample? Tell it again with `--changed correct` or "
        '`--changed replicate` (in Python, changed="correct" or "replicate"). Nothing was imported.'
    )
