import numpy as np
import pytest
from loop import Loop
from scipy.stats import spearmanr
from specs import box, spec_of

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.data.history import History, Trial
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import hypervolume, non_dominated
from nextbatch.models.fit import fit_surrogate
from nextbatch.models.gp import learning
from nextbatch.space.space import space_of


def fitted(loop):
    return fit_surrogate(loop.spec, loop.history, {})


def test_one_wild_result_leaves_the_good_rows_in_order():
    loop = Loop(spec_of(settings=box(2)), lambda d: 60 * d["x0"] + 40 * d["x1"] ** 2).start(25)
    good = loop.history
    loop.trials.append(Trial({"x0": 0.52, "x1": 0.48}, results={"y": -5000}))
    assert spearmanr(fitted(loop).predict(good.values).predicted["y"][0], good.results[:, 0]).statistic > 0.99


def test_rows_count_for_the_targets_that_they_have():
    spec = spec_of(
        settings=box(1), targets={"a": {"goal": "max"}, "b": {"goal": "min"}, "c": {"goal": "max"}}
    )
    loop = Loop(
        spec, lambda d: {"a": 1000 * d["x0"]} if round(d["x0"] * 20) % 2 else {"b": 5 - d["x0"]}
    ).start(30)
    predicted = fitted(loop).predict(np.array([[0.5]])).predicted
    assert {name: mean[0] for name, (mean, _) in predicted.items()} == pytest.approx(
        {"a": 500, "b": 4.5}, rel=0.01
    )


def test_rows_out_of_bounds_and_unlisted_labels_train():
    spec = spec_of(settings={"x": {"range": [0, 1]}, "route": {"choices": ["a"]}})
    designs = [{"x": x, "route": route} for x in np.linspace(3.001, 9, 8) for route in "ab"]
    loop = Loop(spec, lambda d: d["x"] + 10 * (d["route"] == "b"))
    loop.tell(designs)
    assert fitted(loop).predict(loop.history.values).predicted["y"][0] == pytest.approx(
        loop.history.results[:, 0], abs=0.1
    )


def test_a_long_history_is_thinned_but_keeps_its_best(monkeypatch):
    monkeypatch.setattr(learning, "MOST_RECIPES", 30)
    loop = Loop(spec_of(settings=box(3)), lambda d: d["x0"] + d["x1"]).start(200)
    seen = fitted(loop).models["y"].seen
    assert len(seen.points) == 30
    assert seen.results.max() == loop.history.results.max()


def test_descriptors_are_used_only_where_they_help():
    parts = {part: [0, 100] for part in ["Al", "Ti", "V", "Cr", "Fe", "Co", "Ni", "Cu"]}
    spec = spec_of(mixtures={"m": {"unit": "at%", "parts": parts, "step": 1}})

    def by_electrons(design):
        return np.sin(np.dot(list(design.values()), [3, 4, 5, 6, 8, 9, 10, 11]) / 40)

    assert "VEC" in fitted(Loop(spec, by_electrons).start(50)).models["y"].features.names
    assert "VEC" not in fitted(Loop(spec, lambda d: np.sin(d["V"] / 10)).start(50)).models["y"].features.names


def test_goals_make_one_figure_of_merit_whose_scale_stays():
    targets = {"a": {"goal": "max", "weight": 3, "scale": 10}, "b": {"goal": 5.0, "weight": 1, "at_most": 8}}
    spec = spec_of(settings=box(1), targets=targets)
    trials = [Trial({"x0": 0}, results={"a": a, "b": b}) for a, b in [(10, 5), (20, 7), (90, 9)]]
    history, memory = History.of(spec, trials), {}
    goals = Goals.of(spec, history, memory)
    assert goals.utilities(history.results)[:, 0] == pytest.approx([3 / 4, (6 - 1) / 4, (27 - 2) / 4])
    assert goals.front(history.results).tolist() == [1]
    goals.remember_scales(memory)
    assert Goals.of(spec, History.of(spec, trials[:2]), memory).scales == {"a": 10, "b": 2}


@pytest.mark.parametrize("goals", [2, 3, 4])
def test_hypervolume_agrees_with_moocore(goals):
    import moocore

    points = np.random.default_rng(goals).random((40, goals)).round(1)
    reference = np.full(goals, 0.1)
    assert hypervolume(points, reference) == pytest.approx(
        moocore.hypervolume(points, reference, maximise=True)
    )
    assert (
        sorted(non_dominated(points))
        == np.flatnonzero(moocore.is_nondominated(points, maximise=True)).tolist()
    )


def test_a_design_that_fills_a_gap_in_the_front_is_worth_most():
    spec = spec_of(settings=box(1), targets={"a": {"goal": "max"}, "b": {"goal": "min"}})
    loop = Loop(spec, lambda d: {"a": d["x0"], "b": d["x0"]})
    loop.tell([{"x0": x} for x in (0, 0.1, 0.2, 0.3, 0.9, 1)])
    acquisition = Acquisition.of(fitted(loop), Goals.of(spec, loop.history, {}), loop.history, space_of(spec))
    grid = np.linspace(0, 1, 21)[:, None]
    assert grid[acquisition(grid).argmax()] == pytest.approx(0.6)
    assert np.exp(acquisition(grid).max()) == pytest.approx(0.3 * 0.3, rel=0.05)
