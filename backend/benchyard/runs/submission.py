"""Turns a request into a run and its queued jobs, or into an error and nothing at all."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.access.tables import Token
from benchyard.core.cases import Case, check_job_count, digest, expand_sweep
from benchyard.core.errors import BadInput
from benchyard.core.suites import expand_suite
from benchyard.nodes.service import all_nodes
from benchyard.runs import routing
from benchyard.runs.requests import JobRequest, RunRequest, Submission
from benchyard.runs.tables import Job, Run


def submit_job(session: Session, request: JobRequest, token: Token, key: str | None = None) -> Job:
    if request.on == routing.EVERY_NODE:
        raise BadInput.at("on", "a job runs on one node; submit a run to use them all")
    case = Case.parse(request.workload, request.params, request.backend)
    run = _create_run(session, request, request.workload, [case], token, key)
    return session.scalars(sa.select(Job).filter_by(run_id=run.id)).one()


def submit_run(session: Session, request: RunRequest, token: Token, key: str | None = None) -> Run:
    if request.workload and not request.suite:
        cases = expand_sweep(request.workload, request.params, request.backend)
        name = f"{request.workload} sweep" if len(cases) > 1 else request.workload
    elif request.suite and not request.workload:
        if request.params:
            raise BadInput.at("params", "a suite sets its own parameters; name a workload instead")
        cases, name = expand_suite(request.suite, request.backend), f"{request.suite} suite"
    else:
        raise BadInput.at("workload", "name either a workload or a suite")
    return _create_run(session, request, name, cases, token, key)


def _create_run(
    session: Session,
    request: Submission,
    name: str,
    cases: list[Case],
    token: Token,
    key: str | None,
) -> Run:
    request_digest = digest([type(request).__name__, request.model_dump()])
    if earlier := _earlier_run(session, token, key, request_digest):
        return earlier
    nodes = all_nodes(session)
    placed = [(case, node) for case in cases for node in routing.targets(case, request.on, nodes)]
    check_job_count(len(placed), "on")
    run = Run(
        name=request.name or name,
        tags=request.tags,
        token_id=token.id,
        idempotency_key=key,
        request_digest=request_digest,
    )
    session.add_all(_job(run, case, node_id) for case, node_id in placed)
    try:
        session.commit()
    except sa.exc.IntegrityError:
        session.rollback()
        if earlier := _earlier_run(session, token, key, request_digest):  # Its twin was quicker.
            return earlier
        raise
    return run


def _earlier_run(
    session: Session, token: Token, key: str | None, request_digest: str
) -> Run | None:
    if key is None:
        return None
    run = session.scalar(sa.select(Run).filter_by(token_id=token.id, idempotency_key=key))
    if run and run.request_digest != request_digest:
        raise BadInput.at("Idempotency-Key", "was already used for another request; send a new key")
    return run


def _job(run: Run, case: Case, node_id: str | None) -> Job:
    return Job(
        run=run,
        workload=case.workload.name,
        params=case.params.model_dump(mode="json"),
        backend=case.backend,
        target_node_id=node_id,
        threads_needed=case.threads_needed,
        memory_needed=case.memory_needed,
    )
