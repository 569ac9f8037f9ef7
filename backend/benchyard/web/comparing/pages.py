"""What this feature's pages share."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import sqlalchemy as sa
from fastapi import Request, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.spreadsheet import to_csv
from benchyard.core.units import ByteUnits, format_metric
from benchyard.core.wording import format_change, format_ratio
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.tags import tags_of_runs
from benchyard.web.templates import csv_download, render

_RUNS_OFFERED = 50
Options = list[tuple[str, str]]


class Shown(BaseModel):
    units: ByteUnits = "MB"


def page(request: Request, name: str, query: Shown, status: int = 200, **context: Any) -> Response:
    return render(
        request,
        f"comparisons/{name}.html",
        status,
        query=query,
        units=query.units,
        figure=lambda metric, value: format_metric(metric, value, query.units),
        zip=zip,
        ratio=format_ratio,
        change=format_change,
        **context,
    )


def spreadsheet(name: str, rows: Iterable[Mapping[str, Any]]) -> Response:
    return csv_download(name, to_csv(rows))


def class_options(inventory: Inventory) -> Options:
    return [(str(each), title) for each, title in inventory.titles.items()]


def node_options(inventory: Inventory) -> Options:
    return [(node_id, inventory.device_name(node_id)) for node_id in inventory.nodes]


def series_options(session: Session, *columns: str) -> list[Options]:
    """For each column, the values that occur in it."""
    rows = session.execute(sa.select(*(getattr(Series, name) for name in columns)).distinct()).all()
    values = (sorted({row[index] for row in rows} - {""}) for index in range(len(columns)))
    return [[(each, each) for each in own] for own in values]


def run_options(session: Session, chosen: Collection[int | None] = ()) -> Options:
    """The latest, and those that are chosen."""
    query = sa.select(Run.id, Run.name, Run.created_at)
    latest = query.where(Run.origin != "confirmation").order_by(Run.id.desc()).limit(_RUNS_OFFERED)
    rows = [*session.execute(latest), *session.execute(query.where(Run.id.in_(chosen)))]
    tags = tags_of_runs(session, [row.id for row in rows])
    labels = {
        run_id: f"{run_id}: {name}, {created_at:%Y-%m-%d} "
        + " ".join(f"{key}={value}" for key, value in tags[run_id].items())[:40]
        for run_id, name, created_at in rows
    }
    return [(str(each), labels[each].strip()) for each in sorted(labels, reverse=True)]
