"""Renders a comparison page, and lists the choices of its filter form."""

from collections.abc import Collection
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.core.git import COMMIT_TAG, short_commit
from benchyard.core.unit_formatting import ByteUnits, format_metric
from benchyard.db.scope import project_of
from benchyard.results.commits import branch_names
from benchyard.results.comparing import queries
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.latest import current_series
from benchyard.results.comparing.runs import recent_runs
from benchyard.results.tags import tags_of_runs
from benchyard.web.templates import render

_RUNS_OFFERED = 50
Options = list[tuple[str, str]]  # Each choice's value and label.
Cursor = Annotated[int, Field(ge=0, le=10**9)]


class PageQuery(BaseModel):
    units: ByteUnits = "MB"


def render_page(
    request: Request, name: str, query: PageQuery, status: int = 200, **context: Any
) -> Response:
    context |= {"query": query, "units": query.units, "zip": zip}
    context["format_value"] = lambda metric, value: format_metric(metric, value, query.units)
    return render(request, f"comparisons/{name}.html", status, **context)


def filter_options(
    session: Session, inventory: Inventory, chosen_runs: Collection[int | None]
) -> dict[str, Options]:
    series = queries.workloads_backends_and_runtimes(session, current_series(session))
    return {
        "hardware": [(str(key), title) for key, title in inventory.class_titles.items()],
        "node": [(node_id, inventory.device_name(node_id)) for node_id in inventory.nodes],
        "workload": sorted({(each.workload, each.workload) for each in series if each.workload}),
        "backend": sorted({(each.backend, each.backend) for each in series if each.backend}),
        "runtime": sorted({(each.runtime, each.runtime) for each in series}),
        "run": run_options(session, chosen_runs),
        "branch": branch_options(session),
    }


def branch_options(session: Session) -> Options:
    """The branches other than the default one, which a blank field stands for."""
    if not (names := branch_names(session)):
        return []
    default = project_of(session).default_branch
    return [(name, name) for name in names if name != default]


def run_options(session: Session, chosen: Collection[int | None]) -> Options:
    runs = recent_runs(session, _RUNS_OFFERED, including=chosen)
    tags = tags_of_runs(session, [run.id for run in runs])
    options = []
    for run_id, name, created_at in runs:
        own = tags[run_id]
        if commit := own.pop(COMMIT_TAG, None):  # A whole hash would crowd out the branch.
            own[COMMIT_TAG] = short_commit(commit)
        tag_text = " ".join(f"{key}={value}" for key, value in own.items())[:40]
        options.append((str(run_id), f"{run_id}: {name}, {created_at:%Y-%m-%d} {tag_text}".strip()))
    return options
