import pytest

from tests.support.api import measurement
from tests.support.fleet import cases

SUITE = cases("fully-connected", batch=[1, 2, 3])


def last_is(value, otherwise):
    return lambda machine, case: value if case is SUITE[-1] else otherwise


@pytest.fixture
def before(fleet):
    fleet.add("ash")
    return fleet.run(SUITE, tags={"branch": "main"})


def test_a_regression_is_named_with_its_size_and_what_changed(fleet, get, before, either_database):
    fleet.machines[0].environment["numpy"] = "2.5"
    same, slower = fleet.run(SUITE), fleet.run(SUITE, speed=last_is(0.8, 1))
    assert get(f"/checks/{same}", baseline=before)["verdict"] == "pass"
    found = get(f"/checks/{slower}", baseline="branch=main")
    assert (found["verdict"], found["baseline_id"]) == ("regression", before)
    worst = found["results"][0]
    assert worst["case"] == "fully-connected 3×512×512"
    assert worst["low"] < 0.8 < worst["high"] < 1
    assert worst["value"] / worst["baseline"] == pytest.approx(worst["speedup"])
    assert "`numpy 2.4 → 2.5`" in found["markdown"]
    assert "| regression | `fully-connected 3×512×512` | `ash-01 numba" in found["markdown"]
    assert get(f"/checks/{slower}", baseline=before, threshold=25)["verdict"] == "pass"


def test_a_job_that_did_not_succeed_never_passes(fleet, get, before):
    for state, verdict in [
        ("failed", "failed"),
        ("cancelled", "inconclusive"),
        ("queued", "inconclusive"),
        ("running", "inconclusive"),
    ]:
        found = get(
            f"/checks/{fleet.run(SUITE, state=last_is(state, 'succeeded'))}", baseline=before
        )
        assert (found["verdict"], len(found["results"])) == (verdict, 3)


def test_a_case_that_either_run_lacks_never_passes(fleet, api, get, before):
    fewer, more, excluded = fleet.run(SUITE[:2]), fleet.run(SUITE + cases("peak")), fleet.run(SUITE)
    api.patch(f"/runs/{excluded}", json={"is_excluded": True})
    elsewhere = fleet.run(SUITE, on=fleet.add("ash"))
    for run, reason in [
        (fewer, "Only the baseline has this result."),
        (more, "The baseline has no such result."),
        (excluded, "Its result is excluded."),
        (elsewhere, "The baseline has it only on another node, backend or size."),
    ]:
        found = get(f"/checks/{run}", baseline=before)
        assert (found["verdict"], found["results"][0]["reason"]) == ("inconclusive", reason)


def test_a_wrong_answer_fails_the_check(api, get, node):
    node.run(api, params={"kernels": ["triad"]})
    api.post("/jobs", json={"workload": "stream", "params": {"kernels": ["triad"]}})
    wrong = measurement("triad", check={"error": 1.0, "tolerance": 1e-9})
    assert node.report(node.claim(), measurements=[wrong]).is_success
    assert get("/checks/2", baseline=1)["verdict"] == "failed"


def test_history_is_the_default_baseline_and_later_runs_do_not_alter_a_verdict(
    fleet, get, either_database
):
    fleet.add("ash")
    quick = cases("pi-lstm", processes=1)
    first, second, *_, steady = (fleet.run(quick) for _ in range(8))
    slower = fleet.run(quick, speed=lambda *_: 0.8)
    found = get(f"/checks/{slower}")
    assert found["results"][0]["value"] > found["results"][0]["baseline"]  # A time.
    for _ in range(6):
        fleet.run(quick, speed=lambda *_: 0.8)
    assert get(f"/checks/{slower}") == found
    verdicts = [get(f"/checks/{run}")["verdict"] for run in (first, second, steady, slower)]
    assert verdicts == ["inconclusive", "inconclusive", "pass", "regression"]


def test_a_tag_means_its_latest_finished_run_with_these_cases(fleet, api, get, before):
    main = {"branch": "main"}
    wanted = fleet.run(SUITE, tags=main)
    fleet.run(cases("peak"), tags=main)
    fleet.run(SUITE, tags=main, state=last_is("running", "succeeded"))
    run = fleet.run(SUITE, tags=main)
    assert get(f"/checks/{run}", baseline="branch=main")["baseline_id"] == wanted
    for baseline, status in [
        ("branch=x", 404),
        ("99", 404),
        ("nonesuch", 422),
        (run, 422),
        ("9" * 30, 422),
    ]:
        assert api.get(f"/checks/{run}", params={"baseline": baseline}).status_code == status


def test_a_misspelt_option_is_refused(api, before):
    for path in (f"/checks/{before}", "/rankings", "/comparisons"):
        reply = api.get(path, params={"basline": "branch=main"})
        assert (reply.status_code, "basline" in reply.text) == (422, True)


def test_names_stay_text_in_markdown(fleet, get):
    fleet.add("ash", hostname="a`|![x](y)")
    summary = get(f"/checks/{fleet.run(SUITE[:1], name='`@everyone')}")["markdown"]
    assert "(`'@everyone`)" in summary
    assert "| `a'¦![x](y) numba threads=32` |" in summary
