"""Checks that the sections of a spec agree with each other."""

from collections.abc import Mapping

from nextbatch.errors import did_you_mean
from nextbatch.limits import MAX_COMPUTED, MAX_PARETO_GOALS, MAX_TARGETS, MAX_VARIABLES
from nextbatch.spec.sections import Inconsistent, Sections, Setting, Target, repeated

# The columns that batches and exports add to the spec's own.
RESERVED_NAMES = ("id", "status", "note", "proposed_by", "p_success", "weighing")
# Further columns. A variable or a target may have such a name, and the column then gives way to it.
YIELDING_NAMES = ("extrapolates", "p_meets", "well", "measure", "reason", "candidate_row", "label", "crash")


def check_whole(spec: Sections) -> None:
    if not spec.variables:
        raise Inconsistent("there is nothing to vary: add a [mixtures.NAME] or a [settings] section.")
    for count, limit, what in (
        (len(spec.variables), MAX_VARIABLES, "variables"),
        (len(spec.computed), MAX_COMPUTED, "computed quantities"),
        (len(spec.targets), MAX_TARGETS, "targets"),
    ):
        if count > limit:
            raise Inconsistent(f"there are {count:,} {what}, and the limit is {limit}.")
    _check_names(spec)
    _check_skips(spec.settings)
    _check_goals(spec.targets)
    for name, target in spec.targets.items():
        if target.goal is not None and name in spec.settings and spec.settings[name].when:
            cause = f"{name} is left out of some recipes, which could then not be ranked. Give it a limit."
            raise Inconsistent(cause, "targets", name)
    _check_properties(spec)


def _check_names(spec: Sections) -> None:
    paths: list[tuple[str, ...]] = [("mixtures", name) for name in spec.mixtures]
    paths += [
        ("mixtures", name, "parts", part) for name, mixture in spec.mixtures.items() for part in mixture.parts
    ]
    paths += [("settings", name) for name in spec.settings] + [("computed", name) for name in spec.computed]
    # A target may be a variable or a computed quantity, and is then no name of its own.
    declared = {*spec.variables, *spec.computed}
    paths += [("targets", name) for name in spec.targets if name not in declared]
    predicted = [*spec.targets, *spec.computed]
    ours = {*RESERVED_NAMES, *(f"{name}_{end}".casefold() for name in predicted for end in ("pred", "sd"))}
    seen: dict[str, tuple[str, ...]] = {}
    for path in paths:
        name = path[-1]
        if not name or name != name.strip() or not name.isprintable():
            raise Inconsistent(
                "a name cannot be empty, start or end with a space, or hold a line break.", *path
            )
        if name.casefold() in ours or (path[0] == "computed" and name.casefold() in YIELDING_NAMES):
            cause = f'batches and exports use "{name}" themselves. Choose another name.'
            raise Inconsistent(cause, *path)
        if name in seen:
            raise Inconsistent(
                f"'{name}' is also in [{'.'.join(seen[name][:-1])}]. Remove or rename one of the two.", *path
            )
        seen[name] = path
    # A name's own header is taken too, as the files that we write use it.
    owners = {name: name for name in spec.units}
    for name, header in spec.headers.items():
        if owners.setdefault(header, name) != name:
            raise Inconsistent(f"the column '{header}' already belongs to {owners[header]}.", *seen[name])
    if twice := repeated(filter(None, spec.header)):
        raise Inconsistent(f"'{twice}' is listed twice.", "header")


def _check_skips(settings: Mapping[str, Setting]) -> None:
    for name, setting in settings.items():
        if (leader := setting.skip_with) is None:
            continue
        if leader not in settings or leader == name:
            cause = f"'{leader}' is not another setting.{did_you_mean(leader, settings.keys() - {name})}"
        elif settings[leader].skip is None:
            cause = f"{leader} cannot be skipped. Give it a skip, such as skip = 0."
        elif settings[leader].skip_with:
            cause = (
                f"{leader} is itself skipped with {settings[leader].skip_with}. Let all follow one setting."
            )
        else:
            continue
        raise Inconsistent(cause, "settings", name, "skip_with")


def _check_goals(targets: Mapping[str, Target]) -> None:
    if not targets:
        cause = 'no target is given. Under [targets], remove the # before one, or add y = { goal = "max" }.'
        raise Inconsistent(cause, "targets")
    if all(
        target.goal is None and target.at_least is None and target.at_most is None
        for target in targets.values()
    ):
        raise Inconsistent(
            'nothing is wanted. Give a target a goal ("max", "min" or a number) or a limit.', "targets"
        )
    goals = {name: target.weight for name, target in targets.items() if target.goal is not None}
    unweighted = [name for name, weight in goals.items() if weight is None]
    if 0 < len(unweighted) < len(goals):
        cause = (
            "other goals have a weight, and this has none. Weight every goal, or none for a Pareto search."
        )
        raise Inconsistent(cause, "targets", unweighted[0])
    if len(unweighted) > MAX_PARETO_GOALS:
        raise Inconsistent(
            f"a Pareto search takes at most {MAX_PARETO_GOALS} goals, not {len(unweighted)}. "
            "Give each a weight, or make some into limits with at_least or at_most.",
            "targets",
        )


def _check_properties(spec: Sections) -> None:
    """The properties that nextbatch itself reads. Any others are checked where an expression uses them."""
    tables = [(["mixtures", name, "properties"], each.properties) for name, each in spec.mixtures.items()]
    for keys, table in [(["properties"], spec.properties), *tables]:
        for owner, known in table.items():
            for name in known.keys() & {"molar_mass", "density", "price"}:
                value = known[name]
                if isinstance(value, str) or value < 0 or (value == 0 and name != "price"):
                    raise Inconsistent(f"{value!r} will not do: give a number above 0.", *keys, owner, name)
            if owner in spec.prices and known.get("price") not in (None, spec.prices[owner]):
                raise Inconsistent(f"{owner} has another price among its properties.", "prices", owner)
