"""Helpers for calling the API, and a simulated node that reports made-up measurements."""

import secrets
from datetime import timedelta

from fastapi.testclient import TestClient

from benchyard.core.case_spec import CaseSpec
from benchyard.core.catalogue.stream import KERNELS
from benchyard.core.moments import now
from benchyard.core.protocol import HOLDER_HEADER, PROTOCOL
from benchyard.db.rows import update_where
from benchyard.db.tables.jobs import Job
from benchyard.jobs.lifecycle import expire_leases

ADMIN_TOKEN = "admin-token-for-tests"
JOIN_TOKEN = "join-token-for-tests"
GIB = 2**30
HARDWARE = {"architecture": "x86_64", "cpu_model": "Test CPU", "sockets": 1, "cores": 4}
CAPACITY = {"threads": 4, "memory_bytes": 16 * GIB, "last_level_cache_bytes": 32 * 2**20}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def submit(api, **request):
    reply = api.post("/jobs", json={"workload": "stream", **request})
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def job(api, job_id):
    return api.get(f"/jobs/{job_id}").json()


def expire_all_leases(sessions):
    with sessions() as session:
        update_where(session, Job, lease_expires_at=now() - timedelta(seconds=1))
        expire_leases(session)
        session.commit()


def measurement(name, by_process=([0.4, 0.2, 0.3],), **rest):
    sampling = {"first_pass": 9.0, "calls_per_sample": 1, "clock": "test", "stop_reason": "repeats"}
    return {
        "name": name,
        "samples": [{"seconds": list(seconds), **sampling} for seconds in by_process],
        "check": {"error": 0.0, "tolerance": 1e-9},
        **rest,
    }


def outcome(names=KERNELS, by_process=([0.4, 0.2, 0.3],), **rest):
    return {
        "measured_at": now().isoformat(),
        "measurements": [measurement(name, by_process) for name in names],
        "environment": {"numpy": "2.4"},
        **rest,
    }


class SimulatedNode:
    def __init__(self, app, key=None, holder="first", **profile):
        self.key = key or secrets.token_hex(32)
        self.profile = {
            "protocol": PROTOCOL,
            "hostname": "alpha",
            "version": "0",
            "hardware": HARDWARE,
            "capacity": CAPACITY,
            "backends": {"stream": ["numba", "numpy"]},
        } | profile
        headers = {HOLDER_HEADER: holder, **bearer(JOIN_TOKEN)}
        self.http = TestClient(app, base_url="http://testserver/api/v1", headers=headers)
        self.joining = self.http.post(
            "/worker/join", json={"key": self.key, "profile": self.profile}
        )
        if self.joining.is_success:
            self.id, self.token = self.joining.json()["node_id"], self.joining.json()["token"]
            self.http.headers.update(bearer(self.token))
            assert self.register().is_success

    def register(self, **changes):
        self.profile |= changes
        return self.http.put("/worker", json=self.profile)

    def claim(self):
        reply = self.http.post("/worker/claim")
        assert reply.is_success, reply.text
        return reply.json() if reply.status_code == 200 else None

    def _post_about_job(self, claimed, action, **body):
        path = f"/worker/jobs/{claimed['job_id']}/{action}"
        return self.http.post(path, json={"attempt_token": claimed["attempt_token"], **body})

    def renew(self, claimed, **body):
        return self._post_about_job(claimed, "renew", **body).json()["proceed"]

    def release(self, claimed):
        return self._post_about_job(claimed, "release")

    def report(self, claimed, **changes):
        made_up = outcome(CaseSpec(**claimed["case"]).parse().work(), **changes)
        return self._post_about_job(claimed, "report", outcome=made_up)

    def run(self, api, outcome=None, **request):
        """Submit a job to this node, claim it and report it. Returns the finished job."""
        job_id = submit(api, on=self.id, **request)
        assert self.report(self.claim(), **(outcome or {})).status_code == 204
        return job(api, job_id)
