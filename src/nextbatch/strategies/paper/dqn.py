"""`paper-dqn`: the published model-based agent. It trains on the surrogate, and a proposal is one episode."""

from pydantic import Field

from nextbatch.models.gp.isotropic import fit_isotropic
from nextbatch.rl import simulated
from nextbatch.rl.agent import Agent, Chance, Settings, Widths
from nextbatch.rl.process import DesignProcess
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.episodes import first_untried
from nextbatch.strategies.merits import measured_merits

# The authors' script copies the model-based agent's target network every tenth episode. Every tenth update,
# as for the live agent, is too often: with no discount, each copy compounds the error of the maximum.
EPISODES_PER_TARGET = 10


class PaperSettings(Settings):
    """What the paper's two agents share."""

    batch_size: int = Field(default=128, ge=1, le=4096)
    capacity: int = Field(default=20_000, ge=1, le=1_000_000)
    target_every: int = Field(default=10, ge=1)
    double: bool = True
    clip: float | None = Field(default=1.0, gt=0)
    epsilon_start: Chance = 0.95


class PaperDqnOptions(PaperSettings):
    hidden: Widths = (64, 32)
    learning_rate: float = Field(default=5e-4, gt=0)
    discount: Chance = 1.0
    epsilon_decay: Chance = 0.99
    epsilon: Chance = 0.1  # In the episode that proposes.
    episodes: int = Field(default=200, ge=0)  # Of training, in each round.
    random_steps: int = Field(default=500, ge=0, le=1_000_000)  # That fill the buffer first.
    side_by_side: int = Field(default=4, ge=1)  # Episodes played at once, before their updates.


class PaperDqn(Strategy):
    name = "paper-dqn"
    Options = PaperDqnOptions

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        space = round.space
        # Resetting one part of a mixture would break its total, so a mixture is built up from nothing.
        self.overwriting = not space.grid.blends
        process = DesignProcess(space, self.overwriting)
        if "target_every" not in self.options.model_fields_set:
            self.options = self.options.model_copy(
                update={"target_every": EPISODES_PER_TARGET * process.steps}
            )
        self.agent, options = remembered_agent(self, process), self.options
        if len((seen := measured_merits(round)).merits) > 1:
            model = fit_isotropic(round.features, *seen, round.memory)
            simulated.train(
                self.agent,
                process,
                lambda levels: model.mean(space.values(levels)),
                options.episodes,
                options.random_steps,
                options.side_by_side,
            )
            self.agent.store(round.memory, f"{self.name}/")

    def propose(self) -> Proposal | None:
        if not self.agent.network.updates:
            return None
        process = DesignProcess(self.round.space, self.overwriting)
        return first_untried(self, lambda epsilons: process.play(self.agent, epsilons), self.options.epsilon)


def remembered_agent(strategy: Strategy, process: DesignProcess) -> Agent:
    process.check_size()
    round, options = strategy.round, strategy.options
    sizes = (process.inputs, *options.hidden, process.actions)
    return Agent.remembered(options, sizes, round.rng, round.memory, f"{strategy.name}/")
