"""Saves, finds and lists suites."""

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session

from benchyard.core.errors import BadInput, Conflict, NotFound, quote
from benchyard.core.moments import now
from benchyard.core.suites import SUITES, Suite, expand_suite
from benchyard.db.rows import get_or_create, view_of
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.schedules import Schedule
from benchyard.db.tables.suites import SavedSuite

MAX_SUITES = 1000


class SuiteView(Suite):
    name: str
    is_built_in: bool
    jobs: int = Field(description="The number of jobs that it makes on one node.")


def suite_names(session: Session) -> list[str]:
    saved = sa.select(SavedSuite.name).where(in_project(session, SavedSuite))
    return [*SUITES, *session.scalars(saved.order_by(SavedSuite.name))]


def find_suite(session: Session, name: str) -> Suite:
    if suite := SUITES.get(name):
        return suite
    if saved := session.get(SavedSuite, (project_id_of(session), name)):
        return Suite.model_validate(saved.definition)
    known = ", ".join(suite_names(session)[:50])
    raise BadInput.at("suite", f"must be one of {known}; got {quote(name)}")


def _view(name: str, suite: Suite, jobs: int) -> SuiteView:
    return view_of(SuiteView, suite, name=name, is_built_in=name in SUITES, jobs=jobs)


def _saved_view(row: SavedSuite) -> SuiteView:
    return _view(row.name, Suite.model_validate(row.definition), row.jobs)


def suite_view(session: Session, name: str) -> SuiteView:
    """A saved suite is not expanded again, since its workloads may no longer be installed."""
    if suite := SUITES.get(name):
        return _view(name, suite, len(expand_suite(suite.cases)))
    if saved := session.get(SavedSuite, (project_id_of(session), name)):
        return _saved_view(saved)
    raise NotFound(f"There is no suite {quote(name)}.")


def list_suites(session: Session) -> list[SuiteView]:
    query = sa.select(SavedSuite).where(in_project(session, SavedSuite))
    saved = session.scalars(query.order_by(SavedSuite.name))
    return [*(suite_view(session, name) for name in SUITES), *map(_saved_view, saved)]


def save_suite(session: Session, name: str, suite: Suite) -> SuiteView:
    """Replaces any suite of the same name. Every case is checked now, before it is ever run."""
    if name in SUITES:
        raise BadInput.at("name", f"{name} is built in; choose another name")
    names = suite_names(session)
    if name not in names and len(names) - len(SUITES) >= MAX_SUITES:
        raise Conflict(f"There are {MAX_SUITES} saved suites, which is the limit; delete one.")
    jobs = len(expand_suite(suite.cases))
    row = get_or_create(
        session,
        SavedSuite,
        {"project_id": project_id_of(session), "name": name},
        definition={},
        jobs=0,
    )
    row.definition, row.jobs, row.saved_at = suite.model_dump(mode="json"), jobs, now()
    return _view(name, suite, jobs)


def delete_suite(session: Session, name: str) -> None:
    if suite_view(session, name).is_built_in:
        raise Conflict(f"The suite {name} is built in.")
    using = sa.select(Schedule.name).where(Schedule.request["suite"].as_string() == name)
    if schedule := session.scalar(using.where(in_project(session, Schedule))):
        raise Conflict(f"The schedule {quote(schedule)} runs this suite; delete that first.")
    session.execute(sa.delete(SavedSuite).filter_by(project_id=project_id_of(session), name=name))
