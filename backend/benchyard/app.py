"""Assembles the web application from the features' routers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

import sqlalchemy as sa
from fastapi import APIRouter, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from benchyard.alerts import tasks as alerts_tasks
from benchyard.core.settings import Settings
from benchyard.db.engine import session_factory
from benchyard.db.periodic_tasks import PING_DATABASE, PeriodicTask, TaskRunner
from benchyard.db.write_health import WriteHealth
from benchyard.imports.undoing import REMOVE_UNFINISHED
from benchyard.jobs.broker_logins import BrokerLogins
from benchyard.jobs.leases import Leases
from benchyard.jobs.wakeups import wake_nodes_task
from benchyard.schedules.tasks import FIRE_SCHEDULES
from benchyard.web import reference
from benchyard.web.acceptance import api as acceptance_api
from benchyard.web.acceptance import pages as acceptance_pages
from benchyard.web.accounts import api as access_api
from benchyard.web.accounts import pages as access_pages
from benchyard.web.accounts import token_pages
from benchyard.web.admission import row_meter
from benchyard.web.admission.discarding import DiscardUnreadBody
from benchyard.web.admission.middleware import AdmissionControl
from benchyard.web.alerts import api as alerts_api
from benchyard.web.alerts import pages as alerts_pages
from benchyard.web.checks import api as checks_api
from benchyard.web.checks import pages as checks_pages
from benchyard.web.compare import api as compare_api
from benchyard.web.compare import pages as compare_pages
from benchyard.web.context import API_PREFIX
from benchyard.web.fleet import api as nodes_api
from benchyard.web.fleet import pages as nodes_pages
from benchyard.web.headers import SecurityHeaders
from benchyard.web.imports import api as imports_api
from benchyard.web.imports import pages as imports_pages
from benchyard.web.jobs import api as runs_api
from benchyard.web.jobs import pages as runs_pages
from benchyard.web.jobs import submit_pages, worker_api
from benchyard.web.limits import api as limits_api
from benchyard.web.limits import pages as limits_pages
from benchyard.web.operations import api as operations_api
from benchyard.web.operations.metrics import Metrics, TimeRequests
from benchyard.web.overview import pages as overview_pages
from benchyard.web.pairs import api as pairs_api
from benchyard.web.pairs import pages as pairs_pages
from benchyard.web.problems import OPENAPI_RESPONSES, install_error_handlers
from benchyard.web.results import api as results_api
from benchyard.web.results import pages as results_pages
from benchyard.web.schedules import api as schedules_api
from benchyard.web.schedules import pages as schedules_pages
from benchyard.web.static import mount_static
from benchyard.web.suites import api as suites_api
from benchyard.web.suites import pages as suites_pages
from benchyard.web.transactions import CommitOnSuccess

_LONGEST_TASK_INTERVAL_SECONDS = 2
_APIS = (
    runs_api,
    suites_api,
    schedules_api,
    results_api,
    imports_api,
    compare_api,
    checks_api,
    pairs_api,
    acceptance_api,
    limits_api,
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
    compare_pages,
    checks_pages,
    pairs_pages,
    acceptance_pages,
    limits_pages,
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
    with app.state.tasks.running():
        yield


@cache
def _routes() -> list[BaseRoute]:
    """Every app of a process shares these, because FastAPI takes 0.2 s to prepare them."""
    router = APIRouter()
    router.include_router(operations_api.router, responses=OPENAPI_RESPONSES)
    for api in _APIS:
        router.include_router(api.router, prefix=API_PREFIX, responses=OPENAPI_RESPONSES)
    for pages in _PAGES:
        router.include_router(pages.router, include_in_schema=False)
    return router.routes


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
    tasks = [
        PING_DATABASE,
        PeriodicTask("expire leases", leases.expire),
        wake_nodes_task(settings.broker),
        PeriodicTask("give nodes their Redis users", logins.update),
        FIRE_SCHEDULES,
        REMOVE_UNFINISHED,
        *alerts_tasks.TASKS,
    ]
    interval = min(_LONGEST_TASK_INTERVAL_SECONDS, settings.lease_seconds / 5)
    app.state.tasks = TaskRunner(app.state.sessions, tasks, interval)
    app.state.metrics = Metrics()

    app.router.routes.extend(_routes())
    mount_static(app)
    install_error_handlers(app)
    app.add_middleware(CommitOnSuccess)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=3)
    row_meter.install(engine)
    app.add_middleware(AdmissionControl, app)
    app.add_middleware(TimeRequests, app.state.metrics)
    app.add_middleware(DiscardUnreadBody)
    return app
