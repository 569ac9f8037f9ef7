"""A node's history stays one series, whenever its class is split or merged."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from benchyard.db.rows import update_where
from benchyard.db.tables.fleet import Node
from benchyard.jobs import lifecycle
from tests.alerts.yard import Yard
from tests.support.api import HARDWARE, SimulatedNode, submit

TRIAD = {"params": {"kernels": "triad"}}
CARD = {"name": "gpu0", "uuid": "GPU-1", "model": "Example X1", "memory_bytes": 2**34}


def split(api, class_id=1, name="Liquid"):
    reply = api.post(f"/hardware/{class_id}/split", json={"name": name, "nodes": ["alpha"]})
    assert reply.status_code == 200, reply.text
    return reply.json()["id"]


def merge(api, class_id):
    reply = api.post(f"/hardware/{class_id}/merge")
    assert reply.status_code == 200, reply.text


def series(api):
    return [(each["id"], each["hardware_id"]) for each in api.get("/series").json()["items"]]


def result_count(api):
    return len(api.get("/results", params={"limit": 100}).json()["items"])


@pytest.mark.parametrize("is_on_gpu", [False, True])
@pytest.mark.parametrize("step", ["_lock_node", "shown_workload"], ids=["claim", "report"])
def test_a_change_of_class_in_the_middle_of_a_request_forks_nothing(
    app, api, monkeypatch, step, is_on_gpu
):
    """Each step comes after the request has read its node or job, and before it writes."""
    node = SimulatedNode(app, gpus=[CARD], backends={"stream": ["numpy", "cupy"]})
    case, whole = (TRIAD | {"backend": "cupy"}, 2) if is_on_gpu else (TRIAD, 1)
    count = len(node.run(api, **case)["results"])
    changes, real_step = [], getattr(lifecycle, step)

    def interrupted(*arguments):
        changes.pop()()
        return real_step(*arguments)

    monkeypatch.setattr(lifecycle, step, interrupted)
    for change, class_id in ((lambda: split(api, whole), 3), (lambda: merge(api, 3), whole)):
        changes.append(change)
        assert node.run(api, **case)["state"] == "succeeded"
        assert [each for _, each in series(api)] == [class_id] * count
    assert result_count(api) == 3 * count


def test_splits_and_merges_while_nodes_work_fork_nothing(app, api, node):
    nodes = [node, SimulatedNode(app, hostname="beta")]

    def work(node):
        return {node.run(api, **TRIAD)["results"][0]["series_id"] for _ in range(12)}

    with ThreadPoolExecutor(2) as pool:
        working = [pool.submit(work, each) for each in nodes]
        while not all(each.done() for each in working):
            both = {"name": "Liquid", "nodes": ["alpha", "beta"]}
            merge(api, api.post("/hardware/1/split", json=both).json()["id"])
    assert [len(each.result()) for each in working] == [1, 1]
    assert ([class_id for _, class_id in series(api)], result_count(api)) == ([1, 1], 24)


def test_a_merge_mends_a_forked_series_with_its_alerts(api, sessions, node):
    yard = Yard(api, sessions)
    yard.nights(3, node)
    part = split(api)
    # As 0.1.0 could leave it: results of the node in both classes.
    for class_id in (1, part):
        with sessions() as session:
            update_where(session, Node, hardware_id=class_id)
            session.commit()
        if class_id == 1:
            yard.regress(node)
    [alert] = yard.alerts()
    yard.triage(alert["id"], state="acknowledged", note="On it.")
    count = result_count(api)
    assert sorted(series(api)) == [(1, part), (2, 1)]

    merge(api, part)
    yard.analyse()
    assert (series(api), result_count(api)) == ([(1, 1)], count)
    [mended] = yard.alerts()
    assert (mended["id"], mended["state"]) == (alert["id"], "acknowledged")
    assert [(each["series_id"], each["verdict"]) for each in mended["changes"]] == [
        (1, "confirmed")
    ]
    assert mended["notes"][-1]["text"] == "On it."
    analysis = api.get("/series/1/analysis").json()
    assert (analysis["status"], analysis["point_count"]) == ("analysed", 9)


def test_a_merge_keeps_imported_results_and_later_splits_in_their_classes(app, api, node):
    node.run(api, **TRIAD)
    part = split(api)
    batch = {"hardware": "Liquid", "results": [{"name": "sort", "samples": [1.0]}]}
    assert api.post("/results", json=batch).is_success
    inner = split(api, part, "Cold plate")
    merge(api, part)
    assert sorted(series(api)) == [(1, inner), (2, part)]
    merge(api, inner)
    assert sorted(series(api)) == [(1, 1), (2, part)]


def test_a_second_click_on_split_or_merge_changes_nothing(api, node):
    def twice(path, **body):
        with ThreadPoolExecutor(2) as pool:
            return sorted(pool.map(lambda _: api.post(path, **body).status_code, range(2)))

    assert twice("/hardware/1/split", json={"name": "Liquid", "nodes": ["alpha"]}) == [200, 422]
    assert twice("/hardware/2/merge") == [200, 404]


def test_a_node_stays_split_off_through_better_probes_and_hardware_that_comes_back(app, api):
    node = SimulatedNode(app, hardware=HARDWARE | {"cores": None})
    node.run(api, **TRIAD)
    part = split(api)
    for hardware in (HARDWARE, HARDWARE | {"cpu_model": "Other"}, HARDWARE):
        node.register(hardware=hardware)
    submit(api, on="class:Liquid", **TRIAD)
    node.report(node.claim())
    assert (series(api), result_count(api)) == ([(1, part)], 2)
