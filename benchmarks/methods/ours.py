"""nextbatch, through its public Campaign."""

import nextbatch as nb
from benchmarks.methods.base import Method
from benchmarks.problems.pool import Pool


class Ours(Method):
    def __init__(self, problem, seed, strategy="auto", options=None):
        super().__init__(problem, seed)
        settings = {"seed": seed, "strategy": strategy, "options": options or {}}
        self.campaign = nb.Campaign.create(problem.spec | settings)
        self.ids = []

    def ask(self, count):
        candidates = self.problem.recipes if isinstance(self.problem, Pool) else None
        batch = self.campaign.ask(n=count, candidates=candidates)
        if len(batch) < count:
            raise ValueError(f"asked for {count} designs, and got {len(batch)}")
        self.ids = list(batch["id"])
        return self.problem.points(batch)

    def predict(self, points):
        (target,) = self.problem.spec["targets"]
        return self.campaign.predict(self.problem.designs(points))[f"{target}_pred"] * self.problem.signs[0]

    def tell(self, points, values):
        super().tell(points, values)
        rows = [{"id": name} for name in self.ids] or self.problem.designs(points)
        for row, results in zip(rows, (values * self.problem.signs).tolist(), strict=True):
            row.update(zip(self.problem.spec["targets"], results, strict=True))
        self.campaign.tell(rows)
