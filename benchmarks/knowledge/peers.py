"""BoTorch and BayBE on a case. Each gives the row to try next, from the rows tried so far."""

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.analytic import _log_ei_helper
from botorch.fit import fit_gpytorch_mll
from botorch.models import MultiTaskGP, SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.mlls import ExactMarginalLogLikelihood
from linear_operator.utils.errors import NotPSDError

torch.set_num_threads(1)
RANDOM_STARTS = 3  # With no related work.
FRESH_STEPS, WARM_STEPS = 50, 8  # Of L-BFGS. With no limit, one run with four sources takes minutes.


def _unit(table):
    table = pd.get_dummies(table, dtype=float)
    table = table.loc[:, table.max() > table.min()]
    return ((table - table.min()) / (table.max() - table.min())).fillna(0.5).to_numpy()


class Botorch:
    """Log EI on the default model. Each fit after the first carries on from the last."""

    def __init__(self, case, sources, seed):
        torch.manual_seed(seed)
        self.case, self.sources, self.hyperparameters = case, sources, {}
        self.order = np.random.default_rng(seed).permutation(len(case.y))
        self.points = torch.tensor(self.encoded())

    def pick(self, tried):
        if not self.sources and len(tried) < RANDOM_STARTS:
            return int(self.order[len(tried)])
        model = self.fitted(tried)
        left = np.setdiff1d(np.arange(len(self.case.y)), tried)
        with torch.no_grad():
            # One posterior for all rows gives the scores of LogExpectedImprovement, in far less time.
            posterior = model.posterior(self.points[left])
            scores, sd = posterior.mean, posterior.variance.sqrt()
            if tried:
                scores = _log_ei_helper((scores - self.case.y[tried].max()) / sd) + sd.log()
        return int(left[scores.argmax()])

    def fitted(self, tried):
        model = self.model(tried)
        model.load_state_dict(self.hyperparameters, strict=False)
        steps = WARM_STEPS if self.hyperparameters else FRESH_STEPS
        likelihood = ExactMarginalLogLikelihood(model.likelihood, model).train()
        try:
            fit_gpytorch_mll_scipy(likelihood, options={"maxiter": steps})
        except NotPSDError:  # The last fit stands.
            model = self.model(tried)
            model.load_state_dict(self.hyperparameters, strict=False)
        self.hyperparameters = {name: value.detach() for name, value in model.named_parameters()}
        return model


class MultiTask(Botorch):
    def encoded(self):
        return _unit(pd.concat([self.case.recipes, *(each.drop(columns="y") for each in self.sources)]))

    def model(self, tried):
        rows = [*range(len(self.case.y), len(self.points)), *tried]
        tasks = [task for task, each in enumerate(self.sources, 1) for _ in each.y] + [0] * len(tried)
        y = np.concatenate([*(each.y for each in self.sources), self.case.y[tried]])
        points = torch.column_stack([self.points[rows], torch.tensor(tasks)])
        # Until our own task has a result, the model can speak only of a related one.
        return MultiTaskGP(points, torch.tensor(y)[:, None], -1, output_tasks=[0 if tried else 1])

    def pick(self, tried):
        if len(tried) == 1:
            self.hyperparameters = {}  # There is now one more task.
        return super().pick(tried)


class MultiTaskAfresh(MultiTask):
    """With BoTorch's default fit at each ask."""

    def fitted(self, tried):
        model = self.model(tried)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        return model


class Magpie(Botorch):
    def encoded(self):
        from matminer.featurizers.composition import ElementProperty
        from pymatgen.core import Composition

        featurize = ElementProperty.from_preset("magpie").featurize
        return _unit(
            pd.DataFrame([featurize(Composition(row)) for row in self.case.recipes.to_dict("records")])
        )

    def model(self, tried):
        return SingleTaskGP(self.points[tried], torch.tensor(self.case.y[tried])[:, None])


class Baybe:
    """The default campaign: a task parameter for related work, and substances or descriptors for labels."""

    def __init__(self, case, sources, seed):
        from baybe import Campaign
        from baybe.parameters import TaskParameter
        from baybe.searchspace import SearchSpace
        from baybe.settings import active_settings
        from baybe.targets import NumericalTarget

        active_settings.random_seed = seed
        self.case, self.recipes, self.told = case, case.recipes, 0
        self.starts = [] if sources else np.random.default_rng(seed).permutation(len(case.y))[:RANDOM_STARTS]
        whole = pd.concat([case.recipes, *sources])
        parameters = [self._parameter(whole[name]) for name in case.recipes]
        if sources:
            studies = [f"study {number}" for number in range(len(sources))]
            parameters.append(TaskParameter("study", ["ours", *studies], active_values=["ours"]))
            self.recipes = case.recipes.assign(study="ours")
        self.campaign = Campaign(SearchSpace.from_dataframe(self.recipes, parameters), NumericalTarget("y"))
        for number, source in enumerate(sources):
            self.campaign.add_measurements(source.assign(study=f"study {number}"))

    def _parameter(self, column):
        from baybe import parameters

        name, values = column.name, sorted(set(column))
        if pd.api.types.is_numeric_dtype(column):
            return parameters.NumericalDiscreteParameter(name, values)
        known = pd.DataFrame(self.case.properties.get(name, {})).T.reindex(values)
        if "smiles" in known:
            return parameters.SubstanceParameter(name, known.smiles.to_dict())
        if (varied := known.nunique() > 1).any():
            return parameters.CustomDiscreteParameter(name, known.loc[:, varied])
        return parameters.CategoricalParameter(name, values)

    def pick(self, tried):
        if len(tried) < len(self.starts):
            return int(self.starts[len(tried)])
        if new := tried[self.told :]:
            self.campaign.add_measurements(self.recipes.iloc[new].assign(y=self.case.y[new]))
        self.told = len(tried)
        self.campaign.allow_recommending_already_measured = False
        chosen = self.campaign.recommend(1)[self.recipes.columns]
        return int((self.recipes == chosen.iloc[0]).all(axis=1).to_numpy().argmax())
