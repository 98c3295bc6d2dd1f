"""Writes the package's table of elements from pymatgen's: `python tests/chemistry/element_table.py`."""

import math
import warnings
from importlib.metadata import distribution, version

from pymatgen.core.periodic_table import Element

from nextbatch.chemistry.elements import TABLE

# Our name for each property: its unit, and pymatgen's name for it.
PROPERTIES = {
    "atomic_number": ("", "Z"),
    "atomic_mass": ("g/mol", "atomic_mass"),
    "group": ("", "group"),
    "period": ("", "row"),
    "mendeleev_number": ("", "mendeleev_no"),
    "electronegativity": ("Pauling", "X"),
    "ionization_energy": ("eV", "ionization_energy"),
    "electron_affinity": ("eV", "electron_affinity"),
    "atomic_radius": ("Å", "atomic_radius"),
    "metallic_radius": ("Å", "metallic_radius"),
    "molar_volume": ("cm³/mol", "molar_volume"),
    "melting_point": ("K", "melting_point"),
    "boiling_point": ("K", "boiling_point"),
    "thermal_conductivity": ("W/(m K)", "thermal_conductivity"),
    "youngs_modulus": ("GPa", "youngs_modulus"),
    "bulk_modulus": ("GPa", "bulk_modulus"),
}


def cell(element, attribute):
    with warnings.catch_warnings(action="ignore"):  # It warns of each gap.
        try:
            value = getattr(element, attribute)
        except KeyError:
            return ""
    return "" if value is None or not math.isfinite(value) else repr(float(value)).removesuffix(".0")


def rows():
    header = ["symbol", *PROPERTIES]
    body = [[each.symbol, *(cell(each, name) for _, name in PROPERTIES.values())] for each in Element]
    return [",".join(row) for row in (header, *body)]


def preamble():
    licence = distribution("pymatgen-core").read_text("licenses/LICENSE")
    units = "; ".join(f"{name} in {unit}" for name, (unit, _) in PROPERTIES.items() if unit)
    source = f"From pymatgen-core {version('pymatgen-core')}, by tests/chemistry/element_table.py."
    return [f"# {line}".rstrip() for line in (source, f"Units: {units}.", "", *licence.strip().splitlines())]


if __name__ == "__main__":
    TABLE.write_text("\n".join([*preamble(), *rows(), ""]), encoding="utf-8")
