"""Which rows of a table are experiments."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.layout.matching import Matches, find_column
from nextbatch.sheets.layout.table import UserTable
from nextbatch.sheets.values.cells import Cell, as_text, folded, is_number, is_words
from nextbatch.sheets.values.settings import label_key
from nextbatch.spec.schema import Spec

_RULED = re.compile(r"[-:=]+|```\w*")
_SUMMARY = re.compile(
    r"((?:grand |sub)?totals?|sum(?:me)?|mean|average|avg|mittelwert|moyenne|合计|合計|平均值?)\W*"
    r"|(min(?:imum)?|max(?:imum)?|median|count|sd|std|st(?:andard|d)?\.? ?dev(?:iation)?|variance|range)\W*",
    re.IGNORECASE,
)


def is_total(name: str) -> bool:
    return bool((summary := _SUMMARY.fullmatch(name)) and summary[1])


def drop_summaries(table: UserTable, labels: Collection[str] = ()) -> None:
    """Remove totals, averages, ruled lines and repeats of the header. No label is taken for such a word."""
    headers = [folded(column.header) for column in table.columns]
    named = set(headers) - {""}
    sure, likely, repeats = [], {}, []
    for index, row in enumerate(table.rows):
        first = next((cell for cell in row if cell is not None), None)
        if not isinstance(first, str) or first[0].isdigit() or first in labels:
            continue
        if summary := _SUMMARY.fullmatch(first):
            if summary[1]:
                sure.append(index)
            else:
                likely[index] = folded(first)
        elif all(cell is None or _RULED.fullmatch(as_text(cell)) for cell in row):
            repeats.append(index)
        elif folded(first) in named:
            texts = [folded(as_text(cell)) if cell is not None else "" for cell in row]
            if texts == headers:
                repeats.append(index)
            elif len(named.intersection(texts)) > max(1, len(named) / 2) and not any(map(is_number, row)):
                raise InputError(
                    f"{table.place(index)}: a second table starts here, with other columns. "
                    "Move it to a sheet of its own."
                )
    # "Max" alone may be who made the sample.
    summaries = sorted([*sure, *(likely if sure or len(set(likely.values())) > 1 else ())])
    if summaries:
        table.notes.append(f"{table.places(summaries)}: passed over, as a total or an average of other rows.")
    table.drop([*summaries, *repeats])


def drop_remarks(table: UserTable, matches: Matches, spec: Spec) -> None:
    """Pass over footnotes and sub-headings: a lone sentence, or words where no experiment is named."""
    identity = {matches.own["id"].index} if "id" in matches.own else set()
    used = identity | {column.index for column in (matches.columns | matches.formulas).values()}
    naming = identity | matches.recipe_indexes(spec)
    remarks = []
    for index, row in enumerate(table.rows if used else ()):
        filled = [position for position in used if row[position] is not None]
        if not all(is_words(row[position]) for position in filled):
            continue
        lone = len(filled) == 1 and row.count(None) == len(row) - 1
        sentence = lone and len(used) > 1 and " " in str(row[filled[0]])
        part_of_recipe = lone and filled[0] not in identity and len(naming - identity) > 1
        if naming.isdisjoint(filled) or part_of_recipe or (sentence and filled[0] in identity):
            remarks.append(index)
    if remarks:
        table.notes.append(
            f"{table.places(remarks)}: passed over, as there is neither a recipe nor a result."
        )
        table.drop(remarks)


def keep_where(table: UserTable, where: Mapping[str, object], headers: Mapping[str, str]) -> None:
    """Keep the rows in which each column has its value. A spec's name stands for its header."""
    for name, value in where.items():
        column = find_column(table.columns, headers.get(name, name))
        if column is None:
            known = [column.header for column in table.columns if column.header]
            raise InputError(
                f"{table.name}: there is no one column '{name}' to filter on.{did_you_mean(name, known)}"
            )
        cells, wanted = table.cells(column), _comparable(str(value))
        keys = {cell: _comparable(cell) for cell in set(cells)}
        if wanted not in keys.values():
            common = [f"'{as_text(cell)}'" for cell, _ in Counter(cells).most_common(10) if cell is not None]
            raise InputError(
                f"{table.name}: no row has '{value}' in column {column.shown}. It holds {', '.join(common)}."
            )
        table.drop(index for index, cell in enumerate(cells) if keys[cell] != wanted)
        table.notes.append(f"{table.name}: {len(table.rows):,} of {len(cells):,} rows have {name} = {value}.")


def _comparable(cell: Cell) -> float | str:
    return "" if cell is None else label_key(as_text(cell).replace(",", "."))


def related_rows(table: UserTable, matches: Matches, spec: Spec) -> set[int]:
    """The rows of other studies: those with another label under a setting that is fixed at a label."""
    return {
        index
        for name, setting in spec.settings.items()
        if isinstance(setting.fixed, str) and name in matches.columns
        for index, cell in enumerate(table.cells(matches.columns[name]))
        if cell is not None and label_key(as_text(cell)) != label_key(setting.fixed)
    }


def serial_numbers(table: UserTable, matches: Matches) -> list[int | None]:
    """The numbers of the first column that is not read and gives each row a whole number of its own."""
    for column in matches.free[:2]:
        texts = ["" if cell is None else as_text(cell) for cell in table.cells(column)]
        numbers = [int(text) if text.isdecimal() and len(text) < 10 else None for text in texts]
        filled = [text for text in texts if text]
        if column.header and len(set(filled)) == len(filled) == len(numbers) - numbers.count(None) > 1:
            return numbers
    return [None] * len(table.rows)
