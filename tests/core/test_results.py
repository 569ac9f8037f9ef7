import pytest

from benchyard.core.cases import Case
from benchyard.core.job_results import summarise
from benchyard.core.measurements import Measurement
from tests.support.api import measurement

CASE = Case.parse("stream", {"elements": 1000, "threads": 1}, "numba")


def summary(*by_process, **rest):
    return summarise(CASE, Measurement(**measurement("triad", by_process, **rest)))


def test_the_rate_uses_the_best_time_without_the_first_pass():
    raw = measurement("triad", [[4.0, 2.0, 3.0]])
    raw["samples"][0]["first_pass"] = 0.5
    result = summarise(CASE, Measurement(**raw))
    assert (result.bytes_per_second, result.flops_per_second) == (12_000, 1000)
    assert dict(result.seconds) == {"min": 2, "median": 3, "mean": 3, "max": 4}


def test_each_process_counts_once_however_many_samples_it_took():
    result = summary([1.0] * 99, [2.0], [6.0])
    assert (result.seconds.median, result.seconds.mean, result.spread) == (2, 3, 2.5)


def test_one_process_gives_no_spread():
    assert summary([1.0, 1.01]).spread is None


@pytest.mark.parametrize(
    ("by_process", "is_noisy"),
    [
        ([[1.0, 1.01, 1.02], [1.01, 1.02, 1.03]], False),
        ([[1.0] * 9 + [50.0]], False),
        ([[1.0, 1.2, 1.4]], True),
        ([[1.0, 1.0], [1.2, 1.2]], True),
    ],
)
def test_noise_within_or_between_processes_is_flagged_but_one_outlier_is_not(by_process, is_noisy):
    assert ("noisy" in summary(*by_process).flags) == is_noisy


@pytest.mark.parametrize("error", [0.5, None])
def test_a_wrong_result_has_no_rate(error):
    result = summary([1.0], check={"error": error, "tolerance": 1e-6})
    assert (result.valid, result.bytes_per_second, result.flops_per_second) == (False, None, None)
