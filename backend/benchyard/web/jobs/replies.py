"""Writes a whole run, with its jobs and results, as the API's JSON."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json
from sqlalchemy.orm import Session

from benchyard.db.paging import Window
from benchyard.jobs import queries, schemas

_IMPORTED_RESULTS = 1000
_PIECE_BYTES = 1_000_000


def run_reply(
    session: Session, run_id: int, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """A `RunView`, written job by job: as one model, the largest run would take 400 MB."""
    # The summary is read first, so a run that shows as finished has all its results.
    summary = queries.run_summary(session, run_id)
    if not summary.has_results_by_job:
        own_jobs = list(queries.each_job_of_run(session, run_id)) if summary.has_jobs else []
        page = queries.imported_results(session, run_id, Window(limit=_IMPORTED_RESULTS))
        run = schemas.RunView(
            **dict(summary), jobs=own_jobs, results=[*page.items], results_next=page.next
        )
        return Response(to_json(run), status, headers, "application/json")
    with ExitStack() as files:
        jobs, results = (files.enter_context(SpooledTemporaryFile(_PIECE_BYTES)) for _ in range(2))
        for job in queries.each_job_of_run(session, run_id):
            _append(jobs, to_json(job))
            for result in job.results:
                _append(results, b'%s,"job_id":%d}' % (to_json(result)[:-1], job.id))
        is_large = jobs.tell() > _PIECE_BYTES
        pieces = _pieces(to_json(summary), jobs, results, files.pop_all())
    if is_large:
        return StreamingResponse(pieces, status, headers, "application/json")
    return Response(b"".join(pieces), status, headers, "application/json")


def _append(items: IO[bytes], item: bytes) -> None:
    items.write(b"," + item if items.tell() else item)


def _pieces(
    summary: bytes, jobs: IO[bytes], results: IO[bytes], files: ExitStack
) -> Iterator[bytes]:
    with files:
        for opening, items in ((summary[:-1] + b',"jobs":[', jobs), (b'],"results":[', results)):
            yield opening
            items.seek(0)
            yield from iter(partial(items.read, _PIECE_BYTES), b"")
        yield b'],"results_next":null}'
