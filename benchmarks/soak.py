"""1,000 jobs under random faults, and the time to recover one: `python -m benchmarks.soak`.

Everything is real and on loopback: Postgres, Redis, the server, three workers and their children.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import httpx2
import psutil
import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.settings import Settings
from benchyard.db.engine import create_engine
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.results import StoredResult
from tests.support.cluster import Cluster
from tests.support.processes import ENDLESS, SMALL, Processes, is_gone
from tests.support.programs import postgres_process, wait_until

LEASE_SECONDS = 4  # Short, so that pauses and outages outlast it.
RECOVERY_TARGET_SECONDS = 45
WORKERS = ("a", "b", "c")
_RESULTS_OF_A_JOB = 6
_PATIENCE_SECONDS = 300


@contextmanager
def running_cluster(lease_seconds: float) -> Iterator[tuple[Any, Any]]:
    with tempfile.TemporaryDirectory() as name, postgres_process("soak", "soak") as postgres:
        folder = Path(name)
        processes = Processes(folder)
        try:
            url = postgres.url.render_as_string(hide_password=False)
            yield Cluster(processes, url, folder, lease_seconds), postgres
        finally:
            with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
                processes.__exit__()


class Faults:
    """Each method strikes once, and leaves the cluster whole again."""

    def __init__(self, cluster: Any, postgres: Any, seed: int) -> None:
        self._cluster, self._postgres, self._random = cluster, postgres, random.Random(seed)
        self._workers = {name: cluster.worker(name, own_lock=True) for name in WORKERS}
        self._node_ids = [w.wait_for(r"node (\w+) is ready")[1] for w in self._workers.values()]
        self.children: set[psutil.Process] = set()
        self.struck: Counter[str] = Counter()
        self._bag: list[Callable[[], None]] = []

    def strike(self) -> None:
        """Every kind comes up once before any comes up again."""
        self._bag = self._bag or [getattr(self, n) for n in dir(self) if n.startswith("fault_")]
        fault = self._bag.pop(self._random.randrange(len(self._bag)))
        self.note_children()
        fault()
        self.struck[fault.__name__.removeprefix("fault_").replace("_", " ")] += 1

    def note_children(self) -> None:
        for worker in self._workers.values():
            assert worker.process.poll() is None, f"a worker ended by itself:\n{worker.output}"
            self.children.update(psutil.Process(worker.process.pid).children())

    def _outage(self) -> None:
        time.sleep(self._random.uniform(0, 1.5 * LEASE_SECONDS))

    def _replace_worker(self, number: signal.Signals) -> None:
        name = self._random.choice(WORKERS)
        self._workers[name].process.send_signal(number)
        self._workers[name].process.wait(60)
        self._outage()
        self._workers[name] = self._cluster.worker(name, own_lock=True)
        self._workers[name].wait_for("is ready")

    def _pause(self, started: Any) -> None:
        started.process.send_signal(signal.SIGSTOP)
        self._outage()
        started.process.send_signal(signal.SIGCONT)

    def fault_child_killed(self) -> None:
        def kill_one() -> bool:
            self.note_children()
            for child in self.children:
                with suppress(psutil.NoSuchProcess):
                    if not is_gone(child):
                        child.kill()
                        return True
            return False

        wait_until(kill_one, "a child")

    def fault_worker_killed(self) -> None:
        self._replace_worker(signal.SIGKILL)

    def fault_worker_terminated(self) -> None:
        self._replace_worker(signal.SIGTERM)

    def fault_worker_paused(self) -> None:
        self._pause(self._workers[self._random.choice(WORKERS)])

    def fault_server_killed(self) -> None:
        self._cluster.serving.kill()
        self._outage()
        self._cluster.start_server()

    def fault_server_paused(self) -> None:
        self._pause(self._cluster.serving)

    def fault_redis_restarted(self) -> None:
        self._cluster.redis.kill()
        self._outage()
        self._cluster.start_redis()

    def fault_redis_frozen(self) -> None:
        self._pause(self._cluster.redis)

    def fault_redis_flushed(self) -> None:
        self._cluster.flush_redis()

    def fault_messages_doubled(self) -> None:
        self._cluster.send_duplicate_wakeups(self._random.choice(self._node_ids))

    def fault_postgres_crashed(self) -> None:
        self._postgres.crash()
        self._outage()
        self._postgres.start()


def _submit(api: httpx2.Client, key: int, count: int) -> None:
    """As a careful client does: again, under the same key, until it is accepted."""
    params = SMALL | {"elements": list(range(1000, 1000 + count))}
    request = {"workload": "stream", "backend": "numpy", "params": params}

    def is_accepted() -> bool:
        with suppress(httpx2.HTTPError):
            return api.post("/runs", json=request, headers={"Idempotency-Key": str(key)}).is_success
        return False

    wait_until(is_accepted, "a submission")


def soak(jobs: int, faults: int, seed: int) -> bool:
    with running_cluster(LEASE_SECONDS) as (cluster, postgres):
        trouble, api = Faults(cluster, postgres, seed), cluster.server.api

        def unfinished() -> int:
            trouble.note_children()
            runs = api.get("/runs", params={"limit": 1000}).json()["items"]
            return sum(run["counts"]["queued"] + run["counts"]["running"] for run in runs)

        for index in range(faults):
            batch = jobs * (index + 1) // faults - jobs * index // faults
            _submit(api, index, batch)
            # Each fault meets work in hand, and some meet nodes that are falling idle.
            wait_until(lambda: unfinished() < batch, "progress", _PATIENCE_SECONDS)  # noqa: B023
            trouble.strike()
        wait_until(lambda: not unfinished(), "the last job", _PATIENCE_SECONDS)
        time.sleep(2 * LEASE_SECONDS)  # For any late report.
        left = [child for child in trouble.children if not is_gone(child)]
        engine = create_engine(postgres.url.render_as_string(hide_password=False))
        results = sa.select(sa.func.count()).where(StoredResult.job_id == Job.id).scalar_subquery()
        with Session(engine) as session:
            query = sa.select(Job.state, Job.error, Job.attempts, results, Run.origin)
            everything = session.execute(query.join_from(Job, Run)).all()
    rows = [row for row in everything if row.origin == "user"]  # The rest confirm alerts.

    print(f"{trouble.struck.total()} faults:", dict(trouble.struck))
    for ending, count in Counter(error or state for state, error, *_ in rows).most_common():
        print(f"{count:5} {ending}")
    wrong = [row for row in everything if row[3] != _RESULTS_OF_A_JOB * (row.state == "succeeded")]
    failed = sum(row.state != "succeeded" for row in rows)
    print(f"{len(rows)} jobs of {jobs}; {sum(row.attempts > 1 for row in rows)} were tried again")
    print(f"{len(wrong)} with results missing or doubled; {len(left)} children left running")
    return len(rows) == jobs and not wrong and not left and failed <= trouble.struck["child killed"]


def recovery_seconds() -> float:
    """From `kill -9` of a worker until its job runs on another, at the default lease."""
    with running_cluster(Settings.model_fields["lease_seconds"].default) as (cluster, _):
        doomed = cluster.worker("a", own_lock=True)
        cluster.server.submit(ENDLESS, backend="numpy")
        doomed.measuring_child()
        heir = cluster.worker("b", own_lock=True)
        heir.wait_for("is ready")
        doomed.kill()
        start = time.monotonic()
        heir.measuring_child()
        return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--faults", type=int, default=55)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that what it started is ended too.
    is_whole = soak(options.jobs, options.faults, options.seed)
    seconds = recovery_seconds()
    print(
        f"A killed worker's job ran again after {seconds:.1f} s (target {RECOVERY_TARGET_SECONDS})"
    )
    sys.exit(0 if is_whole and seconds <= RECOVERY_TARGET_SECONDS else 1)


if __name__ == "__main__":
    main()
