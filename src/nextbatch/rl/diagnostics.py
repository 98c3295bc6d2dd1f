"""What an agent records as it learns, and the error that stops one that has diverged."""

from collections.abc import Mapping

import numpy as np

from nextbatch.errors import InputError

KEPT_EPISODES = 5000
LONG_EPISODE = 500  # Steps, where an episode's length is not given.


class DivergenceError(InputError):
    """The Q-values have left all reason. The cure is in the user's hands, hence an `InputError`."""


class Diagnostics:
    """One row an episode."""

    COLUMNS = ("loss", "return", "epsilon")

    def __init__(self) -> None:
        self.rows: list[tuple[float, float, float]] = []

    def record(self, loss: float, total_reward: float, epsilon: float) -> None:
        self.rows.append((loss, total_reward, epsilon))

    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(self.COLUMNS, np.array(self.rows).reshape(-1, 3).T, strict=True))

    def append_to(self, memory: dict[str, np.ndarray], prefix: str) -> None:
        """Add these episodes to the latest ones of earlier rounds."""
        key = f"{prefix}diagnostics"
        rows = np.array(self.rows, np.float32).reshape(-1, 3)
        memory[key] = np.vstack([memory.get(key, rows[:0]), rows])[-KEPT_EPISODES:]


def stored_diagnostics(memory: Mapping[str, np.ndarray]) -> dict[str, dict[str, np.ndarray]]:
    """The columns that each agent has left in a campaign's memory, by its strategy's name."""
    return {
        key.removesuffix("/diagnostics"): dict(zip(Diagnostics.COLUMNS, rows.T, strict=True))
        for key, rows in memory.items()
        if key.endswith("/diagnostics")
    }


def check_values(values: np.ndarray, largest_reward: float, steps: int = LONG_EPISODE) -> None:
    """Raise if these Q-values are far beyond what this many steps could earn."""
    largest = float(np.abs(values).max())
    if not largest <= 20 * steps * max(largest_reward, 1.0):
        raise DivergenceError(
            f"The Q-values diverged: they reached {largest:.3g} with no reward above {largest_reward:.3g}."
            " Lower `learning_rate` or `discount` if the strategy has them, or else choose `bo`."
        )
