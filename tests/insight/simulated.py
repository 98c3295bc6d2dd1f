"""A simulated hill, and campaigns that have been told of it."""

import numpy as np

import nextbatch as nb

SPEC = {
    "seed": 1,
    "strategy": "bo",
    "settings": {name: {"range": [0, 10], "step": 0.1, "unit": "K"} for name in "abc"},
    "targets": {"y": {"goal": "max", "unit": "MPa"}},
}


def hill(a, b, c):
    return 100 - (a - 6) ** 2 + 0.5 * b


def simulated(function=hill, count=30, reach=10, seed=0):
    designs = np.random.default_rng(seed).uniform(0, reach, (count, 3)).round(1).tolist()
    return [{"a": a, "b": b, "c": c, "y": function(a, b, c)} for a, b, c in designs]


def told(rows, path=None, **spec):
    campaign = nb.Campaign.create(SPEC | spec, path)
    campaign.tell(rows)
    return campaign


def text_of(review):
    return " ".join(line for section in review["sections"] for line in section["lines"])
