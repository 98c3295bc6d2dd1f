"""The model's review of the results, in the terminal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nextbatch.cli.terminal import heading, note, progress_bar, quote, say
from nextbatch.digits import exact

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign
    from nextbatch.campaign.store.state import State

SUSPECTS_SHOWN = 10


def name_suspects(campaign: "Campaign") -> None:
    """Names likely typing errors. A model is loaded only if some result stands out."""
    with _after_the_work("Looking for typing errors"):
        state = campaign.state()
        suspects = [each.as_dict(state.spec, list(state.experiments)) for each in state.screened.suspects]
        for suspect in suspects[:SUSPECTS_SHOWN]:
            note(f"Possible typing error. {state.with_labels(suspect['sentence'])}")
        if suspects:
            note("Until it is confirmed or corrected, it moves no best, prediction or proposal.")
            note(*_remedies(campaign.path, suspects[0]))


def review_quietly(campaign: "Campaign") -> None:
    """Makes the review, if the stored one is stale."""
    with _after_the_work("Reviewing the results"):
        if campaign.status(refresh=False)["review_is_stale"]:
            with progress_bar("Reviewing the results (Ctrl-C skips this)"):
                campaign.review()


@contextmanager
def _after_the_work(step: str) -> Iterator[None]:
    """Lets a step fail without seeming to undo what the command has recorded."""
    try:
        yield
    except KeyboardInterrupt:
        note(f"Everything is recorded. {step} was skipped.")
    except Exception as error:
        note(f"Everything is recorded. {step} went wrong: {error!r}")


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
