import http.client
import signal
import stat
import subprocess
import sys

import httpx
import pytest

from nextbatch import InputError
from nextbatch.web.app import MAX_BODY_BYTES
from nextbatch.web.guard import Access
from nextbatch.web.server import Server
from nextbatch.web.token import lasting_token

TOKEN = "a-token-for-this-test"


def test_a_foreign_host_or_origin_is_refused(client, campaign):
    foreign = [
        *(
            {"Host": name}
            for name in ("evil.example", "localhost.evil.example", "localhost@evil.example", "")
        ),
        *({"Origin": name} for name in ("http://evil.example", "null", "http://127.0.0.1:1")),
    ]
    for headers in foreign:
        assert client.get("/experiments", headers=headers).status_code == 403, headers
        assert client.post("/api/ask", json={}, headers=headers).status_code == 403, headers
    assert not campaign.state().experiments
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post("/api/ask", json={}, headers=tunnel).status_code == 200


def test_only_a_named_proxy_may_change_the_host():
    access = Access.at("127.0.0.1", TOKEN, ["Lab.example"])
    assert access.knows("lab.example:8443") and not access.knows("evil.example")
    for host in ("lab.example:8443", "lab.example", "127.0.0.1:8000"):
        assert access.is_own_origin("https://lab.example:8443", host, "same-origin")
        assert not access.is_own_origin("https://lab.example:9", host, "same-site")
        assert not access.is_own_origin("https://evil.example", host, None)
    assert not access.is_own_origin("http://lab.example:9", "lab.example:8443", None)


def test_by_default_nothing_is_served_without_the_token(client):
    del client.headers["Authorization"]
    for address in ("/", "/api/status", "/openapi.json", "/?token=wrong", "/?token=é", "/?token="):
        assert client.get(address).status_code == 401, address
    assert client.post("/api/ask", json={}).status_code == 401
    opened = client.get(f"/experiments?find=a&token={client.token}")
    assert opened.status_code == 200 and opened.url.raw_path == b"/experiments?find=a"
    assert client.get("/batch").status_code == 200
    elsewhere = client.get(f"{client.base_url}//other/?token={client.token}", follow_redirects=False)
    assert elsewhere.headers["location"] == "/other/"


def test_the_token_lasts_in_a_file_that_only_its_owner_reads(path):
    token, file = lasting_token(path)
    assert file.read_text().strip() == token and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert lasting_token(path) == (token, file)
    file.chmod(0o644)
    assert lasting_token(path)[0] != token and stat.S_IMODE(file.stat().st_mode) == 0o600
    assert lasting_token(path / "no folder" / "lab.nb")[1] is None


def test_a_token_of_ones_own_is_long_enough(path, serving):
    with pytest.raises(InputError, match="at least 16"):
        Server(path, token="short")
    with serving(token=TOKEN) as client:
        assert client.token == TOKEN and not list(path.parent.iterdir())


@pytest.mark.parametrize("address", ["/upload", "/api/tell"])
def test_a_body_past_the_limit_is_refused_before_it_is_sent(client, address):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=120)
    headers = {"Content-Length": str(MAX_BODY_BYTES + 1), "Content-Type": "multipart/form-data; boundary=x"}
    connection.request("POST", address, headers={**client.headers, **headers})
    assert connection.getresponse().status == 413
    connection.close()


def test_a_port_in_use_is_named(client, path):
    with pytest.raises(InputError, match=f"port {client.base_url.port}"):
        Server(path, port=client.base_url.port)


def test_the_command_listens_on_loopback_until_interrupted(path):
    command = [sys.executable, "-m", "nextbatch", "serve", path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(follow_redirects=True, timeout=120, trust_env=False) as browser:
                assert browser.get(url.partition("?")[0]).status_code == 401
                assert "Start a campaign" in browser.get(url).text
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=120)[1]
        finally:
            server.kill()
