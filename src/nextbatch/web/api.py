"""Ask for designs, and tell their results. Names and units are those of the campaign's spec.

Send `ask` and `tell` with an `Idempotency-Key`, and a request that is repeated has one effect.
"""

from itertools import islice
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Header, Query
from starlette.responses import JSONResponse

from nextbatch.campaign.loop.outcomes import check_spelling
from nextbatch.campaign.tables import experiments_table
from nextbatch.data.history import StatusName
from nextbatch.spec.file import spec_dict
from nextbatch.web import messages as m
from nextbatch.web.bench import TheBench

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The server wants its token, as `Authorization: Bearer TOKEN`.",
    403: "The Host or Origin is foreign.",
    409: "There is no campaign yet, or the key was used for another request.",
    422: "Bad input. Nothing was changed.",
    503: "The campaign file cannot be read or written just now. Nothing was changed.",
}
router = APIRouter(
    prefix="/api",
    responses={
        413: {"description": "The body is too large."},
        **{status: {"model": m.Refusal, "description": why} for status, why in _REFUSALS.items()},
    },
    generate_unique_id_function=lambda route: route.name,
)

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=200,
        description="Any text of your own, new for each request and the same for its retries.",
    ),
]


@router.post("/ask", response_model=m.TableAnswer)
async def ask(bench: TheBench, body: m.Ask, key: Key = None) -> Any:
    """Propose designs, which become pending. A batch is short if the space is used up."""
    return await to_thread.run_sync(
        lambda: bench.campaign.propose(**body.model_dump(), key=key).as_dict(), limiter=bench.asking_threads
    )


@router.post("/tell", response_model=m.Receipt)
def tell(bench: TheBench, body: m.Tell, key: Key = None) -> Any:
    """Record results: all of the rows, or none."""
    check_spelling(bench.campaign.spec, body.rows)
    return bench.campaign.tell(body.rows, changed=body.changed, dry_run=body.dry_run, key=key).as_dict()


@router.post("/predict", response_model=m.TableAnswer)
async def predict(bench: TheBench, body: m.Predict) -> Any:
    """Give `<target>_pred` and `<target>_sd`, that of a new measurement, for each recipe."""
    return await to_thread.run_sync(
        lambda: bench.campaign.predictions(body.rows).as_dict(), limiter=bench.fitting_threads
    )


@router.get("/status", response_model=m.Status)
async def status(
    bench: TheBench,
    refresh: Annotated[bool, Query(description="Wait until the model's review is up to date.")] = False,
) -> Any:
    """Counts, the best so far, and the model's review."""
    limiter = bench.fitting_threads if refresh else None
    return await to_thread.run_sync(lambda: bench.campaign.status(refresh=refresh), limiter=limiter)


@router.get("/experiments", response_model=m.TableAnswer)
def experiments(
    bench: TheBench,
    status: StatusName | None = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int | None, Query(ge=0, le=10**9)] = None,
) -> Any:
    """The experiments, oldest first."""
    state = bench.campaign.state()
    chosen = (row for row in state.experiments.values() if status in (None, row.status))
    table = experiments_table(state.spec, islice(islice(chosen, offset, None), limit), as_told=False)
    return JSONResponse(table.as_dict())  # Checking every cell against the model would triple the time.


@router.get("/spec")
def spec(bench: TheBench) -> dict[str, Any]:
    """The variables and targets, with their bounds and units."""
    return spec_dict(bench.campaign.spec)
