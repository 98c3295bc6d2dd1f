"""The review of a campaign: figures for programs and pictures, and the same in sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.data.objectives import Goals
from nextbatch.digits import listed
from nextbatch.insight import best, effects, quality, stopping, suspects
from nextbatch.insight.held_out import hold_out
from nextbatch.insight.prospects import possible_results
from nextbatch.insight.words import amount
from nextbatch.models.fit import fit_surrogate
from nextbatch.models.threads import one_thread
from nextbatch.spec.schema import Spec

MOST_SUSPECTS = 10
TITLES = {
    "suspects": "Possible typing errors",
    "best": "Best predicted",
    "quality": "How good the model is",
    "effects": "What matters",
    "stopping": "When to stop",
}


def review(
    spec: Spec,
    history: History,
    ids: Sequence[str],
    memory: Memory,
    *,
    worth: Mapping[str, float],
    batch: int,
) -> dict[str, Any]:
    """Plain data of bounded size, fit for JSON. `worth` is the gain that counts, by target, in its unit."""
    with one_thread():
        work = _Review(spec, history, ids, memory)
        for column, name in enumerate(spec.targets):
            work.examine(column, name)
        work.list_suspects()
        work.find_best()
        work.look_ahead(worth, batch)
    sections = [
        {"key": key, "title": title, "lines": work.lines[key], "warning": key in work.warnings}
        for key, title in TITLES.items()
        if work.lines[key]
    ]
    return {"sections": sections, **work.found}


class _Review:
    def __init__(self, spec: Spec, history: History, ids: Sequence[str], memory: Memory) -> None:
        self.spec, self.history, self.ids, self.memory = spec, history, ids, memory
        self.surrogate = fit_surrogate(spec, history, memory)
        self.goals = Goals.of(spec, history, memory)
        self.wanted = [name for column, name in enumerate(spec.targets) if self.goals.matters(column)]
        self.trusted = replace(history, results=history.results.copy())  # Without the suspects.
        self.found: dict[str, Any] = {"best_predicted": [], "targets": {}, "suspects": [], "stopping": None}
        self.lines: dict[str, list[str]] = {key: [] for key in TITLES}
        self.warnings = {"suspects"}

    def examine(self, column: int, name: str) -> None:
        about = quality.untested(0)
        if model := self.surrogate.models.get(name):
            held = hold_out(self.surrogate, self.history, column)
            for suspect in suspects.find_suspects(model, self.history.values[held.rows], held):
                self.trusted.results[suspect["row"], column] = np.nan
                self.found["suspects"].append({"id": self.ids[suspect.pop("row")], "target": name, **suspect})
            held = held.where(np.isfinite(self.trusted.results[held.rows, column]))
            about = quality.assess(self.surrogate.space, self.history, column, held, self.ids)
        about |= {"unit": self.spec.units[name], "effects": []}
        if model and about["verdict"] not in quality.USELESS:
            about["effects"] = effects.effects(self.spec, model, self.history.values[held.rows])
            self.lines["effects"].append(effects.describe(self.spec, name, about["effects"]))
        elif name in self.wanted and about["verdict"] == "nothing":
            self.warnings.add("quality")
        if self.history.measured.any():
            self.lines["quality"].append(quality.describe(self.spec, name, about))
        self.found["targets"][name] = about

    def list_suspects(self) -> None:
        found = self.found["suspects"]
        more = f" {len(found) - MOST_SUSPECTS} more are not shown." if len(found) > MOST_SUSPECTS else ""
        del found[MOST_SUSPECTS:]
        for suspect in found:
            suspect["sentence"] = suspects.describe(self.spec, suspect)
        if found:
            self.lines["suspects"] = [
                *(suspect["sentence"] for suspect in found),
                "Check the lab book, then correct, exclude or repeat the experiment. Until then the model "
                f"learns from each as it stands, but none counts as the best or against the model.{more}",
            ]

    @property
    def informed(self) -> bool:
        verdicts = (self.found["targets"][name]["verdict"] for name in self.wanted)
        return any(verdict not in quality.USELESS for verdict in verdicts)

    @property
    def modelled(self) -> bool:
        return bool(self.wanted) and all(name in self.surrogate.models for name in self.wanted)

    def find_best(self) -> None:
        if self.modelled and self.informed and self.goals.columns:
            found = best.best_predicted(self.surrogate, self.goals, self.trusted, self.ids)
            self.found["best_predicted"] = found
            self.lines["best"] = best.describe(self.spec, self.goals, self.trusted, self.ids, found)

    def look_ahead(self, stated: Mapping[str, float], batch: int) -> None:
        spec, goals, history = self.spec, self.goals, self.trusted
        if not self.modelled or np.count_nonzero(history.measured) < stopping.LEAST_RESULTS:
            return
        results = stopping.comparable(spec, history)
        if not goals.columns and len(goals.front(results)):
            self.lines["stopping"] = ["A recipe meets every limit, and the spec has no goal beyond that."]
            return
        worth = stopping.worth_of(spec, goals, history.results, stated)
        possible = possible_results(self.surrogate, history, self.memory)
        outlook = stopping.Outlook.of(spec, goals, results, possible, worth)
        made = np.count_nonzero(~history.pending & (history.status != "cancelled"))
        remaining = None if spec.budget is None else max(spec.budget - int(made), 0)
        found = self.found["stopping"] = {
            "worth": worth,
            **stopping.advise(outlook, batch, remaining, self.informed),
        }
        self.lines["stopping"] = stopping.describe(spec, outlook, found, defaulted=not stated)
        if found["advice"] == "go on" and (scatters := self._scatters(results[goals.front(results)], worth)):
            self.lines["stopping"].append(
                f"Results seem to scatter by more than that ({listed(scatters)}), so confirm a record by "
                "repeating it."
            )

    def _scatters(self, front: np.ndarray, worth: Mapping[str, float]) -> list[str]:
        """The noise near the best results, of each goal in which it exceeds the gain that counts."""
        scatters = []
        for name, gain in worth.items() if len(front) else ():
            model = self.surrogate.models[name]
            top = model.scale.to_latent(front[:, list(self.spec.targets).index(name)])
            noise = float(np.median(model.in_units(top, np.zeros(len(top)))[1]))
            if noise > gain:
                scatters.append(f"{amount(self.spec, name, noise, 2)} in {name}")
        return scatters
