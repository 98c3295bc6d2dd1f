"""What becomes of rows whose parts do not make up the mixture's total."""

from collections.abc import Mapping, Sequence

from nextbatch.errors import InputError
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.spec.sections import Mixture

TOTAL_TOLERANCE = 0.03  # Of the total: rounding and chemical analysis miss it by this much.


def makes_up(total: float, whole: float) -> bool:
    return abs(total - whole) <= TOTAL_TOLERANCE * whole + 1e-9


def settle_off_totals(
    name: str,
    mixture: Mixture,
    table: UserTable,
    totals: Mapping[int, float],
    whole: float,
    columns: Sequence[Column],
) -> dict[int, str]:
    """Refuse these rows, or do as the spec says. Returns those to leave out, each with the reason."""
    fault = f"the parts of {name} do not total {whole:g}"
    if not totals:
        return {}
    if mixture.off_total in ("keep", "rescale"):
        done = "kept as given" if mixture.off_total == "keep" else "rescaled"
        table.notes.append(f"{table.places(list(totals))}: {fault}, and were {done}.")
        return {}
    wrong = list(totals)
    if mixture.off_total == "refuse":
        blank = [column.shown for column in columns if table.rows[wrong[0]][column.index] is None]
        first = f"{'the first totals' if len(wrong) > 1 else 'they total'} {totals[wrong[0]]:.6g}"
        raise InputError(
            f"{table.places(wrong)}: {fault}: {first}{f', with {blank[0]} blank' if blank else ''}. "
            f'Correct the table, or add off_total = "skip", "rescale" or "keep" to [mixtures.{name}].'
        )
    return dict.fromkeys(wrong, fault)
