import numpy as np
import pandas as pd
import pytest

import nextbatch as nb
from nextbatch.chemistry.elements import elements
from nextbatch.models import described
from nextbatch.spec.file import load_spec

ALCOHOLS = {f"C{carbons} alcohol": {"smiles": "C" * carbons + "O"} for carbons in range(1, 9)}


def with_labels(properties):
    settings = {"x": {"range": [0, 1]}, "label": {"choices": list(properties), "properties": properties}}
    return {"seed": 1, "settings": settings, "targets": {"y": {"goal": "max"}}}


def untried_predictions(properties, effects, untried):
    """Of the labels at these places, where every other has been tried at four settings."""
    table = pd.DataFrame(
        {"label": label, "x": x, "y": effect + x, "new": place in untried}
        for place, (label, effect) in enumerate(zip(properties, effects, strict=True))
        for x in (0, 0.3, 0.6, 1)
    )
    campaign = nb.Campaign.create(with_labels(properties))
    campaign.tell(table[~table.new].drop(columns="new"))
    return campaign.predict(table[table.new & (table.x == 0)][["label", "x"]]).y_pred.tolist()


@pytest.mark.parametrize("columns", [1, 300])
def test_an_untried_label_is_predicted_from_its_properties(columns):
    sizes, rng = np.arange(10.0), np.random.default_rng(0)
    table = np.outer(sizes, rng.normal(1, 1, columns)) + rng.normal(0, 0.1, (10, columns))
    properties = {
        f"solvent {i}": {f"p{j}": value for j, value in enumerate(row)} for i, row in enumerate(table)
    }
    assert untried_predictions(properties, 10 + sizes, (1, 8)) == pytest.approx([11, 18], abs=1)
    assert sum(len(block.names) for block in described.blocks_of(load_spec(with_labels(properties)))) <= 4


def test_an_untried_molecule_is_predicted_from_its_smiles():
    pytest.importorskip("rdkit")
    assert untried_predictions(ALCOHOLS, 10 + np.arange(8), (2, 6)) == pytest.approx([12, 16], abs=1)


def test_a_smiles_that_cannot_be_read_is_refused_at_once():
    pytest.importorskip("rdkit")
    with pytest.raises(nb.InputError, match="smiles of THF: 'C1CCOC'"):
        nb.Campaign.create(with_labels(ALCOHOLS | {"THF": {"smiles": "C1CCOC"}}))


def test_without_rdkit_a_batch_says_that_smiles_are_not_used(monkeypatch):
    monkeypatch.setattr(described, "has_rdkit", lambda: False)
    campaign = nb.Campaign.create(with_labels({"water": {"smiles": "O"}, "ethane": {"smiles": "CC"}}))
    assert "RDKit" in campaign.propose(1).notes[0]


def test_an_untried_oxide_is_predicted_from_its_elements():
    metals = ["Li", "Na", "K", "Rb", "Cs", "Mg", "Ca", "Sr", "Ba", "Zn", "Cd", "Ni", "Cu"]
    oxides = [metal + ("2O" if elements()[metal]["group"] == 1 else "O") for metal in metals]
    effects = 100 * np.array([elements()[metal]["electronegativity"] for metal in metals])
    mixture = {"unit": "mol%", "parts": {oxide: [0, 100] for oxide in oxides}}
    campaign = nb.Campaign.create({"mixtures": {"glass": mixture}, "targets": {"y": {"goal": "max"}}})
    amounts, rng = np.zeros((40, len(oxides))), np.random.default_rng(0)
    for row in amounts:
        row[rng.choice([0, 1, 2, 4, 5, 6, 7, 8, 9, 10, 12], 2, replace=False)] = 70, 30
    campaign.tell(pd.DataFrame(amounts, columns=oxides).assign(y=amounts @ effects / 100))
    predicted = campaign.predict(pd.DataFrame(100 * np.eye(len(oxides))[[3, 11]], columns=oxides))
    assert predicted.y_pred.tolist() == pytest.approx(
        effects[[3, 11]], abs=36
    )  # The mean misses by 40 and 69.


def test_element_statistics_are_the_same_by_mass_and_by_mole():
    def statistics(unit, amounts):
        mixture = {"unit": unit, "parts": {part: [0, 100] for part in ("SiO2", "Al2O3", "CaO", "MgO")}}
        (block,) = described.blocks_of(
            load_spec({"mixtures": {"m": mixture}, "targets": {"y": {"goal": "max"}}})
        )
        return block.encode(np.array([amounts]))

    moles = np.array([50.0, 10, 25, 15])
    assert statistics("wt%", moles * [60.08, 101.96, 56.08, 40.30]) == pytest.approx(
        statistics("mol%", moles), abs=1e-3
    )


def test_abbreviations_are_not_taken_for_formulas():
    mixture = {"unit": "wt%", "parts": {part: [0, 100] for part in ("LiPF6", "PC", "VC", "H2O")}}
    assert not described.blocks_of(load_spec({"mixtures": {"m": mixture}, "targets": {"y": {"goal": "max"}}}))
