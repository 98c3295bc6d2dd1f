"""The clues to whether a column was chosen or measured: in its values, beside other columns, in its name."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nextbatch.sheets.drafting.levels import LEVELLED, Clue, even_spread, signs_of_choice, variety
from nextbatch.sheets.drafting.profile import Profile, follows, groups_of, refined
from nextbatch.sheets.drafting.relations import factors_of
from nextbatch.sheets.values.cells import is_gap

CERTAIN, A_RESULT = 20.0, -2.4  # Weights.

# A name or a unit is one clue among others, and alone makes no column that is out of place sure.
_SET_NAME = re.compile(
    r"(?<![a-z])(temp|time|duration|speed|pressure|power|dose|flow|conc|load|equiv|age\b|roll|anneal|ph\b)",
    re.I,
)
_RESULT_NAME = re.compile(
    r"(?<![a-z])(strength|hardness|elongation|ductility|toughness|modulus|yield|conductivity|resist|efficien"
    r"|porosity|roughness|capacit|loss|selectivity|conversion|score|result|measured|humidity"
    r"|\w*(phase|structure)"
    r"|(ys|uts|el|hv|pce)(?![a-z]))",
    re.I,
)
_SET_UNIT = re.compile(r"°C|K|h|min|s|d|W|rpm|sccm|eq(uiv)?|mol%|[mμn]?M|[mμu]?[Ll]|m?g|.*/(min|s)")
_RESULT_UNIT = re.compile(r"[MG]Pa|HV|HR.|eV|[mμ]?S/c?m|.*(Ω|[Oo]hm).*|mAh/g|mA/cm.*")

_TRUTHS = {"y", "n", "yes", "no", "true", "false"}


def sounds_set(profile: Profile) -> bool:
    return bool(_SET_NAME.search(profile.name)) and not _RESULT_NAME.search(profile.name)


def weight_of(profile: Profile, clues: list[Clue]) -> float:
    role = profile.role or profile.said
    if role in ("result", "setting", "part"):
        return -CERTAIN if role == "result" else CERTAIN
    return float(np.clip(sum(clue.weight for clue in clues), -7, 7))


def clues_of(profiles: Sequence[Profile]) -> dict[Profile, list[Clue]]:
    goals = [each for each in profiles if each.goal and each.role == "result"]
    clues: dict[Profile, list[Clue]] = {}
    varieties: dict[Profile, float] = {}
    recipes, replicates = np.zeros(len(profiles[0].cells) if profiles else 0, int), _replicates(profiles)
    for position, profile in enumerate(profiles):
        found = [*_by_name(profile), *_by_marks(profile), *_beside_goals(profile, goals)]
        finer = refined(recipes, profile)  # The rows that agree in every column so far.
        if profile.distinct > 1 and len(profile.known):
            values = _chosen_anew(profile, finer if position > 1 else None, goals)
            varieties[profile] = variety(values, profile)
            leading = [each for each in profiles[:position] if each.role != "result"]
            found += _by_numbers(profile, values, leading, varieties, replicates)
            found += _by_repeats(profile, recipes, goals) if position > 1 else []
        else:
            found += _by_labels(profile, [each for each in clues if weight_of(each, clues[each]) < A_RESULT])
        clues[profile], recipes = found, finer
    if varieties and min(weight_of(each, clues[each]) for each in profiles) > A_RESULT:
        clues[list(varieties)[-1]].append(Clue(-3, "it is the last column of numbers"))
    for goal in goals:
        # A goal such as Jsc × Voc × FF was worked out from at least one other result.
        if factors := [each for each in factors_of(goal, list(varieties)) if varieties[each] > LEVELLED]:
            likeliest = max(factors, key=lambda each: (round(np.log2(each.distinct)), _agreement(each, goal)))
            clues[likeliest].append(Clue(-5, f"{goal.name} is worked out from it"))
    return clues


def _by_numbers(
    profile: Profile,
    values: np.ndarray,
    leading: Sequence[Profile],
    varieties: Mapping[Profile, float],
    replicates: np.ndarray | None,
) -> list[Clue]:
    signs = signs_of_choice(values, profile, varieties[profile])
    context = [] if signs else _by_contrast(profile, leading, varieties)
    context += _by_dependence(profile, leading) if varieties[profile] >= LEVELLED else []
    if replicates is not None and profile.distinct > len(np.unique(replicates)):
        repeats = len(replicates) - len(np.unique(replicates))
        if _parted(replicates, profile, ~profile.blank) > 0.7 * repeats:
            return [Clue(-6, "it differs where a recipe is repeated")]
    # Any noise looks even and independent, so that counts only where nothing speaks against it.
    against = [clue for clue in context if clue.weight < 0]
    return [*signs, *(against or [*context, *([] if signs else even_spread(values))])]


def _by_labels(profile: Profile, results: Sequence[Profile]) -> list[Clue]:
    for result in results:
        if (
            result.numbers is None
            and result.distinct < len(result.cells) / 4
            and follows(profile, result.codes)
        ):
            return [Clue(-4.5, f"{result.name} fixes it")]
    return [] if {*map(str.lower, profile.labels)} <= _TRUTHS else [Clue(2.5, "it takes a few labels")]


def _replicates(profiles: Sequence[Profile]) -> np.ndarray | None:
    """The rows of each recipe, if far more rows agree in the columns of few values than chance would have."""
    coarse = [each for each in profiles if 1 < each.distinct <= len(each.cells) / 2 and each.role != "result"]
    if len(coarse) < 2:
        return None
    rows, groups = len(coarse[0].cells), groups_of(coarse)
    repeats = rows - len(np.unique(groups))
    by_chance = rows**2 / 2 * np.prod([((np.bincount(each.codes) / rows) ** 2).sum() for each in coarse])
    return groups if repeats >= max(4, rows / 4, 5 * by_chance) else None


def _parted(groups: np.ndarray, by: Profile, rows: np.ndarray) -> int:
    """How many more groups there are among these rows, once a column has split them."""
    return len(np.unique(refined(groups, by)[rows])) - len(np.unique(groups[rows]))


def _by_name(profile: Profile) -> Iterator[Clue]:
    if _RESULT_UNIT.fullmatch(profile.unit or ""):
        yield Clue(-1.5, f"{profile.unit} is rather measured than set")
    if _RESULT_NAME.search(profile.name):
        yield Clue(-3 if profile.numbers is not None else -7, "its name is that of a result")
    elif sounds_set(profile):
        yield Clue(2.2, "its name is that of a setting")
    elif _SET_UNIT.fullmatch(profile.unit or ""):
        yield Clue(1.2, f"{profile.unit} is rather set than measured")


def _by_marks(profile: Profile) -> Iterator[Clue]:
    if profile.measured_marks:
        yield Clue(-5, "it has deviations, replicates or failures")
    if 0 < profile.filled < 0.6:
        yield Clue(-2, "it is mostly blank")
    if not profile.labels:
        yield Clue(-3, "it is empty, as a result that is still to come")


def _chosen_anew(profile: Profile, recipes: np.ndarray | None, goals: Sequence[Profile]) -> np.ndarray:
    """Its numbers, without those that are only copied along with their recipe, or with their result."""
    rows = np.flatnonzero(~profile.blank)
    if profile.distinct > 20:  # Such as one sample's value, in the row of each of its tests.
        rows = rows[np.diff(profile.codes[rows], prepend=-1) != 0]
    copies = [refined(goal.codes, profile) for goal in goals[:1] if goal.distinct > 20 and goal.filled > 0.9]
    for groups in copies if recipes is None else [recipes, *copies]:
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    return profile.values[rows]


def _by_dependence(profile: Profile, leading: Sequence[Profile]) -> list[Clue]:
    """Settings are varied apart from each other, while a result follows the settings."""
    inputs = [
        each for each in leading if each.distinct > 1 and each.filled > 0.9 and each.numbers is not None
    ]
    rows = np.flatnonzero(~profile.blank)[:: len(profile.cells) // 500 + 1]
    if not 0 < len(inputs) <= 60 or len(rows) < len(inputs) + 6 or not profile.codes[rows].std():
        return []
    ranks = np.column_stack([np.ones(len(rows)), *(each.codes[rows] for each in inputs)])
    own = profile.codes[rows]
    misses = own - ranks @ np.linalg.lstsq(ranks, own)[0]
    spare = len(rows) - len(inputs) - 1
    explained = 1 - (misses @ misses / spare) / own.var(ddof=1)
    if explained > 0.4 + 1 / spare:
        return [Clue(-2.5 if explained > 0.65 else -1.5, "it follows the columns before it")]
    return [Clue(1, "it varies apart from the columns before it")] if explained < 0.15 else []


def _by_contrast(
    profile: Profile, leading: Sequence[Profile], varieties: Mapping[Profile, float]
) -> list[Clue]:
    """Ever new values suggest a result, unless the table's first columns show that settings have them too."""
    first = [varieties[each] for each in leading if each in varieties and each.role != "part"][:2]
    known = profile.known
    if len(known) < 5 or profile.distinct < 0.15 * len(known) or (known == 0).mean() > 0.4:
        return []
    if first and max(first) < LEVELLED:
        weight = -1 if sounds_set(profile) else -1 - len(first)
        return [Clue(weight, "its values hardly recur, while those of the first columns do")]
    if any(each.role == "part" for each in leading) and len(known) >= 30:
        return [Clue(-1.5, "it has ever new values, beside a mixture")]
    return []


def _by_repeats(profile: Profile, groups: np.ndarray, goals: Sequence[Profile]) -> Iterator[Clue]:
    """From the rows that agree in every column before this one, but were measured anew."""
    rows = ~profile.blank
    if any(_parted(groups, goal, rows & ~goal.blank) > 1 for goal in goals) and not _parted(
        groups, profile, rows
    ):
        yield Clue(2, "it is the same wherever a recipe is repeated")


def _beside_goals(profile: Profile, goals: Sequence[Profile]) -> Iterator[Clue]:
    goal = next((goal for goal in goals if len(goal.known) > 2), None)
    if not goal or profile in goals:
        return
    gaps = profile.blank if profile.numbers is not None else np.array(list(map(is_gap, profile.cells)))
    void, nil = goal.blank | (goal.values == 0), gaps | (profile.values == 0)
    flags = np.unique(profile.codes[void])
    if void.sum() >= 2 and nil[void].mean() > 0.8 and nil[~void].sum() < 0.45 * (~void).sum():
        # The ingredient without which nothing happens is nil in such rows too, but it is never blank there.
        yield Clue(-5 if gaps[void].any() else -2, f"it has no value where {goal.name} has none")
    elif (
        void.sum() >= 3
        and profile.distinct == 2
        and len(flags) == 1
        and void[profile.codes == flags[0]].all()
    ):
        yield Clue(-5, f"it says whether {goal.name} could be measured")
    elif goal.filled < 0.3 and profile.filled == 1:
        yield Clue(2, f"it is filled in where {goal.name} is not")
    if _agreement(profile, goal) > 0.8 and profile.distinct > 0.5 * len(profile.known):
        yield Clue(-1.5, f"it moves with {goal.name}")


def _agreement(profile: Profile, goal: Profile) -> float:
    """The size of their rank correlation, less what chance would give."""
    rows = np.isfinite(profile.values + goal.values)
    codes = np.array([profile.codes[rows], goal.codes[rows]])
    if rows.sum() < 6 or not codes.std(axis=1).all():
        return 0.0
    return float(abs(np.corrcoef(codes)[0, 1]) - 1 / rows.sum())
