"""Who may use the server: checks each request's Host, Origin and token before anything else sees it."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextbatch.errors import InputError

_HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d{1,5})?", re.ASCII)
_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)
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
    token: str | None = None
    names: frozenset[str] = frozenset()  # Besides localhost.
    networked: bool = False

    @classmethod
    def at(cls, address: str, token: str | None = None, names: Iterable[str] = ()) -> Self:
        """The rules for a server that listens on this IP address. Beyond loopback there is always a token."""
        if token is not None and not _TOKEN.fullmatch(token):
            raise InputError("A token has at least 16 characters: letters, digits and - _ . ~")
        names = {name.lower() for name in names}
        networked = not ipaddress.ip_address(address).is_loopback
        if networked:
            own = socket.gethostname().lower()
            names |= {own, f"{own}.local"}
        # A name on loopback means that a proxy brings the network here.
        return cls(token or (secrets.token_urlsafe(24) if names else None), frozenset(names), networked)

    def knows(self, host: str) -> bool:
        """Any port will do, for the sake of tunnels. A foreign name is how a web site would reach us."""
        if not (match := _HOST.fullmatch(host)):
            return False
        name = match["six"] or match["name"]
        try:
            return ipaddress.ip_address(name).is_loopback or self.networked
        except ValueError:
            return name == "localhost" or name in self.names

    def admits(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(), self.token.encode())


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
            return _refusal(request, 403, "This server does not answer to that name. See `serve --name`.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return _refusal(request, 403, "A request from another web site is refused.")
        if self.access.token is None:
            return None
        cookie = f"nextbatch-{request.scope['server'][1]}"  # Browsers share cookies among a host's ports.
        if request.method == "GET" and self.access.admits(request.query_params.get("token", "")):
            welcome = RedirectResponse("/", 303)  # So that the token leaves the address bar.
            welcome.set_cookie(cookie, self.access.token, httponly=True, samesite="lax")
            return welcome
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if self.access.admits(bearer if scheme.lower() == "bearer" else request.cookies.get(cookie, "")):
            return None
        response = _refusal(request, 401, "A token is needed. Open the address that `serve` printed.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response


def _refusal(request: Request, status: int, message: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": message}, status)
    return PlainTextResponse(message, status)
