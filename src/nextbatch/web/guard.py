"""Who may use the server: checks each request's Host, Origin and token before anything else sees it."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?", re.ASCII)
_COOKIE_SECONDS = 90 * 86400  # So that a bookmark still opens after the browser has been closed.
_NO_TOKEN = {
    False: "This browser does not have the server's token, or the server now has another. "
    "Open the address that the server printed when it was started.",
    True: "Send `Authorization: Bearer TOKEN`. The token is in the address that `serve` printed, and in the "
    "file that it named.",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # Under no-referrer, a browser gives our own forms the Origin "null".
    "Cache-Control": "no-cache",
}


@dataclass(frozen=True)
class Access:
    token: str
    proxies: frozenset[str] = frozenset()  # The names that the user gave.
    networked: bool = False

    @classmethod
    def at(cls, address: str, token: str, names: Iterable[str] = ()) -> Self:
        """The rules for a server that listens on this IP address."""
        return cls(token, frozenset(map(str.lower, names)), not ipaddress.ip_address(address).is_loopback)

    def knows(self, host: str) -> bool:
        """Any port will do, for the sake of tunnels. A foreign name is how a web site would reach us."""
        name = _name_in(host)
        try:
            return ipaddress.ip_address(name).is_loopback or self.networked
        except ValueError:
            own = socket.gethostname().lower()
            return name in ("localhost", *self.proxies) or (self.networked and name in (own, f"{own}.local"))

    def is_own_origin(self, origin: str, host: str, site: str | None) -> bool:
        """`site` is Sec-Fetch-Site, which browsers send only over HTTPS and to localhost."""
        scheme, _, sender = origin.partition("://")
        if scheme not in ("http", "https") or sender == host:
            return sender == host
        # A proxy passes on its name without the port, or puts our own address in its place.
        rewritten = host == _name_in(sender) or _name_in(host) not in self.proxies
        return _name_in(sender) in self.proxies and rewritten and site in (None, "same-origin")

    def admits(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())


def _name_in(host: str) -> str:
    return match["six"] or match["name"] if (match := _HOST.fullmatch(host)) else ""


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        instead = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (instead or self.app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self.access.knows(host):
            return _refusal(request, 403, "This server has not been told to answer under that name.")
        site = request.headers.get("sec-fetch-site")
        if origin is not None and not self.access.is_own_origin(origin.lower(), host, site):
            return _refusal(request, 403, "A request from another web site is refused.")
        cookie = f"nextbatch-{request.scope['server'][1]}"  # Browsers share cookies among a host's ports.
        if request.method == "GET" and self.access.admits(request.query_params.get("token", "")):
            welcome = RedirectResponse(_without_token(request), 303)
            welcome.set_cookie(cookie, self.access.token, _COOKIE_SECONDS, httponly=True, samesite="lax")
            return welcome
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self.access.admits(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            return None
        response = _refusal(request, 401, _NO_TOKEN[request.scope["path"].startswith("/api/")])
        response.headers["WWW-Authenticate"] = "Bearer"
        return response


def _without_token(request: Request) -> str:
    """The same view, so that the token leaves the address bar. Two slashes would start another host."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"/{quote(request.scope['path'].lstrip('/'))}{'?' if query else ''}{query}"


def _refusal(request: Request, status: int, message: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": message}, status)
    return PlainTextResponse(message, status)
