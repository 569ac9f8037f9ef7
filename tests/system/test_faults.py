"""Under each fault, a job ends once, with at most one set of results, and leaves no child."""

import signal
import time
from contextlib import suppress

import httpx2
import psutil
import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.cluster import LEASE_SECONDS, REDIS_PASSWORD, Cluster
from tests.support.processes import BENCHYARD, ENDLESS, SMALL, is_gone
from tests.support.programs import postgres_process, wait_until

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="these read and limit other processes")


def assert_done_once(server, job_id, attempts=1):
    job = server.succeeded(job_id)
    assert (job["attempts"], len(job["results"])) == (attempts, 6)
    for result in job["results"]:
        history = server.api.get(f"/series/{result['series_id']}/history").json()["items"]
        assert [point["job_id"] for point in history].count(job_id) == 1


@pytest.fixture(params=["fleet", "embedded"])
def installation(request, processes):
    """The process that starts the measuring processes, and the server."""
    if request.param == "embedded":
        return processes.up()[:2]
    fleet = request.getfixturevalue("fleet")
    return fleet.worker("a"), fleet.server


def test_a_child_that_is_killed_crashes_hangs_or_runs_out_of_memory_fails_its_job(installation):
    parent, server = installation

    def starve(child):
        child.rlimit(psutil.RLIMIT_AS, (2**30,) * 2)
        child.resume()

    def crash(child):
        child.send_signal(signal.SIGSEGV)
        child.resume()

    for fault, params, limit, error in [
        (psutil.Process.kill, SMALL, None, "died of signal 9"),
        (crash, SMALL, None, "died of signal 11"),
        (lambda _: None, ENDLESS, 3, "time limit of 3 s"),
        (starve, SMALL | {"elements": 2**26}, None, "Unable to allocate"),
    ]:
        # The memory limit must be in place before the arrays are allocated.
        when = "starting" if fault is starve else "measuring"
        job_id, child = parent.paused_job(server, params, when, time_limit_seconds=limit)
        fault(child)
        job = server.job_in_state(job_id, "failed", "succeeded")
        assert (job["state"], job["attempts"], job["results"]) == ("failed", 1, [])
        assert error in job["error"]
        assert is_gone(child)
    assert "MemoryError" in job["log"]
    assert_done_once(server, server.submit_quick_job())


def test_a_killed_workers_job_moves_to_another_node(fleet):
    killed = fleet.worker("a")
    job_id = fleet.server.submit(ENDLESS)
    child = killed.measuring_child()
    first_node = fleet.server.job(job_id)["node_id"]
    killed.process.kill()
    wait_until(lambda: is_gone(child), "the child to die", seconds=10)
    successor = fleet.worker("b")
    successor.measuring_child()
    assert fleet.server.job(job_id)["node_id"] != first_node

    successor.process.terminate()
    assert successor.process.wait() == 0
    assert fleet.server.job(job_id)["state"] == "queued"
    assert {node["state"] for node in fleet.server.api.get("/nodes").json()["items"]} == {"offline"}


def test_a_result_outlives_both_the_server_and_the_worker(fleet):
    worker = fleet.worker("a")
    job_id, child = worker.paused_job(fleet.server)
    fleet.serving.kill()
    child.resume()
    worker.wait_for("its report waits")
    worker.kill()
    [spooled] = fleet.folder.glob("a/nodes/*/spool-*/*.json")

    # Running `up` on the same data folder must keep the worker's report and its token.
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


def test_jobs_are_accepted_and_run_while_redis_is_frozen_or_down(fleet):
    worker = fleet.worker("a")
    worker.wait_for("is ready")
    fleet.redis.process.send_signal(signal.SIGSTOP)
    assert_done_once(fleet.server, fleet.server.submit_quick_job())
    fleet.serving.wait_for("cannot wake nodes")
    fleet.redis.kill()
    job_id, child = worker.paused_job(fleet.server)
    worker.process.terminate()
    assert (worker.process.wait(), is_gone(child)) == (0, True)
    assert fleet.server.job(job_id)["state"] == "queued"
    assert REDIS_PASSWORD not in fleet.serving.output + worker.output


def test_a_worker_whose_redis_went_away_in_mid_job_is_woken_through_it_again(
    fleet_without_heartbeats,
):
    fleet = fleet_without_heartbeats
    worker = fleet.worker("a")
    first, child = worker.paused_job(fleet.server)
    fleet.redis.kill()
    child.resume()
    assert_done_once(fleet.server, first)
    worker.wait_for("Connection refused")
    second = fleet.server.submit_quick_job()
    wait_until(lambda: fleet.readiness() == (200, "degraded"), "the server to miss Redis")
    fleet.start_redis()
    assert_done_once(fleet.server, second)
    assert fleet.readiness() == (200, "ok")


def test_flushed_and_doubled_messages_change_nothing(fleet):
    worker = fleet.worker("a")
    node = worker.wait_for(r"node (\w+) is ready")[1]
    first, child = worker.paused_job(fleet.server)
    second = fleet.server.submit_quick_job()
    fleet.flush_redis()
    fleet.send_duplicate_wakeups(node)
    child.resume()
    assert_done_once(fleet.server, first)
    assert_done_once(fleet.server, second)

    worker.process.send_signal(signal.SIGSTOP)
    third = fleet.server.submit_quick_job()
    fleet.flush_redis()
    worker.process.send_signal(signal.SIGCONT)
    assert_done_once(fleet.server, third)


def test_a_server_that_is_away_for_longer_than_a_lease_takes_no_job_from_a_live_worker(fleet):
    workers = [fleet.worker("a")]
    job_id, child = workers[0].paused_job(fleet.server)
    workers.append(fleet.worker("b", own_lock=True))
    workers[1].wait_for("is ready")
    fleet.serving.kill()
    time.sleep(LEASE_SECONDS + 1)
    fleet.start_server()
    # Worker b runs this job, so it was free to take the first one. This one lasts over a second.
    assert_done_once(fleet.server, fleet.server.submit(SMALL | {"repeats": 200}, backend="numpy"))
    child.resume()
    assert_done_once(fleet.server, job_id)


def test_a_paused_worker_that_reports_after_its_job_was_claimed_again_is_ignored(fleet):
    paused = fleet.worker("a")
    job_id, child = paused.paused_job(fleet.server)
    fleet.serving.kill()  # The worker then holds a finished report that it cannot deliver.
    child.resume()
    paused.wait_for("its report waits")
    paused.process.send_signal(signal.SIGSTOP)
    fleet.start_server()
    successor = fleet.worker("b").wait_for(r"node (\w+) is ready")[1]
    assert fleet.server.succeeded(job_id)["node_id"] == successor
    paused.process.send_signal(signal.SIGCONT)
    paused.wait_for("or claimed again")
    assert_done_once(fleet.server, job_id, attempts=2)
    assert len(fleet.server.api.get("/series").json()["items"]) == 6


def test_without_postgres_the_api_answers_503_and_then_recovers(processes, tmp_path):
    with postgres_process("benchyard", "test-password") as postgres:
        fleet = Cluster(processes, postgres.url.render_as_string(hide_password=False), tmp_path)
        worker = fleet.worker("a")
        job_id, child = worker.paused_job(fleet.server)
        postgres.crash()
        api, url = fleet.server.api, fleet.server.url
        for reply in (api.get("/jobs"), api.post("/jobs", json={"workload": "stream"})):
            assert (reply.status_code, reply.json()["title"]) == (503, "Service Unavailable")
        statuses = [api.get(url + path).status_code for path in ("/", "/readyz", "/healthz")]
        assert statuses == [503, 503, 200]
        child.resume()
        worker.wait_for("its report waits")
        postgres.start()
        assert_done_once(fleet.server, job_id)
        assert_done_once(fleet.server, fleet.server.submit_quick_job())

        def is_refused():
            with suppress(httpx2.TimeoutException):
                return api.get("/jobs", timeout=1).status_code == 503

        with postgres.frozen():
            wait_until(is_refused, "a 503")
        wait_until(lambda: api.get("/jobs").is_success, "an answer")
        for secret in ("test-password", ADMIN_TOKEN, "Traceback"):
            assert secret not in fleet.serving.output


def test_a_report_that_the_disk_will_not_take_is_delivered_from_memory(fleet):
    worker = fleet.worker("a")
    worker.wait_for("is ready")
    # Simulate a full disk with a file size limit that the log stays under and the report exceeds.
    psutil.Process(worker.process.pid).rlimit(psutil.RLIMIT_FSIZE, (8000, 8000))
    job_id, child = worker.paused_job(fleet.server, SMALL | {"repeats": 100})
    fleet.serving.kill()
    child.resume()
    worker.wait_for("kept in memory only")
    fleet.start_server()
    assert_done_once(fleet.server, job_id)
    assert list(fleet.folder.glob("a/nodes/*/spool-*/*")) == []
