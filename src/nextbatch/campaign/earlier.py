"""What a variable was in the experiments from before it was in the spec."""

from dataclasses import replace
from typing import Any

from nextbatch.campaign.store.experiment import Experiment
from nextbatch.sheets.values.settings import label_key
from nextbatch.spec.schema import Spec, Value

UNKNOWN = "unknown"


def meant(spec: Spec, name: str, given: Any) -> Any:
    """A label as the spec spells it, without stray quotation marks. None stands for unknown."""
    labels = spec.settings[name].labels or [] if name in spec.settings else []
    if not isinstance(given, str) or given in labels:
        return given
    bare = given.strip().strip("\"'“”„‘’").strip()
    if bare.casefold() in (UNKNOWN, ""):
        return None
    return next((label for label in labels if label_key(label) == label_key(bare)), bare)


def is_assumed(experiment: Experiment, name: str) -> bool:
    """Whether this variable's value, or its lack of one, was never told of this very experiment."""
    value = experiment.design.get(name)
    if value is None:
        return name not in experiment.unread
    for version in experiment.versions():
        if version.previous and version.previous.design.get(name) != value:
            return version.event.kind == "spec"
    return False


def assuming(experiment: Experiment, values: dict[str, Value | None]) -> Experiment:
    """The experiment with these values wherever it has none of its own. None makes a value unknown."""
    values = {name: value for name, value in values.items() if is_assumed(experiment, name)}
    if all(experiment.design.get(name) == value for name, value in values.items()):
        return experiment

    def filled(design: Any) -> Any:
        return design and {name: value for name, value in {**design, **values}.items() if value is not None}

    return replace(experiment, design=filled(experiment.design), planned=filled(experiment.planned))
