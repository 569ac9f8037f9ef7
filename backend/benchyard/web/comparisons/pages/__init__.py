from fastapi import APIRouter

from benchyard.web.auth import MAY_READ
from benchyard.web.comparisons.pages import compare, limits, pairs, verdicts

router = APIRouter()
for pages in (compare, limits, pairs, verdicts):
    router.include_router(pages.router, dependencies=[MAY_READ])
router.include_router(pairs.submitting)
