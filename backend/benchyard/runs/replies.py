"""A whole run as the API's JSON."""

from collections.abc import Mapping

from fastapi import Response
from pydantic_core import to_json
from sqlalchemy.orm import Session

from benchyard.runs import imported, views
from benchyard.web.paging import Window

_IMPORTED_RESULTS = 1000


def run_reply(
    session: Session, run_id: int, status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    """A `RunView`, written job by job: as one model, the largest run would take 400 MB."""
    # The summary is read first, so a run that shows as finished has all its results.
    summary = views.run_summary(session, run_id)
    if not summary.has_jobs:
        page = imported.imported_results(session, run_id, Window(limit=_IMPORTED_RESULTS))
        run = views.RunView(**dict(summary), jobs=[], results=[*page.items], results_next=page.next)
        return Response(to_json(run), status, headers, "application/json")
    jobs, results = bytearray(), bytearray()
    for job in views.each_job_of_run(session, run_id):
        jobs += to_json(job) + b","
        for result in job.results:
            results += b'%s,"job_id":%d},' % (to_json(result)[:-1], job.id)
    del jobs[-1:], results[-1:]
    parts = to_json(summary)[:-1], b',"jobs":[', jobs, b'],"results":[', results
    content = b"".join([*parts, b'],"results_next":null}'])
    return Response(content, status, headers, "application/json")
