"""A server and workers, on real Postgres and Redis."""

import json
import shutil

import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from benchyard.core.moments import now
from benchyard.core.settings import Settings
from benchyard.db.engine import create_engine
from benchyard.db.tables.schedules import Schedule
from benchyard_worker.agent.machine_lock import machine_lock
from tests.support.api import ADMIN_TOKEN, JOIN_TOKEN
from tests.support.cluster import REDIS_PASSWORD
from tests.support.processes import SMALL, as_options, cli
from tests.support.programs import wait_until


def test_two_workers_on_one_machine_never_measure_at_once(fleet):
    with machine_lock(Settings().lock_file, lambda: None):
        for worker in [fleet.worker("a"), fleet.worker("b")]:
            worker.wait_for("waiting for another worker or `bench`")
    params = SMALL | {"elements": [10, 20]}
    request = {"workload": "stream", "params": params, "backend": "numpy", "on": "all"}
    run = fleet.server.api.post("/runs", json=request).json()
    jobs = [fleet.server.succeeded(job["id"]) for job in run["jobs"]]
    assert len({job["node_id"] for job in jobs}) == 2
    spans = sorted((job["started_at"], job["finished_at"]) for job in jobs)
    assert all(spans[i][1] <= spans[i + 1][0] for i in range(3))


def test_a_copied_node_folder_and_a_wrong_token_are_refused(fleet):
    fleet.worker("a").wait_for("is ready")
    shutil.copytree(fleet.folder / "a", fleet.folder / "copy")
    for worker, reason in [
        (fleet.worker("copy"), "is held by a worker"),
        (fleet.worker("b", token="wrong"), "The token is unknown"),
    ]:
        assert worker.process.wait() == 2
        assert reason in worker.output
    fleet.server.succeeded(fleet.server.submit_quick_job())


def test_a_day_of_fleet_work_from_the_command_line(fleet, tmp_path):
    def run(*words, status=0):
        done = cli(*words, BENCHYARD_URL=fleet.server.url, BENCHYARD_TOKEN=ADMIN_TOKEN)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in words else done.stdout + done.stderr

    worker = fleet.worker("a", "--label", "new")
    node = worker.wait_for(r"node (\w+) is ready")[1]
    suite = tmp_path / "accept.toml"
    lines = ["[[cases]]", 'workload = "stream"', 'backend = "numpy"', "[cases.params]"]
    lines += ["elements = [1000, 2000]  # Two sizes.", "repeats = 3", "processes = 1"]
    suite.write_text("\r\n".join(lines), encoding="utf-16")  # As PowerShell saves it.
    assert run("submit", "--suite", suite, "--dry-run").startswith("2 jobs, about ")
    done = run("submit", "--suite", suite, "--on", "all:label:new", "--wait", "--json")
    assert (done["id"], done["name"], len(done["results"])) == (1, "accept suite", 12)

    run("suites", "save", "accept", suite)
    assert "elements = [1000, 2000]  # Two sizes." in run("suites", "show", "accept")
    run("runs", "edit", 1, "--tag", "bios=2")
    assert "Excluded results of job 1: dot." in run("jobs", "exclude", 1, "--result", "dot")
    assert "drained" in run("nodes", "drain", node)
    assert run("runs", "rerun", 1, "--json")["tags"] == {"bios": "2"}
    assert "is drained" in run("jobs", "show", 3)
    run("runs", "cancel", 2)
    assert "Job 4 was cancelled" in run("runs", "show", 2, status=1)
    assert "numpy" in run("nodes", "show", node)
    assert [each["id"] for each in run("runs", "--tag", "bios=2", "--json")["items"]] == [2, 1]
    added = run("schedules", "add", "0 3 * * *", "stream", *as_options(SMALL), "--json")
    assert added["items"][0]["next_at"].endswith("T03:00:00Z")

    metrics = fleet.server.api.get(f"{fleet.server.url}/metrics").text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(metrics)
        for sample in family.samples
    }
    assert samples["benchyard_jobs", "cancelled"] == samples["benchyard_jobs", "succeeded"] == 2
    assert samples["benchyard_nodes", "drained"] == 1
    assert samples["benchyard_request_seconds_count", "POST", "report", "204"] == 2

    for log in (worker.output, fleet.serving.output):
        assert "job 2: " in log
    seen = worker.output + fleet.serving.output + json.dumps(fleet.server.job(1)) + metrics
    [own_token] = [path.read_text() for path in tmp_path.glob("a/nodes/*/token-*")]
    for secret in (ADMIN_TOKEN, JOIN_TOKEN, own_token, REDIS_PASSWORD, "test-password"):
        assert secret not in seen


def test_two_servers_fire_a_schedule_once(fleet, migrated_postgres_url):
    fleet.worker("a").wait_for("is ready")
    fleet.another_server()
    run = {"workload": "stream", "params": SMALL, "backend": "numpy"}
    for _ in range(20):
        fleet.server.api.post("/schedules", json={"cron": "0 0 29 2 *", "run": run})
    engine = create_engine(migrated_postgres_url)
    with engine.begin() as connection:
        connection.execute(sa.update(Schedule).values(next_at=now()))
    engine.dispose()

    def schedules():
        return fleet.server.api.get("/schedules").json()["items"]

    wait_until(lambda: all(each["last_run_id"] for each in schedules()), "every schedule to fire")
    fleet.server.succeeded(1)
    assert len(fleet.server.api.get("/runs").json()["items"]) == 20
    assert {each["note"] for each in schedules()} == {None}


def test_a_worker_that_returns_as_another_holder_within_a_lease_waits_and_is_the_same_node(fleet):
    worker = fleet.worker("a")
    node = worker.wait_for(r"node (\w+) is ready")[1]
    worker.kill()
    shutil.copytree(fleet.folder / "a", fleet.folder / "rebooted")
    fleet.worker("rebooted").wait_for(f"node {node} is ready")
