"""Uses the page as a person would: by what its buttons and boxes are called."""

import re

from playwright.sync_api import expect

expect.set_options(timeout=60_000)
PICTURE_WIDTHS = """Promise.all([...document.images].map(
    image => (image.loading = 'eager', image.decode().then(() => image.naturalWidth))))"""
# An option of a command, a key of TOML, or the key of a request.
FOREIGN = re.compile(
    r"(?<![\w-])--[a-z]|`|\[[a-z.]+\]|\b[a-z]+_(present|least|most|with|total)\b|\bspec\b|\bkey\b"
)


class Tab:
    def __init__(self, page, url):
        self.page, self.server = page, str(url)

    def goto(self, address):
        self.page.goto(self.server + address)

    def fetch(self, address):
        return self.page.request.get(self.server + address)

    def __getattr__(self, name):
        return getattr(self.page, name)

    def box(self, label):
        return self.page.get_by_label(label, exact=True)

    def enter(self, values):
        """Types into boxes, or chooses from menus, by their labels."""
        for label, value in values.items():
            box = self.box(label)
            if box.evaluate("box => box.tagName") == "SELECT":
                box.select_option(str(value))
            else:
                box.fill(str(value))

    def press(self, name, place=0):
        """Presses a button, and waits for the answer: another view, a fresh one, or a refusal."""
        self.page.evaluate(
            "document.querySelectorAll('main, [role=alert]').forEach(old => old.dataset.old = 1)"
        )
        self.page.get_by_role("button", name=name, exact=True).nth(place).click()
        self.page.wait_for_selector("main:not([data-old]), [role=alert]:not([data-old])", state="attached")
        self.page.wait_for_load_state()

    def visit(self, name):
        self.page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()
        expect(self.page.get_by_role("link", name=name, exact=True)).to_have_attribute("aria-current", "page")
        self.page.wait_for_load_state()

    def says(self, words):
        expect(self.page.locator("main")).to_contain_text(words, use_inner_text=True)

    def refuses(self, words):
        alert = self.page.get_by_role("alert")
        expect(alert).to_contain_text(words)
        expect(alert).to_be_in_viewport()
        assert not FOREIGN.search(alert.inner_text()), alert.inner_text()

    def holds(self, values):
        for label, value in values.items():
            expect(self.box(label)).to_have_value(value)

    def download(self, name, folder, role="button"):
        with self.page.expect_download() as download:
            self.page.get_by_role(role, name=name, exact=True).click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def ask(self, n, **options):
        self.enter({"Number of designs": n, **options})
        self.press("Ask")
        expect(self.page.locator(".design .tag", has_text="new")).to_have_count(n)
