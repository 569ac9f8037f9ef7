from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, field_validator

from benchyard.compare.schemas import Row
from benchyard.compare.selection import Selection
from benchyard.compare.service import Compared
from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.errors import BadInput
from benchyard.core.suites import NETWORK_SHAPES
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.schemas import Text
from benchyard.web.auth import MAY_READ
from benchyard.web.compare import charts
from benchyard.web.comparing import pages
from benchyard.web.context import Database
from benchyard.web.node_styles import node_styles

router = APIRouter(dependencies=[MAY_READ])
_CELLS_ON_PAGE, _FEWEST_ROWS, _MOST_ROWS = 500, 5, 50


class ShownSelection(Selection):
    @field_validator("run")
    @classmethod
    def _oldest_first(cls, ids: list[int]) -> list[int]:
        """The form lists the newest first, but before is the baseline of after."""
        return sorted(ids)


class CompareQuery(ShownSelection, pages.Shown):
    cursor: int = Field(0, ge=0, le=10**9)
    case: Text = ""


@router.get("/compare")
def compare_page(
    request: Request, session: Database, query: Annotated[CompareQuery, Query()]
) -> Response:
    inventory = Inventory(session)
    workloads, backends = pages.series_options(session, "workload", "backend")
    options = {
        "hardware": pages.class_options(inventory),
        "node": pages.node_options(inventory),
        "backend": backends,
        "run": pages.run_options(session, query.run),
        "workload": workloads,
        "network": [(name, name) for name in NETWORK_SHAPES],
    }
    try:
        compared = Compared(session, inventory, query)
    except BadInput as error:
        errors = dict(error.problems)
        return pages.page(request, "compare", query, 422, options=options, errors=errors, view=None)
    limit = min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS_ON_PAGE // (len(compared.sides.labels) or 1)))
    view = compared.comparison(query.cursor, limit)
    measured = [row for row in view.items if row.cells]
    case = next((row for row in measured if row.key == query.case), next(iter(measured), None))
    styles = node_styles(session)
    own_query = request.url.remove_query_params("case").query

    def link_of(row: Row) -> str:
        return f"?{own_query}{'&' * bool(own_query)}case={row.key}#case"

    return pages.page(
        request,
        "compare",
        query,
        options=options,
        errors={},
        view=view,
        limit=limit,
        kernels=list(KERNELS),
        case=case,
        link_of=link_of,
        overall_chart=charts.overall_chart(view, styles),
        case_chart=case and charts.case_chart(view, case, query.units, styles),
        speedup_chart=charts.speedup_chart(view, link_of),
        memory_charts=[charts.memory_chart(each, query.units) for each in view.memory],
    )


@router.get("/compare/cases.csv")
def cases_csv(session: Database, query: Annotated[ShownSelection, Query()]) -> Response:
    compared = Compared(session, Inventory(session), query)

    def rows() -> Iterator[dict[str, Any]]:
        for row in compared.rows():
            for side in compared.sides.rows:
                cell = row.cells.get(side)
                speedup = cell and cell.speedup
                yield {
                    "case": row.case,
                    "side": compared.sides.labels[side],
                    "metric": row.metric,
                    **{n: getattr(cell, n, None) for n in ("value", "low", "high", "how", "flags")},
                    **{f"speedup_{n}": getattr(speedup, n, None) for n in ("ratio", "low", "high")},
                    "absent": row.absent.get(side),
                    "statistic": cell and cell.statistic,
                }

    return pages.spreadsheet("comparison-cases", rows())


@router.get("/compare/sides.csv")
def sides_csv(session: Database, query: Annotated[ShownSelection, Query()]) -> Response:
    view = Compared(session, Inventory(session), query).comparison(0, 0)
    rows = (
        {
            "side": side.label,
            "shared_cases": side.shared_cases,
            **{f"speedup_{n}": getattr(side.speedup, n, None) for n in ("ratio", "low", "high")},
            **side.model_dump(include={"price", "speed_for_price"}),
            **side.model_dump(include={"lacks_most_cases", "flags"}),
        }
        for side in view.sides
    )
    return pages.spreadsheet("comparison-sides", rows)


@router.get("/compare/memory.csv")
def memory_csv(session: Database, query: Annotated[ShownSelection, Query()]) -> Response:
    view = Compared(session, Inventory(session), query).comparison(0, 0)
    rows = (
        {"kernel": query.kernel, "method": ranking.method, **entry.model_dump()}
        for ranking in view.memory
        for entry in ranking.entries
    )
    return pages.spreadsheet("memory-bandwidth", rows)
