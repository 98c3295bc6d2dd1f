"""Reads the amounts of a mixture's parts, from a column each or from a formula."""

from collections.abc import Mapping, Sequence

from nextbatch.chemistry.units import SAME, SHARES, Conversion, is_unit, spelled, tidy
from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.cells import as_text, ceiling, is_balance, parse
from nextbatch.sheets.matching import Matches
from nextbatch.sheets.quantities import Noisy, Numbers, Read
from nextbatch.sheets.records import Record, Unread
from nextbatch.sheets.settings import check_not_words
from nextbatch.sheets.shares import foreign_reason, rebased
from nextbatch.sheets.table import Column
from nextbatch.space.spec import Design, Mixture

TOTAL_TOLERANCE = 0.03  # Of the total: rounding and chemical analysis miss it by this much.
_TRACE = 0.01  # Of the total: an amount known only to lie below this leaves the balance known.


class MixtureColumns:
    """A mixture whose parts have a column each."""

    def __init__(self, name: str, mixture: Mixture, numbers: Numbers, matches: Matches) -> None:
        self.name, self.mixture, self.numbers, self.table = name, mixture, numbers, numbers.table
        self.free = matches.free
        self.columns = {part: matches.columns[part] for part in mixture.parts if part in matches.columns}
        self.units = {part: self._unit_of(part, column) for part, column in self.columns.items()}
        self.basis = self._other_basis()
        # Amounts are first read in the table's basis, scaled to the spec's total.
        self.unit = self.basis or mixture.unit
        self.total = 100.0 if self.basis else mixture.total
        self.rescaled: list[int] = []
        self.off_total: dict[int, float] = {}
        self.derived: list[dict[str, float]] = []

    def fill(self, records: Sequence[Record], stored: Sequence[Design | None]) -> dict[int, str]:
        """Add the amounts to each record. Returns the rows that are not of this mixture, with the reason."""
        values = {
            part: self.numbers.read(column, self.unit, self._scale(part))
            for part, column in self.columns.items()
        }
        for index, record in enumerate(records):
            cells = {part: column[index] for part, column in values.items() if column[index] is not None}
            if cells and (amounts := self._amounts(index, record, cells, stored[index])):
                unread = record.unread
                if self.basis:
                    amounts = (
                        self._rebased(amounts, self.basis, self.mixture.unit)
                        if len(amounts) == len(self.mixture.parts)
                        else {}
                    )
                record.design.update({part: amount for part, amount in amounts.items() if part not in unread})
        self._query_fractions()
        if self.basis:
            self.table.notes.append(
                f"{self.table.name}: {self.name} was converted from {self.basis} to {self.mixture.unit}."
            )
        if self.rescaled:
            other = 100 / self.total
            self.table.notes.append(
                f"{self.table.places(self.rescaled)}: {self.name} totals {other:g}, and was scaled to {self.total:g}."
            )
        return self._settle_off_totals()

    def _unit_of(self, part: str, column: Column) -> str | None:
        stated = spelled(column.unit) if column.unit and column.header != part else None
        if (
            stated
            and stated not in SHARES
            and (is_unit(stated) or column.header != self.mixture.columns.get(part))
        ):
            raise InputError(
                f"{self.table.name}, column {column.shown}: '{stated}' cannot be converted to {self.mixture.unit}, "
                f"the unit of {self.name} in the spec."
            )
        likely = spelled(column.likely_unit or "")
        if stated in (None, "%") and likely in SHARES:
            return likely
        return stated if stated in SHARES else None

    def _other_basis(self) -> str | None:
        """What the table counts, at% or wt%, where that is not what the spec counts."""
        counted = {SHARES[unit][0]: part for part, unit in self.units.items() if unit and SHARES[unit][0]}
        if len(counted) > 1:
            first, second = (self.columns[part].shown for part in list(counted.values())[:2])
            raise InputError(
                f"{self.table.name}: columns {first} and {second} give one mixture in two different units."
            )
        basis, wanted = next(iter(counted), None), SHARES[self.mixture.unit][0]
        return basis if wanted and basis != wanted else None

    def _scale(self, part: str) -> Conversion:
        unit = self.units[part]
        return Conversion(SHARES[unit][1] * self.total / 100) if unit else SAME

    def _rebased(self, amounts: Mapping[str, float], source: str, target: str) -> dict[str, float]:
        return rebased(amounts, source, target, f"{self.table.name}, mixture '{self.name}'")

    def _amounts(
        self, index: int, record: Record, cells: dict[str, Read], stored: Design | None
    ) -> dict[str, float]:
        amounts, balance, vague = self._given(index, record, cells)
        if stored is not None:
            before = {part: float(stored[part]) for part in self.mixture.parts if part in stored}
            if self.basis and before:
                before = self._rebased(before, self.mixture.unit, self.basis)
            if all(abs(before.get(part, -1) - amount) < 1e-9 for part, amount in amounts.items()):
                return {} if self.basis else amounts
        else:
            before = {}
        if not balance and self.mixture.balance not in cells:
            balance = self.mixture.balance
        known = dict.fromkeys(self.mixture.parts, 0.0) | before | amounts
        unsure = [part for part in cells if part in record.unread and record.unread[part].kind == "missing"]
        if vague or (balance and unsure):
            return {
                part: amount
                for part, amount in known.items()
                if part != balance and part not in record.unread
            }
        if balance:
            self._check_all_columns(before)
            known[balance] = 0.0
            known[balance] = max(0.0, tidy(self.total - sum(known.values()), places=True))
            self.derived.append(known)
        total = sum(known.values())
        if self._totals(total, self.total):
            for part in unsure:
                record.unread.pop(part, None)  # The others leave no room for it.
        elif self._totals(total, 100 / self.total) and not balance and len(amounts) >= len(before):
            self.rescaled.append(index)
            return {part: tidy(amount * self.total**2 / 100) for part, amount in known.items()}
        elif not unsure or total > self.total:
            self._check_all_columns(before)
            self.off_total[index] = total
            if self.mixture.off_total == "rescale" and total:
                return {part: tidy(amount * self.total / total) for part, amount in known.items()}
        return known

    def _given(
        self, index: int, record: Record, cells: dict[str, Read]
    ) -> tuple[dict[str, float], str | None, bool]:
        """The amounts that are numbers, the part marked as the balance, and whether a large amount is unknown."""
        amounts, balance, vague = {}, None, False
        for part, cell in cells.items():
            if isinstance(cell, float | Noisy):
                amounts[part] = cell if isinstance(cell, float) else cell.value
                if amounts[part] < -1e-9:
                    raise InputError(
                        f"{self.table.place(index, self.columns[part])}: an amount cannot be negative."
                    )
            elif cell is None or not cell.text.strip("-–—") or cell.text.casefold() in ("none", "nil"):
                amounts[part] = 0.0
            elif is_balance(cell.text):
                if balance:
                    raise InputError(
                        f"{self.table.place(index)}: both {balance} and {part} are marked as the balance."
                    )
                balance = part
            else:
                check_not_words(cell, self.table, index, self.columns[part])
                record.unread[part] = cell
                vague |= cell.kind != "missing" and not self._is_trace(cell, index, part)
        return amounts, balance, vague

    def _is_trace(self, cell: Unread, index: int, part: str) -> bool:
        top = ceiling(cell)
        most = top and self.numbers.read_text(top, index, self.columns[part], self.unit, self._scale(part))
        return isinstance(most, float) and most <= _TRACE * self.total

    @staticmethod
    def _totals(total: float, wanted: float) -> bool:
        return abs(total - wanted) <= TOTAL_TOLERANCE * wanted + 1e-9

    def _check_all_columns(self, before: Mapping[str, float]) -> None:
        """A part with no column is absent only where the others prove it by making up the total."""
        for part in self.mixture.parts if len(self.columns) < len(self.mixture.parts) else ():
            if part not in self.columns and part not in before and part != self.mixture.balance:
                headers = [column.header for column in self.free if column.header]
                raise InputError(
                    f"{self.table.name}: there is no column for '{part}', a part of {self.name}.{did_you_mean(part, headers)}"
                )

    def _query_fractions(self) -> None:
        """With the balance left out, no total shows whether 0.2 is a fifth or a fifth of a percent."""
        if (
            self.total != 100
            or not self.derived
            or any(self.units.values())
            or not (balance := self.mixture.balance)
        ):
            return
        bounds = self.mixture.parts
        rests = [100 - row[balance] for row in self.derived]
        if 0 < max(rests) <= 1 and all(
            100 - rest > bounds[balance][1]
            and all(100 * row[part] <= bounds[part][1] + 1e-9 for part in row if part != balance)
            for row, rest in zip(self.derived, rests, strict=True)
        ):
            part, column = next(iter(self.columns.items()))
            raise InputError(
                f"{self.table.name}, column {column.shown}: the amounts of {self.name} fit the spec only as fractions, "
                f"not as {self.mixture.unit}. Say which in the headers: '{part} (fraction)' or '{part} ({self.mixture.unit})'."
            )

    def _settle_off_totals(self) -> dict[int, str]:
        if not self.off_total:
            return {}
        foreign = dict.fromkeys(filter(self._is_foreign, self.off_total), foreign_reason(self.name))
        wrong = [index for index in self.off_total if index not in foreign]
        if wrong:
            choice = self.mixture.off_total
            fault = f"the parts of {self.name} do not total {self.total:g}"
            first = f"{'the first totals' if len(wrong) > 1 else 'they total'} {self.off_total[wrong[0]]:.6g}"
            if choice == "refuse":
                blank = [
                    column.shown
                    for column in self.columns.values()
                    if self.table.rows[wrong[0]][column.index] is None
                ]
                raise InputError(
                    f"{self.table.places(wrong)}: {fault}: {first}{f', with {blank[0]} blank' if blank else ''}. Correct the "
                    f'table, or give [mixtures.{self.name}] a balance, or off_total = "skip", "rescale" or "keep".'
                )
            if choice == "skip":
                return foreign | dict.fromkeys(wrong, fault)
            self.table.notes.append(
                f"{self.table.places(wrong)}: {fault} ({first}); {'kept as given' if choice == 'keep' else 'rescaled'}."
            )
        return foreign

    def _is_foreign(self, index: int) -> bool:
        """Whether elements outside the spec make up what a row lacks."""
        from nextbatch.chemistry.elements import is_element

        held = {}
        for column in self.free:
            cell = self.table.rows[index][column.index]
            if (
                cell is not None
                and is_element(column.names[-1])
                and column.names[-1] not in self.mixture.parts
            ):
                read = parse(as_text(cell))
                if not isinstance(read, Unread) and (amount := min(read.value.readings.values())):
                    held[column.names[-1]] = amount
        explained = self._totals(self.off_total[index] + sum(held.values()), self.total)
        return explained and self.mixture.off_total in ("refuse", "skip")
