"""A server and workers, on real Postgres and Redis."""

import shutil
import signal

import pytest

from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN
from tests.support.processes import BENCHYARD, ENDLESS, SMALL, Server, cli, is_gone
from tests.support.programs import free_port, wait_until


class Fleet:
    def __init__(self, processes, postgres_url, folder):
        self.processes, self.folder = processes, folder
        self.redis, self.redis_port = processes.redis()
        self.broker = {"BENCHYARD_BROKER_URL": f"redis://127.0.0.1:{self.redis_port}/0"}
        self.database = {"BENCHYARD_DATABASE_URL": postgres_url}
        self.port = free_port()
        self.server = Server(f"http://127.0.0.1:{self.port}", ADMIN_TOKEN)
        assert cli("migrate", **self.database).returncode == 0
        self.start_server()

    def start_server(self):
        settings = self.database | self.broker | {"BENCHYARD_LEASE_SECONDS": "4"}
        settings |= {"BENCHYARD_ADMIN_TOKEN": ADMIN_TOKEN, "BENCHYARD_JOIN_TOKEN": JOIN_TOKEN}
        self.serving = self.processes.start(BENCHYARD, "serve", "--port", self.port, **settings)
        self.serving.wait_for("is serving")

    def worker(self, name, token=JOIN_TOKEN):
        settings = {"BENCHYARD_URL": self.server.url, "BENCHYARD_TOKEN": token}
        settings |= {"BENCHYARD_DATA": str(self.folder / name), **self.broker}
        return self.processes.start(BENCHYARD, "worker", **settings)


@pytest.fixture
def fleet(processes, postgres_url, tmp_path):
    return Fleet(processes, postgres_url, tmp_path)


def test_two_workers_on_one_machine_never_measure_at_once(fleet):
    for worker in [fleet.worker("a"), fleet.worker("b")]:
        worker.wait_for("is ready")
    request = {"workload": "stream", "params": SMALL | {"elements": [10, 20]}, "on": "all"}
    run = fleet.server.api.post("/runs", json=request).json()
    jobs = [fleet.server.succeeded(job["id"]) for job in run["jobs"]]
    assert len({job["node_id"] for job in jobs}) == 2
    spans = sorted((job["started_at"], job["finished_at"]) for job in jobs)
    assert all(spans[i][1] <= spans[i + 1][0] for i in range(3))


def test_a_killed_workers_job_moves_to_another_node(fleet):
    doomed = fleet.worker("a")
    job_id = fleet.server.submit(ENDLESS)
    child = doomed.measuring_child()
    first_node = fleet.server.job(job_id)["node_id"]
    doomed.process.kill()
    wait_until(lambda: is_gone(child), "the child to die", seconds=10)
    heir = fleet.worker("b")
    heir.measuring_child()
    assert fleet.server.job(job_id)["node_id"] != first_node

    heir.process.terminate()
    assert heir.process.wait() == 0
    assert fleet.server.job(job_id)["state"] == "queued"
    assert {node["state"] for node in fleet.server.api.get("/nodes").json()["items"]} == {"offline"}


def test_a_result_outlives_both_the_server_and_the_worker(fleet):
    worker = fleet.worker("a")
    job_id = fleet.server.submit(SMALL | {"repeats": 100})
    worker.measuring_child()
    fleet.serving.process.kill()
    worker.wait_for("its report waits")
    worker.process.kill()
    worker.process.wait()
    [spooled] = fleet.folder.glob("a/nodes/*/spool-*/*.json")

    # Meanwhile the machine is used on its own, which must cost it neither report nor token.
    data = str(fleet.folder / "a")
    up = fleet.processes.start(BENCHYARD, "up", "--port", 0, BENCHYARD_DATA=data)
    up.wait_for("is ready")
    up.process.terminate()
    up.process.wait()

    fleet.start_server()
    fleet.worker("a", token="")  # It has a token of its own by now.
    done = fleet.server.succeeded(job_id)
    assert (done["attempts"], len(done["results"])) == (1, 6)
    wait_until(lambda: not spooled.exists(), "an empty spool")


def test_jobs_are_accepted_while_redis_is_away_and_run_when_it_is_back(fleet):
    fleet.worker("a").wait_for("is ready")
    fleet.redis.process.send_signal(signal.SIGSTOP)
    while_frozen = fleet.server.submit()
    fleet.serving.wait_for("cannot wake nodes")
    fleet.redis.process.kill()
    fleet.redis.process.wait()
    while_down = fleet.server.submit()
    fleet.processes.redis(fleet.redis_port)
    for job_id in (while_frozen, while_down):
        assert fleet.server.succeeded(job_id)["attempts"] == 1


def test_a_copied_node_folder_and_a_wrong_token_are_refused(fleet):
    fleet.worker("a").wait_for("is ready")
    shutil.copytree(fleet.folder / "a", fleet.folder / "copy")
    for worker, reason in [
        (fleet.worker("copy"), "is held by a live worker"),
        (fleet.worker("b", token="wrong"), "The token is unknown"),
    ]:
        assert worker.process.wait() == 2
        assert reason in worker.output
    fleet.server.succeeded(fleet.server.submit())
