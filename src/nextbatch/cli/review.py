"""The model's review of the results, in the terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nextbatch.cli.terminal import heading, note, progress_bar, say

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign
    from nextbatch.campaign.store.state import State


def review_quietly(campaign: "Campaign") -> None:
    """Refresh the stored review after a command has done its work, which nothing here may seem to undo."""
    try:
        with progress_bar("Reviewing the results (Ctrl-C skips this)"):
            suspects = campaign.review()["suspects"]
        for suspect in suspects:
            note(f"Possible typing error. {campaign.state().with_labels(suspect['sentence'])}")
    except KeyboardInterrupt:
        note("Everything is recorded. The model's review was skipped.")
    except Exception as error:
        note(f"Everything is recorded, but the model's review could not be made: {error!r}")


def show_review(state: "State", review: Mapping[str, Any]) -> None:
    from nextbatch.campaign.status import outside_sentence

    for section in review["sections"]:
        heading(section["title"])
        for line in section["lines"]:
            say(state.with_labels(line), "yellow" if section["warning"] else "")
    if outside := outside_sentence(review):
        say(f"\n{outside}")
