"""BayBE's default campaign. It enumerates a discrete space, so it gets a continuous one, rounded."""

import pandas as pd
from baybe import Campaign
from baybe.parameters import NumericalContinuousParameter
from baybe.searchspace import SearchSpace
from baybe.settings import active_settings
from baybe.targets import NumericalTarget

from benchmarks.methods.base import Method


class Baybe(Method):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        active_settings.random_seed = seed
        self.names = list(problem.levels)
        space = SearchSpace.from_product([NumericalContinuousParameter(name, (0, 1)) for name in self.names])
        self.campaign = Campaign(space, NumericalTarget("y", minimize=True))

    def ask(self, count):
        return self.settled(self.campaign.recommend(count)[self.names].to_numpy())

    def tell(self, points, values):
        super().tell(points, values)
        self.campaign.add_measurements(pd.DataFrame(points, columns=self.names).assign(y=values[:, 0]))
