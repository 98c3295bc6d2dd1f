"""Related work, as sources: each study gets a model of its own, and so its own level, scale and noise."""

from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.models.base import Model
from nextbatch.models.sources import Source
from nextbatch.space.quantities import leave_out
from nextbatch.spec.schema import Spec, label_code

MOST_STUDIES = 8  # Beyond this, the smallest share one model.
LEAST_STUDY_ROWS = 8  # So do studies with fewer.
MOST_STUDY_RESULTS = 1000  # Each costs time at every step of a search.
MOST_RELATED_RECIPES = 500


@dataclass(frozen=True)
class Study:
    """The rows that have the same labels under the fixed settings, or those of several small studies."""

    spec: Spec
    history: History

    @cached_property
    def name(self) -> str:
        names = list(dict.fromkeys(self.history.study.tolist()))
        return names[0] if len(names) == 1 else f"{len(names)} small studies"

    @property
    def key(self) -> str:
        """Of its models in the memory."""
        return f"related/{crc32(self.name.encode()):08x}"

    def thinned(self) -> History:
        """The rows to model, as ours. Of a target's many results: the best third, and an even draw."""
        goals, kept = Goals(self.spec, {}), np.zeros(len(self.history), bool)
        for column, results in enumerate(self.history.results.T):
            rows = np.flatnonzero(np.isfinite(results))
            priority = np.random.default_rng(0).random(len(results))[rows]
            if column in goals.columns:
                best = np.argsort(-goals.utility(column, results[rows]))
                priority[best[: MOST_STUDY_RESULTS // 3 // len(goals.columns)]] = -1
            kept[rows[np.argsort(priority)[:MOST_STUDY_RESULTS]]] = True
        return replace(self.history[kept], ours=np.ones(kept.sum(), bool))

    def source(self, model: Model, column: int) -> Source:
        """Its guess ignores each variable that the study lacks, and each setting that it never varied."""
        values = self.history.values[np.isfinite(self.history.results[:, column])]
        is_setting = np.isin(self.spec.variables, list(self.spec.settings))
        ignored = np.isnan(values).all(axis=0) | (is_setting & (values == values[0]).all(axis=0))

        def guess(designs: np.ndarray) -> np.ndarray:
            return model.mean(np.where(ignored, values[0], designs))

        return Source(self.name, "related", len(values), guess, model.scale)


def with_related_recipes(spec: Spec, history: History, made: np.ndarray) -> np.ndarray:
    """Adds to our `made` designs some of the whole recipes of related work, under our labels."""
    theirs = history.values[history.measured & ~history.ours]
    theirs = theirs[(np.isfinite(theirs) | leave_out(spec, theirs)).all(axis=1)]
    theirs = theirs[:: 1 + len(theirs) // MOST_RELATED_RECIPES]
    for name, setting in spec.settings.items():
        if isinstance(setting.fixed, str):
            theirs[:, spec.variables.index(name)] = label_code(setting.fixed)
    return np.vstack([theirs, made])


def studies_of(spec: Spec, history: History) -> list[Study]:
    """The related studies that have results, the largest first."""
    related = history[history.measured & ~history.ours]
    _, study, sizes = np.unique(related.study.astype(str), return_inverse=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    apart = order[sizes[order] >= LEAST_STUDY_ROWS][:MOST_STUDIES]
    groups = [*(study == each for each in apart), ~np.isin(study, apart)]
    return [Study(spec, related[rows]) for rows in groups if rows.any()]
