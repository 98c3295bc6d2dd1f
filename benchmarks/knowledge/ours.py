"""nextbatch on a case, through its public Campaign."""

import pandas as pd

import nextbatch as nb
from nextbatch.models.scale import INTERVAL_Z


def spec_of(case, seed, descriptors=True):
    settings = {"study": {"fixed": "ours"}} if case.related else {}
    for name, column in case.recipes.drop(columns=case.parts).items():
        if pd.api.types.is_numeric_dtype(column):
            settings[name] = {"range": [float(column.min()), float(column.max())]}
        else:
            settings[name] = {"choices": sorted(set(column)), "properties": case.properties.get(name, {})}
    spec = {"seed": seed, "settings": settings, "targets": {"y": {"goal": "max" if case.sign > 0 else "min"}}}
    if case.parts:
        spec["mixtures"] = {"mixture": {"unit": "fraction", "parts": {part: [0, 1] for part in case.parts}}}
    return spec | {"options": {"auto": {"descriptors": descriptors}}}


class Ours:
    descriptors, explained = True, False

    def __init__(self, case, sources, seed):
        self.case, self.covered = case, []
        self.campaign = nb.Campaign.create(spec_of(case, seed, self.descriptors))
        self.recipes = case.recipes.assign(study="ours") if case.related else case.recipes
        for number, source in enumerate(sources):
            self.campaign.tell(source.assign(y=case.sign * source.y), set={"study": f"study {number}"})

    def pick(self, tried):
        (row,) = self.campaign.propose(1, candidates=self.recipes, explained=self.explained).rows
        result = self.case.sign * self.case.y[row["candidate_row"] - 1]
        self.campaign.tell([{"id": row["id"], "y": result}])
        self.campaign.confirm(row["id"])  # No result here is a typing error.
        if row.get("y_sd"):
            self.covered.append(bool(abs(result - row["y_pred"]) <= INTERVAL_Z * row["y_sd"]))
        return row["candidate_row"] - 1


class Explained(Ours):
    explained = True


class Undescribed(Ours):
    descriptors = False
