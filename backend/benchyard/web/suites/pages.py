from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from benchyard.core.errors import UserError
from benchyard.core.suites import Suite, parse_suite
from benchyard.core.text import Word, decode
from benchyard.jobs import suites
from benchyard.web.auth import MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database
from benchyard.web.forms import Entries, field_errors, redirect, validated
from benchyard.web.suites.api import SuiteName
from benchyard.web.templates import render

router = APIRouter(prefix="/suites")


class _Named(BaseModel):
    name: Word


def suite_editor(
    request: Request,
    entries: Entries,
    error: UserError | None = None,
    suite: suites.SuiteView | None = None,
) -> Response:
    errors = field_errors(error, ("name", "toml"))
    status = 422 if error else 200
    return render(request, "suite.html", status, suite=suite, entries=entries, errors=errors)


@router.get("", dependencies=[MAY_READ])
def suites_page(request: Request, session: Database, new: bool = False) -> Response:
    if new:
        return suite_editor(request, {})
    return render(request, "suites.html", suites=suites.list_suites(session))


@router.get("/{name}", dependencies=[MAY_READ])
def suite_page(request: Request, name: SuiteName, session: Database) -> Response:
    suite = suites.suite_view(session, name)
    entries = {"name": "" if suite.is_built_in else name, "toml": Suite.as_toml(suite)}
    return suite_editor(request, entries, suite=suite)


@router.post("", dependencies=[MAY_SUBMIT])
def save_suite(
    request: Request,
    session: Database,
    name: Annotated[str, Form()] = "",
    toml: Annotated[str, Form()] = "",
    file: UploadFile | None = None,
) -> Response:
    if file and file.size:
        toml = decode(file.file.read())
    try:
        named = validated(_Named, name=name.strip())
        suites.save_suite(session, named.name, parse_suite(toml, "toml"))
    except UserError as error:
        return suite_editor(request, {"name": name, "toml": toml}, error)
    return redirect("/suites")


@router.post("/{name}/delete", dependencies=[MAY_SUBMIT])
def delete_suite(name: SuiteName, session: Database) -> Response:
    suites.delete_suite(session, name)
    return redirect("/suites")
