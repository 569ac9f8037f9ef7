"""Renders the Jinja templates of frontend/."""

import operator
import re
from datetime import datetime
from typing import Annotated, Any

import jinja2
from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup, escape

from benchyard.accounts.access import includes, is_server_admin
from benchyard.core import change_wording, unit_formatting, units
from benchyard.core.assets import asset_folder
from benchyard.core.cases import describe_params
from benchyard.core.catalogue import WORKLOADS, shown_workload
from benchyard.core.flame_graph import flame_graph
from benchyard.core.git import commit_url, short_commit
from benchyard.core.measurements import FLAG_MEANINGS
from benchyard.core.results import describe
from benchyard.core.runtimes import with_runtime
from benchyard.core.statistic_names import describe_values, statistic_of, value_heading
from benchyard.core.wording import format_percent, plural
from benchyard.web.context import site_address
from benchyard.web.navigation import Right, navigation
from benchyard.web.project_links import links_in_project
from benchyard.web.request_project import named_project
from benchyard.web.sparklines import sparkline
from benchyard.web.static import PLOTLY_PATH

Units = Annotated[
    unit_formatting.ByteUnits, Query(description="Decimal (MB, GB) or binary (MiB, GiB).")
]


def _format_time(moment: datetime | None) -> str:
    return moment.strftime("%Y-%m-%d %H:%M:%S UTC") if moment else unit_formatting.UNKNOWN


def _with_code(sentence: str) -> Markup:
    """Shows what a sentence has in backticks as code. All of its text is escaped."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(asset_folder("frontend") / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters.update(
    bytes=unit_formatting.format_bytes,
    seconds=unit_formatting.format_seconds,
    percent=format_percent,
    time=_format_time,
    query_value=lambda name, request: request.query_params.get(name),
)
_environment.tests.update(contains=operator.contains)
_environment.globals.update(
    workloads=WORKLOADS,
    change_wording=change_wording,
    plural=plural,
    sparkline=sparkline,
    shown_workload=shown_workload,
    describe=describe,
    with_runtime=with_runtime,
    describe_params=describe_params,
    describe_values=describe_values,
    value_heading=value_heading,
    statistic_of=statistic_of,
    flag_meanings=FLAG_MEANINGS,
    plotly_path=PLOTLY_PATH,
    format_metric=unit_formatting.format_metric,
    format_duration=unit_formatting.format_duration,
    unit_of=units.unit_of,
    commit_url=commit_url,
    short_commit=short_commit,
    flame_graph=flame_graph,
    with_code=_with_code,
)


def render(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    caller = getattr(request.state, "caller", None)
    role = getattr(request.state, "role", None)
    may: dict[Right, bool] = {
        "submit": includes(role, "submitter"),
        "manage": includes(role, "admin"),
        # An admin finds the tokens among the settings.
        "own tokens": bool(caller and caller.user) and not includes(role, "admin"),
    }
    rights = {
        "may_submit": may["submit"],
        "may_manage": may["manage"],
        "navigation": navigation(request.url.path, [right for right in may if may[right]]),
        "is_admin": is_server_admin(caller),
        "project": getattr(request.state, "project", None),
        "named_project": (name := named_project(request)),
        "readable_projects": getattr(request.state, "readable_projects", []),
    }
    page = _environment.get_template(template).render(
        rights | context, request=request, site=site_address(request), caller_token=caller
    )
    if not hasattr(request.state, "readable_projects"):  # Refused before the project was looked up.
        name = request.query_params.get("project")
    return HTMLResponse(
        links_in_project(page, name) if name else page, status, {"Cache-Control": "no-store"}
    )


def download(file_name: str, text: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return Response(text, headers=headers, media_type=media_type)


def csv_download(name: str, text: str) -> Response:
    return download(f"{name}.csv", text, "text/csv")
