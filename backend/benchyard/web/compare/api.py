from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from benchyard.compare.precision_schemas import PrecisionGains
from benchyard.compare.precisions import PrecisionQuery, precision_gains
from benchyard.compare.schemas import Comparison
from benchyard.compare.selection import Selection
from benchyard.compare.service import ComparisonTable
from benchyard.core.projects import ProjectField
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database

router = APIRouter(tags=["comparisons"])


class PagedSelection(Selection, extra="forbid"):
    project: ProjectField = None
    cursor: int = Field(0, ge=0, le=10**9, description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=10_000)


@router.get("/comparisons", dependencies=[MAY_READ])
def compare(session: Database, query: Annotated[PagedSelection, Query()]) -> Comparison:
    """Compare hardware classes, nodes, backends, runtimes or runs. Sorting spans all pages."""
    return ComparisonTable(session, Inventory(session), query).page(query.cursor, query.limit)


@router.get("/precisions", dependencies=[MAY_READ])
def read_precisions(session: Database, query: Annotated[PrecisionQuery, Query()]) -> PrecisionGains:
    """Get the gain of each precision over float32, on each hardware class."""
    return precision_gains(session, Inventory(session), query)
