"""Designs that the user chose or altered: adds them as pending, reads their grams, and predicts them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nextbatch.campaign.predicting import predictions, whole_recipes
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State
from nextbatch.campaign.typed import alone
from nextbatch.data.best import WEIGHING_SLACK
from nextbatch.errors import InputError
from nextbatch.sheets import Source, read_records
from nextbatch.space.quantities import values_of
from nextbatch.space.region import region_of
from nextbatch.space.weighing import Weighing
from nextbatch.spec.schema import Spec

USER = "user"  # Who proposed such a design.
GRAMS = " (g)"
# What a proposal says that holds whatever the amounts are.
_OF_ANY_RECIPE = ("proposed_by", "candidate_row", "well", "measure")
_OF_ITS_LIKE = ("extrapolates", "promises")  # And what holds but for a weighing error.


def add(ledger: Ledger, table: Source) -> Receipt:
    """Makes each row a new pending design, whether or not its recipe has been made or cancelled before."""
    while True:
        state = ledger.state()
        reading = whole_recipes(state, table)
        said = _predicted(state, [record.design for record in reading.records])
        receipt = Receipt(reading.source, notes=reading.notes)
        with ledger.writing() as writer:
            if writer.state.spec != state.spec:
                continue
            versions: list[Experiment] = []
            for record, predicted in zip(reading.records, said, strict=True):
                id, proposal = writer.state.new_id(len(versions)), {"proposed_by": USER, **predicted}
                label = None if state.identified(record) else record.id
                versions.append(
                    Experiment(
                        record.design, "pending", id=id, label=label, note=record.note, proposal=proposal
                    )
                )
                receipt.added.append({"id": id, "row": record.row, "status": "pending"})
            if versions:
                receipt.event = writer.append("add", "", versions).number
            return receipt


def renewed(state: State, old: Experiment, new: Experiment) -> Experiment:
    """A pending design whose recipe was altered gets new predictions, and loses the reasons for the old.

    If its results come along with a mere weighing error, what was said of it still holds.
    """
    if "pending" not in (old.status, new.status) or not new.proposal or new.design == old.design:
        return new
    slight = _is_as_planned(state.spec, new)
    if slight and new.status != "pending":
        return new
    kept = {
        key: new.proposal[key] for key in (*_OF_ANY_RECIPE, *_OF_ITS_LIKE * slight) if key in new.proposal
    }
    whole = new.design.keys() >= (new.planned or old.design).keys()
    return replace(new, proposal=kept | (_predicted(state, [dict(new.design)])[0] if whole else {}))


def _is_as_planned(spec: Spec, experiment: Experiment) -> bool:
    made, planned = values_of(spec, [experiment.design, experiment.planned or experiment.design])
    region = region_of(spec)
    slack = np.where([bool(axis.labels) for axis in region.grid.axes], 0, np.ptp(region.bounds, axis=0))
    return bool(np.isclose(made, planned, rtol=0, atol=WEIGHING_SLACK * slack, equal_nan=True).all())


def as_typed(state: State, experiment: Experiment, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values, each read alone, with amounts in place of grams as really weighed, such as `Fe (g)`."""
    spec, design = state.spec, dict(experiment.design)
    texts = {"note", *(name for name, setting in spec.settings.items() if setting.labels)}
    values = {name: cell if name in texts else alone(cell) for name, cell in values.items()}
    grams = {name: cell for name, cell in values.items() if name.endswith(GRAMS) and name not in spec.units}
    if not grams:
        return dict(values)
    materials = [column for column in Weighing(spec, 1).columns if column.endswith(GRAMS)]
    if unknown := [name for name in grams if name not in materials]:
        raise InputError(f"'{unknown[0]}' is not weighed out. Choose from: {', '.join(materials)}.")
    if lacking := [name for name in spec.variables if name not in spec.settings and name not in design]:
        raise InputError(
            f"The amount of {lacking[0]} is not known, so grams cannot be checked. Give the amounts."
        )
    row = {"id": experiment.id, **dict.fromkeys(materials), **grams}
    reading = read_records(
        [row], spec, recipe_of=lambda _: design, proposal_of=lambda _: design, results_expected=False
    )
    weighed = {name: value for name, value in reading.records[0].design.items() if value != design.get(name)}
    others = {name: value for name, value in values.items() if name not in grams}
    if both := weighed.keys() & others.keys():
        raise InputError(f"{min(both)} is given both in grams and as an amount. Give one of the two.")
    return weighed | others


def _predicted(state: State, designs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return predictions(state, state.surrogate, designs) if state.surrogate else [{} for _ in designs]
