"""Reads a table into records."""

from collections.abc import Callable, Mapping
from pathlib import Path

from nextbatch.sheets.records import Reading, Record, Source
from nextbatch.space.spec import Design, Spec


def read_records(
    source: Source,
    spec: Spec,
    *,
    sheet: str | None = None,
    where: Mapping[str, str] | None = None,
    recipe_of: Callable[[str], Design | None] | None = None,
) -> Reading:
    import pandas as pd

    name = "table"
    if isinstance(source, str | Path):
        name = str(source)
        source = pd.read_csv(name) if name.endswith(".csv") else pd.read_excel(name, engine="calamine")
    rows = source.to_dict("records") if isinstance(source, pd.DataFrame) else source
    records = []
    for number, row in enumerate(rows, 1):
        cells = {
            key.split("(")[0].strip(): cell for key, cell in row.items() if cell == cell and cell is not None
        }
        record = Record(name, number, cells.get("id"), status=cells.get("status"), note=cells.get("note"))
        record.design = {key: cells[key] for key in spec.variables if key in cells}
        record.failed = any(cells.get(key) == "failed" for key in spec.targets)
        record.results = {
            key: float(cells[key]) for key in spec.targets if cells.get(key, "failed") != "failed"
        }
        records.append(record)
    return Reading(name, records, [], {})
