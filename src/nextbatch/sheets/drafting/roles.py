"""Gives every column of a table its role, with a reason, and says whether that is sure."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.drafting import bookkeeping, mixtures, relations
from nextbatch.sheets.drafting.computed import find_computed
from nextbatch.sheets.drafting.formulas import formula_mixtures
from nextbatch.sheets.drafting.profile import ROLES, Profile, Role
from nextbatch.sheets.drafting.properties import find_properties, leave_out_twins
from nextbatch.sheets.drafting.steps import find_left_out
from nextbatch.sheets.drafting.survey import Survey, unique_name
from nextbatch.sheets.drafting.zones import Belief, beliefs, runs_backwards
from nextbatch.sheets.layout.matching import find_column
from nextbatch.sheets.layout.replicates import numbered_groups, with_shared_unit

_SURE = 0.9
_MOSTLY = 0.7
_PLAINLY_SET = 6.5  # A weight of clues.
_OF_THE_TEST = re.compile("test|measurement", re.IGNORECASE)
_UNMET = {
    "part": "a part: it takes two or more columns of amounts, or one of formulas",
    "computed": "computed: it is no sum, product or ratio of the columns that were set",
    "property": "a property: no column of labels fixes it",
}


@dataclass
class Structure:
    """What ties the columns together. Their roles are in their profiles."""

    mixtures: list[mixtures.Found]
    computed: dict[Profile, relations.Relation]
    owners: dict[Profile, Profile]  # For each property, the label that fixes it.


def assign_roles(found: Survey, goals: Mapping[str, str], roles: Mapping[str, Role]) -> Structure:
    profiles, table = found.profiles, found.table
    _take_the_users_word(found, goals, roles)
    _join_replicates(profiles)
    blends = mixtures.element_mixture(profiles, table) or formula_mixtures(profiles)
    bookkeeping.judge_bookkeeping(profiles)
    _give_places(found)

    # Results may total 100 too, as selectivities do, so a mixture must start among the settings.
    believed = _believed(profiles)
    end = _end_of_the_settings(profiles, believed)
    last_set = max(
        (each.place for each in believed if believed[each].chosen > 0.3 and each.place < end),
        default=0,
    )
    first_goal = min(
        (each.place for each in profiles if each.goal and each.place > last_set),
        default=math.inf,
    )
    amounts = [each for each in profiles if each.place < first_goal]
    more = mixtures.total_mixtures(amounts, last_set, table)
    more += mixtures.weighed_mixture([each for each in amounts if each.place <= last_set or each.said])
    more += mixtures.stated_mixture(profiles, table)
    mixtures.judge_totals(profiles)

    believed = _believed(profiles)
    owners = find_properties(believed)
    _judge_the_rest(profiles, believed)
    _see_to_a_result(believed)
    computed = find_computed(profiles)
    leave_out_twins(profiles, {each for relation in computed.values() for each in relation.inputs})
    for each in profiles:
        if each.said and each.role != each.said:
            raise InputError(f"{table.name}: column {each.column.shown} cannot be {_UNMET[each.said]}.")
    return Structure(blends + more, computed, owners)


def _take_the_users_word(found: Survey, goals: Mapping[str, str], roles: Mapping[str, Role]) -> None:
    for name, role in roles.items():
        if role not in ROLES:
            raise InputError(f"'{role}' is not a role.{did_you_mean(str(role), ROLES)}")
        for profile in _named(name, found):
            if profile.said not in (None, role):
                raise InputError(f"'{name}' is given two roles: {profile.said} and {role}.")
            profile.said = role
    for name, goal in goals.items():
        profile = _named(name, found)[0]
        if goal not in ("max", "min") or profile.goal not in (None, goal):
            raise InputError(f'\'{name}\' needs one goal: "max" or "min".')
        if profile.numbers is None and (profile.labels or profile.said not in (None, "result")):
            raise InputError(
                f"{found.table.name}: column {profile.column.shown} holds no numbers, so it cannot be a goal."
            )
        if profile.said in ("ignored", "label", "context", "property"):
            raise InputError(f"'{name}' cannot be both a goal and {profile.said}.")
        profile.goal, profile.said = goal, profile.said or "result"
    for profile in found.profiles:
        if profile.said in ("setting", "context") and not (profile.labels and profile.header):
            raise InputError(
                f"{found.table.name}: column {profile.column.shown} needs a header and values to be set."
            )
        if profile.said in ("result", "label", "ignored", "context"):
            profile.judge(profile.said, "you said so")


def _named(name: str, found: Survey) -> list[Profile]:
    """The column with this header, with or without its unit, or the replicates that share this name."""
    profiles = found.profiles
    columns = [each.column for each in profiles]
    if exact := [each for each in profiles if name == each.header] or [
        each for each in profiles if name == each.name
    ]:
        return exact
    column = find_column(columns, name)
    named = [column] if column else numbered_groups(columns).get(name, [])
    if not named:
        headers = [each.header for each in profiles if each.header]
        raise InputError(f"{found.table.name}: there is no one column '{name}'.{did_you_mean(name, headers)}")
    return [each for each in profiles if each.column in named]


def _join_replicates(profiles: Sequence[Profile]) -> None:
    """Replicates take the name that they share, under which the reader finds them all."""
    for first, name in bookkeeping.join_replicates(profiles).items():
        group = [first, *(each for each in profiles if each.replicate_of is first)]
        first.name = unique_name(name, {each.name for each in profiles if each is not first})
        first.header = name
        first.unit = with_shared_unit([each.column for each in group])[0].unit


def _give_places(found: Survey) -> None:
    """Counts the columns from the left or, if the results clearly stand there, from the right."""
    backwards = runs_backwards(list(filter(_is_weighed_up, found.profiles)))
    for each in found.profiles:
        each.place = len(found.table.columns) - 1 - each.column.index if backwards else each.column.index
    if backwards:
        found.table.notes.append(
            f"{found.table.name}: the results seem to come first, so the columns were judged from right to "
            "left. Check which are varied."
        )


def _believed(profiles: Sequence[Profile]) -> dict[Profile, Belief]:
    return beliefs(sorted(filter(_is_weighed_up, profiles), key=lambda each: each.place))


def _is_weighed_up(profile: Profile) -> bool:
    """Whether it has a say in where the settings end and the results begin."""
    if profile.role is None:
        return profile.distinct != 1
    return profile.role in ("part", "result") and not profile.replicate_of


def _end_of_the_settings(profiles: Sequence[Profile], believed: Mapping[Profile, Belief]) -> float:
    """The position of the first sure result after a setting, or of the last goal if that is later."""
    chosen = [each.place for each in believed if believed[each].chosen > 0.5]
    results = [each.place for each in believed if believed[each].chosen < 1 - _SURE]
    first = min((index for index in results if index > min(chosen, default=0)), default=math.inf)
    return max([first, *(each.place for each in profiles if each.goal)])


def _judge_the_rest(profiles: Sequence[Profile], believed: Mapping[Profile, Belief]) -> None:
    rest, end = (
        [each for each in profiles if each.may_be("setting")],
        _end_of_the_settings(profiles, believed),
    )
    chosen = [each for each in rest if each.said or (each in believed and believed[each].chosen > 0.5)]
    # The blanks of a step that is left out are no lack of data.
    steps = [each for each, left in find_left_out(chosen).items() if {"when", "skip_with"} & {*left.keys}]
    for profile in rest:
        chance, why, weight = believed.get(profile, (0.0, "", 0.0))
        in_place = profile.place < end
        if profile.said:
            profile.judge("setting", "you said so")
        elif profile not in believed:
            held = in_place and profile.filled >= _MOSTLY
            profile.judge("context" if held else "ignored", "it has one value only")
        elif profile not in chosen:
            profile.judge("result", why, sure=chance < 1 - _SURE)
        elif not profile.labels:
            profile.judge("ignored", "it is empty")
        elif _OF_THE_TEST.search(profile.name) and profile.filled > 0.3:
            profile.judge("context", "its name is that of a condition of the test", sure=False)
        elif not in_place and (weight < _PLAINLY_SET or profile.filled < _MOSTLY):
            # Varying a result makes a batch that nobody can make, which is the worse mistake.
            profile.judge(
                "result", f"it stands after the results, though {why.partition(', though')[0]}", sure=False
            )
        elif profile.filled < _MOSTLY and not any((profile.blank == each.blank).all() for each in steps):
            profile.judge("ignored", f"it is blank in {1 - profile.filled:.0%} of the rows", sure=False)
        else:
            profile.judge("setting", why, sure=chance > _SURE and in_place)


def _see_to_a_result(believed: Mapping[Profile, Belief]) -> None:
    """A table with no result to offer is of no use, so the likeliest column is taken for one."""
    if any(each.role == "result" and (len(each.known) or not each.labels) for each in believed):
        return
    variables = [each for each in believed if each.role in ("setting", "part")]
    doubtful = [each for each in variables if each.role == "setting" and len(each.known) and not each.said]
    if doubtful and len(variables) > 1:
        likeliest = min(doubtful, key=lambda each: believed[each].chosen)
        likeliest.judge("result", "no other column looks more like one", sure=False)
