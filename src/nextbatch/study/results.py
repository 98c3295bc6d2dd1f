"""Runs a study to its end, and writes its tables and figures."""

from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from nextbatch.figures.style import png
from nextbatch.models.threads import one_thread
from nextbatch.sheets import table_bytes
from nextbatch.spec.schema import Spec
from nextbatch.study import tables
from nextbatch.study.analyses import ANALYSES, grouped
from nextbatch.study.plan import Study
from nextbatch.study.runner import Store, complete

# The table writer asks a spec only for units, and these columns have none.
_NO_UNITS = Spec.model_construct(targets={})


class Results(NamedTuple):
    summary: pd.DataFrame
    significance: pd.DataFrame
    files: list[Path]
    notes: list[str]


def run_study(
    name: str,
    study: Study,
    folder: Path,
    executor: Executor,
    runs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Results:
    """Runs are kept in `folder`/runs. Any study with the same folder takes from there what it can."""
    cases, store = list(study.cases(runs)), Store(folder / "runs")
    complete([case.run for case in cases], store, executor, progress)
    finished = [(case, outcome) for case in cases if (outcome := store.get(case.run))]

    files: dict[str, bytes] = {}
    scores = [tables.scores_table(finished, study.checkpoints)]
    with one_thread():
        for kind in study.figures:
            for index, analysis in enumerate(ANALYSES[kind](grouped(finished), study.checkpoints)):
                files[f"{kind}{f'-{index + 1}' if index else ''}.png"] = png(analysis.figure)
                scores += [tables.scores_frame(analysis.scores)] if analysis.scores else []
    every_score = pd.concat(scores)
    written = {
        "curves": tables.curves_table(finished),
        "scores": every_score,
        "summary": tables.summary_table(every_score),
        "tests": tables.significance_table(every_score),
    }
    for title, table in written.items():
        files[f"{title}.csv"] = table_bytes(".csv", _NO_UNITS, list(table.columns), table.to_dict("records"))
    paths = [folder / f"{name}-{ending}" for ending in files]
    for path, content in zip(paths, files.values(), strict=True):
        path.write_bytes(content)
    notes = [
        f"{case.strategy} diverged on {case.problem} with seed {case.run.seed}, and stopped there."
        for case, outcome in finished
        if outcome.get("diverged")
    ]
    return Results(written["summary"], written["tests"], paths, notes)
