from fastapi import APIRouter
from pydantic import BaseModel

from benchyard.acceptance import runs
from benchyard.stats.acceptance.schemas import Acceptance
from benchyard.web.auth import MAY_READ_WITH_TOKEN
from benchyard.web.context import Database

router = APIRouter(tags=["comparisons"], dependencies=[MAY_READ_WITH_TOKEN])


class DraftedSuite(BaseModel):
    toml: str


@router.post("/acceptance")
def accept_nodes(session: Database, request: runs.AcceptanceRequest) -> Acceptance:
    """Give each node of some runs the verdict pass, fail or inconclusive. Nothing is stored."""
    return runs.accept(session, request)


@router.post("/acceptance/draft")
def draft_expectations(session: Database, request: runs.DraftRequest) -> DraftedSuite:
    """Draft a suite that expects what a good node reached, less a margin. Nothing is stored."""
    return DraftedSuite(toml=runs.draft(session, request))
