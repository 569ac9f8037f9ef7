"""A report that the server cannot store must not block its node."""

import threading

import pytest
from fastapi.testclient import TestClient

from benchyard.core.protocol import Report
from benchyard.results.writing import ingest
from benchyard_worker.agent import jobs
from benchyard_worker.agent.api_client import ApiClient
from benchyard_worker.agent.spool import Spool
from tests.support.api import job, outcome, submit

pytestmark = pytest.mark.filterwarnings("ignore:You should not use the 'timeout' argument")


@pytest.fixture
def deliver(app, api, node, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", 0)
    client = ApiClient("http://testserver", node.token)
    options = {"base_url": node.http.base_url, "headers": node.http.headers}
    client._http = TestClient(app, raise_server_exceptions=False, **options)

    def deliver(measured):
        job_id, spool = submit(api), Spool(tmp_path / "spool")
        spool.add(job_id, Report(attempt_token=node.claim()["attempt_token"], outcome=measured))
        jobs.JobRunner(client, spool, tmp_path / "lock", threading.Event()).drain()
        return job(api, job_id), [path.name for path in (tmp_path / "spool").iterdir()]

    return deliver


def break_storing(monkeypatch, breaks):
    store = ingest.store_outcome

    def store_or_break(session, job, outcome):
        if breaks(outcome):
            raise RuntimeError("planted")
        store(session, job, outcome)

    monkeypatch.setattr(ingest, "store_outcome", store_or_break)


def test_a_refused_report_fails_its_job_with_the_cause(deliver):
    ended, kept = deliver(outcome(["other"]))
    assert (ended["state"], ended["attempts"], kept) == ("failed", 1, ["1.refused"])
    assert "must be copy, mul" in ended["error"]


def test_a_report_that_breaks_the_server_fails_its_job(deliver, monkeypatch):
    break_storing(monkeypatch, lambda sent: sent.measurements)
    ended, kept = deliver(outcome())
    assert (ended["state"], kept) == ("failed", ["1.refused"])
    assert "server's log" in ended["error"]


def test_a_report_outlasts_a_server_that_fails_on_everything(deliver, monkeypatch):
    # It recovers just before a full report; the failure is tried after each from the fifth on.
    breakages = iter([True] * (jobs.MAX_SERVER_ERRORS + 7))
    break_storing(monkeypatch, lambda _: next(breakages, False))
    ended, kept = deliver(outcome())
    assert (ended["state"], kept) == ("succeeded", [])
