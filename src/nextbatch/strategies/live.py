"""`dqn-live`: on-the-fly Q-learning for budgets of a few hundred. Its only rewards are measured results.

It differs from the published agent in four ways, each of which gets more from one measurement. The action
is an input of the network, so a level shares what it learns with its neighbours. All history is replayed,
many times for each result. A reward reaches every step of its episode at once, by Peng's Q(λ). And rewards
are ranks, so that small gains near the best still count.
"""

import numpy as np
from pydantic import Field
from scipy.special import ndtri
from scipy.stats import rankdata

from nextbatch.rl.agent import Chance, Widths, best
from nextbatch.rl.diagnostics import Diagnostics, check_values
from nextbatch.rl.network import Network
from nextbatch.rl.process import DesignProcess
from nextbatch.space.space import space_of
from nextbatch.spec.sections import Section
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.episodes import first_untried
from nextbatch.strategies.merits import measured_merits

LEAST_RESULTS = 8
REPLAYED_EPISODES = 256  # Drawn from history for each target network.
TARGET_PERIOD = 50
BATCH = 128
BACKUP_ACTIONS, PLAYED_ACTIONS = 6, 32  # How many levels a maximum over actions looks at.


class LiveOptions(Section):
    hidden: Widths = (64, 64)
    learning_rate: float = Field(default=3e-3, gt=0)
    updates: int = Field(default=50, ge=0)  # For each new result.
    most_updates: int = Field(default=3000, ge=0)  # In one ask.
    trace: Chance = 0.5  # λ: how much of a return is the measured one.
    epsilon: Chance = 0.05


class LiveDqn(Strategy):
    name = "dqn-live"
    Options = LiveOptions

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        # History is replayed in the whole space, whatever this batch has fixed.
        self.process = DesignProcess(space_of(round.space.spec), overwriting=False)
        memory, prefix, options = round.memory, f"{self.name}/", self.options
        sizes = (self.process.inputs, *options.hidden, 1)
        stored = Network.stored(memory, prefix, sizes)
        self.network = stored or Network(sizes, round.rng)
        values, merits = measured_merits(round)
        if len(merits) < LEAST_RESULTS:
            return
        levels = self.process.space.closest_levels(np.nan_to_num(values))
        rewards = ndtri((rankdata(merits) - 0.5) / len(merits))
        new = len(merits) - (int(memory[f"{prefix}learned"]) if stored else 0)
        updates, diagnostics = min(options.updates * max(new, 1), options.most_updates), Diagnostics()
        for done in range(0, updates, TARGET_PERIOD):
            rows = round.rng.permutation(len(merits))[:REPLAYED_EPISODES]
            loss = self._learn(levels[rows], rewards[rows], min(TARGET_PERIOD, updates - done))
            diagnostics.record(loss, rewards[-1], options.epsilon)
        memory.update(self.network.to_arrays(prefix), **{f"{prefix}learned": np.array(len(merits))})
        diagnostics.append_to(memory, prefix)

    def propose(self) -> Proposal | None:
        return first_untried(self, self._play, self.options.epsilon) if self.network.updates else None

    def _learn(self, levels: np.ndarray, rewards: np.ndarray, updates: int) -> float:
        """Returns are worked out once, backwards, which makes the network as it stands the target network."""
        process, options, rng = self.process, self.options, self.round.rng
        returns = [rewards]
        for step in range(process.steps - 1, 0, -1):
            future = self._action_values(process, levels, step, BACKUP_ACTIONS)[1].max(axis=1)
            returns.insert(0, options.trace * returns[0] + (1 - options.trace) * future)
        targets = np.array(returns, np.float32)
        inputs = np.stack([self._inputs(levels, step) for step in range(process.steps)])
        loss = 0.0
        with np.errstate(over="ignore", invalid="ignore"):  # Divergence is reported below.
            for _ in range(updates):
                # All else is learned from the last step, so it gets half of each batch.
                steps = rng.integers(2 * process.steps - 1, size=BATCH).clip(max=process.steps - 1)
                drawn = steps, rng.integers(len(levels), size=BATCH)
                loss += self.network.learn(inputs[drawn], targets[drawn], rate=options.learning_rate, clip=1)
            check_values(self.network.predict(inputs[-1]), rewards.max())
        return loss / updates

    def _play(self, epsilons: np.ndarray) -> np.ndarray:
        process, rng = DesignProcess(self.round.space, overwriting=False), self.round.rng
        levels = np.tile(process.start, (len(epsilons), 1))
        for step, column in enumerate(process.columns):
            actions, values = self._action_values(process, levels, step, PLAYED_ACTIONS)
            exploring = rng.random(len(levels)) < epsilons
            values[exploring] = rng.random(values[exploring].shape)
            levels[:, column] = actions[np.arange(len(levels)), best(values, None)]
        return process.completed(levels)

    def _action_values(
        self, process: DesignProcess, levels: np.ndarray, step: int, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """(designs, count) twice: allowed levels, evenly spread and with both ends, and their Q-values."""
        allowed = process.allowed(levels, step)
        choices = allowed.sum(axis=1, keepdims=True)
        shares = (np.arange(-1, count - 1) + self.round.rng.random((len(levels), 1))) / (count - 2)
        ranks = (shares * choices).clip(0, choices - 1).astype(int)
        actions = allowed.nonzero()[1][choices.cumsum()[:, None] - choices + ranks]
        tried = levels.repeat(count, axis=0)
        tried[:, process.columns[step]] = actions.ravel()
        return actions, self.network.predict(self._inputs(tried, step)).reshape(actions.shape)

    def _inputs(self, levels: np.ndarray, step: int) -> np.ndarray:
        """The state with this step's action taken: levels from -1 to 1, 0 where not yet set, and the step."""
        process = self.process
        last = step == process.steps - 1
        count = levels.shape[1] if last else process.columns[step] + 1
        shown = process.completed(levels.copy()) if last else levels
        inputs = np.zeros((len(levels), process.inputs), np.float32)
        inputs[:, :count] = shown[:, :count] * (2 / np.maximum(process.space.sizes[:count] - 1, 1)) - 1
        inputs[:, -1] = 3 * (1 - (step + 1) / process.steps)
        return inputs
