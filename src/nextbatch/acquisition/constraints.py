"""Terms for what a design must not do: miss a limit on a result, or fail."""

import numpy as np

from nextbatch.acquisition.normal import log_chance_between
from nextbatch.acquisition.objective import Objective, Posterior
from nextbatch.data.objectives import violation
from nextbatch.models.surrogate import Surrogate

# Below a safe chance of success, the acquisition falls as this power of the chance.
SAFE_CHANCE, RISK_AVERSION = 0.8, 25


class Limits:
    """The log probability of meeting every limit."""

    def __init__(self, objective: Objective) -> None:
        goals, models = objective.goals, objective.models.items()
        ends = np.column_stack([goals.lows, goals.highs])
        self.latent = {c: np.sort(model.scale.to_latent(ends[c])) for c, model in models if goals.limited[c]}

    def __call__(self, posterior: Posterior) -> np.ndarray | float:
        return sum(log_chance_between(*posterior.latent[c], *ends) for c, ends in self.latent.items())

    def violation(self, means: dict[int, np.ndarray]) -> np.ndarray | float:
        return sum(violation(means[column], *ends) for column, ends in self.latent.items())


class Safety:
    """The log probability of not failing, with a steep penalty where it is below the usual one."""

    def __init__(self, surrogate: Surrogate, baseline: np.ndarray) -> None:
        self.surrogate = surrogate
        # Where failures strike anywhere, safe means as safe as the recipes that worked.
        usual = np.quantile(surrogate.success(baseline), 0.75) if surrogate.feasibility else 1.0
        self._log_safe = float(np.log(SAFE_CHANCE * usual))

    def __call__(self, posterior: Posterior) -> np.ndarray:
        chance = self.surrogate.log_success(posterior.values)
        return chance + RISK_AVERSION * np.minimum(chance - self._log_safe, 0)

    def violation(self, values: np.ndarray) -> np.ndarray:
        return violation(self.surrogate.success(values), np.exp(self._log_safe) / 2, 1)
