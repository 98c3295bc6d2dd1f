"""Whether a column was chosen or measured.

Each clue is a log likelihood ratio, positive for "chosen". People keep what they chose on the left and what
they measured on the right, so the columns are a hidden Markov chain of two zones, in which any one column may
be out of place. The chance that this gives each column also says how sure its role is.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nextbatch.sheets.drafting.profile import Profile, follows, refined
from nextbatch.sheets.drafting.relations import factors_of
from nextbatch.sheets.values.cells import is_gap


class Clue(NamedTuple):
    weight: float
    why: str


class Belief(NamedTuple):
    chosen: float  # The chance.
    why: str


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

_CERTAIN, _A_RESULT = 20.0, -2.4  # Weights.
_LEVELLED = 0.75
_TRUTHS = {"y", "n", "yes", "no", "true", "false"}

_ROLE_IN_ZONE = np.array([[0.97, 0.03], [0.02, 0.98]])  # (zone, role): a column is seldom out of place.
_RESULTS_BEGIN, _AT_A_GOAL, _SETTINGS_RESUME = 0.1, 0.3, 0.02  # Odds against staying in the zone.
_ONE_MORE_RESULT = 0.7  # The odds for each result that comes before the first goal.


def sounds_set(profile: Profile) -> bool:
    return bool(_SET_NAME.search(profile.name)) and not _RESULT_NAME.search(profile.name)


def clues_of(profiles: Sequence[Profile], goals: Sequence[Profile]) -> dict[Profile, list[Clue]]:
    clues: dict[Profile, list[Clue]] = {}
    levels: dict[Profile, float] = {}
    groups = np.zeros(len(profiles[0].cells) if profiles else 0, int)  # The rows that agree so far.
    for position, profile in enumerate(profiles):
        found = clues[profile] = [*_by_name(profile), *_by_marks(profile), *_beside_goals(profile, goals)]
        finer = refined(groups, profile)
        if profile.distinct > 1 and len(profile.known):
            values = _chosen_anew(profile, finer if position > 1 else None, goals)
            leading = [each for each in profiles[:position] if each.role != "result"]
            levels[profile] = _levels(values, profile)
            signs = _by_values(values, profile, levels[profile])
            context = [] if signs else _by_contrast(profile, leading, levels)
            context += _by_dependence(profile, leading) if levels[profile] >= _LEVELLED else []
            # Any noise looks even and independent, so that counts only where nothing speaks against it.
            against = [clue for clue in context if clue.weight < 0]
            found += [*signs, *(against or [*context, *([] if signs else _by_spread(values))])]
            found += _by_replicates(profile, groups, goals) if position > 1 else []
        elif profile.labels and not {*map(str.lower, profile.labels)} <= _TRUTHS:
            found.append(Clue(2.5, "it takes a few labels"))
            observed = (
                each
                for each in profiles[:position]
                if each.numbers is None and _weight(each, clues[each]) < _A_RESULT
            )
            found += [
                Clue(-7, f"{each.name} fixes it")
                for each in observed
                if each.distinct < len(groups) / 4 and follows(profile, each.codes)
            ]
        groups = finer
    if levels and min(_weight(each, clues[each]) for each in profiles) > _A_RESULT:
        clues[list(levels)[-1]].append(Clue(-3, "it is the last column of numbers"))
    for goal in goals:
        # A goal such as Jsc × Voc × FF was worked out from at least one other result.
        if factors := [each for each in factors_of(goal, list(levels)) if levels[each] > _LEVELLED]:
            likeliest = max(factors, key=lambda each: (round(np.log2(each.distinct)), _agreement(each, goal)))
            clues[likeliest].append(Clue(-5, f"{goal.name} is worked out from it"))
    return clues


def beliefs(clues: dict[Profile, list[Clue]]) -> dict[Profile, Belief]:
    """For each column, in the table's order. One that has a role, or was given one, counts as certain."""
    profiles = list(clues)
    weights = np.array([_weight(profile, clues[profile]) for profile in profiles])
    likelihood = np.exp(np.column_stack([weights, -weights]) / 2)  # (columns, chosen or measured)
    role_in_zone = np.tile(_ROLE_IN_ZONE, (len(profiles), 1, 1))
    role_in_zone[:1, 0] = 0.85, 0.15  # Some put the main result first.
    role_in_zone[1:][weights[1:] == -_CERTAIN, 0] = 0.997, 0.003  # A known result rather ends the settings.
    fit = np.einsum("czr,cr->cz", role_in_zone, likelihood)
    goals = [position for position, each in enumerate(profiles) if each.goal and each.role == "result"]
    numeric = [
        position for position, each in enumerate(profiles) if each.numbers is not None or not each.labels
    ]
    first_goal = min(goals, default=max(numeric, default=0))  # Or else the last number, the likeliest goal.
    steps = [
        np.array(
            [
                [1, _AT_A_GOAL if position == first_goal else _RESULTS_BEGIN],
                [_SETTINGS_RESUME, _ONE_MORE_RESULT if position <= first_goal else 1],
            ]
        )
        for position in range(len(profiles))
    ]

    before, after = np.empty_like(fit), np.empty_like(fit)
    for position in range(len(profiles)):
        zone = (
            (before[position - 1] * fit[position - 1]) @ steps[position]
            if position
            else np.array([0.97, 0.03])
        )
        before[position] = zone / zone.sum()
    # With no result known, the table is taken to end in one. If one leads it, it may well not.
    known = np.flatnonzero(weights[:-1] < _A_RESULT)
    end = np.array([0.002 if not len(known) else 0.5 if known[0] == 0 else 0.1, 1])
    for position in reversed(range(len(profiles))):
        zone = (
            end
            if position == len(profiles) - 1
            else steps[position + 1] @ (after[position + 1] * fit[position + 1])
        )
        after[position] = zone / zone.sum()
    odds = np.einsum("cz,czr->cr", before * after, role_in_zone) * likelihood
    chances = odds[:, 0] / odds.sum(axis=1)
    return {
        profile: Belief(float(chance), _why(clues[profile], bool(chance > 0.5)))
        for profile, chance in zip(profiles, chances, strict=True)
    }


def _weight(profile: Profile, clues: list[Clue]) -> float:
    role = profile.role or profile.said
    if role in ("result", "setting", "part"):
        return -_CERTAIN if role == "result" else _CERTAIN
    return float(np.clip(sum(clue.weight for clue in clues), -7, 7))


def _why(clues: list[Clue], chosen: bool) -> str:
    """The strongest clue for the verdict, and any strong one against it."""
    ranked = sorted(clues, key=lambda clue: clue.weight, reverse=chosen)
    sign = 1 if chosen else -1
    place = "it stands among the settings" if chosen else "it stands among the results"
    why = ranked[0].why if ranked and sign * ranked[0].weight >= 1 else place
    return f"{why}, though {ranked[-1].why}" if ranked and sign * ranked[-1].weight <= -1.5 else why


def _by_name(profile: Profile) -> Iterator[Clue]:
    if _RESULT_UNIT.fullmatch(profile.unit or ""):
        yield Clue(-1.5, f"{profile.unit} is rather measured than set")
    if _RESULT_NAME.search(profile.name):
        yield Clue(-2.5 if profile.numbers is not None else -7, "its name is that of a result")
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


def _levels(values: np.ndarray, profile: Profile) -> float:
    """How many distinct values there are, over how many measurements of as many digits would give."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > 5:  # Results pile up at an end too, such as a yield of 0.
        kept = slice(1, None) if counts[0] >= counts[-1] else slice(-1)
        distinct, counts = distinct[kept], counts[kept]
    digit = 10.0 ** -np.ceil(np.median(profile.decimals[~profile.blank & (profile.values != 0)]))
    # The density near each value, in rows for each number that can be written.
    positions, rows = np.arange(len(distinct)), np.append(0, counts.cumsum())
    first, last = np.maximum(positions - 3, 0), np.minimum(positions + 3, len(distinct) - 1)
    density = (rows[last + 1] - rows[first]) / ((distinct[last] - distinct[first]) / digit + 1)
    expected = (counts * -np.expm1(-density) / density).sum()
    return min(1.0, (len(distinct) + 1) / (expected + 0.5))


def _by_values(known: np.ndarray, profile: Profile, levels: float) -> list[Clue]:
    """The signs that somebody chose these numbers."""
    values, counts = np.unique(known, return_counts=True)
    digits, present = np.rint(values / profile.resolution), known[known != 0]
    coarse = np.abs(digits).max() < 1e9 and (profile.resolution == 1 or len(values) <= 12)
    on_fives = coarse and len(values) > 2 and (digits % 5 == 0).mean() > 0.85
    clues = [Clue(min(3, 0.6 * len(values)), "its values are round")] if on_fives else []
    ends = profile.decimals[np.isin(profile.values, values[[0, -1]])].max()
    piled_up = min(counts[0], counts[-1]) > 1 and counts[0] + counts[-1] > max(
        4 * counts.mean(), len(known) / 25
    )
    if levels < _LEVELLED:
        return [*clues, Clue(4 if levels < 0.5 else 2.5, f"the same {len(values):,} values recur")]
    if np.ptp(digits) <= 12 and profile.resolution >= 0.1 and len(values) < 0.8 * len(profile.known):
        # Coarse measurements thin out towards their ends.
        flat = profile.resolution == 1 or min(counts[0], counts[-1]) > max(1, counts.mean() / 2)
        return [*clues, Clue(2 if flat else 0.5, f"it takes only {len(values)} values")]
    if clues or len(known) < 5:
        return clues
    if (
        len(present) > 2
        and (profile.known == 0).mean() > 0.4
        and np.quantile(present, 0.1) > 0.15 * present.max()
    ):
        return [Clue(3, "it is either nil or ample, as an ingredient is")]
    if piled_up or (
        10.0**-ends >= 100 * profile.resolution and (profile.decimals <= ends).sum() < len(known) / 3
    ):
        return [Clue(3, "it stops at both ends, as at bounds")]
    if counts.max() >= max(3, len(known) / 8, 2.5 * np.sort(counts)[-2:][0]) and values[
        counts.argmax()
    ] not in (0, 100):
        return [Clue(2.5, f"it is often {values[counts.argmax()]:g}, as a usual setting is")]
    return []


def _by_spread(known: np.ndarray) -> list[Clue]:
    """How much likelier the values are under a uniform distribution than under a normal one."""
    if len(known) < 6 or not np.ptp(known):
        return []
    width = np.ptp(known) * (len(known) + 1) / (len(known) - 1)
    # Any few values look somewhat even, which the last term allows for.
    evenness = len(known) * np.log(known.std() * np.sqrt(2 * np.pi * np.e) / width) - 1
    return [Clue(min(2, evenness), "its values are evenly spread")] if evenness > 0.5 else []


def _by_dependence(profile: Profile, leading: Sequence[Profile]) -> list[Clue]:
    """Settings are varied apart from each other, while a result follows the settings."""
    inputs = [
        each for each in leading if each.distinct > 1 and each.filled > 0.9 and each.numbers is not None
    ]
    rows = np.flatnonzero(~profile.blank)[:: len(profile.cells) // 500 + 1]
    if not inputs or len(rows) < len(inputs) + 6 or not profile.codes[rows].std():
        return []
    ranks, own = (
        np.column_stack([np.ones(len(rows)), *(each.codes[rows] for each in inputs)]),
        profile.codes[rows],
    )
    misses = own - ranks @ np.linalg.lstsq(ranks, own)[0]
    spare = len(rows) - len(inputs) - 1
    explained = 1 - (misses @ misses / spare) / own.var(ddof=1)
    if explained > 0.4 + 1 / spare:
        return [Clue(-2.5 if explained > 0.65 else -1.5, "it follows the columns to its left")]
    return [Clue(1, "it varies apart from the columns to its left")] if explained < 0.15 else []


def _by_contrast(profile: Profile, leading: Sequence[Profile], levels: Mapping[Profile, float]) -> list[Clue]:
    """Ever new values suggest a result, unless the table's first columns show that settings have them too."""
    first = [levels[each] for each in leading if each in levels and each.role != "part"][:2]
    if (
        len(profile.known) < 5
        or profile.distinct < 0.15 * len(profile.known)
        or (profile.values == 0).mean() > 0.4
    ):
        return []
    if first and max(first) < _LEVELLED:
        return [
            Clue(
                -1 if sounds_set(profile) else -1 - len(first),
                "its values hardly recur, while those of the first columns do",
            )
        ]
    if any(each.role == "part" for each in leading) and len(profile.known) >= 30:
        return [Clue(-1.5, "it has ever new values, beside a mixture")]
    return []


def _by_replicates(profile: Profile, groups: np.ndarray, goals: Sequence[Profile]) -> list[Clue]:
    """From the rows that agree in every column to the left of this one, but were measured anew."""

    def parted(by: Profile, rows: np.ndarray) -> int:
        return len(np.unique(refined(groups, by)[rows])) - len(np.unique(groups[rows]))

    rows = ~profile.blank
    repeats = max((parted(goal, rows & ~goal.blank) for goal in goals), default=0)
    return (
        [Clue(2, "it is the same wherever a recipe is repeated")]
        if repeats > 1 and not parted(profile, rows)
        else []
    )


def _beside_goals(profile: Profile, goals: Sequence[Profile]) -> Iterator[Clue]:
    goal = next((goal for goal in goals if len(goal.known) > 2), None)
    if not goal or profile in goals:
        return
    untested = goal.blank
    gaps = (
        profile.blank if profile.numbers is not None else np.array([is_gap(cell) for cell in profile.cells])
    )
    if untested.sum() >= 2 and gaps[untested].mean() > 0.8 > 2 * gaps[~untested].mean():
        yield Clue(-5, f"it is blank where {goal.name} is")
    elif untested.mean() > 0.7 and not profile.blank.any():
        yield Clue(2, f"it is filled in where {goal.name} is not")
    void = untested | (goal.values == 0)
    flags = np.unique(profile.codes[void])
    if (
        void.sum() >= 3
        and profile.distinct == 2
        and len(flags) == 1
        and void[profile.codes == flags[0]].all()
    ):
        yield Clue(-5, f"it says whether {goal.name} could be measured")
    if _agreement(profile, goal) > 0.8 and profile.distinct > 0.5 * len(profile.known):
        yield Clue(-1.5, f"it moves with {goal.name}")


def _agreement(profile: Profile, goal: Profile) -> float:
    """The size of their rank correlation, less what chance would give."""
    rows = np.isfinite(profile.values + goal.values)
    codes = np.array([profile.codes[rows], goal.codes[rows]])
    if rows.sum() < 6 or not codes.std(axis=1).all():
        return 0.0
    return float(abs(np.corrcoef(codes)[0, 1]) - 1 / rows.sum())
