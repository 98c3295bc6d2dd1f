"""Which tests each experiment has had or awaits, and what they have cost."""

from typing import NamedTuple

import numpy as np

from nextbatch.spec.efforts import Test, Tests

ROUNDING = 1e-9  # Of a sum of efforts, such as ten times 0.1.


class Order(NamedTuple):
    """One test of a batch."""

    test: Test
    row: int | None  # In the history, of a follow-up.
    correlations: dict[str, tuple[float, float]]  # Of each cheap test with the costly: mean and deviation.


class Purchases(NamedTuple):
    """Masks of (experiments, tests), in the order of the history and of the spec."""

    had: np.ndarray
    awaited: np.ndarray
    declined: np.ndarray  # Proposed, and then cancelled.

    def spent(self, tests: Tests) -> float:
        return float(self.had.sum(axis=0) @ efforts_of(tests))

    def committed(self, tests: Tests) -> float:
        """The effort that is spent or pending."""
        return float((self.had | self.awaited).sum(axis=0) @ efforts_of(tests))


def efforts_of(tests: Tests) -> np.ndarray:
    return np.array([test.effort for test in tests.by_name.values()])


def fits(effort: float, left: float) -> bool:
    return effort <= left + ROUNDING * effort
