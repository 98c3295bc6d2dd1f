"""The tables that a campaign hands out: a batch to fill in, and its experiments."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nextbatch.campaign.experiment import Experiment
from nextbatch.sheets import table_bytes, write_table
from nextbatch.space.spec import Spec

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Table:
    """Rows as plain data, by bare name. What is not known is None."""

    spec: Spec = field(repr=False)
    columns: list[str]
    rows: list[dict[str, Any]]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, spec: Spec, columns: list[str], rows: Iterable[dict[str, Any]], notes: Sequence[str] = ()
    ) -> "Table":
        return cls(spec, columns, [{name: row.get(name) for name in columns} for row in rows], list(notes))

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        labels = {name for name, setting in self.spec.settings.items() if setting.labels}
        numbers = {*self.spec.units, *prediction_columns(self.spec), "p_success"} - labels

        def column(name: str) -> Any:
            cells = [row.get(name) for row in self.rows]
            if name in numbers:
                return np.array(
                    [cell if isinstance(cell, int | float) else math.nan for cell in cells], float
                )
            return cells or np.array([], object)

        frame = pd.DataFrame({name: column(name) for name in self.columns})
        if self.notes:
            frame.attrs["notes"] = self.notes
        return frame

    def as_dict(self) -> dict[str, Any]:
        return {"columns": self.columns, "rows": self.rows, "notes": self.notes}

    def write(self, path: str | Path) -> None:
        write_table(path, self.spec, self._sheet_columns(), self.rows)

    def to_bytes(self, suffix: str) -> bytes:
        return table_bytes(suffix, self.spec, self._sheet_columns(), self.rows)

    def _sheet_columns(self) -> list[str]:
        """With a column to fill in for each target, and one for notes, right after the recipe."""
        end = self.columns.index(self.spec.variables[-1]) + 1
        blank = [] if self.spec.targets.keys() & self.columns else [*self.spec.targets, "note"]
        return [*self.columns[:end], *blank, *self.columns[end:]]


def prediction_columns(spec: Spec) -> list[str]:
    return [f"{name}_{kind}" for name in spec.targets for kind in ("pred", "sd")]


def batch_table(spec: Spec, experiments: Iterable[Experiment], notes: Sequence[str] = ()) -> Table:
    """Designs with what was predicted and said of them when they were proposed."""
    rows = [{"id": row.id or None, **row.design, **(row.proposal or {})} for row in experiments]
    extra = _in_use(rows, ["p_success", "proposed_by", "candidate_row", "why", "nearest", "reason"])
    extra += [] if "proposed_by" in extra else ["proposed_by"]
    return Table.of(spec, ["id", *spec.variables, *prediction_columns(spec), *extra], rows, notes)


def experiments_table(spec: Spec, experiments: Iterable[Experiment], *, as_told: bool) -> Table:
    """As told, a cell reads back as it was given, such as `345 ± 14` or `>50`. Otherwise it is a number."""
    rows = []
    for experiment in experiments:
        row: dict[str, Any] = {"id": experiment.id, "status": experiment.status}
        row |= {name: cell.text for name, cell in experiment.unread.items()} if as_told else {}
        row |= {**experiment.design, **experiment.results}
        if as_told:
            row |= {name: f"{row[name]!r} ± {noise!r}" for name, noise in experiment.noise.items()}
        else:
            row |= {f"{name}_noise": noise for name, noise in experiment.noise.items()}
            row |= {f"{name}_text": cell.text for name, cell in experiment.unread.items()}
        planned = (experiment.planned or {}).items()
        row |= {f"{name}_planned": value for name, value in planned if value != row.get(name)}
        row |= {"label": experiment.label, "note": experiment.note, "crash": experiment.crash}
        rows.append(row | {"proposed_by": (experiment.proposal or {}).get("proposed_by")})
    details = [f"{name}_{kind}" for kind in ("noise", "text", "planned") for name in spec.units]
    extra = _in_use(rows, ["label", "note", "crash", "proposed_by", *details])
    return Table.of(spec, ["id", "status", *spec.units, *extra], rows)


def _in_use(rows: Sequence[dict[str, Any]], columns: Iterable[str]) -> list[str]:
    used = {name for row in rows for name, cell in row.items() if cell is not None}
    return [name for name in columns if name in used]
