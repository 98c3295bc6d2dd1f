"""HEBO with its default settings, on whole-number levels."""

import numpy as np
import pandas as pd
import torch
from hebo.design_space.design_space import DesignSpace
from hebo.optimizers.hebo import HEBO

from benchmarks.methods.base import Method


class Hebo(Method):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        np.random.seed(seed)  # noqa: NPY002 (HEBO draws from the global generator)
        torch.manual_seed(seed)
        self.names = list(problem.levels)
        tops = zip(self.names, problem.top.tolist(), strict=True)
        axes = [
            {"name": name, "type": "cat", "categories": list(range(top + 1))}
            if name in problem.labels
            else {"name": name, "type": "int", "lb": 0, "ub": top}
            for name, top in tops
        ]
        self.optimizer = HEBO(DesignSpace().parse(axes), scramble_seed=seed)

    def ask(self, count):
        return self.settled(self.optimizer.suggest(count)[self.names].to_numpy(float) / self.problem.top)

    def tell(self, points, values):
        super().tell(points, values)
        levels = np.rint(points * self.problem.top).astype(int)
        self.optimizer.observe(pd.DataFrame(levels, columns=self.names), values)
