"""The comparison as Markdown tables. Each method is judged on the seeds that all in its row have run."""

from collections import Counter

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks import methods, plan, runs, scores
from benchmarks.problems import (
    BATCHES,
    FRESH,
    FUNCTIONS,
    HELD_OUT,
    LAB,
    MIXTURES,
    PARETO,
    SEPARABLE,
    TABLES,
    counts,
)
from benchmarks.problems.functions import PARETO_BUDGET
from benchmarks.problems.pool import Pool

OURS = "nextbatch"


def gather(folder, ours):
    """Records by problem, method and seed, for the problems that we have run."""
    peers = {peer: runs.kept(folder, peer) for peer in methods.PEERS}
    gathered = {}
    for name, own in ours.items():
        gathered[name] = {OURS: own} | {peer: kept[name] for peer, kept in peers.items() if name in kept}
        _check_first_designs(name, gathered[name])
    return gathered


def summary(gathered):
    sections = []
    for title, names, table in [
        ("Functions, 220 experiments", FUNCTIONS.keys(), _functions),
        ("Fresh instances", FRESH.keys(), _functions),
        ("Batches of 8", BATCHES.keys(), _functions),
        ("Emulated mixtures, 70 experiments", MIXTURES.keys(), _functions),
        ("A lab's budget, 30 to 96 experiments", LAB.keys(), _functions),
        ("Tables used in tuning", TABLES.keys() - HELD_OUT, _tables),
        ("Held-out tables", TABLES.keys() & HELD_OUT, _tables),
        ("Several goals", PARETO.keys(), _pareto),
    ]:
        if present := {name: gathered[name] for name in sorted(names) if name in gathered}:
            sections.append(f"### {title}\n\n{table(present)}")
            if absent := sorted(names - present.keys()):
                sections.append(f"nextbatch was not run on {', '.join(absent)}.")
    return "\n\n".join(sections)


def missing(folder):
    rows = []
    for stage in plan.stages():
        left = Counter()
        for peer, names, _ in plan.left(folder, stage):
            left[peer] += len(names)
        counts = ", ".join(f"{count} of {peer}" for peer, count in left.items())
        rows.append({"Stage": stage, "Runs still to do": counts or "none"})
    return markdown(rows)


def markdown(rows):
    headers = list(dict.fromkeys(header for row in rows for header in row))
    lines = [headers, ["---"] * len(headers), *([row.get(header, "") for header in headers] for row in rows)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def curves(by_method, budget):
    """By method: (shared seeds, experiments)."""
    seeds = scores.shared_seeds(by_method)
    return {
        method: np.array([scores.best_so_far(records[seed], budget) for seed in seeds])
        for method, records in by_method.items()
    }


def with_our_seeds(by_method):
    """The methods that have run every seed of ours. The others are left out of a function's row."""
    seeds = by_method[OURS].keys()
    return {method: records for method, records in by_method.items() if records.keys() >= seeds}


def _functions(gathered):
    rng = np.random.default_rng(0)
    rows, ratios = [], {}
    for name, by_method in gathered.items():
        row, ratio = _function(name, with_our_seeds(by_method), rng)
        rows.append({"Problem": name + r"\*" * (name in HELD_OUT), **row})
        if by_method.keys() - {OURS, *plan.CHEAP}:  # Beating the cheap peers alone says little.
            ratios[name] = ratio
    for group, names in _groups(set(ratios)).items():
        mean = scores.with_interval(scores.geometric_mean([ratios[name] for name in names]))
        rows.append({"Problem": f"**Mean of {len(names)}, {group}**", "Ratio": mean})
    return markdown(rows)


def _groups(names):
    """The sets of these problems that get a mean: each kind that is some but not all of them, and all."""
    if not names:
        return {}
    separable = {name for name in names if name.removesuffix("_by_8").removesuffix("_2") in SEPARABLE}
    kinds = {"separable": separable, "not separable": names - separable, "held out": names & HELD_OUT}
    return {kind: some for kind, some in kinds.items() if some and some != names} | {"all": names}


def _function(name, by_method, rng):
    first_count, budget = counts(name)
    lines = curves(by_method, budget)
    ours = lines.pop(OURS)
    best = min(lines, key=lambda peer: lines[peer][:, -1].mean())

    def needed(rows):
        return scores.experiments_needed(lines[best][rows], ours[rows], first_count)

    ratio = scores.resampled(lambda rows: np.divide(*needed(rows)), len(ours), rng)
    ends = [[record["curve"][-1][1] for record in by_method[method].values()] for method in (best, OURS)]
    seconds = [_mean_seconds(by_method[method]) for method in (best, OURS)]
    return {
        "Seeds": len(ours),
        "Best peer": f"{best}, of {len(lines)}",
        "Final value, peer / ours": _pair([lines[best][:, -1].mean(), ours[:, -1].mean()], ".4g"),
        "Experiments, peer / ours": _pair(needed(slice(None)), ".0f"),
        "Ratio": scores.with_interval(ratio),
        "p, ours worse": f"{mannwhitneyu(*ends, alternative='less').pvalue:.2f}",
        "Seconds, peer / ours": _pair(seconds, ".1f"),
    }, ratio


def _tables(gathered):
    rng = np.random.default_rng(0)
    rows, ratios = [], {}
    for name, by_method in gathered.items():
        seeds = scores.shared_seeds(by_method)
        found, first = {}, {}
        for method, records in by_method.items():
            found[method] = np.array(
                [scores.top_found(records[seed], Pool.first_count)[-1] for seed in seeds]
            )
            first[method] = np.array([scores.first_top(records[seed]) for seed in seeds])
        row = {"Table": name, "Seeds": len(seeds)}
        for method in [OURS, *plan.TABLE_PEERS, *plan.CHEAP]:
            means = [found[method].mean(), first[method].mean()] if method in found else None
            row[method] = _pair(means, ".1f") if means else "not run"
        rows.append(row)
        for peer in (peer for peer in plan.TABLE_PEERS if peer in found):
            for label, above, below in [
                (f"Top 5 % found, ours over {peer}", found[OURS], found[peer]),
                (f"Experiments to the top 1 %, {peer} over ours", first[peer], first[OURS]),
            ]:
                ratios.setdefault(label, []).append(_ratio_of_means(above, below, rng))
    means = [
        f"- {label}, mean of {len(each)}: **{scores.with_interval(scores.geometric_mean(each))}**"
        for label, each in ratios.items()
    ]
    legend = "Each cell: recipes of the top 5 % found / experiments to the first of the top 1 %."
    return "\n".join([legend, "", markdown(rows), "", *means])


def _pareto(gathered):
    rng = np.random.default_rng(0)
    rows = []
    for name, by_method in gathered.items():
        volumes = {
            method: -line[:, -1] for method, line in curves(by_method, PARETO_BUDGET["budget"]).items()
        }
        row = {"Problem": name, "Seeds": len(volumes[OURS])}
        for method in (OURS, "botorch", "random"):
            row[f"Hypervolume, {method}"] = (
                f"{volumes[method].mean():.5g}" if method in volumes else "not run"
            )
        if "botorch" in volumes:
            row["Ours over botorch"] = scores.with_interval(
                _ratio_of_means(volumes[OURS], volumes["botorch"], rng)
            )
            seconds = [_mean_seconds(by_method[method]) for method in ("botorch", OURS)]
            row["Seconds, botorch / ours"] = _pair(seconds, ".1f")
        rows.append(row)
    return markdown(rows)


def _ratio_of_means(above, below, rng):
    with np.errstate(divide="ignore", invalid="ignore"):
        return scores.resampled(lambda rows: above[rows].mean() / below[rows].mean(), len(above), rng)


def _mean_seconds(records):
    return np.mean([record["seconds"] for record in records.values()])


def _pair(numbers, style):
    return " / ".join(format(number, style) for number in numbers)


def _check_first_designs(name, by_method):
    for method, records in by_method.items():
        for seed in records.keys() & by_method[OURS].keys():
            start = slice(Pool.first_count if name in TABLES else 1)
            if not np.allclose(records[seed]["curve"][start], by_method[OURS][seed]["curve"][start]):
                raise ValueError(f"{name} has changed since {method} ran it: delete its kept curves")
