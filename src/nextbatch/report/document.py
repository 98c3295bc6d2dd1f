"""The report: one HTML file that needs no other."""

from base64 import b64encode
from datetime import datetime

from nextbatch.campaign import Campaign
from nextbatch.report.pictures import Picture
from nextbatch.report.rendering import environment, pending_of, standing

PENDING_SHOWN = 100


def report_html(campaign: Campaign) -> str:
    """Fits the model first, if its stored review is out of date."""
    status, state = campaign.status(), campaign.state()
    template = environment().get_template("report.html")
    return template.render(
        **standing(state, status),
        name=campaign.path.stem if campaign.path else "Campaign",
        written=datetime.now().astimezone(),
        pending=pending_of(state)[-PENDING_SHOWN:],
        source=_embedded,
        linked=False,
    )


def _embedded(picture: Picture) -> str:
    return f"data:image/svg+xml;base64,{b64encode(picture.svg()).decode()}"
