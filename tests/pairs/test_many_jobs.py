"""Version 0.1.0 stored a pair as two jobs for each round. Some are still queued at an upgrade."""

import pytest

from benchyard.core.cases import Case
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.db.scope import scoped_to
from benchyard.jobs.submission import queue_run
from benchyard.stats.verdicts.pairs import abba_order
from tests.support.api import measurement


@pytest.fixture
def stored_pair(sessions, node):
    def stored_pair(rounds=10):
        params = {"kernels": "triad", "processes": 1}
        sides = [Case.parse("stream", params, backend) for backend in ("auto", "numpy")]
        cases = [sides[side] for side in abba_order(rounds)]
        with sessions() as session, scoped_to(session, DEFAULT_PROJECT_ID):
            run = queue_run(
                session, cases, on=f"{node.id}:cpu", name="old", tags={}, origin="paired"
            )
            session.commit()
            return run.id

    return stored_pair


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
def test_cases_alternate_on_one_node_and_drift_drops_out(stored_pair, get, node, seconds, verdict):
    queued = get(f"/pairs/{stored_pair()}")
    assert (queued["where"], queued["b"], queued["outcome"]) == (
        "alpha",
        "backend=numpy",
        "waiting",
    )
    order = take_turns(node, {"numba": 1, "numpy": seconds})
    assert order == ["numba", "numpy", "numpy", "numba"] * 5

    found = get(f"/pairs/{queued['id']}")
    [result] = found["results"]
    assert (found["outcome"], result["verdict"]) == ("decided", verdict)
    assert result["speedup"]["ratio"] == pytest.approx(1 / seconds, rel=1e-3)
    assert result["speedup"]["low"] < 1 / seconds < result["speedup"]["high"]
    assert get("/comparisons")["sides"] == []  # Its turns are no node's latest result.


def test_there_is_no_verdict_before_the_end_or_after_a_failure(
    stored_pair, api, get, node, either_database
):
    run = stored_pair(rounds=6)
    take_turns(node, {"numba": 1, "numpy": 2}, 11)
    assert get(f"/pairs/{run}")["results"][0]["verdict"] == "inconclusive"
    node.report(node.claim(), measurements=[], error="It crashed.")
    found = get(f"/pairs/{run}")
    assert (found["outcome"], found["results"][0]["verdict"]) == ("failed", "inconclusive")
    assert [each["id"] for each in get("/pairs")["items"]] == [run]

    [again] = api.post(f"/runs/{run}/rerun").json()["jobs"]
    assert (again["pair"]["rounds"], again["pair"]["b"]) == (6, "backend=numpy")
    assert [case["b"]["backend"] for case in node.claim()["pair"]["cases"]] == ["numpy"]


@pytest.mark.parametrize(
    ("is_contended", "verdict", "note"),
    [
        (lambda turn, backend: turn == 5, "no difference", "1 of 10 rounds, which do not count"),
        (lambda turn, backend: backend == "numpy", "inconclusive", "too few are left"),
        (lambda turn, backend: True, "no difference", "both cases were disturbed count"),
    ],
)
def test_a_contended_turn_is_never_compared_with_a_clean_one(
    stored_pair, get, pages, node, is_contended, verdict, note
):
    run = stored_pair()
    for turn in range(20):
        claimed = node.claim()
        flags = ["contended"] * is_contended(turn, claimed["case"]["backend"])
        result = measurement("triad", [[6 if flags else 1]], flags=flags)
        assert node.report(claimed, measurements=[result]).is_success
    assert get(f"/pairs/{run}")["results"][0]["verdict"] == verdict
    assert note in pages.get(f"/pairs/{run}").text
