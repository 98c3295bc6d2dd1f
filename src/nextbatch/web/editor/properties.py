"""The editor's table of properties: a column for each property, and a line for each part, label and stock.

The spec keeps them in several places: at the top, in a mixture or a setting, and as prices. A value is
changed wherever it stands, and a new one goes to the top.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from nextbatch.campaign.renaming import rekeyed
from nextbatch.errors import InputError
from nextbatch.spec.language.names import any_name
from nextbatch.web.editor.boxes import labels, number_or_label, shown
from nextbatch.web.editor.outline import Outline, Row
from nextbatch.web.editor.references import rewrite

MOST_CELLS = 2000  # A larger table is carried along, and is changed by another upload.
PRICE = "price"
Values = dict[str, dict[str, Any]]  # By owner, then by property.


def field_of(owner: str, column: Row) -> str:
    return f"cell.{column.number}.{quote(owner, safe='')}"


def owners_of(outline: Outline) -> list[str]:
    """Whatever can have properties."""
    names = [row["name"] for row in outline.of_kind("part", "stock")]
    for row in outline.of_kind("setting"):
        names += labels(row["choices"]) if row["kind"] == "choices" else []
    return list(dict.fromkeys(filter(None, names)))


def values_of(outline: Outline) -> Values:
    values: Values = {owner: {PRICE: price} for owner, price in outline.whole.entry.get("prices", {}).items()}
    for table in reversed(list(outline.tables())):
        for owner, known in table.items():
            values.setdefault(owner, {}).update(known)
    return values


def add_columns(outline: Outline) -> None:
    """A row of the outline for each property that has values, and none yet."""
    listed = {row["name"] for row in outline.of_kind("property")}
    for name in dict.fromkeys(name for known in values_of(outline).values() for name in known):
        if name not in listed:
            outline.add("property", {}, name)


def take_typed(outline: Outline, form: Mapping[str, str]) -> None:
    """Takes in the columns' new names, and the cells that were changed."""
    if renamed := outline.retyped_properties:
        if PRICE in renamed:
            for owner, price in outline.whole.entry.pop("prices", {}).items():
                put(outline, owner, PRICE, price)
        for table in outline.tables():
            table.update({owner: rekeyed(known, renamed) for owner, known in table.items()})
        rewrite(outline, rf"(?<=\.)(?:{any_name(renamed)})(?!\w)", renamed)
    before, names = values_of(outline), {str(row.number): row["name"] for row in outline.of_kind("property")}
    for field, text in form.items():
        kind, number, owner = [*field.split(".", 2), "", ""][:3]
        if kind != "cell" or not (name := names.get(number)):
            continue
        if text != shown(before.get(owner := unquote(owner), {}).get(name)):
            try:
                put(outline, owner, name, number_or_label(text) if text else None)
            except InputError:
                put(outline, owner, name, text)


def put(outline: Outline, owner: str, name: str, value: Any) -> None:
    """Sets one property or, with None, erases it."""
    top = outline.whole.entry
    holders = [(table[owner], name) for table in outline.tables() if name in table.get(owner, {})]
    if name == PRICE and owner in top.get("prices", {}):
        holders.append((top["prices"], owner))
    if not holders and value is not None:
        if not isinstance(top.get("properties"), dict):
            top["properties"] = {}
        holders = [(top["properties"].setdefault(owner, {}), name)]
    for holder, key in holders:
        holder[key] = value
        if value is None:
            del holder[key]
    for table in outline.tables():
        if table.get(owner) == {}:
            del table[owner]


def erase(outline: Outline, name: str) -> None:
    for owner in values_of(outline):
        put(outline, owner, name, None)
