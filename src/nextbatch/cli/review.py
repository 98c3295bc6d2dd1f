"""The model's review of the results, in the terminal."""

from collections.abc import Mapping
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

from nextbatch.cli.terminal import heading, note, progress_bar, say
from nextbatch.digits import exact

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign
    from nextbatch.campaign.store.state import State

SUSPECTS_SHOWN = 10


def review_quietly(campaign: "Campaign") -> None:
    """Refresh the stored review after a command has done its work, which nothing here may seem to undo."""
    try:
        with progress_bar("Reviewing the results (Ctrl-C skips this)"):
            suspects = campaign.review()["suspects"]
        for suspect in suspects[:SUSPECTS_SHOWN]:
            note(f"Possible typing error. {campaign.state().with_labels(suspect['sentence'])}")
        if suspects:
            note("Until it is confirmed or corrected, it moves no best, prediction or proposal.")
            note(*_remedies(campaign.path, suspects[0]))
    except KeyboardInterrupt:
        note("Everything is recorded. The model's review was skipped.")
    except Exception as error:
        note(f"Everything is recorded, but the model's review could not be made: {error!r}")


def show_review(path: Path, state: "State", review: Mapping[str, Any]) -> None:
    from nextbatch.campaign.status import outside_sentence

    for section in review["sections"]:
        heading(section["title"])
        for line in section["lines"]:
            say(state.with_labels(line), "yellow" if section["warning"] else "")
        for remedy in _remedies(path, review["suspects"][0]) if section["key"] == "suspects" else ():
            say(remedy, "dim")
    if outside := outside_sentence(review):
        say(f"\n{outside}")


def _remedies(path: Path | None, suspect: Mapping[str, Any]) -> list[str]:
    """Gives the three commands that settle a suspect, ready to copy."""
    file, id = quote(str(path)), suspect["id"]
    value = "VALUE" if suspect["perhaps"] is None else exact(suspect["perhaps"])
    return [
        f"If it is right:  nextbatch confirm {file} {id}",
        f"If it is wrong:  nextbatch correct {file} {id} {quote(suspect['target'])}={value}",
        f"To find out:     nextbatch ask {file} --repeat {id}",
    ]
