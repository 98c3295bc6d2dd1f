"""Whether the planner's network matters: `python -m benchmarks.lookahead episodes|campaigns [SEEDS]`.

`episodes`: on a fixed surrogate of the alloy simulator, episodes from the same random starts follow the
trained network, the same network before training, and the reward alone.

`campaigns`: `auto` runs with and without the network on simulated mixtures of many parts, in groups, of
which few may be present. There a good move often needs a poor one first.
"""

import copy
import sys
import time

import numpy as np

from nextbatch import Campaign
from nextbatch.data.history import History, Trial
from nextbatch.problems import alloy
from nextbatch.rl.network import Network
from nextbatch.space.space import space_of
from nextbatch.spec.file import load_spec
from nextbatch.strategies.base import Round
from nextbatch.strategies.dqn import ModelBasedDqn
from nextbatch.strategies.planner import Planner, network_sizes

RESULTS, STARTS = 150, 500
FIRST, BATCH, ROUNDS = 20, 4, 10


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


def with_interval(values, digits=4):
    return f"{values.mean():.{digits}f} ± {1.96 * values.std(ddof=1) / np.sqrt(len(values)):.{digits}f}"


def wide_mixture(count, rng):
    """A spec and its response: parts act through four hidden properties, and some pairs reinforce."""
    names, groups = [f"p{index}" for index in range(count)], np.array_split(np.arange(count), 4)
    mixture = {"step": 1, "min_present": 3, "max_present": 6, "min_if_present": 3}
    spec = {
        "mixtures": {"blend": mixture | {"parts": {name: [0, 60] for name in names}}},
        "rules": [" + ".join(names[index] for index in group) + " <= 60" for group in groups],
        "targets": {"y": {"goal": "max"}},
    }
    properties, ideal, own = rng.normal(size=(count, 4)), rng.normal(0, 0.5, 4), rng.normal(size=count)
    pairs = rng.normal(0, 6, (count, count)) * (rng.random((count, count)) < 0.05)

    def response(design):
        shares = np.array([design[name] for name in names]) / 100
        return shares @ own + shares @ pairs @ shares - ((shares @ properties - ideal) ** 2).sum()

    return spec, response


def campaign(count, seed, first_updates):
    """The best result, in deviations of the first designs above their mean; seconds; the network's share."""
    spec, response = wide_mixture(count, np.random.default_rng([count, seed]))
    options = {"auto": {"first_updates": first_updates}}
    campaign = Campaign.create(spec | {"seed": seed, "strategy": f"random:{FIRST}, auto", "options": options})
    results, proposers, start = [], [], time.process_time()
    for size in [FIRST, *[BATCH] * ROUNDS]:
        batch = campaign.ask(size, explained=False)
        batch["y"] = [response(row) for row in batch.to_dict("records")]
        campaign.tell(batch[["id", "y"]])
        results += batch["y"].tolist()
        proposers += batch["proposed_by"].tolist()
    best = (max(results) - np.mean(results[:FIRST])) / np.std(results[:FIRST])
    return best, time.process_time() - start, proposers[FIRST:].count("dqn") / (BATCH * ROUNDS)


def print_episodes(seeds=5):
    print("| Surrogate | Trained | Untrained | Greedy | Trained − greedy, paired |\n|---|---|---|---|---|")
    for seed in range(seeds):
        ends = episode_ends(seed)
        cells = map(with_interval, [*ends.values(), ends["trained"] - ends["greedy"]])
        print(f"| {seed} | {' | '.join(cells)} |", flush=True)


def print_campaigns(seeds=8):
    print("| Parts | Network | Greedy | Difference, paired | Proposed by the network | Time, over greedy |")
    print("|---|---|---|---|---|---|")
    for count in (25, 40, 60):
        network, greedy = np.array([[campaign(count, s, n) for s in range(seeds)] for n in (300, 0)]).mT
        cells = [with_interval(each, 2) for each in (network[0], greedy[0], network[0] - greedy[0])]
        cells += [f"{network[2].mean():.0%}", f"{network[1].sum() / greedy[1].sum():.2f}"]
        print(f"| {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    {"episodes": print_episodes, "campaigns": print_campaigns}[sys.argv[1]](*map(int, sys.argv[2:]))
