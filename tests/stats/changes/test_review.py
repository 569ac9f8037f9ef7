import numpy as np
import pytest

from benchmarks.confirmation import Replay
from benchyard.stats.changes.history import History
from benchyard.stats.changes.review import review
from benchyard.stats.thresholds import MAX_RERUNS


def jittered(values, noise=0.01):
    return np.array(values, float) * np.random.default_rng(0).normal(1, noise, len(values))


def replayed(values, lower_is_better=True, noise=0.01):
    """Reruns take the values that follow."""
    replay, upcoming = Replay(lower_is_better), iter(jittered(values, noise))
    while replay.take_scheduled(upcoming):
        pass
    return replay


def at_once(values):
    return review(History(jittered(values), True))


def verdicts(changes):
    return [(change.index, change.is_worse, change.verdict) for change in changes]


def test_a_lasting_step_is_confirmed_from_its_first_point_and_only_once():
    replay = replayed([100] * 20 + [110] * 50)
    assert verdicts(replay.changes) == [(20, True, "confirmed")]
    assert len(replay.reruns) == MAX_RERUNS


def test_a_spike_is_dropped_after_two_reruns():
    replay = replayed([100] * 20 + [150] + [100] * 20)
    assert replay.changes == []
    assert len(replay.reruns) == 2


def test_one_normal_rerun_does_not_save_a_slow_series():
    replay = replayed([100] * 20 + [120, 120, 100] + [120] * 4)
    assert verdicts(replay.changes) == [(20, True, "confirmed")]


@pytest.mark.parametrize(
    ("lower_is_better", "after", "is_worse"),
    [(True, 110, True), (True, 90, False), (False, 110, False), (False, 90, True)],
)
def test_lower_bandwidth_is_worse_and_lower_time_is_better(lower_is_better, after, is_worse):
    replay = replayed([100] * 20 + [after] * 20, lower_is_better)
    assert verdicts(replay.changes) == [(20, is_worse, "confirmed")]
    assert bool(replay.reruns) == is_worse


def test_a_second_step_right_after_the_first_is_its_own():
    replay = replayed([100] * 20 + [120] * 8 + [150] * 7)
    assert verdicts(replay.changes) == [(20, True, "confirmed"), (22, True, "confirmed")]


def test_five_good_results_are_a_recovery_and_no_improvement():
    slow = [100] * 20 + [120] * 9
    assert replayed(slow + [100] * 4).changes[0].verdict == "confirmed"
    for good in (5, 30):
        [change] = replayed(slow + [100] * good).changes
        assert (change.verdict, change.recovered_index) == ("recovered", 23)


def test_a_relapse_is_a_new_regression():
    replay = replayed([100] * 20 + [120] * 9 + [100] * 5 + [120] * 7)
    assert verdicts(replay.changes) == [(20, True, "recovered"), (28, True, "confirmed")]


def test_the_uneven_points_of_a_recovery_are_no_regression():
    replay = replayed([100] * 20 + [130] * 9 + [80] + [100] * 12)
    assert verdicts(replay.changes) == [(20, True, "recovered")]


def test_the_end_of_a_fast_episode_is_no_regression():
    replay = replayed([100] * 30 + [70] * 4 + [100] * 20)
    assert not any(change.is_real for change in replay.changes)


def test_a_step_within_the_control_limits_is_confirmed_by_the_history():
    replay = replayed([100] * 40 + [102.5] * 40, noise=0.005)
    assert verdicts(replay.changes) == [(40, True, "confirmed")]
    assert replay.reruns == []


def test_a_slow_drift_is_confirmed_as_it_comes():
    changes = replayed(np.linspace(100, 110, 200)).changes
    assert any(change.is_worse and change.verdict == "confirmed" for change in changes)


def test_a_whole_history_gives_its_regressions_recoveries_and_improvements():
    changes = at_once([100] * 30 + [120] * 20 + [100] * 30 + [80] * 30 + [90] * 30 + [99])
    assert verdicts(changes) == [
        (30, True, "recovered"),
        (80, False, "confirmed"),
        (110, True, "confirmed"),
        (140, True, "suspected"),
    ]


def test_a_partial_fix_that_leaves_a_large_loss_is_no_recovery():
    changes = at_once([100] * 20 + [200] * 10 + [120] * 10)
    assert verdicts(changes) == [(20, True, "confirmed"), (30, False, "confirmed")]


def test_a_spike_just_before_a_step_is_not_taken_for_its_start():
    assert verdicts(at_once([100] * 20 + [115, 100] + [115] * 8)) == [(22, True, "confirmed")]


def test_a_slowdown_like_earlier_episodes_is_suspected_until_it_ends_or_has_lasted():
    episodes = ([100] * 6 + [135] * 2) * 4 + [100] * 6
    assert verdicts(at_once(episodes + [130] * 10)) == [(38, True, "suspected")]
    assert verdicts(at_once(episodes + [130] * 10 + [100] * 10)) == []
    assert verdicts(at_once(episodes + [130] * 21)) == [(38, True, "confirmed")]


@pytest.mark.parametrize("slow_count", [7, 13, 16, 100])
@pytest.mark.parametrize("noise", [0, 0.003, 0.01])
def test_a_step_is_placed_on_its_first_result_however_many_follow(slow_count, noise):
    history = History(jittered([100] * 30 + [115] * slow_count, noise), True)
    assert verdicts(review(history)) == [(30, True, "confirmed")]
