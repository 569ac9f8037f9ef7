from typing import Annotated

from fastapi import APIRouter, Query

from benchyard.limits import roofline, scaling
from benchyard.results.comparing.inventory import Inventory
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database

router = APIRouter(tags=["comparisons"])


@router.get("/scaling", dependencies=[MAY_READ])
def read_scaling(
    session: Database, query: Annotated[scaling.ScalingQuery, Query()]
) -> scaling.Scaling:
    """Get speed against a swept parameter, such as size or thread count."""
    return scaling.scaling(session, Inventory(session), query)


@router.get("/roofline", dependencies=[MAY_READ])
def read_roofline(
    session: Database, query: Annotated[roofline.RooflineQuery, Query()]
) -> roofline.Roofline:
    """Get a node's measured limits, and the share of them that each case reaches."""
    return roofline.roofline(session, Inventory(session), query)
