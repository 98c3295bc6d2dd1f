"""Batches and receipts, as the terminal shows them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from nextbatch.cli.terminal import grid, heading, note, print_json, say
from nextbatch.digits import estimate, exact, number, percent

if TYPE_CHECKING:
    from nextbatch.campaign import Receipt
    from nextbatch.spec.schema import Spec

Row = Mapping[str, Any]
LINES_SHOWN = 20
# Beyond this many variables, parts that no row contains are named once and get no line of their own.
MANY_VARIABLES = 16


def show_designs(spec: "Spec", rows: Sequence[Row]) -> None:
    """Recipes to the last digit, with whatever they have of results and predictions."""
    from nextbatch.sheets import headers_of

    parts = [name for name in spec.variables if name not in spec.settings]
    absent = [name for name in parts if all(row.get(name) == 0 for row in rows)]
    absent = absent if len(spec.variables) > MANY_VARIABLES else []
    columns = {"id": [row.get("id") or f"#{place}" for place, row in enumerate(rows, 1)]}
    if spec.tests:
        columns["measure"] = [row.get("measure") or "" for row in rows]
    if "well" not in spec.units:
        columns["well"] = [row.get("well") or "" for row in rows]
    names = list(dict.fromkeys([*spec.units, *spec.computed]))
    for name, header in zip(names, headers_of(spec, names), strict=True):
        if name not in spec.variables:
            digits = 6 if name in spec.measured else 4
            known = ["" if row.get(name) is None else number(row[name], digits) for row in rows]
            known = [row.get(f"{name}_text") or cell for row, cell in zip(rows, known, strict=True)]
            predicted = [estimate(row.get(f"{name}_pred"), row.get(f"{name}_sd")) for row in rows]
            columns |= {header: known, f"{header} predicted": predicted}
        elif name not in absent:
            columns[header] = [exact(row.get(name)) for row in rows]
    columns["chance of success"] = [percent(row.get("p_success")) for row in rows]
    if "p_meets" not in spec.units:
        columns["chance of meeting the limits"] = [percent(row.get("p_meets")) for row in rows]
    if "extrapolates" not in spec.units:
        columns["beyond the data"] = ["yes" if row.get("extrapolates") else "" for row in rows]
    columns["proposed by"] = [row.get("proposed_by") or "" for row in rows]
    columns["candidate row"] = [exact(row.get("candidate_row")) for row in rows]
    show_columns(columns)
    if absent:
        say(f"0 in all: {', '.join(absent)}")
    _show_weighing(spec, columns["id"], rows)
    if any(row.get("reason") for row in rows):
        heading("Why these")
        _show_sentences(columns["id"], rows, "reason")


def _show_weighing(spec: "Spec", ids: Sequence[str], rows: Sequence[Row]) -> None:
    for title, ending in (("By mass", " (wt%)"), ("To weigh out", " (g)")):
        names = [name for name in rows[0] if name.endswith(ending) and name not in spec.units] if rows else []
        if used := [name for name in names if any(row[name] for row in rows)]:
            heading(title)
            show_columns({"id": ids} | {name: [exact(row[name]) for row in rows] for name in used})
    _show_sentences(ids, rows, "weighing")


def _show_sentences(ids: Sequence[str], rows: Sequence[Row], column: str) -> None:
    for id, row in zip(ids, rows, strict=True):
        if isinstance(row.get(column), str):
            say(f"{id}  {row[column]}")


def show_columns(columns: Mapping[str, Sequence[str]]) -> None:
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    if filled:
        grid(list(filled), list(zip(*filled.values(), strict=True)))


def show_receipt(receipt: "Receipt", as_json: bool) -> None:
    note(*receipt.notes)
    if as_json:
        print_json(receipt.as_dict())
        return
    say(receipt.summary, "bold")
    if added := receipt.added:
        say(f"  added {added[0]['id']}" + (f" to {added[-1]['id']}" if len(added) > 1 else ""))
    for entry in receipt.changed[:LINES_SHOWN]:
        say(f"  {change_line(entry)}")
    if len(receipt.changed) > LINES_SHOWN:
        say(f"  and {len(receipt.changed) - LINES_SHOWN} more; --json lists them all.")


def change_line(entry: Row) -> str:
    def shown(cell: Row) -> str:
        was = "" if cell["old"] is None else f" (was {exact(cell['old'])})"
        return f"{cell['name']} {'erased' if cell['new'] is None else exact(cell['new'])}{was}"

    return f"{entry['id']}: {', '.join(map(shown, entry['cells']))}"
