"""BoTorch's multi-fidelity search: its model of fidelities, and max-value entropy for the cost (GIBBON).

Its model takes both tests for one quantity, so the cheap results are given the costly ones' mean and spread
over the whole table. No real campaign could do it that favour.
"""

import warnings

import numpy as np
import torch
from botorch.acquisition.cost_aware import InverseCostWeightedUtility
from botorch.acquisition.max_value_entropy_search import qMultiFidelityLowerBoundMaxValueEntropy
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskMultiFidelityGP
from botorch.models.cost import AffineFidelityCostModel
from gpytorch.mlls import ExactMarginalLogLikelihood
from scipy.stats import zscore

FIRST_CHEAP, FIRST_COSTLY = 8, 2  # Random recipes. The costly tests are on two of the cheap ones' recipes.
REFIT_GROWTH = 1.25
MOST_TESTS = 150  # From here on only costly ones, since each test takes longer than the last.


def effort_to(level, table, seed, budget):
    """The effort until a recipe at this level has had the costly test, or else the budget."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    warnings.simplefilter("ignore")
    count, column = table.settings.shape
    # Each recipe twice: with the cheap test, and then with the costly one.
    points = torch.tensor(np.c_[np.tile(table.settings, (2, 1)), np.repeat([0.0, 1.0], count)])
    cheap = zscore(table.cheap) * table.costly.std() + table.costly.mean()
    results, costs = torch.tensor(np.r_[cheap, table.costly])[:, None], np.repeat([table.cost, 1], count)
    first = np.random.default_rng(seed).permutation(count)[:FIRST_CHEAP]
    planned, bought, hyperparameters, fitted_at = [*first, *first[:FIRST_COSTLY] + count], [], None, 0
    utility = InverseCostWeightedUtility(AffineFidelityCostModel({column: 1 - table.cost}, table.cost))
    while costs[bought].sum() + 1 <= budget:
        if planned:
            bought.append(planned.pop(0))
        else:
            model = SingleTaskMultiFidelityGP(points[bought], results[bought], data_fidelities=[column])
            if len(bought) >= REFIT_GROWTH * fitted_at:
                fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
                hyperparameters, fitted_at = dict(model.named_parameters()), len(bought)
            model.load_state_dict(hyperparameters, strict=False)
            open = np.setdiff1d(np.arange(count * (len(bought) >= MOST_TESTS), 2 * count), bought)
            with torch.no_grad():
                acquisition = qMultiFidelityLowerBoundMaxValueEntropy(
                    model.eval(), points[count:], cost_aware_utility=utility, project=_to_costly
                )
                bought.append(open[acquisition(points[open, None]).argmax()])
        if bought[-1] >= count and results[bought[-1]] >= level:
            return costs[bought].sum()
    return budget


def _to_costly(points):
    return torch.cat([points[..., :-1], torch.ones_like(points[..., -1:])], dim=-1)
