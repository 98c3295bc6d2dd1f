"""Columns that are neither set nor measured: names, counters, notes and deviations. Also replicates."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from nextbatch.sheets.drafting.clues import sounds_set
from nextbatch.sheets.drafting.profile import Profile, groups_of
from nextbatch.sheets.layout.gaps import OUR_COLUMNS
from nextbatch.sheets.layout.matching import is_deviation, own_columns
from nextbatch.sheets.layout.replicates import numbered_groups

# Whole names only: `Carbon source` and `NO3` are settings.
_RECORDS = "rep|replicate|repeat|ref|references?|authors?|operator"
_RECORDS += "|batch|round|iteration|trial|block|plate|vial|entry|exp|tag|no"
_KEEPS_RECORDS = re.compile(
    rf"({_RECORDS})[\W\d_]*|(.*[ _])?(id|index|number|no\.|nr\.?|#|order|date|year|doi|url|title|notes?)"
    r"|(.*[ _])?(comments?|remarks?)"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d\d?[./]\d\d?[./]\d{2,4}.*|\d\d?:\d\d(:\d\d)?")
_STAGE = re.compile(r"(?i)((train|optimi[sz]|initial|rand|valid|screen)[a-z]*|lhs|sobol|doe|bo|test)[\W\d_]*")
_MOST_CHOICES = 200


def judge_bookkeeping(profiles: Sequence[Profile]) -> None:
    own = own_columns([profile.column for profile in profiles]).values()
    headers = Counter(profile.header for profile in profiles)
    for position, profile in enumerate(profiles):
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", profile.column.names[-1].rpartition(": ")[2])
        named = profile.column in own or bool(_KEEPS_RECORDS.fullmatch(name.lower()) and not profile.unit)
        named &= not re.fullmatch(r"NO\d*", name)  # A gas or an ion.
        if not profile.may_be():
            continue
        if OUR_COLUMNS.fullmatch(name) and not name.endswith("_sd"):
            profile.judge("ignored", "nextbatch writes such a column itself")
        elif of := _deviation_of(profile, profiles):
            of.measured_marks = True
            profile.judge("result", f"it is the standard deviation of {of.name}")
            profile.replicate_of = of
        elif _counts_rows(profile, position) and not (profile.unit or sounds_set(profile)):
            profile.judge(
                "label", "it numbers the rows", sure=named or position == 0 or profile.distinct >= 8
            )
        elif not profile.header:
            profile.judge("ignored", "it has no header", sure=position == 0 or profile.numbers is None)
        elif named and (profile.column in own or not _is_choice(profile, name)):
            profile.judge("label", "its name says that it keeps records")
        elif headers[profile.header] > 1:
            profile.judge("ignored", "another column has the same header: rename one", sure=False)
        elif profile.numbers is None and profile.labels:
            _judge_text(profile, position)
        elif _is_read_back(profile):
            profile.judge("ignored", "it hardly varies, as a fixed amount does that is read back", sure=False)
        elif _counts_rounds(profile, profiles):
            profile.judge("label", "it counts up down the table, as the number of a batch does", sure=False)


def _deviation_of(profile: Profile, profiles: Sequence[Profile]) -> Profile | None:
    if not re.search(r"(?i)s\.?d|st|dev|err|unc|±|\+/?-", profile.header):
        return None
    others = (other for other in profiles if other is not profile and other.numbers is not None)
    return next((other for other in others if is_deviation(profile.column, other.column, other.name)), None)


def _counts_rows(profile: Profile, position: int) -> bool:
    """Whether each row has a whole number of its own, and these leave few gaps."""
    values = profile.known
    if len(values) < 5 or profile.distinct < len(values) or (values % 1).any():
        return False
    span = np.ptp(values) + 1
    return bool(
        span == len(values) or (position == 0 and span <= 2 * len(values) and (np.diff(values) > 0).all())
    )


def _is_choice(profile: Profile, name: str) -> bool:
    """Under a name such as `Ligand ID`, a few values that recur in no order are what was chosen."""
    steps = np.diff(profile.codes)
    in_order = 0 < np.count_nonzero(steps) < profile.distinct or (
        len(profile.known) and (steps == 1).mean() > 0.8
    )
    of_a_thing = re.fullmatch(r"(?i).*?(\w+)[ _](id|no\.|nr\.?|number|#|order|index)", name)
    is_thing = of_a_thing and not re.fullmatch(rf"(?i){_RECORDS}|sample|run", of_a_thing[1])
    return bool(is_thing and profile.distinct <= len(profile.cells) / 3 and not in_order)


def _is_read_back(profile: Profile) -> bool:
    """Whether a few values of many digits lie within 2 % of each other. A result has ever new ones."""
    if not 2 < profile.distinct < 0.6 * len(profile.known):
        return False
    size = abs(profile.known.mean())
    return bool(np.ptp(profile.known) < 0.02 * size and profile.resolution < 1e-5 * size)


def _counts_rounds(profile: Profile, profiles: Sequence[Profile]) -> bool:
    """0, 0, 1, 1, 2. So runs the first factor of a sorted design too, but there the others start over."""
    values = profile.known
    if (
        not 3 <= profile.distinct <= len(values) / 1.5
        or profile.unit
        or sounds_set(profile)
        or values[0] not in (0, 1)
    ):
        return False
    if not np.isin(np.diff(values), (0, 1)).all():
        return False
    others = [each for each in profiles if each is not profile and 1 < each.distinct <= len(values) / 2]
    crossed = bool(others) and groups_of(others).max() < len(values) / 2
    return not crossed


def _judge_text(profile: Profile, position: int) -> None:
    labels, filled = profile.labels, int((~profile.blank).sum())
    numbered = len({re.sub(r"\d+", "#", label) for label in labels}) <= max(1, len(labels) / 10)
    if all(map(_DATE.fullmatch, labels)):
        profile.judge("label", "it holds dates")
    elif all(map(_STAGE.fullmatch, labels)):
        profile.judge("label", "it says how each experiment was picked")
    elif all(re.match(r"[\[{(].*[,:] ", label) for label in labels):
        profile.judge("label", "it holds lists, as a program logs them")
    elif len(labels) == filled > 1 and (numbered or filled >= 6 or position == 0):
        # A list of substances, each tried once, looks just the same.
        profile.judge("label", "each row has a name of its own", sure=numbered or position > 0 or filled > 50)
    elif len(labels) > _MOST_CHOICES or len(labels) > max(12, 0.75 * filled):
        profile.judge("label", "few rows share a name", sure=numbered or len(labels) > 0.75 * filled)


def join_replicates(profiles: Sequence[Profile]) -> dict[Profile, str]:
    """Marks columns such as Rep1, Rep2 as one result. Returns the first of each, with the name they share."""
    by_column = {profile.column: profile for profile in profiles}
    shared = {}
    for name, columns in numbered_groups(list(by_column)).items():
        group = [by_column[column] for column in columns]
        if any(each.said not in (None, "result") for each in group) or not _agree(group):
            continue
        mean = next((each for each in profiles if name in each.column.names and each not in group), None)
        first = mean or group[0]
        first.measured_marks = True
        if not mean:
            shared[first] = name
        for each in group:
            each.judge("result", f"it is one of {len(group)} replicates of {name}")
            if each is not first:
                each.replicate_of, first.goal = first, first.goal or each.goal
                each.goal = None
    return shared


def _agree(group: Sequence[Profile]) -> bool:
    """Whether columns differ far less within a row than between rows, and none runs above another."""
    if not any(len(each.known) for each in group):
        return False
    values = np.column_stack([each.values for each in group if len(each.known)])
    values = values[np.isfinite(values).all(axis=1)]
    if not len(values) or any(each.numbers is None and each.labels for each in group):
        return False
    gaps = values - values.mean(axis=1, keepdims=True)
    within, between = gaps.std(), values.mean(axis=1).std()
    scatter = (gaps - gaps.mean(axis=0)).std()
    level = np.abs(gaps.mean(axis=0)).max() <= max(
        4 * scatter / np.sqrt(len(values)), 0.02 * abs(values.mean())
    )
    # Independent settings are unrelated within a row, and mostly take a few round values.
    varied = min(each.distinct for each in group if len(each.known)) > min(len(values) / 2, 10)
    close = within < (0.6 if len(values) >= 10 else 0.35) * between or within < 0.05 * abs(values.mean())
    return bool(within > 0 and level and varied and close)
