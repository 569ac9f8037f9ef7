"""Assembles the web application from the features' routers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pkgutil import walk_packages

import sqlalchemy as sa
from fastapi import APIRouter, FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from benchyard import web
from benchyard.alerts import tasks as alerts_tasks
from benchyard.alerts.notifications.tasks import notification_tasks
from benchyard.core.settings import Settings
from benchyard.db.engine import session_factory
from benchyard.db.form_posts import EXPIRE_FORM_POSTS
from benchyard.db.periodic_tasks import PING_DATABASE, PeriodicTask, TaskRunner
from benchyard.db.write_health import WriteHealth
from benchyard.imports.undoing import REMOVE_UNFINISHED
from benchyard.jobs.broker_logins import BrokerLogins
from benchyard.jobs.leases import Leases
from benchyard.jobs.wakeups import wake_nodes_task
from benchyard.schedules.tasks import FIRE_SCHEDULES
from benchyard.web.admission import row_meter
from benchyard.web.admission.discarding import DiscardUnreadBody
from benchyard.web.admission.middleware import AdmissionControl
from benchyard.web.context import API_PREFIX
from benchyard.web.headers import SecurityHeaders
from benchyard.web.operations import api as operations_api
from benchyard.web.operations.metrics import Metrics, TimeRequests
from benchyard.web.problems import OPENAPI_RESPONSES, install_error_handlers
from benchyard.web.project_links import RedirectsInProject
from benchyard.web.repeated_forms import AddFormIds, AnswerRepeatedForms
from benchyard.web.static import mount_static
from benchyard.web.transactions import CommitOnSuccess

_MAX_TASK_INTERVAL_SECONDS = 2


class _Application(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """`add_middleware` would leave the reply to an unhandled error without the headers."""
        return SecurityHeaders(super().build_middleware_stack())


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with app.state.tasks.running():
        yield


@cache
def _routes() -> list[BaseRoute]:
    """Finds the `router` of each module in web/. Modules named *api.py make up the API.

    Every app of a process shares the routes, because FastAPI takes 0.2 s to prepare them.
    """
    api, pages = APIRouter(), APIRouter()
    for _, name, _ in walk_packages(web.__path__, f"{web.__name__}."):
        if not hasattr(module := import_module(name), "router"):
            continue
        if name.endswith("api"):
            prefix = "" if module is operations_api else API_PREFIX
            api.include_router(module.router, prefix=prefix, responses=OPENAPI_RESPONSES)
        else:
            pages.include_router(module.router, include_in_schema=False)
    return api.routes + pages.routes  # They are tried in order, and most requests are the API's.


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
    sa.event.listen(engine, "handle_error", app.state.write_health.on_error)
    tasks = [
        PING_DATABASE,
        PeriodicTask("expire leases", leases.expire),
        wake_nodes_task(settings.broker),
        PeriodicTask("give nodes their Redis users", logins.update),
        FIRE_SCHEDULES,
        REMOVE_UNFINISHED,
        EXPIRE_FORM_POSTS,
        *alerts_tasks.TASKS,
        *notification_tasks(settings),
    ]
    interval = min(_MAX_TASK_INTERVAL_SECONDS, settings.lease_seconds / 5)
    app.state.tasks = TaskRunner(app.state.sessions, tasks, interval)
    app.state.metrics = Metrics()

    app.router.routes.extend(_routes())
    mount_static(app)
    install_error_handlers(app)
    app.add_middleware(RedirectsInProject)
    app.add_middleware(AnswerRepeatedForms)
    app.add_middleware(CommitOnSuccess)
    app.add_middleware(AddFormIds)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=3)
    row_meter.install(engine)
    app.add_middleware(AdmissionControl, app)
    app.add_middleware(TimeRequests, app.state.metrics)
    app.add_middleware(DiscardUnreadBody)
    return app
