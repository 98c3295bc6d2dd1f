"""In the quick simulator: tunes the fixed rules, and compares designs of the Q-network."""

from dataclasses import astuple

import numpy as np
from scipy.optimize import differential_evolution
from scipy.stats import ttest_rel

from nextbatch.fidelity.generated import draw_problems
from nextbatch.fidelity.policy import GainRule, TextbookRule, costly_only, shipped_policy
from nextbatch.fidelity.simulator import efforts_to_top
from nextbatch.fidelity.training import train

RANGES = {
    GainRule: [(0, 14), (0, 1), (0.3, 1.5), (0, 3), (-2.5, 1.5)],
    TextbookRule: [(3, 24), (0, 4)],
}
# What `tune` found. The gain rule was tuned before the belief's `FURTHEST_BELOW`,
# so `tune` may now find somewhat different numbers.
RULES = {
    "gain rule": GainRule(6.28, 0.6, 0.41, 1.71, -1.98),
    "textbook": TextbookRule(12.16, 3.89),
}
DESIGNS = [("beliefs", "effort"), ("progress", "effort"), ("progress", "regret"), ("progress", "gain")]
CASES = {"All": (None, None), "Good cheap test": (0.95, 0.065), "Useless cheap test": (0.0, 0.065)}


def tune():
    """By differential evolution, on problems from the landscapes that the network trains on."""
    problems = draw_problems(1500, np.random.default_rng([1, 1]))
    for rule, ranges in RANGES.items():
        found = differential_evolution(
            lambda numbers, rule=rule: efforts_to_top(rule(*numbers), problems).mean(),
            ranges,
            popsize=4,
            maxiter=2 * len(ranges),
            tol=0,
            polish=False,
            seed=0,
        )
        print(rule.__name__, np.round(astuple(rule(*found.x)), 2).tolist(), f"{found.fun:.2f}", flush=True)


def designs(decisions=250_000):
    problems = draw_problems(3000, np.random.default_rng([1, 2]))
    print("| State | Reward | Mean effort |\n|---|---|---|")
    for state, reward in DESIGNS:
        efforts = efforts_to_top(train(state, reward, decisions), problems)
        print(f"| {state} | {reward} | {efforts.mean():.2f} |", flush=True)


def compare(count=3000):
    """On landscapes that neither the network nor the rules have seen. p is of the paired t-test."""
    policies = {"network": shipped_policy(), **RULES, "costly only": costly_only}
    print(f"| Problems | {' | '.join(policies)} |\n|---|{'---|' * len(policies)}")
    for case, fixed in CASES.items():
        problems = draw_problems(count, np.random.default_rng([2, 0]), *fixed, held_out=True)
        ours, *others = (efforts_to_top(policy, problems) for policy in policies.values())
        cells = [
            f"{e.mean():.2f} ({e.mean() / ours.mean():.2f}, p = {ttest_rel(e, ours).pvalue:.1g})"
            for e in others
        ]
        print(f"| {case} | {ours.mean():.2f} | {' | '.join(cells)} |", flush=True)
