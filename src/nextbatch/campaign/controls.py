"""Earlier recipes that a batch repeats as controls, and what they mean for its other recipes."""

from collections.abc import Mapping, Sequence

from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.space.grid import Grid, Pin, column_to, meet_pins
from nextbatch.space.quantities import lacking_from, left_out_of, values_of
from nextbatch.space.sharing import to_share
from nextbatch.spec.schema import Spec


def control_named(state: State, id: str) -> Experiment:
    experiment = state.named(id)
    if unknown := lacking_from(state.spec, [experiment.design])[0]:
        raise InputError(f"{experiment.id} cannot be repeated: its {unknown[0]} is not known.")
    return experiment


def shared_with(
    spec: Spec, controls: Sequence[Experiment], fix: Mapping[str, Pin], same: Sequence[str], on_grid: bool
) -> dict[str, Pin]:
    """Pins the variables in `same` at the controls' values. Refuses a control that does not fit the batch.

    With `on_grid`, new designs are to have those values too, so the spec must allow them.
    """
    for name in same:
        column_to("share", name, spec)
    shared: dict[str, Pin] = {}
    first: dict[str, Experiment] = {}
    for control in controls:
        values = values_of(spec, [control.design])
        for name in _needed(spec, control, [*fix, *same]):
            if name in fix and not meet_pins(spec, values, {name: fix[name]})[0]:
                raise InputError(
                    f"{_has(control, name)}, which `fix` rules out, so it cannot be repeated in this batch. "
                    "Allow that value, or ask for the repeat by itself."
                )
            if name in shared and not meet_pins(spec, values, {name: shared[name]})[0]:
                raise InputError(
                    f"{_has(first[name], name)} and {_has(control, name)}, so they cannot both be repeated "
                    f"in a batch that shares one {name}. Ask for one of them by itself."
                )
            if name in same and name not in shared:
                shared, first[name] = shared | to_share(spec, [name], control.design, fix), control
    for name, pin in shared.items() if on_grid else ():
        try:
            Grid.of(spec, {name: pin})
        except InputError:
            raise InputError(
                f"{_has(first[name], name)}, which the spec does not allow in a new recipe, so the batch "
                "cannot share it. Ask for the repeat by itself."
            ) from None
    return shared


def _needed(spec: Spec, control: Experiment, names: Sequence[str]) -> list[str]:
    """Without the steps that this recipe skips or leaves out, which ask nothing of the bench."""
    unused = left_out_of(spec, [control.design])[0]
    unused += [name for name, setting in spec.settings.items() if control.design.get(name) == setting.skip]
    return [name for name in names if name not in unused]


def _has(control: Experiment, name: str) -> str:
    value = control.design[name]
    return f"{control.called} has {name} = {value if isinstance(value, str) else exact(value)}"
