from concurrent.futures import ThreadPoolExecutor

from tests.support.api import SimulatedNode, expire_all_leases, job, measurement, submit


def test_a_job_goes_from_queued_to_succeeded(api, node):
    job_id = submit(api)
    claimed = node.claim()
    params = claimed["case"]["params"]
    assert (claimed["case"]["backend"], params["elements"], params["threads"]) == (
        "numba",
        2**25,
        4,
    )
    assert node.renew(claimed, processes_done=2)
    assert (job(api, job_id)["state"], job(api, job_id)["processes_done"]) == ("running", 2)
    node.report(claimed)
    done = job(api, job_id)
    assert (done["state"], done["node_id"], len(done["results"])) == ("succeeded", node.id, 6)
    assert node.claim() is None


def test_a_node_gets_only_what_it_can_run(app, api, node):
    plain = SimulatedNode(app, hostname="beta", backends={"stream": ["numpy"]})
    submit(api, backend="numba")
    submit(api, on="alpha")
    assert plain.claim() is None
    submit(api)
    assert plain.claim()["case"]["backend"] == "numpy"


def test_racing_nodes_take_each_job_once(app, api):
    nodes = [SimulatedNode(app) for _ in range(6)]
    run = api.post("/runs", json={"workload": "stream", "params": {"elements": list(range(1, 25))}})

    def work(node):
        taken = []
        while claimed := node.claim():
            assert node.report(claimed).status_code == 204
            taken.append(claimed["job_id"])
        return taken

    with ThreadPoolExecutor(len(nodes)) as pool:
        taken = sorted(job_id for ids in pool.map(work, nodes) for job_id in ids)
    assert taken == [each["id"] for each in run.json()["jobs"]]


def test_a_sweep_does_not_starve_a_later_job(api, node):
    api.post("/runs", json={"workload": "stream", "params": {"elements": list(range(1, 10))}})
    single = submit(api)
    node.report(node.claim())
    assert node.claim()["job_id"] == single


def test_runs_take_turns_on_each_node_whatever_other_nodes_take(app, api, node):
    other = SimulatedNode(app, hostname="beta")
    for on in ("alpha", "all"):
        api.post("/runs", json={"workload": "stream", "params": {"elements": [1, 2, 3]}, "on": on})
    taken = []
    for _ in range(3):
        other.report(other.claim())
        node.report(claimed := node.claim())
        taken.append(job(api, claimed["job_id"])["run_id"])
    assert taken == [1, 2, 1]


def test_a_stream_of_single_jobs_does_not_starve_a_sweep(api, node):
    api.post("/runs", json={"workload": "stream", "params": {"elements": [1, 2, 3]}})
    for _ in range(6):
        submit(api)
        node.report(node.claim())
    assert api.get("/runs/1").json()["counts"]["succeeded"] >= 2


def test_repeated_reports_store_one_set_of_results(api, node):
    job_id = submit(api)
    claimed = node.claim()
    with ThreadPoolExecutor(4) as pool:
        assert {reply.status_code for reply in pool.map(node.report, [claimed] * 4)} == {204}
    assert len(job(api, job_id)["results"]) == 6


def test_a_late_report_still_counts(api, node, sessions):
    job_id = submit(api)
    claimed = node.claim()
    expire_all_leases(sessions)
    assert job(api, job_id)["state"] == "queued"
    node.report(claimed)
    assert job(api, job_id)["state"] == "succeeded"
    assert node.claim() is None


def test_a_late_renewal_takes_the_job_back(app, api, node, sessions):
    submit(api)
    claimed = node.claim()
    expire_all_leases(sessions)
    assert node.renew(claimed)
    assert SimulatedNode(app).claim() is None


def test_a_report_does_not_count_once_the_job_was_claimed_again(app, api, node, sessions):
    job_id, other = submit(api), SimulatedNode(app)
    stale = node.claim()
    expire_all_leases(sessions)
    fresh = other.claim()
    assert not node.renew(stale)
    assert node.report(stale).status_code == 409
    other.report(fresh)
    assert node.report(stale).status_code == 409
    done = job(api, job_id)
    assert (done["node_id"], done["attempts"], len(done["results"])) == (other.id, 2, 6)


def test_a_job_fails_after_three_lost_attempts(api, node, sessions):
    job_id = submit(api)
    for _ in range(3):
        claimed = node.claim()
        expire_all_leases(sessions)
    assert node.report(claimed).status_code == 409  # An end is final.
    assert job(api, job_id)["state"] == "failed"
    assert "3 attempts" in job(api, job_id)["error"]


def test_a_restarted_worker_gets_its_job_again_without_waiting_for_the_lease(api, node):
    job_id = submit(api)
    first, second = node.claim(), node.claim()
    assert first["job_id"] == second["job_id"] == job_id
    assert not node.renew(first)


def test_handing_a_job_back_costs_no_attempt(api, node):
    job_id = submit(api)
    for _ in range(4):
        node.release(node.claim())
    assert (job(api, job_id)["state"], job(api, job_id)["attempts"]) == ("queued", 0)


def test_a_cancelled_job_is_stopped_and_keeps_no_results(api, node):
    job_id = submit(api)
    claimed = node.claim()
    api.post(f"/jobs/{job_id}/cancel")
    assert not node.renew(claimed)
    assert node.report(claimed).status_code == 409
    assert (job(api, job_id)["state"], job(api, job_id)["results"]) == ("cancelled", [])


def test_cancelling_a_run_leaves_finished_jobs_alone(api, node):
    run = api.post("/runs", json={"workload": "stream", "params": {"threads": [1, 2]}}).json()
    node.report(node.claim())
    cancelled = api.post(f"/runs/{run['id']}/cancel").json()
    assert [each["state"] for each in cancelled["jobs"]] == ["succeeded", "cancelled"]


def test_a_node_cannot_touch_another_nodes_job(app, api, node):
    job_id, other = submit(api), SimulatedNode(app)
    claimed = node.claim()
    assert not other.renew(claimed)
    other.release(claimed)
    assert other.report(claimed).status_code == 409
    assert job(api, job_id)["state"] == "running"


def test_a_failure_keeps_its_error_and_log(api, node):
    done = node.run(api, {"measurements": [], "error": "It crashed.", "log": "trace\0"})
    assert (done["state"], done["error"], done["log"]) == ("failed", "It crashed.", "trace\ufffd")


def test_a_wrong_result_fails_the_job_and_nothing_of_it_is_charted(api, node):
    wrong = measurement("dot", check={"error": 0.5, "tolerance": 1e-4})
    measured = {"measurements": [measurement("copy"), wrong]}
    done = node.run(api, measured, params={"kernels": ["copy", "dot"]})
    assert (done["state"], done["error"]) == (
        "failed",
        "Wrong result: dot is outside its tolerance",
    )
    assert [(each["valid"], each["series_id"]) for each in done["results"]] == [
        (True, None),
        (False, None),
    ]
    assert api.get("/series").json()["items"] == []


def test_a_report_that_lacks_results_changes_nothing(api, node):
    job_id = submit(api)
    assert node.report(node.claim(), measurements=[measurement("copy")]).status_code == 422
    assert (job(api, job_id)["state"], job(api, job_id)["results"]) == ("running", [])
