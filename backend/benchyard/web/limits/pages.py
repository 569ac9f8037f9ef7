from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from benchyard.limits.roofline import RooflineQuery, roofline
from benchyard.limits.scaling import ScalingQuery, scaling
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.comparing import pages
from benchyard.web.context import Database
from benchyard.web.limits.charts import roofline_chart, scaling_chart
from benchyard.web.node_styles import node_styles

router = APIRouter(dependencies=[MAY_READ])


class ShownScaling(ScalingQuery, pages.Shown):
    pass


class ShownRoofline(RooflineQuery, pages.Shown):
    pass


@router.get("/scaling")
def scaling_page(
    request: Request, session: Database, query: Annotated[ShownScaling, Query()]
) -> Response:
    inventory = Inventory(session)
    view = scaling(session, inventory, query)
    options = {
        "sweep": [(each.key, each.title) for each in view.sweeps],
        "hardware": pages.class_options(inventory),
        "node": pages.node_options(inventory),
        "backend": pages.series_options(session, "backend")[0],
        "run": pages.run_options(session, [query.run]),
    }
    chart = scaling_chart(view, query.units, node_styles(session))
    return pages.page(request, "scaling", query, view=view, options=options, chart=chart)


@router.get("/scaling/points.csv")
def scaling_csv(session: Database, query: Annotated[ScalingQuery, Query()]) -> Response:
    view = scaling(session, Inventory(session), query)
    about = {"parameter": view.sweep and view.sweep.parameter, "name": view.name}
    rows = (
        {"line": line.label, **about, "metric": view.metric, **point.model_dump()}
        for line in view.lines
        for point in line.points
    )
    return pages.spreadsheet("scaling", rows)


@router.get("/roofline")
def roofline_page(
    request: Request, session: Database, query: Annotated[ShownRoofline, Query()]
) -> Response:
    view = roofline(session, Inventory(session), query)
    chart = roofline_chart(view, query.units)
    return pages.page(request, "roofline", query, view=view, chart=chart)


@router.get("/roofline/cases.csv")
def roofline_csv(session: Database, query: Annotated[RooflineQuery, Query()]) -> Response:
    view = roofline(session, Inventory(session), query)
    peaks = {precision: roof.value for precision, roof in view.compute.items()}
    memory = {"memory_roof": view.bandwidth and view.bandwidth.value}
    rows = (
        case.model_dump(exclude={"note"})
        | memory
        | {"compute_roof": peaks.get(case.precision), "note": case.note, "statistic": "median"}
        for case in view.cases
    )
    return pages.spreadsheet("roofline", rows)
