"""Puts together what two people changed in one spec, and says what the other one did."""

from collections.abc import Iterator, Mapping
from typing import Any

from nextbatch.web.editor.boxes import BOXES, shown
from nextbatch.web.editor.outline import SECTIONS, SETTING_KINDS

_LABELS = {key: box.label.lower() for boxes in BOXES.values() for key, box in boxes.items()}
_THINGS = {section: kind for kind, section in SECTIONS.items()} | {
    "parts": "part",
    "targets": "result",
    "computed": "computed quantity",
    "stock": "raw material",
    "properties": "properties of",
    "prices": "price of",
}


def merged(base: Any, mine: Any, theirs: Any, key: str = "") -> Any:
    """Both sets of changes. Where both changed one value, mine stands. None is absent."""
    if mine in (base, theirs):
        return theirs
    if theirs == base:
        return mine
    if key in ("rules", "choices", "values") and (key == "rules" or (mine and theirs)):
        base, mine, theirs = base or [], mine or [], theirs or []
        kept = [item for item in mine if item in theirs or item not in base]
        return kept + [item for item in theirs if item not in base and item not in mine]
    if key in _THINGS:  # A section is absent when it is empty.
        mine, theirs = mine or {}, theirs or {}
    if isinstance(mine, Mapping) and isinstance(theirs, Mapping) and _kind(mine) == _kind(theirs):
        base = base if isinstance(base, Mapping) else {}
        values = {
            name: merged(base.get(name), mine.get(name), theirs.get(name), "" if key in _THINGS else name)
            for name in {**mine, **theirs}
        }
        return {name: value for name, value in values.items() if value is not None}
    if key == "range" and base and mine and theirs:
        return [merged(*ends) for ends in zip(base, mine, theirs, strict=True)]
    return mine


def _kind(entry: Mapping[str, Any]) -> list[str]:
    """Settings of two kinds cannot be mixed."""
    return [kind for kind in SETTING_KINDS if kind in entry and not isinstance(entry[kind], Mapping)]


def changes(old: Mapping[str, Any], new: Mapping[str, Any], owner: str = "") -> Iterator[str]:
    """Each difference between two specs, or two of their entries, in the editor's words."""
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if before == after or key in ("seed", "column", "columns"):
            continue
        if key == "rules":
            yield from (f"Added the rule {rule}" for rule in after or () if rule not in (before or ()))
            yield from (f"Removed the rule {rule}" for rule in before or () if rule not in (after or ()))
        elif key in _THINGS:
            yield from _among(_THINGS[key], before or {}, after or {})
        else:
            what = f"{_LABELS.get(key, key)}{' of ' if owner else ''}{owner}"
            yield f"Changed the {what} from {_said(key, before)} to {_said(key, after)}"


def _among(thing: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for name in {**old, **new}:
        if name not in old or name not in new:
            yield f"{'Added' if name in new else 'Removed'} the {thing} {name}"
        elif isinstance(old[name], Mapping) and isinstance(new[name], Mapping):
            yield from changes(old[name], new[name], name)
        elif old[name] != new[name]:
            yield f"Changed the {thing} {name} from {_said(thing, old[name])} to {_said(thing, new[name])}"


def _said(key: str, value: Any) -> str:
    if key in ("part", "range", "possible") and value:
        return "–".join(map(shown, value))
    return shown(value).replace("\n", "; ") or "none"
