from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput
from benchyard.schedules import service
from benchyard.schedules.cron import time_zones
from benchyard.web.auth import MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database, Id
from benchyard.web.forms import Entries, Posted, field_errors, redirect, validated
from benchyard.web.jobs.commands import cli_line
from benchyard.web.jobs.target_choices import target_choices
from benchyard.web.templates import render

router = APIRouter(prefix="/schedules")


@router.get("", dependencies=[MAY_READ])
def schedules_page(request: Request, session: Database) -> Response:
    labels = dict(pair for group in target_choices(session).values() for pair in group)
    return render(
        request, "schedules.html", schedules=service.list_schedules(session), target_labels=labels
    )


def _schedule_page(
    request: Request,
    session: Session,
    schedule_id: int,
    entries: Entries | None = None,
    error: BadInput | None = None,
) -> Response:
    schedule = service.schedule_view(session, schedule_id)
    return render(
        request,
        "schedule.html",
        422 if error else 200,
        schedule=schedule,
        command=None if schedule.run.cases else cli_line(schedule.run),
        time_zones=time_zones(),
        entries=entries or {"cron": schedule.cron, "time_zone": schedule.time_zone},
        errors=field_errors(error, ("cron", "time_zone")),
    )


@router.get("/{schedule_id}", dependencies=[MAY_READ])
def schedule_page(request: Request, schedule_id: Id, session: Database) -> Response:
    return _schedule_page(request, session, schedule_id)


@router.post("/{schedule_id}", dependencies=[MAY_SUBMIT])
def change_schedule(
    request: Request, schedule_id: Id, session: Database, entries: Posted
) -> Response:
    try:
        service.change_schedule(session, schedule_id, validated(service.ScheduleChange, **entries))
    except BadInput as error:
        return _schedule_page(request, session, schedule_id, entries, error)
    return redirect("/schedules")


@router.post("/{schedule_id}/delete", dependencies=[MAY_SUBMIT])
def delete_schedule(schedule_id: Id, session: Database) -> Response:
    service.delete_schedule(session, schedule_id)
    return redirect("/schedules")
