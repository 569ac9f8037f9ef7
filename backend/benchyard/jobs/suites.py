"""Saves, finds and lists suites."""

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import Session, defer

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, Conflict, NotFound, quote
from benchyard.core.moments import now
from benchyard.core.suite_toml import parse_suite, suite_toml
from benchyard.core.suites import SUITES, Suite, expand_suite
from benchyard.db.locks import lock_until_commit
from benchyard.db.rows import view_of
from benchyard.db.scope import in_project, project_id_of
from benchyard.db.tables.schedules import Schedule
from benchyard.db.tables.suites import SavedSuite

MAX_SUITES = 1000
NO_VERSION = "none"  # The version of a suite that does not exist.


class SuiteView(Suite):
    name: str
    is_built_in: bool
    jobs: int = Field(description="The number of jobs that it makes on one node.")


class SuiteDetail(SuiteView):
    toml: str = Field(description="The suite as TOML, with its comments if it was saved from TOML.")
    version: str = Field(description="It changes with each edit. See `if_version` of a PUT.")


class SavedSuiteView(SuiteDetail):
    has_replaced: bool = Field(description="Whether it took the place of a different suite.")


class SuiteRequest(Suite):
    toml: str | None = Field(
        None,
        max_length=1_000_000,
        description="The same suite as TOML. It is stored as it is, so that its comments are kept.",
    )


class SuiteExists(Conflict):
    """Saving would replace a suite that the caller has not seen."""

    def __init__(self, message: str, saved: SuiteDetail) -> None:
        super().__init__(message)
        self.saved = saved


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


def _built_in_view(name: str) -> SuiteView:
    return _view(name, SUITES[name], len(expand_suite(SUITES[name].cases)))


def _saved_view(row: SavedSuite) -> SuiteView:
    """A saved suite is not expanded again, since its workloads may no longer be installed."""
    return _view(row.name, Suite.model_validate(row.definition), row.jobs)


def _detail(view: SuiteView, toml: str | None) -> SuiteDetail:
    toml = toml or suite_toml(view)
    return view_of(SuiteDetail, view, toml=toml, version=digest([view.name, toml])[:16])


def suite_view(session: Session, name: str) -> SuiteDetail:
    if name in SUITES:
        return _detail(_built_in_view(name), None)
    if saved := session.get(SavedSuite, (project_id_of(session), name)):
        return _detail(_saved_view(saved), saved.toml)
    raise NotFound(f"There is no suite {quote(name)}.")


def list_suites(session: Session) -> list[SuiteView]:
    query = sa.select(SavedSuite).where(in_project(session, SavedSuite))
    saved = session.scalars(query.options(defer(SavedSuite.toml)).order_by(SavedSuite.name))
    return [*map(_built_in_view, SUITES), *map(_saved_view, saved)]


def save_suite(
    session: Session, name: str, request: SuiteRequest, if_version: str | None = None
) -> SavedSuiteView:
    """Replaces a suite of the same name, unless `if_version` differs from that suite's version.

    Every case is checked now, before it is ever run.
    """
    if name in SUITES:
        raise BadInput.at("name", f"{name} is built in; choose another name")
    suite = view_of(Suite, request)
    view = _view(name, suite, len(expand_suite(suite.cases)))
    definition = suite.model_dump(mode="json")
    if request.toml and parse_suite(request.toml, "toml").model_dump(mode="json") != definition:
        raise BadInput.at("toml", "must describe the same suite as the other fields")

    lock_until_commit(session, "suites")
    row = session.get(SavedSuite, (project_id_of(session), name), populate_existing=True)
    former = _detail(_saved_view(row), row.toml) if row else None
    # A client that sends no TOML must not strip the comments off a suite that it leaves unchanged.
    toml = request.toml or (row.toml if row and row.definition == definition else None)
    detail = _detail(view, toml)
    has_replaced = former is not None and former.version != detail.version
    if former and has_replaced and if_version not in (None, former.version):
        is_new = if_version == NO_VERSION
        cause = "already exists" if is_new else "has changed since you read it"
        raise SuiteExists(f"The suite {name} {cause}, so it was not replaced.", former)
    if row is None:
        if len(suite_names(session)) - len(SUITES) >= MAX_SUITES:
            raise Conflict(f"There are {MAX_SUITES} saved suites, which is the limit; delete one.")
        session.add(row := SavedSuite(project_id=project_id_of(session), name=name))
    row.definition, row.toml, row.jobs, row.saved_at = definition, toml, view.jobs, now()
    return view_of(SavedSuiteView, detail, has_replaced=has_replaced)


def delete_suite(session: Session, name: str) -> None:
    if suite_view(session, name).is_built_in:
        raise Conflict(f"The suite {name} is built in.")
    using = sa.select(Schedule.name).where(Schedule.request["suite"].as_string() == name)
    if schedule := session.scalar(using.where(in_project(session, Schedule))):
        raise Conflict(f"The schedule {quote(schedule)} runs this suite; delete that first.")
    session.execute(sa.delete(SavedSuite).filter_by(project_id=project_id_of(session), name=name))
