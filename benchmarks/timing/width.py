"""Processor time of each feature through Python, the command line and HTTP, on small and large inputs."""

import argparse
import contextlib
import json
import logging
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import httpx

import nextbatch as nb
from benchmarks.timing.measure import child, show
from benchmarks.timing.views import served
from benchmarks.timing.width_inputs import SIZES, Inputs
from nextbatch.report.document import report_html
from nextbatch.sheets.drafting import draft

ANSWER = {"strength": 300, "pores": 20, "melt": 800}
ECHO = shlex.join(["echo", json.dumps(ANSWER)])
LIMIT = 600


class Feature(NamedTuple):
    """One step of a campaign, as each interface that has it takes it."""

    name: str
    python: Callable | None  # Of the campaign.
    command: str  # NB stands for the campaign file, and ID for its first experiment.
    request: tuple | None = None  # A path, and the body if it is a POST.


def features(inputs):
    def first(campaign):
        return next(iter(campaign.state().experiments))

    budget, one = len(inputs.results) + 27, [inputs.recipes[0] | ANSWER]
    pinned = {"fix": {"flux": "borax"}, "same": ["heat"], "mass": 20}
    (inputs.folder / "one.csv").write_text(f"{','.join(one[0])}\n{','.join(map(str, one[0].values()))}\n")
    return [
        Feature("Draft a spec", lambda _: draft("results.xlsx"), "draft results.xlsx"),
        Feature("Suggest 8, with no file", None, "suggest spec.toml results.xlsx"),
        Feature(
            "Import the table",
            lambda c: c.tell("results.xlsx"),
            "tell NB results.xlsx --no-review",
            ("api/tell", {"rows": inputs.results}),
        ),
        Feature("First review", lambda c: c.review(), "status NB --refresh", ("api/status?refresh=true",)),
        Feature("Status", lambda c: c.status(), "status NB", ("api/status",)),
        Feature("Ask 8", lambda c: c.ask(8), "ask NB", ("api/ask", {"n": 8})),
        Feature("Ask 1", lambda c: c.ask(1), "ask NB -n 1", ("api/ask", {"n": 1})),
        Feature(
            "Ask 8, pinned and weighed",
            lambda c: c.ask(8, **pinned),
            "ask NB --fix flux=borax --same heat --mass 20",
            ("api/ask", {"n": 8, **pinned}),
        ),
        Feature(
            "Ask 8 of the candidates",
            lambda c: c.ask(8, candidates="recipes.csv"),
            "ask NB --candidates recipes.csv",
            ("api/ask", {"n": 8, "candidates": inputs.recipes}),
        ),
        Feature(
            "Predict the candidates",
            lambda c: c.predict("recipes.csv"),
            "predict NB recipes.csv",
            ("api/predict", {"rows": inputs.recipes}),
        ),
        Feature("Report", report_html, "report NB", ("report.html",)),
        Feature(
            "Export as xlsx",
            lambda c: c.table().write("a.xlsx"),
            "export NB -o b.xlsx",
            ("experiments.xlsx",),
        ),
        Feature(
            "Tell one result",
            lambda c: c.tell("one.csv"),
            "tell NB one.csv --no-review",
            ("api/tell", {"rows": one}),
        ),
        Feature("Review after it", lambda c: c.review(), "status NB --refresh", ("api/status?refresh=true",)),
        Feature(
            "Correct", lambda c: c.correct(first(c), {"hold": 7.5}), "correct NB ID hold=7.5 --no-review"
        ),
        Feature("Undo an import", lambda c: c.undo(), "undo NB --no-review"),
        Feature("Change the spec", lambda c: c.change_spec("wider.toml"), "spec NB wider.toml --no-review"),
        Feature(
            "Run the 25 pending and 2 more",
            lambda c: nb.optimize(lambda _: ANSWER, c.spec, budget, path=c.path),
            f"run NB --command {shlex.quote(ECHO)} --budget {budget} --no-review",
        ),
        Feature(
            "Backtest, 2 replays of 24",
            lambda _: nb.backtest("spec.toml", "results.xlsx", runs=2, budget=24),
            "backtest spec.toml results.xlsx --runs 2 --budget 24 -o backtest.png",
        ),
    ]


def in_python(steps):
    campaign = nb.Campaign.create("spec.toml", "python.nb")
    for step in filter(lambda step: step.python, steps):
        start = time.process_time()
        step.python(campaign)
        yield step.name, time.process_time() - start


def by_command(steps):
    campaign = nb.Campaign.create("spec.toml", "command.nb")
    for step in steps:
        names = {"NB": "command.nb", "ID": next(iter(campaign.state().experiments), "")}
        words = [names.get(word, word) for word in shlex.split(step.command)]
        yield step.name, child([sys.executable, "-m", "nextbatch", *words], LIMIT)["seconds"]


def over_http(steps):
    nb.Campaign.create("spec.toml", "http.nb").close()
    with served("http.nb") as (server, invitation), httpx.Client(timeout=LIMIT) as client:
        client.base_url, token = invitation.split("?token=")
        client.headers["Authorization"] = f"Bearer {token}"
        for step in filter(lambda step: step.request, steps):
            path, *body = step.request
            start = sum(server.cpu_times()[:2])
            (client.post(path, json=body[0]) if body else client.get(path)).raise_for_status()
            yield step.name, sum(server.cpu_times()[:2]) - start


INTERFACES = {"Python": in_python, "Command": by_command, "HTTP": over_http}


def timed(size, interfaces):
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs.made(size, Path(folder) / size)
        with contextlib.chdir(inputs.folder):
            steps = features(inputs)
            rows = {step.name: {} for step in steps}
            for interface in interfaces:
                for name, seconds in INTERFACES[interface](steps):
                    rows[name][f"{interface}, {size}"] = f"{seconds:.2f}"
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, action="append")
    parser.add_argument("--interface", choices=INTERFACES, action="append")
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    arguments = parser.parse_args()
    logging.disable()
    timed("small", ["Python"])  # Loads what is imported or compiled on first use.
    tables = [timed(size, arguments.interface or INTERFACES) for size in arguments.size or SIZES]
    cells = ({key: value for table in tables for key, value in table[name].items()} for name in tables[0])
    show(
        "width", [{"Feature": name} | row for name, row in zip(tables[0], cells, strict=True)], arguments.keep
    )
