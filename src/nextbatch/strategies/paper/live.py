"""`paper-dqn-live`: the published on-the-fly agent, whose only rewards are measured results.

`paper-dqn-pretrained` is the combination that the paper suggests: the same agent, first trained on the
surrogate. The campaign's history is the replay buffer, so rows that others proposed teach it too.
"""

import numpy as np
from pydantic import Field

from nextbatch.models.gp.isotropic import fit_isotropic
from nextbatch.rl import simulated
from nextbatch.rl.agent import Chance, Widths
from nextbatch.rl.process import DesignProcess
from nextbatch.space.space import space_of
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.episodes import first_untried
from nextbatch.strategies.merits import Merits, measured_merits
from nextbatch.strategies.paper.dqn import PaperSettings, remembered_agent


class PaperLiveOptions(PaperSettings):
    hidden: Widths = (256, 1024)
    discount: Chance = 0.8
    epsilon_decay: Chance = 0.985
    most_episodes: int = Field(default=200, ge=0)  # Learned in one ask, as after a large table is told.


class PretrainedOptions(PaperLiveOptions):
    episodes: int = Field(default=200, ge=0)  # On the surrogate, once.
    random_steps: int = Field(default=500, ge=0, le=1_000_000)
    least_results: int = Field(default=20, ge=2)  # That the surrogate needs first.


class PaperDqnLive(Strategy):
    name = "paper-dqn-live"
    Options = PaperLiveOptions

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        # History is replayed in the whole space, whatever this batch has fixed.
        self.process = DesignProcess(space_of(round.space.spec), overwriting=False)
        self.agent = remembered_agent(self, self.process)
        self.played, self.learned = round.memory.get(f"{self.name}/counts", np.zeros(2, int)).tolist()
        seen = measured_merits(round)
        # The published figure of merit lies between 0 and 1; this brings any unit to that size.
        self.scale = np.abs(seen.merits).max(initial=0) or 1.0
        self.prepare(seen)
        self._learn(seen)
        self.agent.store(round.memory, f"{self.name}/")

    def prepare(self, seen: Merits) -> None:
        """What is learned before any measured reward."""

    def propose(self) -> Proposal | None:
        process, epsilon = DesignProcess(self.round.space, False), self.options.epsilon_at(self.played)
        self.played += 1
        self.round.memory[f"{self.name}/counts"] = np.array([self.played, self.learned])
        return first_untried(self, lambda epsilons: process.play(self.agent, epsilons), epsilon)

    def _learn(self, seen: Merits) -> None:
        """One update for each step of each experiment measured since the last ask."""
        process, options, rng = self.process, self.options, self.round.rng
        rewards, count = seen.merits / self.scale, len(seen.merits)
        shape = (process.steps, options.batch_size)
        for episode in range(max(self.learned, count - options.most_episodes), count):
            oldest = max(0, count * process.steps - options.capacity)
            rows, steps = np.divmod(
                rng.integers(oldest, count * process.steps, np.prod(shape)), process.steps
            )
            levels = process.space.closest_levels(np.nan_to_num(seen.values[rows]))
            drawn = process.transitions(levels, steps, rewards[rows] * (steps == process.steps - 1))
            loss = self.agent.learn({name: a.reshape(*shape, *a.shape[1:]) for name, a in drawn.items()})
            self.agent.diagnostics.record(loss, rewards[episode], options.epsilon_at(self.played))
        self.agent.check()
        self.learned = count


class PaperDqnPretrained(PaperDqnLive):
    name = "paper-dqn-pretrained"
    Options = PretrainedOptions

    def prepare(self, seen: Merits) -> None:
        round, options, space = self.round, self.options, self.process.space
        if f"{self.name}/pretrained" in round.memory or len(seen.merits) < options.least_results:
            return
        model = fit_isotropic(round.features, *seen, round.memory)

        def predicted(levels: np.ndarray) -> np.ndarray:
            return model.scale.to_results(model.mean(space.values(levels))) / self.scale

        simulated.train(self.agent, self.process, predicted, options.episodes, options.random_steps, 4)
        self.played += options.episodes  # So ε goes on from where the simulated episodes left it.
        round.memory[f"{self.name}/pretrained"] = np.array(True)
