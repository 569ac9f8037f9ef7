from typing import Annotated

from fastapi import APIRouter, Path

from benchyard.core.suites import Suite
from benchyard.core.text import Word
from benchyard.db.paging import Page
from benchyard.jobs import suites
from benchyard.web.auth import MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database

router = APIRouter(prefix="/suites", tags=["suites"])
SuiteName = Annotated[Word, Path()]


@router.get("", dependencies=[MAY_READ])
def list_suites(session: Database) -> Page[suites.SuiteView]:
    return Page(items=suites.list_suites(session))


@router.get("/{name}", dependencies=[MAY_READ])
def read_suite(name: SuiteName, session: Database) -> suites.SuiteView:
    return suites.suite_view(session, name)


@router.put("/{name}", dependencies=[MAY_SUBMIT])
def save_suite(name: SuiteName, suite: Suite, session: Database) -> suites.SuiteView:
    return suites.save_suite(session, name, suite)


@router.delete("/{name}", status_code=204, dependencies=[MAY_SUBMIT])
def delete_suite(name: SuiteName, session: Database) -> None:
    suites.delete_suite(session, name)
