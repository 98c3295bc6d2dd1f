import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from specs import breaches

import nextbatch.envs  # noqa: F401
from nextbatch.errors import InputError
from nextbatch.problems import ackley

OWN = {
    "rules": ["A + T / 10 <= 70"],
    "mixtures": {"m": {"step": 5, "max_present": 2, "parts": {"A": [0, 80], "B": [0, 100], "C": [0, 60]}}},
    "settings": {"T": {"range": [100, 500], "step": 50}, "route": {"choices": ["cast", "sintered"]}},
    "targets": {"y": {"goal": "min"}},
}


def play(env, actions):
    env.reset(seed=0)
    return [env.step(action) for action in actions]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GridWorld", {}),
        ("TargetProperties", {}),
        ("TargetProperties", {"choose_axis": False, "reward": "shaped"}),
        ("Design", {}),
        ("Design", {"problem": "rastrigin", "dimensions": 3, "shift": 1}),
        ("Design", {"problem": "hea", "process": True}),
        ("Design", {"spec": OWN, "function": lambda design: design["A"]}),
    ],
)
def test_gymnasium_accepts(name, options):
    check_env(gymnasium.make(f"nextbatch/{name}-v0", **options).unwrapped, skip_render_check=True)


@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
@pytest.mark.parametrize("name", ["GridWorld", "TargetProperties", "Design"])
@pytest.mark.parametrize("mode", [None, "rgb_array"])
def test_a_render_mode_is_accepted(name, mode):
    assert gymnasium.make(f"nextbatch/{name}-v0", render_mode=mode).render_mode is None


def test_a_failed_experiment_and_an_empty_grid_are_named():
    env = gymnasium.make("nextbatch/Design-v0", spec=OWN, function=lambda _: "failed")
    with pytest.raises(InputError, match="'y' was 'failed'"):
        play(env, [0] * 4)
    with pytest.raises(InputError, match="size"):
        gymnasium.make("nextbatch/GridWorld-v0", size=0)


def test_an_action_moves_its_axis_and_earlier_states_stay_as_they_were():
    env = gymnasium.make("nextbatch/TargetProperties-v0")
    (first, *_), (second, reward, *_) = play(env, [0, 4 * 1 + 3])
    assert second - first == pytest.approx([0, -0.5, 0, 0], abs=1e-6)
    assert reward == pytest.approx(-np.linalg.norm(second - [3, 5, 2.5, 4]))


def test_as_published_the_axis_is_random_and_episodes_are_cut_short():
    steps = play(gymnasium.make("nextbatch/TargetProperties-v0", choose_axis=False), [0] * 100)
    assert (steps[-1][0] > steps[0][0]).all()
    assert [step[3] for step in steps] == [False] * 99 + [True]


def test_the_last_step_pays_the_result_turned_upwards():
    steps = play(gymnasium.make("nextbatch/Design-v0", problem="ackley"), [30] * 10)
    assert [step[2] for step in steps] == [False] * 9 + [True]
    design = steps[-1][4]["design"]
    assert set(design.values()) == {1.0}
    assert [step[1] for step in steps] == [0] * 9 + [-ackley()(design)]


@pytest.mark.parametrize("options", [{"problem": "hea"}, {"spec": OWN, "function": lambda design: 1.0}])
def test_any_actions_masked_or_not_end_in_a_feasible_design(options):
    env = gymnasium.make("nextbatch/Design-v0", **options).unwrapped
    for actions in np.random.default_rng(0).integers(env.action_space.n, size=(20, env.process.steps)):
        assert breaches(env.space.spec, play(env, actions)[-1][4]["design"]) == []


def test_the_mask_keeps_room_for_what_follows():
    env = gymnasium.make("nextbatch/Design-v0", problem="hea", elements=4).unwrapped
    play(env, [0, 0])  # No Cr and no Fe; Ni can take 60 at%, so Co needs 40 to 50.
    assert np.flatnonzero(env.action_masks()).tolist() == list(range(400, 501))


def test_several_goals_need_weights_and_scales():
    def make(**extra):
        spec = OWN | {"targets": {"a": {"goal": "max", **extra}, "b": {"goal": "min", **extra}}}
        return gymnasium.make("nextbatch/Design-v0", spec=spec, function=lambda _: {"a": 8, "b": 2})

    assert play(make(weight=1, scale=2), [0] * 4)[-1][1] == pytest.approx((8 - 2) / 2 / 2)
    for extra in ({}, {"weight": 1}):
        with pytest.raises(InputError, match="`weight` and a `scale`"):
            make(**extra)
