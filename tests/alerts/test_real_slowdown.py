import json

from tests.support.processes import CHILD_HOOKS, SMALL, cli
from tests.support.programs import wait_until

# A tracer that someone leaves installed: each call of a kernel dawdles, and longer while its switch
# exists. Without any pause the speed would vary twofold beside other tests, and show other changes.
TRACER = """
import os, runpy, sys, time

def dawdle(frame, event, argument):
    if "on_numpy" in frame.f_code.co_filename:
        time.sleep(pause)

runpy.run_path({hooks!r})  # This file takes its place on the path.
if "benchyard_worker.harness.child" in sys.orig_argv:
    import psutil

    pause = 0.035 if os.path.exists({switch!r}) else 0.01
    # From the start of measuring on, because tracing would slow the imports too.
    psutil.cpu_times = lambda read=psutil.cpu_times: sys.settrace(dawdle) or read()
"""


def test_slowing_a_real_job_on_a_real_worker_gives_one_confirmed_alert(
    processes, receiver, tmp_path
):
    switch = tmp_path / "slow"
    tracer = TRACER.format(switch=str(switch), hooks=str(CHILD_HOOKS / "sitecustomize.py"))
    (tmp_path / "sitecustomize.py").write_text(tracer)
    started, server, _ = processes.up(PYTHONPATH=str(tmp_path))
    assert cli("webhooks", "add", receiver.url).stdout.startswith("whsec_")

    def measure(commit):
        params = SMALL | {"kernels": "triad"}
        return server.succeeded(server.submit(params, backend="numpy", tags={"commit": commit}))

    for commit in ("a1", "a2", "a3", "a4", "aaa"):  # The runs of one commit would count once.
        measure(commit)
    switch.touch()
    slow = measure("bbb")
    wait_until(lambda: receiver.received, "the webhook")

    [alert] = json.loads(cli("alerts", "--state", "confirmed", "--json").stdout)["items"]
    assert (alert["state"], alert["largest"]["job_id"]) == ("confirmed", slow["id"])
    assert alert["largest"]["step"]["high"] < -0.5
    assert "commits aaa..bbb" in cli("alerts", "show", alert["id"]).stdout
    assert cli("alerts", "close", alert["id"], "-m", "A tracer.").returncode == 0

    started.process.terminate()
    started.process.wait()
    _, server, _ = processes.up()
    server.api.post("/webhooks/1/test")
    wait_until(lambda: len(receiver.received) > 1, "the test message")
    assert [json.loads(body)["type"] for _, body in receiver.received] == [
        "alert.confirmed",
        "test",
    ]
    assert len(server.api.get("/webhooks/1/deliveries").json()["items"]) == 2
    assert server.api.get(f"/alerts/{alert['id']}").json()["state"] == "expected"
