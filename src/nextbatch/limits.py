"""How much input is accepted. Each limit is far above what a laboratory brings."""

from nextbatch.errors import InputError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 500 * MEGABYTE
MAX_SPEC_BYTES = 1 * MEGABYTE
MAX_ROWS = 200_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_VARIABLES = 200
MAX_TARGETS = 50
MAX_PARETO_GOALS = 4
MAX_COMPUTED = 200
MAX_PROPERTY_VALUES = 20_000  # In one table.
MAX_EXPRESSION_CHARACTERS = 20_000
MAX_EXPRESSION_DEPTH = 50
MAX_EXPRESSION_TERMS = 5_000  # With its computed quantities written out.
MAX_SPEC_TERMS = 100_000  # Of all expressions together.
MAX_NUMBER = 1e50  # A model takes powers of numbers, which must not overflow.


def check_bytes(name: str, size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise InputError(f"{name}: {what} is larger than the limit of {limit // MEGABYTE} MB.")


def check_table_size(name: str, rows: int, columns: int) -> None:
    for count, limit, what in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"{name}: the table has more than the limit of {limit:,} {what}. "
                "Split it, or delete any stray cell far from the data."
            )
