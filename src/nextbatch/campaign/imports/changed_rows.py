"""A new row that looks like a stored one which its sheet has lost: a correction, or another sample?

Only the user knows, so the import stops until they have said.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Literal

from nextbatch.campaign.imports.matching import Matching
from nextbatch.campaign.store.experiment import Experiment, cells_of, same_value
from nextbatch.campaign.store.state import some
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.sheets.files.grids import IN_MEMORY
from nextbatch.sheets.records import Record

Changed = Literal["correct", "replicate"] | None


class ChangedRows:
    """Pairs off the corrections among the rows that a matching has left over."""

    def __init__(self, matching: Matching, source: str, changed: Changed) -> None:
        self.corrections: set[int] = set()  # Positions of rows.
        self.replicates: list[int] = []  # Rows that were taken for new samples of a recipe without asking.
        self._matching, self._source, self._changed = matching, source, changed
        self._shared = {_sheet_of(experiment) for experiment in matching.pairs.values()}
        if changed != "replicate" and matching.rows and matching.stored:
            self._pair_changed_results()
            self._pair_changed_recipes()

    def missing(self) -> list[str]:
        """The ids of rows which this very sheet gave before, and which it no longer has."""
        return [
            id
            for id, experiment in self._matching.stored.items()
            if experiment.event.source == self._source and experiment.event.number in self._shared
        ]

    def _pair_changed_results(self) -> None:
        matching = self._matching
        lacking: dict[Hashable, list[Experiment]] = defaultdict(list)
        for experiment in matching.stored.values():
            if matching.outcome(experiment):
                lacking[matching.recipe(experiment)].append(experiment)
        new: dict[Hashable, list[int]] = defaultdict(list)
        for position, record in matching.rows.items():
            if matching.outcome(record):
                new[matching.recipe(record)].append(position)
        told_again = self._told_again(lacking, set(new))

        for recipe in (recipe for recipe in new if recipe in lacking):
            for done, position in enumerate(new[recipe]):
                record = matching.rows[position]
                rivals = self._rivals(record, lacking[recipe], told_again)
                if not rivals:
                    self.replicates.append(position)
                    continue
                if self._changed and len(rivals) > len(new[recipe]) - done:
                    raise InputError(
                        f"{record.place}: it could correct any of {some([rival.id for rival in rivals])}, "
                        "which share its recipe. Put the one that it corrects in an `id` column."
                    )
                self._correct(position, rivals[0], "recipe")
                lacking[recipe].remove(rivals[0])

    def _pair_changed_recipes(self) -> None:
        """In a sheet told again, a row with a lost row's results, its own label or its number."""
        matching = self._matching
        lost = [other for other in matching.stored.values() if _sheet_of(other) in self._shared]
        if not lost:
            return
        uses = Counter(other.label for other in (*lost, *matching.pairs.values()))
        numbered = all(matching.records[at].serial == other.serial for at, other in matching.pairs.items())

        def own_label(row: Experiment | Record) -> Hashable:
            return label if (label := matching.label(row)) and uses[label] == 1 else None

        def place_and_results(row: Experiment | Record) -> Hashable:
            return (matching.label(row) or row.row, matching.outcome(row)) if row.results else None

        def results(row: Experiment | Record) -> Hashable:
            return (matching.label(row), matching.outcome(row)) if row.results else None

        self._pair_by(own_label, lost, "label", nearby=False)
        self._pair_by(place_and_results, lost, "result", nearby=False)
        self._pair_by(results, lost, "result", nearby=True)
        self._pair_by(lambda row: row.serial if numbered else None, lost, "number", nearby=True)

    def _pair_by(
        self, key: Callable[[Experiment | Record], Hashable], lost: list[Experiment], alike: str, nearby: bool
    ) -> None:
        """A key that could be equal by chance counts only for `nearby` recipes, which differ in one place."""
        matching = self._matching
        by_key = defaultdict(list)
        for other in lost:
            if other.id in matching.stored and key(other) is not None:
                by_key[key(other)].append(other)
        for position, record in list(matching.rows.items()) if by_key else ():
            rivals = by_key.get(key(record), [])
            if found := next((other for other in rivals if not nearby or self._is_slip(other, record)), None):
                rivals.remove(found)
                self._correct(position, found, alike)

    def _is_slip(self, stored: Experiment, record: Record) -> bool:
        """Whether two recipes differ in one setting only, or within one mixture."""
        spec = self._matching.spec
        groups = [*(mixture.parts for mixture in spec.mixtures.values()), *([name] for name in spec.settings)]
        return (
            sum(
                not all(same_value(stored.design.get(name), record.design.get(name)) for name in names)
                for names in groups
            )
            <= 1
        )

    def _told_again(self, lacking: dict[Hashable, list[Experiment]], recipes: set[Hashable]) -> set[int]:
        """The imports that this sheet repeats: by a row in common, by all their recipes, or by its name."""
        sheets = {_sheet_of(other) for others in lacking.values() for other in others}
        in_part = {
            _sheet_of(other) for key, others in lacking.items() if key not in recipes for other in others
        }
        # Rows in memory have no name to go by. If none of their recipes is new, they may well be corrections.
        by_name = self._source != IN_MEMORY or recipes <= lacking.keys()
        namesakes = {
            _sheet_of(other)
            for others in lacking.values()
            for other in others
            if by_name and any(version.event.source == self._source for version in other.versions())
        }
        return self._shared | (sheets - in_part) | namesakes

    def _rivals(self, record: Record, lacking: list[Experiment], told_again: set[int]) -> list[Experiment]:
        """The stored rows that this one may be a correction of."""
        label, outcome = self._matching.label(record), self._matching.outcome
        if label and (namesakes := [other for other in lacking if other.label == label]):
            return namesakes
        # Under another label, another result is another sample.
        possible = [
            other for other in lacking if not (label and other.label) or outcome(other) == outcome(record)
        ]
        likely = [other for other in possible if _sheet_of(other) in told_again]
        return likely or (possible if self._changed else [])

    def _correct(self, position: int, stored: Experiment, alike: str) -> None:
        if not self._changed:
            raise _must_choose(self._matching.rows[position], stored, alike)
        self._matching.take(position, stored)
        self.corrections.add(position)


def _sheet_of(experiment: Experiment) -> int:
    """The event that first told it."""
    told = [version.event.number for version in experiment.versions() if version.event.kind == "tell"]
    return told[-1] if told else experiment.event.number


def _must_choose(record: Record, stored: Experiment, alike: str) -> InputError:
    before = {**cells_of(stored), "id": stored.label}
    told = {**cells_of(record), "id": record.id}
    changes = [
        f"column {name} has {exact(value)} where {exact(before[name])} is stored"
        for name, value in told.items()
        if value is not None and before.get(name) is not None and not same_value(before[name], value)
    ]
    return InputError(
        f"{record.place}: the {alike} is that of {stored.called}, but {some(changes) or 'the rest differs'}. "
        "Is this a correction or another sample? Tell it again with `--changed correct` or "
        '`--changed replicate` (in Python, changed="correct" or "replicate"). Nothing was imported.'
    )
