"""Creates, changes and lists schedules."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access, includes
from benchyard.core.bodies import Body
from benchyard.core.errors import BadInput, Conflict
from benchyard.core.moments import now
from benchyard.core.text import Label
from benchyard.db.rows import fetch, view_of
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.accounts import Token, User
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import Project
from benchyard.db.tables.schedules import Schedule
from benchyard.jobs.planning import plan_run
from benchyard.jobs.provenance import authors_by_token
from benchyard.jobs.targets import Target
from benchyard.schedules.cron import in_words, next_due
from benchyard.schedules.scheduled_run import ScheduledRun, plan_following

MAX_SCHEDULES = 1000  # In each project.


class ScheduleRequest(Body):
    cron: Label = Field(examples=["30 2 * * *"])
    time_zone: Label = Field("UTC", examples=["Europe/Berlin"])
    run: ScheduledRun = Field(
        description="The run to submit. Its nodes are chosen again each time."
    )


class ScheduleChange(Body):
    cron: Label | None = None
    time_zone: Label | None = None
    is_paused: bool | None = None


class ScheduleView(BaseModel):
    id: int
    name: str
    author: str | None = Field(description="The author of the schedule and of its runs.")
    cron: str
    in_words: str
    time_zone: str
    run: ScheduledRun
    is_paused: bool
    next_at: datetime | None
    fired_at: datetime | None
    last_run_id: int | None
    note: str | None = Field(description="Which jobs the schedule's last run left out, and why.")


def create_schedule(session: Session, request: ScheduleRequest, token: Token) -> ScheduleView:
    if request.run.git:
        problem = "names one commit, but a schedule runs many times; use the tag `branch` instead"
        raise BadInput.at("run.git", problem)
    next_at = next_due(request.cron, request.time_zone, now())
    run, name, target = _planned(session, request.run)  # A bad run is refused before it is due.
    if run.repo and (same := _same_schedule(session, request, run)):
        return same
    count = sa.select(sa.func.count(Schedule.id)).where(in_project(session, Schedule))
    if (session.scalar(count) or 0) >= MAX_SCHEDULES:
        raise Conflict(f"There are {MAX_SCHEDULES} schedules, which is the limit; delete one.")
    schedule = Schedule(
        project_id=project_id_of(session),
        name=name,
        token_id=token.id,
        cron=" ".join(request.cron.split()),
        time_zone=request.time_zone,
        request=run.model_dump(mode="json"),
        target=target.as_text,
        next_at=next_at,
    )
    session.add(schedule)
    session.flush()
    return schedule_view(session, schedule.id)


def _planned(session: Session, run: ScheduledRun) -> tuple[ScheduledRun, str, Target]:
    """The run as it is stored, the schedule's name, and its target."""
    if run.repo:
        return plan_following(session, run)
    for field in ("branch", "benchmarks"):
        if getattr(run, field):
            raise BadInput.at(
                f"run.{field}", "can only be used with `repo`, the repository to follow"
            )
    plan = plan_run(session, run).require_all()
    return run, plan.name, plan.target


def _same_schedule(
    session: Session, request: ScheduleRequest, run: ScheduledRun
) -> ScheduleView | None:
    """Following a branch twice in the same way would measure nothing more."""
    when = Schedule.cron == " ".join(request.cron.split()), Schedule.time_zone == request.time_zone
    alike = list_schedules(session, *when, Schedule.next_at.is_not(None))
    return next((each for each in alike if each.run == run), None)


def departed_author(session: Session, schedule: Schedule) -> User | None:
    """The schedule's author, if that is a person who may no longer submit runs in its project.

    It does not matter whether the token that created the schedule is still valid.
    """
    token = session.get(Token, schedule.token_id) if schedule.token_id else None
    if token is None or token.user is None:
        return None
    role = Access(token).member_role(session.get_one(Project, schedule.project_id))
    return token.user if token.user.removed_at or not includes(role, "submitter") else None


def change_schedule(
    session: Session, schedule_id: int, change: ScheduleChange, token: Token
) -> ScheduleView:
    """Whoever resumes or edits the schedule of an author who has left becomes its author."""
    schedule = fetch(session, Schedule, schedule_id)
    cron, time_zone = change.cron or schedule.cron, change.time_zone or schedule.time_zone
    next_at = next_due(cron, time_zone, now())
    is_paused = schedule.next_at is None if change.is_paused is None else change.is_paused
    schedule.cron, schedule.time_zone = " ".join(cron.split()), time_zone
    schedule.next_at = None if is_paused else next_at
    if not is_paused and departed_author(session, schedule):
        schedule.token_id, schedule.note = token.id, None
    return schedule_view(session, schedule_id)


def delete_schedule(session: Session, schedule_id: int) -> None:
    """The runs that it submitted are kept."""
    session.delete(fetch(session, Schedule, schedule_id))


def schedule_view(session: Session, schedule_id: int) -> ScheduleView:
    fetch(session, Schedule, schedule_id)
    return list_schedules(session, Schedule.id == schedule_id)[0]


def list_schedules(session: Session, *which: sa.ColumnElement[bool]) -> list[ScheduleView]:
    last_run = sa.select(sa.func.max(Run.id)).where(Run.schedule_id == Schedule.id)
    query = sa.select(Schedule, last_run.scalar_subquery()).where(*which).order_by(Schedule.id)
    rows = session.execute(query.where(in_project(session, Schedule))).all()
    authors = authors_by_token(session, (schedule.token_id for schedule, _ in rows))
    return [
        view_of(
            ScheduleView,
            schedule,
            author=authors.get(schedule.token_id),
            in_words=in_words(schedule.cron),
            run=schedule.request,
            is_paused=schedule.next_at is None,
            last_run_id=last_run_id,
        )
        for schedule, last_run_id in rows
    ]
