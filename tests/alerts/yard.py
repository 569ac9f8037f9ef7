"""Plays out histories on simulated nodes, and takes the server's background turns by hand."""

import random
from datetime import timedelta

import pytest

from benchyard.alerts.notifications.dispatch import send_due
from benchyard.alerts.tasks import Analyser, PairFollower
from benchyard.core.case_spec import CaseSpec
from benchyard.core.moments import now
from benchyard.db.rows import update_where
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.notifications import Delivery
from tests.support.api import SimulatedNode, measurement, submit

# For tests whose queries others already run on Postgres.
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
WATCH_PAUSE = timedelta(minutes=12)  # Between the reruns of a node alert.


class Yard:
    NIGHT = timedelta(minutes=10)

    def __init__(self, api, sessions):
        self.api, self.sessions = api, sessions
        self.clock = now() - timedelta(hours=12)
        self._random = random.Random(0)

    def _jittered(self, seconds):
        return seconds * self._random.gauss(1, 0.003)

    def _report(self, node, claimed, seconds, numpy, flags=(), facts=()):
        names = CaseSpec(**claimed["case"]).parse().work()
        by_process = [[self._jittered(seconds)]]
        reply = node.report(
            claimed,
            measurements=[measurement(name, by_process, flags=flags) for name in names],
            measured_at=self.clock.isoformat(),
            environment={"numpy": numpy, "governor": None if numpy == "2.4" else "performance"}
            | dict(facts),
        )
        assert reply.status_code == 204, reply.text

    def night(
        self, *nodes, seconds=1.0, numpy="2.4", kernels="triad", tags=None, flags=(), facts=()
    ):
        """One result on each node. Returns the last job's id."""
        self.clock += self.NIGHT
        for node in nodes:
            job_id = submit(self.api, on=node.id, params={"kernels": kernels}, tags=tags or {})
            self._report(node, node.claim(), seconds, numpy, flags, facts)
        return job_id

    def nights(self, count, *nodes, **how):
        for _ in range(count):
            self.night(*nodes, **how)
        self.analyse()

    def _claim_early(self, node):
        with self.sessions() as session:
            update_where(session, Job, not_before=None)
            session.commit()
        return node.claim()

    def rerun(self, node, seconds, numpy="2.4", flags=(), apart=timedelta(seconds=1)):
        """Takes reruns until none is left. Returns how many there were."""
        count = 0
        while claimed := self._claim_early(node):
            self.clock += apart
            self._report(node, claimed, seconds, numpy, flags)
            self.analyse()
            count += 1
        return count

    def regress(self, node, **how):
        """Leaves one confirmed alert. Returns the id of the first slow job."""
        self.nights(5, node, **how)
        job_id = self.night(node, seconds=1.25, numpy="2.5", **how)
        self.analyse()
        self.rerun(node, 1.25, "2.5")
        return job_id

    def post(self, values, names=("sort",), apart=timedelta(minutes=1), **batch):
        """A value is that of all the names, or a list with one for each."""
        names, results = list(names), []
        for value in values:
            self.clock += apart
            moment = self.clock.isoformat()
            each = value if isinstance(value, list) else [value] * len(names)
            results += [
                {"name": name, "measured_at": moment, "samples": [self._jittered(seconds)]}
                for name, seconds in zip(names, each, strict=True)
            ]
        reply = self.api.post("/results", json={"hardware": "CI", "results": results, **batch})
        assert reply.is_success, reply.text
        return reply.json()

    def analyse(self):
        with self.sessions() as session:
            PairFollower().tick(session)
            while Analyser(max_wait_seconds=0).tick(session):
                pass

    def send(self):
        """Whatever waits, as if its time had come."""
        with self.sessions() as session:
            update_where(session, Delivery, Delivery.state == "pending", due_at=now())
            session.commit()
            send_due(session)

    def alerts(self, **query):
        reply = self.api.get("/alerts", params=query)
        assert reply.is_success, reply.text
        return [self.api.get(f"/alerts/{each['id']}").json() for each in reply.json()["items"]]

    def states(self):
        return [alert["state"] for alert in self.alerts()]

    def check(self, run_id, **options):
        reply = self.api.get(f"/checks/{run_id}", params=options)
        assert reply.is_success, reply.text
        return reply.json()

    def triage(self, alert_id=1, **request):
        reply = self.api.patch(f"/alerts/{alert_id}", json=request)
        assert reply.is_success, reply.text
        return reply.json()


def fill_alert_tables(app, api, sessions):
    """No chore must run afterwards: the webhook has no receiver, and its delivery waits."""
    yard = Yard(api, sessions)
    assert api.post("/webhooks", json={"url": "http://127.0.0.1:0/"}).is_success
    yard.regress(SimulatedNode(app, hostname="slowed"))
    yard.triage(yard.alerts()[0]["id"], state="acknowledged", note="On it.")
