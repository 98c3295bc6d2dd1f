"""Reads the amounts of a mixture whose parts have a column each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nextbatch.chemistry.units import SAME, SHARES, Conversion, spelled, tidy
from nextbatch.errors import InputError
from nextbatch.sheets.layout.gaps import no_column
from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.layout.table import Column
from nextbatch.sheets.records import Record, Unread
from nextbatch.sheets.values.bounds import bounds_of
from nextbatch.sheets.values.cells import is_balance, is_nothing
from nextbatch.sheets.values.foreign import foreign_rows
from nextbatch.sheets.values.quantities import Noisy, Numbers, Read
from nextbatch.sheets.values.settings import check_not_words
from nextbatch.sheets.values.shares import rebased
from nextbatch.sheets.values.totals import makes_up, settle_off_totals
from nextbatch.spec.schema import Design, Spec

Amounts = dict[str, float]

_TRACE = 0.01  # Of the total: an amount known only to lie below this leaves the balance known.


class _Row(NamedTuple):
    amounts: Amounts
    balance: str | None  # The part that makes up the rest.
    missing: list[str]  # Parts marked "n/a".
    vague: bool  # An amount is unknown and may be large.


class MixtureColumns:
    def __init__(self, name: str, spec: Spec, numbers: Numbers, matches: Matches) -> None:
        mixture = spec.mixtures[name]
        self.name, self.mixture, self.numbers, self.table = name, mixture, numbers, numbers.table
        self.free, self.strangers = matches.free, matches.strangers(spec)
        self.columns = {part: matches.columns[part] for part in mixture.parts if part in matches.columns}
        self.absent = [part for part in mixture.parts if part not in self.columns and part != mixture.balance]
        self.units = {part: self._unit_of(part, column) for part, column in self.columns.items()}
        # A table by weight is completed by weight, and only then converted to a spec that counts atoms.
        self.basis = self._other_basis()
        self.unit = self.basis or mixture.unit
        self.total = 100.0 if self.basis else mixture.total
        self.rescaled: list[int] = []
        self.off_total: dict[int, float] = {}
        self.balanced: list[Amounts] = []

    def fill(self, records: Sequence[Record], stored: Sequence[Design | None]) -> dict[int, str]:
        """Add the amounts to each record. Returns the rows to leave out, each with the reason."""
        table, columns = self.table, self.columns
        values = {part: self.numbers.read(columns[part], self.unit, self._scale(part)) for part in columns}
        for index, record in enumerate(records):
            if cells := {part: column[index] for part, column in values.items() if column[index] is not None}:
                amounts = self._completed(index, record, self._row(index, record, cells), stored[index])
                if self.basis:
                    whole = len(amounts) == len(self.mixture.parts)
                    amounts = self._rebased(amounts, self.basis, self.mixture.unit) if whole else {}
                record.design.update({part: amounts[part] for part in amounts if part not in record.unread})
        self._query_fractions()
        if self.basis:
            table.notes.append(
                f"{table.name}: {self.name} was converted from {self.basis} to {self.mixture.unit}."
            )
        if self.rescaled:
            scaling = f"totals {100 / self.total:g}, and was scaled to {self.total:g}"
            table.notes.append(f"{table.places(self.rescaled)}: {self.name} {scaling}.")
        if not columns:
            return {}
        parts, totals = list(columns.values()), [self.total] * len(records)
        for index in self.rescaled:
            totals[index] = 100 / self.total
        foreign = foreign_rows(self.name, self.mixture, table, parts, self.strangers, totals)
        off_total = {index: total for index, total in self.off_total.items() if index not in foreign}
        return foreign | settle_off_totals(self.name, self.mixture, table, off_total, self.total, parts)

    def _unit_of(self, part: str, column: Column) -> str | None:
        stated = spelled(column.unit_beside(part) or "") or None
        named = column.header == self.mixture.columns.get(part)
        if stated and stated not in SHARES and not named:
            raise InputError(
                f"{self.table.name}, column {column.shown}: '{stated}' cannot be converted to "
                f"{self.mixture.unit}, the unit of {self.name} in the spec."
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
                f"{self.table.name}: columns {first} and {second} give one mixture in two units."
            )
        basis, wanted = next(iter(counted), None), SHARES[self.mixture.unit][0]
        return basis if wanted and basis != wanted else None

    def _scale(self, part: str) -> Conversion:
        unit = self.units[part]
        return Conversion(SHARES[unit][1] * self.total / 100) if unit else SAME

    def _rebased(self, amounts: Amounts, source: str, target: str) -> Amounts:
        return rebased(amounts, source, target, f"{self.table.name}, mixture '{self.name}'")

    def _row(self, index: int, record: Record, cells: Mapping[str, Read]) -> _Row:
        amounts, balance, missing, vague = {}, None, [], False
        for part, cell in cells.items():
            if isinstance(cell, float | Noisy):
                amounts[part] = cell if isinstance(cell, float) else cell.value
                if amounts[part] < -1e-9 and not self.table.lenient:
                    raise InputError(
                        f"{self.table.place(index, self.columns[part])}: an amount cannot be negative."
                    )
            elif cell is None or is_nothing(cell.text):
                amounts[part] = 0.0
            elif is_balance(cell.text):
                if balance:
                    raise InputError(f"{self.table.place(index)}: both {balance} and {part} are the balance.")
                balance = part
            else:
                check_not_words(cell, self.table, index, self.columns[part])
                record.unread[part] = cell
                if cell.kind == "missing":
                    missing.append(part)
                else:
                    vague |= not self._is_trace(cell)
        if not balance and self.mixture.balance not in cells:
            balance = self.mixture.balance
        return _Row(amounts, balance, missing, vague)

    def _is_trace(self, cell: Unread) -> bool:
        bounds = bounds_of(cell.text, self.unit)
        return bounds.high <= _TRACE * self.total if bounds else cell.kind == "bound" and cell.text.isalpha()

    def _completed(self, index: int, record: Record, row: _Row, stored: Design | None) -> Amounts:
        """Blanks are as stored, or else 0; the balance makes up the rest; and the total is checked."""
        before = (
            {part: float(stored[part]) for part in self.mixture.parts if part in stored} if stored else {}
        )
        if self.basis and before:
            before = self._rebased(before, self.mixture.unit, self.basis)
        if stored and all(abs(before.get(part, -1) - amount) < 1e-9 for part, amount in row.amounts.items()):
            return {} if self.basis else row.amounts
        known = dict.fromkeys(self.mixture.parts, 0.0) | before | row.amounts
        if row.vague or (row.balance and row.missing):
            return {part: amount for part, amount in known.items() if part != row.balance}
        if row.balance:
            self._check_all_columns(before)
            known[row.balance] = 0.0
            known[row.balance] = max(0.0, round(self.total - sum(known.values()), 9))
            self.balanced.append(known)
        total = sum(known.values())
        if makes_up(total, self.total):
            for part in row.missing:
                del record.unread[part]  # The others leave no room for it.
        elif makes_up(total, 100 / self.total) and not row.balance and len(row.amounts) >= len(before):
            self.rescaled.append(index)
            return {part: tidy(amount * self.total**2 / 100) for part, amount in known.items()}
        elif not row.missing or total > self.total:
            self._check_all_columns(before)
            self.off_total[index] = total
            if self.mixture.off_total == "rescale" and total:
                return {part: tidy(amount * self.total / total) for part, amount in known.items()}
        return known

    def _check_all_columns(self, before: Amounts) -> None:
        """A part with no column is absent only where the others prove it, by making up the total."""
        for part in self.absent:
            if part not in before:
                header = self.mixture.columns.get(part, part)
                raise InputError(f"{self.table.name}: {no_column(header, self.free)}")

    def _query_fractions(self) -> None:
        """With the balance left out, no total shows whether 0.2 is a fifth or a fifth of a percent."""
        balance, unit = self.mixture.balance, self.mixture.unit
        if self.total != 100 or not balance or not self.balanced or any(self.units.values()):
            return
        highest = {part: high for part, (_, high) in self.mixture.parts.items()}
        # As percent, no amount would reach beyond a hundredth or so of its range.
        if 99 <= min(row[balance] for row in self.balanced) < 100 and all(
            100 * row[part] <= 1.5 * highest[part] for row in self.balanced for part in row if part != balance
        ):
            part, column = next(iter(self.columns.items()))
            raise InputError(
                f"{self.table.name}, column {column.shown}: the amounts of {self.name} fit the spec only as "
                f"fractions, not as {unit}. Say which in the headers: "
                f"'{part} (fraction)' or '{part} ({unit})'."
            )
