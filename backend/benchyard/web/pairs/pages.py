import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, UserError
from benchyard.core.pair_requests import as_variant
from benchyard.core.pairing import SIDES
from benchyard.core.runtimes import DEFAULT_RUNTIME
from benchyard.core.spreadsheet import rounds_csv
from benchyard.core.text import parse_pairs
from benchyard.db.paging import Window
from benchyard.fleet.nodes import runtime_names
from benchyard.jobs import submission
from benchyard.jobs.estimates import estimate_pair
from benchyard.jobs.queries import run_summary
from benchyard.jobs.requests import PairRequest
from benchyard.jobs.suites import list_suites
from benchyard.pairs import service
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.comparing.pages import PageQuery, render_page
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import Entries, all_mistakes, read_pair_limits, redirect, validated
from benchyard.web.pair_charts import charted_results, pair_charts
from benchyard.web.templates import csv_download

router = APIRouter()
_SUITE = "suite:"


class PairForm(BaseModel):
    """The form's fields as they were typed, so that they can be shown again with their errors."""

    workload: str = "fully-connected"  # Or "suite:" and a suite's name.
    params: str = ""
    a_params: str = ""
    a_backend: str = "auto"
    a_runtime: str = DEFAULT_RUNTIME
    b_params: str = ""
    b_backend: str = "auto"
    b_runtime: str = DEFAULT_RUNTIME
    on: str = "any"
    threshold: str = ""
    time: str = ""
    rounds: str = ""

    def request(self) -> PairRequest:
        body: dict[str, Any] = {"on": self.on, **read_pair_limits(dict(self))}
        source = "suite" if self.workload.startswith(_SUITE) else "workload"
        body[source] = self.workload.removeprefix(_SUITE)
        body |= as_variant(_read_settings(self.params, "params"))
        for side in SIDES:
            typed = _read_settings(getattr(self, f"{side}_params"), f"{side}.params")
            # A list that is left at its first choice leaves the setting to the suite.
            chosen = {
                name: value
                for name, unset in (("backend", "auto"), ("runtime", DEFAULT_RUNTIME))
                if (value := getattr(self, f"{side}_{name}")) != unset
            }
            body[side] = as_variant(chosen | typed)
        return validated(PairRequest, **body)


def _read_settings(text: str, field: str) -> dict[str, str]:
    """KEY=VALUE settings, between which a user may type spaces or commas."""
    words = re.split(r",*\s+|,(?=[\w.]+=)", re.sub(r" ?= ?", "=", " ".join(text.split())))
    return parse_pairs(filter(None, words), field)


def _errors_by_field(error: UserError | None) -> dict[str, str]:
    if not isinstance(error, BadInput):
        return {"form": str(error)} if error else {}
    errors: dict[str, str] = {}
    for path, message in error.problems:
        names = (name for name in PairForm.model_fields if path.replace(".", "_").startswith(name))
        field = next(names, "form")
        # A parameter's message needs its name, since one field holds several.
        is_named = field == path.replace(".", "_")
        text = message if is_named else f"{path.rpartition('.')[2]}: {message}"
        errors[field] = f"{errors[field]}; {text}" if field in errors else text
    return errors


class PairPageQuery(PageQuery):
    seen: str = ""  # The version that a polling page already shows.


def _list_page(
    request: Request, session: Session, window: Window, form: PairForm, error: UserError | None
) -> Response:
    inventory = Inventory(session)
    devices = [key for key, device in inventory.devices.items() if device.node.duty != "retired"]
    targets = [(f"node:{device_key(*key)}", inventory.device_name(*key)) for key in devices]
    suites = [(_SUITE + each.name, f"suite: {each.name}") for each in list_suites(session)]
    page = service.list_pairs(session, window)
    return render_page(
        request,
        "pairs",
        PageQuery(),
        422 if error else 200,
        page=page,
        findings=service.findings_by_run(session, page.items),
        form=form,
        errors=_errors_by_field(error),
        targets=targets,
        suites=suites,
        runtimes=runtime_names(session),
    )


@router.get("/pairs", dependencies=[MAY_READ])
def pairs_page(request: Request, session: Database, window: Paging) -> Response:
    return _list_page(request, session, window, PairForm(), None)


@router.post("/pairs")
def submit_pair(
    request: Request, form: Annotated[PairForm, Form()], token: Submitter, session: Database
) -> Response:
    def check(entries: Entries) -> object:
        return estimate_pair(session, PairForm(**entries).request())

    try:
        with all_mistakes(session, check, dict(form), dict(PairForm())):
            run = submission.submit_pair(session, form.request(), token)
    except UserError as error:
        return _list_page(request, session, Window(), form, error)
    return redirect(f"/pairs/{run.id}")


@router.get("/pairs/{run_id}", dependencies=[MAY_READ])
def pair_page(
    request: Request, run_id: Id, session: Database, query: Annotated[PairPageQuery, Query()]
) -> Response:
    summary = run_summary(session, run_id)
    version = (
        "" if summary.is_finished else digest([summary.counts, summary.waiting, summary.progress])
    )
    if version and query.seen == version:
        return Response(status_code=204)
    pair = service.pair_view(session, run_id)
    charted = charted_results(pair.results, pair.is_finished)
    narrowing = service.narrowing(session, run_id, charted)
    charts = pair_charts(pair.results, charted, narrowing, pair.threshold)
    return render_page(request, "pair", query, pair=pair, charts=charts, version=version)


@router.get("/pairs/{run_id}/rounds.csv", dependencies=[MAY_READ])
def pair_csv(run_id: Id, session: Database) -> Response:
    results = (result.model_dump() for result in service.pair_view(session, run_id).results)
    return csv_download(f"pair-{run_id}", rounds_csv(results))
