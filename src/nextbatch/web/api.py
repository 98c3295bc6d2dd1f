"""Ask for designs, and tell their results. Names and units are those of the campaign's spec.

Send `ask` and `tell` with an `Idempotency-Key`, and a request that is repeated has one effect.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Query
from starlette.responses import JSONResponse

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.loop.outcomes import check_spelling
from nextbatch.campaign.tables import experiments_table
from nextbatch.data.history import StatusName
from nextbatch.spec.file import load_spec, spec_dict
from nextbatch.web import api_files
from nextbatch.web import messages as m
from nextbatch.web.bench import Bench, TheBench

_REFUSALS = {
    400: "The body cannot be read.",
    401: "The server wants its token, as `Authorization: Bearer TOKEN`.",
    403: "The Host or Origin is foreign.",
    409: "There is no campaign yet, the key was used for another request, or `revision` is past.",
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


@router.post("/ask", response_model=m.TableAnswer)
async def ask(bench: TheBench, body: m.Ask, key: m.Key = None) -> Any:
    """Propose designs, which become pending. A batch is short if the space is used up."""
    return await to_thread.run_sync(
        lambda: bench.campaign.propose(**body.model_dump(exclude_none=True), key=key).as_dict(),
        limiter=bench.asking_threads,
    )


@router.post("/tell", response_model=m.Receipt)
def tell(bench: TheBench, body: m.Tell, key: m.Key = None) -> Any:
    """Record results: all of the rows, or none."""
    check_spelling(bench.campaign.spec, body.rows)
    with _at(bench, body) as campaign:
        return campaign.tell(body.rows, **body.model_dump(exclude={"rows", "revision"}), key=key).as_dict()


@router.post("/add", response_model=m.Receipt)
def add(bench: TheBench, body: m.Add) -> Any:
    """Make your own recipes pending, each as a new design."""
    with _at(bench, body) as campaign:
        return campaign.add(body.rows).as_dict()


@router.post("/correct", response_model=m.Receipt)
def correct(bench: TheBench, body: m.Correct) -> Any:
    """Set values of one experiment. The old ones stay in the log."""
    with _at(bench, body) as campaign:
        return campaign.correct(body.id, body.values, note=body.note).as_dict()


def _marking(method: Callable[..., Receipt]) -> None:
    def mark(bench: TheBench, body: m.Mark) -> Any:
        with _at(bench, body) as campaign:
            return method(campaign, body.ids, note=body.note).as_dict()

    name = method.__name__
    router.post(f"/{name}", response_model=m.Receipt, name=name, description=method.__doc__)(mark)


for _method in (Campaign.fail, Campaign.cancel, Campaign.exclude, Campaign.include, Campaign.confirm):
    _marking(_method)


@router.post("/undo", response_model=m.Receipt)
def undo(bench: TheBench, body: m.Undo) -> Any:
    """Take back an import or an edit."""
    with _at(bench, body) as campaign:
        return campaign.undo(body.event).as_dict()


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


@router.put("/spec", response_model=m.Receipt)
def change_spec(bench: TheBench, body: m.NewSpec) -> Any:
    """Start the campaign, or go on under another spec."""
    new = load_spec(body.spec)  # Given the dict itself, the Campaign would open the tables that it names.
    if not bench.started:
        bench.start(new)
        return Receipt("spec", notes=["Started the campaign."]).as_dict()
    with _at(bench, body) as campaign:
        return campaign.change_spec(new, earlier=body.earlier, renamed=body.renamed).as_dict()


@router.get("/log")
def log(bench: TheBench, id: str | None = None) -> list[dict[str, Any]]:
    """Every event with what it added and changed, or the events of one experiment."""
    return bench.campaign.log(id)


router.include_router(api_files.router)


@contextmanager
def _at(bench: Bench, body: m.Change) -> Iterator[Campaign]:
    campaign = bench.campaign
    with nullcontext() if body.revision is None else campaign.at(body.revision):
        yield campaign
