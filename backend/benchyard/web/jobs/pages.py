from fastapi import APIRouter, Request, Response

from benchyard.acceptance.runs import has_terms
from benchyard.compare.numa import describe_slow, slow_numa_nodes
from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, NotFound
from benchyard.core.flame_graph import flame_graph
from benchyard.core.spreadsheet import results_csv, to_csv
from benchyard.db.paging import Window
from benchyard.db.tables.jobs import UNFINISHED, State
from benchyard.exports.job_samples import sample_rows
from benchyard.jobs import curation, lifecycle, queries, submission
from benchyard.results.import_queries import import_ids_of_run
from benchyard.web.auth import MAY_READ, MAY_SUBMIT, Submitter
from benchyard.web.context import API_PREFIX, Database, Id, Paging
from benchyard.web.forms import BlankForm, Entries, Posted, PostedForm, redirect, validated
from benchyard.web.jobs.api import WhichRuns
from benchyard.web.jobs.charts import loss_chart, run_charts, sample_charts
from benchyard.web.jobs.findings import job_finding, run_finding, runs_finding
from benchyard.web.jobs.form import read_tags
from benchyard.web.jobs.labels import job_settings
from benchyard.web.jobs.repo_answers import answer_of_job, answer_of_run
from benchyard.web.node_styles import node_styles
from benchyard.web.templates import Units, csv_download, render

router = APIRouter()
_JOBS_ON_A_PAGE, _RESULTS_OF_NODES = 50, 1000


@router.get("/runs", dependencies=[MAY_READ])
def runs_page(
    session: Database, form: BlankForm, window: Paging, which: WhichRuns, seen: str = ""
) -> Response:
    runs = queries.list_runs(session, window, which)
    version = digest([run.model_dump(mode="json") for run in runs.items])[:12]
    if seen == version:
        return Response(status_code=204)
    return form.render(
        "runs.html",
        {"branch": which.branch or ""},
        runs=runs,
        which=which,
        finding=runs_finding(runs.items) if runs.items else None,
        version=version,
    )


@router.get("/runs/{run_id}", dependencies=[MAY_READ])
def run_page(
    run_id: Id,
    session: Database,
    form: BlankForm,
    window: Paging,
    state: State | None = None,
    units: Units = "MB",
    seen: str = "",
) -> Response:
    """Until the run has finished, the page polls with the `version` that it has `seen`."""
    run = queries.run_summary(session, run_id)
    answer = answer_of_run(session, run)
    answering = answer and answer.version
    is_final = run.is_finished and not answering
    version = None if is_final else digest([run.model_dump(mode="json"), answering])[:12]
    if seen == version:
        return Response(status_code=204)
    window = Window(window.cursor)  # The page ignores `limit`.
    if answer:  # Its one job is always shown.
        window, state = Window(), None
    jobs = queries.jobs_of_run(session, run_id, Window(window.cursor, _JOBS_ON_A_PAGE), state)
    styles, results = node_styles(session), None
    if not run.has_jobs:
        results = queries.imported_results(session, run_id, window)
    elif run.repo and not answer:  # The cursor is that of its jobs.
        results = queries.imported_results(session, run_id, Window(limit=_RESULTS_OF_NODES))
    slow = slow_numa_nodes(session, run, jobs.items)
    return form.render(
        "run.html",
        {"name": run.name, "tags": "\n".join(f"{key}={value}" for key, value in run.tags.items())},
        run=run,
        jobs=jobs,
        finding=run_finding(run, jobs.items, units) if run.has_jobs else None,
        settings=job_settings(jobs.items),
        answer=answer,
        results=results,
        import_ids=[] if run.has_jobs else import_ids_of_run(session, run_id),
        state=state,
        version=version,
        has_terms=has_terms(session, run.id),
        charts=[] if run.repo else run_charts(jobs.items, slow, units, styles),
        numa_findings=describe_slow(slow),
        node_styles=styles,
        units=units,
    )


@router.get("/runs/{run_id}/results.csv", dependencies=[MAY_READ])
def run_csv(run_id: Id, session: Database) -> Response:
    run = queries.run_summary(session, run_id)
    if not run.has_results_by_job:
        return redirect(f"{API_PREFIX}/exports?run_id={run_id}")
    jobs = (job.model_dump(mode="json") for job in queries.each_job_of_run(session, run_id))
    return csv_download(f"run-{run_id}", results_csv(jobs))


@router.post("/runs/{run_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_run(run_id: Id, session: Database) -> Response:
    lifecycle.cancel_run(session, run_id)
    return redirect(f"/runs/{run_id}")


@router.post("/runs/{run_id}/rerun")
def rerun(run_id: Id, token: Submitter, session: Database, entries: Posted) -> Response:
    run = submission.rerun(session, run_id, token, only_failed="only_failed" in entries)
    return redirect(f"/runs/{run.id}")


@router.post("/runs/{run_id}/labels")
def relabel_run(run_id: Id, token: Submitter, session: Database, form: PostedForm) -> Response:
    run = queries.run_summary(session, run_id)

    def relabel(entries: Entries) -> None:
        tags = dict.fromkeys(run.tags) | read_tags(entries.get("tags", ""), "\n")
        change = validated(curation.RunChange, name=entries.get("name"), tags=tags)
        curation.change_run(session, run_id, change, token)

    try:
        form.attempt(session, relabel, {"name": run.name, "tags": ""})
    except BadInput as error:
        return run_page(run_id, session, form.refused(error, "name", "tags"), Window())
    return redirect(f"/runs/{run_id}")


def _is_excluded(entries: Entries) -> bool:
    return validated(curation.Exclusion, is_excluded=entries.get("is_excluded")).is_excluded


@router.post("/runs/{run_id}/exclusion")
def exclude_run(run_id: Id, token: Submitter, session: Database, entries: Posted) -> Response:
    change = curation.RunChange(is_excluded=_is_excluded(entries))
    curation.change_run(session, run_id, change, token)
    return redirect(f"/runs/{run_id}")


@router.get("/jobs/{job_id}", dependencies=[MAY_READ])
def job_page(
    request: Request, job_id: Id, session: Database, units: Units = "MB", seen: str = ""
) -> Response:
    job = queries.job_detail(session, job_id)
    progress = [job.state, job.waiting, job.processes_done, job.pair and job.pair.sentence]
    answer = answer_of_job(session, job_id) if job.repo else None
    answering = answer and answer.version
    version = digest([progress, answering]) if job.state in UNFINISHED or answering else None
    if seen == version:
        return Response(status_code=204)
    styles = node_styles(session)
    return render(
        request,
        "job.html",
        job=job,
        finding=job_finding(job, units),
        answer=answer,
        run=queries.run_summary(session, job.run_id),
        distributions=sample_charts(job, styles),
        losses=loss_chart(job, styles),
        node_styles=styles,
        version=version,
        units=units,
    )


@router.get("/jobs/{job_id}/samples.csv", dependencies=[MAY_READ])
def samples_csv(job_id: Id, session: Database) -> Response:
    return csv_download(f"job-{job_id}-samples", to_csv(sample_rows(session, job_id)))


@router.get("/jobs/{job_id}/losses.csv", dependencies=[MAY_READ])
def losses_csv(job_id: Id, session: Database) -> Response:
    rows = (
        {"epoch": epoch, "loss": loss, "valid": result.valid, "is_excluded": result.is_excluded}
        for result in queries.job_detail(session, job_id).results
        for epoch, loss in enumerate(result.curve or [], 1)
    )
    return csv_download(f"job-{job_id}-losses", to_csv(rows))


@router.get("/jobs/{job_id}/flame-graphs/{number}.svg", dependencies=[MAY_READ])
def flame_graph_file(job_id: Id, number: Id, session: Database) -> Response:
    """`number` counts the job's profiles from 1."""
    is_repo = queries.job_detail(session, job_id).repo
    profiles = answer_of_job(session, job_id).profiles if is_repo else []
    if number > len(profiles):
        raise NotFound(f"Job {job_id} has no flame graph {number}.")
    headers = {"Content-Disposition": f'attachment; filename="job-{job_id}-{number}.svg"'}
    return Response(flame_graph(profiles[number - 1]), headers=headers, media_type="image/svg+xml")


@router.post("/jobs/{job_id}/cancel", dependencies=[MAY_SUBMIT])
def cancel_job(job_id: Id, session: Database) -> Response:
    lifecycle.cancel_job(session, job_id)
    return redirect(f"/jobs/{job_id}")


@router.post("/jobs/{job_id}/rerun")
def rerun_job(job_id: Id, token: Submitter, session: Database) -> Response:
    run = submission.rerun_job(session, job_id, token)
    return redirect(f"/runs/{run.id}")


@router.post("/jobs/{job_id}/exclusion")
def exclude_job(job_id: Id, token: Submitter, session: Database, entries: Posted) -> Response:
    curation.exclude_job(session, job_id, _is_excluded(entries), token)
    return redirect(f"/jobs/{job_id}")


@router.post("/results/{result_id}/exclusion")
def exclude_result(result_id: Id, token: Submitter, session: Database, entries: Posted) -> Response:
    curation.exclude_result(session, result_id, _is_excluded(entries), token)
    return redirect(entries.get("back", "/"))
