"""Ax's client with its default strategy, on whole-number levels."""

import logging

import numpy as np
import torch
from ax.api.client import Client
from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig

from benchmarks.methods.base import Method

torch.set_num_threads(1)
logging.disable(logging.WARNING)


class Ax(Method):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        torch.manual_seed(seed)
        self.names, self.trials = list(problem.levels), {}
        parameters = [
            ChoiceParameterConfig(name, list(range(top + 1)), "int", is_ordered=False)
            if name in problem.labels
            else RangeParameterConfig(name, (0, top), "int")
            for name, top in zip(self.names, problem.top.tolist(), strict=True)
        ]
        self.client = Client(random_seed=seed)
        self.client.configure_experiment(parameters)
        self.client.configure_optimization(objective="-y")
        # The first designs are given, as they are to every method.
        self.client.configure_generation_strategy(
            initialization_budget=problem.first_count, initialize_with_center=False
        )

    def ask(self, count):
        self.trials = self.client.get_next_trials(count)
        wishes = [[levels[name] for name in self.names] for levels in self.trials.values()]
        return self.settled(np.array(wishes) / self.problem.top)

    def tell(self, points, values):
        super().tell(points, values)
        made = np.rint(points * self.problem.top).astype(int).tolist()
        for row, value in zip(made, values[:, 0].tolist(), strict=True):
            levels = dict(zip(self.names, row, strict=True))
            asked = next((trial for trial, wish in self.trials.items() if wish == levels), None)
            trial = self.client.attach_trial(levels) if asked is None else asked
            self.trials.pop(trial, None)
            self.client.complete_trial(trial, {"y": value})
        for replaced in self.trials:
            self.client.mark_trial_abandoned(replaced)
