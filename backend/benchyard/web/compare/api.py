from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from benchyard.compare.schemas import Comparison
from benchyard.compare.selection import Selection
from benchyard.compare.service import Compared
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database

router = APIRouter(tags=["comparisons"])


class PagedSelection(Selection, extra="forbid"):
    cursor: int = Field(0, ge=0, le=10**9, description="A page's `next`.")
    limit: int = Field(100, ge=1, le=10_000)


@router.get("/comparisons", dependencies=[MAY_READ])
def compare(session: Database, query: Annotated[PagedSelection, Query()]) -> Comparison:
    """Hardware classes, nodes, backends or runs against a baseline. Sorting covers all pages."""
    return Compared(session, Inventory(session), query).comparison(query.cursor, query.limit)
