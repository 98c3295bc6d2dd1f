"""A short closed loop on the alloy simulator. Saves its progress plot at the path given."""

import sys
from pathlib import Path

import nextbatch as nb
from nextbatch.problems import alloy

simulator = alloy(elements=6)
campaign = nb.optimize(simulator, simulator.spec | {"seed": 1}, budget=40)
merits = campaign.experiments()["FOM"].to_numpy()

plot = Path(sys.argv[1])
plot.parent.mkdir(parents=True, exist_ok=True)
figure = campaign.plot("best")
figure.axes[0].set_ylabel("Figure of merit (simulated)")
figure.savefig(plot, dpi=130)
print(
    f"\nClosed loop, simulated: the best of {len(merits)} alloys has a figure of merit of {merits.max():.3f}."
)
print(f"The simulator's best known is {simulator.optimum:.3f}. The plot is in {plot}.")
