import pytest

from tests.support.api import SimulatedNode, measurement

PAIR = {"workload": "stream", "params": {"kernels": "triad"}, "b": {"backend": "numpy"}}


def take_turns(node, seconds_of, count=None):
    backends = []
    while len(backends) != count and (claimed := node.claim()):
        assert claimed["case"]["params"]["processes"] == 1
        backends.append(claimed["case"]["backend"])
        drift = 1 + 0.004 * len(backends)
        assert node.report(claimed, by_process=[[seconds_of[backends[-1]] * drift]]).is_success
    return backends


@pytest.mark.parametrize(
    ("seconds", "verdict"), [(1, "no difference"), (1.04, "slower"), (0.5, "faster")]
)
def test_cases_alternate_on_one_node_and_drift_drops_out(app, api, get, node, seconds, verdict):
    other = SimulatedNode(app, hostname="beta")
    queued = api.post("/pairs", json=PAIR).json()
    assert (queued["where"], queued["b"], queued["outcome"]) == (
        "alpha",
        "backend=numpy",
        "waiting",
    )
    assert other.claim() is None
    order = take_turns(node, {"numba": 1, "numpy": seconds})
    assert order == ["numba", "numpy", "numpy", "numba"] * 5

    found = get(f"/pairs/{queued['id']}")
    [result] = found["results"]
    assert (found["outcome"], result["verdict"]) == ("decided", verdict)
    assert result["speedup"]["ratio"] == pytest.approx(1 / seconds, rel=1e-3)
    assert result["speedup"]["low"] < 1 / seconds < result["speedup"]["high"]
    assert get("/comparisons")["sides"] == []  # Its turns are no node's latest result.


def test_there_is_no_verdict_before_the_end_or_after_a_failure(api, get, node, either_database):
    run = api.post("/pairs", json=PAIR | {"rounds": 6}).json()["id"]
    take_turns(node, {"numba": 1, "numpy": 2}, 11)
    assert get(f"/pairs/{run}")["results"][0]["verdict"] == "inconclusive"
    node.report(node.claim(), measurements=[], error="It crashed.")
    found = get(f"/pairs/{run}")
    assert (found["outcome"], found["results"][0]["verdict"]) == ("failed", "inconclusive")
    assert [each["id"] for each in get("/pairs")["items"]] == [run]


@pytest.mark.parametrize(
    ("is_contended", "verdict", "note"),
    [
        (lambda turn, backend: turn == 5, "no difference", "1 of 10 rounds, which do not count"),
        (lambda turn, backend: backend == "numpy", "inconclusive", "too few are left"),
        (lambda turn, backend: True, "no difference", "both cases were disturbed count"),
    ],
)
def test_a_contended_turn_is_never_compared_with_a_clean_one(
    api, get, pages, node, is_contended, verdict, note
):
    run = api.post("/pairs", json=PAIR).json()["id"]
    for turn in range(20):
        claimed = node.claim()
        flags = ["contended"] * is_contended(turn, claimed["case"]["backend"])
        result = measurement("triad", [[6 if flags else 1]], flags=flags)
        assert node.report(claimed, measurements=[result]).is_success
    assert get(f"/pairs/{run}")["results"][0]["verdict"] == verdict
    assert note in pages.get(f"/pairs/{run}").text


def test_a_pair_that_cannot_run_is_refused_by_field(api, get, node):
    for change, field in [
        ({"on": "all"}, "on"),
        ({"on": "gpu"}, "on"),
        ({"rounds": 1}, "rounds"),
        ({"params": {"processes": 3}}, "params.processes"),
        ({"a": {"params": {"elements": 0}}}, "a.params.elements"),
        ({"b": {"params": {"kernels": "dot"}}}, "b.params"),
        ({"b": {"params": {"threads": 64}}}, "params.threads"),
    ]:
        assert api.post("/pairs", json=PAIR | change).json()["errors"][0]["field"] == field
    assert get("/runs")["items"] == []


def test_the_form_keeps_its_input_beside_an_error_and_then_submits(pages, node):
    form = {
        "workload": "stream",
        "params": "kernels=triad",
        "b_params": "elements=lots",
        "rounds": "4",
    }
    refused = pages.post("/pairs", data=form)
    assert refused.status_code == 422
    assert 'value="elements=lots"' in refused.text
    assert 'id="b_params-error">elements: must be' in refused.text
    waiting = pages.post("/pairs", data=form | {"b_params": "", "b_backend": "numpy"})
    assert (waiting.url.path, "<progress" in waiting.text) == ("/pairs/1", True)
    take_turns(node, {"numba": 1, "numpy": 2})
    assert ">slower<" in pages.get("/pairs/1").text
    assert len(pages.get("/pairs/1/rounds.csv").text.splitlines()) == 5
