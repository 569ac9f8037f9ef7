"""A repository's jobs, through a real server and worker."""

import psutil
import pytest

from tests.support.misbehaving import building_with, running, sleep_command
from tests.support.programs import require, wait_until
from tests.support.repos import Repo


def test_a_worker_measures_in_its_sandbox_and_no_process_outlives_a_job(processes, tmp_path):
    require("bwrap")
    repo = Repo(tmp_path / "remote", building_with(f"test ! -e {tmp_path}/data/access.json"))
    slower = repo.commit({"cost": 2000})
    up, server, _ = processes.up("--allow-repo", repo.path, BENCHYARD_LEASE_SECONDS="3")
    server.api.post("/repos", json={"name": "sort", "url": str(repo.path)}).raise_for_status()

    def submit(**request):
        run = server.api.post("/repos/runs", json={"repo": "sort", **request}).raise_for_status()
        job = server.api.get("/jobs").json()["items"][0]
        return run.json()["id"], job["id"]

    run_id, job_id = submit()
    server.succeeded(job_id)
    run = server.api.get(f"/runs/{run_id}").json()
    assert [each["value"] for each in run["results"]] == [pytest.approx(2e-6)]
    assert (run["tags"]["commit"], run["tags"]["branch"]) == (slower, "main")

    daemon = sleep_command()
    repo.commit({"benchyard.toml": building_with(f"setsid {daemon} & {daemon}")})
    _, job_id = submit()
    wait_until(lambda: len(running(daemon)) == 2, "the build")
    server.api.post(f"/jobs/{job_id}/cancel").raise_for_status()
    wait_until(lambda: not running(daemon), "the cancelled build to end", seconds=60)

    submit()
    wait_until(lambda: len(running(daemon)) == 2, "the build")
    first = set(running(daemon))
    (worker,) = psutil.Process(up.process.pid).children()
    worker.kill()
    wait_until(lambda: not first & set(running(daemon)), "the killed worker's build", seconds=60)
