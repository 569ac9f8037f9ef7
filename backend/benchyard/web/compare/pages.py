from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import field_validator
from sqlalchemy.orm import Session

from benchyard.compare.schemas import ComparedCase
from benchyard.compare.selection import Selection
from benchyard.compare.service import ComparisonTable
from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.errors import BadInput
from benchyard.core.spreadsheet import to_csv
from benchyard.core.suites import NETWORK_SHAPES
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.schemas import Speedup, Text
from benchyard.web.auth import MAY_READ
from benchyard.web.compare import charts
from benchyard.web.comparing.pages import Cursor, Options, PageQuery, filter_options, render_page
from benchyard.web.context import Database
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import csv_download

router = APIRouter(dependencies=[MAY_READ])
_CELLS_ON_PAGE, _MIN_ROWS, _MAX_ROWS = 500, 5, 50


class FormSelection(Selection):
    @field_validator("run")
    @classmethod
    def _oldest_first(cls, ids: list[int]) -> list[int]:
        """The form lists the newest run first, but the oldest must be the baseline."""
        return sorted(ids)


class ComparePageQuery(FormSelection, PageQuery):
    cursor: Cursor = 0
    case: Text = ""


def _table(session: Session, inventory: Inventory, selection: FormSelection) -> ComparisonTable:
    """The form keeps the baseline. While the filters leave it out, the default one stands in."""
    try:
        return ComparisonTable(session, inventory, selection)
    except BadInput as error:
        options = filter_options(session, inventory, selection.run)
        if not ("baseline" in dict(error.problems) and _baseline_label(options, selection)):
            raise
    return ComparisonTable(session, inventory, selection.model_copy(update={"baseline": ""}))


def _baseline_label(options: dict[str, Options], selection: Selection) -> str | None:
    """None if the baseline is no hardware class, node, backend, runtime or run of the form."""
    return dict(options[selection.dimension]).get(selection.baseline.partition(":")[0])


@router.get("/compare")
def compare_page(
    request: Request, session: Database, query: Annotated[ComparePageQuery, Query()]
) -> Response:
    inventory = Inventory(session)
    options = filter_options(session, inventory, query.run)
    options["network"] = [(name, name) for name in NETWORK_SHAPES]
    try:
        table = _table(session, inventory, query)
    except BadInput as error:
        errors = dict(error.problems)
        return render_page(
            request, "compare", query, 422, options=options, errors=errors, view=None
        )
    limit = min(_MAX_ROWS, max(_MIN_ROWS, _CELLS_ON_PAGE // (len(table.sides.labels) or 1)))
    view = table.page(query.cursor, limit)
    measured = [row for row in view.items if row.cells]
    case = next((row for row in measured if row.key == query.case), None)
    if query.case and not case:
        case = table.find_case(query.case)
    case = case if case and case.cells else next(iter(measured), None)
    asked = query.baseline.casefold()
    is_shown = any(asked in (side.key.casefold(), side.label.casefold()) for side in view.sides)
    styles = node_styles(session)
    other_params = request.url.remove_query_params("case").query

    def link_of(row: ComparedCase) -> str:
        return f"?{other_params}{'&' * bool(other_params)}case={row.key}#case"

    return render_page(
        request,
        "compare",
        query,
        options=options,
        errors={},
        view=view,
        limit=limit,
        kernels=list(KERNELS),
        case=case,
        absent_baseline=None if is_shown else _baseline_label(options, query),
        link_of=link_of,
        overall_chart=charts.overall_chart(view, styles),
        case_chart=case and charts.case_chart(view, case, query.units, styles),
        speedup_chart=charts.speedup_chart(view, link_of),
        memory_charts=[charts.memory_chart(each, query.units) for each in view.memory],
    )


def _speedup_columns(speedup: Speedup | None) -> dict[str, float | None]:
    return {f"speedup_{name}": getattr(speedup, name, None) for name in ("ratio", "low", "high")}


@router.get("/compare/cases.csv")
def cases_csv(session: Database, query: Annotated[FormSelection, Query()]) -> Response:
    table = _table(session, Inventory(session), query)
    rows = (
        {
            "case": case.case,
            "side": table.sides.labels[side],
            "metric": case.metric,
            **{n: getattr(cell, n, None) for n in ("value", "low", "high", "how", "flags")},
            **_speedup_columns(cell.speedup if cell else None),
            "absent": case.absent.get(side),
            "statistic": cell and cell.statistic,
            "unit": case.unit,
            "better": case.better,
        }
        for case in table.all_cases()
        for side in table.sides.rows
        for cell in [case.cells.get(side)]
    )
    return csv_download("comparison-cases", to_csv(rows))


@router.get("/compare/sides.csv")
def sides_csv(session: Database, query: Annotated[FormSelection, Query()]) -> Response:
    view = _table(session, Inventory(session), query).page(0, 0)
    rows = (
        {
            "side": side.label,
            "shared_cases": side.shared_cases,
            **_speedup_columns(side.speedup),
            **side.model_dump(include={"price", "speed_for_price"}),
            **side.model_dump(include={"lacks_most_cases", "flags"}),
        }
        for side in view.sides
    )
    return csv_download("comparison-sides", to_csv(rows))


@router.get("/compare/memory.csv")
def memory_csv(session: Database, query: Annotated[FormSelection, Query()]) -> Response:
    view = _table(session, Inventory(session), query).page(0, 0)
    rows = (
        {"kernel": query.kernel, "method": ranking.method, **entry.model_dump()}
        for ranking in view.memory
        for entry in ranking.entries
    )
    return csv_download("memory-bandwidth", to_csv(rows))
