"""The spec: what may be made and what is wanted. Plain data, quick to import."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nextbatch.errors import did_you_mean

Value = float | str
Design = dict[str, Value]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'.{did_you_mean(str(key), cls.model_fields)}")
        return data


class Mixture(Section):
    parts: dict[str, tuple[float, float]] = Field(min_length=2)
    unit: Literal["at%", "wt%", "mol%", "vol%", "%", "fraction"] = "%"
    step: float | None = Field(default=None, gt=0)
    min_present: int = Field(default=0, ge=0)
    max_present: int | None = Field(default=None, ge=1)
    min_if_present: float | dict[str, float] = 0.0
    balance: str | None = None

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

    range: tuple[float, float] | None = None
    values: list[float] | None = Field(default=None, min_length=1)
    choices: list[str] | None = Field(default=None, min_length=1)
    fixed: float | str | None = None
    step: float | None = Field(default=None, gt=0)
    log: bool = False
    skip: float | None = None
    skip_with: str | None = None
    unit: str | None = None
    column: str | None = None

    @property
    def labels(self) -> list[str] | None:
        """The labels that may be proposed, or None where the setting is a number."""
        return [self.fixed] if isinstance(self.fixed, str) else self.choices


class Target(Section):
    goal: Literal["max", "min"] | float | None = None
    at_least: float | None = None
    at_most: float | None = None
    weight: float | None = Field(default=None, gt=0)
    scale: float | None = Field(default=None, gt=0)
    unit: str | None = None
    column: str | None = None


class Spec(Section):
    seed: int | None = Field(default=None, ge=0)
    strategy: str = "auto"
    budget: int | None = Field(default=None, ge=1)
    rules: list[str] = []
    mixtures: dict[str, Mixture] = {}
    settings: dict[str, Setting] = {}
    targets: dict[str, Target] = Field(min_length=1)
    prices: dict[str, float] = {}
    # Master alloys or oxides to weigh out: a formula, or the wt% of each element.
    stock: dict[str, str | dict[str, float]] = {}
    options: dict[str, dict[str, Any]] = {}

    @cached_property
    def variables(self) -> list[str]:
        """The parts of each mixture, then the settings: the order of columns everywhere."""
        return [part for mixture in self.mixtures.values() for part in mixture.parts] + list(self.settings)

    @cached_property
    def units(self) -> dict[str, str | None]:
        """The unit of each variable, then of each target."""
        parts = {part: mixture.unit for mixture in self.mixtures.values() for part in mixture.parts}
        others: dict[str, Setting | Target] = {**self.settings, **self.targets}
        return {**parts, **{name: entry.unit for name, entry in others.items()}}

    @model_validator(mode="after")
    def _has_variables(self) -> Self:
        if not self.variables:
            raise ValueError("there is nothing to vary: add a [mixtures.NAME] or a [settings] section.")
        return self
