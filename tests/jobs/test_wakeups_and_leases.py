from datetime import timedelta

import pytest
import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.moments import now
from benchyard.core.settings import Settings
from benchyard.db.engine import create_engine
from benchyard.db.rows import update_where
from benchyard.db.tables.jobs import Job
from benchyard.jobs.leases import Leases
from benchyard.jobs.wakeups import nodes_to_wake
from tests.support.api import CAPACITY, SimulatedNode, job, submit


def test_only_idle_nodes_that_could_run_a_waiting_job_are_woken(app, api, node, sessions):
    busy, offline = SimulatedNode(app), SimulatedNode(app)
    SimulatedNode(app, capacity=CAPACITY | {"threads": 1})
    submit(api)
    busy.claim()
    offline.http.delete("/worker")
    with sessions() as session:
        assert nodes_to_wake(session) == []
    submit(api, params={"threads": 2})
    with sessions() as session:
        assert nodes_to_wake(session) == [node.id]


@pytest.mark.parametrize(("outage", "expires_at"), [(None, 30), ("database", 60), ("frozen", 70)])
def test_leases_expire_only_after_a_whole_lease_of_service(api, node, sessions, outage, expires_at):
    job_id = submit(api)
    node.claim()
    with sessions() as session:
        update_where(session, Job, lease_expires_at=now() - timedelta(seconds=1))
        session.commit()
    moment = 0
    leases = Leases(Settings(lease_seconds=30), clock=lambda: moment)
    for moment in range(0, 100, 10):
        if (outage, moment) == ("database", 20):
            with pytest.raises(sa.exc.OperationalError):
                leases.expire(Session(create_engine("sqlite:////nowhere/at/all")))
        elif not (outage == "frozen" and moment in (20, 30)):
            with sessions() as session:
                leases.expire(session)
        assert job(api, job_id)["state"] == ("queued" if moment >= expires_at else "running")


def test_a_renewal_whose_commit_fails_is_granted_and_stored_later(app, api, node, engine, sessions):
    job_id = submit(api)
    claimed, failures = node.claim(), [OSError("disk full")]

    def fail_once(connection):
        if failures:
            connection.connection.rollback()  # As the database does when a commit fails.
            raise sa.exc.OperationalError("COMMIT", None, failures.pop())

    sa.event.listen(engine, "commit", fail_once)
    assert node.renew(claimed, processes_done=1)
    sa.event.remove(engine, "commit", fail_once)
    assert job(api, job_id)["processes_done"] == 0
    with sessions() as session:
        app.state.leases.expire(session)
    assert job(api, job_id)["processes_done"] == 1
