"""That the strategies which follow the surrogate find what is wanted."""

import numpy as np
import pytest
from loop import Loop
from scipy.spatial.distance import cdist, pdist
from specs import box, spec_of

from nextbatch.data.history import Trial
from nextbatch.data.pareto import hypervolume
from nextbatch.errors import InputError
from nextbatch.models.gp import model
from nextbatch.problems import alloy
from nextbatch.search.shortlist import Shortlist
from nextbatch.strategies.batch import check_strategy


@pytest.fixture(params=["auto", "bo", "dqn"])
def make_spec(request):
    options = {"dqn": {"first_updates": 100, "updates": 10}}
    return lambda **sections: spec_of(strategy=request.param, options=options, **sections)


def bowl(design):
    return -((design["x0"] - 0.7) ** 2) - (design["x1"] - 0.25) ** 2


def points(designs):
    return np.array([list(design.values()) for design in designs])


def test_finds_the_top_of_a_bowl(make_spec):
    assert {"x0": 0.7, "x1": 0.25} in Loop(make_spec(settings=box(2)), bowl).run(20)


def test_a_large_surrogate_has_the_last_word_over_its_sketch(make_spec, monkeypatch):
    monkeypatch.setattr(model, "LARGE_RECIPES", 20)
    monkeypatch.setattr(model, "SKETCHED_RECIPES", 6)
    spec, top = make_spec(settings=box(2)), {"x0": 0.7, "x1": 0.25}
    assert top in Loop(spec, bowl).start(40).ask(2)
    everything = [{"x0": a / 20, "x1": b / 20} for a in range(21) for b in range(21)]
    assert Loop(spec, bowl).start(40).ask(1, candidates=everything) == [top]


def test_a_shortlist_finds_what_scoring_every_candidate_would():
    rng = np.random.default_rng(0)
    candidates, chosen = rng.random((1200, 2)), [np.full(2, 9.0)]

    def score(values):
        return values.sum(axis=1) + np.log(cdist(values, chosen).min(axis=1).clip(1e-9, 0.3))

    shortlist = Shortlist(candidates, score(candidates))
    for _ in range(8):
        best = shortlist.best_of(candidates, score)[0]
        assert best == score(candidates).argmax()
        chosen.append(candidates[best])
        candidates = np.delete(candidates, best, axis=0)


def test_a_very_large_batch_stays_better_than_chance_to_its_end(monkeypatch):
    monkeypatch.setattr("nextbatch.strategies.modelled.THOROUGH_DESIGNS", 8)
    batch = Loop(spec_of(settings=box(2, 101)), bowl).start(12).ask(40)
    assert np.mean([bowl(design) for design in batch[8:]]) > -0.1  # At random, -0.27.
    assert pdist(points(batch)).min() > 0.02


def test_the_planner_grows_bolder_only_once_the_peak_is_climbed():
    spec = spec_of(
        settings=box(2, 1001), strategy="dqn", options={"dqn": {"first_updates": 50, "updates": 5}}
    )
    loop = Loop(spec, lambda design: design["x0"] + design["x1"]).start(10)
    assert loop.run(1) == [{"x0": 1, "x1": 1}]
    assert loop.memory["dqn/beta"] == 1
    loop.run(1)
    assert loop.memory["dqn/beta"] > 1


def test_bo_looks_elsewhere_once_the_peak_is_climbed():
    loop = Loop(spec_of(settings=box(3, 1001), strategy="bo"), lambda design: sum(design.values())).start(12)
    assert loop.run(1) == [{"x0": 1, "x1": 1, "x2": 1}]
    assert np.median(cdist(points(loop.run(9)), [[1, 1, 1]])) > 0.05


def test_closes_in_on_an_aim(make_spec):
    loop = Loop(
        make_spec(settings=box(2, 101), targets={"y": {"goal": 37.0}}), lambda d: 90 * d["x0"] * d["x1"]
    )
    loop.run(16)
    assert np.abs(loop.history.results - 37).min() < 0.3


def test_a_limit_on_an_outcome_moves_the_optimum(make_spec):
    targets = {"y": {"goal": "max"}, "load": {"at_most": 0.42}}
    loop = Loop(make_spec(settings=box(2), targets=targets), lambda d: {"y": bowl(d), "load": d["x0"]})
    assert {"x0": 0.4, "x1": 0.25} in loop.run(20)


def test_weights_set_the_compromise(make_spec):
    targets = {"a": {"goal": "min", "weight": 3, "scale": 1}, "b": {"goal": "min", "weight": 1, "scale": 1}}
    loop = Loop(
        make_spec(settings=box(1, 101), targets=targets),
        lambda d: {"a": d["x0"] ** 2, "b": (1 - d["x0"]) ** 2},
    )
    assert min(abs(design["x0"] - 0.25) for design in loop.run(12)) <= 0.01


def test_a_batch_spreads_along_the_front(make_spec):
    def trade_off(design):
        loss = (design["x1"] - 0.5) ** 2
        return {"a": design["x0"] - loss, "b": 1 - design["x0"] ** 2 - loss}

    loop = Loop(make_spec(settings=box(2), targets={"a": {"goal": "max"}, "b": {"goal": "max"}}), trade_off)
    loop.start(8).run(3, n=4)
    assert hypervolume(loop.history.results, np.zeros(2)) > 0.88 * 2 / 3


def test_a_second_batch_keeps_away_from_the_pending_one(make_spec):
    rng = np.random.default_rng(0)
    loop = Loop(make_spec(settings=box(2, 1001)), lambda d: bowl(d) + 0.03 * rng.normal()).start(12)
    first = loop.ask(4)
    loop.trials += [Trial(design, "pending") for design in first]
    assert min(pdist(points(first)).min(), cdist(points(first), points(loop.ask(4))).min()) > 0.02


def test_units_do_not_matter(make_spec):
    def proposals(factor, reach):
        settings = {name: {"range": [0, reach], "step": reach / 20} for name in ("x0", "x1")}
        loop = Loop(
            make_spec(settings=settings), lambda d: factor * bowl({k: v / reach for k, v in d.items()})
        )
        return points(loop.start(8).ask(3)) / reach

    np.testing.assert_allclose(proposals(1e9, 1e-14), proposals(1, 1))


def test_failures_become_rare_where_the_optimum_lies_at_their_edge(make_spec):
    def cracks_above_60(design):
        return (
            None
            if design["x0"] > 0.6
            else design["x0"] - (design["x1"] - 0.3) ** 2 - (design["x2"] - 0.5) ** 2
        )

    loop = Loop(make_spec(settings=box(3, 51)), cracks_above_60)
    loop.run(40)
    assert loop.history.failed[20:].mean() < 0.25
    assert np.nanmax(loop.history.results) > 0.55
    doomed, safe = loop.batch.surrogate.success(np.array([[0.9, 0.3, 0.5], [0.4, 0.3, 0.5]]))
    assert doomed < 0.3 and safe > 0.8


def test_the_first_success_is_followed_where_most_recipes_fail(make_spec):
    loop = Loop(make_spec(settings=box(2, 101)), lambda d: None if d["x0"] > 0.15 else bowl(d))
    loop.tell([{"x0": x, "x1": y} for x in (0.05, 0.5, 0.9) for y in (0.2, 0.7)][1:])
    assert max(design["x0"] for design in loop.ask(3)) < 0.3


def test_history_that_breaks_a_rule_does_not_set_the_bar(make_spec):
    loop = Loop(make_spec(settings=box(2), rules=["x0 + x1 <= 0.55"]), bowl)
    loop.tell([{"x0": x, "x1": y} for x in (0.1, 0.3, 0.7, 1) for y in (0, 0.25, 0.6, 1)])
    assert {"x0": 0.5, "x1": 0.05} in loop.run(5)


def test_candidates_that_skip_half_a_step_are_left_out():
    settings = {"T": {"values": [700, 900], "skip": 0}, "t": {"values": [1, 4], "skip": 0, "skip_with": "T"}}
    loop = Loop(spec_of(settings=settings))
    candidates = [{"T": 0, "t": 4}, {"T": 700, "t": 0}, {"T": 700, "t": 4}]
    assert loop.ask(3, candidates=candidates) == candidates[2:]
    assert "skip_with" in loop.batch.notes[0]


@pytest.mark.parametrize("switch", ["turns", "random"])
def test_auto_switches_in_turn_or_at_random(switch):
    loop = Loop(spec_of(settings=box(2), options={"auto": {"switch": switch}}), bowl).start(5)
    loop.ask(12)
    assert set(loop.batch.proposed_by) == {"greedy", "bo"}
    assert (loop.batch.proposed_by == ["greedy", "bo"] * 6) == (switch == "turns")
    assert "auto/parameters" not in loop.memory


def test_the_planner_names_its_network_only_where_that_changed_the_winning_episode():
    def proposers(spec, function):
        loop = Loop(spec, function).start(100)
        loop.ask(16)
        return set(loop.batch.proposed_by)

    options, problem = {"strategy": "dqn", "options": {"dqn": {"first_updates": 2000}}}, alloy()
    assert proposers(spec_of(settings=box(1, 1001), **options), lambda d: d["x0"]) == {"greedy"}  # One step.
    assert proposers(spec_of(mixtures=problem.spec["mixtures"], **options), problem) == {"dqn", "greedy"}


def test_stages_hand_over_within_a_batch():
    loop = Loop(spec_of(settings=box(2), strategy="random:7, bo"), bowl).start(5)
    loop.ask(4)
    assert loop.batch.proposed_by == ["random", "random", "bo", "bo"]


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"strategy": "dqm"}, "Did you mean 'dqn'"),
        ({"strategy": "random, bo"}, "number of experiments"),
        ({"options": {"dqn": {"epsilon": 3}}}, "options.dqn.epsilon"),
        ({"options": {"dqn": {"epsilom": 0.1}}}, "Did you mean 'epsilon'"),
    ],
)
def test_a_bad_strategy_is_explained(sections, cause):
    with pytest.raises(InputError, match=cause):
        check_strategy(spec_of(settings=box(1), **sections))
