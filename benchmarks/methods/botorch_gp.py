"""BoTorch's default GP, fitted for each ask, with the search settings of its tutorials."""

import numpy as np
import torch
from botorch import acquisition, fit_gpytorch_mll
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.methods.base import Method
from benchmarks.problems.base import among
from benchmarks.problems.pool import Pool

torch.set_num_threads(1)


class LogImprovement(Method):
    """Log EI; qLogEI or qLogNEI for a batch; qLogNEHVI for several goals."""

    def __init__(self, problem, seed, warm_start=True):
        super().__init__(problem, seed)
        torch.manual_seed(seed)
        self.warm_start = warm_start
        self.hyperparameters = {}
        self.fitted_afresh = 0

    def fit(self):
        """Starts from the last fit, as the closed-loop tutorial does, but afresh after ten new results."""
        model = SingleTaskGP(torch.tensor(self.points), torch.tensor(-self.values))
        if self.warm_start and len(self.points) < self.fitted_afresh + 10 and self.hyperparameters:
            model.load_state_dict(self.hyperparameters, strict=False)
        else:
            self.fitted_afresh = len(self.points)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        self.hyperparameters = {name: value.detach() for name, value in model.named_parameters()}
        return model

    def ask(self, count):
        self.model = self.fit()
        score = self.acquisition(self.model, count)
        chosen = []
        for _ in range(count):
            if chosen:
                score.set_X_pending(torch.tensor(np.array(chosen)))
            choices = torch.tensor(self.choices(score, [*self.points, *chosen]))
            chosen.append(optimize_acqf_discrete(score, q=1, choices=choices)[0][0].numpy())
        return np.array(chosen)

    def predict(self, points):
        return -self.model.posterior(torch.tensor(points)).mean[:, 0].detach().numpy()

    def acquisition(self, model, count):
        measured = torch.tensor(self.points)
        if self.problem.reference:
            reference = [-value for value in self.problem.reference]
            return qLogNoisyExpectedHypervolumeImprovement(model, reference, measured, prune_baseline=True)
        if self.problem.noise and count > 1:
            return acquisition.qLogNoisyExpectedImprovement(model, measured)
        best = model.posterior(measured).mean.max().item() if self.problem.noise else -self.values.min()
        kind = acquisition.qLogExpectedImprovement if count > 1 else acquisition.LogExpectedImprovement
        return kind(model, best_f=best)

    def choices(self, score, tried):
        """All of a table. On a grid, the ends of the gradient search, rounded, and their neighbours."""
        problem = self.problem
        if isinstance(problem, Pool):
            return problem.untried(tried)
        shares = torch.tensor(problem.top[: problem.parts] / max(problem.total, 1))
        ends, _ = optimize_acqf(
            score,
            bounds=torch.tensor([[0.0], [1.0]], dtype=torch.double).repeat(1, problem.width),
            q=1,
            num_restarts=10,
            raw_samples=512,
            options={"maxiter": 200},
            equality_constraints=[(torch.arange(problem.parts), shares, 1.0)] if problem.parts else None,
            generator=self.mixtures if problem.parts else None,
            return_best_only=False,
        )
        rounded = np.unique([problem.settle(end, tried, self.rng) for end in ends[:, 0].numpy()], axis=0)
        near = np.unique(np.vstack([rounded, *map(problem.neighbours, rounded)]), axis=0)
        return near[~among(near, tried)]

    def mixtures(self, count, q, seed):
        """Uniform starts that keep the sum. BoTorch's own walk to them would take nine tenths of its time."""
        problem, found = self.problem, np.empty((0, self.problem.width))
        while len(found) < count:
            points = self.rng.random((20 * count, problem.width))
            amounts = problem.total * self.rng.dirichlet(np.ones(problem.parts), len(points))
            points[:, : problem.parts] = amounts / problem.top[: problem.parts]
            found = np.vstack([found, points[(points <= 1).all(axis=1)]])
        return torch.tensor(found[:count, None])


class MeanPlusDeviation(LogImprovement):
    def acquisition(self, model, count):
        return acquisition.UpperConfidenceBound(model, beta=1.0)
