"""The model's review of the results, in the terminal."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nextbatch.cli.terminal import heading, note, progress_bar, say

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign


def review_quietly(campaign: "Campaign") -> None:
    """Refresh the stored review after a command has done its work, which nothing here may seem to undo."""
    try:
        with progress_bar("Reviewing the results (Ctrl-C skips this)"):
            suspects = campaign.review()["suspects"]
        note(*(f"Possible typing error. {suspect['sentence']}" for suspect in suspects))
    except KeyboardInterrupt:
        note("Everything is recorded. The model's review was skipped.")
    except Exception as error:
        note(f"Everything is recorded, but the model's review could not be made: {error!r}")


def show_review(review: Mapping[str, Any]) -> None:
    for section in review["sections"]:
        heading(section["title"])
        for line in section["lines"]:
            say(line, "yellow" if section["warning"] else "")
    if review["off_grid"] or review["out_of_bounds"]:
        say(
            f"\nMeasured rows off the grid: {review['off_grid']}; out of bounds: {review['out_of_bounds']}. "
            "They all train the model."
        )
