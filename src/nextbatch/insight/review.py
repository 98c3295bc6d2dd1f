"""The review of a campaign: figures for programs and pictures, and the same in sentences."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextbatch.data.best import counting
from nextbatch.data.history import History, Memory
from nextbatch.data.objectives import Goals
from nextbatch.digits import listed
from nextbatch.insight import best, effects, quality, sources, stopping
from nextbatch.insight.held_out import hold_out
from nextbatch.insight.outlook import Outlook
from nextbatch.insight.prospects import possible_results
from nextbatch.insight.suspects import Suspect, remedy
from nextbatch.insight.words import amount
from nextbatch.insight.worth import Worth, basis_sentence, scatter, usual_worth
from nextbatch.models.fit import fit_surrogate
from nextbatch.models.threads import one_thread
from nextbatch.spec.schema import Spec

MOST_SUSPECTS = 10  # That get a line.
TITLES = {
    "suspects": "Possible typing errors",
    "best": "Best predicted",
    "quality": "How good the model is",
    "sources": "What other knowledge is worth",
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
    suspects: Sequence[Suspect] = (),
    earlier: Mapping[str, Any] | None = None,
    remaining: int | None = None,
) -> dict[str, Any]:
    """Gives plain data of bounded size, fit for JSON. `history` is without the results of the `suspects`.

    `worth` is the gain that counts, by target, in its unit. `earlier` is the last review's `stopping`, if
    only new results have come since. A budget of effort can pay for `remaining` more recipes.
    """
    with one_thread():
        work = Review(spec, history, ids, memory)
        work.list_suspects(suspects)
        work.examine()
        work.find_best()
        work.look_ahead(worth, batch, earlier, remaining)
    sections = [
        {"key": key, "title": title, "lines": work.lines[key], "warning": key in work.warnings}
        for key, title in TITLES.items()
        if work.lines[key]
    ]
    return {"sections": sections, **work.found}


class Review:
    def __init__(self, spec: Spec, history: History, ids: Sequence[str], memory: Memory) -> None:
        self.spec, self.history, self.ids = spec, history, ids
        self.surrogate = fit_surrogate(spec, history, memory)
        self.goals = Goals.of(spec, history, memory)
        self.wanted = [name for column, name in enumerate(spec.targets) if self.goals.matters(column)]
        rows = np.flatnonzero(counting(spec, history))
        self.counted, self.counted_ids = history[rows], [ids[row] for row in rows.tolist()]
        self.found: dict[str, Any] = {"best_predicted": [], "targets": {}, "suspects": [], "stopping": None}
        self.lines: dict[str, list[str]] = {key: [] for key in TITLES}
        self.warnings = {"suspects"}
        self.known = [name for name in spec.exact if name in spec.targets]  # Targets that can be predicted.

    def list_suspects(self, suspects: Sequence[Suspect]) -> None:
        self.found["suspects"] = [suspect.as_dict(self.spec, self.ids) for suspect in suspects]
        if suspects:
            more = f" {len(suspects) - MOST_SUSPECTS} more are not shown." if suspects[MOST_SUSPECTS:] else ""
            self.lines["suspects"] = [
                *(suspect["sentence"] for suspect in self.found["suspects"][:MOST_SUSPECTS]),
                f"{remedy(suspects)} Until then it moves no best, prediction or proposal.{more}",
            ]

    def examine(self) -> None:
        """Judges the model of each measured target, and names its effects if it is of any use."""
        for column, name in enumerate(self.spec.targets):
            if name in self.spec.measured:
                self.found["targets"][name] = about = self._examined(column, name)
                self.known += [name] if about["verdict"] not in quality.USELESS else []
        self.known += [name for name, needs in self.spec.from_results.items() if {*needs} <= {*self.known}]
        if self.history.measured.any() and not self.history.measured[self.history.ours].any():
            self.lines["quality"] = [
                "Every result is from related work, so the model cannot be tested on this study yet."
            ]

    def _examined(self, column: int, name: str) -> dict[str, Any]:
        spec, history, about = self.spec, self.history, quality.untested(0)
        model = self.surrogate.models.get(name)
        if model and (held := hold_out(self.surrogate, history, column)):
            about = quality.assess(spec, history, column, held, self.ids, model.scale.logarithmic)
            if about["verdict"] not in quality.USELESS:
                error = math.log(about["error_factor"]) if about["error_factor"] else about["error"]
                luck = error**2 / about["recipes"]
                about["effects"] = effects.effects(spec, model, history.values[held.rows], luck)
                self.lines["effects"] += effects.describe(spec, name, about["effects"])
            elif name in self.wanted and about["verdict"] == "nothing":
                self.warnings.add("quality")
        if history.measured.any():
            self.lines["quality"].append(quality.describe(spec, name, about))
        trusted = sources.assess(self.surrogate, name)
        self.lines["sources"] += [sources.describe(name, each) for each in trusted]
        return {
            "effects": [],
            "sources": trusted,
            **about,
            "unit": spec.units[name],
            "log": bool(model and model.scale.logarithmic),
        }

    @property
    def unknown_goals(self) -> list[str]:
        return [
            name
            for name in self.wanted
            if self.spec.targets[name].goal is not None and name not in self.known
        ]

    @property
    def known_goals(self) -> Goals:
        """The goals of which the model can speak; if it can of none, all of them."""
        if len(unknown := self.unknown_goals) in (0, len(self.goals.columns)):
            return self.goals
        dropped = {name: self.spec.targets[name].model_copy(update={"goal": None}) for name in unknown}
        return Goals(self.spec.model_copy(update={"targets": self.spec.targets | dropped}), self.goals.scales)

    @property
    def modelled(self) -> bool:
        """Whether every target that matters has a result that counts."""
        has_result = np.isfinite(self.counted.results).any(axis=0)
        return bool(self.wanted) and all(has_result[list(self.spec.targets).index(n)] for n in self.wanted)

    def find_best(self) -> None:
        unknown, about = self.unknown_goals, (self.known_goals, self.counted, self.counted_ids)
        if self.modelled and len(unknown) < len(self.goals.columns):
            found = self.found["best_predicted"] = best.best_predicted(self.surrogate, *about, self.known)
            self.lines["best"] = best.describe(self.spec, *about, found, whole=not unknown)
            if unknown:
                self.lines["best"].append(
                    f"This leaves out {listed(unknown)}, which the model cannot predict."
                )

    def worth(self, stated: Mapping[str, float]) -> dict[str, Worth]:
        """Gives the gain that counts in each goal. For a figure of merit, one goal's is enough."""
        goals, names = self.known_goals, list(self.spec.targets)
        given = {names[c]: Worth(stated[names[c]]) for c in goals.columns if names[c] in stated}
        if goals.weighted and given:
            return given
        return {
            name: given.get(name)
            or usual_worth(
                goals, c, self.counted.results[:, c], self.surrogate.models.get(name), name in self.known
            )
            for c, name in ((c, names[c]) for c in goals.columns)
        }

    def outlook(self, worth: Mapping[str, float]) -> Outlook:
        possible = possible_results(self.surrogate, self.history, self.known_goals)
        outlook = Outlook.of(self.surrogate, self.known_goals, self.counted, possible, worth)
        verdicts = [self.found["targets"].get(name, {}).get("verdict") for name in self.wanted]
        return replace(outlook, blind={*verdicts} == {"nothing"})

    def look_ahead(
        self,
        stated: Mapping[str, float],
        batch: int,
        earlier: Mapping[str, Any] | None,
        remaining: int | None,
    ) -> None:
        spec, history, lines = self.spec, self.history, self.lines["stopping"]
        if not self.modelled or np.count_nonzero(history.measured) < stopping.LEAST_RESULTS:
            return
        if not self.goals.columns and self.goals.meets(self.counted).any():
            lines.append("A recipe meets every limit, and the spec has no goal beyond that.")
            return
        worth = self.worth(stated)
        stands = stopping.still_stands(spec, self.known_goals, self.counted, self.counted_ids, earlier, worth)
        if earlier and stands:  # So does the gain that it was about.
            worth = {name: Worth(earlier["worth"][name], earlier["worth_basis"][name]) for name in worth}
        gains = {name: each.gain for name, each in worth.items()}
        outlook = self.outlook(gains)
        made = np.count_nonzero(history.ours & ~history.pending & (history.status != "cancelled"))
        if spec.budget is not None and not spec.tests:
            remaining = max(int(spec.budget - made), 0)
        goals = [name for name in self.wanted if spec.targets[name].goal is not None] or self.wanted
        known, standing = [name in self.known for name in goals], earlier if stands else None
        found = self.found["stopping"] = {
            "worth": gains,
            "worth_basis": {name: each.basis for name, each in worth.items()},
            **stopping.advise(outlook, self.counted_ids, batch, remaining, known, standing),
        }
        lines += stopping.describe(spec, outlook, found, basis_sentence(worth), self.unknown_goals)
        if found["advice"] == "go on" and (scatters := self._scatters(outlook.best, worth)):
            lines.append(
                f"Results seem to scatter by more than that ({listed(scatters)}), so confirm a record by "
                "repeating it."
            )

    def _scatters(self, rows: np.ndarray, worth: Mapping[str, Worth]) -> list[str]:
        """Words the noise near the best results, of each goal in which it exceeds the stated gain."""
        scatters = []
        for name, each in worth.items() if len(rows) else ():
            if not each.basis and name in self.known and name in self.spec.measured:
                results = self.counted.results[rows, list(self.spec.targets).index(name)]
                if (noise := scatter(self.surrogate.models[name], results)) > each.gain:
                    scatters.append(f"{amount(self.spec, name, noise, 2)} in {name}")
        return scatters
