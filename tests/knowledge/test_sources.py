import numpy as np
import pandas as pd
import pytest

import nextbatch as nb
from nextbatch.study.backtest import backtest

BOX = {name: {"range": [0, 1], "step": 0.02} for name in "abc"}
SPEC = {"seed": 1, "settings": BOX | {"Source": {"fixed": "lab"}}, "targets": {"y": {"goal": "max"}}}


def truth(table):
    return 50 + 10 * np.sin(9 * table.a) - 60 * (table.b - 0.3) ** 2 + 8 * table.a * np.cos(5 * table.c)


def rows(count, seed, label="lab", result=truth):
    table = pd.DataFrame(np.random.default_rng(seed).integers(51, size=(count, 3)) / 50, columns=[*"abc"])
    return table.assign(y=result(table), Source=label)


def simulated(count=200, seed=0, label="model"):
    return rows(count, seed, label, lambda table: 3 * truth(table) + 400)


def told(*tables, spec=SPEC, **options):
    campaign = nb.Campaign.create(spec, **options)
    for table in tables:
        campaign.tell(table)
    return campaign


def error(campaign, **columns):
    unseen = rows(100, 99).assign(**columns)
    predicted = campaign.predict(unseen[campaign.spec.variables])
    return np.sqrt(np.mean((predicted.y_pred - unseen.y) ** 2))


def verdicts(campaign):
    return {each["source"]: each["verdict"] for each in campaign.review()["targets"]["y"]["sources"]}


def test_a_simulation_on_another_scale_lends_its_shape_and_not_its_level():
    campaign = told(simulated(), rows(10, 1))
    assert error(campaign) < 0.25 * error(told(rows(10, 1)))
    assert verdicts(campaign) == {"Source = model": "trusted"}
    assert truth(campaign.ask(6)).min() > truth(rows(1000, 5)).quantile(0.9)


def test_a_row_with_a_related_label_is_predicted_as_that_study_would_have_it():
    campaign, theirs = told(simulated(), rows(10, 1)), simulated(5, 3)
    assert campaign.predict(theirs.drop(columns="y")).y_pred.tolist() == pytest.approx(
        theirs.y.tolist(), abs=8
    )
    assert campaign.model().sample(theirs.drop(columns="y"), 20)["y"].mean() > 400


def test_the_one_good_source_among_several_is_told_from_the_others():
    shuffled = [
        simulated(60, seed, f"noise {seed}").assign(y=np.random.default_rng(seed).normal(size=60))
        for seed in (2, 3, 4)
    ]
    campaign = told(*shuffled, simulated(), rows(14, 1))
    found = verdicts(campaign)
    assert found.pop("Source = model") == "trusted"
    assert "trusted" not in found.values()
    assert error(campaign) < 0.4 * error(told(rows(14, 1)))


def test_a_reversed_source_is_used_reversed():
    campaign = told(rows(200, 0, "other", lambda table: -truth(table)), rows(10, 1))
    assert verdicts(campaign) == {"Source = other": "reversed"}
    assert error(campaign) < 2


@pytest.mark.parametrize("ours", [0, 1, 3])
def test_a_source_guides_the_first_batch_which_stays_varied(ours):
    campaign = told(simulated(), *([rows(ours, 1)] if ours else []))
    batch = campaign.ask(6)
    assert truth(batch).max() > truth(rows(1000, 5)).quantile(0.99)
    assert batch[[*"abc"]].std().max() > 0.2
    assert verdicts(campaign) == {"Source = model": "untested"}


def test_before_any_result_of_ours_a_study_is_taken_at_its_word():
    recipes = rows(30, 4)
    predicted = told(rows(80, 0, "last year")).predict(recipes.drop(columns="y")).y_pred
    assert np.polyfit(recipes.y, predicted, 1)[0] == pytest.approx(1, abs=0.15)


def test_our_failures_outweigh_a_source_that_vouches_for_them():
    campaign = told(simulated())
    failed = campaign.ask(2)
    campaign.fail(failed.id)
    assert campaign.predict(failed[[*"abc"]]).p_success.max() < 0.3
    assert campaign.ask(1).p_success[0] < 0.9


def test_a_source_may_lack_a_variable():
    def without_c(table):
        return truth(table.assign(c=0.3))

    campaign = told(rows(10, 1))
    alone = error(campaign)
    campaign.tell(rows(100, 0, "old", without_c).drop(columns="c"))
    assert error(campaign) < 0.75 * alone


def test_many_small_studies_share_one_model():
    theirs = simulated(90).assign(Source=[f"paper {number // 3}" for number in range(90)])
    assert verdicts(told(theirs, rows(10, 1))) == {"30 small studies": "trusted"}


def test_related_rows_use_no_budget_and_no_stage_and_make_no_recipe_tried(tmp_path):
    settings = {"a": {"values": [0, 1, 2]}, "Source": {"fixed": "lab"}}
    spec, path = SPEC | {"settings": settings, "strategy": "random:2, bo"}, tmp_path / "campaign.nb"
    theirs = [{"a": a % 3, "Source": "old", "y": a} for a in range(9)]
    told(theirs, [{"a": 2, "y": 1}], spec=spec, path=path).close()
    ours = nb.optimize(lambda design: design["a"], spec, budget=3, path=path).experiments()[10:]
    assert sorted(ours.a) == [0, 1]
    assert ours.proposed_by.tolist() == ["random", "bo"]


def test_a_reopened_campaign_with_a_source_proposes_the_same(tmp_path):
    unbroken, path = told(simulated(60), rows(6, 1)), tmp_path / "campaign.nb"
    with told(simulated(60), rows(6, 1), path=path) as first:
        first.ask(1)
    unbroken.ask(1)
    assert nb.Campaign.open(path).ask(2)[[*"abc"]].equals(unbroken.ask(2)[[*"abc"]])


def test_a_target_with_many_results_informs_one_with_few():
    spec = SPEC | {"targets": {"y": {"goal": "max"}, "z": {"goal": "min"}}}
    table = rows(120, 1).assign(z=lambda table: 2 * table.y)
    campaign = told(table.assign(y=table.y[:8]), spec=spec)
    assert error(campaign) < 0.3 * error(told(rows(120, 1)[:8]))
    (source,) = campaign.review()["targets"]["y"]["sources"]
    assert source["source"] == "z" and source["weight"] > 0.7
    assert not campaign.review()["targets"]["z"]["sources"]


def test_a_function_guides_a_campaign_that_has_no_result():
    spec = {"seed": 1, "settings": BOX | {"kind": {"choices": ["x", "z"]}}, "targets": {"y": {"goal": "min"}}}

    def rough(table):
        return (table.kind == "x") * 30 - truth(table)

    found = nb.optimize(lambda d: 2 * rough(pd.DataFrame([d]))[0], spec, budget=3, priors={"y": rough})
    assert found.experiments().y.min() < -2 * truth(rows(1000, 5)).quantile(0.99)


def test_a_function_is_given_again_on_opening_and_may_be_silent_on_some_designs(tmp_path):
    told(rows(10, 1), path=tmp_path / "campaign.nb").review()
    priors = {"y": lambda table: truth(table).where(table.c < 0.97)}
    campaign = nb.Campaign.open(tmp_path / "campaign.nb", priors=priors)
    assert verdicts(campaign) == {"your function": "trusted"}
    assert error(campaign) < 0.5 * error(nb.Campaign.open(tmp_path / "campaign.nb"))


def test_a_computed_quantity_as_a_prior():
    spec = SPEC | {
        "computed": {"rough": "-(b - 0.3) ** 2"},
        "targets": {"y": {"goal": "max", "prior": "rough"}},
    }
    assert told(spec=spec).ask(1).b[0] == pytest.approx(0.3, abs=0.1)
    with pytest.raises(nb.InputError, match=r"'ruogh' is not under \[computed\].*rough"):
        told(spec=spec | {"targets": {"y": {"goal": "max", "prior": "ruogh"}}})


@pytest.mark.parametrize(
    ("priors", "cause"),
    [
        ({"Y": truth}, "'Y' is not a measured target"),
        ({"y": 3}, "must be a function"),
        (truth, "is a dict"),
        ({"y": lambda table: [1, 2]}, "one number for each"),
        ({"y": lambda table: table.a * np.nan}, "gives no number"),
    ],
)
def test_a_bad_prior_is_named(priors, cause):
    with pytest.raises(nb.InputError, match=cause):
        told(priors=priors).ask(1)


def test_a_backtest_replays_with_and_without_related_work():
    found = backtest(SPEC, pd.concat([simulated(100), rows(150, 1)]), runs=2, batch=1, budget=6)
    reached = {row["strategy"]: row["median"] for row in found.rows if row["milestone"] != "the best"}
    assert found.recipes == 150
    assert reached["auto"] == 1 and reached["auto, no related work"] != 1
