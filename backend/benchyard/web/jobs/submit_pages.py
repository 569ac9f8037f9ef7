"""The submit form: it estimates, submits and schedules."""

from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, UserError
from benchyard.core.parameters import Parameters
from benchyard.core.suite_toml import suite_toml
from benchyard.core.suites import NETWORK_SHAPES, Entry, Suite
from benchyard.fleet.nodes import list_nodes, runtime_names
from benchyard.jobs import submission
from benchyard.jobs.estimates import estimate_run
from benchyard.jobs.requests import RunRequest
from benchyard.jobs.suites import list_suites
from benchyard.schedules.cron import ANY_CRON, time_zones
from benchyard.schedules.service import create_schedule
from benchyard.web.auth import MAY_SUBMIT, Submitter
from benchyard.web.context import Database, site_address
from benchyard.web.forms import (
    Entries,
    PageForm,
    Posted,
    PostedForm,
    all_mistakes,
    redirect,
    validated,
)
from benchyard.web.jobs import commands
from benchyard.web.jobs.form import (
    blank_entries,
    filled_entries,
    read_entries,
    read_schedule,
    run_entries,
)
from benchyard.web.jobs.target_choices import choices_among
from benchyard.web.request_project import named_project
from benchyard.web.templates import render

router = APIRouter(prefix="/submit", dependencies=[MAY_SUBMIT])
_FIRST_WORKLOAD = next(iter(WORKLOADS))


def _preview(request: Request, session: Session, entries: Entries) -> dict[str, Any]:
    def describe(given: Entries) -> dict[str, Any]:
        run, project = read_entries(given), named_project(request)
        return {
            "estimate": estimate_run(session, run),
            "cli": commands.cli_line(run, project),
            "curl": commands.curl_line(run, site_address(request), project),
        }

    try:
        with all_mistakes(
            session, describe, entries, blank_entries(entries.get("workload") or None)
        ):
            return describe(entries)
    except UserError as error:
        return {"problem": str(error).replace("params.", "")}


def _form_page(form: PageForm, session: Session) -> Response:
    workload = form.entries.get("workload") or None
    nodes = [node for node in list_nodes(session) if node.duty != "retired"]
    return form.render(
        "submit.html",
        workload=WORKLOADS[workload] if workload else None,
        blank=blank_entries(workload),
        common_parameters=Parameters.model_fields,
        suites=[] if workload else list_suites(session),
        nodes=nodes,
        targets=choices_among(nodes),
        runtimes=runtime_names(session),
        presets=NETWORK_SHAPES if workload == "fully-connected" else {},
        time_zones=time_zones(),
        preview={} if form.errors else _preview(form.request, session, form.entries),
    )


@router.get("")
def submit_page(request: Request, session: Database, workload: str = _FIRST_WORKLOAD) -> Response:
    """Any field can be filled in from the query string."""
    query = request.query_params
    given = {name: ",".join(query.getlist(name)) for name in query}
    entries = filled_entries(None if "suite" in query else workload, given)
    return _form_page(PageForm(request, entries), session)


@router.post("/preview")
def preview(request: Request, session: Database, entries: Posted) -> Response:
    return render(request, "submit_preview.html", preview=_preview(request, session, entries))


@router.post("")
def submit(token: Submitter, session: Database, form: PostedForm) -> Response:
    entries, action = form.entries, form.entries.get("action")
    blank = blank_entries(entries.get("workload") or None)

    def check(given: Entries) -> object:
        if action == "schedule":
            return create_schedule(session, read_schedule(given), token)
        run = read_entries(given)
        return _as_suite(run) if action == "suite" else estimate_run(session, run)

    try:
        with all_mistakes(session, check, entries, blank | {"cron": ANY_CRON}):
            match action:
                case "estimate":
                    return _form_page(form, session)
                case "suite":
                    toml = suite_toml(_as_suite(read_entries(entries)))
                    draft = {"new": "true", "toml": toml, "run": urlencode(run_entries(entries))}
                    return redirect(f"/suites?{urlencode(draft)}")
                case "schedule":
                    create_schedule(session, read_schedule(entries), token)
                    return redirect("/schedules")
            if entries.get("cron"):
                problem = "is filled in; press Schedule to repeat this run, or clear it to run once"
                raise BadInput.at("cron", problem)
            run = submission.submit_run(session, read_entries(entries), token)
    except UserError as error:
        return _form_page(form.refused(error, *blank.keys() - {"workload"}), session)
    return redirect(f"/runs/{run.id}")


def _as_suite(run: RunRequest) -> Suite:
    entry = validated(Entry, **run.model_dump(include={*Entry.model_fields} - {"expect"}))
    entry.expand()
    return Suite(description=run.name, cases=[entry], burn_in=run.burn_in)
