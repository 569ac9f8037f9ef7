from fastapi import APIRouter

from benchyard.db.paging import Page
from benchyard.schedules import service
from benchyard.schedules.service import ScheduleChange, ScheduleRequest, ScheduleView
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import Database, Id

router = APIRouter(prefix="/schedules", tags=["schedules"])


@router.post("", status_code=201)
def create_schedule(request: ScheduleRequest, token: Submitter, session: Database) -> ScheduleView:
    """Create a schedule, which submits a run at the times of a cron expression."""
    return service.create_schedule(session, request, token)


@router.get("", dependencies=[MAY_READ])
def list_schedules(session: Database) -> Page[ScheduleView]:
    """List the project's schedules, and when each one runs next."""
    return Page(items=service.list_schedules(session))


@router.get("/{schedule_id}", dependencies=[MAY_READ])
def read_schedule(schedule_id: Id, session: Database) -> ScheduleView:
    """Read a schedule, with its next time and its last run."""
    return service.schedule_view(session, schedule_id)


@router.patch("/{schedule_id}")
def change_schedule(
    schedule_id: Id, change: ScheduleChange, token: Submitter, session: Database
) -> ScheduleView:
    """Pause or resume a schedule, or change when it runs."""
    return service.change_schedule(session, schedule_id, change, token)


@router.delete("/{schedule_id}", status_code=204, dependencies=[MAY_SUBMIT])
def delete_schedule(schedule_id: Id, session: Database) -> None:
    """Delete a schedule. Its runs are kept."""
    service.delete_schedule(session, schedule_id)
