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
FLAGS += ["--host-resolver-rules=MAP lab.test 127.0.0.1", "--no-proxy-server"]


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
        elif tag == "input" and (given.get("type") not in ("checkbox", "file") or "checked" in given):
            self.fields[given["name"]] = given.get("value", "on")
        elif tag in ("select", "textarea"):
            self.name = given["name"]
            if tag == "textarea":
                self.fields[self.name] = ""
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


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, except in CI."""

    def find(*names):
        found = next(filter(None, map(shutil.which, names)), None)
        return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def browser(playwright, program):
    """The headless shell takes half the processor time of the whole browser."""
    return playwright.chromium.launch(
        executable_path=program("chromium-headless-shell", "chromium"), args=FLAGS
    )


@pytest.fixture(scope="session")
def pages(browser):
    """Two people's pages, which all tests share, since a new one costs as much as a test."""
    opened = [browser.new_context().new_page() for _ in range(2)]
    for page in opened:
        page.set_default_timeout(60_000)
        page.on("dialog", lambda dialog: dialog.accept())
    return opened


@pytest.fixture
def visitor(pages):
    """Gives one more person a tab. A script's error, a status 500 or a request elsewhere fails the test."""
    from web.driving import Tab

    faults, free = [], list(pages)
    with ExitStack() as stack:

        def visit(url, token, width=900):
            page, own = free.pop(0), (str(url), "data:")
            page.set_viewport_size({"width": width, "height": 600})
            page.emulate_media(media="screen")
            stack.callback(page.goto, "about:blank")
            for event, listener in {
                "pageerror": lambda error: faults.append(error),
                "response": lambda response: response.status >= 500 and faults.append(response.url),
                "request": lambda sent: sent.url.startswith(own) or faults.append(sent.url),
            }.items():
                page.on(event, listener)
                stack.callback(page.remove_listener, event, listener)
            if token:
                page.request.get(f"{url}/page.css?token={token}")
            return Tab(page, url)

        yield visit
    assert not faults


@pytest.fixture
def server(serving):
    with serving() as client:
        yield client


@pytest.fixture
def tab(server, visitor):
    return visitor(server.base_url, server.token)
