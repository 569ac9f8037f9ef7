from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput
from benchyard.core.spreadsheet import to_csv
from benchyard.core.text import parse_pairs
from benchyard.db.paging import Window
from benchyard.jobs.queries import run_summary
from benchyard.pairs import service
from benchyard.results.comparing.inventory import Inventory, device_key
from benchyard.stats.verdicts.pairs import DEFAULT_ROUNDS
from benchyard.web.auth import MAY_READ, Submitter
from benchyard.web.comparing.pages import PageQuery, render_page
from benchyard.web.context import Database, Id, Paging
from benchyard.web.forms import redirect, validated
from benchyard.web.pairs.charts import pair_chart
from benchyard.web.templates import csv_download

router = APIRouter()


class PairForm(BaseModel):
    """The form's fields as they were typed, so that they can be shown again with their errors."""

    workload: str = "fully-connected"
    params: str = ""
    a_params: str = ""
    a_backend: str = "auto"
    b_params: str = ""
    b_backend: str = "auto"
    on: str = "any"
    rounds: str = str(DEFAULT_ROUNDS)

    def request(self) -> service.PairRequest:
        body = self.model_dump(include={"workload", "on", "rounds"})
        body["params"] = parse_pairs(self.params.split(), "params")
        for side in ("a", "b"):
            params = parse_pairs(getattr(self, f"{side}_params").split(), f"{side}.params")
            body[side] = {"params": params, "backend": getattr(self, f"{side}_backend")}
        return validated(service.PairRequest, **body)


class PairPageQuery(PageQuery):
    seen: str = ""  # The version that a polling page already shows.


def _list_page(
    request: Request, session: Session, window: Window, form: PairForm, error: BadInput | None
) -> Response:
    errors = {}
    for field, message in error.problems if error else []:
        names = [name for name in PairForm.model_fields if field.replace(".", "_").startswith(name)]
        errors[names[0] if names else "form"] = f"{field.rpartition('.')[2]}: {message}"
    inventory = Inventory(session)
    devices = [key for key, device in inventory.devices.items() if device.node.duty != "retired"]
    targets = [(f"node:{device_key(*key)}", inventory.device_name(*key)) for key in devices]
    page, status = service.list_pairs(session, window), 422 if error else 200
    return render_page(
        request, "pairs", PageQuery(), status, page=page, form=form, errors=errors, targets=targets
    )


@router.get("/pairs", dependencies=[MAY_READ])
def pairs_page(request: Request, session: Database, window: Paging) -> Response:
    return _list_page(request, session, window, PairForm(), None)


@router.post("/pairs")
def submit_pair(
    request: Request, form: Annotated[PairForm, Form()], token: Submitter, session: Database
) -> Response:
    try:
        run = service.submit_pair(session, form.request(), token)
    except BadInput as error:
        return _list_page(request, session, Window(), form, error)
    return redirect(f"/pairs/{run.id}")


@router.get("/pairs/{run_id}", dependencies=[MAY_READ])
def pair_page(
    request: Request, run_id: Id, session: Database, query: Annotated[PairPageQuery, Query()]
) -> Response:
    summary = run_summary(session, run_id)
    version = "" if summary.is_finished else digest([summary.counts, summary.waiting])
    if version and query.seen == version:
        return Response(status_code=204)
    pair = service.pair_view(session, run_id)
    charts = [pair_chart(result, query.units) for result in pair.results]
    return render_page(request, "pair", query, pair=pair, charts=charts, version=version)


@router.get("/pairs/{run_id}/rounds.csv", dependencies=[MAY_READ])
def pair_csv(run_id: Id, session: Database) -> Response:
    rows = (
        {"name": result.name, "metric": result.metric, "round": number, "a": a, "b": b}
        | {"statistic": "median"}
        for result in service.pair_view(session, run_id).results
        for number, (a, b) in enumerate(result.rounds, 1)
    )
    return csv_download(f"pair-{run_id}", to_csv(rows))
