"""A spec as the editor holds it: rows of text, which may be incomplete or wrong.

A field is named `kind.row.key`. Each row also carries the entry that it was made from. Only boxes that were
changed are read, so whatever the editor cannot show passes through as it is.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

from nextbatch.errors import InputError
from nextbatch.web.editor.boxes import BOXES, shown

Entry = dict[str, Any]
# The spec's section for each kind of row that has a name in it.
SECTIONS = {
    "mixture": "mixtures",
    "setting": "settings",
    "target": "targets",
    "computed": "computed",
    "stock": "stock",
}
SETTING_KINDS = ("range", "values", "choices", "fixed")
_NEW = {"setting": {"kind": "range"}, "target": {"goal": "max"}}


@dataclass
class Row:
    kind: str
    number: int
    texts: dict[str, str]  # By the key of the box.
    entry: Entry = field(default_factory=dict)
    was: str = ""  # Its name in the campaign, or in the draft.
    mixture: int | None = None  # The number of a part's mixture.

    def __getitem__(self, key: str) -> str:
        return self.texts.get(key, "")

    @property
    def place(self) -> str:
        return f"{self.kind}.{self.number}"

    @property
    def hidden(self) -> str:
        """What its boxes do not say, for the form to bring back."""
        return json.dumps([self.entry, self.was, self.mixture, self["name"]])

    @property
    def is_blank(self) -> bool:
        return not any(text for key, text in self.texts.items() if not BOXES[self.kind][key].menu)

    @property
    def filled(self) -> list[str]:
        return [key for key, text in self.texts.items() if text]

    def changed(self, key: str) -> bool:
        return self[key].splitlines() != texts_of(self.kind, self.entry).get(key, "").splitlines()


@dataclass
class Outline:
    rows: list[Row]
    # As the form showed them, to what has been typed since: of the spec's names, and of properties.
    retyped: dict[str, str] = field(default_factory=dict)
    retyped_properties: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Mapping[str, Any], was: Mapping[str, str]) -> Self:
        """From a spec as plain data. `was` gives the earlier name of each thing that has one."""
        outline = cls([])
        others = {key: value for key, value in data.items() if key not in ("rules", *SECTIONS.values())}
        outline.add("whole", others)
        for kind, section in SECTIONS.items():
            for name, entry in data.get(section, {}).items():
                entry = dict(entry) if kind in ("mixture", "setting", "target") else {"text": entry}
                parts = entry.pop("parts", {}) if kind == "mixture" else {}
                least = entry.pop("min_if_present") if isinstance(entry.get("min_if_present"), dict) else {}
                row = outline.add(kind, entry, name, was.get(name, ""))
                for part, (low, high) in parts.items():
                    amounts = {"low": low, "high": high, "least": least.get(part)}
                    outline.add("part", amounts, part, was.get(part, ""), row.number)
        for rule in data.get("rules", []):
            outline.add("rule", {"text": rule})
        return outline

    @classmethod
    def posted(cls, form: Mapping[str, str]) -> Self:
        outline, retyped = cls([]), []
        for name, hidden in form.items():
            kind, _, number = name.partition(".")
            if kind not in BOXES or not number.isdecimal():
                continue
            entry, was, mixture, seen = json.loads(hidden)
            texts = {key: form.get(f"{name}.{key}", "") for key in BOXES[kind]}
            outline.rows.append(row := Row(kind, int(number), texts, entry, was, mixture))
            if seen and row["name"] not in ("", seen):
                retyped.append((row, seen))
        defined = outline.defined | {seen for row, seen in retyped if row.kind != "target"}
        for row, seen in retyped:
            if row.kind == "property":
                outline.retyped_properties[seen] = row["name"]
            elif row.kind == "target" and not defined.isdisjoint((seen, row["name"])):
                row.was = ""  # The goal has moved from one quantity to another, and each keeps its name.
            else:
                outline.retyped[seen] = row["name"]
        if len(outline.of_kind("whole")) != 1:
            raise InputError("This form is incomplete. Load the page again.")
        return outline

    def add(
        self, kind: str, entry: Entry | None = None, name: str = "", was: str = "", mixture: int | None = None
    ) -> Row:
        taken = {row.number for row in self.rows}
        number = next(number for number in count(len(taken)) if number not in taken)
        texts = dict(_NEW.get(kind, {})) if entry is None else texts_of(kind, entry)
        self.rows.append(row := Row(kind, number, texts, entry or {}, was, mixture))
        if "name" in BOXES[kind]:
            texts["name"] = name
        return row

    def remove(self, place: str) -> None:
        gone = {row.number for row in self.rows if row.place == place and row.kind != "whole"}
        self.rows = [row for row in self.rows if row.number not in gone and row.mixture not in gone]

    def of_kind(self, *kinds: str) -> list[Row]:
        return [row for row in self.rows if row.kind in kinds]

    def parts_of(self, mixture: Row) -> list[Row]:
        return [row for row in self.rows if row.mixture == mixture.number]

    @property
    def whole(self) -> Row:
        return self.of_kind("whole")[0]

    @property
    def defined(self) -> set[str]:
        """The names that a target may share, without being measured."""
        return {row["name"] for row in self.of_kind("part", "setting", "computed")}

    @property
    def renamed(self) -> dict[str, str]:
        """From the earlier name of each variable and target to another that it has now."""
        rows = self.of_kind("part", "setting", "target")
        return {row.was: row["name"] for row in rows if row.was and row["name"] not in ("", row.was)}

    def tables(self) -> Iterator[dict[str, Any]]:
        """Each table of properties, in the order in which they count."""
        for row in (*self.of_kind("mixture", "setting"), self.whole):
            if isinstance(table := row.entry.get("properties"), dict):
                yield table


def texts_of(kind: str, entry: Entry) -> dict[str, str]:
    """What the boxes of a row say of its entry in the spec."""
    values = dict(entry)
    if kind == "setting":
        values["low"], values["high"] = entry.get("range", (None, None))
        values["kind"] = next((key for key in SETTING_KINDS if key in entry), "range")
    elif kind == "target":
        values["low"], values["high"] = entry.get("possible", (-math.inf, math.inf))
        if not isinstance(entry.get("goal", ""), str):
            values |= {"goal": "aim", "aim": entry["goal"]}
    texts = {key: shown(values.get(key)) for key in BOXES[kind] if key != "name"}
    menus = {key: box.menu for key, box in BOXES[kind].items() if box.menu}
    return texts | {key: "" for key, menu in menus.items() if texts[key] not in menu}  # The default.
