"""What the model says of given designs."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nextbatch.campaign.imports.telling import read
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import Table, prediction_columns
from nextbatch.data.history import design_values
from nextbatch.errors import InputError
from nextbatch.sheets import Reading, Source
from nextbatch.spec.schema import Design

if TYPE_CHECKING:
    from nextbatch.models.surrogate import Surrogate


def predictions(state: State, surrogate: "Surrogate", designs: Sequence[Design]) -> list[dict[str, Any]]:
    """For each design, `<target>_pred` and `<target>_sd`, and `p_success` once anything has failed."""
    if not designs:
        return []
    values = design_values(state.spec, designs)
    mean, sd = surrogate.predict(values)
    numbers = [both[:, target] for target in range(len(state.spec.targets)) for both in (mean, sd)]
    columns = dict(zip(prediction_columns(state.spec), numbers, strict=True))
    if state.history.failed.any():
        columns["p_success"] = surrogate.success(values)
    return [
        {name: float(column[row]) for name, column in columns.items() if math.isfinite(column[row])}
        for row in range(len(designs))
    ]


def whole_recipes(state: State, table: Source) -> Reading:
    """The rows of a table of recipes, each with every variable known."""
    reading = read(state, table, results_expected=False)
    for record in reading.records:
        if stored := state.identified(record):
            record.design = {**stored.design, **record.design}
        if lacking := [name for name in state.spec.variables if name not in record.design]:
            raise InputError(f"{record.place}, column {lacking[0]}: a recipe needs a value here.")
    return reading


def predict(state: State, table: Source) -> Table:
    reading = whole_recipes(state, table)
    if reading.left_out:  # The answer's rows would no longer line up with the table's.
        raise InputError(f"{reading.left_out[0]} Nothing can be predicted of such a row: take it out.")
    designs = [record.design for record in reading.records]
    if not (surrogate := state.surrogate):
        raise InputError("There is no result yet to predict from. `tell` some first.")
    predicted = predictions(state, surrogate, designs)
    failure = ["p_success"] if state.history.failed.any() else []
    columns = [*state.spec.variables, *prediction_columns(state.spec), *failure]
    rows = [{**design, **numbers} for design, numbers in zip(designs, predicted, strict=True)]
    return Table.of(state.spec, columns, rows, reading.notes)
