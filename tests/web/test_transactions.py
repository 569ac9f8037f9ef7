import pytest
import sqlalchemy as sa
from fastapi import FastAPI, Response
from fastapi.testclient import TestClient

from benchyard.accounts import tokens
from benchyard.core.errors import Conflict
from benchyard.db.periodic_tasks import PeriodicTask, TaskRunner
from benchyard.db.tables.jobs import Job
from benchyard.db.transactions import after_commit, transaction
from benchyard.jobs.wakeups import WAKE_NODES
from benchyard.web.context import Database
from benchyard.web.transactions import CommitOnSuccess
from tests.support.api import submit
from tests.support.programs import wait_until


def token_names(api):
    return [token["name"] for token in api.get("/tokens").json()["items"]]


@pytest.mark.parametrize(("status", "is_stored"), [(303, True), (422, False)])
def test_a_routes_writes_are_stored_only_if_it_succeeds(app, api, status, is_stored):
    small = FastAPI()
    small.state.sessions, hooks = app.state.sessions, []
    small.add_middleware(CommitOnSuccess)

    @small.post("/")
    def write(session: Database):
        tokens.issue(session, "written", "viewer")
        after_commit(session, lambda: hooks.append("called"))
        return Response(status_code=status)

    assert TestClient(small, follow_redirects=False).post("/").status_code == status
    assert ("written" in token_names(api)) == is_stored
    assert hooks == ["called"] * is_stored


def test_a_commit_that_fails_is_answered_as_a_failure(api, engine):
    def fail(connection):
        connection.connection.rollback()  # As the database does when a commit fails.
        raise sa.exc.OperationalError("COMMIT", None, OSError("connection lost"))

    sa.event.listen(engine, "commit", fail)
    assert api.post("/tokens", json={"name": "lost", "role": "viewer"}).status_code == 503
    sa.event.remove(engine, "commit", fail)
    assert "lost" not in token_names(api)


def test_a_hook_of_a_rolled_back_transaction_does_not_run_after_the_next_commit(sessions):
    hooks = []

    def write(session, name):
        with transaction(session):
            tokens.issue(session, name, "viewer")
            after_commit(session, lambda: hooks.append(name))
            if name == "refused":
                raise Conflict(name)

    with sessions() as session:
        with pytest.raises(Conflict):
            write(session, "refused")
        write(session, "stored")
    assert hooks == ["stored"]


def test_a_submission_wakes_nodes_without_waiting_for_the_interval(app, api):
    seen = []
    count_jobs = sa.select(sa.func.count(Job.id))
    task = PeriodicTask(WAKE_NODES, lambda session: seen.append(session.scalar(count_jobs)))
    with TaskRunner(app.state.sessions, [task], interval_seconds=3600).running():
        wait_until(lambda: seen, "the first run")
        submit(api)
        wait_until(lambda: len(seen) > 1, "the triggered run")
    assert seen[:2] == [0, 1]
