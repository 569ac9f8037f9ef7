import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchyard.stats.estimates import sample_variance
from benchyard.stats.verdicts import outliers, pairs, speedups
from benchyard.stats.verdicts.checks import Evidence, check


def log_speeds(*speeds):
    return [math.log(speed) for speed in speeds]


def steady(speed, count, noise=0.01):
    draws = random.Random(count)
    return [math.log(speed) + draws.gauss(0, noise) for _ in range(count)]


def verdict(current, baseline=None, history=(), threshold=0.05):
    [finding] = check([Evidence(current, baseline, history)], threshold)
    return finding.verdict


def test_an_interval_is_students():
    # Four degrees of freedom: the tables give 2.776.
    variance = sample_variance([-2, -1, 0, 1, 2]).times(1 / 5)
    assert variance.margin(0.025) == pytest.approx(2.776 * math.sqrt(0.5), rel=1e-3)


@pytest.mark.parametrize("speed", [50, 100, 200])
def test_one_process_with_no_history_is_inconclusive(speed):
    assert verdict(log_speeds(speed), log_speeds(100)) == "inconclusive"
    assert verdict(log_speeds(speed), None, log_speeds(100, 100)) == "inconclusive"


@pytest.mark.parametrize(
    ("speed", "expected"), [(88, "regression"), (99, "pass"), (115, "improvement")]
)
def test_history_lets_one_process_be_judged(speed, expected):
    assert verdict(log_speeds(speed), None, steady(100, 20)) == expected


def test_a_sure_change_within_the_threshold_passes():
    now, history = log_speeds(93, 93.1, 92.9), steady(100, 30, 0.002)
    assert verdict(now, None, history, threshold=0.05) == "regression"
    assert verdict(now, None, history, threshold=0.10) == "pass"


def test_a_series_too_noisy_to_rule_a_regression_out_does_not_pass():
    assert verdict(log_speeds(80, 100, 125), log_speeds(80, 100, 125)) == "inconclusive"
    assert verdict(log_speeds(100, 100, 100), None, steady(100, 30, 0.15)) == "inconclusive"


def test_constant_figures_are_judged():
    same = [Evidence([1.0] * 3, [1.0] * 3, [1.0] * 10) for _ in range(20)]
    found = check([*same, Evidence([0.8] * 3, [1.0] * 3, [1.0] * 10)])
    assert [each.verdict for each in found] == ["pass"] * 20 + ["regression"]


def test_an_old_step_is_neither_noise_nor_the_baseline():
    history = steady(50, 18) + steady(100, 12)
    assert verdict(log_speeds(100), None, history) == "pass"
    assert verdict(log_speeds(88), None, history) == "regression"


@pytest.mark.parametrize("retries", [1, 2, 3])
def test_retrying_a_regression_does_not_make_it_pass(retries):
    assert verdict(log_speeds(80), None, steady(100, 20) + steady(80, retries)) == "regression"


@pytest.mark.parametrize("length", [1, 2, 5])
def test_one_dip_is_no_noise_and_excuses_no_slowdown(length):
    history = steady(100, 12) + steady(70, length) + steady(100, 4)
    assert verdict(log_speeds(100), None, history) == "pass"
    assert verdict(log_speeds(85), None, history) == "regression"
    assert verdict(log_speeds(70), None, history) == "regression"


def test_a_habit_of_dipping_makes_its_like_inconclusive_until_it_outlasts_the_reruns():
    history = steady(100, 8) + log_speeds(70) + steady(100, 9) + log_speeds(71) + steady(100, 7)
    assert verdict(log_speeds(100), None, history) == "pass"
    assert verdict(log_speeds(70), None, history) == "inconclusive"
    assert verdict(log_speeds(30), None, history) == "regression"
    [retried] = check([Evidence(log_speeds(70), None, history, slow_runs=steady(70, 6))])
    assert retried.verdict == "regression"


def test_a_retry_that_falls_within_the_threshold_by_chance_does_not_pass():
    def retry(speed):
        return check([Evidence(log_speeds(speed), None, steady(100, 20), slow_runs=steady(93, 5))])[
            0
        ]

    assert (retry(95.5).verdict, retry(99.5).verdict) == ("inconclusive", "pass")


def test_a_fall_back_from_a_brief_rise_is_inconclusive_and_from_a_lasting_one_a_regression():
    assert verdict(log_speeds(100), None, steady(100, 24) + steady(200, 6)) == "inconclusive"
    assert verdict(log_speeds(100), None, steady(100, 18) + steady(200, 12)) == "regression"


def test_heavy_tails_in_the_other_series_make_a_modest_fall_inconclusive():
    def beside(history, speed):
        others = [Evidence(log_speeds(100), None, history)] * 8
        return check([Evidence(log_speeds(speed), None, steady(100, 30, 0.02)), *others])[0].verdict

    spiky = steady(100, 14) + log_speeds(80) + steady(100, 15)
    assert beside(steady(100, 30), 91) == "regression"
    assert (beside(spiky, 91), beside(spiky, 70)) == ("inconclusive", "regression")


def test_one_disturbed_process_among_many_quiet_series_is_no_regression():
    quiet = [Evidence(steady(100, 3 + n % 3), steady(100, 3 + n % 4)) for n in range(50)]
    found = check([Evidence(log_speeds(100, 100, 50), steady(100, 3)), *quiet])
    assert found[0].verdict == "inconclusive"


def test_a_slowdown_of_every_series_is_not_taken_for_noise():
    slowed = [Evidence(steady(85, 3 + n % 3), steady(100, 3 + n % 4)) for n in range(50)]
    assert {each.verdict for each in check(slowed)} == {"regression"}


LOG_SPEEDS = st.lists(st.floats(-40, 40), min_size=1, max_size=4)


@given(
    st.lists(
        st.tuples(LOG_SPEEDS, LOG_SPEEDS, st.lists(st.floats(-40, 40), max_size=8)), max_size=14
    )
)
def test_any_figures_get_a_finite_answer(series):
    for finding in check([Evidence(*each) for each in series]):
        assert all(end is None or math.isfinite(end) for end in finding.change.interval())


def test_the_abba_order_cancels_a_steady_drift():
    order = pairs.abba_order(4)
    assert order == [0, 1, 1, 0, 0, 1, 1, 0]
    a, b = ([-0.01 * turn for turn, each in enumerate(order) if each == side] for side in (0, 1))
    assert pairs.ratio(list(zip(a, b, strict=True))).change.log_value == pytest.approx(0)


def test_a_pair_that_is_short_or_wild_is_inconclusive():
    assert pairs.ratio([(0, 1)] * 3).verdict == "inconclusive"
    assert pairs.ratio([(0, 0.3), (0, -0.3)] * 3).verdict == "inconclusive"


def test_two_nodes_cannot_tell_which_is_the_outlier():
    [found] = outliers.standings([{"a": log_speeds(100, 100), "b": log_speeds(50, 50)}], 0.05)
    assert {each.verdict for each in found.values()} == {"inconclusive"}


@given(st.permutations(range(12)))
def test_the_order_of_the_nodes_does_not_change_their_standing(order):
    speeds = [100, 101, 99, 100.5, 99.5, 100, 102, 98, 101, 80, 60, 130]
    case = {str(node): log_speeds(speeds[node]) for node in order}
    [found] = outliers.standings([case], 0.05)
    assert [found[str(n)].verdict for n in range(12)] == ["typical"] * 9 + ["slow", "slow", "fast"]
    assert found == outliers.standings([dict(sorted(case.items()))], 0.05)[0]


def test_a_figure_from_one_process_has_no_interval_and_tight_processes_no_tight_one():
    assert speedups.of_result(0, [0]).interval() == (None, None)
    assert speedups.of_result(0, [0, 0, 0]).interval() == pytest.approx((0.96, 1.04), abs=0.002)
