from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from benchyard.core.precisions import FULL_PRECISIONS, PRECISIONS
from benchyard.core.spreadsheet import to_csv
from benchyard.core.units import unit_of
from benchyard.limits.findings import describe_roofline, describe_scaling, format_x
from benchyard.limits.roofline import RooflineQuery, roofline
from benchyard.limits.scaling import ScalingQuery, scaling
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.comparing.pages import PageQuery, filter_options, render_page
from benchyard.web.context import Database
from benchyard.web.limits.charts import roofline_chart, scaling_chart
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import csv_download

router = APIRouter(dependencies=[MAY_READ])


class ScalingPageQuery(ScalingQuery, PageQuery): ...


class RooflinePageQuery(RooflineQuery, PageQuery): ...


@router.get("/scaling")
def scaling_page(
    request: Request, session: Database, query: Annotated[ScalingPageQuery, Query()]
) -> Response:
    inventory = Inventory(session)
    view = scaling(session, inventory, query)
    options = filter_options(session, inventory, [query.run])
    options["sweep"] = [(sweep.key, sweep.title) for sweep in view.sweeps]
    chart = scaling_chart(view, query.units, node_styles(session))
    symbols = [unit_of(metric).symbol for metric in view.metrics]
    return render_page(
        request,
        "scaling",
        query,
        sentence=describe_scaling(view, query.units),
        format_x=format_x,
        view=view,
        options=options,
        chart=chart,
        symbols=symbols,
    )


@router.get("/scaling/points.csv")
def scaling_csv(session: Database, query: Annotated[ScalingQuery, Query()]) -> Response:
    view = scaling(session, Inventory(session), query)
    about = {"parameter": view.sweep and view.sweep.parameter, "name": view.name}
    unit = unit_of(view.metric or "seconds")
    rows = (
        {"line": line.label, **about, "metric": view.metric, **point.model_dump()}
        | {"unit": unit.symbol, "better": unit.better}
        for line in view.lines
        for point in line.points
    )
    return csv_download("scaling", to_csv(rows))


@router.get("/roofline")
def roofline_page(
    request: Request, session: Database, query: Annotated[RooflinePageQuery, Query()]
) -> Response:
    view = roofline(session, Inventory(session), query)
    chart = roofline_chart(view, query.units)
    used = {*FULL_PRECISIONS, *view.compute, *(case.precision for case in view.cases)}
    precisions = [name for name in PRECISIONS if name in used]
    return render_page(
        request,
        "roofline",
        query,
        sentence=describe_roofline(view),
        view=view,
        chart=chart,
        precisions=precisions,
    )


@router.get("/roofline/cases.csv")
def roofline_csv(session: Database, query: Annotated[RooflineQuery, Query()]) -> Response:
    view = roofline(session, Inventory(session), query)
    peaks = {precision: roof.value for precision, roof in view.compute.items()}
    memory = {"memory_roof": view.bandwidth and view.bandwidth.value}
    rows = (
        case.model_dump(exclude={"note"})
        | memory
        | {"compute_roof": peaks.get(case.precision), "note": case.note, "statistic": "median"}
        | {"numa": view.numa}
        for case in view.cases
    )
    return csv_download("roofline", to_csv(rows))
