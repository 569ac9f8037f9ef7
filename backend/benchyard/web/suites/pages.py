from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from benchyard.core.errors import UserError
from benchyard.core.suite_toml import parse_suite, suite_toml
from benchyard.core.text import Word, decode
from benchyard.jobs import suites
from benchyard.web.auth import MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database
from benchyard.web.forms import BlankForm, PageForm, redirect, validated
from benchyard.web.suites.api import SuiteName
from benchyard.web.templates import render

router = APIRouter(prefix="/suites")


class _Named(BaseModel):
    name: Word


@router.get("", dependencies=[MAY_READ])
def suites_page(session: Database, form: BlankForm, new: bool = False) -> Response:
    if new:
        return form.render("suite.html", suite=None)
    return render(form.request, "suites.html", suites=suites.list_suites(session))


@router.get("/{name}", dependencies=[MAY_READ])
def suite_page(name: SuiteName, session: Database, form: BlankForm) -> Response:
    suite = suites.suite_view(session, name)
    saved = {"name": "" if suite.is_built_in else name, "toml": suite_toml(suite)}
    return form.render("suite.html", saved, suite=suite)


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
        form = PageForm(request, {"name": name, "toml": toml})
        return form.refused(error, "name", "toml").render("suite.html", suite=None)
    return redirect("/suites")


@router.post("/{name}/delete", dependencies=[MAY_SUBMIT])
def delete_suite(name: SuiteName, session: Database) -> Response:
    suites.delete_suite(session, name)
    return redirect("/suites")
