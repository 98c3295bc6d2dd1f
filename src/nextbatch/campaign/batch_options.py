"""What the bench asks of one batch: the values that are in stock, and the wells of a plate."""

import re
from collections.abc import Iterable, Mapping
from string import ascii_uppercase
from typing import Any

from nextbatch.campaign.spec_change import variable_value
from nextbatch.errors import InputError, did_you_mean
from nextbatch.space.grid import Pin
from nextbatch.spec.schema import Spec

PLATES = {6: (2, 3), 12: (3, 4), 24: (4, 6), 48: (6, 8), 96: (8, 12), 384: (16, 24), 1536: (32, 48)}
_ROWS = [*ascii_uppercase, *(f"A{letter}" for letter in ascii_uppercase)]


def pins_of(spec: Spec, fix: Mapping[str, Any]) -> dict[str, Pin]:
    """Each variable's value or list of values. Of a mixture, the parts that are not listed are held at 0."""
    pins: dict[str, Pin] = {}
    for name, given in fix.items():
        if name in spec.mixtures:
            continue
        setting = spec.settings.get(name)
        values = [
            None if item is None or item == "" else variable_value(spec, name, item)
            for item in _items(name, given, setting.labels or () if setting else ())
        ]
        if None in values and not (setting and (setting.when or setting.skip is not None)):
            raise InputError(f"Cannot fix {name} at nothing: give a value, or several with commas between.")
        pins[name] = values[0] if len(values) == 1 and values[0] is not None else values
    for name in filter(spec.mixtures.__contains__, fix):
        parts = spec.mixtures[name].parts
        for part in (in_stock := list(map(str, _items(name, fix[name], parts)))):
            if part not in parts:
                raise InputError(f"'{part}' is not a part of {name}.{did_you_mean(part, parts)}")
        for part in (part for part in parts if part not in in_stock):
            if parts[part][0] > 0 or pins.get(part, 0.0) != 0.0:
                raise InputError(
                    f"Every recipe needs {part}, and it is not among the parts listed for {name}."
                )
            pins[part] = 0.0
    return pins


def _items(name: str, given: Any, labels: Iterable[str]) -> list[Any]:
    """A list as it is, and text split at its commas, but for those within a label such as 1,4-dioxane."""
    if not isinstance(given, str):
        items = list(given) if isinstance(given, Iterable) and getattr(given, "ndim", None) != 0 else [given]
        if not items:
            raise InputError(f"Cannot fix {name}: its list is empty.")
        return sorted(items, key=str) if isinstance(given, set | frozenset) else items
    with_commas = sorted((label for label in labels if "," in label), key=len, reverse=True)
    item = "|".join([*map(re.escape, with_commas), "[^,]*?"])
    return re.findall(rf"\s*({item})\s*,", f"{given},")


def wells_of(plate: int | str) -> list[str]:
    """The wells of a plate, row by row. `plate` is their number, or rows by columns: "4x6"."""
    shape = re.fullmatch(r"(\d{1,2})\s*[x×]\s*(\d{1,2})", str(plate).strip().lower())
    standard = {str(wells): sides for wells, sides in PLATES.items()}
    rows, columns = map(int, shape.groups()) if shape else standard.get(str(plate).strip(), (0, 0))
    if not (0 < rows <= len(_ROWS) and columns):
        sizes = ", ".join(standard)
        raise InputError(f"plate is a number of wells ({sizes}) or rows by columns (4x6), not {plate!r:.40}.")
    return [f"{row}{column + 1}" for row in _ROWS[:rows] for column in range(columns)]
