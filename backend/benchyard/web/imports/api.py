"""The API for posting results, importing files and undoing imports."""

from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import closing
from functools import cache, partial
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from pydantic_core import to_json

from benchyard.core.bodies import LARGEST_ID
from benchyard.core.results import Result
from benchyard.db import bulk
from benchyard.db.paging import Page
from benchyard.formats.reports import ImportView, Report
from benchyard.imports import originals, queries, service, undoing
from benchyard.imports.batches import Batch
from benchyard.imports.large_batches import LargeBatch, read_large_batch
from benchyard.imports.posting import Post, Receipt, store_large_post
from benchyard.web.auth import MAY_READ, Person, ProjectName, Submitter
from benchyard.web.context import Database, Id, Paging
from benchyard.web.fast_json import QuickJsonRoute
from benchyard.web.imports import uploads
from benchyard.web.imports.write_batcher import Poster
from benchyard.web.jobs.api import IdempotencyKey
from benchyard.web.request_project import one_project_name

MAX_BATCH_BYTES = 32_000_000
_LARGE_BATCH_BYTES = 1_000_000  # A larger body is parsed in a thread.
# A longer reply is streamed, since each result repeats the environment. See `Result.size`.
_REPLY_SIZE_AT_ONCE = 2_000_000
_BYTES = "application/octet-stream"


class _BatchRoute(QuickJsonRoute):
    """Parses a large body piece by piece, where FastAPI would hold all of it in memory."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle_whole, handle_parsed = super().get_route_handler(), APIRoute.get_route_handler(self)

        async def handle(request: Request) -> Response:
            if int(request.headers.get("content-length", MAX_BATCH_BYTES)) <= _LARGE_BATCH_BYTES:
                return await handle_whole(request)
            with closing(originals.ContentFile()) as file:
                body = await uploads.body_of(request, file)
                has_key = "idempotency-key" in request.headers
                batch = await run_in_threadpool(read_large_batch, body, has_key)
            request._body, request._json = b"{}", batch  # FastAPI takes these as already read.
            return await handle_parsed(request)

        return handle


_batches = APIRouter(route_class=_BatchRoute)


@_batches.post("/results", status_code=201, response_model=Receipt, max_body_size=MAX_BATCH_BYTES)
async def post_results(
    batch: Batch, poster: Poster, key: IdempotencyKey = None, project: ProjectName = None
) -> Response:
    """Stores results from a harness of your own: all of them, or on any error none."""
    batcher, token_id = poster
    post = Post(batch, token_id, key, one_project_name(project, batch.project))
    if isinstance(batch, LargeBatch):
        store = partial(store_large_post, post=post, results=batch.spooled_results)
        receipt, stored = await run_in_threadpool(batcher.commit, store)
        batches = stored.batches()
    else:
        receipt = await batcher.write(post)
        at_once = max(1, _REPLY_SIZE_AT_ONCE // receipt.results[0].size)
        if len(receipt.results) <= at_once:
            # FastAPI would validate each result once more.
            return Response(
                _adapter(Receipt).dump_json(receipt), 201, media_type="application/json"
            )
        batches = bulk.chunks(receipt.results, at_once)
    return _stream_reply({"id": receipt.id, "run_id": receipt.run_id}, batches, 201)


router = APIRouter(tags=["imports"])
router.include_router(_batches)


@router.post(
    "/imports",
    status_code=201,
    response_model=Report,
    responses={200: {"model": Report, "description": "Nothing was added"}},
    max_body_size=uploads.MAX_REQUEST_BYTES,
    openapi_extra=uploads.OPENAPI_BODY,
)
def import_files(
    token: Submitter,
    sent: uploads.Sent,
    session: Database,
    dry_run: bool = False,
    limit: Annotated[
        int, Query(ge=0, le=LARGEST_ID, description="How many results to list.")
    ] = 1000,
) -> Response:
    """Import other tools' files. The formats are detected. If one file fails, none is stored."""
    files, overrides = sent.uploads, sent.overrides
    if dry_run:
        outcome = service.preview(session, files, overrides, limit)
    else:
        outcome = service.import_files(session, files, overrides, token, limit)
    status = 201 if any(each.added for each in outcome.imports) else 200
    return _stream_reply({"imports": outcome.imports}, outcome.results.batches(), status)


@router.get("/imports", dependencies=[MAY_READ])
def list_imports(
    session: Database,
    window: Paging,
    posted: Annotated[
        bool, Query(description="List the batches that were posted to the API, instead of files.")
    ] = False,
) -> Page[ImportView]:
    """List the project's imports, the latest first."""
    return queries.list_imports(session, window, posted)


@router.get("/imports/{import_id}", dependencies=[MAY_READ])
def read_import(import_id: Id, session: Database) -> queries.ImportDetail:
    """Read an import's file names, notes and skipped rows."""
    return queries.import_detail(session, import_id)


@router.get(
    "/imports/{import_id}/files/{position}",
    response_class=Response,
    responses={200: {"content": {_BYTES: {}}}},
)
def read_original(
    token: Person,
    import_id: Id,
    position: Annotated[int, Path(ge=0, le=LARGEST_ID)],
    session: Database,
) -> Response:
    """Download a file as it was uploaded. Only members may, as it can hold host and user names."""
    file = queries.original(session, import_id, position, token)
    name = quote(file.name.rpartition("/")[2], safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    headers["Content-Length"] = str(file.size)
    parts = originals.parts(session, import_id, position)
    return StreamingResponse(parts, headers=headers, media_type=_BYTES)


@router.delete("/imports/{import_id}", status_code=204)
def undo_import(import_id: Id, token: Submitter, session: Database) -> None:
    """Delete an import and its results, except those that another import also contains."""
    undoing.undo(session, import_id, token)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _stream_reply(
    fields: dict[str, object], batches: Iterable[list[Result]], status: int
) -> StreamingResponse:
    """Sends a JSON object of these fields and `results`, encoding one batch at a time."""

    def pieces() -> Iterator[bytes]:
        yield to_json(fields)[:-1] + b',"results":['
        for number, batch in enumerate(batches):
            yield b"," * bool(number) + _adapter(list[Result]).dump_json(batch)[1:-1]
        yield b"]}"

    return StreamingResponse(pieces(), status, media_type="application/json")
