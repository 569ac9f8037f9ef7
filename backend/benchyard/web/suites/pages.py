from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from benchyard.core.errors import UserError
from benchyard.core.suite_toml import parse_suite
from benchyard.core.text import Word, decode
from benchyard.jobs import suites
from benchyard.web.auth import MAY_READ, MAY_SUBMIT
from benchyard.web.context import Database
from benchyard.web.forms import BlankForm, Entries, PageForm, all_mistakes, redirect, validated
from benchyard.web.suites.api import SuiteName
from benchyard.web.templates import render

router = APIRouter(prefix="/suites")
Text = Annotated[str, Form()]
_STAND_INS = {"name": "any", "toml": 'cases = [{workload = "stream"}]'}


class _Named(BaseModel):
    name: Word


@router.get("", dependencies=[MAY_READ])
def suites_page(
    request: Request, session: Database, new: bool = False, toml: str = "", run: str = ""
) -> Response:
    """The submit form drafts a suite in `toml`. `run` has its other fields, as a query string."""
    if new:
        form = PageForm(request, {"toml": toml, "run": run})
        return form.render("suite.html", suite=None)
    return render(request, "suites.html", suites=suites.list_suites(session))


@router.get("/{name}", dependencies=[MAY_READ])
def suite_page(name: SuiteName, session: Database, form: BlankForm) -> Response:
    suite = suites.suite_view(session, name)
    saved = {"toml": suite.toml}
    if not suite.is_built_in:
        saved |= {"name": name, "opened": name, "version": suite.version}
    return form.render("suite.html", saved, suite=suite)


@router.post("", dependencies=[MAY_SUBMIT])
def save_suite(
    request: Request,
    session: Database,
    name: Text = "",
    toml: Text = "",
    file: UploadFile | None = None,
    opened: Text = "",
    version: Text = "",
    replace_version: Text = "",
    run: Text = "",
) -> Response:
    """`opened` and `version` say which suite the editor showed. Only that one is replaced."""
    name, toml = name.strip(), decode(file.file.read()) if file and file.size else toml
    entries = {"name": name, "toml": toml.replace("\r\n", "\n")}
    seen = replace_version or (version if name == opened else "") or suites.NO_VERSION

    def save(given: Entries) -> None:
        named = validated(_Named, name=given["name"])
        suite = suites.SuiteRequest(**dict(parse_suite(given["toml"], "toml")), toml=given["toml"])
        suites.save_suite(session, named.name, suite, seen)

    try:
        with all_mistakes(session, save, entries, _STAND_INS):
            save(entries)
    except UserError as error:
        other = error.saved if isinstance(error, suites.SuiteExists) else None
        form = PageForm(request, entries | {"opened": opened, "version": version, "run": run})
        return form.refused(error, "name", "toml").render("suite.html", suite=None, other=other)
    if run:
        return redirect(f"/submit?{urlencode([('suite', name), *parse_qsl(run)])}")
    return redirect(f"/suites/{name}?saved")


@router.post("/{name}/delete", dependencies=[MAY_SUBMIT])
def delete_suite(name: SuiteName, session: Database) -> Response:
    suites.delete_suite(session, name)
    return redirect("/suites")
