"""Printing. Results go to standard output; notes and progress to standard error. No text is markup."""

import json
import math
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

GAP = 2
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _text(text: str, console: Console, style: str = "") -> Text:
    """With nothing that the terminal would obey, or that its encoding lacks."""
    return Text(_CONTROL.sub(" ", text).encode(console.encoding, "replace").decode(console.encoding), style)


def say(text: str = "", style: str = "", console: Console = out) -> None:
    # Into a pipe or a log, a sentence stays on one line.
    console.print(_text(text, console, style), soft_wrap=not console.is_terminal)


def heading(text: str) -> None:
    say(f"\n{text}", "bold")


def note(*texts: str) -> None:
    for text in texts:
        say(text, "yellow", err)


def complain(text: str) -> None:
    say(f"Error: {text}", "red", err)


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2))


def grid(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table with no cell cut short. One too wide is turned on its side, and printed in blocks."""
    lines = [list(headers), *map(list, rows)]
    if sum(_width(column) + GAP for column in zip(*lines, strict=True)) - GAP <= out.width:
        _print_lines(lines)
        return
    room = out.width - min(_width(headers), out.width // 2)
    most = max(1, room // (max(map(_width, rows), default=0) + GAP))
    size = math.ceil(len(rows) / math.ceil(len(rows) / most)) if rows else 1
    for start in range(0, len(rows), size):
        if start:
            say()
        _print_lines(list(zip(headers, *rows[start : start + size], strict=True)))


def _width(cells: Iterable[str]) -> int:
    return max(map(cell_len, cells))


def _print_lines(lines: Sequence[Sequence[str]]) -> None:
    """Padded here, because Rich's table takes a minute over 10,000 recipes."""
    widths = [_width(column) for column in zip(*lines, strict=True)]
    padded = []
    for first, *others in lines:
        cells = [
            cell.rjust(width + len(cell) - cell_len(cell))
            for cell, width in zip(others, widths[1:], strict=True)
        ]
        padded.append((" " * GAP).join([set_cell_size(first, widths[0]), *cells]).replace("\n", " "))
    body = _text("\n".join(padded[1:]), out)
    if out.is_terminal:
        body.highlight_regex(r"(?<=  )0(?!\S)", "dim")
    out.print(_text(padded[0], out, "bold"), body, sep="\n", soft_wrap=True)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of (done, total). Until its first call, the bar only shows that work goes on."""
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed:.0f}/{task.total:.0f}"),
        progress.TimeElapsedColumn(),
    )
    shown = err.is_terminal
    with progress.Progress(
        *columns, console=err, transient=True, disable=not shown, redirect_stdout=False
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def quote(word: str) -> str:
    """Writes a word so that it can be copied into this system's shell."""
    if sys.platform != "win32":
        return shlex.quote(word)
    import mslex

    return mslex.quote(word)
