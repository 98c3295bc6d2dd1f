import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks import methods, problems, runs
from benchmarks.__main__ import app
from benchmarks.problems import emulators
from benchmarks.problems.pool import Pool


@pytest.mark.parametrize("name", ["sphere", "rosenbrock", "alloy_process", "alloy_pareto", "dtlz2"])
def test_a_kept_curve_is_reproduced(name):
    kept = runs.kept(runs.CURVES, "random")[name][0]
    assert np.allclose(runs.run(methods.peer("random"), name, 0)["curve"], kept["curve"])


def test_any_point_settles_on_a_new_recipe_that_makes_the_total():
    problem, rng = problems.load("alloy_process"), np.random.default_rng(0)
    tried = []
    for point in [*rng.random((50, 14)), *np.eye(14), *np.zeros((3, 14)), np.eye(14)[[3, 5]].sum(axis=0)]:
        tried.append(problem.settle(point, tried, rng))
    frame = pd.DataFrame(problem.designs(np.array(tried)))
    assert np.allclose(frame.iloc[:, :10].sum(axis=1), 100)
    assert not frame.duplicated().any()
    assert np.array_equal(problem.points(frame), tried)
    with pytest.raises(ValueError, match="off the grid"):
        problem.points(frame.assign(Rolling=2.5))


def test_labels_go_to_a_method_by_name_and_come_back_as_the_same_points():
    problem = problems.load("catalysts_by_8")
    points = problem.sample(20, np.random.default_rng(0))
    frame = pd.DataFrame(problem.designs(points))
    assert set(frame.solvent) <= set(problem.spec["settings"]["solvent"]["choices"])
    assert np.array_equal(problem.points(frame), points)


def test_an_emulator_follows_its_table():
    table = pd.DataFrame({"x": np.tile(np.arange(21.0), 2), "route": np.repeat(["a", "b"], 21)})
    problem = emulators.settings(Pool(table.assign(y=(table.route == "b") - (table.x / 7 - 2) ** 2), "max"))
    every = np.array([[step / 20, route] for step in range(21) for route in (0, 1)])
    assert problem.designs(every[[problem.truth(every).argmin()]]) == [{"x": 14, "route": "route_1"}]


def test_a_pool_averages_replicates_and_keeps_only_ranks():
    pool = Pool(pd.DataFrame({"x": [1, 1, 2, 2], "route": list("aaab"), "y": [0, 10, 6, 1]}), "max")
    assert pool.curve(pool.points(pd.DataFrame({"x": [2, 1, 2], "route": list("aab")}))) == [0, 3333, 6666]
    with pytest.raises(ValueError, match="not a recipe"):
        pool.points(pd.DataFrame({"x": [1], "route": ["b"]}))


def test_held_out_problems_need_a_flag():
    result = CliRunner().invoke(app, ["ours", "gallagher"])
    assert result.exit_code == 2
    assert "held out" in result.output
