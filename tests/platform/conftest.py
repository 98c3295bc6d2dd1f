import pytest
from specs import box

import nextbatch as nb


@pytest.fixture
def spec():
    return {"seed": 1, "strategy": "random", "settings": box(2), "targets": {"y": {"goal": "max"}}}


@pytest.fixture
def campaign(spec, tmp_path):
    """An empty campaign, in a folder of its own."""
    (tmp_path / "lab").mkdir()
    with nb.Campaign.create(spec, tmp_path / "lab" / "c.nb") as campaign:
        yield campaign
