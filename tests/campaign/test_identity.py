"""Which rows are experiments, and which experiment each is. All tables are made up."""

import shutil

import pytest

import nextbatch as nb
from nextbatch.sheets import Upload

SPEC = {
    "seed": 1,
    "strategy": "random",
    "settings": {"x": {"range": [0, 100], "step": 1}, "t": {"range": [1, 9], "step": 1}},
    "targets": {"y": {"goal": "max"}},
}


@pytest.fixture
def lab():
    return nb.Campaign.create(SPEC)


@pytest.fixture
def copies(tmp_path):
    with nb.Campaign.create(SPEC, tmp_path / "a.nb") as first:
        first.tell([{"x": 1, "t": 1, "y": 1}])
    return nb.Campaign.open(tmp_path / "a.nb"), nb.Campaign.open(
        shutil.copy(tmp_path / "a.nb", tmp_path / "b.nb")
    )


def tell(campaign, text, name="lab.csv", **options):
    return campaign.tell(Upload(name, text.replace(" | ", "\n").encode()), **options)


def column(campaign, name):
    return [row.get(name) for row in campaign.table().rows]


def test_copies_hand_out_other_ids_and_take_each_others_sheets(copies):
    batches = [
        campaign.ask(3).assign(y=range(start, start + 3))
        for campaign, start in zip(copies, (10, 20), strict=True)
    ]
    told = {row.id: (row.x, row.y) for batch in batches for row in batch.itertuples()}
    assert len(told) == 6
    for campaign in copies:
        for batch in batches * 2:
            campaign.tell(batch)
        assert {row["id"]: (row["x"], row["y"]) for row in campaign.table().rows[1:]} == told
    with pytest.raises(nb.InputError, match="Give the whole id"):
        copies[0].fail(batches[0]["id"][0][:-5])


def test_an_id_needs_no_tag_where_its_number_is_enough(copies):
    id = copies[0].ask(1)["id"][0]
    assert copies[0].tell([{"id": id[:-5].lower(), "y": 5}]).changed[0]["id"] == id
    with pytest.raises(nb.InputError, match="needs a whole recipe"):
        copies[1].tell([{"id": id, "y": 5}])


def test_a_copy_is_told_whole_and_nothing_doubles(copies):
    first, second = copies
    for campaign in copies:
        tell(campaign, "x,t,y | 2,2,20")
    second.tell(second.ask(2).assign(y=[30, None]))
    before = second.path.read_bytes()
    assert len(first.tell(second.path).added) == 2 and first.tell(second.path).event is None
    assert (column(first, "y"), column(first, "status")[-1]) == ([1, 20, 30, None], "pending")
    assert second.path.read_bytes() == before


def test_another_campaign_is_earlier_work_and_may_lack_variables(tmp_path):
    old = nb.Campaign.create({**SPEC, "settings": {"x": {"range": [0, 9]}}}, tmp_path / "old.nb")
    old.tell([{"x": 1, "y (GPa)": 2}, {"x": 2}])
    settings = SPEC["settings"] | {"Source": {"fixed": "lab"}}
    new = nb.Campaign.create({**SPEC, "settings": settings, "targets": {"y": {"goal": "max", "unit": "MPa"}}})
    with pytest.raises(nb.InputError, match="--set Source="):
        new.tell(old.path)
    new.tell(old.path, set={"Source": "2025"})
    new.tell([{"x": 3, "y": 5}, {"x": 4}], set={"Source": "simulated"})
    new.tell([{"x": 5, "t": 1, "Source": None}])
    assert (column(new, "Source"), column(new, "y")) == (["2025", "simulated", "lab"], [2000, 5, None])
    for given, cause in [({"x": 1}, "column 'x' gives it"), ({"Sorce": "a"}, "Did you mean 'Source'")]:
        with pytest.raises(nb.InputError, match=cause):
            new.tell([{"x": 1, "t": 1, "y": 1}], set=given)


@pytest.mark.parametrize(
    "again",
    [
        "No.,x,t,y | 4,40,4,400 | 1,10,1,100 | 2,25,2,200 | 3,30,3,300",
        "No.,x,t,y | 1,40,4,400 | 2,10,1,100 | 3,25,2,200 | 4,30,3,300",
        "No.,x,t,y | 4,40,4,400 | 1,10,1,100 | 2,25,2,205 | 3,30,3,300",
    ],
)
def test_a_corrected_row_stays_one_experiment_though_rows_were_inserted(lab, again):
    tell(lab, "No.,x,t,y | 1,10,1,100 | 2,20,2,200 | 3,30,3,300")
    with pytest.raises(nb.InputError, match="column x has 25 where 20 is stored"):
        tell(lab, again)
    tell(lab, again, changed="correct")
    assert column(lab, "x") == [10, 25, 30, 40]


def test_waiting_samples_that_were_renamed_are_not_doubled(lab):
    tell(lab, "Sample,x,t,y | k1,1,1, | k2,2,2,")
    tell(lab, "Sample,x,t,y | May-1,1,1, | May-2,2,2,", "renamed.csv")
    assert column(lab, "label") == ["May-1", "May-2"]
    tell(lab, "Sample,x,t,y | May-1,1,1,5 | May-2,2,2,6 | May-3,1,1, | May-4,2,2,", "renamed.csv")
    assert column(lab, "y") == [5, 6, None, None]


def test_replicates_beside_an_id_are_told_once(lab):
    id = lab.ask(1)["id"][0]
    for _ in range(2):
        tell(lab, f"id,y 1,y 2,y 3 | {id},5,5,6")
    assert (column(lab, "y"), len(set(column(lab, "x")))) == ([5, 5, 6], 1)


def test_the_first_unit_is_remembered_until_it_is_undone(lab):
    tell(lab, "x,t,y (mM) | 1,1,300")
    tell(lab, "x,t,y (M) | 2,1,0.4 | 3,1,>0.5", "b.csv")
    lab.tell([{"x": 4, "t": 1, "y": "600000 uM"}])
    assert lab.state().history.results[:, 0].tolist() == [300, 400, 500, 600]
    with pytest.raises(nb.InputError, match="cannot be converted to mM"):
        tell(lab, "x,t,y (mm) | 5,1,1", "c.csv")
    for _ in range(3):
        lab.undo()
    assert tell(lab, "x,t,y (mm) | 5,1,1", "c.csv").added


GAPS = "x,t,y | 1,1,5 | 2,1, | 3,1,6 | 4,1, | 5,1,"


def test_only_the_blank_rows_that_end_a_sheet_are_under_way(lab):
    receipt = tell(lab, GAPS)
    assert (column(lab, "x"), receipt.blank_in_doubt) == ([1, 3, 4, 5], [3])
    assert "--blank pending" in receipt.notes[0]
    assert len(tell(lab, GAPS, blank="pending").added) == 1


def test_a_long_list_of_blank_rows_is_not_under_way_unless_a_status_says_so(lab):
    rows = " | ".join(f"{x},1," for x in range(1, 60))
    assert len(tell(lab, f"x,t,y | 0,1,5 | {rows}").blank_in_doubt) == 59
    assert tell(lab, "x,t,y,status | 1,2,,pending | 2,2,7,", "b.csv").added[0]["status"] == "pending"


def test_a_table_of_every_design_leaves_its_blank_rows_to_be_proposed():
    lab = nb.Campaign.create({**SPEC, "settings": {"x": {"values": [1, 2, 3]}, "t": {"values": [1, 2]}}})
    tell(lab, "x,t,y | 1,1,5 | 1,2,6 | 2,1, | 2,2, | 3,1, | 3,2,")
    assert len(lab.ask(8)) == 4


def test_listed_candidates_are_chosen_among_until_they_are_used_up_or_undone(tmp_path):
    tell(nb.Campaign.create(SPEC, tmp_path / "c.nb"), GAPS, blank="candidates")
    lab = nb.Campaign.open(tmp_path / "c.nb")
    assert tell(lab, GAPS, blank="candidates").event is None
    assert len(lab.ask(8, dry_run=True)) == 3
    lab.undo()
    assert len(lab.ask(8, dry_run=True)) == 8
    tell(lab, GAPS, blank="candidates")
    batch = lab.ask(8)
    assert sorted(zip(batch["x"], batch["candidate_row"], strict=True)) == [(2, 3), (4, 5), (5, 6)]
    assert len(lab.ask(8)) == 8


def test_a_setting_that_its_condition_leaves_out_needs_no_cell():
    settings = {"Route": {"choices": ["air", "UV"]}, "Lamp": {"range": [5, 50], "when": "Route == 'UV'"}}
    lab = nb.Campaign.create({**SPEC, "settings": settings, "computed": {"half": "y / 2"}})
    assert not tell(lab, "Route,Lamp,y,half,well | air,-,1,0.5,A1 | UV,9,2,1,A2").notes
    assert not tell(lab, "Route,Lamp,y | air,0,1 | UV,9,2", "b.csv").added
    assert not tell(lab, "Route,y | air,3", "c.csv", changed="replicate").notes
    assert "no value for Lamp" in tell(lab, "Route,Lamp,y | UV,,4", "d.csv").notes[0]


def test_a_cost_is_computed_until_one_is_told():
    mixtures = {"paint": {"step": 10, "parts": {"A": [0, 100], "B": [0, 100]}}}
    targets = {"y": {"goal": "max"}, "cost": {"goal": "min"}}
    lab = nb.Campaign.create(
        {**SPEC, "settings": {}, "mixtures": mixtures, "prices": {"A": 2, "B": 4}, "targets": targets}
    )
    lab.tell([{"A": 50, "B": 50, "y": 1, "cost": 3}])
    assert list(lab.spec.measured) == ["y"]
    lab.tell([{"A": 40, "B": 60, "y": 1, "cost": 9}])
    assert list(lab.spec.measured) == ["y", "cost"]
    lab.undo()
    assert list(lab.spec.measured) == ["y"]


def test_an_inexact_amount_is_no_result(lab):
    assert lab.tell([{"x": "<1", "t": 1}]).added[0]["status"] == "pending"
