"""What only the user can say before a changed spec is saved."""

from typing import NamedTuple

from nextbatch.campaign.earlier import UNKNOWN, is_assumed
from nextbatch.campaign.renaming import Names
from nextbatch.campaign.store.experiment import cells_of
from nextbatch.campaign.store.state import State
from nextbatch.digits import exact
from nextbatch.space.quantities import left_out_of
from nextbatch.spec.schema import Spec
from nextbatch.web.editor.outline import Outline
from nextbatch.web.editor.references import labels_of
from nextbatch.web.pages.forms import Fields, blaming, field_of, variable_in


class Earlier(NamedTuple):
    """What was this setting in the experiments that have no value of their own?"""

    name: str
    labels: list[str] | None
    experiments: int
    now: str  # Blank for unknown.


class Vanished(NamedTuple):
    """Is this name or label, which has values, now one of the new ones?"""

    name: str
    successors: list[str]
    is_label: bool = False


def assumed(state: State) -> list[Earlier]:
    """The campaign's settings whose earlier value can be corrected."""
    spec, rows = state.spec, list(state.experiments.values())
    left_out, found = left_out_of(spec, [row.design for row in rows]), []
    for name, setting in spec.settings.items():
        those = [
            row for row, out in zip(rows, left_out, strict=True) if name not in out and is_assumed(row, name)
        ]
        if those:
            now = next((exact(row.design[name]) for row in those if name in row.design), "")
            found.append(Earlier(name, setting.labels, len(those), now))
    return found


def new_settings(state: State, spec: Spec, renamed: Names) -> list[Earlier]:
    known = {renamed.get(name, name) for name in state.spec.variables}
    return [
        Earlier(name, setting.labels, len(state.experiments), "")
        for name, setting in spec.settings.items()
        if name not in known and state.experiments
    ]


def vanished(state: State, spec: Spec, renamed: Names) -> list[Vanished]:
    """A name that is changed in the text, or removed and added anew, shows only as one gone and one come."""
    before, stored = state.spec, {name for row in state.experiments.values() for name in cells_of(row)}
    come = [name for name in spec.units if name not in before.units and name not in renamed.values()]

    def kind(spec: Spec, name: str) -> tuple[bool, bool]:
        return name in spec.variables, name in spec.settings

    found = (
        Vanished(old, [new for new in come if kind(spec, new) == kind(before, old)])
        for old in before.units
        if old in stored and old not in spec.units and old not in renamed
    )
    return [question for question in found if question.successors]


def vanished_labels(state: State, outline: Outline) -> list[Vanished]:
    """Labels are lines of one box, so a changed one shows only as one gone and one come."""
    successors: dict[str, list[str]] = {}
    for row in outline.of_kind("setting"):
        name = row.was or row["name"]
        if not (name in state.spec.settings and (before := state.spec.settings[name].labels)):
            continue
        stored = {each.design.get(name) for each in state.experiments.values()}
        stored |= {each.design.get(name) for each in state.candidates}
        now = labels_of(row)
        if come := [label for label in now if label not in before and label not in stored]:
            for gone in (label for label in before if label in stored and label not in now):
                successors[gone] = list(dict.fromkeys([*successors.get(gone, ()), *come]))
    return [Vanished(label, come, is_label=True) for label, come in successors.items()]


def earlier_values(spec: Spec, asked: list[Earlier], renamed: Names, form: Fields) -> dict[str, float | str]:
    """The answers, but for those that repeat what the campaign already assumes."""
    values: dict[str, float | str] = {}
    for question in asked:
        field, name = field_of("earlier", question.name), renamed.get(question.name, question.name)
        if field in form and name in spec.settings and form[field] != form.get(f"shown-{field}"):
            with blaming(field, name):
                known = form[field].casefold() not in ("", UNKNOWN) or form[field] in (question.labels or ())
                values[name] = variable_in(form[field], spec, name) if known else UNKNOWN
    return values
