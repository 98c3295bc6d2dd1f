import numpy as np
import pytest

from benchmarks import runs, schedules, scores, summary


def record(curve, seed=0):
    return {"problem": "levy", "seed": seed, "seconds": 1.0, "curve": curve}


@pytest.mark.parametrize(("ours", "needed"), [([[20, 100], [50, 1]], 50), ([[20, 100], [21, 1.1]], 440)])
def test_both_curves_must_make_99_percent_of_the_peers_gain(ours, needed):
    peer = [[20, 100], [100, 2], [150, 0.5], [220, 0]]
    lines = [scores.best_so_far(record(curve), 220)[None] for curve in (peer, ours)]
    assert scores.experiments_needed(*lines, first_count=20) == [150, needed]


def test_first_designs_count_towards_the_first_hit_but_not_as_finds():
    run = record([400, 9000, 500, 499, 99, 100])
    assert scores.top_found(run, first_count=2).tolist() == [0, 1, 2, 3]
    assert scores.first_top(run) == 5
    assert scores.first_top(record([100] * 60)) == 120


def test_the_best_peer_is_chosen_on_the_seeds_that_all_have_run(tmp_path):
    runs.keep(tmp_path, "botorch", record([[20, 9], [120, 2]]))
    runs.keep(tmp_path, "cma-es", record([[20, 9], [30, 3]]))
    runs.keep(tmp_path, "cma-es", record([[20, 1], [30, 0]], seed=1))
    text = summary.summary(summary.gather(tmp_path, {"levy": {0: record([[20, 9], [40, 1]])}}))
    assert "| levy | 1 | botorch, of 2 | 2 / 1 | 120 / 40 | 3.00 |" in text


def test_a_peer_that_lacks_one_of_our_seeds_is_not_compared(tmp_path):
    ours = {seed: record([[20, 9], [40, 1]], seed) for seed in (0, 1)}
    runs.keep(tmp_path, "hebo", record([[20, 9], [21, 0]]))
    for seed in ours:
        runs.keep(tmp_path, "botorch", record([[20, 9], [120, 2]], seed))
    assert "| levy | 2 | botorch, of 1 |" in summary.summary(summary.gather(tmp_path, {"levy": ours}))


def test_a_function_without_a_gp_peer_is_left_out_of_the_mean(tmp_path):
    runs.keep(tmp_path, "random", record([[20, 9], [120, 2]]))
    assert "Mean of" not in summary.summary(summary.gather(tmp_path, {"levy": {0: record([[20, 9]])}}))


def test_curves_of_a_problem_that_has_changed_are_refused(tmp_path):
    runs.keep(tmp_path, "botorch", record([[20, 9]]))
    with pytest.raises(ValueError, match="changed since botorch"):
        summary.gather(tmp_path, {"levy": {0: record([[20, 8]])}})


def test_the_mean_of_ratios_is_geometric():
    assert scores.geometric_mean(np.array([[2.0], [8.0]])) == pytest.approx([4])


def test_a_schedule_that_needs_twice_the_experiments_has_a_ratio_of_two(tmp_path, monkeypatch):
    monkeypatch.setattr(schedules, "FOLDER", tmp_path)
    monkeypatch.setattr(schedules, "FUNCTIONS", ["levy"])
    for seed in schedules.SEEDS["levy"]:
        for schedule, needed in (("auto", 50), ("bo", 100)):
            runs.keep(tmp_path, schedule, record([[20, 100], [needed, 1]], seed))
    assert "| 2.00 (2.00 to 2.00) | 0.000 | 1 of 1 |" in schedules.table(["bo"])
