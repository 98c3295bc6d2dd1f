"""The spec: what may be made and what is wanted."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Self

from pydantic import model_validator

from nextbatch.errors import did_you_mean
from nextbatch.spec.checks import check_whole
from nextbatch.spec.efforts import Tests, tests_of
from nextbatch.spec.language.expressions import Expressions
from nextbatch.spec.language.tree import label_code
from nextbatch.spec.sections import Inconsistent, Sections, Target

__all__ = ["Design", "Spec", "Value", "label_code"]

Value = float | str
Design = dict[str, Value]  # A setting that is left out has its `skip`. If it has none, it is absent.


class Spec(Sections):
    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_whole(self)
        _ = self.expressions, self.tests
        for name, target in self.targets.items():
            if target.prior is not None and (cause := self._objection_to_prior(name, target.prior)):
                raise Inconsistent(cause, "targets", name, "prior")
        return self

    def _objection_to_prior(self, name: str, prior: str) -> str | None:
        if name not in self.measured:
            return f"{name} is computed exactly, so it needs no prior."
        if prior not in self.computed:
            return f"'{prior}' is not under [computed].{did_you_mean(prior, self.computed)}"
        return (
            None if prior in self.exact else f"{prior} depends on results, and a prior takes only the recipe."
        )

    @property
    def has_priors(self) -> bool:
        return any(target.prior for target in self.targets.values())

    @cached_property
    def expressions(self) -> Expressions:
        """The rules, conditions and computed quantities, parsed."""
        return Expressions.of(self)

    @cached_property
    def measured(self) -> dict[str, Target]:
        """The targets whose results are told."""
        derived = self.expressions.quantities
        return {name: target for name, target in self.targets.items() if name not in derived}

    @cached_property
    def exact(self) -> list[str]:
        """The computed quantities and targets that follow from the recipe alone."""
        return [name for name, node in self.expressions.quantities.items() if not node.results]

    @cached_property
    def from_results(self) -> dict[str, list[str]]:
        """The computed quantities that depend on results, each with the measured targets that it needs."""
        return {
            name: [target for target in self.targets if target in node.results]
            for name, node in self.expressions.quantities.items()
            if node.results
        }

    @cached_property
    def tests(self) -> Tests | None:
        """The tests to choose among, where any target has an effort."""
        return tests_of(self)

    @cached_property
    def as_json(self) -> str:
        return self.model_dump_json(exclude_unset=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Without the cached properties, which would be those of the original."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in vars(copy).keys() - type(self).model_fields.keys():
            del vars(copy)[cached]
        return copy

    def given_results(self, told: Collection[str]) -> "Spec":
        """The spec once these targets have had results: a `cost` that was ever told is measured."""
        if "cost" not in told or "cost" not in self.exact or "cost" in (*self.computed, *self.variables):
            return self
        data = self.model_dump(exclude_defaults=True)
        data["targets"]["cost"]["measured"] = True
        return Spec.model_validate(data)
