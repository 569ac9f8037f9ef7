import pytest

from tests.compare.reading import finding
from tests.support.api import SimulatedNode
from tests.support.fleet import cases

SUITE = cases("stream") + cases("peak") + cases("rnn")


def verdicts(ranking):
    return {
        node["name"]: node["verdict"] for node in ranking["nodes"] if node["verdict"] != "typical"
    }


def test_slow_failed_and_missing_nodes_are_listed_as_such(fleet, api, get, either_database):
    slow, failing, absent, retired, *_ = fleet.add("ash", 9)
    fleet.add("birch", 2)
    slow.environment |= {"governor": "powersave", "kernel": None}
    run = fleet.run(
        SUITE,
        on=[each for each in fleet.machines if each is not absent],
        speed=lambda m, case: 0.5 if m is retired else 0.8 if (m, case) == (slow, SUITE[0]) else 1,
        state=lambda *which: "failed" if which == (failing, SUITE[1]) else "succeeded",
    )
    fleet.run(cases("pi-lstm"), on=[slow])
    assert api.patch(f"/nodes/{retired.id}", json={"duty": "retired"}).is_success

    found = get("/rankings")
    assert verdicts(found) == {"ash-02": "failed", "ash-01": "slow", "ash-03": "missing"}
    of_run = get("/rankings", hardware=slow.hardware_id, run=run)
    assert (found["nodes"], found["cases"]) == (of_run["nodes"], of_run["cases"])
    assert found["nodes"][1]["differences"] == [
        {"name": "governor", "value": "powersave", "reference": "performance"}
    ]
    by_title = {case["title"]: case for case in found["cases"]}
    assert by_title["stream triad on numba"]["ratios"][1] == pytest.approx(0.8, rel=0.02)
    assert by_title["peak on numba"]["verdicts"][:3] == ["failed", "typical", "missing"]
    assert verdicts(get("/rankings", threshold=30)) == {"ash-02": "failed", "ash-03": "missing"}

    fleet.run(SUITE, on=[slow, failing, absent])
    assert verdicts(get("/rankings")) == {}
    assert verdicts(get("/rankings", run=run)) == verdicts(found)
    assert set(verdicts(get("/rankings", hardware="Birch 500, 16 cores")).values()) == {
        "inconclusive"
    }


def test_without_a_chosen_class_a_slow_node_of_any_class_is_named(fleet, get, pages):
    fleet.add("ash", 5), fleet.add("cedar")
    slow, *_ = fleet.add("birch", 4)
    slow.speed, fleet.noise = 0.6, 0
    run = fleet.run(cases("peak"))
    sentence = (
        "Of the 4 nodes of Birch 500, 16 cores, 1 is slow: birch-01 (1.7× slower). None of the 5 "
        "nodes of Ash 9000, 32 cores is clearly more than 5% below the median speed. "
        "1 other hardware class has too few nodes with results to tell."
    )
    for found in (get("/rankings"), get("/rankings", run=run)):
        assert (found["sentence"], found["hardware_name"]) == (sentence, "Ash 9000, 32 cores")
        assert [each["verdict"] for each in found["other_classes"]] == ["slow", None]
    page = pages.get("/rankings")
    assert finding(page).startswith("Of the 4 nodes of Birch 500, 16 cores, 1 is slow")
    assert f'href="/nodes/{slow.id}"' in page.text
    assert "birch" not in get("/rankings", hardware="Ash 9000, 32 cores")["sentence"]


def test_a_node_that_lost_half_its_threads_is_slow_and_says_so(fleet, get):
    fleet.add("ash", 5), fleet.add("ash", threads=16)
    fleet.run(SUITE)
    found = get("/rankings")
    assert verdicts(found) == {"ash-06": "slow"}
    assert found["nodes"][0]["differences"] == [
        {"name": "threads", "value": "16", "reference": "32"}
    ]


def test_gpus_are_ranked_within_their_own_class(fleet, get):
    slow, *_ = fleet.add("dart", 4)
    slow.speed = 0.7
    fleet.run(SUITE)
    assert verdicts(get("/rankings", hardware="Dart G1")) == {"dart-01:gpu0": "slow"}


@pytest.mark.parametrize(("state", "verdict"), [("failed", "failed"), ("queued", "missing")])
def test_every_job_of_a_chosen_run_counts_however_rare_its_case(fleet, get, state, verdict):
    first, *_ = fleet.add("ash", 4)

    def state_of(machine, case):
        return "succeeded" if case is not SUITE[-1] else state if machine is first else "queued"

    run = fleet.run(SUITE, state=state_of)
    found = verdicts(get("/rankings", hardware=first.hardware_id, run=run))
    assert found == {"ash-01": verdict} | {f"ash-0{n}": "missing" for n in (2, 3, 4)}


def test_a_failure_in_an_excluded_run_is_forgotten(fleet, api, get):
    first, *_ = fleet.add("ash", 4)
    fleet.run(SUITE)
    run = fleet.run(SUITE, on=[first], state=lambda *_: "failed")
    assert verdicts(get("/rankings")) == {"ash-01": "failed"}
    api.patch(f"/runs/{run}", json={"is_excluded": True})
    assert verdicts(get("/rankings")) == {}


def test_a_failed_turn_of_a_pair_marks_no_node(app, api, get, either_database):
    nodes = [SimulatedNode(app, hostname=name) for name in ("a", "b", "c")]
    for node in nodes:
        node.run(api)
    api.post("/pairs", json={"workload": "stream", "b": {"backend": "numpy"}, "on": "a"})
    nodes[0].report(nodes[0].claim(), measurements=[], error="It crashed.")
    assert verdicts(get("/rankings")) == {}


@pytest.mark.parametrize("working_on", [0, 1])
def test_an_old_case_that_failed_on_most_nodes_hides_no_slow_one(fleet, get, pages, working_on):
    slow, *others = fleet.add("ash", 5)
    slow.speed = 0.7
    fleet.run(
        cases("pi-lstm"), state=lambda m, _: "succeeded" if m in others[:working_on] else "failed"
    )
    assert "failed" in verdicts(get("/rankings")).values()  # Nothing else has run on them.
    fleet.add("ash")
    fleet.run(SUITE)
    found = get("/rankings")
    assert verdicts(found) == {"ash-01": "slow"}
    assert [case["title"] for case in found["cases"] if case["fails_on_most"]] == [
        "pi-lstm epoch on numba"
    ]
    assert "Failed on most nodes" in pages.get("/rankings").text


def test_a_failure_everywhere_fails_its_run_and_still_shows_the_slow_node(fleet, get):
    slow, *_ = fleet.add("ash", 4)
    slow.speed = 0.7
    run = fleet.run(SUITE, state=lambda _, case: "failed" if case is SUITE[-1] else "succeeded")
    assert verdicts(get("/rankings")) == {"ash-01": "slow"}
    failed = {f"ash-0{n}": "failed" for n in (2, 3, 4)}
    assert verdicts(get("/rankings", run=run)) == failed | {"ash-01": "slow"}


def test_a_class_whose_working_cases_have_begun_to_fail_does_not_pass(fleet, get):
    fleet.add("ash", 3)
    fleet.run(SUITE)
    fleet.run(SUITE, state=lambda *_: "failed")
    assert list(verdicts(get("/rankings")).values()) == ["failed"] * 3


def test_the_same_measurement_in_other_words_ends_a_failure_and_is_not_missing(fleet, get):
    first, *_ = fleet.add("ash", 4)
    fleet.run(
        cases("stream", kernels="triad"), state=lambda m, _: "failed" if m is first else "succeeded"
    )
    fleet.run(cases("stream", threads=32, elements=2**26), on=[first])
    found = get("/rankings")
    assert (verdicts(found), len(found["cases"])) == ({}, 1)
