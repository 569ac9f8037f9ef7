from typing import Annotated

from fastapi import APIRouter, Path, Query

from benchyard.core.text import Word
from benchyard.db.paging import Page
from benchyard.jobs import suites
from benchyard.web.auth import MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database

router = APIRouter(prefix="/suites", tags=["suites"])
SuiteName = Annotated[Word, Path()]
IfVersion = Annotated[
    str | None,
    Query(
        description="Answer 409 if the saved suite's `version` is not this one, as after someone "
        f"else's edit. With '{suites.NO_VERSION}', no suite is ever replaced."
    ),
]


@router.get("", dependencies=[MAY_READ])
def list_suites(session: Database) -> Page[suites.SuiteView]:
    return Page(items=suites.list_suites(session))


@router.get("/{name}", dependencies=[MAY_READ])
def read_suite(name: SuiteName, session: Database) -> suites.SuiteDetail:
    return suites.suite_view(session, name)


@router.put("/{name}", dependencies=[MAY_SUBMIT])
def save_suite(
    name: SuiteName, suite: suites.SuiteRequest, session: Database, if_version: IfVersion = None
) -> suites.SavedSuiteView:
    """Save a suite. It replaces a suite of the same name, unless `if_version` forbids that."""
    return suites.save_suite(session, name, suite, if_version)


@router.delete("/{name}", status_code=204, dependencies=[MAY_SUBMIT])
def delete_suite(name: SuiteName, session: Database) -> None:
    suites.delete_suite(session, name)
