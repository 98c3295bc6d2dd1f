"""How long each view of the page takes to load in Chromium, pictures included, on a simulated alloy.

python -m benchmarks.timing.views
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import sync_playwright

import nextbatch as nb
from benchmarks.summary import markdown
from nextbatch.problems.hea import alloy

ROUNDS = 3
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
EVERY_PICTURE = "Promise.all([...document.images].map(image => (image.loading = 'eager', image.decode())))"
PROBLEM = alloy(process=True, properties=True)


def campaign_of(size, path):
    """Random recipes with their simulated results, and then a pending batch of 8."""
    drawing = nb.Campaign.create(PROBLEM.spec | {"seed": 1, "strategy": "random"})
    rows = drawing.propose(size, explained=False).rows
    designs = [{name: row[name] for name in drawing.spec.variables} for row in rows]
    campaign = nb.Campaign.create(PROBLEM.spec | {"seed": 1, "strategy": "bo"}, path)
    campaign.tell([design | PROBLEM(design) for design in designs])
    campaign.propose(8)
    return campaign


@contextmanager
def served(path):
    command = [sys.executable, "-m", "nextbatch", "serve", path, "--port", "0"]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def time_views(page, campaign, server, invitation):
    """By view, a list of (elapsed seconds, the server's processor seconds)."""
    times, url = {}, invitation.partition("?")[0]
    page.request.get(invitation.replace("/?", "/pulse?"))  # It leaves the cookie.

    def timed(name, action):
        start, before = time.perf_counter(), sum(server.cpu_times()[:2])
        action()
        times.setdefault(name, []).append((time.perf_counter() - start, sum(server.cpu_times()[:2]) - before))

    def load_text(address):
        if not page.goto(url + address, wait_until="domcontentloaded").ok:
            raise RuntimeError(f"/{address} was refused.")

    def load(address):
        load_text(address)
        page.evaluate(EVERY_PICTURE)

    def fetch(address):
        if not page.request.get(url + address, timeout=0).ok:
            raise RuntimeError(f"/{address} was refused.")

    def predict():
        page.click("button:text('Predict')")
        page.wait_for_selector("#prediction")

    pending = campaign.pending().rows
    views = {
        "Overview": "",
        "Model": "model",
        "Triangle of other parts": "triangle?a=0&b=1&c=2",
        "Map": "map",
        "Batch": "batch",
        "Upload": "upload",
        "Experiments": "experiments",
        "One experiment": f"experiments/{pending[0]['id']}",
        "Setup": "setup",
        "Try a recipe": "try",
    }
    campaign.review()
    timed("Overview, a new server's first", lambda: load(""))
    for row in pending[:ROUNDS]:  # A new result puts every picture out of date.
        page.goto("about:blank")
        campaign.tell([{"id": row["id"], **PROBLEM(row)}])
        timed("The model's review, in the background", lambda: fetch("api/status?refresh=true"))
        for name, address in views.items():
            timed(name, lambda address=address: load_text(address))
            if page.locator("figure").count():
                timed(f"{name}, drawing its pictures", lambda: page.evaluate(EVERY_PICTURE))
        timed("Its prediction", predict)
        for name in ("Overview", "Model", "Map"):
            timed(f"{name}, again", lambda name=name: load(views[name]))
        page.goto("about:blank")
        timed("Report, after those views", lambda: fetch("report.html"))
    return times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[500, 5000], metavar="EXPERIMENTS")
    table = {}
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"), args=FLAGS
        )
        for size in parser.parse_args().sizes:
            campaign, page = campaign_of(size, Path(folder) / f"{size}.nb"), browser.new_page()
            page.set_default_timeout(0)
            with served(campaign.path) as (server, url):
                for name, times in time_views(page, campaign, server, url).items():
                    elapsed, processor = map(median, zip(*times, strict=True))
                    row = table.setdefault(name, {"View": name})
                    row |= {f"{size:,}: elapsed": f"{elapsed:.2f}", f"{size:,}: server": f"{processor:.2f}"}
    print(markdown(list(table.values())))
