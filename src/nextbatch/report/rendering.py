"""The templates' environment, and the facts about a campaign that both the page and the report show."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from nextbatch.campaign.efforts import awaited_test
from nextbatch.campaign.pictures import model_pictures, result_pictures
from nextbatch.campaign.status import Status
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import computed_cells
from nextbatch.digits import estimate, evenly, exact, percent
from nextbatch.report import words
from nextbatch.spec.schema import Spec

BEST_SHOWN = 8
APART_SHOWN = 3  # For each reason.


def environment(*packages: str) -> Environment:
    """Every value is escaped, in every template, so that users' text stays text."""
    loaders = [PackageLoader(package) for package in (*packages, "nextbatch.report")]
    templates = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["reworded"] = str  # The page has words of its own.
    templates.filters |= {"exact": exact, "brief": words.brief, "percent": percent, "count": "{:,}".format}
    templates.globals |= {
        "words": words,
        "estimate": estimate,
        "cells_of": cells_of,
        "all_cells": cells_with_computed,
    }
    templates.globals |= {"test_of": test_of, "due_targets": due_targets}
    return templates


def standing(state: State, status: Status) -> dict[str, Any]:
    """Where a campaign stands, from what is stored: nothing is fitted or drawn."""
    review: Mapping[str, Any] = status["review"] or {}
    goal = next((name for name, target in state.spec.targets.items() if target.goal is not None), "")
    front = sorted(status["best_measured"], key=lambda row: -(row.get(goal) or 0))
    return {
        "spec": state.spec,
        "status": status,
        "review": review,
        "sections": {section["key"]: section for section in review.get("sections", [])},
        "best": _experiments(state, evenly(front, BEST_SHOWN)),  # From one end of the front to the other.
        "set_apart": [
            (why, _experiments(state, list(rows)[:APART_SHOWN]))
            for why, rows in groupby(status["set_apart"], itemgetter("why"))
        ],
        "result_pictures": result_pictures(state),
        "model_pictures": model_pictures(state.spec, review),
    }


def pending_of(state: State) -> list[Experiment]:
    return [experiment for experiment in state.experiments.values() if experiment.is_awaited]


def test_of(spec: Spec, experiment: Experiment) -> str | None:
    """Where targets have efforts, the test to run."""
    return awaited_test(spec.tests, experiment) if spec.tests else None


def due_targets(spec: Spec, experiment: Experiment) -> Sequence[str]:
    """What is to be measured on a design."""
    return (
        spec.tests.by_name[awaited_test(spec.tests, experiment)].targets if spec.tests else [*spec.measured]
    )


def cells_with_computed(spec: Spec, experiment: Experiment) -> dict[str, Any]:
    return computed_cells(spec, [experiment.design], [experiment.results])[0] | cells_of(experiment)


def _experiments(state: State, rows: Sequence[Mapping[str, Any]]) -> list[Experiment]:
    return [state.experiments[row["id"]] for row in rows if row["id"] in state.experiments]
