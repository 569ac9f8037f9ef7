"""Quick versions of `python -m benchmarks.verdicts`, which gives the rates with intervals."""

from functools import partial

import pytest

from benchmarks.verdicts import (
    Noise,
    check_trial,
    ranking_trial,
    real_trial,
    retry_trial,
    simulate,
    steady_log_speeds,
)
from tests.support.processes import ROOT

HISTORIES = ROOT.parent / "shared/data/histories/histories.jsonl.gz"


def test_unchanged_code_passes_a_check_of_200_series():
    outcomes = simulate(partial(check_trial, Noise(), 0), 300)
    assert outcomes["regression"] < 3
    assert outcomes["pass"] >= 285


def test_one_regression_of_10_percent_among_200_series_fails_the_check():
    assert simulate(partial(check_trial, Noise(), 0.1), 300)["regression"] >= 270


@pytest.mark.parametrize(
    "noise",
    [
        Noise(process=0.002, run=0.04, series=50),
        Noise(process=0.002, run=0.04, series=6, history=20, against_history=True),
        Noise(process=0.002, run=0.02, series=6),
    ],
)
def test_noise_between_runs_that_the_processes_hide_is_no_regression(noise):
    assert simulate(partial(check_trial, noise, 0), 200)["regression"] <= 4


def test_real_noise_seldom_fails_a_check_and_a_regression_still_does():
    if not HISTORIES.exists():
        pytest.skip("The real histories are not here.")
    trial = partial(real_trial, steady_log_speeds(HISTORIES, "steady"), 20)
    assert simulate(partial(trial, 0), 200)["regression"] <= 3
    assert simulate(partial(trial, 0.1), 50)["regression"] >= 45


@pytest.mark.parametrize("good_runs", [3, 8])
def test_no_retry_passes_once_a_small_regression_has_failed(good_runs):
    outcomes = simulate(partial(retry_trial, good_runs, 15), 60)
    assert outcomes["passes later"] == 0
    assert outcomes["holds"] >= 50


def test_a_ranking_finds_the_slow_node_and_spares_the_healthy():
    assert simulate(partial(ranking_trial, 20, 10, 0, 0), 100)["none"] >= 99
    assert simulate(partial(ranking_trial, 20, 10, 10, 0.1), 100)["found"] >= 97
    assert simulate(partial(ranking_trial, 5, 6, 1, 0.2), 100)["found"] >= 90
