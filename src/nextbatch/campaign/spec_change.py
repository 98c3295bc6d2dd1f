"""Takes on a spec, at the start or mid-campaign, without changing what stored numbers mean."""

import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

from nextbatch.campaign import renaming
from nextbatch.campaign.earlier import UNKNOWN, assuming, is_assumed, meant
from nextbatch.campaign.editing import scales_only
from nextbatch.campaign.own_designs import USER
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.spec_tables import read_spec
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State, some
from nextbatch.chemistry.units import SAME, conversion
from nextbatch.data.best import counting, reasons_apart
from nextbatch.errors import InputError, did_you_mean
from nextbatch.limits import MAX_NUMBER
from nextbatch.space.objections import objections
from nextbatch.space.quantities import lacking_from, values_of
from nextbatch.space.region import region_of
from nextbatch.space.shelves import shelves
from nextbatch.spec.file import SpecSource, load_spec, spec_dict
from nextbatch.spec.language.built_in import built_in
from nextbatch.spec.materials import members, stated_properties
from nextbatch.spec.schema import Spec, Value

# What models have learnt does not depend on these.
BOOKKEEPING = {"budget", "stock"}


def usable_spec(source: SpecSource, seed: int | None = None) -> Spec:
    """The spec, once it is known that some design satisfies it, and with a seed."""
    from nextbatch.models.described import blocks_of
    from nextbatch.space.space import space_of
    from nextbatch.strategies.batch import check_strategy

    spec = read_spec(source)
    if spec.seed is None:
        spec = load_spec({**spec_dict(spec), "seed": secrets.randbelow(10**9) if seed is None else seed})
    try:
        check_strategy(spec)
        space_of(spec)
        shelves(spec)
        _check_cost(spec)
        blocks_of(spec)  # Reads any SMILES.
    except InputError as error:
        if isinstance(source, Spec | Mapping):
            raise
        raise InputError(f"{source}: {error}") from None
    return spec


def _check_cost(spec: Spec) -> None:
    """Where every part has a price, a target named cost is meant to be computed. Raises if it cannot be."""
    if (target := spec.measured.get("cost")) and not target.measured and spec.expressions.names.has_prices:
        try:
            built_in(spec, "cost")
        except InputError as error:
            raise InputError(
                f"{error} If you tell the cost yourself, give that target measured = true."
            ) from None


def change_spec(
    ledger: Ledger, source: SpecSource, earlier: Mapping[str, Any], renamed: renaming.Names
) -> Receipt:
    spec = usable_spec(source, ledger.state().spec.seed)
    given = {old: new for old, new in renamed.items() if old != new}
    receipt = Receipt("spec")
    past_specs = ledger.specs()
    with ledger.writing() as writer:
        state = writer.state
        stored = {name for experiment in state.experiments.values() for name in cells_of(experiment)}
        renamed, labels = renaming.labels_apart(given, state.spec, spec, state.experiments.values())
        renaming.check_renaming(renamed, state.spec, spec, stored)
        spec = renaming.with_old_headers(spec, renamed)
        old, new = spec_dict(state.stated or state.spec), spec_dict(spec)
        altered = [key for key in {**old, **new} if old.get(key) != new.get(key)]
        _check_meanings([*past_specs, state.spec], spec, list(state.experiments.values()), renamed)
        rows = [renaming.renamed_experiment(row, renamed) for row in state.experiments.values()]
        rows = [renaming.renamed_experiment(row, labels) for row in rows]
        filling = _earlier_values(state, spec, rows, earlier, renamed)
        versions = [filled for row in rows if (filled := assuming(row, filling)) is not row]
        if not (altered or versions or renamed):
            receipt.notes.append("The spec is the same as before.")
            return receipt
        kept = not versions and not renamed and BOOKKEEPING.issuperset(altered)
        memory = state.memory if kept else renaming.renamed_memory(scales_only(state.memory), renamed)
        for change in (renamed, labels):
            if change:
                writer.append(renaming.RENAME, json.dumps(change, ensure_ascii=False), [])
        receipt.event = writer.append("spec", ", ".join(altered), versions, spec=spec, memory=memory).number
    receipt.notes += [f"Changed the spec's {', '.join(altered)}."] if altered else []
    receipt.notes += [f"{old} is now {new}, with all its values." for old, new in given.items()]
    receipt.notes += [*_lacking_properties(state.spec, spec), *_newly_forbidden(state, ledger.state())]
    receipt.notes += outdated_designs(spec, ledger.state().experiments.values())
    if versions:
        receipt.notes += [
            f"Earlier experiments count as {name} = {UNKNOWN if value is None else value}."
            for name, value in filling.items()
        ]
    return receipt


def _lacking_properties(before: Spec, spec: Spec) -> list[str]:
    """Names the new parts and labels that lack a property which all the others have."""
    notes, earlier = [], before.mixtures | before.settings
    for owner, section in (spec.mixtures | spec.settings).items():
        known = {name: stated_properties(spec, name, section).keys() for name in members(section)}
        old = (
            [known.pop(name) for name in members(earlier[owner]) if name in known] if owner in earlier else []
        )
        shared = set.intersection(*map(set, old)) if len(old) > 1 else set()
        for name, has in known.items():
            if lacking := sorted(shared - has):
                loss = (
                    "the cost is no longer worked out"
                    if "price" in lacking
                    else "the model may do without it"
                )
                notes.append(
                    f"{name} has no {some(lacking)}, unlike the others of {owner}. Until it has, {loss}."
                )
    return notes


def _newly_forbidden(before: State, after: State) -> list[str]:
    """Says so if results that could be the best no longer can."""
    if len(before.history) != len(after.history):  # Another writer has come between.
        return []
    counted = counting(before.spec, before.history)
    return [
        f"Now {reason}, so no longer counted for the best: {some(ids)}. The model still learns from them."
        for reason, rows in reasons_apart(after.spec, after.history).items()
        if (ids := list(compress(after.experiments, rows & counted)))
    ]


def outdated_designs(spec: Spec, experiments: Iterable[Experiment]) -> list[str]:
    """A sentence for each cause for which the spec no longer allows some of our pending designs."""
    waiting = [row for row in experiments if row.status == "pending" and _is_new_design(row)]
    if not waiting:
        return []
    causes = objections(region_of(spec), values_of(spec, [row.design for row in waiting]))
    return [
        f"Pending, but now {cause}: {some(ids)}. `run` passes over such a design; `cancel` it."
        for cause, rows in causes.items()
        if (ids := [row.id for row in compress(waiting, rows)])
    ]


def _is_new_design(experiment: Experiment) -> bool:
    """As we proposed it. A repeat, or amounts as really weighed, are the user's own choice."""
    by = (experiment.proposal or {}).get("proposed_by", "repeat")
    return not (by.startswith(("repeat", USER)) or experiment.planned)


def _check_meanings(
    past: Sequence[Spec], spec: Spec, experiments: Sequence[Experiment], renamed: renaming.Names
) -> None:
    stored = {name for experiment in experiments for name in cells_of(experiment)}
    for old in stored:
        if (name := renamed.get(old, old)) not in spec.units:
            continue
        before = next(other for other in reversed(past) if old in other.units)
        now = spec.units[name]
        told_in = next((row.units[old] for row in experiments if old in row.units), None) if now else None
        was = before.units[old] or told_in
        if was and was != now and not (now and conversion(was, now) == SAME):
            raise InputError(
                f"{name} is stored in {was}, and the new spec gives {now or 'no unit'}. Keep {was}: "
                "a table in another unit is converted when it is told."
            )
        if _role(before, old) != _role(spec, name):
            raise InputError(
                f"{name} is stored as {_role(before, old)}, and cannot become {_role(spec, name)}."
            )
    for part in past[-1].variables:
        dropped = renamed.get(part, part) not in spec.variables and part not in past[-1].settings
        if dropped and (user := next((row for row in experiments if row.design.get(part)), None)):
            raise InputError(
                f"{user.id} contains {part}, so the spec must keep that part. To stop proposing it, "
                f"write {part} = [0, 0]."
            )


def _role(spec: Spec, name: str) -> str:
    if name in spec.measured or (name == "cost" and name not in (*spec.variables, *spec.computed)):
        return "a target"
    if name not in spec.variables:
        return "a computed quantity"
    return "a label" if name in spec.settings and spec.settings[name].labels else "a number"


def _earlier_values(
    state: State, spec: Spec, rows: Sequence[Experiment], given: Mapping[str, Any], renamed: renaming.Names
) -> dict[str, Value | None]:
    """What each new variable was in the experiments so far, and corrections of that for older ones."""
    known = {renamed.get(name, name) for name in state.spec.variables}
    new = [name for name in spec.variables if name not in known]
    for name in given:
        if name not in new and not (name in spec.settings and any(is_assumed(row, name) for row in rows)):
            raise InputError(f"'{name}' is not new in this spec.{did_you_mean(name, new)}")
    values: dict[str, Value | None] = {name: 0.0 for name in new if name not in spec.settings}
    for name, text in given.items():
        value = meant(spec, name, text)
        values[name] = None if value is None else variable_value(spec, name, value)
    lacking = lacking_from(spec, [assuming(row, values).design for row in rows])
    for name in new:
        if given.get(name) is None and any(name in each for each in lacking):
            raise InputError(
                f"{name} is new. What was it in the experiments so far? Say `--earlier {name}=VALUE` or "
                f'`--earlier {name}={UNKNOWN}` (in Python, earlier={{"{name}": ...}}).'
            )
    return values


def variable_value(spec: Spec, name: str, value: Any) -> float | str:
    """A label or a number, from what the user gave for a variable."""
    if name not in spec.variables:
        raise InputError(f"'{name}' is not a variable.{did_you_mean(str(name), spec.variables)}")
    if _role(spec, name) == "a label":
        return str(value)
    try:
        if abs(number := float(value)) <= MAX_NUMBER:
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} is a number, and '{value}' is not one.")
