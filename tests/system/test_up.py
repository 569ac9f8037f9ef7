"""`benchyard up`, as a user runs it."""

import json
import signal
import stat

import httpx2
import psutil

from benchyard.core.settings import Settings
from tests.support.processes import ENDLESS, SMALL, as_options, cli, is_gone
from tests.support.programs import wait_until


def test_the_quick_suite_runs_and_its_data_is_there_after_ctrl_c(processes):
    up, server, link = processes.up("--suite", "quick", migrates=True, TEST_MAX_SAMPLES="5")
    first = server.succeeded(1)
    assert [each["valid"] for each in first["results"]] == [True] * 6
    assert first["resolved_backend"] == "numba"
    rest = [server.succeeded(job_id)["workload"] for job_id in range(2, 8)]
    assert rest == ["fully-connected", "im2col", "rnn", "pi-lstm", "graph", "peak"]
    for path in [*(f"/jobs/{n}" for n in range(1, 8)), *(f"/series/{n}" for n in range(1, 18))]:
        assert server.api.get(server.url + path).status_code == 200
    assert "Loss curve" in server.api.get(f"{server.url}/jobs/5").text
    page = httpx2.get(link, follow_redirects=True, trust_env=False)
    assert (page.url.path, "B/s" in page.text) == ("/runs/1", True)

    assert stat.S_IMODE((Settings().data / "access.json").stat().st_mode) == 0o600
    assert Settings().read_local_access().token not in up.output
    children = psutil.Process(up.process.pid).children(recursive=True)
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait() == 0
    assert all(map(is_gone, children))
    assert "Traceback" not in up.output

    _, server, _ = processes.up()
    assert server.job(1) == first
    assert len(server.api.get("/nodes").json()["items"]) == 1


def test_the_cli_finds_the_server_and_its_token(processes):
    _, server, _ = processes.up()
    sweep = as_options(SMALL | {"elements": "100,200", "kernels": "copy,dot"})
    done = cli("submit", "stream", *sweep, "--tag", "k=v", "--wait", "--json")
    run = json.loads(done.stdout)
    assert (done.returncode, run["tags"]) == (0, {"k": "v"})
    assert [(each["name"], each["bytes"]) for each in run["results"]] == [
        ("copy", 1600),
        ("dot", 1600),
        ("copy", 3200),
        ("dot", 3200),
    ]
    assert "online" in cli("nodes").stdout
    assert cli("token", "link").stdout.startswith(f"{server.url}/signin?code=")

    too_large = cli("submit", "stream", "-p", "elements=2^40")
    assert (too_large.returncode, "needs 24 TiB" in too_large.stderr) == (2, True)

    viewer = json.loads(cli("token", "create", "[bold]wall", "--json").stdout)
    assert "[bold]wall" in cli("token", "list").stdout
    assert (
        "needs the role submitter"
        in cli("submit", "stream", BENCHYARD_TOKEN=viewer["token"]).stderr
    )
    cli("token", "revoke", viewer["id"])
    assert "revoked" in cli("nodes", BENCHYARD_TOKEN=viewer["token"]).stderr

    assert "already running on the data folder" in cli("up", "--port", 0).stderr
    assert "A worker is already running" in cli("worker").stderr


def test_ctrl_c_in_mid_job_hands_the_job_back(processes):
    up, server, _ = processes.up()
    job_id = server.submit(ENDLESS)
    child = up.measuring_child()
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait() == 0
    assert is_gone(child)
    _, server, _ = processes.up()
    assert server.job_in_state(job_id, "running")["attempts"] == 1


def test_nothing_outlives_a_killed_up(processes):
    up, server, _ = processes.up()
    server.submit(ENDLESS)
    child, worker = up.measuring_child(), up.descendant("worker")
    up.process.kill()
    wait_until(lambda: is_gone(child) and is_gone(worker), "the orphans to die", seconds=10)


def test_a_killed_worker_is_replaced_and_a_cancelled_job_is_stopped(processes):
    up, server, _ = processes.up(BENCHYARD_LEASE_SECONDS="5")
    job_id = server.submit(ENDLESS)
    first_child = up.measuring_child()
    up.descendant("worker").kill()
    wait_until(lambda: server.job(job_id)["attempts"] == 2, "the second attempt")
    assert is_gone(first_child)
    second_child = up.measuring_child()
    server.api.post(f"/jobs/{job_id}/cancel")
    server.succeeded(server.submit_quick_job())
    assert is_gone(second_child)


def test_the_server_goes_on_when_an_admin_shuts_its_own_machine_out(processes):
    up, server, _ = processes.up(BENCHYARD_LEASE_SECONDS="1")
    up.wait_for("ready for jobs")
    [token] = [each for each in server.api.get("/tokens").json()["items"] if each["node_id"]]
    server.api.delete(f"/tokens/{token['id']}")
    up.wait_for("takes no jobs until")
    assert server.job(server.submit())["state"] == "queued"
    up.process.send_signal(signal.SIGINT)
    assert up.process.wait() == 0
