"""The report: one HTML file that needs no other."""

from base64 import b64encode
from collections.abc import Callable
from datetime import datetime

from nextbatch.campaign import Campaign
from nextbatch.campaign.pictures import Drawing, Picture
from nextbatch.campaign.status import Status
from nextbatch.campaign.store.state import State
from nextbatch.report.rendering import environment, pending_of, standing

PENDING_SHOWN = 100
Draw = Callable[[State, Status, Picture], Drawing]


def report_html(campaign: Campaign, draw: Draw = lambda _, __, picture: picture.draw()) -> str:
    """Fits the model first, if its stored review is out of date. `draw` may give pictures drawn earlier."""
    status, state = campaign.status(), campaign.state()

    def embedded(picture: Picture) -> str:
        return f"data:image/svg+xml;base64,{b64encode(draw(state, status, picture).svg).decode()}"

    template = environment().get_template("report.html")
    return template.render(
        **standing(state, status),
        name=campaign.path.stem if campaign.path else "Campaign",
        written=datetime.now().astimezone(),
        pending=pending_of(state)[-PENDING_SHOWN:],
        source=embedded,
        linked=False,
    )
