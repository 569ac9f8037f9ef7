from statistics import fmean

import pytest

from benchyard.stats.verdicts.speedups import log_speeds_of_processes, mean_log_speed


@pytest.mark.parametrize("seconds", [[], [2.0], [2.0, 3.0], [5.0, 1.0, 2.0], [9.0, 1.0, 4.0, 2.0]])
def test_the_fast_mean_of_log_speeds_equals_the_plain_one(seconds):
    plain = fmean(log_speeds_of_processes(1.5, seconds))
    assert mean_log_speed(1.5, seconds) == pytest.approx(plain, abs=1e-12)
