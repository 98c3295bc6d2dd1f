import http.client
import signal
import subprocess
import sys

import httpx
import pytest

from nextbatch import InputError
from nextbatch.web.app import MAX_BODY_BYTES
from nextbatch.web.guard import Access
from nextbatch.web.server import Server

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


def test_there_is_a_token_wherever_the_network_can_reach():
    assert Access.at("127.0.0.1").token is None and Access.at("::1").token is None
    for access in (
        Access.at("0.0.0.0"),
        Access.at("192.0.2.7"),
        Access.at("127.0.0.1", names=["lab.example"]),
    ):
        assert access.admits(access.token) and not access.admits("") and not access.knows("evil.example")
    with pytest.raises(InputError, match="at least 16"):
        Access.at("0.0.0.0", "short")


def test_a_robot_sends_the_token_and_a_browser_keeps_it(campaign, serving):
    with serving(token=TOKEN) as client:
        for address in ("/", "/api/status", "/openapi.json", "/?token=wrong", "/?token=é"):
            assert client.get(address).status_code == 401, address
        assert client.get("/", headers={"Host": "localhost:99999"}).status_code == 401
        assert client.get("/api/status", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert TOKEN not in str(client.get(f"/?token={TOKEN}").url)
        assert client.get("/batch").status_code == 200


@pytest.mark.parametrize("address", ["/upload", "/api/tell"])
def test_a_body_past_the_limit_is_refused_before_it_is_sent(client, address):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port, timeout=120)
    headers = {"Content-Length": str(MAX_BODY_BYTES + 1), "Content-Type": "multipart/form-data; boundary=x"}
    connection.request("POST", address, headers=headers)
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
            assert (
                "Start a campaign" in httpx.get(url, follow_redirects=True, timeout=120, trust_env=False).text
            )
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=120)[1]
        finally:
            server.kill()
