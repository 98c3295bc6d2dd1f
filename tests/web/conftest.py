import os
import shutil
import threading
from contextlib import ExitStack, contextmanager
from html.parser import HTMLParser

import httpx
import pytest

import nextbatch as nb
from nextbatch.web.server import Server

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def spec():
    return {
        "seed": 1,
        "strategy": "random",
        "mixtures": {"alloy": {"unit": "at%", "step": 1, "parts": {p: [0, 100] for p in ("Fe", "Ni", "Cr")}}},
        "settings": {"T": {"range": [300, 900], "step": 50, "unit": "K"}},
        "targets": {"hardness": {"goal": "max", "unit": "HV"}, "density": {"at_most": 9}},
    }


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lab.nb"


@pytest.fixture
def campaign(spec, path):
    """The file that the server holds, as another program would."""
    with nb.Campaign.create(spec, path) as made:
        yield made


@pytest.fixture
def serving(path):
    """Runs a real server on loopback, and gives a client of it."""

    @contextmanager
    def serve(**options):
        server = Server(path, **options)
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            headers = {"Authorization": f"Bearer {server.access.token}"}
            with httpx.Client(
                base_url=server.url, headers=headers, follow_redirects=True, timeout=120, trust_env=False
            ) as client:
                client.token = server.access.token
                yield client
        finally:
            server.should_exit = True
            thread.join()

    return serve


@pytest.fixture
def client(campaign, serving):
    with serving() as client:
        yield client


class Form(HTMLParser):
    """What a browser would send from the first form with this action."""

    def __init__(self, html, action):
        super().__init__()
        self.action, self.fields, self.inside, self.name = action, None, False, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and given.get("action") == self.action and self.fields is None:
            self.fields, self.inside = {}, True
        elif not self.inside or "form" in given:
            return
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.fields[given["name"]] = given.get("value", "on")
        elif tag in ("select", "textarea"):
            self.name = given["name"]
        elif tag == "option" and (self.name not in self.fields or "selected" in given):
            self.fields[self.name] = given["value"]

    def handle_data(self, text):
        if self.inside and self.name and self.lasttag == "textarea":
            self.fields[self.name] = text

    def handle_endtag(self, tag):
        self.inside &= tag != "form"
        self.name = self.name if tag == "option" else None


@pytest.fixture
def form():
    return lambda response, action: Form(response.text, action).fields


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser, serving):
    """A tab on our server. A script's error, a fault of the server, or a request elsewhere fails the test."""
    with ExitStack() as stack:
        client = stack.enter_context(serving())
        url = str(client.base_url)
        page, faults = stack.enter_context(browser.new_context(base_url=url)).new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("response", lambda response: response.status >= 500 and faults.append(response.url))
        page.on("request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent.url))
        page.goto(f"/?token={client.token}")
        yield page
    assert not faults
