"""The command line. Each command parses, calls the campaign and shows; heavy imports wait until it runs."""

import atexit
import gc
import sys
from collections.abc import Sequence

from nextbatch.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 on success, 2 for bad input, 1 for a fault of the system, and 130 when interrupted."""
    if arguments is None:
        # Most objects come from imports and last to the end, so searching them for garbage is wasted.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    from nextbatch.cli.app import app
    from nextbatch.cli.terminal import complain

    try:
        app(args=arguments, prog_name="nextbatch")
    except (InputError, OSError) as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
