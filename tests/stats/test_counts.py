"""Series in units that are no speeds, which may be zero, exactly constant or flickering."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from benchyard.cli.commands.detect import changes_in
from benchyard.core.units import SECONDS, unit_of
from benchyard.stats.changes.history import History
from benchyard.stats.changes.review import review, slowdowns_in
from benchyard.stats.verdicts.checks import Evidence, check

COUNT, RATE = unit_of("count:lower"), unit_of("ops/s:higher")
SPARSE = [0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0]


def changes(values, unit=COUNT):
    history = History(values, unit.lower_is_better, may_be_exact=not unit.is_speed)
    found = review(history)
    steps = [history.step(each.index, history.boundaries(found)) for each in found]
    json.dumps(list(map(asdict, steps)), allow_nan=False)
    return [
        (each.index, each.is_worse, each.verdict, step.describe(unit.metric))
        for each, step in zip(found, steps, strict=True)
    ]


def evidence(values, unit=COUNT):
    """For a check of the last value. An open slowdown freezes the baseline, as on the server."""
    *past, current = map(unit.log_speed, values)
    slow = [each.index for each in slowdowns_in(past, unit) if not each.recovered_index]
    end = min(slow, default=len(past))
    return Evidence([current], None, past[:end], slow_runs=past[end:], unit=unit)


def verdict(values, threshold=None, unit=COUNT):
    return check([evidence(values, unit)], threshold)[0].verdict


@pytest.mark.parametrize(
    ("before", "after", "is_worse", "text"),
    [(0, 3, True, "0 → 3"), (1000, 1001, True, "1,000 → 1,001"), (5, 0, False, "5 → 0")],
)
def test_a_step_in_a_constant_count_is_confirmed_by_its_first_result(before, after, is_worse, text):
    for later in (1, 40):
        assert changes([before] * 3 + [after] * later) == [(3, is_worse, "confirmed", text)]
    [finding] = check([evidence([before] * 3 + [after])])
    assert finding.verdict == ("regression" if is_worse else "improvement")
    assert (finding.baseline, finding.value) == (before, after)
    assert verdict([before] * 2) == "pass"


def test_retries_of_a_step_fail_until_it_is_fixed():
    values = [1000] * 10 + [1001] * 4
    assert verdict(values) == "regression"
    assert verdict([*values, 1000]) == "pass"
    again = [*values, 1000, 1000, 1000, 1002]
    assert [each[::2] for each in changes(again)] == [(10, "recovered"), (17, "confirmed")]
    assert verdict(again) == "regression"


def test_a_stated_threshold_holds_for_exact_steps():
    verdicts = [verdict([1000] * 10 + [last], threshold=0.05) for last in (1050, 1051)]
    assert verdicts == ["pass", "regression"]
    assert verdict([0] * 10 + [1], threshold=0.4) == "regression"


def test_a_constant_time_is_only_a_coarse_timer():
    values = [1000] * 30 + [1001]
    assert (changes(values, SECONDS), verdict(values, unit=SECONDS)) == ([], "pass")


@pytest.mark.parametrize(
    ("unit", "usual", "spike", "share"),
    [(COUNT, 0, 1, 0.1), (COUNT, 1000, 1001, 0.5), (COUNT, 3, 4, 0.2), (SECONDS, 1, 2, 0.2)],
)
def test_flicker_raises_no_alert_once_it_is_known(unit, usual, spike, share):
    values = np.where(np.random.default_rng(0).random(120) < share, spike, usual).tolist()
    late = [c for end in range(40, 120) for c in changes(values[:end], unit) if c[0] >= 39]
    assert late == []
    assert "regression" not in {verdict(values[:end], unit=unit) for end in range(40, 120)}
    assert changes(values + [spike] * 40, unit)[-1][1:3] == (True, "confirmed")


def test_a_mostly_zero_count_passes_with_a_usual_spike_and_fails_far_beyond():
    assert [verdict([*SPARSE, last]) for last in (0, 1, 500)] == ["pass", "pass", "regression"]
    assert changes(SPARSE + [500] * 8) == [(20, True, "confirmed", "0 → 500")]


def test_a_rate_that_falls_to_zero_is_a_regression():
    values = [100, 101, 99, 100.5, 98.5, 100.2, 0]
    assert changes(values, RATE) == [(6, True, "suspected", "100.1 ops/s → 0 ops/s")]
    [finding] = check([evidence(values, RATE)])
    assert (finding.verdict, finding.value) == ("regression", 0)


def test_constant_counts_do_not_change_the_verdict_on_a_time():
    time = evidence([1, 1.04, 0.97, 1.02, 1.08], SECONDS)
    assert check([time, *[evidence([7] * 20)] * 30])[0] == check([time])[0]


def test_detect_takes_counts(tmp_path):
    (tmp_path / "h.jsonl").write_text('{"id": "a", "values": [0, 0, 0, 3]}')
    assert changes_in(tmp_path / "h.jsonl", are_counts=True) == {"a": [3]}
