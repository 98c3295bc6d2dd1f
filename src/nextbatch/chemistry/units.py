"""Units as laboratories spell them, and conversions between them."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

# Shares of a whole: what is counted (None where the unit does not say), and how many percent one unit is.
SHARES: dict[str, tuple[str | None, float]] = {
    "%": (None, 1),
    "fraction": (None, 100),
    "ppm": (None, 1e-4),
    "vol%": ("vol%", 1),
    "vol fraction": ("vol%", 100),
    "wt%": ("wt%", 1),
    "wt fraction": ("wt%", 100),
    "wppm": ("wt%", 1e-4),
    "at%": ("at%", 1),
    "at fraction": ("at%", 100),
    "appm": ("at%", 1e-4),
    "mol%": ("mol%", 1),
    "mol fraction": ("mol%", 100),
}

# Each pattern is matched in lower case, without spaces, points and commas.
_PERCENT = "(%|pct|percent)"
_SPELLINGS = {
    "%": _PERCENT,
    "fraction": "frac(tion)?",
    "wt%": f"(wt|w|weight|mass|ma|gew|w/w|m/m)-?{_PERCENT}|%(wt|w/w|m/m|mass|weight)",
    "at%": f"(at|atom|atomic)-?{_PERCENT}|%at|a/o",
    "mol%": f"(mol|mole|molar)-?{_PERCENT}|%mol",
    "vol%": f"(vol|volume|v/v)-?{_PERCENT}|%(vol|v/v)",
    "wt fraction": "(wt|weight|mass)frac(tion)?",
    "at fraction": "(at|atom|atomic)frac(tion)?",
    "mol fraction": "(mol|mole|molar)frac(tion)?",
    "vol fraction": "(vol|volume)frac(tion)?",
    "ppm": "ppm",
    "wppm": "wt?ppm|ppmwt?|massppm",
    "appm": "at?ppm|ppma",
    "°C": "(°|o|deg|degrees?)?(c|celsius)",
    "°F": "(°|deg|degrees?)?(f|fahrenheit)",
    "K": "°?k|kelvin",
    "h": "h|hrs?|hours?",
    "min": "mins?|minutes?",
    "d": "days?",
    "MPa": "mpa|megapascals?|n/mm\\^?2",
    "GPa": "gpa|gigapascals?",
    "kPa": "kpa",
    "μm": "um|microns?",
    "1/min": "rpm",
    "HV": "hv\\d*|vhn|vickers",
    "W/m/K": "w/\\(?m[·*-]?k\\)?",
}
_SPELLED = {unit: re.compile(pattern) for unit, pattern in _SPELLINGS.items()}
_PREFIXED = "[pnuμmcdkMG]?(?:m|g|s|L|l|Pa|N|J|W|Wh|V|A|Ah|S|Ω|[oO]hm|Hz|mol|M|eV|T|F|bar|Torr)"
_SYMBOL = (
    rf"(?:{_PREFIXED}|°?C|K|h|hr|min|sec|Å|°|deg|%|psi|ksi|atm|in|sccm|dpa|cP|emu|Oe|HR[A-C]|HBW?|cycles"
    r"|phr|eq|equiv|at|wt|1)(?:\^?-?\d)?"
)
_COMPOUND = re.compile(rf"{_SYMBOL}(?:[ /·*.(]+{_SYMBOL}\)?)*")
_MILLI_OR_MEGA = re.compile(r"m(v|w|s|ω|ohm|j|a|n|pa|ev|hz)\b.*")
# Symbols that are another unit in another case: uM and um, pA and Pa, mS and ms.
_CASE_MATTERS = re.compile(r"(?<![A-Za-zμ])(?:[pnuμm]?M|pA|[pnuμm]S|mPa)(?![A-Za-z])")
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOOKALIKES = str.maketrans("−–—º˚’", "---°°'", "\u200b\ufeff\x00")
_LATEX = {r"\pm": "±", r"^\circ": "°", r"^{\circ}": "°", r"\mu": "μ", r"\times": "×", r"\%": "%", "$": ""}


class Conversion(NamedTuple):
    scale: float = 1.0
    offset: float = 0.0

    def __call__(self, value: float) -> float:
        if self.offset:
            return round(value * self.scale + self.offset, 9)
        return value if self.scale == 1 else tidy(value * self.scale)


SAME = Conversion()


def tidy(value: float) -> float:
    """The value without the noise that arithmetic leaves in its last digits."""
    return float(f"{value:.12g}") + 0.0


def plain(text: str) -> str:
    """Text with typography, full-width forms and simple LaTeX undone."""
    if not text.isascii() or "\x00" in text:
        raised = _SUPERSCRIPTS.sub(lambda power: "^" + power[0], text.translate(_LOOKALIKES))
        text = unicodedata.normalize("NFKC", raised).replace("−", "-")
    if "$" in text or "\\" in text:
        for command, symbol in _LATEX.items():
            text = text.replace(command, symbol)
    return text.strip()


@lru_cache(maxsize=4096)
def spelled(unit: str) -> str:
    """The one spelling of a unit that has several: `Mpa` is `MPa`, and `wt.%` is `wt%`."""
    unit = plain(unit)
    if _CASE_MATTERS.fullmatch(unit):
        return unit.replace("u", "μ")
    compact = re.sub(r"[\s.,]", "", unit.lower())
    if known := next((name for name, pattern in _SPELLED.items() if pattern.fullmatch(compact)), None):
        return known
    first, comma, _ = unit.partition(",")  # As in "MPa, megapascals".
    return spelled(first) if comma and is_unit(first) else re.sub(r"^C(?=/)", "°C", unit)


def is_mass(unit: str | None) -> bool:
    """Whether amounts in this unit are shares by weight once they are divided by their total."""
    return spelled(unit or "").lower() in ("g", "mg", "kg", "phr")


def is_unit(text: str) -> bool:
    """Whether text with nothing else to mark it is, on its face, a unit."""
    unit = spelled(text)
    return unit in _SPELLED or (not unit.isdigit() and bool(_COMPOUND.fullmatch(unit)))


@lru_cache(maxsize=4096)
def conversion(source: str, target: str) -> Conversion | None:
    """How a number in one unit becomes a number in the other, or None if it cannot."""
    written = plain(source), plain(target)
    source, target = spelled(source), spelled(target)
    if source in SHARES and target in SHARES:
        (counted, size), (wanted, wanted_size) = SHARES[source], SHARES[target]
        return Conversion(size / wanted_size) if counted == wanted or not (counted and wanted) else None
    if source in SHARES or target in SHARES:
        return None
    folded = [re.sub(r"[\s^]", "", unit.casefold()) for unit in (source, target)]
    if folded[0] == folded[1]:
        # People slip in case, as in MPA or Mpa. Where that makes another unit, neither reading is safe.
        molar = _CASE_MATTERS.findall(source) != _CASE_MATTERS.findall(target)
        return None if molar or (source[:1] != target[:1] and _MILLI_OR_MEGA.fullmatch(folded[0])) else SAME
    # As written, F and C are also the farad and the coulomb.
    return _physical_conversion(source, target) or (
        _physical_conversion(*written) if {"C", "F"} & {*written} else None
    )


def _physical_conversion(source: str, target: str) -> Conversion | None:
    if not all(
        re.fullmatch(r"(?:[^\W\d]|[° /·*()%]|\^?-?\d(?![\d^]))+", unit[:40]) for unit in (source, target)
    ):
        return None
    registry = _registry()
    source, target = (re.sub(r"(?<=[^\W\d])(-?\d)", r"^\1", unit[:40]) for unit in (source, target))
    try:
        units = registry.parse_units(source), registry.parse_units(target)
        # Pint takes a radian for 1 and a cycle for 2π, so that 1 cycles/s would be 6.28 Hz.
        if registry.get_root_units(units[0])[1] != registry.get_root_units(units[1])[1]:
            return None
        one, two, three = (float(registry.convert(value, *units)) for value in (1.0, 2.0, 3.0))
        if not math.isclose(one + three, 2 * two):  # It also converts logarithmic units, as dBm to mW.
            return None
        zero = float(registry.convert(0.0, *units))
    except Exception:  # Pint has no one error for text that is not a unit: its tokenizer's pass through.
        return None
    return Conversion(tidy(one - zero), tidy(zero)) if zero or tidy(one) == 1 else Conversion(one)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("@alias torr = Torr")
    return registry
