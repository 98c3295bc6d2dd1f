"""The strategies by name, and the spec's `strategy` line as stages."""

from importlib import import_module
from typing import NamedTuple

from pydantic import ValidationError

from nextbatch.errors import InputError, did_you_mean
from nextbatch.spec.schema import Spec
from nextbatch.strategies.base import Strategy

# Module and class, so that only the strategy in use is loaded.
STRATEGIES = {
    "auto": "portfolio:Portfolio",
    "bo": "bo:BayesianOptimisation",
    "dqn": "dqn:ModelBasedDqn",
    "dqn-live": "live:LiveDqn",
    "random": "uniform:Uniform",
    "paper-bo-ei": "paper.bo:PaperBoEi",
    "paper-bo-logei": "paper.bo:PaperBoLogEi",
    "paper-dqn": "paper.dqn:PaperDqn",
    "paper-dqn-live": "paper.live:PaperDqnLive",
    "paper-dqn-pretrained": "paper.live:PaperDqnPretrained",
}


class Stage(NamedTuple):
    strategy: type[Strategy]
    until: float  # The number of experiments in the campaign at which the next stage takes over.


def strategy_named(name: str) -> type[Strategy]:
    if name not in STRATEGIES:
        raise InputError(f"'{name}' is not a strategy.{did_you_mean(name, STRATEGIES)}")
    module, _, attribute = STRATEGIES[name].partition(":")
    return getattr(import_module(f"nextbatch.strategies.{module}"), attribute)


def stages_of(text: str) -> list[Stage]:
    """Read "random:20, bo:80, dqn". The last stage never ends."""
    stages: list[Stage] = []
    total = 0
    *early, last = (stage.partition(":") for stage in text.split(","))
    for name, colon, count in (*early, last):
        if (colon or len(stages) < len(early)) and not count.strip().isdecimal():
            raise InputError(
                f"strategy: give '{name.strip()}' a number of experiments, as in 'random:20, auto'."
            )
        total += int(count or 0)
        stages.append(
            Stage(strategy_named(name.strip()), total if len(stages) < len(early) else float("inf"))
        )
    return stages


def check_strategy(spec: Spec) -> None:
    stages_of(spec.strategy)
    for name, options in spec.options.items():
        try:
            strategy_named(name).Options.model_validate(options)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, ["options", name, *first["loc"]]))
            raise InputError(f"{place}: {first['msg'].removeprefix('Value error, ')}") from None
