"""Turns the editor's rows into a spec as plain data. Whether that is sound is for `checking.py` to say."""

import math
from copy import deepcopy
from typing import Any

from nextbatch.errors import InputError
from nextbatch.web.editor.boxes import BOXES
from nextbatch.web.editor.outline import SECTIONS, SETTING_KINDS, Entry, Outline, Row

Faults = dict[str, str]  # By the name of a field, or the place of a row. "" is the form as a whole.

_OF_KIND = {
    "range": ("low", "high", "step", "skip", "skip_with", "log"),
    "values": ("values", "skip", "skip_with", "log"),
    "choices": ("choices",),
    "fixed": ("fixed",),
}
_TAKEN_APART = ("name", "kind", "low", "high", "aim")
_WISHES = ("at_least", "at_most")


def data_of(outline: Outline) -> tuple[Entry, Faults]:
    """The spec as far as it can be read, and what cannot be."""
    reader = _Reader(outline)
    data = reader.entry(outline.whole)
    data["rules"] = [reader.entry(row)["text"] for row in outline.of_kind("rule") if row["text"]]
    for kind, section in SECTIONS.items():
        data[section] = reader.section(outline.of_kind(kind))
    return {key: value for key, value in data.items() if value not in ({}, [])}, reader.faults


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.faults: Faults = {}

    def section(self, rows: list[Row]) -> Entry:
        entries: Entry = {}
        for row in filter(self._is_used, rows):
            if not row["name"]:
                self.faults[f"{row.place}.name"] = "Give it a name."
            elif row["name"] in entries:
                self.faults[f"{row.place}.name"] = f"{row['name']} is listed twice."
            else:
                entries[row["name"]] = getattr(self, f"_{row.kind}")(row)
        return entries

    def entry(self, row: Row, keys: Any = None) -> Entry:
        entry = deepcopy(row.entry)
        for key in keys or BOXES[row.kind]:
            if key not in _TAKEN_APART and row.changed(key):
                entry[key] = self._value(row, key)
        return {key: value for key, value in entry.items() if value is not None}

    def _is_used(self, row: Row) -> bool:
        if row.kind == "mixture":
            return not all(part.is_blank for part in self.outline.parts_of(row))
        # A limit applies even beside a result that is otherwise not used.
        return not row.is_blank and (row["goal"] != "unused" or any(row[key] for key in _WISHES))

    def _value(self, row: Row, key: str, default: Any = None) -> Any:
        try:
            return BOXES[row.kind][key].read(row[key]) if row[key] else default
        except InputError as error:
            self.faults[f"{row.place}.{key}"] = str(error)
            return default

    def _needed(self, row: Row, key: str) -> Any:
        if not row[key]:
            self.faults[f"{row.place}.{key}"] = f"{BOXES[row.kind][key].label}: fill this in."
        return self._value(row, key)

    def _mixture(self, row: Row) -> Entry:
        parts, entry = self.section(self.outline.parts_of(row)), self.entry(row)
        total = 1.0 if row["unit"] == "fraction" else 100.0
        if "columns" in entry:
            entry["columns"] = {part: header for part, header in entry["columns"].items() if part in parts}
        if any(least for *_, least in parts.values()):
            usual = entry.get("min_if_present")
            entry["min_if_present"] = {
                part: least or usual for part, (*_, least) in parts.items() if least or usual
            }
        bounds = {part: [low, total if high is None else high] for part, (low, high, _) in parts.items()}
        return entry | {"parts": bounds}

    def _part(self, row: Row) -> list[float | None]:
        return [self._value(row, "low", 0.0), self._value(row, "high"), self._value(row, "least")]

    def _setting(self, row: Row) -> Entry:
        kind = row["kind"] if row["kind"] in SETTING_KINDS else "range"
        unshown = {"range", *(key for keys in _OF_KIND.values() for key in keys)} - {*_OF_KIND[kind]}
        entry = self.entry(row, BOXES["setting"].keys() - unshown)
        entry = {key: value for key, value in entry.items() if key not in unshown}
        if kind != "range":
            self._needed(row, kind)
        elif None not in (bounds := [self._needed(row, "low"), self._needed(row, "high")]):
            entry["range"] = bounds
        return entry

    def _target(self, row: Row) -> Entry:
        entry = self.entry(row)
        entry.pop("goal", None)
        goal = self._needed(row, "aim") if row["goal"] == "aim" else row["goal"]
        if goal not in (None, "", "unused"):
            entry["goal"] = goal
        if row.changed("low") or row.changed("high"):
            entry["possible"] = [self._value(row, "low", -math.inf), self._value(row, "high", math.inf)]
            if not (row["low"] or row["high"]):
                del entry["possible"]
        return entry

    def _computed(self, row: Row) -> Any:
        self._needed(row, "text")
        return self.entry(row).get("text", "")

    _stock = _computed
