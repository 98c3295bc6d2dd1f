"""One run of a study: a strategy on a problem with a seed. It is a pure function of these settings."""

import json
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.problems import Problem, named_problem
from nextbatch.rl.diagnostics import DivergenceError
from nextbatch.space.quantities import values_of
from nextbatch.spec.schema import Spec
from nextbatch.study import tutorial

# Arrays by name. `curve` is the best result after each experiment, or the return of each episode.
Outcome = dict[str, np.ndarray]

_KEPT_MEMORY = ("/diagnostics", "/log improvement")


@dataclass(frozen=True)
class Run:
    problem: str
    problem_options: dict[str, Any]
    strategy: str
    options: dict[str, dict[str, Any]]
    seed: int
    length: int  # Experiments, the initial ones included; on a tutorial task, episodes.
    initial: int
    batch: int
    least: int = 0  # Experiments to make even if the optimum is found sooner.

    @property
    def key(self) -> str:
        """The same for runs of which one is the start of the other, whichever study asks for them."""
        settings = asdict(self) | {"least": 0, "length": self.length * (self.problem in tutorial.TASKS)}
        return sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:20]

    def simulated(self) -> Problem:
        return named_problem(self.problem, **self.problem_options)

    def spec(self) -> Spec:
        start = f"random:{self.initial}, " if self.initial else ""
        chosen = {"strategy": start + self.strategy, "options": self.options, "seed": self.seed}
        return Spec.model_validate(self.simulated().spec | chosen)

    def is_over(self, count: int, solved: bool, exhausted: bool) -> bool:
        """Nothing can change the best so far once the space is used up or its certain optimum is found."""
        return count >= self.length or exhausted or (solved and count >= self.least)

    def cut(self, stored: Outcome) -> Outcome | None:
        """This run's part of an outcome with the same key, unless that stopped too soon."""
        if not self.is_over(len(stored["curve"]), bool(stored.get("solved")), bool(stored.get("exhausted"))):
            return None
        curve = stored["curve"][: self.length]
        rows = {name: stored[name][: self.length] for name in ("values", "results") if name in stored}
        if "values" in stored and len(curve) == self.length:  # What befell a longer run came after this one.
            stored = stored | {"diverged": np.array(False)}
        return stored | rows | {"curve": np.pad(curve, (0, self.length - len(curve)), mode="edge")}


def execute(run: Run) -> Outcome:
    if run.problem in tutorial.TASKS:
        options = run.options.get(run.strategy, {})
        return tutorial.learn(run.problem, run.problem_options, options, run.length, run.seed)
    return _campaign(run)


def _campaign(run: Run) -> Outcome:
    """The designs that a `Campaign` with this seed would propose, without its ledger or its predictions."""
    from nextbatch.strategies.batch import next_batch

    problem, spec = run.simulated(), run.spec()
    values, results = np.empty((0, len(spec.variables))), np.empty((0, 1))
    memory: Memory = {}
    rounds, solved, exhausted, diverged = 0, False, False, False
    while not run.is_over(count := len(values), solved, exhausted):
        history = History.of_results(values, results)
        size = min(run.batch if count else run.initial or run.batch, run.length - count)
        try:
            batch = next_batch(spec, history, size, np.random.default_rng([run.seed, rounds]), memory)
        except DivergenceError:  # A result, not an accident: the run keeps what it had found.
            exhausted = diverged = True
            break
        new = values_of(spec, batch.designs)
        values, results = np.vstack([values, new]), np.vstack([results, problem.evaluate(new)])
        memory, rounds = batch.memory, rounds + 1
        solved, exhausted = solved or problem.best_design in batch.designs, len(new) < size
    best = np.minimum if next(iter(spec.targets.values())).goal == "min" else np.maximum
    return {
        "values": values,
        "results": results[:, 0],
        "curve": best.accumulate(results[:, 0]),
        "diverged": np.array(diverged),
        "solved": np.array(solved),
        "exhausted": np.array(exhausted),
        **{name: array for name, array in memory.items() if name.endswith(_KEPT_MEMORY)},
    }
