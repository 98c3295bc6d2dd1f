"""Any design space as an environment: each step sets one variable, and the last one runs the experiment."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from nextbatch.data.objectives import Goals, violation
from nextbatch.errors import InputError
from nextbatch.problems import named_problem
from nextbatch.rl.process import DesignProcess
from nextbatch.space.space import space_of
from nextbatch.spec.file import load_spec
from nextbatch.spec.schema import Design as Recipe


class Design(Env[np.ndarray, int]):
    """Give a `problem` by name, with its options, or a `spec` and a `function` as for `nb.optimize`.

    The reward comes at the last step: the goal, or the figure of merit, turned so that higher is better,
    less the amount by which any limit is missed. A masked action counts as the nearest allowed one.
    """

    def __init__(
        self,
        problem: str | None = None,
        spec: dict[str, Any] | str | Path | None = None,
        function: Callable[[Recipe], float | Mapping[str, float]] | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if spec is None and function is None:
            function = simulated = named_problem(problem or "ackley", **options)
            spec = simulated.spec
        elif spec is None or function is None or problem or options:
            raise InputError("Give either a problem with its options, or a spec and a function.")
        self.function, self.space = function, space_of(load_spec(spec))
        targets = self.space.spec.targets
        self.goals = Goals(self.space.spec, {name: t.scale for name, t in targets.items() if t.scale})
        goals = len(self.goals.columns)
        if goals > 1 and (self.goals.pareto or len(self.goals.scales) < goals):
            raise InputError("A reward is one number: give each of several goals a `weight` and a `scale`.")
        self.process = DesignProcess(self.space, overwriting=False)
        self.observation_space = spaces.Box(0, 1, (self.process.inputs,), np.float32)
        self.action_space = spaces.Discrete(self.process.actions)  # type: ignore[assignment]
        self._levels, self._step = self.process.start[None].copy(), 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._levels, self._step = self.process.start[None].copy(), 0
        return self._observation(), {}

    def action_masks(self) -> np.ndarray:
        """Which actions can still be completed. sb3-contrib looks for this name."""
        return self.process.allowed(self._levels, min(self._step, self.process.steps - 1))[0]

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        allowed = np.flatnonzero(self.action_masks())
        self._levels[0, self.process.columns[self._step]] = allowed[np.abs(allowed - action).argmin()]
        self._step += 1
        if self._step < self.process.steps:
            return self._observation(), 0.0, False, False, {}
        self._levels = self.space.repair(self.process.completed(self._levels), self.np_random)
        [design] = self.space.designs(self.space.values(self._levels))
        results = self._measure(design)
        return self._observation(), self._reward(results), True, False, {"design": design, "results": results}

    def _observation(self) -> np.ndarray:
        state = self.process.states(self._levels, self._step)[0]
        state[-1] /= self.process.steps
        return state

    def _measure(self, design: Recipe) -> dict[str, float]:
        names, outcome = list(self.space.spec.targets), self.function(dict(design))
        results = outcome if isinstance(outcome, Mapping) else {names[0]: outcome}
        for name in names:
            if isinstance(result := results.get(name), str | None) or not np.isfinite(result):
                raise InputError(f"A reward needs a number, but '{name}' was {result!r} at {design}.")
        return {name: float(results[name]) for name in names}

    def _reward(self, results: dict[str, float]) -> float:
        row = np.array([list(results.values())])
        missed = violation(row, self.goals.lows, self.goals.highs).sum()
        return float(self.goals.utilities(row).item() - missed)
