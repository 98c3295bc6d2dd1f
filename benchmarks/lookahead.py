"""Whether the planner's network matters: `python -m benchmarks.lookahead [SURROGATES]`.

On a fixed surrogate of the alloy simulator, episodes from the same random starts follow the trained
network, the same network before training, and the reward alone.
"""

import copy
import sys

import numpy as np

from nextbatch.data.history import History, Trial
from nextbatch.problems import alloy
from nextbatch.rl.network import Network
from nextbatch.space.space import space_of
from nextbatch.spec.file import load_spec
from nextbatch.strategies.base import Round
from nextbatch.strategies.dqn import ModelBasedDqn
from nextbatch.strategies.planner import Planner, network_sizes

RESULTS, STARTS = 150, 500


def episode_ends(seed):
    """Where each episode ends, by what guided it: the figure of merit, predicted plus one deviation."""
    problem, rng = alloy(), np.random.default_rng(seed)
    space = space_of(load_spec(problem.spec))
    designs = space.designs(space.values(space.sample(RESULTS, rng)))
    history = History.of(space.spec, [Trial(design, results={"FOM": problem(design)}) for design in designs])
    round = Round(space, history, rng, {})
    strategy = ModelBasedDqn(round)
    untrained = Network(
        network_sizes(space), copy.deepcopy(rng)
    )  # The draw that `strategy` is about to make.
    trained = strategy.planner
    starts = space.sample(STARTS, rng)
    episodes = {
        "trained": trained.play(starts, rng),
        "untrained": Planner(space, trained.merit, untrained).play(starts, rng),
        "greedy": trained.play(starts, rng, guided=False),
    }
    return {
        name: round.surrogate.models["FOM"].scale.to_results(each.merits) for name, each in episodes.items()
    }


def with_interval(values):
    return f"{values.mean():.4f} ± {1.96 * values.std(ddof=1) / np.sqrt(len(values)):.4f}"


if __name__ == "__main__":
    print("| Surrogate | Trained | Untrained | Greedy | Trained − greedy, paired |\n|---|---|---|---|---|")
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 5):
        ends = episode_ends(seed)
        cells = map(with_interval, [*ends.values(), ends["trained"] - ends["greedy"]])
        print(f"| {seed} | {' | '.join(cells)} |", flush=True)
