from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from benchyard.exports import writing
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database

router = APIRouter(tags=["exports"], dependencies=[MAY_READ])
_FILES: dict[str, Any] = {media_type: {} for media_type, _ in writing.MEDIA_TYPES.values()}


@router.get("/exports", response_class=StreamingResponse, responses={200: {"content": _FILES}})
def export(request: Annotated[writing.Export, Query()], session: Database) -> StreamingResponse:
    """Any selection of results, streamed. JSON Lines hold the samples, and import back."""
    return writing.export(session, request)
