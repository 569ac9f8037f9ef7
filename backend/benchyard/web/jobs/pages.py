"""The pages of runs and jobs."""

from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput
from benchyard.core.results import describe
from benchyard.core.spreadsheet import results_csv, to_csv
from benchyard.db.paging import Window
from benchyard.db.tables.jobs import UNFINISHED, Job, State
from benchyard.jobs import curation, lifecycle, queries, schemas, submission
from benchyard.results.loading import import_ids_of_run
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import API_PREFIX, Database, Id, Paging
from benchyard.web.forms import Entries, Posted, field_errors, redirect, validated
from benchyard.web.jobs.api import ScheduleFilter, TagFilter
from benchyard.web.jobs.charts import loss_chart, run_charts, sample_charts
from benchyard.web.jobs.form import read_tags
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import Units, csv_download, render

router = APIRouter()
_JOBS_ON_A_PAGE = 50


@router.get("/runs", dependencies=[MAY_READ])
def runs_page(
    request: Request,
    session: Database,
    window: Paging,
    tags: TagFilter,
    schedule_id: ScheduleFilter = None,
) -> Response:
    runs = queries.list_runs(session, window, tags, schedule_id)
    return render(request, "runs.html", runs=runs, tags=tags, schedule_id=schedule_id)


def _tags_text(tags: dict[str, str]) -> str:
    return "\n".join(f"{key}={value}" for key, value in tags.items())


def _run_page(
    request: Request,
    session: Session,
    run: schemas.RunSummary,
    cursor: int | None = None,
    state: State | None = None,
    units: Units = "MB",
    entries: Entries | None = None,
    error: BadInput | None = None,
) -> Response:
    jobs = queries.jobs_of_run(session, run.id, Window(cursor, _JOBS_ON_A_PAGE), state)
    styles = node_styles(session)
    without_jobs: dict[str, Any] = (
        {}
        if run.has_jobs
        else {
            "results": queries.imported_results(session, run.id, Window(cursor)),
            "import_ids": import_ids_of_run(session, run.id),
            "describe": describe,
        }
    )
    return render(
        request,
        "run.html",
        422 if error else 200,
        **without_jobs,
        run=run,
        jobs=jobs,
        state=state,
        version=_live_version(run),
        charts=run_charts(jobs.items, units, styles),
        node_styles=styles,
        units=units,
        entries=entries or {"name": run.name, "tags": _tags_text(run.tags)},
        errors=field_errors(error, ("name", "tags")),
    )


def _live_version(run: schemas.RunSummary) -> str | None:
    """A hash that the page polls to learn of changes. It is None once the run has finished."""
    return None if run.is_finished else digest(run.model_dump(mode="json"))[:12]


@router.get("/runs/{run_id}", dependencies=[MAY_READ])
def run_page(
    request: Request,
    run_id: Id,
    session: Database,
    window: Paging,
    state: State | None = None,
    units: Units = "MB",
    seen: str = "",
) -> Response:
    run = queries.run_summary(session, run_id)
    if seen == _live_version(run):
        return Response(status_code=204)
    return _run_page(request, session, run, window.cursor, state, units)


@router.get("/runs/{run_id}/results.csv", dependencies=[MAY_READ])
def run_csv(run_id: Id, session: Database) -> Response:
    if not queries.run_summary(session, run_id).has_jobs:
        return redirect(f"{API_PREFIX}/exports?run_id={run_id}")
    jobs = (job.model_dump(mode="json") for job in queries.each_job_of_run(session, run_id))
    return csv_download(f"run-{run_id}", results_csv(jobs))


@router.post("/runs/{run_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_run(run_id: Id, session: Database) -> Response:
    lifecycle.cancel(session, Job.run_id == run_id)
    return redirect(f"/runs/{run_id}")


@router.post("/runs/{run_id}/rerun")
def rerun(run_id: Id, token: Submitter, session: Database, entries: Posted) -> Response:
    run = submission.rerun(session, run_id, token, only_failed="only_failed" in entries)
    return redirect(f"/runs/{run.id}")


@router.post("/runs/{run_id}/labels", dependencies=[MAY_SUBMIT])
def relabel_run(request: Request, run_id: Id, session: Database, entries: Posted) -> Response:
    run = queries.run_summary(session, run_id)
    try:
        tags = dict.fromkeys(run.tags) | read_tags(entries.get("tags", ""), "\n")
        change = validated(curation.RunChange, name=entries.get("name"), tags=tags)
        curation.change_run(session, run_id, change)
    except BadInput as error:
        return _run_page(request, session, run, entries=entries, error=error)
    return redirect(f"/runs/{run_id}")


def _is_excluded(entries: Entries) -> bool:
    return validated(curation.Exclusion, is_excluded=entries.get("is_excluded")).is_excluded


@router.post("/runs/{run_id}/exclusion", dependencies=[MAY_SUBMIT])
def exclude_run(run_id: Id, session: Database, entries: Posted) -> Response:
    curation.change_run(session, run_id, curation.RunChange(is_excluded=_is_excluded(entries)))
    return redirect(f"/runs/{run_id}")


@router.get("/jobs/{job_id}", dependencies=[MAY_READ])
def job_page(
    request: Request, job_id: Id, session: Database, units: Units = "MB", seen: str = ""
) -> Response:
    job = queries.job_detail(session, job_id)
    version = (
        digest([job.state, job.waiting, job.processes_done]) if job.state in UNFINISHED else None
    )
    if seen == version:
        return Response(status_code=204)
    styles = node_styles(session)
    return render(
        request,
        "job.html",
        job=job,
        run=queries.run_summary(session, job.run_id),
        distributions=sample_charts(job, styles),
        losses=loss_chart(job, styles),
        node_styles=styles,
        version=version,
        units=units,
    )


@router.get("/jobs/{job_id}/samples.csv", dependencies=[MAY_READ])
def samples_csv(job_id: Id, session: Database) -> Response:
    rows = (
        {"name": result.name, "process": process, "sample": sample, "seconds": seconds}
        | {"valid": result.valid, "is_excluded": result.is_excluded}
        for result in queries.job_detail(session, job_id).results
        for process, samples in enumerate(result.samples or [], 1)
        for sample, seconds in enumerate(samples.seconds, 1)
    )
    return csv_download(f"job-{job_id}-samples", to_csv(rows))


@router.get("/jobs/{job_id}/losses.csv", dependencies=[MAY_READ])
def losses_csv(job_id: Id, session: Database) -> Response:
    rows = (
        {"epoch": epoch, "loss": loss, "valid": result.valid, "is_excluded": result.is_excluded}
        for result in queries.job_detail(session, job_id).results
        for epoch, loss in enumerate(result.curve or [], 1)
    )
    return csv_download(f"job-{job_id}-losses", to_csv(rows))


@router.post("/jobs/{job_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_job(job_id: Id, session: Database) -> Response:
    lifecycle.cancel(session, Job.id == job_id)
    return redirect(f"/jobs/{job_id}")


@router.post("/jobs/{job_id}/rerun")
def rerun_job(
    job_id: Id,
    token: Submitter,
    session: Database,
) -> Response:
    run = submission.rerun_job(session, job_id, token)
    return redirect(f"/runs/{run.id}")


@router.post("/jobs/{job_id}/exclusion", dependencies=[MAY_SUBMIT])
def exclude_job(job_id: Id, session: Database, entries: Posted) -> Response:
    curation.exclude_job(session, job_id, _is_excluded(entries))
    return redirect(f"/jobs/{job_id}")


@router.post("/results/{result_id}/exclusion", dependencies=[MAY_SUBMIT])
def exclude_result(result_id: Id, session: Database, entries: Posted) -> Response:
    curation.exclude_result(session, result_id, _is_excluded(entries))
    return redirect(entries.get("back", "/"))
