"""Writes the tables and plots of docs/benchmarks.md from what is kept. What was not measured is left out."""

import json

import numpy as np

from benchmarks import methods, plan, runs, scores, summary
from benchmarks.environments import ROOT
from benchmarks.problems import BATCHES, FUNCTIONS, HELD_OUT, LAB, MIXTURES, PARETO, TABLES, counts
from benchmarks.problems.functions import PARETO_BUDGET
from benchmarks.problems.pool import Pool
from nextbatch.figures.style import GREY, colour, panels, png

PAGE = ROOT / "docs" / "benchmarks.md"
MARK = "<!-- Everything below is written by `python -m benchmarks report`. -->"
TIMINGS = {
    "speed": "Speed of a round",
    "command": "Speed of a whole command",
    "growth": "How the cost grows",
    "scale": "Scale",
    "suggest": "From a table to a batch",
    "width": "Every feature",
}
COLOURS = {summary.OURS: "black", "random": GREY, "botorch-ucb": "brown", "ax": "purple"}
COLOURS |= {peer: colour(index) for index, peer in enumerate(sorted(methods.PEERS.keys() - COLOURS.keys()))}


def write(folder, page=PAGE):
    gathered = summary.gather(folder, runs.kept(folder, summary.OURS))
    sections = [summary.summary(gathered) or "No runs of nextbatch are kept."]
    for name, title in TIMINGS.items():
        if (path := folder / f"{name}.json").exists():
            sections.append(f"### {title}\n\n{summary.markdown(json.loads(path.read_text()))}")
    if gathered:
        sections.append(
            "### Curves\n\nLines are means, and bands span the seeds. A star marks a held-out problem."
        )
    for kind, names, draw in [
        ("functions", FUNCTIONS | BATCHES, _function),
        ("lab", MIXTURES | LAB, _function),
        ("tables", TABLES, _table),
        ("pareto", PARETO, _hypervolume),
    ]:
        if present := {name: gathered[name] for name in names if name in gathered}:
            image = f"images/benchmark-{kind}.png"
            _plot(present, draw, page.parent / image)
            sections.append(f"![Progress of each method: {kind}]({image})")
    if any(any(plan.left(folder, stage)) for stage in plan.stages()):
        sections.append(f"### Peers' runs that are missing\n\n{summary.missing(folder)}")
    page.write_text("\n\n".join([page.read_text().split(MARK)[0] + MARK, *sections]) + "\n")


def _plot(gathered, draw, path):
    figure, all_axes = panels(len(gathered), columns=3)
    handles = {}
    for axes, (name, by_method) in zip(all_axes, gathered.items(), strict=True):
        axes.set(title=name + "*" * (name in HELD_OUT), xlabel="Experiments")
        first_count, lines = draw(axes, name, by_method)
        for method, line in lines.items():
            experiments = first_count + np.arange(line.shape[1])
            (handles[method],) = axes.plot(experiments, line.mean(axis=0), color=COLOURS[method])
            axes.fill_between(
                experiments, line.min(axis=0), line.max(axis=0), color=COLOURS[method], alpha=0.1, lw=0
            )
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=4, frameon=False)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(png(figure))


def _function(axes, name, by_method):
    first_count, budget = counts(name)
    lines = summary.curves(summary.with_our_seeds(by_method), budget)
    if lines[summary.OURS].min() < 0:  # The optimum of a simulator or an emulator is not known.
        axes.set(ylabel="Best figure of merit")
        return first_count, {method: -line for method, line in lines.items()}
    axes.set(ylabel="Best value above the optimum", yscale="log")
    return first_count, lines


def _table(axes, _name, by_method):
    axes.set(ylabel="Top 5 % found")
    seeds = scores.shared_seeds(by_method)
    return Pool.first_count + 1, {
        method: np.array([scores.top_found(records[seed], Pool.first_count) for seed in seeds])
        for method, records in by_method.items()
    }


def _hypervolume(axes, _name, by_method):
    axes.set(ylabel="Hypervolume")
    lines = summary.curves(by_method, PARETO_BUDGET["budget"])
    return PARETO_BUDGET["first_count"], {method: -line for method, line in lines.items()}
