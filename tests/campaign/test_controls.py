import pytest

import nextbatch as nb

SPEC = {
    "seed": 0,
    "strategy": "random",
    "settings": {
        "Temp": {"values": [40, 60, 80]},
        "Base": {"choices": ["KOH", "NaH"]},
        "Cure": {"range": [1, 9], "step": 1, "skip": 0},
        "Bake": {"values": [100, 120, 140], "when": "Base == 'NaH'"},
    },
    "targets": {"y": {"goal": "max"}},
}


@pytest.fixture
def campaign():
    campaign = nb.Campaign.create(SPEC)
    campaign.tell(
        [
            {"id": "cool", "Temp": 40, "Base": "KOH", "Cure": 0, "y": 1},
            {"id": "hot", "Temp": 80, "Base": "NaH", "Cure": 2.5, "Bake": 120, "y": 2},
            {"id": "odd", "Temp": 63, "Base": "KOH", "Cure": 3, "y": 3},
        ]
    )
    return campaign


def rows(campaign, n=8, **options):
    return campaign.propose(n, explained=False, dry_run=True, **options).rows


def seen(rows, name):
    return {row.get(name) for row in rows}


def test_the_batch_shares_the_values_of_its_control(campaign):
    batch = rows(campaign, 4, same=["Temp", "Cure"], repeat="hot", fix={"Temp": [60, 80]})
    assert (len(batch), seen(batch, "Temp"), seen(batch, "Cure")) == (4, {80}, {2.5})
    listed = [{"Temp": temp, "Base": "KOH", "Cure": 1} for temp in (40, 60, 80)]
    assert [row["Temp"] for row in rows(campaign, same="Temp", repeat="hot", candidates=listed)] == [80, 80]


def test_a_control_that_skips_a_step_fits_any_value_of_it(campaign):
    batch = rows(campaign, same=["Cure", "Bake"], repeat=["cool", "hot"])
    assert (seen(batch, "Cure"), seen(batch, "Bake")) == ({0, 2.5}, {None, 120})
    assert len(rows(campaign, fix={"Cure": 4, "Bake": 100}, repeat="cool")) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"same": "Temp", "repeat": ["cool", "hot"]}, "has Temp = 40 and .* has Temp = 80"),
        ({"fix": {"Temp": 60}, "repeat": "hot"}, "has Temp = 80, which `fix` rules out"),
        ({"fix": {"Base": "KOH"}, "repeat": "hot"}, "has Base = NaH, which `fix` rules out"),
        ({"same": "Temp", "repeat": "odd"}, "has Temp = 63, which the spec does not allow"),
        ({"same": "Tmp", "repeat": "hot"}, "Cannot share 'Tmp'"),
    ],
)
def test_a_control_that_cannot_be_made_with_the_batch_is_refused(campaign, options, cause):
    with pytest.raises(nb.InputError, match=cause):
        campaign.ask(4, **options)
    assert not campaign.pending().rows


def test_sharing_a_setting_does_not_loosen_its_fixed_values(campaign):
    assert seen(rows(campaign, 20, same="Bake", fix={"Bake": [100, 140]}), "Bake") in ({100}, {140})
