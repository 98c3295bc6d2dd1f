"""The templates' environment, and the facts about a campaign that both the page and the report show."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from nextbatch.campaign.pictures import model_pictures, result_pictures
from nextbatch.campaign.status import Status
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.state import State
from nextbatch.digits import estimate, evenly, exact, percent
from nextbatch.report import words

BEST_SHOWN = 8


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
    templates.filters |= {"exact": exact, "brief": words.brief, "percent": percent, "count": "{:,}".format}
    templates.globals |= {"words": words, "estimate": estimate, "cells_of": cells_of}
    return templates


def standing(state: State, status: Status) -> dict[str, Any]:
    """Where a campaign stands, from what is stored: nothing is fitted or drawn."""
    review: Mapping[str, Any] = status["review"] or {}
    front = [
        state.experiments[row["id"]] for row in status["best_measured"] if row["id"] in state.experiments
    ]
    return {
        "spec": state.spec,
        "status": status,
        "review": review,
        "sections": {section["key"]: section for section in review.get("sections", [])},
        "best": _along(front, next((n for n, t in state.spec.targets.items() if t.goal is not None), "")),
        "result_pictures": result_pictures(state),
        "model_pictures": model_pictures(state.spec, review),
    }


def pending_of(state: State) -> list[Experiment]:
    return [experiment for experiment in state.experiments.values() if experiment.status == "pending"]


def _along(front: Sequence[Experiment], goal: str) -> list[Experiment]:
    """A few designs spread from one end of the front to the other."""
    return evenly(sorted(front, key=lambda experiment: -experiment.results.get(goal, 0)), BEST_SHOWN)
