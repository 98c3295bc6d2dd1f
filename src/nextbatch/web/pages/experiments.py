"""The record: all experiments, or those of the front, to sort, search and download."""

from collections import Counter
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from nextbatch.campaign import Campaign
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.tables import computed_cells, experiments_table
from nextbatch.web.bench import TheBench
from nextbatch.web.pages.forms import Fields, Queried
from nextbatch.web.pages.views import XLSX, Page, download, render

router = APIRouter()
PAGE_SIZE = 50
BEST = "best"  # In place of a status: the best experiment, or the whole front.


@router.get("/experiments")
def experiments(request: Request, bench: TheBench, form: Queried) -> Response:
    state, best = bench.campaign.state(), _best(bench.campaign)
    spec, rows = state.spec, _chosen(bench.campaign, form)[::-1]
    computed = computed_cells(spec, [row.design for row in rows], [row.results for row in rows])
    cells = {row.id: each | cells_of(row) for row, each in zip(rows, computed, strict=True)}
    if (by := form["sort"][1:]) in (*spec.units, *spec.computed):
        rows = _sorted(rows, {id: each.get(by) for id, each in cells.items()}, form["sort"].startswith("-"))
    page = Page.of(rows, form["page"], PAGE_SIZE)
    used = [n for n in spec.variables if n in spec.settings or any(row.design.get(n) for row in page.rows)]
    return render(
        request,
        "experiments.html",
        spec=spec,
        revision=state.event.number,
        counts=Counter(row.status for row in state.experiments.values()),
        best=best,
        page=page,
        cells=cells,
        columns=list(dict.fromkeys([*spec.targets, *spec.computed, *used])),
        form=form,
    )


@router.get("/experiments.xlsx")
def export(bench: TheBench, form: Queried) -> Response:
    table = experiments_table(bench.campaign.spec, _chosen(bench.campaign, form), as_told=True)
    name = "-".join(filter(None, [bench.path.stem, form["status"][:20]]))
    return download(table.to_bytes(".xlsx"), f"{name}.xlsx", XLSX)


def _best(campaign: Campaign) -> set[str]:
    return {row["id"] for row in campaign.status(refresh=False)["best_measured"]}


def _chosen(campaign: Campaign, form: Fields) -> list[Experiment]:
    sought, best = form["find"].casefold(), _best(campaign) if form["status"] == BEST else ()
    return [
        row
        for row in campaign.state().experiments.values()
        if (row.id in best or form["status"] in ("", row.status))
        and (not sought or sought in f"{row.id} {row.label or ''} {row.note or ''}".casefold())
    ]


def _sorted(rows: list[Experiment], values: dict[str, Any], falling: bool) -> list[Experiment]:
    """Numbers, then text, then rows with no value, whichever the direction."""
    groups = ([row for row in rows if isinstance(values[row.id], kind)] for kind in (int | float, str))
    known = [
        row for group in groups for row in sorted(group, key=lambda row: values[row.id], reverse=falling)
    ]
    return known + [row for row in rows if values[row.id] is None]
