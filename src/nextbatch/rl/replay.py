"""Experience replay: the latest rows of some named arrays."""

import numpy as np


class Replay:
    """A ring buffer. The first `add` fixes the names, shapes and types."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.added = 0
        self._columns: dict[str, np.ndarray] = {}

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, **columns: np.ndarray) -> None:
        """Append rows, dropping the oldest when full."""
        count = min(len(next(iter(columns.values()))), self.capacity)
        places = np.arange(self.added, self.added + count) % self.capacity
        for name, rows in columns.items():
            if name not in self._columns:
                self._columns[name] = np.empty((self.capacity, *rows.shape[1:]), rows.dtype)
            self._columns[name][places] = rows[len(rows) - count :]
        self.added += count

    def sample(self, size: int | tuple[int, ...], rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Rows drawn with replacement. A `size` of (batches, rows) draws several batches at once."""
        places = rng.integers(len(self), size=size)
        return {name: column.take(places, axis=0) for name, column in self._columns.items()}
