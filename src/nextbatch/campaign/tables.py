"""The tables that a campaign hands out: a batch to fill in, and its experiments."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nextbatch.campaign.efforts import awaited_test
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.digits import exact, rounded
from nextbatch.sheets import table_bytes, write_table
from nextbatch.space.quantities import compute, values_of
from nextbatch.space.weighing import CANNOT_MAKE, REMARK, Weighing
from nextbatch.spec.schema import Spec, Value

if TYPE_CHECKING:
    import pandas as pd

CHANCES = ("p_success", "p_meets")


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

    def weighed(self, mass: float) -> "Table":
        """With the wt% of each part, and the grams to weigh out for a sample of `mass` grams."""
        weighing = Weighing(self.spec, mass)
        rows = [row | weighing(row) for row in self.rows]
        end = self.columns.index(self.spec.variables[-1]) + 1
        added = [name for name in (*weighing.columns, REMARK) if name != REMARK or any(r[name] for r in rows)]
        columns = list(dict.fromkeys([*self.columns[:end], *added, *self.columns[end:]]))
        notes = [*self.notes, *weighing.notes]
        if unmade := sum(CANNOT_MAKE in (row[REMARK] or "") for row in rows):
            notes.append(f"The stock cannot make {unmade} of these recipes. See what each lacks.")
        return Table.of(self.spec, columns, rows, notes)

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        labels = {name for name, setting in self.spec.settings.items() if setting.labels}
        numbers = {*self.spec.units, *self.spec.computed, *prediction_columns(self.spec), *CHANCES} - labels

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

    def _repr_html_(self) -> str:
        return self.frame().to_html(index=False, max_rows=60, na_rep="")

    def as_dict(self) -> dict[str, Any]:
        return {"columns": self.columns, "rows": self.rows, "notes": self.notes}

    def write(self, path: str | Path) -> None:
        write_table(path, self.spec, self._sheet_columns(), self.rows)

    def to_bytes(self, suffix: str) -> bytes:
        return table_bytes(suffix, self.spec, self._sheet_columns(), self.rows)

    def _sheet_columns(self) -> list[str]:
        """With a column to fill in for each target, and one for notes, right after the recipe."""
        end = self.columns.index(self.spec.variables[-1]) + 1
        blank = [] if self.spec.measured.keys() & self.columns else [*self.spec.measured, "note"]
        return [*self.columns[:end], *blank, *self.columns[end:]]


def prediction_columns(spec: Spec) -> list[str]:
    """For each measured target, and each quantity that is computed from results."""
    return [f"{name}_{kind}" for name in (*spec.measured, *spec.from_results) for kind in ("pred", "sd")]


def exact_columns(spec: Spec) -> list[str]:
    """The quantities that follow from a recipe."""
    return [name for name in spec.exact if name not in spec.variables]


def computed_cells(
    spec: Spec, designs: Sequence[Mapping[str, Value]], results: Sequence[Mapping[str, float]] = ()
) -> list[dict[str, float]]:
    """For each design, the computed quantities that its recipe and any results settle."""
    if not (names := [*exact_columns(spec), *(spec.from_results if results else ())]):
        return [{} for _ in designs]
    told = {name: np.array([each.get(name, math.nan) for each in results]) for name in spec.measured}
    columns = compute(spec, names, values_of(spec, designs), told)
    return [
        {name: rounded(value, 12) for name, value in zip(names, row, strict=True) if math.isfinite(value)}
        for row in np.column_stack(list(columns.values())).tolist()
    ]


def batch_table(spec: Spec, experiments: Iterable[Experiment], notes: Sequence[str] = ()) -> Table:
    """Designs with what was predicted and said of them when they were proposed."""
    experiments = list(experiments)
    taken = {*spec.units, *spec.computed}
    rows = [
        {"id": row.id or None}
        | {name: cell for name, cell in (row.proposal or {}).items() if name not in taken}
        | ({"measure": awaited_test(spec.tests, row)} if spec.tests else {})
        | {**computed, **row.design}
        for row, computed in zip(
            experiments, computed_cells(spec, [row.design for row in experiments]), strict=True
        )
    ]
    columns = [
        "id",
        *["measure"] * bool(spec.tests),
        *_extra(spec, rows, ["well"]),
        *spec.variables,
        *exact_columns(spec),
    ]
    columns += [*prediction_columns(spec), *_extra(spec, rows, [*CHANCES, "extrapolates"]), "proposed_by"]
    columns += _extra(spec, rows, ["candidate_row", "reason"])
    return Table.of(spec, columns, rows, notes)


def experiments_table(spec: Spec, experiments: Iterable[Experiment], *, as_told: bool) -> Table:
    """As told, a cell reads back as it was given, such as `345 ± 14` or `>50`. Otherwise it is a number."""
    rows, experiments = [], list(experiments)
    derived = computed_cells(spec, [row.design for row in experiments], [row.results for row in experiments])
    names = list(dict.fromkeys([*spec.units, *spec.computed]))
    for experiment, computed in zip(experiments, derived, strict=True):
        cells = cells_of(experiment) if as_told else {**experiment.design, **experiment.results}
        about = {name: getattr(experiment, name) for name in ("id", "status", "label", "note", "crash")}
        about |= {name: (experiment.proposal or {}).get(name) for name in ("proposed_by", "well")}
        planned = (experiment.planned or {}).items()
        about |= {f"{name}_planned": value for name, value in planned if value != cells.get(name)}
        if as_told:
            cells |= {
                name: f"{exact(cells[name])} ± {exact(noise)}" for name, noise in experiment.noise.items()
            }
        else:
            about |= {f"{name}_noise": noise for name, noise in experiment.noise.items()}
            about |= {f"{name}_text": cell.text for name, cell in experiment.unread.items()}
        rows.append(about | {name: cells.get(name) for name in names} | computed)
    details = [f"{name}_{kind}" for kind in ("noise", "text", "planned") for name in spec.units]
    extra = _extra(spec, rows, ["label", "note", "crash", "proposed_by", "well", *details])
    return Table.of(spec, ["id", "status", *names, *extra], rows)


def _extra(spec: Spec, rows: Sequence[dict[str, Any]], columns: Iterable[str]) -> list[str]:
    """Those of these columns that some row fills, and whose name the spec has not taken."""
    used = {name for row in rows for name, cell in row.items() if cell is not None}
    return [name for name in columns if name in used and name not in spec.units]
