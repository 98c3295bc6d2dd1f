"""A simulated experiment: a spec, and a function that stands in for the lab."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nextbatch.space.quantities import values_of
from nextbatch.spec.schema import Spec, Value


@dataclass(frozen=True)
class Problem:
    """Call it on a design, as in `nb.optimize(problem, problem.spec)`."""

    spec: dict[str, Any]
    evaluate: Callable[[np.ndarray], np.ndarray]  # (rows, variables) values to (rows, targets) results
    optimum: float | None = None  # The best result known, where there is one target.
    best_design: Mapping[str, Value] | None = None  # Given only where the optimum is certain.

    @cached_property
    def parsed(self) -> Spec:
        return Spec.model_validate(self.spec)

    def __call__(self, design: Mapping[str, Value]) -> float | dict[str, float]:
        results = self.evaluate(values_of(self.parsed, [design]))[0].tolist()
        return results[0] if len(results) == 1 else dict(zip(self.parsed.targets, results, strict=True))
