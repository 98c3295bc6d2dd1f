"""A bare ask-and-tell loop over `next_batch`, for testing strategies with no campaign."""

import numpy as np

from nextbatch.data.history import History, Trial
from nextbatch.space.space import space_of
from nextbatch.strategies.batch import next_batch


class Loop:
    def __init__(self, spec, function=None, seed=0):
        """`function` gives a design's result, a dict of them, or None for a failure."""
        self.spec, self.function, self.seed = spec, function, seed
        self.trials, self.memory, self.rounds = [], {}, 0

    @property
    def history(self):
        return History.of(self.spec, self.trials)

    def ask(self, n, **options):
        self.rounds += 1
        rng = np.random.default_rng([self.seed, self.rounds])
        self.batch = next_batch(self.spec, self.history, n, rng, self.memory, **options)
        self.memory = self.batch.memory
        return self.batch.designs

    def tell(self, designs):
        for design in designs:
            result = self.function(design)
            if result is None:
                self.trials.append(Trial(design, "failed"))
            else:
                self.trials.append(
                    Trial(design, results=result if isinstance(result, dict) else {"y": result})
                )
        return designs

    def start(self, count):
        space = space_of(self.spec)
        self.tell(space.designs(space.values(space.sample(count, np.random.default_rng(self.seed)))))
        return self

    def run(self, rounds, n=1):
        return [design for _ in range(rounds) for design in self.tell(self.ask(n))]
