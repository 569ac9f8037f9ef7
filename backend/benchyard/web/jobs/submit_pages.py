"""The submit form: it estimates, submits and schedules."""

from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import UserError
from benchyard.core.suite_toml import suite_toml
from benchyard.core.suites import NETWORK_SHAPES, Entry, Suite
from benchyard.fleet.nodes import runtime_names
from benchyard.jobs import submission
from benchyard.jobs.estimates import estimate_run
from benchyard.jobs.suites import list_suites
from benchyard.schedules.cron import time_zones
from benchyard.schedules.service import ScheduleRequest, create_schedule
from benchyard.web.auth import MAY_SUBMIT, Submitter
from benchyard.web.context import Database, site_address
from benchyard.web.forms import (
    Entries,
    PageForm,
    Posted,
    PostedForm,
    redirect,
    validated,
)
from benchyard.web.jobs import commands
from benchyard.web.jobs.form import blank_entries, read_entries
from benchyard.web.jobs.target_choices import target_choices
from benchyard.web.request_project import named_project
from benchyard.web.templates import render

router = APIRouter(prefix="/submit", dependencies=[MAY_SUBMIT])
_FIRST_WORKLOAD = next(iter(WORKLOADS))


def _preview(request: Request, session: Session, entries: Entries) -> dict[str, Any]:
    try:
        run, project = read_entries(entries), named_project(request)
        return {
            "estimate": estimate_run(session, run),
            "cli": commands.cli_line(run, project),
            "curl": commands.curl_line(run, site_address(request), project),
        }
    except UserError as error:
        return {"problem": str(error).replace("params.", "")}


def _form_page(form: PageForm, session: Session) -> Response:
    workload = form.entries.get("workload")
    return form.render(
        "submit.html",
        workload=WORKLOADS[workload] if workload else None,
        suites=[] if workload else list_suites(session),
        targets=target_choices(session),
        runtimes=runtime_names(session),
        presets=NETWORK_SHAPES if workload == "fully-connected" else {},
        time_zones=time_zones(),
        preview={} if form.errors else _preview(form.request, session, form.entries),
    )


@router.get("")
def submit_page(request: Request, session: Database, workload: str = _FIRST_WORKLOAD) -> Response:
    """Any field can be filled in from the query string."""
    given = request.query_params
    blank = blank_entries(None if "suite" in given else workload)
    entries = blank | {name: given[name] for name in blank if given.get(name)}
    return _form_page(PageForm(request, entries), session)


@router.post("/preview")
def preview(request: Request, session: Database, entries: Posted) -> Response:
    return render(request, "submit_preview.html", preview=_preview(request, session, entries))


@router.post("")
def submit(token: Submitter, session: Database, form: PostedForm) -> Response:
    entries = form.entries
    try:
        run = read_entries(entries)
        match entries.get("action"):
            case "estimate":
                return _form_page(form, session)
            case "suite":
                entry = validated(
                    Entry, **run.model_dump(include={*Entry.model_fields} - {"expect"})
                )
                editor = PageForm(
                    form.request, {"toml": suite_toml(Suite(cases=[entry], burn_in=run.burn_in))}
                )
                return editor.render("suite.html", suite=None)
            case "schedule":
                when = {name: entries.get(name) for name in ("cron", "time_zone")}
                create_schedule(session, validated(ScheduleRequest, run=dict(run), **when), token)
                return redirect("/schedules")
        if entries.get("cron"):
            raise UserError("a schedule is filled in; press Schedule, or clear it to run once")
        queued = submission.submit_run(session, run, token)
    except UserError as error:
        fields = blank_entries(entries.get("workload")).keys() - {"workload"}
        return _form_page(form.refused(error, *fields), session)
    return redirect(f"/runs/{queued.id}")
