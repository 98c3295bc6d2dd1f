"""What a study can draw. Each analysis takes one problem's runs, or all, and may add scores to compare."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from nextbatch.errors import InputError
from nextbatch.figures.research import Curves, Panel, Samples, add_boxes, curves_figure, patterns_figure
from nextbatch.rl.diagnostics import stored_diagnostics
from nextbatch.study.run import Outcome, Run
from nextbatch.study.tables import Finished

Score = tuple[str, str, str, int, float]  # Problem, measure, strategy, seed, value.
Runs = list[tuple[Run, Outcome]]
ByStrategy = dict[str, Runs]

EARLY_ROUNDS = 40
SMOOTHED_EPISODES = 20
REGIONS, REGION_POINTS = (1, 2, 3, 4, 5), 1000
MOST_EMBEDDED = 6000


class Analysis(NamedTuple):
    figure: Figure
    scores: list[Score]


def grouped(finished: Finished) -> dict[str, ByStrategy]:
    problems: dict[str, ByStrategy] = {}
    for case, outcome in finished:
        problems.setdefault(case.problem, {}).setdefault(case.strategy, []).append((case.run, outcome))
    return problems


def curves(problems: dict[str, ByStrategy], checkpoints: list[int]) -> Iterator[Analysis]:
    shown = []
    for problem, strategies in problems.items():
        run, outcome = _first(strategies)
        lines = {
            name: _stacked([outcome["curve"] for _, outcome in runs]) for name, runs in strategies.items()
        }
        if "success" in outcome:
            smooth = {name: _smoothed(each) for name, each in lines.items()}
            shown.append(Panel(problem, smooth, "episodes", f"return, mean of {SMOOTHED_EPISODES}"))
        else:
            start = max(run.initial - 1, 0)
            late = {name: Curves(x[start:], y[:, start:]) for name, (x, y) in lines.items()}
            shown.append(Panel(problem, late, "experiments", "best so far", run.simulated().optimum))
    yield Analysis(curves_figure(shown), [])


def rounds(problems: dict[str, ByStrategy], checkpoints: list[int]) -> Iterator[Analysis]:
    """The best so far against rounds of the lab, where batches differ in size."""
    shown, scores = [], []
    for problem, strategies in problems.items():
        lines = {}
        for name, runs in strategies.items():
            ends = [_best_by_round(run, outcome["curve"]) for run, outcome in runs]
            lines[name] = _stacked([end[: EARLY_ROUNDS + 1] for end in ends], first=0)
            for (run, _), end in zip(runs, ends, strict=True):
                scores += [
                    (problem, f"best at round {n}", name, run.seed, end[n]) for n in (5, 10) if n < len(end)
                ]
        shown.append(
            Panel(problem, lines, "rounds", "best so far", _first(strategies)[0].simulated().optimum)
        )
    yield Analysis(curves_figure(shown), scores)


def _best_by_round(run: Run, curve: np.ndarray) -> np.ndarray:
    """Round 0 is the initial designs, and NaN where there are none."""
    return np.append(np.nan, curve)[run.initial :: run.batch]


def improvement(problems: dict[str, ByStrategy], checkpoints: list[int]) -> Iterator[Analysis]:
    """The expected improvement that each search reached, in deviations of the results."""
    shown, scores = [], []
    for problem, strategies in problems.items():
        lines = {}
        for name, runs in strategies.items():
            key = f"{runs[0][0].strategy}/log improvement"
            logs = [outcome[key][: run.length - run.initial] / np.log(10) for run, outcome in runs]
            lines[name] = _stacked(logs, first=runs[0][0].initial + 1)
            for (run, _), log in zip(runs, logs, strict=True):
                for part, tenth in (("first", log[: len(log) // 10 + 1]), ("last", log[-len(log) // 10 :])):
                    scores.append((problem, f"log10 EI, {part} tenth", name, run.seed, np.median(tenth)))
        shown.append(Panel(problem, lines, "experiments", "log10 of the EI reached"))
    yield Analysis(curves_figure(shown), scores)


def diagnostics(problems: dict[str, ByStrategy], checkpoints: list[int]) -> Iterator[Analysis]:
    """Loss, return and ε in the first run of each strategy that has an agent."""
    shown = []
    for problem, strategies in problems.items():
        agents = {name: stored_diagnostics(runs[0][1]) for name, runs in strategies.items()}
        latest = {name: list(kept.values())[-1] for name, kept in agents.items() if kept}
        for column, label in (("loss", "log10 of the loss"), ("return", "return"), ("epsilon", "ε")):
            change = (lambda x: np.log10(x + 1e-12)) if column == "loss" else np.asarray
            lines = {name: _smoothed(_stacked([change(kept[column])])) for name, kept in latest.items()}
            shown += [Panel(problem, lines, "episodes", label)] if lines else []
    if shown:
        yield Analysis(curves_figure(shown, columns=3), [])


def patterns(problems: dict[str, ByStrategy], checkpoints: list[int]) -> Iterator[Analysis]:
    """The first two strategies' experiments in one t-SNE embedding, and how widely each run spreads."""
    try:
        from sklearn.manifold import TSNE
    except ImportError:
        raise InputError(
            "t-SNE needs scikit-learn. Install nextbatch with its extra `studies`. The runs are kept."
        ) from None

    for problem, strategies in problems.items():
        scores: list[Score] = []
        for name, runs in strategies.items():
            for run, outcome in runs:
                own = outcome["values"][run.initial :]
                for part, rows in (("all", own), ("last fifth", own[-len(own) // 5 :])):
                    scores.append(
                        (problem, f"spread, {part}", name, run.seed, np.sqrt(rows.var(axis=0).sum()))
                    )
        run = _first(strategies)[0]
        pair = {
            name: runs[: max(1, MOST_EMBEDDED // 2 // run.length)] for name, runs in [*strategies.items()][:2]
        }
        values = np.vstack([outcome["values"] for runs in pair.values() for _, outcome in runs])
        distinct, where = np.unique(values, axis=0, return_inverse=True)
        embedding = TSNE(perplexity=min(30, len(distinct) / 3), max_iter=500, init="random", random_state=0)
        places, samples = embedding.fit_transform(distinct)[where], {}
        for name, runs in pair.items():
            results = [outcome["results"] for _, outcome in runs]
            numbers = np.concatenate([np.arange(1, len(each) + 1) for each in results])
            samples[name] = Samples(places[: len(numbers)], numbers, np.concatenate(results))
            places = places[len(numbers) :]
        higher = next(iter(run.spec().targets.values())).goal == "max"
        yield Analysis(patterns_figure(samples, [*checkpoints, run.length], higher), scores)


def surrogate_error(problems: dict[str, ByStrategy], checkpoints: list[int]) -> Iterator[Analysis]:
    """The paper's surrogate, refitted at each checkpoint, against the truth in boxes about the optimum."""
    for problem, strategies in problems.items():
        moments = np.array([*checkpoints, _first(strategies)[0].length])
        errors = {
            name: np.array(
                [[_region_errors(run, outcome, moment) for moment in moments] for run, outcome in runs]
            )
            for name, runs in strategies.items()
        }
        shown, scores = [], []
        for region, reach in enumerate(REGIONS):
            lines = {name: Curves(moments, each[:, :, region]) for name, each in errors.items()}
            shown.append(Panel(f"within ±{reach} of the optimum", lines, "experiments", "RMSE"))
            for name, runs in strategies.items():
                finals = zip(runs, errors[name][:, -1, region], strict=True)
                scores += [(problem, f"RMSE within ±{reach}", name, run.seed, x) for (run, _), x in finals]
        figure = curves_figure(shown, columns=3)
        add_boxes(
            figure, {name: each[:, -1] for name, each in errors.items()}, [f"±{r}" for r in REGIONS], "RMSE"
        )
        yield Analysis(figure, scores)


def _region_errors(run: Run, outcome: Outcome, count: int) -> np.ndarray:
    from nextbatch.data.history import History
    from nextbatch.models.encoders import Features
    from nextbatch.models.gp.isotropic import fit_isotropic

    problem, spec = run.simulated(), run.spec()
    assert problem.best_design  # The plan was checked.
    features = Features(spec, History.of(spec, []))
    model = fit_isotropic(features, outcome["values"][:count], outcome["results"][:count], {})
    centre, rng = np.array(list(problem.best_design.values())), np.random.default_rng(0)
    errors = []
    for reach in REGIONS:
        points = rng.uniform(
            (centre - reach).clip(-5), (centre + reach).clip(max=5), (REGION_POINTS, len(centre))
        )
        misses = model.scale.to_results(model.mean(points)) - problem.evaluate(points)[:, 0]
        errors.append(np.sqrt(np.mean(misses**2)))
    return np.array(errors)


def _first(strategies: ByStrategy) -> tuple[Run, Outcome]:
    return next(iter(strategies.values()))[0]


def _stacked(rows: list[np.ndarray], first: int = 1) -> Curves:
    count = min(map(len, rows))
    return Curves(np.arange(first, first + count), np.array([row[:count] for row in rows]))


def _smoothed(curves: Curves) -> Curves:
    window = min(SMOOTHED_EPISODES, len(curves.x))
    windows = np.lib.stride_tricks.sliding_window_view(curves.runs, window, axis=1)
    return Curves(curves.x[window - 1 :], windows.mean(axis=2))


ANALYSES: dict[str, Callable[[dict[str, ByStrategy], list[int]], Iterator[Analysis]]] = {
    "curves": curves,
    "rounds": rounds,
    "improvement": improvement,
    "diagnostics": diagnostics,
    "patterns": patterns,
    "surrogate-error": surrogate_error,
}
