"""The command that serves the page and the API."""

from typing import Annotated

from typer import Option

from nextbatch.cli import options as o
from nextbatch.cli.terminal import note, say


def serve(
    path: o.CampaignPath,
    port: Annotated[int, Option(min=0, max=65535, metavar="P", help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in, if they have the token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(
            envvar="NEXTBATCH_TOKEN", metavar="TEXT", help="A token of your own, in place of a drawn one."
        ),
    ] = None,
    name: Annotated[
        list[str] | None, Option(metavar="HOSTNAME", help="A further name by which this machine is reached.")
    ] = None,
) -> None:
    """Run the campaign from a browser, or from a robot over HTTP. The file need not exist yet."""
    from nextbatch.web.server import Server

    server = Server(path, host, port, token, name or ())
    say(f"Open {server.invitation}", "bold")
    if server.access.networked:
        note("Whoever has the token can change the campaign. Nothing is encrypted: use a network you trust.")
    if server.token_file:
        note(f"A robot finds the token in {server.token_file}, which only you can read.")
    note(f"The API is described at {server.url}/openapi.json. Ctrl-C stops the server.")
    server.serve_forever()
