import pytest

import nextbatch as nb


@pytest.fixture
def spec():
    return {
        "seed": 1,
        "strategy": "random",
        "mixtures": {"blend": {"step": 1, "balance": "C", "parts": {part: [0, 100] for part in "ABC"}}},
        "settings": {"T": {"range": [300, 900], "step": 50, "unit": "K"}},
        "targets": {"hardness": {"goal": "max", "unit": "MPa"}, "density": {"at_most": 9}},
    }


@pytest.fixture
def campaign(spec):
    return nb.Campaign.create(spec)


@pytest.fixture
def path(spec, tmp_path):
    """An empty campaign file."""
    nb.Campaign.create(spec, tmp_path / "campaign.nb").close()
    return tmp_path / "campaign.nb"


@pytest.fixture
def row():
    return lambda a, hardness=None, **cells: {
        "A": a,
        "B": 10,
        "C": 90 - a,
        "T": 500,
        "hardness": hardness,
        **cells,
    }
