from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from benchyard.compare.precisions import PrecisionQuery, precision_gains
from benchyard.core.spreadsheet import to_csv
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.compare.precision_charts import gains_chart
from benchyard.web.comparing.pages import PageQuery, filter_options, render_page
from benchyard.web.context import Database
from benchyard.web.templates import csv_download

router = APIRouter(dependencies=[MAY_READ])


class PrecisionPageQuery(PrecisionQuery, PageQuery): ...


@router.get("/precisions")
def precisions_page(
    request: Request, session: Database, query: Annotated[PrecisionPageQuery, Query()]
) -> Response:
    inventory = Inventory(session)
    view = precision_gains(session, inventory, query)
    options = filter_options(session, inventory, [query.run])
    chart = gains_chart(view)
    return render_page(request, "precisions", query, view=view, options=options, chart=chart)


@router.get("/precisions/cases.csv")
def precisions_csv(session: Database, query: Annotated[PrecisionQuery, Query()]) -> Response:
    view = precision_gains(session, Inventory(session), query)
    rows = (
        {"hardware": gain.hardware_name, "backend": gain.backend, "precision": gain.precision}
        | {"case": case.case, "gain": case.speedup.ratio}
        | {"low": case.speedup.low, "high": case.speedup.high, "mean_gain": gain.speedup.ratio}
        | case.model_dump(exclude={"speedup"})
        for gain in view.gains
        for case in gain.cases
    )
    return csv_download("precisions", to_csv(rows))
