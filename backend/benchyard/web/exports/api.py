from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from benchyard.exports import service
from benchyard.exports.schemas import Export, Format
from benchyard.web.auth import MAY_READ
from benchyard.web.context import Database

router = APIRouter(tags=["imports", "exports"], dependencies=[MAY_READ])
_MEDIA_TYPES_AND_EXTENSIONS: dict[Format, tuple[str, str]] = {
    "csv": ("text/csv", "csv"),
    "jsonl": ("application/jsonl", "jsonl"),
    "babelstream": ("text/plain", "txt"),
    "babelstream-csv": ("text/csv", "csv"),
}
_FILES: dict[str, Any] = {media_type: {} for media_type, _ in _MEDIA_TYPES_AND_EXTENSIONS.values()}


@router.get("/exports", response_class=StreamingResponse, responses={200: {"content": _FILES}})
def export(request: Annotated[Export, Query()], session: Database) -> StreamingResponse:
    """Stream the selected results. JSON Lines include the samples, and can be imported again."""
    media_type, extension = _MEDIA_TYPES_AND_EXTENSIONS[request.format]
    headers = {"Content-Disposition": f'attachment; filename="benchyard.{extension}"'}
    return StreamingResponse(service.export(session, request), 200, headers, media_type)
