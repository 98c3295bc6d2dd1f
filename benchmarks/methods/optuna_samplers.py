"""Optuna's samplers: whole numbers on a grid, and the nearest recipe in a table."""

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from benchmarks.methods.base import Method
from benchmarks.methods.optuna_scoring import QuickGPSampler
from benchmarks.problems.grid import Grid

optuna.logging.set_verbosity(optuna.logging.ERROR)


class Sampler(Method):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        self.study = optuna.create_study(sampler=self.sampler(seed))
        self.on_grid = isinstance(problem, Grid)
        self.top = problem.top if self.on_grid else np.ones(problem.width)
        kind = IntDistribution if self.on_grid else FloatDistribution
        self.axes = {f"x{axis}": kind(0, top) for axis, top in enumerate(self.top.tolist())}
        for axis, name in enumerate(problem.levels if self.on_grid else []):
            if name in problem.labels:
                self.axes[f"x{axis}"] = CategoricalDistribution(range(len(problem.labels[name])))
        self.trials = []

    def ask(self, count):
        self.trials = [self.study.ask(self.axes) for _ in range(count)]
        return self.settled([[trial.params[name] for name in self.axes] for trial in self.trials] / self.top)

    def tell(self, points, values):
        super().tell(points, values)
        for row, (point, value) in enumerate(zip(points, values[:, 0].tolist(), strict=True)):
            made = np.rint(point * self.top).astype(int) if self.on_grid else point
            params = dict(zip(self.axes, made.tolist(), strict=True))
            if self.trials:
                # Optuna has no sums: it sets proportions, and scaling them is part of the function.
                if params == self.trials[row].params or (self.on_grid and self.problem.parts):
                    self.study.tell(self.trials[row], value)
                    continue
                self.study.tell(self.trials[row], state=optuna.trial.TrialState.FAIL)
            self.study.add_trial(optuna.create_trial(params=params, distributions=self.axes, value=value))


class Tpe(Sampler):
    def sampler(self, seed):
        return optuna.samplers.TPESampler(seed=seed, multivariate=True, constant_liar=self.problem.batch > 1)


class Gp(Sampler):
    def sampler(self, seed):
        return QuickGPSampler(seed=seed, deterministic_objective=not self.problem.noise)
