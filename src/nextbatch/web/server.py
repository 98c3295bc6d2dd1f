"""Listens on an address, and runs the application there."""

import socket
from collections.abc import Iterable
from pathlib import Path

import uvicorn

from nextbatch.errors import InputError
from nextbatch.web.app import create_app
from nextbatch.web.bench import Bench
from nextbatch.web.guard import Access
from nextbatch.web.token import checked, lasting_token


class Server(uvicorn.Server):
    """It listens as soon as it is made, so `url` is known even for port 0. `serve_forever` answers."""

    def __init__(
        self,
        path: Path,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        names: Iterable[str] = (),
    ) -> None:
        bench = Bench(path)
        token, self.token_file = lasting_token(path) if token is None else (checked(token), None)
        try:
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            self.access = Access.at(str(address[0]), token, names)
            app = create_app(bench, self.access)
            self._listener = socket.create_server(address, family=family)
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(
                f"Cannot listen on {host}, port {port}: {cause}. See --host and --port."
            ) from None
        # Asyncio leaves Nagle's delay on for a socket made this way, which costs each reply 40 ms.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self._listener.getsockname()[:2]
        name = socket.gethostname() if bound in ("0.0.0.0", "::") else f"[{bound}]" if ":" in bound else bound
        self.url = f"http://{name}:{port}"
        # No log of requests, since an address may hold the token.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=3
        )
        super().__init__(config)

    @property
    def invitation(self) -> str:
        """The address to open in a browser."""
        return f"{self.url}/?token={self.access.token}"

    def serve_forever(self) -> None:
        self.run([self._listener])
