"""The sections of a spec, each checked by itself."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AllowInfNan,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    field_validator,
    model_validator,
)

from nextbatch.chemistry.units import spelled
from nextbatch.errors import did_you_mean
from nextbatch.limits import MAX_NUMBER


class Inconsistent(ValueError):
    """A fault in a section, and the keys within it that lead to the line at fault."""

    def __init__(self, cause: str, *keys: str) -> None:
        super().__init__(cause)
        self.keys = keys


def repeated(items: Iterable[Any]) -> Any:
    return next((item for item, count in Counter(items).items() if count > 1), None)


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{str(value).lower()} is not a number.")
    return value


def _not_huge(number: float) -> float:
    if abs(number) > MAX_NUMBER:
        raise ValueError(f"{number:g} is beyond the limit of {MAX_NUMBER:g}.")
    return number


Number = Annotated[float, BeforeValidator(_not_boolean), AfterValidator(_not_huge)]
Boldness = Literal["cautious", "balanced", "bold"]
Count = Annotated[int, BeforeValidator(_not_boolean)]
Amount = Annotated[Number, Field(ge=0)]
# JSON has no infinity, so there it is the text "inf".
Unbounded = Annotated[
    float,
    AllowInfNan(),
    BeforeValidator(_not_boolean),
    PlainSerializer(lambda end: end if math.isfinite(end) else str(end), when_used="json"),
]


def _not_a_path(table: Any) -> Any:
    if isinstance(table, str):
        raise ValueError(
            f"the table '{table[:80]}' cannot be read from here. Upload it with the spec, or write its "
            "values under [properties]."
        )
    return table


# Of each part or label. True and false are 1 and 0.
Properties = Annotated[
    dict[str, dict[str, Annotated[float, AfterValidator(_not_huge)] | str]], BeforeValidator(_not_a_path)
]


def _check_order(bounds: tuple[float, float], *keys: str) -> None:
    if bounds[0] > bounds[1]:
        raise Inconsistent(f"the lower bound, {bounds[0]:g}, is above the upper, {bounds[1]:g}.", *keys)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if key not in cls.model_fields:
                top = key in Sections.model_fields
                hint = (
                    " It belongs at the top, before any [section]."
                    if top
                    else did_you_mean(str(key), cls.model_fields)
                )
                raise Inconsistent(f"unknown key '{key}'.{hint}", str(key))
        return data


class Mixture(Section):
    parts: dict[str, tuple[Amount, Amount]] = Field(min_length=1)
    unit: Literal["at%", "wt%", "mol%", "vol%", "%", "fraction"] = "%"
    step: Number | None = Field(default=None, gt=0)
    min_present: Count = Field(default=0, ge=0)
    max_present: Count | None = Field(default=None, ge=1)
    min_if_present: Amount | dict[str, Amount] = 0.0
    balance: str | None = None
    properties: Properties = {}
    sites: Number | None = Field(
        default=None, gt=0
    )  # How many of it one formula unit holds: 3 for X in ABX3.
    # How tables give it: the header of each part where that is not its name, or of one column of formulas.
    columns: dict[str, str] = {}
    formula: str | None = None
    off_total: Literal["refuse", "skip", "rescale", "keep"] = "refuse"

    @field_validator("unit", mode="before")
    @classmethod
    def _any_spelling(cls, unit: Any) -> Any:
        return spelled(unit) if isinstance(unit, str) else unit

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.parts) < 2 and not self.sites:
            raise Inconsistent("give at least two parts: { A = [0, 60], B = [40, 100] }.", "parts")
        if self.sites and self.unit in ("wt%", "vol%"):
            raise Inconsistent(f"the parts of a site are counted in moles, not in {self.unit}.", "sites")
        for part, bounds in self.parts.items():
            _check_order(bounds, "parts", part)
            if bounds[1] > self.total:
                raise Inconsistent(
                    f"{bounds[1]:g} is more than the whole, {self.total:g}, in unit '{self.unit}'.",
                    "parts",
                    part,
                )
            if self.least_if_present(part) > bounds[1] > 0:
                cause = (
                    f"{part} could never be present: it must then be at least "
                    f"{self.least_if_present(part):g}, and its upper bound is only {bounds[1]:g}."
                )
                raise Inconsistent(cause, "min_if_present")
            if (
                self.step
                and math.ceil(min(bounds[0] / self.step, 1e15) - 1e-6) > bounds[1] / self.step + 1e-6
            ):
                cause = f"no multiple of the step, {self.step:g}, lies within these bounds. Use a finer one."
                raise Inconsistent(cause, "parts", part)
        named: dict[str, Iterable[str]] = {
            "balance": [] if self.balance is None else [self.balance],
            "min_if_present": self.min_if_present if isinstance(self.min_if_present, dict) else [],
            "columns": self.columns,
        }
        for key, parts in named.items():
            for part in parts:
                if part not in self.parts:
                    raise Inconsistent(
                        f"'{part}' is not one of the parts.{did_you_mean(part, self.parts)}", key
                    )
        most = min(self.max_present or len(self.parts), len(self.parts))
        if self.min_present > most:
            what = "max_present" if most == self.max_present else "the number of parts"
            raise Inconsistent(f"{self.min_present} is more than {what}, {most}.", "min_present")
        return self

    @property
    def total(self) -> float:
        return 1.0 if self.unit == "fraction" else 100.0

    @property
    def grid_step(self) -> float:
        return self.step or self.total / 1000

    def least_if_present(self, part: str) -> float:
        least = self.min_if_present
        return least.get(part, 0.0) if isinstance(least, dict) else least


class Setting(Section):
    """Exactly one of `range`, `values`, `choices` and `fixed` is given."""

    range: tuple[Number, Number] | None = None
    values: list[Number] | None = Field(default=None, min_length=1)
    choices: list[str] | None = Field(default=None, min_length=1)
    fixed: Number | str | None = None
    step: Number | None = Field(default=None, gt=0)
    log: bool | None = None
    skip: Number | None = None
    skip_with: str | None = None
    when: str | None = None
    properties: Properties = {}
    unit: str | None = None
    column: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kinds = [kind for kind in ("range", "values", "choices", "fixed") if getattr(self, kind) is not None]
        if len(kinds) != 1:
            given = f", not {' and '.join(kinds)}" if kinds else ""
            raise Inconsistent(f"give exactly one of range, values, choices and fixed{given}.")
        allowed = {"step": self.range, "log": self.range or self.values, "skip": self.range or self.values}
        for key, fits in allowed.items():
            if not fits and getattr(self, key) is not None and getattr(self, key) is not False:
                raise Inconsistent(f"{key} has no meaning beside {kinds[0]}.", key)
        if self.range:
            _check_order(self.range, "range")
            if self.step and 0 < self.range[1] - self.range[0] < self.step * (1 - 1e-9):
                raise Inconsistent(f"a step of {self.step:g} is wider than the range.", "step")
        if self.log and min(self.range or self.values or ()) <= 0:
            raise Inconsistent(
                "a logarithmic scale needs values above 0. For none at all, add skip = 0.", "log"
            )
        if (twice := repeated(self.values or self.choices or ())) is not None:
            raise Inconsistent(f"{twice!r} is listed twice.", kinds[0])
        if any(not label or label != label.strip() for label in self.labels or ()):
            raise Inconsistent("a label cannot be empty, nor start or end with a space.", kinds[0])
        if self.skip_with is not None and self.skip is None:
            raise Inconsistent(
                "skip_with needs a skip: the value that means left out, such as skip = 0.", "skip_with"
            )
        if self.skip_with is not None and self.when is not None:
            raise Inconsistent("give skip_with or when, not both.", "when")
        if self.when is not None and {*(self.range or self.values or ())} == {self.skip}:
            raise Inconsistent("when needs a value to propose, other than the skip.", "when")
        if self.properties and not self.labels:
            raise Inconsistent("properties belong to labels, and this setting is a number.", "properties")
        return self

    @property
    def labels(self) -> list[str] | None:
        """The labels that may be proposed, or None where the setting is a number."""
        return [self.fixed] if isinstance(self.fixed, str) else self.choices


class Target(Section):
    goal: Literal["max", "min"] | Number | None = None
    at_least: Number | None = None
    at_most: Number | None = None
    weight: Number | None = Field(default=None, gt=0)
    scale: Number | None = Field(default=None, gt=0)
    possible: tuple[Unbounded, Unbounded] | None = None
    log: bool | None = None
    prior: str | None = None  # A computed quantity that is a rough model of it.
    effort: Number | None = Field(default=None, gt=0)  # Of one test, in any one unit.
    test: str | None = None  # The target whose test also gives this one.
    measured: bool = False  # Makes a result of `cost`, where prices would let it be computed.
    unit: str | None = None
    column: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.at_least is not None and self.at_most is not None:
            _check_order((self.at_least, self.at_most), "at_least")
        if self.goal is None and self.weight:
            raise Inconsistent("a weight needs a goal.", "weight")
        low, high = self.possible or (-math.inf, math.inf)
        if not low < high:
            raise Inconsistent(
                "give the lowest and then the highest, such as [0, 100] or [0, inf].", "possible"
            )
        aim = self.goal if isinstance(self.goal, float) else None
        for key, wanted in {"goal": aim, "at_least": self.at_least, "at_most": self.at_most}.items():
            if wanted is None:
                continue
            if (wanted > high and key != "at_most") or (wanted < low and key != "at_least"):
                raise Inconsistent(f"{wanted:g} is not possible: that is {low:g} to {high:g}.", key)
            if self.log and wanted <= 0 and key != "at_least":
                raise Inconsistent(f"{wanted:g} cannot be reached on a logarithmic scale.", key)
        if self.log and high <= 0:
            raise Inconsistent("a logarithmic scale needs results above 0.", "log")
        return self


class Sections(Section):
    seed: Count | None = Field(default=None, ge=0, lt=2**63)
    strategy: str = "auto"
    budget: Count | Number | None = Field(default=None, gt=0)  # In experiments, or with efforts in effort.
    boldness: Boldness = "balanced"
    rules: list[str] = []
    header: list[str] = []  # The columns, in order, of a table that has no header row.
    mixtures: dict[str, Mixture] = {}
    settings: dict[str, Setting] = {}
    properties: Properties = {}
    computed: dict[str, str] = {}
    targets: dict[str, Target] = {}
    prices: dict[str, Amount] = {}
    # Master alloys or oxides to weigh out: a formula, or the wt% of each element.
    stock: dict[str, str | dict[str, Amount]] = {}
    options: dict[str, dict[str, Any]] = {}

    @cached_property
    def variables(self) -> list[str]:
        """The parts of each mixture, then the settings: the order of columns everywhere."""
        return [part for mixture in self.mixtures.values() for part in mixture.parts] + list(self.settings)

    @cached_property
    def units(self) -> dict[str, str | None]:
        """The unit of each variable, then of each target that is not also a variable."""
        units: dict[str, str | None] = {
            part: mixture.unit for mixture in self.mixtures.values() for part in mixture.parts
        }
        units |= {name: setting.unit for name, setting in self.settings.items()}
        return units | {name: target.unit for name, target in self.targets.items() if name not in units}

    @cached_property
    def headers(self) -> dict[str, str]:
        """The header under which tables give a name, where the spec states one."""
        entries: list[tuple[str, Setting | Target]] = [*self.settings.items(), *self.targets.items()]
        parts = {
            part: header for mixture in self.mixtures.values() for part, header in mixture.columns.items()
        }
        return parts | {name: entry.column for name, entry in entries if entry.column}
