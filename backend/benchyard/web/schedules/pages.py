from fastapi import APIRouter, Request, Response

from benchyard.core.errors import BadInput
from benchyard.db.paging import Window
from benchyard.jobs.queries import list_runs
from benchyard.jobs.run_filter import RunFilter
from benchyard.schedules import service
from benchyard.schedules.cron import ANY_CRON, time_zones
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import BlankForm, Entries, PostedForm, redirect, validated
from benchyard.web.jobs.commands import cli_line
from benchyard.web.jobs.target_choices import target_choices
from benchyard.web.request_project import named_project
from benchyard.web.templates import render

router = APIRouter(prefix="/schedules")
_LATEST_RUNS = 10


def _target_labels(session: Database) -> dict[str, str]:
    return dict(pair for group in target_choices(session).values() for pair in group)


@router.get("", dependencies=[MAY_READ])
def schedules_page(request: Request, session: Database, window: Paging) -> Response:
    schedules, labels = service.list_schedules(session), _target_labels(session)
    page = window.page([each for each in schedules if each.id > (window.cursor or 0)], list)
    return render(request, "schedules.html", schedules=schedules, page=page, target_labels=labels)


@router.get("/{schedule_id}", dependencies=[MAY_READ])
def schedule_page(schedule_id: Id, session: Database, form: BlankForm) -> Response:
    schedule = service.schedule_view(session, schedule_id)
    run, project = schedule.run, named_project(form.request)
    command = None if run.cases or run.repo else cli_line(run, project)
    latest = Window(limit=_LATEST_RUNS)
    return form.render(
        "schedule.html",
        {"cron": schedule.cron, "time_zone": schedule.time_zone},
        schedule=schedule,
        command=command,
        runs=list_runs(session, latest, RunFilter(schedule_id=schedule_id)).items,
        target=_target_labels(session).get(run.on, run.on),
        time_zones=time_zones(),
    )


@router.post("/{schedule_id}")
def change_schedule(
    schedule_id: Id, token: Submitter, session: Database, form: PostedForm
) -> Response:
    def change(entries: Entries) -> None:
        asked = validated(service.ScheduleChange, **entries)
        service.change_schedule(session, schedule_id, asked, token)

    try:
        form.attempt(session, change, {"cron": ANY_CRON, "time_zone": "UTC"})
    except BadInput as error:
        return schedule_page(schedule_id, session, form.refused(error, "cron", "time_zone"))
    return redirect("/schedules")


@router.post("/{schedule_id}/delete", dependencies=[MAY_SUBMIT])
def delete_schedule(schedule_id: Id, session: Database) -> Response:
    service.delete_schedule(session, schedule_id)
    return redirect("/schedules")
