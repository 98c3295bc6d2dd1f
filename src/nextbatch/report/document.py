"""The report: one HTML file that needs no other."""

from base64 import b64encode
from datetime import datetime

from nextbatch.campaign import Campaign
from nextbatch.report.pictures import Picture, ternary_parts, ternary_picture
from nextbatch.report.rendering import environment, pending_of, standing
from nextbatch.space.goals import Goals

PENDING_SHOWN = 100


def report_html(campaign: Campaign) -> str:
    """Fits the model first, if its stored review is out of date."""
    status, state = campaign.status(), campaign.state()
    parts, goal = ternary_parts(state), [*Goals(state.spec, {}).columns, 0][0]
    template = environment().get_template("report.html")
    return template.render(
        **standing(state, status),
        name=campaign.path.stem if campaign.path else "Campaign",
        written=datetime.now().astimezone(),
        pending=pending_of(state)[-PENDING_SHOWN:],
        ternary=[ternary_picture(state, parts, goal)] if parts else [],
        source=_embedded,
        linked=False,
    )


def _embedded(picture: Picture) -> str:
    return f"data:image/svg+xml;base64,{b64encode(picture.svg()).decode()}"
