import numpy as np
import pytest
from insight.simulated import SPEC, hill, simulated, text_of, told

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.data.objectives import Goals

AGED = SPEC["settings"] | {"Age": {"fixed": 28, "unit": "d"}}


def aged():
    """Every other sample was tested late, and is the stronger for it."""
    rows = simulated(count=40)
    return [row | ({"Age": 90, "y": row["y"] + 40} if n % 2 else {"Age": 28}) for n, row in enumerate(rows)]


def test_the_best_is_of_our_context_in_status_review_and_search():
    campaign = told(rows := aged(), settings=AGED)
    status, state, ours = campaign.status(), campaign.state(), max(row["y"] for row in rows[::2])
    [best] = status["best_measured"]
    assert best["y"] == ours == status["growth"][-1]["best"]
    assert status["review"]["best_predicted"][0]["design"]["Age"] == 28
    assert {row["why"] for row in status["set_apart"]} == {"of another Age than 28 d"}
    assert [row["y"] for row in status["set_apart"]] == sorted(
        (r["y"] for r in rows if r["y"] > ours), reverse=True
    )
    effects = status["review"]["targets"]["y"]["effects"]
    assert "Age" not in [effect["variable"] for effect in effects] and max(effects[0]["y"]) < 110
    acquisition = Acquisition.of(state.surrogate, Goals(state.spec, {}), state.history, state.surrogate.space)
    assert {*map(tuple, acquisition.baseline.values)} == {*map(tuple, state.history.values[::2])}


def test_with_nothing_of_our_context_there_is_no_best_and_no_advice():
    status = told(aged()[1::2], settings=AGED).status()
    assert not (status["best_measured"] or status["growth"] or status["review"]["stopping"])
    assert status["set_apart"] and not status["review"]["best_predicted"]


def test_related_work_is_never_the_best_uses_no_budget_and_does_not_test_the_model():
    settings = SPEC["settings"] | {"Source": {"fixed": "lab"}}
    campaign = told([row | {"Source": "paper"} for row in simulated()], settings=settings, budget=20)
    assert "Every result is from related work" in text_of(campaign.review())
    campaign.tell([row | {"Source": "lab", "y": row["y"] - 30} for row in simulated(count=9, seed=1)])
    status = campaign.status()
    assert status["best_measured"][0]["Source"] == "lab" and status["review"]["stopping"]["remaining"] == 11
    assert status["review"]["targets"]["y"]["recipes"] == 9


@pytest.mark.parametrize(("recipe", "why"), [({"a": 9, "b": 9}, "rules"), ({"a": 12, "b": 0}, "bounds on a")])
def test_a_recipe_that_the_spec_forbids_is_listed_apart_and_is_no_reason_to_stop(recipe, why):
    rows = [*simulated(lambda a, b, c: 10 + 2 * a + b, 12, reach=5), recipe | {"c": 1}]
    rows[-1]["y"] = 10 + 2 * recipe["a"] + recipe["b"]
    status = told(rows, rules=["a + b <= 14"]).status()
    [apart] = status["set_apart"]
    assert why in apart["why"] and status["best_measured"][0]["y"] == max(row["y"] for row in rows[:-1])
    assert status["review"]["stopping"]["chance_batch"] > 0.5


def test_a_design_that_was_made_a_hair_beyond_its_bound_still_counts():
    campaign = told(simulated(count=6))
    id = campaign.ask(1, fix={"b": 10})["id"][0]
    campaign.correct(id, {"b": 10.04, "y": 120})
    assert campaign.status(refresh=False)["best_measured"][0]["id"] == id
    campaign.correct(id, {"b": 11})
    assert campaign.status(refresh=False)["set_apart"][0]["id"] == id


@pytest.mark.parametrize(("goal", "bound"), [("max", ">110"), ("min", "<50")])
def test_a_bound_outranks_its_own_number_and_keeps_its_text(goal, bound):
    rows = [
        *simulated(count=6),
        *({"a": a, "b": 1, "c": 1, "y": y} for a, y in enumerate([bound[1:], bound])),
    ]
    [best] = told(rows, targets={"y": {"goal": goal}}).status()["best_measured"]
    assert (best["y"], best["y_text"]) == (float(bound[1:]), bound)


def test_with_limits_and_no_goal_every_recipe_that_meets_them_is_shown_once():
    rows = simulated()
    meeting = [row["y"] for row in rows if row["y"] >= 100]
    status = told(
        [*rows, *(row | {"y": row["y"] + 0.01} for row in rows)], targets={"y": {"at_least": 100}}
    ).status()
    assert [row["y"] for row in status["best_measured"]] == meeting and len(meeting) > 3


def test_the_best_predicted_quotes_the_mean_of_its_replicates():
    top = [{"a": 6, "b": 10, "c": 5, "y": hill(6, 10, 5) + error} for error in (-2, 0.5, 1, 0.5)]
    status = told([*top, *simulated()]).status()
    [best] = status["review"]["best_predicted"]
    assert best["measured"]["y"] == pytest.approx(np.mean([row["y"] for row in top]))
    assert best["id"] == status["best_measured"][0]["id"] and "the mean of 4" in text_of(status["review"])


def test_a_computed_goal_is_in_the_best_and_is_not_judged():
    targets = SPEC["targets"] | {"heat": {"goal": "min"}}
    status = told(simulated(), computed={"heat": "a + c"}, targets=targets).status()
    assert all(row["heat"] == pytest.approx(row["a"] + row["c"]) for row in status["best_measured"])
    assert list(status["review"]["targets"]) == ["y"] and len(status["review"]["best_predicted"]) > 1
    assert status["review"]["stopping"]["advice"] != "cannot tell"
