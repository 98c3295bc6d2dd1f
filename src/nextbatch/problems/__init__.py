"""Simulated problems, to try strategies on: two test functions and an alloy simulator."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from nextbatch.errors import InputError, did_you_mean
from nextbatch.problems.functions import ackley, rastrigin
from nextbatch.problems.hea import alloy
from nextbatch.problems.problem import Problem

__all__ = ["PROBLEMS", "Problem", "ackley", "alloy", "named_problem", "rastrigin"]

PROBLEMS: dict[str, Callable[..., Problem]] = {"ackley": ackley, "rastrigin": rastrigin, "hea": alloy}


def named_problem(name: str, **options: Any) -> Problem:
    if name not in PROBLEMS:
        raise InputError(f"unknown problem '{name}'.{did_you_mean(name, PROBLEMS)}")
    known = list(signature(PROBLEMS[name]).parameters)
    for option in options:
        if option not in known:
            raise InputError(f"problem '{name}' has no option '{option}'.{did_you_mean(option, known)}")
    return PROBLEMS[name](**options)
