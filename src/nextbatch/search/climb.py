"""Climbs a score on the grid, from several starts side by side."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nextbatch.search.moves import free_variables, reset_variable, stride, transfer
from nextbatch.space.space import Space

MOST_SWEPT = 24  # Variables in one sweep; wider spaces get a random share each time.
RANDOM_MOVES = 48
POLISH_STEPS = 4

Score = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Penalised:
    """A score in two parts. The penalty is never positive, so a move that loses without it needs none."""

    promise: Score
    penalty: Score

    def __call__(self, designs: np.ndarray) -> np.ndarray:
        return self.promise(designs) + self.penalty(designs)

    def above(self, designs: np.ndarray, bars: np.ndarray | float) -> np.ndarray:
        """Each design's score, or minus infinity where even its promise does not pass its bar."""
        promises, scores = self.promise(designs), np.full(len(designs), -np.inf)
        if (hopeful := promises > bars).any():
            scores[hopeful] = promises[hopeful] + self.penalty(designs[hopeful])
        return scores


class Climbers:
    def __init__(self, space: Space, score: Penalised, starts: np.ndarray) -> None:
        self.space, self.score = space, score
        self.designs, self.scores = starts, score.above(starts, -np.inf)
        self.origins = np.arange(len(starts))  # The row of `starts` that each climber came from.

    def keep(self, count: int) -> None:
        """Go on with the best distinct designs only."""
        _, rows = np.unique(self.scores.round(9), return_index=True)
        rows = rows[::-1][:count]
        self.designs, self.scores, self.origins = self.designs[rows], self.scores[rows], self.origins[rows]

    def sweep(self, guides: np.ndarray, rng: np.random.Generator, levels: int) -> None:
        """Each variable in turn takes its best level, with moves of several at once in between."""
        for turn, column in enumerate(rng.permutation(free_variables(self.space))[:MOST_SWEPT]):
            moves = [reset_variable(self.space, self.designs, column, levels)]
            if turn % 3 == 2:
                moves.append(self._joint_moves(guides, rng))
            self.step(np.concatenate(moves, axis=1))
        self.step(self._joint_moves(guides, rng))

    def polish(self, guides: np.ndarray, rng: np.random.Generator, steps: int = POLISH_STEPS) -> None:
        """A few random steps, by fewer climbers each time."""
        for left in reversed(range(steps)):
            nudged = self.space.nudge(np.repeat(self.designs, RANDOM_MOVES // 2, axis=0), rng)
            nudged = nudged.reshape(len(self.designs), -1, nudged.shape[1])
            self.step(np.concatenate([nudged, self._joint_moves(guides, rng)], axis=1))
            self.keep(max(left, 1))

    @property
    def best(self) -> np.ndarray | None:
        """The levels of the highest climber, unless none has found a usable design."""
        return self.designs[self.scores.argmax()] if np.isfinite(self.scores.max()) else None

    def step(self, moves: np.ndarray) -> None:
        """Each climber takes the best of its moves, if that is a gain."""
        bars = np.repeat(self.scores, moves.shape[1])
        scores = self.score.above(moves.reshape(-1, moves.shape[2]), bars).reshape(moves.shape[:2])
        best = np.arange(len(moves)), scores.argmax(axis=1)
        gains = scores[best] > self.scores
        self.designs = np.where(gains[:, None], moves[best], self.designs)
        self.scores = np.where(gains, scores[best], self.scores)

    def _joint_moves(self, guides: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        moves = [stride(self.space, self.designs, guides, RANDOM_MOVES // 2, rng)]
        if self.space.grid.blends:
            moves.append(transfer(self.space, self.designs, RANDOM_MOVES, rng))
        return np.concatenate(moves, axis=1)
