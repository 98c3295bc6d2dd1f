"""The figures of the comparison, from kept runs. `runs` maps a method to its records by seed."""

import numpy as np

RESAMPLES = 2000


def shared_seeds(runs):
    return sorted(set.intersection(*map(set, runs.values())))


def best_so_far(record, budget):
    """The score after each experiment, from the last of the first designs on."""
    counts, scores = np.array(record["curve"]).T
    return scores[np.searchsorted(counts, np.arange(counts[0], budget + 1), side="right") - 1]


def experiments_needed(peer, ours, first_count):
    """Experiments for each mean curve to make 99 % of the peer's gain. Never counts as twice the budget."""
    peer, ours = peer.mean(axis=0), ours.mean(axis=0)
    goal = peer[0] - 0.99 * (peer[0] - peer[-1])
    never = 2 * (first_count + len(peer) - 1)
    return [first_count + np.argmax(curve <= goal) if curve[-1] <= goal else never for curve in (peer, ours)]


def top_found(record, first_count):
    """After each chosen recipe, how many of those chosen are in the table's top 5 %."""
    return np.cumsum(np.array(record["curve"][first_count:]) < 500)


def first_top(record):
    """Experiments up to the first recipe of the top 1 %. Never counts as twice the budget."""
    hits = [count for count, better in enumerate(record["curve"], 1) if better < 100]
    return min(hits, default=2 * len(record["curve"]))


def resampled(ratio, seed_count, rng):
    """ratio(rows) on all the seeds, then on bootstrap samples of them. One seed gives no interval."""
    samples = rng.integers(seed_count, size=(RESAMPLES, seed_count))
    others = [ratio(rows) if seed_count > 1 else np.nan for rows in samples]
    return np.array([ratio(np.arange(seed_count)), *others])


def geometric_mean(ratios):
    return np.prod(ratios, axis=0) ** (1 / len(ratios))


def with_interval(ratios):
    if np.isnan(ratios).any():
        return f"{ratios[0]:.2f}"
    low, high = np.quantile(ratios[1:], [0.025, 0.975], method="nearest")
    return f"{ratios[0]:.2f} ({low:.2f} to {high:.2f})"
