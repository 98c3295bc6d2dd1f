"""The application: routes, guards, and what each kind of error answers."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse, RedirectResponse, Response

import nextbatch
from nextbatch.campaign import KeyReused, Overtaken, StorageError
from nextbatch.errors import InputError
from nextbatch.limits import MAX_FILE_BYTES, MEGABYTE
from nextbatch.web import api
from nextbatch.web.bench import Bench, NotStarted
from nextbatch.web.guard import Access, Guard
from nextbatch.web.pages import (
    asking,
    assets,
    batch,
    experiment,
    experiments,
    maps,
    overview,
    predict,
    setup,
    start,
    upload,
)
from nextbatch.web.pages.views import render

MAX_BODY_BYTES = MAX_FILE_BYTES + MEGABYTE  # A file, and the form around it.
_STATUSES = {
    KeyReused: 409,
    Overtaken: 409,
    NotStarted: 409,
    InputError: 422,
    RequestValidationError: 422,
    StorageError: 503,
}


def create_app(bench: Bench, access: Access) -> FastAPI:
    # FastAPI's own pages of documentation would load scripts from another host.
    app = FastAPI(
        title="nextbatch",
        version=nextbatch.__version__,
        description=api.__doc__,
        docs_url=None,
        redoc_url=None,
    )
    app.state.bench = bench
    app.include_router(api.router)
    for page in (
        assets,
        start,
        setup,
        overview,
        maps,
        asking,
        batch,
        upload,
        experiments,
        experiment,
        predict,
    ):
        app.include_router(page.router, include_in_schema=False)
    for kind in (*_STATUSES, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(Guard, access=access)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    message, headers = str(error), None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    else:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    if isinstance(error, RequestValidationError):
        message = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
    message = message.encode(errors="replace").decode()  # JSON can spell half a character, and UTF-8 cannot.
    if request.scope["path"].startswith("/api/"):
        if isinstance(error, NotStarted):
            message = "There is no campaign yet. Start one on the page, or with PUT /api/spec."
        return JSONResponse({"detail": message}, status, headers)
    if isinstance(error, NotStarted):
        return RedirectResponse("/start", 303)
    page = render(request, "refused.html", error=message)
    page.status_code = status
    return page
