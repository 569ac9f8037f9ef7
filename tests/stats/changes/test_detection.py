import json
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.detection import read_set, score, tally
from benchyard.cli.commands.detect import changes_in
from benchyard.core.errors import BadInput
from benchyard.stats.changes.detection import DEFAULT_TUNING, find_change_points
from benchyard.stats.changes.steps import measure_step
from tests.support.processes import cli

SEEDS = range(10)


def noisy(*levels, noise=0.01, seed=0):
    """Levels are (count, value)."""
    values = np.concatenate([np.full(count, float(value)) for count, value in levels])
    return values * np.random.default_rng(seed).normal(1, noise, len(values))


@pytest.mark.parametrize("at", [0, 30, 58, 59])
@pytest.mark.parametrize("factor", [0.01, 1.2, 1000])
def test_one_spike_is_no_change(at, factor):
    for seed in SEEDS:
        values = noisy((60, 100), seed=seed)
        values[at] *= factor
        assert find_change_points(values) == []


def test_a_large_step_does_not_hide_a_later_small_one():
    for seed in SEEDS:
        assert find_change_points(noisy((40, 100), (20, 50), (10, 45), seed=seed)) == [40, 60]


@pytest.mark.parametrize("values", [[], [5], [1, 2, 4], [7] * 8, [7] * 1000])
def test_a_short_or_constant_series_has_no_change(values):
    assert find_change_points(values) == []


def test_a_step_without_any_noise_is_found():
    assert find_change_points([10] * 300 + [11] * 20) == [300]


@pytest.mark.parametrize("count", [50, 200, 1000, 5000])
@pytest.mark.parametrize("noise", [0, 0.01, 0.02])
def test_a_slow_drift_that_adds_up_to_ten_per_cent_is_reported(count, noise):
    assert find_change_points(noisy((count, 100), noise=noise) * np.linspace(1, 1.1, count))


def test_steps_are_found_wherever_they_lie_in_a_long_series():
    values = noisy(*[(37, 100 + 10 * (turn % 2)) for turn in range(100)])
    assert find_change_points(values) == list(range(37, 3700, 37))


def test_a_step_that_no_one_window_shows_is_found_in_a_long_series():
    [change] = find_change_points(noisy((5000, 100), (5000, 102.5), noise=0.08))
    assert abs(change - 5000) < 150


def test_noise_with_two_modes_is_no_change_but_its_shift_is():
    random = np.random.default_rng(1)
    values = random.choice([100, 130], 120) * random.normal(1, 0.005, 120)
    assert find_change_points(values) == []
    values[70:] *= 1.08
    assert find_change_points(values) == [pytest.approx(70, abs=2)]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 150), st.floats(1e-300, 1e300)), min_size=1, max_size=6))
def test_changes_are_ordered_indices_whatever_the_values(levels):
    values = noisy(*levels)
    changes = find_change_points(values)
    assert changes == sorted(set(changes))
    assert all(0 < change < len(values) for change in changes)


def test_the_interval_of_a_step_holds_the_truth_95_times_in_100():
    steps = [
        measure_step(*np.split(noisy((20, 100), (7, 90), noise=0.02, seed=seed), [20]))
        for seed in range(1000)
    ]
    assert 0.93 < np.mean([step.low <= -0.1 <= step.high for step in steps]) < 0.975
    assert np.median([step.change for step in steps]) == pytest.approx(-0.1, abs=0.001)


def test_one_result_after_a_few_has_no_interval():
    step = measure_step(np.full(6, 4.0), np.array([5.0]))
    assert astuple(step) == (4, pytest.approx(5), pytest.approx(0.25), None, None)


def test_the_score_on_real_histories_holds(real_histories):
    f1, alarms = score(np.array([tally(each, DEFAULT_TUNING) for each in read_set(real_histories)]))
    assert f1 >= 0.72
    assert alarms <= 1.0


def test_detect_prints_the_first_index_after_each_change(tmp_path):
    lines = [{"id": "a", "values": list(noisy((20, 5), (20, 6)))}, {"id": 7, "values": [1, 2, 3]}]
    (tmp_path / "h.jsonl").write_text("\n\n".join(map(json.dumps, lines)))
    done = cli("detect", tmp_path / "h.jsonl")
    assert json.loads(done.stdout) == {"a": [20], "7": []}
    assert "'7': too little history" in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": "a", "values": [1, 0]}', "line 1: values.1: must be more than 0"),
        ('{"id": "a", "values": [NaN]}', "line 1: values.0: must be a finite number"),
        ('{"id": "a", "values": []}\n{"id": "a", "values": []}', "line 2: the id 'a' was used"),
        ("[1, 2", "line 1: must be"),
    ],
)
def test_detect_names_the_line_that_is_wrong(tmp_path, text, message):
    (tmp_path / "h.jsonl").write_text(text)
    with pytest.raises(BadInput, match=message):
        changes_in(tmp_path / "h.jsonl")


def test_both_ends_of_a_segment_of_ten_points_are_found():
    for seed in SEEDS:
        assert find_change_points(noisy((20, 100), (10, 200), (10, 120), seed=seed)) == [20, 30]
