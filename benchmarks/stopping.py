"""Whether the stated chance of a gain matches how often one comes, in simulated campaigns.

    python -m benchmarks.stopping          judges it on unseen problems, and draws the calibration plot
    python -m benchmarks.stopping --fit    prints insight.outlook.CORRECTION, from the development problems
    python -m benchmarks.stopping --flips  counts how often advice to stop is taken back with no new gain

After each batch the campaign states two chances: for the next batch, and for the rest of its budget. The
campaign then goes on, whatever it said.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import campaigns
from nextbatch.data.objectives import Goals
from nextbatch.figures.style import GREY, colour, draw_legend, panels, png
from nextbatch.insight.review import Review, review
from nextbatch.insight.stopping import STOP
from nextbatch.models.threads import one_thread

PLOT = Path(__file__).parents[1] / "docs/images/calibration.png"
WORTHS = [0.2, 1, 5]  # As multiples of the default, since users state their own.
EDGES = [0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 1]
RESAMPLES = 500


def gained(goals, names, worth, before, later):
    """Whether a later result meets the limits and beats each earlier one by the worth, in some goal."""
    steps = np.array([worth[names[column]] for column in goals.columns])
    if goals.weighted:
        steps = min(steps * goals.factors)
    old, new = (goals.utilities(rows[goals.within_limits(rows)]) for rows in (before, later))
    return any((row > old + steps).any(axis=1).all() for row in new)


def reviewed(state):
    work = Review(state.spec, state.screened.history, list(state.experiments), state.scratch_memory())
    work.examine()
    return work


def moments(group, seed):
    """After each batch but the last: the review, a worth, and whether a gain came within each horizon."""
    kind, batch, states = campaigns.run(group, seed)
    final = states[-1].history.results
    for number, work in enumerate(map(reviewed, states[:-1])):
        made, factor = len(work.history), WORTHS[(seed + number) % len(WORTHS)]
        worth = {name: usual.gain * factor for name, usual in work.worth({}).items()}
        names = list(work.spec.targets)
        came = {
            count: gained(work.known_goals, names, worth, final[:made], final[made : made + count])
            for count in (batch, len(final) - made)
        }
        yield kind, batch, work, worth, came


def development(count):
    signs, outcomes = [], []
    for seed in range(count):
        for _, _, work, worth, came in moments("development", seed):
            if not (outlook := work.outlook(worth)).hopeless and not outlook.blind:
                signs += [outlook.signs(experiments) for experiments in came]
                outcomes += came.values()
    return np.array(signs), np.array(outcomes)


def correction(signs, outcomes):
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(fit_intercept=False, max_iter=1000).fit(signs, outcomes).coef_[0]


def statements(count):
    rows = []
    for seed in range(count):
        for kind, batch, work, worth, came in moments("unseen", seed):
            work.look_ahead(worth, batch, None)
            said = work.found["stopping"]
            about = {"campaign": seed, "kind": kind, "advice": said["advice"]}
            for horizon, experiments in (("batch", batch), ("remaining", said["remaining"])):
                stated = said[f"chance_{horizon}"]
                rows.append(about | {"horizon": horizon, "stated": stated, "came": came[experiments]})
    return pd.DataFrame(rows)


def flips(count):
    """With the default worth and no budget, as a user who reviews after every batch meets the advice."""
    advised = flipped = 0
    for seed in range(count):
        _, batch, states = campaigns.run("unseen", seed)
        spec, said, stop = states[0].spec.model_copy(update={"budget": None}), None, None
        for state in states:
            history, ids, memory = state.screened.history, list(state.experiments), state.scratch_memory()
            said = review(spec, history, ids, memory, worth={}, batch=batch, earlier=said)["stopping"]
            if stop and gained(*stop, state.history.results):
                stop = None
            advised, flipped = advised + bool(stop), flipped + (bool(stop) and said["advice"] != STOP)
            if said["advice"] == STOP and not stop and len(said["worth"]) == len(Goals(spec, {}).columns):
                stop = Goals.of(spec, history, memory), list(spec.targets), said["worth"], history.results
    print(f"Of {advised} reviews after advice to stop, and no gain since, {flipped} took the advice back.")


def binned(table):
    """With 90 % intervals from resampling whole campaigns, as one campaign's statements hang together."""
    table = table.assign(bin=pd.cut(table.stated, EDGES, include_lowest=True))
    bins = table.groupby("bin", observed=True)
    found = bins.agg(statements=("came", "size"), stated=("stated", "mean"), came=("came", "mean"))
    hits, counts = (
        table.pivot_table("came", "campaign", "bin", how, fill_value=0, observed=True).to_numpy(float)
        for how in ("sum", "count")
    )
    drawn = np.random.default_rng(0).integers(len(hits), size=(RESAMPLES, len(hits)))
    shares = hits[drawn].sum(axis=1) / counts[drawn].sum(axis=1).clip(1)
    found["low"], found["high"] = np.quantile(shares, [0.05, 0.95], axis=0)
    return found


def report(table):
    figure, [axes] = panels(size=(5.2, 5))
    axes.plot([0, 100], [0, 100], color=GREY, linewidth=1, linestyle="--")
    for index, (horizon, label) in enumerate({"batch": "next batch", "remaining": "rest of budget"}.items()):
        rows = table[table.horizon == horizon]
        bins = binned(rows)
        gap = np.average((bins.stated - bins.came).abs(), weights=bins.statements)
        print(f"\n{label}\n{bins.round(2)}\nMean gap: {100 * gap:.1f} points.")
        print(f"Brier score {((rows.stated - rows.came) ** 2).mean():.3f},", end=" ")
        print(f"against {rows.came.var(ddof=0):.3f} for always stating the overall rate.")
        axes.plot(100 * bins.stated, 100 * bins.came, "o-", color=colour(index), label=label)
        axes.vlines(100 * bins.stated, 100 * bins.low, 100 * bins.high, color=colour(index), linewidth=1)
    print(table.groupby(["kind", "horizon"])[["stated", "came"]].mean().unstack().round(2))
    print(table[table.horizon == "remaining"].groupby("advice").came.agg(["size", "mean"]).round(2))
    axes.set(xlabel="Stated chance of a gain (%)", ylabel="How often a gain came (%)")
    axes.set_title(f"{table.campaign.nunique()} simulated campaigns; bars are 90 % intervals", fontsize=9)
    draw_legend(figure)
    PLOT.parent.mkdir(exist_ok=True)
    PLOT.write_bytes(png(figure))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--flips", action="store_true")
    parser.add_argument("--campaigns", type=int, default=126)
    arguments = parser.parse_args()
    with one_thread():
        if arguments.fit:
            print(correction(*development(arguments.campaigns)).round(2).tolist())
        elif arguments.flips:
            flips(arguments.campaigns)
        else:
            report(statements(arguments.campaigns))
