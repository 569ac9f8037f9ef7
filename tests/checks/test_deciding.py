"""An inconclusive check says what would decide it, and measures that on request."""

import shlex

import pytest

from tests.support.api import measurement
from tests.support.pairs import report_pair

OLD, NEW = {"numpy": "2.4"}, {"numpy": "2.5"}
TRIAD = {"kernels": ["triad"]}


def run(node, api, environment, seconds=1.0, **request):
    """With one process and no history, its check is inconclusive."""
    measured = {"environment": environment, "by_process": [[seconds]]}
    return node.run(api, measured, params=TRIAD, **request)["run_id"]


def measure(api, run_id, **query):
    return api.post(f"/checks/{run_id}/measure", params=query).json()["measuring_run_ids"]


@pytest.mark.parametrize(("ratio", "verdict"), [(0.9, "regression"), (0.96, "pass")])
def test_a_pair_of_the_former_and_present_software_decides_once(api, get, node, ratio, verdict):
    _, checked = run(node, api, OLD), run(node, api, NEW, 1.2)
    node.register(runtimes={"default": {"environment": NEW}})
    [step] = get(f"/checks/{checked}")["next_steps"]
    assert step["command"] == "benchyard runtimes add numpy-2.4 --with numpy==2.4"
    assert measure(api, checked) == []

    node.register(runtimes={"default": {"environment": NEW}, "old": {"environment": OLD}})
    found = get(f"/checks/{checked}")
    [step] = found["next_steps"]
    assert shlex.split(step["command"]) == [
        *("benchyard", "pair", "stream", "-p", "kernels=triad", "-p", "backend=numba"),
        *("-a", "runtime=old", "-b", "runtime=default", "--on", f"{node.id}:cpu"),
        *("--threshold", "5"),
    ]
    assert step["command"] in found["markdown"]
    assert "only the machine" not in found["markdown"]
    assert node.claim() is None  # Reading a check queues nothing.

    [pair] = measure(api, checked)
    assert measure(api, checked) == [pair]
    report_pair(node, node.claim(), ratio, environments=(OLD, NEW))
    node.register(runtimes={})  # The evidence outlasts the runtime.
    [result] = get(f"/checks/{checked}")["results"]
    assert (result["verdict"], result["follow_up_id"]) == (verdict, pair)
    assert result["speedup"] == pytest.approx(ratio, rel=1e-3)
    assert (measure(api, checked), node.claim()) == ([], None)


@pytest.mark.parametrize(("tags", "pairs"), [({}, 1), ({"build": "2"}, 0)])
def test_a_pair_of_runtimes_cannot_pass_a_plugin_whose_code_may_differ(api, get, node, tags, pairs):
    plugin = {"workload": "sortbench 1.0"}
    node.register(runtimes={"default": {"environment": NEW}, "old": {"environment": OLD}})
    run(node, api, OLD | plugin)
    checked = run(node, api, NEW | plugin, 1.2, tags=tags)
    [step] = get(f"/checks/{checked}")["next_steps"]
    assert step["command"].startswith("benchyard pair" if pairs else "benchyard runs rerun")
    assert len(measure(api, checked)) == pairs


def test_runs_in_two_runtimes_are_paired_and_a_replaced_runtime_decides_nothing(
    api, get, pages, node, either_database
):
    node.register(runtimes={"old": {"environment": OLD}, "new": {"environment": NEW}})
    before, checked = run(node, api, OLD, runtime="old"), run(node, api, NEW, runtime="new")
    form = {"run": checked, "baseline": before}
    assert "Measure this now" in pages.get("/checks", params=form).text
    assert "Run 3 is measuring this" in pages.post("/checks", data=form).text
    api.post("/runs/3/cancel")
    assert measure(api, checked, baseline=before) == [4]
    report_pair(node, node.claim(), 1, environments=(NEW, NEW))
    found = get(f"/checks/{checked}", baseline=before)
    assert found["verdict"] == "inconclusive"
    assert found["results"][0]["reason"].startswith("A runtime changed before pair 4 ran")


@pytest.mark.parametrize(("middle", "verdict"), [(1.03, "pass"), (1.1, "inconclusive")])
def test_with_the_same_software_reruns_show_whether_the_machine_recovers(
    api, get, node, middle, verdict
):
    first, checked = run(node, api, OLD), run(node, api, OLD, 1.2)
    assert "nothing to compare with" in get(f"/checks/{first}")["next_steps"][0]["text"]
    assert "only the machine can differ" in get(f"/checks/{checked}")["markdown"]
    assert len(measure(api, checked)) == 1
    for seconds in (1.2, middle, 1.0):  # One lucky rerun is not enough.
        node.report(node.claim(), environment=OLD, by_process=[[seconds]])
    assert get(f"/checks/{checked}")["verdict"] == verdict
    assert (measure(api, checked), node.claim()) == ([], None)

    # The reruns are no history, and another tag may stand for other software.
    later = run(node, api, OLD, 1.2, tags={"build": "2"})
    found = get(f"/checks/{later}")
    assert "fewer than 3 earlier results" in found["results"][0]["reason"]
    assert not found["results"][0]["has_same_software"]
    assert found["next_steps"][0]["command"] == f"benchyard runs rerun {later} --wait"
    assert measure(api, later) == []


@pytest.mark.parametrize(("flags", "verdict"), [([], "pass"), (["contended"], "inconclusive")])
def test_clean_reruns_stand_in_for_a_contended_baseline(api, get, node, flags, verdict):
    def measured(flags):
        return {"measurements": [measurement("triad", [[1.0]], flags=flags)], "environment": OLD}

    before = node.run(api, measured(["contended"]), params=TRIAD)["run_id"]
    checked = run(node, api, OLD)
    assert get(f"/checks/{checked}", baseline=before)["next_steps"][0]["is_automatic"]
    assert len(measure(api, checked, baseline=before)) == 1
    while claimed := node.claim():
        node.report(claimed, **measured(flags))
    assert get(f"/checks/{checked}", baseline=before)["verdict"] == verdict
