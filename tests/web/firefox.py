"""Drives Firefox over its own protocol, Marionette. Playwright cannot drive Debian's build."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # The key of an element's id in WebDriver.


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.send("NewSession", timeouts={"implicit": 60_000})

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value")

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def find(self, path):
        """Waits for the element at this XPath and for its page to load, before which a click may miss it."""
        element = self.send("FindElement", using="xpath", value=path)[ELEMENT]
        while self.send("ExecuteScript", script="return document.readyState") != "complete":
            time.sleep(0.05)
        return element

    def press(self, name):
        self.send("ElementClick", id=self.find(f"//*[self::button or self::a][.='{name}']"))

    def type(self, label, text):
        self.send("ElementSendKeys", id=self.find(f"//*[@aria-label='{label}']"), text=text)

    def value(self, label):
        return self.send("GetElementProperty", id=self.find(f"//*[@aria-label='{label}']"), name="value")


@contextmanager
def started(program, profile):
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    command, port = (
        [program, "--headless", "--marionette", "--profile", profile],
        profile / "MarionetteActivePort",
    )
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not (port.exists() and port.read_text()):
                assert process.poll() is None
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()
