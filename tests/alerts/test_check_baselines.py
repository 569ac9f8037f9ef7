"""Checks against a series' history, and the alerts that decide what its baseline is."""

import math

import pytest
from typer.testing import CliRunner

from benchyard.cli import main
from tests.alerts.yard import sqlite_only
from tests.support.api import ADMIN_TOKEN

SLOW = 1 / 0.7


def run(yard, seconds):
    return yard.post([seconds], run="CI")["run_id"]


def verdicts(yard, times, is_analysed=False):
    found = []
    for seconds in times:
        found.append(yard.check(run(yard, seconds))["verdict"])
        if is_analysed:
            yard.analyse()
    return found


@pytest.mark.parametrize("is_analysed", [False, True])
@pytest.mark.parametrize("good_runs", [0, 3, 11])
@sqlite_only
def test_a_failure_and_its_retry_hide_nothing_later(yard, good_runs, is_analysed):
    yard.post([1] * 5)
    times = [SLOW] * 2 + [1] * (2 + good_runs) + [1.31]
    expected = ["regression"] * 2 + ["pass"] * (2 + good_runs) + ["regression"]
    assert verdicts(yard, times, is_analysed) == expected


@pytest.mark.parametrize(
    ("settings", "good_runs", "is_analysed"),
    [("sqlite", 2, False), ("postgres", 2, True), ("postgres", 40, False), ("sqlite", 40, True)],
    indirect=["settings"],
)
def test_no_number_of_retries_passes_until_the_alert_is_closed_as_expected(
    yard, good_runs, is_analysed
):
    yard.post([1] * good_runs)
    first = run(yard, SLOW)
    assert yard.check(first)["verdict"] == ("inconclusive" if good_runs == 2 else "regression")
    assert verdicts(yard, [SLOW] * 8, is_analysed) == ["regression"] * 8
    yard.post([SLOW] * 300)
    assert verdicts(yard, [SLOW] * 2, is_analysed) == ["regression"] * 2

    yard.analyse()
    [alert], last = yard.alerts(), run(yard, SLOW)
    found = yard.check(last)
    assert found["results"][0]["baseline"] == pytest.approx(1, abs=0.01)
    assert found["results"][0]["alert_id"] == alert["id"]
    for state in ("acknowledged", "noise"):
        yard.triage(state=state)
        assert yard.check(last)["verdict"] == "regression"
    yard.triage(state="expected")
    assert [yard.check(each)["verdict"] for each in (first, last)] == ["pass", "pass"]
    assert verdicts(yard, [SLOW, 1.3 * SLOW]) == ["pass", "regression"]
    yard.triage(state="open")
    assert yard.check(last)["verdict"] == "regression"


@pytest.mark.parametrize(
    ("good_runs", "seconds", "threshold", "failures"),
    [(1, SLOW, 5, 3), (2, SLOW, 5, 2), (4, 1.12, 5, 2), (20, SLOW, 5, 1), (30, 1.03, 1, 5)],
)
@sqlite_only
def test_a_check_that_keeps_failing_names_the_command_that_accepts_the_slowdown(
    yard, served, good_runs, seconds, threshold, failures
):
    yard.post([1] * good_runs)
    last = [run(yard, seconds) for _ in range(failures)][-1]
    assert "`benchyard alerts --series 1`" in yard.check(last, threshold=threshold)["markdown"]
    yard.analyse()
    found = yard.check(last, threshold=threshold)
    assert found["verdict"] == "regression"
    command = found["advice"].split("`")[1].removeprefix("benchyard ")
    access = {"BENCHYARD_URL": served, "BENCHYARD_TOKEN": ADMIN_TOKEN}
    assert CliRunner().invoke(main.app, command, env=access).exit_code == 0
    assert yard.check(run(yard, seconds), threshold=threshold)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("good", "slow"),
    [
        ([1.8, 1.1, 1.4, 3.2, 0.8, -1.6, -0.4, 0.4], [10.2, 4.0, 10.1, 5.3, 6.0, 4.4, 7.1, 5.0]),
        ([0.6, -3.8, -0.6, 1.3, -1.2, 0.0, 1.6, 2.1], [6.7, 5.9, 3.0, 8.4, 2.7, 3.1, 7.7, 6.0]),
        ([0.9, 1.5, 2.2, -0.6, 0.2], [8.1, 7.7, 6.1, 4.5, 4.0, 7.6, 11.7, 6.8]),
        ([2, -2, 1, -1, 0] * 4, [8, 7, 9, 6, 8, 1.5, 7, 8]),
    ],
)
@sqlite_only
def test_no_retry_of_a_regression_near_the_noise_passes_by_chance(yard, good, slow):
    """The figures are how many percent longer each run takes."""

    def times(percents):
        return [math.exp(each / 100) for each in percents]

    yard.post(times(good))
    found = verdicts(yard, times(slow))
    assert "pass" not in found[found.index("regression") :]
    yard.analyse()
    for alert in yard.alerts(state="open"):
        yard.triage(alert["id"], state="expected")
    assert verdicts(yard, times([6])) == ["pass"]


@sqlite_only
def test_a_retry_does_not_pass_against_the_failed_run_of_its_own_branch(yard):
    def verdict(seconds, branch):
        run_id = yard.post([seconds], tags={"branch": branch})["run_id"]
        return yard.check(run_id, baseline="branch=main")["verdict"]

    for _ in range(6):
        yard.post([1], tags={"branch": "main"})
    assert [verdict(SLOW, "main") for _ in range(3)] == ["regression"] * 3
    assert verdict(SLOW, "innocent") == "pass"
    yard.analyse()
    yard.triage(state="expected")
    assert verdict(SLOW, "main") == "pass"


@sqlite_only
def test_a_fix_passes_at_once_and_half_a_fix_never(yard):
    yard.post([1] * 10 + [2] * 10)
    assert verdicts(yard, [1.2] * 12 + [1], is_analysed=True) == ["regression"] * 12 + ["pass"]


@sqlite_only
def test_accepting_one_slowdown_does_not_accept_the_next(yard):
    yard.post([1] * 10 + [1.2] * 2 + [2] * 2)
    yard.analyse()
    second, first = sorted(yard.alerts(), key=lambda alert: -alert["largest"]["first_result_id"])
    yard.triage(first["id"], state="expected")
    assert verdicts(yard, [2] * 10, is_analysed=True) == ["regression"] * 10
    assert yard.check(run(yard, 2))["results"][0]["alert_id"] == second["id"]
