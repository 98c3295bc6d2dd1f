"""What happens when the campaign has changed while a form lay open.

A form carries the revision that it has `seen`. A value that was told since is replaced only once the user has
been shown it, and then saves again.
"""

from collections.abc import Callable, Collection
from typing import TypeVar

from nextbatch.campaign import Campaign, Overtaken
from nextbatch.campaign.store.experiment import Experiment, differences
from nextbatch.campaign.store.state import State, some
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.web.pages.forms import Fields

Outcome = TypeVar("Outcome")


def decided(campaign: Campaign, decide: Callable[[State], Outcome]) -> Outcome:
    """Runs `decide`, which checks a state and writes once, until its write finds that very state."""
    while True:
        state = campaign.state()
        try:
            with campaign.at(state.event.number):
                return decide(state)
        except Overtaken:
            continue


def seen_in(form: Fields) -> int:
    return form.whole("seen", "Revision") or 0


def as_seen(experiment: Experiment, form: Fields) -> Experiment:
    """The version that the form showed."""
    seen, versions = seen_in(form), list(experiment.versions())
    return next((version for version in versions if version.event.number <= seen), versions[-1])


def news_of(experiment: Experiment, form: Fields, names: Collection[str]) -> list[str]:
    """What has become of these cells, or of the `status`, since the form showed them."""
    return [
        f"{experiment.id} is now {cell['new']}"
        if cell["name"] == "status"
        else f"{cell['name']} of {experiment.id} is now {exact(cell['new']) or 'blank'}"
        for cell in differences(as_seen(experiment, form), experiment)
        if cell["name"].removesuffix(" ±") in names
    ]


class Conflict(InputError):
    """The form that is shown with it has seen the news."""

    def __init__(self, news: list[str], state: State, form: Fields) -> None:
        form["seen"] = str(state.event.number)
        super().__init__(
            f"Someone else was quicker: {some(news, 100)}. What you typed is still here. "
            "To use yours instead, press the button again."
        )
