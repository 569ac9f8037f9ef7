"""Assembles the web application from the features' routers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import sqlalchemy as sa
from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from starlette.types import ASGIApp

from benchyard.access import api as access_api
from benchyard.access import pages as access_pages
from benchyard.access import token_pages
from benchyard.alerts import api as alerts_api
from benchyard.alerts import chores as alerts_chores
from benchyard.alerts import pages as alerts_pages
from benchyard.comparisons import api as comparisons_api
from benchyard.comparisons import pages as comparisons_pages
from benchyard.database import session_factory
from benchyard.housekeeping import PING_DATABASE, Housekeeping
from benchyard.imports import api as imports_api
from benchyard.imports import pages as imports_pages
from benchyard.imports.undoing import REMOVE_UNFINISHED
from benchyard.nodes import api as nodes_api
from benchyard.nodes import pages as nodes_pages
from benchyard.operations import api as operations_api
from benchyard.operations.metrics import Metrics, TimeRequests
from benchyard.operations.storage import WriteHealth
from benchyard.overview import pages as overview_pages
from benchyard.results import api as results_api
from benchyard.results import pages as results_pages
from benchyard.runs import api as runs_api
from benchyard.runs import pages as runs_pages
from benchyard.runs import submit_pages, worker_api
from benchyard.runs.broker_logins import BrokerLogins
from benchyard.runs.chores import job_chores
from benchyard.runs.leases import Leases
from benchyard.schedules import api as schedules_api
from benchyard.schedules import pages as schedules_pages
from benchyard.schedules.firing import FIRE_SCHEDULES
from benchyard.settings import Settings
from benchyard.suites import api as suites_api
from benchyard.suites import pages as suites_pages
from benchyard.web import reference
from benchyard.web.admission import row_meter
from benchyard.web.admission.discarding import DiscardUnreadBody
from benchyard.web.admission.gate import Gate
from benchyard.web.context import API_PREFIX
from benchyard.web.headers import SecurityHeaders
from benchyard.web.problems import OPENAPI_RESPONSES, install_error_handlers
from benchyard.web.static import mount_static

_APIS = (
    runs_api,
    suites_api,
    schedules_api,
    results_api,
    imports_api,
    comparisons_api,
    alerts_api,
    nodes_api,
    access_api,
    worker_api,
)
_PAGES = (
    runs_pages,
    submit_pages,
    suites_pages,
    schedules_pages,
    results_pages,
    imports_pages,
    comparisons_pages,
    alerts_pages,
    nodes_pages,
    access_pages,
    token_pages,
    overview_pages,
    reference,
)


class _Application(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Outside the handler of bugs, whose replies `add_middleware` misses."""
        return SecurityHeaders(super().build_middleware_stack())


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.housekeeping.running():
        yield


def create_app(settings: Settings, engine: sa.Engine) -> FastAPI:
    app = _Application(
        title="Benchyard",
        version=version("benchyard"),
        lifespan=_lifespan,
        # FastAPI's own reference pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
    )
    app.state.settings = settings
    app.state.sessions = session_factory(engine)
    app.state.leases = leases = Leases(settings)
    app.state.broker_logins = logins = BrokerLogins(settings.broker_url)
    app.state.write_health = WriteHealth()
    sa.event.listen(engine, "handle_error", app.state.write_health.note)
    chores = [
        PING_DATABASE,
        *job_chores(settings, leases, logins),
        FIRE_SCHEDULES,
        REMOVE_UNFINISHED,
        *alerts_chores.CHORES,
    ]
    app.state.housekeeping = Housekeeping(app.state.sessions, settings, chores)
    app.state.metrics = Metrics()

    app.include_router(operations_api.router, responses=OPENAPI_RESPONSES)
    for api in _APIS:
        app.include_router(api.router, prefix=API_PREFIX, responses=OPENAPI_RESPONSES)
    for pages in _PAGES:
        app.include_router(pages.router, include_in_schema=False)
    mount_static(app)
    install_error_handlers(app)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=3)
    row_meter.install(engine)
    app.add_middleware(Gate, app)
    app.add_middleware(TimeRequests, app.state.metrics)
    app.add_middleware(DiscardUnreadBody)
    return app
