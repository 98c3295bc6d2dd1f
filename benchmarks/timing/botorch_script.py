"""A batch of 8 from a spec and a CSV file, as a user of BoTorch would write it: SPEC RESULTS BATCH.

It has the default model and the search settings of the tutorials, and imports nothing else of this project.
"""

import sys
import tomllib
from pathlib import Path

import pandas as pd
import torch
from botorch import fit_gpytorch_mll
from botorch.acquisition import qLogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.models.transforms import Normalize
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

spec, table = tomllib.loads(Path(sys.argv[1]).read_text()), pd.read_csv(sys.argv[2])
settings, [(target, wish)] = spec["settings"], spec["targets"].items()
bounds = torch.tensor([each["range"] for each in settings.values()], dtype=torch.double).T
steps = torch.tensor([each["step"] for each in settings.values()], dtype=torch.double)
sign = 1 if wish["goal"] == "max" else -1
designs, results = (
    torch.tensor(table[[*settings]].to_numpy()),
    sign * torch.tensor(table[[target]].to_numpy()),
)

torch.manual_seed(spec["seed"])
model = SingleTaskGP(designs, results, input_transform=Normalize(len(settings), bounds=bounds))
fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
score = qLogExpectedImprovement(model, best_f=results.max())
batch, _ = optimize_acqf(score, bounds, q=8, num_restarts=10, raw_samples=512, options={"maxiter": 200})
batch = bounds[0] + ((batch - bounds[0]) / steps).round() * steps

with torch.no_grad():
    posterior = model.posterior(batch, observation_noise=True)
    sheet = pd.DataFrame(batch.numpy(), columns=[*settings])
    sheet[f"{target}_pred"], sheet[f"{target}_sd"] = (
        sign * posterior.mean[:, 0],
        posterior.variance[:, 0].sqrt(),
    )
sheet.to_csv(sys.argv[3], index=False)
