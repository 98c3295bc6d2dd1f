"""Which column belongs to which of the spec's names."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from nextbatch.chemistry.units import SAME, SHARES, conversion, is_mass, spelled
from nextbatch.sheets.layout.replicates import numbered_groups, with_shared_unit
from nextbatch.sheets.layout.table import Column, column_of
from nextbatch.sheets.values.cells import folded
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Target

# Folded headers, the surest first.
_OWN = {
    "id": ["id"],
    "label": [
        r"label|(sample|specimen|alloy|experiment|exp|run)[.-]?(id|name|code|label|no\.?|nr\.?|number|#)",
        r"sample",
        r"specimen|experiment|run",
    ],
    "status": ["status"],
    "note": ["note", "notes|comments?|remarks?"],
}
_SD = r"(?:s\.?d\.?|st(?:d|andard)?\.?dev(?:iation)?\.?|std\.?|±|\+/?-)"
_DEVIATION = rf"(?:{_SD}|err(?:or)?\.?|uncertainty)"
_FORMULA_HEADERS = ("formula", "chemical formula", "composition", "nominal composition", "alloy")


def _joined(text: str) -> str:
    return "_".join(text.split())


def _stem(column: Column) -> Iterable[str]:
    """`Time` for `Time_min`."""
    unit = column.likely_unit
    return [folded(column.header.removesuffix(unit))] if unit and column.header.endswith(unit) else []


# Each step of the ladder: the keys under which a column is filed, and the key of a wanted name.
_LADDER: list[tuple[Callable[[Column], Iterable[str]], Callable[[str], str]]] = [
    (lambda column: column.names[:1], str.strip),
    (lambda column: column.names[1:], str.strip),
    (lambda column: map(folded, column.names[:1]), folded),
    (lambda column: map(folded, column.names[1:]), folded),
    (lambda column: map(_joined, column.others), _joined),
    (lambda column: map(folded, column.others), folded),
    (_stem, folded),
]


@dataclass
class Matches:
    columns: dict[str, Column] = field(default_factory=dict)  # By variable or target.
    formulas: dict[str, Column] = field(default_factory=dict)  # By mixture.
    masses: dict[str, dict[str, Column]] = field(default_factory=dict)  # By mixture, if given by weight only.
    replicates: dict[str, list[Column]] = field(default_factory=dict)  # By target: those after its column.
    own: dict[str, Column] = field(default_factory=dict)  # id, label, status and note.
    deviations: dict[str, list[Column]] = field(default_factory=dict)  # By target.
    ambiguous: dict[str, list[Column]] = field(default_factory=dict)
    free: list[Column] = field(default_factory=list)

    @property
    def score(self) -> float:
        """How well a header fits the spec."""
        weighed = sum(map(len, self.masses.values()))
        return (
            len(self.columns) + len(self.formulas) + len(self.ambiguous) + weighed + 0.5 * ("id" in self.own)
        )

    def strangers(self, spec: Spec) -> list[Column]:
        """The free columns, but for those that give a variable or a stock in another unit."""
        ours = {*spec.variables, *spec.stock}
        return [column for column in self.free if ours.isdisjoint(column.names)]

    def recipe_indexes(self, spec: Spec) -> set[int]:
        """The positions of the columns that say what was made."""
        variables = [column for name, column in self.columns.items() if name in spec.variables]
        variables += [column for masses in self.masses.values() for column in masses.values()]
        return {column.index for column in (*variables, *self.formulas.values())}


def told_targets(spec: Spec) -> dict[str, Target]:
    """The targets that a table may give: the measured ones, and a cost that prices only stand in for."""
    priced = "cost" in spec.targets and "cost" not in (*spec.computed, *spec.variables)
    return spec.measured | ({"cost": spec.targets["cost"]} if priced else {})


def match_columns(columns: Sequence[Column], spec: Spec) -> Matches:
    matches = Matches(free=list(columns))
    targets = told_targets(spec)
    parts = {part for mixture in spec.mixtures.values() for part in mixture.parts}

    def suits(name: str, column: Column) -> bool:
        if name in targets and column.header not in (name, spec.headers.get(name)):
            # Of "YS (mean)" and "YS (SD)", or of "mean" and "SD" under "YS", only one is the result.
            return not re.fullmatch(_SD, folded(column.unit or column.header))
        # "Fe (g)" says what to weigh out, not how much of the mixture is iron.
        return not (name in parts and is_mass(column.unit))

    names = [*spec.variables, *targets]
    stated = [(name, header) for name, header in spec.headers.items() if name in names]
    matches.columns = _claim([*stated, *((name, name) for name in names)], matches, spec.units, suits)
    _claim_replicates(columns, matches, spec)
    formulas: dict[str, Column] = {}  # By header, since the sites of a crystal share one formula.
    for name, mixture in spec.mixtures.items():
        found = [part in matches.columns for part in mixture.parts if part != mixture.balance]
        usual = [] if any(found) else [*_FORMULA_HEADERS, name]
        for header in [] if all(found) else [mixture.formula] if mixture.formula else usual:
            if name not in matches.formulas:
                formulas |= _claim([(header, header)], matches)
                matches.formulas |= {name: formulas[header]} if header in formulas else {}
        if name not in matches.formulas and mixture.parts.keys().isdisjoint(
            (*matches.columns, *matches.ambiguous)
        ):
            # They stay free, for in one of our own batches they are read against the plan.
            by_weight = Matches(free=[column for column in matches.free if is_mass(column.unit)])
            wanted = [*mixture.columns.items(), *((part, part) for part in mixture.parts)]
            matches.masses |= {name: masses} if (masses := _claim(wanted, by_weight)) else {}
    matches.own = own_columns(matches.free)
    matches.free = [column for column in matches.free if column not in matches.own.values()]
    for name in filter(matches.columns.__contains__, targets):
        found_sd = [column for column in matches.free if is_deviation(column, matches.columns[name], name)]
        # A batch's own `YS_sd` comes after any that the user has added.
        matches.deviations[name] = sorted(found_sd, key=lambda column: f"{name}_sd" in column.names)
        matches.free = [column for column in matches.free if column not in found_sd]
    return matches


def _claim_replicates(columns: Sequence[Column], matches: Matches, spec: Spec) -> None:
    results = [column.index for name, column in matches.columns.items() if name in spec.measured]
    free = {column.index for column in matches.free}
    usable = [column for column in columns if column.index in free or column.index in results]
    groups = {folded(name): group for name, group in numbered_groups(usable).items()}
    for name in spec.measured if groups else ():
        group = groups.get(folded(column_of(0, spec.headers.get(name, name)).names[-1]), [])
        own = matches.columns.get(name)
        others = [column for column in group if column != own]
        # A plain `YS` beside `YS 1` and `YS 2` is their mean, and is taken alone.
        if group and own in (None, *group) and all(column in matches.free for column in others):
            matches.columns[name], *matches.replicates[name] = with_shared_unit(group)
            matches.free = [column for column in matches.free if column not in group]
            matches.ambiguous.pop(name, None)


def own_columns(columns: Sequence[Column]) -> dict[str, Column]:
    """The columns of ids, labels, statuses and notes. Labels stand for the ids where there are none."""
    own: dict[str, Column] = {}
    for role, patterns in _OWN.items():
        named = [
            each for pattern in patterns for each in columns if re.fullmatch(pattern, folded(each.header))
        ]
        if named:
            own[role] = next((column for column in named if column.header == role), named[0])
    if "id" not in own and "label" in own:
        own["id"] = own.pop("label")
    return own


def is_deviation(column: Column, of: Column, name: str) -> bool:
    """`YS sd`, `SD of YS` or `YS (std)` anywhere, or a bare `SD` or `±` right after the column."""
    stems = "|".join(re.escape(folded(text)) for text in (name, *of.names) if text)
    pattern = rf"(?:{stems})[-,.(]?{_DEVIATION}\)?|{_SD}(?:of)?\(?(?:{stems})\)?"
    if column.index == of.index + 1:
        pattern += rf"|{_SD}"
    return any(re.fullmatch(pattern, folded(text)) for text in column.names)


def find_column(columns: Sequence[Column], header: str) -> Column | None:
    return _claim([(header, header)], Matches(free=list(columns))).get(header)


def _claim(
    wanted: Sequence[tuple[str, str]],
    matches: Matches,
    units: Mapping[str, str | None] | None = None,
    suits: Callable[[str, Column], bool] = lambda name, column: True,
) -> dict[str, Column]:
    """All names take each step together, so that `Cr` cannot take a `CR(%)` that another fits better."""
    found: dict[str, Column] = {}
    for keys_of, key_of in _LADDER:
        if not matches.free or all(name in found for name, _ in wanted):
            break
        filed = defaultdict(list)
        for column in matches.free:
            for key in set(keys_of(column)):
                filed[key].append(column)
        taken: set[int] = set()
        for name, text in wanted:
            if name in found:
                continue
            unit = units.get(name) if units else None
            fits = [
                each for each in filed.get(key_of(text), ()) if each.index not in taken and suits(name, each)
            ]
            if keys_of is _stem:
                fits = [each for each in fits if unit and conversion(each.likely_unit or "", unit)]
            if len(fits) > 1 and unit:
                fits = _in_unit(fits, unit) or fits
            if len(fits) == 1:
                found[name] = fits[0]
                matches.ambiguous.pop(name, None)
                taken.add(fits[0].index)
            elif fits:
                matches.ambiguous.setdefault(name, fits)
        matches.free = [column for column in matches.free if column.index not in taken]
    return found


def _in_unit(columns: list[Column], unit: str) -> list[Column]:
    """Of `Fe (at%)` and `Fe (wt%)`, the one in the spec's unit."""
    stated = [(column, spelled(column.unit or column.likely_unit or "")) for column in columns]
    exact = [column for column, own in stated if own == spelled(unit)]
    return exact or [
        column for column, own in stated if own and own not in SHARES and conversion(own, unit) == SAME
    ]
