"""Assembles the web application from the features' routers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import sqlalchemy as sa
from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware

from benchyard.access import api as access_api
from benchyard.access import pages as access_pages
from benchyard.database import session_factory
from benchyard.nodes import api as nodes_api
from benchyard.nodes import pages as nodes_pages
from benchyard.results import api as results_api
from benchyard.results import pages as results_pages
from benchyard.runs import api as runs_api
from benchyard.runs import pages as runs_pages
from benchyard.runs import worker_api
from benchyard.runs.housekeeping import Housekeeping
from benchyard.settings import Settings
from benchyard.web.context import API_PREFIX
from benchyard.web.headers import SecurityHeaders
from benchyard.web.problems import OPENAPI_RESPONSES, install_error_handlers
from benchyard.web.static import mount_static

MAX_BODY_BYTES = 1_000_000


async def healthz() -> dict[str, str]:
    return {"status": "ok"}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.housekeeping.running():
        yield


def create_app(settings: Settings, engine: sa.Engine) -> FastAPI:
    app = FastAPI(
        title="Benchyard",
        version=version("benchyard"),
        lifespan=_lifespan,
        max_body_size=MAX_BODY_BYTES,
        # FastAPI's own reference pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
    )
    app.state.settings = settings
    app.state.sessions = session_factory(engine)
    app.state.housekeeping = Housekeeping(app.state.sessions, settings)

    app.add_api_route("/healthz", healthz)
    for api in (runs_api, results_api, nodes_api, access_api, worker_api):
        app.include_router(api.router, prefix=API_PREFIX, responses=OPENAPI_RESPONSES)
    for pages in (runs_pages, results_pages, nodes_pages, access_pages):
        app.include_router(pages.router, include_in_schema=False)
    mount_static(app)
    install_error_handlers(app)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=3)
    app.add_middleware(SecurityHeaders)
    return app
