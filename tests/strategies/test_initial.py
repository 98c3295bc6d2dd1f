from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import nextbatch as nb

LABELS = {"Metal": list("ABCDEF"), "Solvent": list("pqr"), "Stirred": ["yes", "no"]}
RANGES = {"Temp": {"range": [20, 180], "step": 1}, "Dose": {"range": [0.001, 10], "log": True}}


def campaign(seed, **spec):
    settings = {name: {"choices": choices} for name, choices in LABELS.items()} | RANGES
    return nb.Campaign.create({"seed": seed, "settings": settings, "targets": {"y": {"goal": "max"}}} | spec)


def unevenness(batch, *names):
    counts = batch.value_counts(list(names)).reindex(pd.MultiIndex.from_product([LABELS[n] for n in names]))
    return np.ptp(counts.fillna(0).to_numpy())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("asks", [[18], [2, 4, 12]])
def test_labels_are_balanced_singly_and_in_pairs_over_several_asks(asks, seed):
    lab, batch = campaign(seed), None
    for n in asks:
        batch = pd.concat([batch, lab.ask(n)])
        for name, labels in LABELS.items():
            assert np.ptp([(batch[name] == label).sum() for label in labels]) <= 1
    assert [unevenness(batch, *pair) for pair in combinations(LABELS, 2)] == [0, 1, 0]


@pytest.mark.parametrize(("levels", "factors", "runs"), [(2, 7, 8), (3, 4, 9), (4, 3, 16)])
def test_a_batch_of_the_right_size_is_an_orthogonal_array(levels, factors, runs):
    settings = {f"F{n}": {"values": list(range(levels))} for n in range(factors)}
    batch = campaign(0, settings=settings).ask(runs)
    for pair in combinations(settings, 2):
        assert batch.value_counts(list(pair)).tolist() == [runs // levels**2] * levels**2


@pytest.mark.parametrize("seed", range(3))
def test_each_eighth_of_each_range_has_one_of_eight_designs(seed):
    batch = campaign(seed).ask(8)
    for shares in ((batch["Temp"] - 20) / 160, (np.log10(batch["Dose"]) + 3) / 4):
        assert np.abs(np.sort(shares) - (np.arange(8) + 0.5) / 8).max() < 0.1


def test_candidates_are_balanced_too_however_lopsided_the_list():
    rows = [
        dict(zip([*LABELS, *RANGES], row, strict=True))
        for row in product(*LABELS.values(), [40, 160], [0.01, 1])
    ]
    rows += [rows[0] | {"Temp": temp} for temp in range(41, 160)]
    batch = campaign(0).ask(6, candidates=rows)
    assert [sorted(batch[name].value_counts()) for name in LABELS] == [[1] * 6, [2] * 3, [3] * 2]


def test_balance_gives_way_to_rules_and_to_a_shared_value():
    batch = campaign(0, rules=["if Metal == 'A' then Temp <= 30 and Solvent == 'p'"]).ask(12, same="Stirred")
    assert batch["Stirred"].nunique() == 1 and batch["Metal"].value_counts().min() >= 1
    assert (batch["Temp"][batch["Metal"] == "A"] <= 30).all()


def test_what_the_user_has_already_made_counts():
    lab = campaign(0)
    lab.tell([{"Metal": m, "Solvent": "p", "Stirred": "no", "Temp": 50, "Dose": 1, "y": 1} for m in "ABC"])
    batch = lab.ask(3)
    assert sorted(batch["Metal"]) == list("DEF") and "p" not in {*batch["Solvent"]}


def test_a_step_that_only_one_route_has_does_not_tilt_the_routes():
    step = {"when": "Route == 'coated'"}
    settings = {
        "Route": {"choices": ["bare", "coated"]},
        "Coat": {"choices": ["x", "y"]} | step,
        "Temp": RANGES["Temp"] | step,
        "Dose": RANGES["Dose"],
    }
    batch = campaign(0, settings=settings).ask(8)
    assert batch["Route"].value_counts().tolist() == [4, 4] and batch["Coat"].value_counts().tolist() == [
        2,
        2,
    ]


def test_designs_keep_away_from_failures_before_anything_has_worked():
    lab = campaign(0, settings={name: {"range": [0, 100], "step": 1} for name in "ab"})
    lab.tell([{"a": a, "b": b, "y": "failed"} for a in (0, 20, 40) for b in (0, 50, 100)])
    assert (lab.ask(3)["a"] > 60).all()
