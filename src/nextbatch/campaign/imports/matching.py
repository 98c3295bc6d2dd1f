"""Finds which stored experiment, if any, each row without our id stands for.

Rows and experiments pair off one to one, as multisets, so a sheet told again adds only its new rows while
equal rows within one sheet are all kept. Each pass looks rows up by key, which keeps an import linear.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from nextbatch.campaign.store.experiment import INEXACT, Experiment, same_value
from nextbatch.sheets.records import Record
from nextbatch.spec.schema import Spec, Value

Row = Experiment | Record
Keys = Callable[[Row], Iterable[Hashable]]
Versions = Callable[[Experiment], Iterable[Experiment]]


def _latest(experiment: Experiment) -> Iterable[Experiment]:
    """A sheet of one's own may well give the results beside the planned amounts."""
    return (
        [experiment, replace(experiment, design=experiment.planned)] if experiment.planned else [experiment]
    )


def _earlier(experiment: Experiment) -> Iterable[Experiment]:
    """Old sheets still hold these."""
    return experiment.previous.versions() if experiment.previous else ()


class Matching:
    def __init__(self, spec: Spec, stored: Iterable[Experiment], records: Sequence[Record]) -> None:
        self.spec, self.records = spec, records
        self.pairs: dict[int, Experiment] = {}  # By the record's position.
        self.rows = dict(enumerate(records))  # Those not yet paired, as is the next.
        self.stored = {experiment.id: experiment for experiment in stored}
        self._relabelled = False

        self._pair(self._whole_row, self._whole_row, _latest)
        self._relabelled = self._is_relabelled()
        for versions in (_latest, _earlier):
            self._pair(self._whole_row, self._whole_row, versions)
            self._pair_by_shared_result(versions)
        self._pair_without_shared_result()

    def _is_relabelled(self) -> bool:
        """Whether rows repeat stored ones under other labels more often than they contradict them.

        One such row may be a replicate. Several are the old samples, renamed or renumbered.
        """
        in_sheet = {(record.id, self.recipe(record)) for record in self.rows.values()}
        stored: dict[Hashable, set[Hashable]] = defaultdict(set)  # By recipe: its cells; None for a blank.
        kept = set()
        for experiment in self.stored.values() if self.rows else ():
            if (key := (experiment.label, self.recipe(experiment))) in in_sheet:
                kept.add(key)
            elif experiment.label:
                stored[self.recipe(experiment)].update(self.outcome(experiment) or [None])
        repeated = contrary = 0
        for record in self.rows.values() if stored else ():
            recipe = self.recipe(record)
            if not record.id or (record.id, recipe) in kept or not (cells := stored.get(recipe)):
                continue
            if None in cells or any(
                cell in cells and cell[0] in record.results for cell in self.outcome(record)
            ):
                repeated += 1
            elif record.results:
                contrary += 1
        return repeated > max(1, contrary)

    def label(self, row: Row) -> str | None:
        """The user's own id, as far as it tells samples apart."""
        return None if self._relabelled else row.label if isinstance(row, Experiment) else row.id

    def _pair_by_shared_result(self, versions: Versions) -> None:
        """Rows that have gained cells. If that is a whole column, the other variables identify a row."""
        unpaired: list[Row] = [*self.rows.values(), *self.stored.values()]
        known = [name for name in self.spec.variables if all(name in row.design for row in unpaired)]

        def by_result(row: Row) -> list[Hashable]:
            recipe = _recipe(row, known)
            return [(recipe, cell) for cell in self.outcome(row)]

        self._pair(by_result, by_result, versions)

    def _pair_without_shared_result(self) -> None:
        """Results for a recipe that is waiting for them, or a row that is still blank."""

        def targets_of(row: Row) -> frozenset[str]:
            return frozenset(name for name, _ in self.outcome(row))

        stored = {targets_of(other) for other in self.stored.values()} if self.rows else set()
        emptiest_first = sorted(stored, key=lambda names: (len(names), sorted(names)))

        def by_other_targets(row: Row) -> list[Hashable]:
            recipe, told = self.recipe(row), targets_of(row)
            return [(recipe, names) for names in emptiest_first if not names & told]

        self._pair(lambda row: [(self.recipe(row), targets_of(row))], by_other_targets, _latest)

    def _pair(self, filed_under: Keys, sought_by: Keys, versions: Versions) -> None:
        index: dict[Hashable, list[Experiment]] = defaultdict(list)
        for experiment in reversed(self.stored.values()) if self.rows else ():
            for version in versions(experiment):
                for key in filed_under(version):
                    index[key].append(version)
        for position, record in list(self.rows.items()) if index else ():
            filed = (version for key in sought_by(record) for version in self._unpaired(index.get(key, [])))
            if found := next((version for version in filed if self._agree(version, record)), None):
                self.take(position, self.stored[found.id])

    def _unpaired(self, stack: list[Experiment]) -> Iterator[Experiment]:
        while stack and stack[-1].id not in self.stored:
            stack.pop()
        return (version for version in reversed(stack) if version.id in self.stored)

    def take(self, position: int, experiment: Experiment) -> None:
        self.pairs[position] = experiment
        del self.rows[position], self.stored[experiment.id]

    def _whole_row(self, row: Row) -> list[Hashable]:
        return [(self.recipe(row), self.outcome(row), self.label(row))]

    def recipe(self, row: Row) -> Hashable:
        return _recipe(row, self.spec.variables)

    def outcome(self, row: Row) -> tuple[tuple[str, Value | None], ...]:
        if row.failed or row.status == "failed":
            return tuple((name, _rounded(row.results.get(name, "failed"))) for name in self.spec.measured)
        inexact = {name: cell.text for name, cell in row.unread.items() if cell.kind in INEXACT}
        cells: dict[str, Value] = {**inexact, **row.results}
        return tuple((name, _rounded(cells[name])) for name in self.spec.measured if name in cells)

    def _agree(self, experiment: Experiment, record: Record) -> bool:
        """No cell that both have differs."""
        if self.label(record) and self.label(experiment) not in (None, record.id):
            return False
        stored = {**experiment.design, **dict(self.outcome(experiment))}
        told = {**record.design, **dict(self.outcome(record))}
        return all(same_value(stored[name], value) for name, value in told.items() if name in stored)


def _recipe(row: Row, names: Iterable[str]) -> Hashable:
    return tuple(_rounded(row.design.get(name)) for name in names)


def _rounded(value: Value | None) -> Value | None:
    return float(f"{value:.11g}") if isinstance(value, float) else value
