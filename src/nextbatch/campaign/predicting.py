"""What the model says of given designs."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nextbatch.campaign.imports.telling import read
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import CHANCES, Table, computed_cells, exact_columns, prediction_columns
from nextbatch.data.objectives import Goals
from nextbatch.digits import rounded
from nextbatch.errors import InputError, check_count
from nextbatch.sheets import Reading, Source
from nextbatch.space.quantities import lacking_from, values_of
from nextbatch.spec.schema import Design

if TYPE_CHECKING:
    import pandas as pd

    from nextbatch.models.surrogate import Surrogate

MOST_SAMPLED_ROWS = 5000  # The cost of a joint draw is cubic in them.


def predictions(state: State, surrogate: "Surrogate", designs: Sequence[Design]) -> list[dict[str, Any]]:
    """For each design, `<name>_pred` and `<name>_sd`, with `p_meets` and `p_success` where they apply."""
    if not designs:
        return []
    values, columns = values_of(state.spec, designs), dict[str, np.ndarray]()
    predicted, p_meets = surrogate.predict(values)
    for name, (median, sd) in predicted.items():
        columns |= {f"{name}_pred": median, f"{name}_sd": sd}
    if p_meets is not None:
        columns["p_meets"] = p_meets
    if state.history.failed.any():
        columns["p_success"] = surrogate.success(values)
    return [
        {name: float(column[row]) for name, column in columns.items() if math.isfinite(column[row])}
        for row in range(len(designs))
    ]


def promises(surrogate: "Surrogate", designs: Sequence[Design]) -> list[dict[str, Any]]:
    """For each design, what is kept with its proposal so that later forecasts can learn from its result."""
    values = values_of(surrogate.space.spec, designs)
    found = {name: surrogate.forecast(name).promises(values) for name in surrogate.fitted}
    return [
        {"promises": {name: [rounded(x, 8) for x in rows[row]] for name, rows in found.items()}}
        for row in range(len(designs))
    ]


def whole_recipes(state: State, table: Source) -> Reading:
    """The rows of a table of recipes, each with every variable known."""
    reading = read(state, table, results_expected=False)
    for record in reading.records:
        if stored := state.identified(record):
            record.design = {**stored.design, **record.design}
    lacks = lacking_from(state.spec, [record.design for record in reading.records])
    for record, lacking in zip(reading.records, lacks, strict=True):
        if lacking:
            raise InputError(f"{record.place}, column {lacking[0]}: a recipe needs a value here.")
    return reading


class CampaignModel:
    """The model that proposes, predicts and is reviewed, as it stands at one revision of a campaign."""

    def __init__(self, state: State) -> None:
        if not (surrogate := state.surrogate):
            raise InputError("There is no result yet to predict from. `tell` some first.")
        self._state, self._surrogate = state, surrogate

    def predictions(self, table: Source) -> Table:
        return self._predictions(self._read(table))

    def predict(self, table: Source) -> "pd.DataFrame":
        """Gives each row's variables and predictions, with the table's index and ids."""
        reading = self._read(table)
        frame = self._predictions(reading).frame()
        return frame.set_axis(_index(table, reading))

    def sample(self, table: Source, n: int, seed: int = 0) -> dict[str, np.ndarray]:
        """Draws new measurements of all rows jointly: an array of (n, rows) for each target."""
        check_count("n, the number of draws,", n)
        values, rng = self._values(self._read(table)), np.random.default_rng(seed)
        if not len(values):
            return {name: np.empty((n, 0)) for name in self._surrogate.models}
        if len(values) > MOST_SAMPLED_ROWS:
            raise InputError(
                f"{len(values):,} rows are past the limit of {MOST_SAMPLED_ROWS:,} for joint draws."
            )
        return self._surrogate.sample(values, n, rng)

    def score(self, table: Source) -> "pd.Series":
        """Gives each row's log acquisition, in view of what is pending. Higher is better."""
        import pandas as pd

        from nextbatch.acquisition.acquisition import Acquisition

        state, reading = self._state, self._read(table)
        goals = Goals.of(state.spec, state.screened.history, state.memory)
        acquisition = Acquisition.of(self._surrogate, goals, state.screened.history, self._surrogate.space)
        return pd.Series(acquisition(self._values(reading)), _index(table, reading), name="score")

    def _read(self, table: Source) -> Reading:
        reading = whole_recipes(self._state, table)
        if reading.left_out:  # The answer's rows would no longer line up with the table's.
            raise InputError(f"{reading.left_out[0]} Nothing can be predicted of such a row: take it out.")
        return reading

    def _values(self, reading: Reading) -> np.ndarray:
        return values_of(self._state.spec, [record.design for record in reading.records])

    def _predictions(self, reading: Reading) -> Table:
        spec, records = self._state.spec, reading.records
        predicted = predictions(
            self._state, self._surrogate, designs := [record.design for record in records]
        )
        ids = ["id"] if any(record.id for record in records) else []
        chances = [
            name for name in CHANCES if any(name in row for row in predicted) and name not in spec.units
        ]
        columns = [*ids, *spec.variables, *exact_columns(spec), *prediction_columns(spec), *chances]
        predicted = [a | b for a, b in zip(predicted, computed_cells(spec, designs), strict=True)]
        rows = [
            {"id": row.id, **numbers, **row.design} for row, numbers in zip(records, predicted, strict=True)
        ]
        return Table.of(spec, columns, rows, reading.notes)


def _index(table: Source, reading: Reading) -> "pd.Index":
    """A DataFrame's index at the rows that were read. Other tables count from 0."""
    import pandas as pd

    if isinstance(table, pd.DataFrame):
        return table.index[[record.row - 1 for record in reading.records]]
    return pd.RangeIndex(len(reading.records))
