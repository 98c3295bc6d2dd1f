"""The editor's whole state, as one form carries it. The rows and the text are two views of one spec."""

import json
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Self

from nextbatch.campaign.renaming import Names
from nextbatch.campaign.spec_tables import read_properties
from nextbatch.errors import InputError
from nextbatch.sheets import Upload
from nextbatch.spec.file import parse_spec, spec_dict
from nextbatch.spec.schema import Spec
from nextbatch.spec.text import toml_text
from nextbatch.web.editor import properties
from nextbatch.web.editor.boxes import BOXES
from nextbatch.web.editor.checking import Faulty, spec_of
from nextbatch.web.editor.entries import data_of
from nextbatch.web.editor.merging import changes, merged
from nextbatch.web.editor.outline import Entry, Outline
from nextbatch.web.editor.questions import Earlier, Vanished
from nextbatch.web.editor.references import follow, renamed_data
from nextbatch.web.pages.forms import FieldError, Fields
from nextbatch.web.wording import AboutText

_NEW_PARTS = 3


@dataclass
class Editing:
    rows: Outline | None  # None while the text is shown.
    text: str = ""
    was: Names = field(default_factory=dict)  # For the text: the earlier name of each thing.
    base: Entry = field(default_factory=dict)  # The campaign's spec when the form was loaded.
    focus: str = ""  # The field in which to go on typing.
    remarks: Mapping[str, str] = field(default_factory=dict)  # The draft's, by name. They are shown once.
    # What the user must see, or answer, before it is saved.
    news: list[str] = field(default_factory=list)
    vanished: list[Vanished] = field(default_factory=list)
    new_settings: list[Earlier] = field(default_factory=list)

    @classmethod
    def of(cls, data: Entry, base: Entry | None = None) -> Self:
        return cls(_outline(data, {name: name for name in _names(data)}), base=base or {})

    @classmethod
    def blank(cls) -> Self:
        editing = cls(Outline.of({}, {}))
        for kind in ("target", "mixture", "setting"):
            editing.add(kind)
        editing.focus = ""
        return editing

    @classmethod
    def posted(cls, form: Fields) -> Self:
        try:
            base = json.loads(form["base"] or "{}")
            if "text" in form:
                return cls(None, form["text"], json.loads(form["was"] or "{}"), base)
            outline = Outline.posted(form)
        except (ValueError, TypeError):
            raise InputError("This form is incomplete. Load the page again.") from None
        properties.take_typed(outline, form)
        follow(outline, outline.retyped)
        return cls(outline, base=base)

    @property
    def outline(self) -> Outline:
        """The rows, from the text if that is what is shown."""
        if self.rows:
            return self.rows
        try:
            return _outline(spec_dict(self.spec()), self.was)
        except AboutText as error:
            try:  # It may be merely unfinished, which the rows can show as well.
                outline = _outline(tomllib.loads(self.text), self.was)
                data_of(outline)
            except (ValueError, TypeError, AttributeError, RecursionError):
                raise error from None
            return outline

    def spec(self) -> Spec:
        if self.rows:
            return spec_of(self.rows)
        try:
            return parse_spec(self.text, "The text")
        except InputError as error:
            raise AboutText(error) from None

    def renamed(self, spec: Spec) -> dict[str, str]:
        return {old: new for old, new in self.outline.renamed.items() if new in spec.units}

    def show_rows(self) -> None:
        self.rows = self.outline

    def show_text(self) -> None:
        if not self.rows:
            return
        data, faults = data_of(self.rows)
        if faults:
            raise Faulty(faults)
        self.was = {row["name"]: row.was for row in self.rows.rows if row.was}
        self.rows, self.text = None, toml_text(data)

    def add(self, kind: str, mixture: str = "") -> None:
        if kind not in BOXES.keys() - {"whole"} or (kind == "part") != mixture.isdecimal():
            raise InputError("There is no such row to add.")
        outline = self.outline
        row = outline.add(kind, mixture=int(mixture) if mixture else None)
        self.focus = f"{row.place}.{next(iter(BOXES[kind]))}"
        if kind == "mixture":
            count = len(outline.of_kind("mixture"))
            row.texts["name"] = "mixture" if count == 1 else f"mixture{count}"
            for _ in range(_NEW_PARTS):
                outline.add("part", mixture=row.number)

    def remove(self, place: str) -> None:
        for row in self.outline.of_kind("property"):
            if row.place == place:
                properties.erase(self.outline, row["name"])
        self.outline.remove(place)

    def add_listed_parts(self, form: Fields) -> None:
        """A line has a name, and may have the lowest and highest amount, as cells copied from a sheet do."""
        outline = self.outline
        for mixture in outline.of_kind("mixture"):
            if lines := form.lines(f"listed.{mixture.number}"):
                for blank in (part for part in outline.parts_of(mixture) if part.is_blank):
                    outline.remove(blank.place)
            for line in lines:
                cells = map(str.strip, re.split(r"[\t;]", line))
                outline.add("part", mixture=mixture.number).texts.update(
                    zip(BOXES["part"], cells, strict=False)
                )

    def add_properties(self, table: Upload) -> None:
        self.show_rows()
        if not (owners := properties.owners_of(self.outline)):
            raise FieldError("First list the parts, or the choices, that the table is about.", "file")
        found = read_properties(table, owners)
        for row in self.outline.rows:  # A pasted text may have named this very table.
            if (
                isinstance(path := row.entry.get("properties"), str)
                and PureWindowsPath(path).name == table.name
            ):
                del row.entry["properties"]
        for owner, known in found.items():
            for name, value in known.items():
                properties.put(self.outline, owner, name, value)
        properties.add_columns(self.outline)

    def catch_up(self, current: Entry, renamings: list[Names]) -> None:
        """Takes in what others have made of the spec since the form was loaded, and lists that as news."""
        outline, base, news = self.outline, self.base, []
        mine, faults = data_of(outline)
        if faults:
            raise Faulty(faults)
        renamed = outline.renamed
        for names in renamings:
            base = renamed_data(base, names)
            mine = renamed_data(mine, {old: new for old, new in names.items() if old not in renamed})
            renamed = {names.get(old, old): new for old, new in renamed.items()}
            news += [f"Renamed {old} to {new}" for old, new in names.items()]
        both = merged(renamed_data(base, renamed), mine, renamed_data(current, renamed))
        was = {renamed.get(name, name): name for name in _names(current)}
        as_text, self.rows, self.base = not self.rows, _outline(both, was), current
        if as_text:
            self.show_text()
        self.news = [*news, *changes(base, current)]


def _outline(data: Entry, was: Names) -> Outline:
    outline = Outline.of(json.loads(json.dumps(data)), was)
    properties.add_columns(outline)
    return outline


def _names(data: Entry) -> list[str]:
    parts = [part for mixture in data.get("mixtures", {}).values() for part in mixture["parts"]]
    return [*parts, *data.get("settings", {}), *data.get("targets", {})]
