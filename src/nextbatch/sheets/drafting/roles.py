"""Gives every column of a table its role, with a reason, and says whether that is sure."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.drafting import bookkeeping, evidence, mixtures, relations
from nextbatch.sheets.drafting.formulas import formula_mixtures
from nextbatch.sheets.drafting.profile import ROLES, Profile, Role
from nextbatch.sheets.drafting.properties import find_properties
from nextbatch.sheets.drafting.steps import find_left_out
from nextbatch.sheets.drafting.survey import Survey, unique_name
from nextbatch.sheets.layout.matching import find_column
from nextbatch.sheets.layout.replicates import numbered_groups, with_shared_unit

_SURE = 0.9
_MOSTLY = 0.7
_MOST_RELATED = 60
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

    # Results may total 100 too, as selectivities do, so a mixture must start among the settings.
    believed = _believed(profiles)
    last_set = max((each.column.index for each in believed if believed[each].chosen > 0.3), default=0)
    goals_at = [each.column.index for each in profiles if each.goal and each.column.index > last_set]
    amounts = [each for each in profiles if each.column.index < min(goals_at, default=math.inf)]
    more = mixtures.total_mixtures(amounts, last_set, table)
    more += mixtures.weighed_mixture([each for each in amounts if each.column.index <= last_set or each.said])
    more += mixtures.stated_mixture(profiles, table)
    mixtures.judge_totals(profiles)

    believed = _believed(profiles)
    owners = find_properties(believed)
    _judge_the_rest(profiles, believed)
    computed = _find_computed(profiles)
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


def _believed(profiles: Sequence[Profile]) -> dict[Profile, evidence.Belief]:
    weighed = [each for each in profiles if _is_weighed_up(each)]
    return evidence.beliefs(evidence.clues_of(weighed, [each for each in weighed if each.goal and each.role]))


def _is_weighed_up(profile: Profile) -> bool:
    """Whether it has a say in where the settings end and the results begin."""
    if profile.role is None:
        return profile.distinct != 1 or profile.filled < _MOSTLY
    return profile.role in ("part", "result") and not profile.replicate_of


def _find_computed(profiles: Sequence[Profile]) -> dict[Profile, relations.Relation]:
    """Of columns that are tied, the one written to the most digits is least likely to have been chosen."""
    numeric = [each for each in profiles if each.numbers is not None and each.distinct > 1]
    set_ones = [each for each in numeric if each.role in ("setting", "part", "context")]
    results = [each for each in numeric if each.role == "result" and not each.replicate_of]
    doubtful = [each for each in numeric if each.may_follow]
    doubtful.sort(
        key=lambda each: (each.said is None, -each.known.std() / each.resolution, -each.column.index)
    )
    computed: dict[Profile, relations.Relation] = {}

    def depends(column: Profile, on: Profile) -> bool:
        return column is on or (
            column in computed and any(depends(each, on) for each in computed[column].inputs)
        )

    for form in ("sum", "product", "share"):
        for column in doubtful[: _MOST_RELATED if form != "share" or len(set_ones) <= 20 else 0]:
            if column in computed:
                continue
            others = [
                each
                for each in set_ones
                if not depends(each, column) and (form == "product" or each not in computed)
            ]
            if form == "sum":
                subject, relation = relations.sum_of(column, others) or (column, None)
            else:
                subject, relation = (
                    column,
                    relations.relation_of(column, others, share_of_sum=form == "share"),
                )
            # A result that happens to be exact, as a simulation's is, stays a result.
            if relation and (column not in results or (relation.plain and len({*results} - {*computed}) > 1)):
                subject.judge("computed", f"it is {relation.expression}")
                computed[subject] = relation
    return computed


def _judge_the_rest(profiles: Sequence[Profile], believed: Mapping[Profile, evidence.Belief]) -> None:
    rest = [each for each in profiles if each.may_be("setting")]
    chosen = [each for each in rest if each.said or (each in believed and believed[each].chosen > 0.5)]
    explained = [
        each for each, left_out in find_left_out(chosen).items() if {"when", "skip_with"} & {*left_out.keys}
    ]
    steps = {
        *explained,
        *(each for each in chosen if any((each.blank == other.blank).all() for other in explained)),
    }
    first_set = min(
        (each.column.index for each in profiles if each in chosen or each.role == "part"), default=0
    )
    # Where the results begin. A result that leads the table says nothing of the columns after it.
    results = [
        each
        for each in believed
        if each.role == "result" or (not each.role and believed[each].chosen < 1 - _SURE)
    ]
    first_result = min(
        (each.column.index for each in results if each.column.index > first_set), default=math.inf
    )
    end = max([first_result, *(each.column.index for each in profiles if each.goal)])
    for profile in rest:
        chance, why = believed.get(profile, (0.0, ""))
        if profile.said:
            profile.judge("setting", "you said so")
        elif profile not in believed:
            role: Role = "context" if profile.column.index < end else "ignored"
            profile.judge(role, "it is the same in every row")
        elif profile not in chosen:
            profile.judge("result", why, sure=chance < 1 - _SURE)
        elif not profile.labels:
            profile.judge("ignored", "it is empty")
        elif profile.column.index > end and profile.filled < _MOSTLY:
            profile.judge("result", "it stands among the results, and is often blank", sure=False)
        elif _OF_THE_TEST.search(profile.name) and profile.filled > 0.3:
            profile.judge("context", "its name is that of a condition of the test", sure=False)
        elif profile.filled < _MOSTLY and profile not in steps:
            profile.judge("ignored", f"it is blank in {1 - profile.filled:.0%} of the rows", sure=False)
        else:
            profile.judge("setting", why, sure=chance > _SURE and profile.column.index < end)
