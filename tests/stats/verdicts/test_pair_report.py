import math
import random
from collections import Counter

import pytest
from scipy import stats

from benchyard.core.case_spec import CaseSpec
from benchyard.core.pairing import Both, CaseRounds, PairProgress, PairSpec, ResultRounds, Round
from benchyard.stats.verdicts.pair_report import judge, speedup_by_round
from benchyard.stats.verdicts.sequential import SequentialTest, trimmed_mean

NOISES = {
    "normal": lambda chance: chance.gauss(0, 0.003),
    # One process in twenty is unlucky in its memory layout, and takes 5% longer.
    "unlucky": lambda chance: chance.gauss(0, 0.003) + 0.05 * (chance.random() < 0.05),
}


def looks(noise, longer_by, chance):
    """The log speed-ups so far, after each of up to 30 rounds."""
    values = []
    for _ in range(30):
        values.append(NOISES[noise](chance) - NOISES[noise](chance) - math.log1p(longer_by))
        yield values


def verdicts(noise, longer_by, trials=500):
    chance, test = random.Random(1), SequentialTest(0.02)
    decided = (
        (v for v in map(test.verdict, looks(noise, longer_by, chance)) if v != "inconclusive")
        for _ in range(trials)
    )
    return Counter(next(each, "inconclusive") for each in decided)


@pytest.mark.parametrize("noise", NOISES)
def test_identical_sides_are_decided_and_a_change_at_the_threshold_is_found(noise):
    same = verdicts(noise, 0)
    assert same["slower"] + same["faster"] <= 2
    assert same["no difference"] >= 485
    assert verdicts(noise, 0.02)["slower"] >= 485


def test_no_look_at_any_result_misses_the_truth_in_99_pairs_of_100():
    chance, test = random.Random(2), SequentialTest(0.02, result_count=2)

    def ever_misses():
        intervals = (test.interval(each) for each in looks("normal", 0, chance) if len(each) >= 4)
        return any(abs(center) > margin for center, margin in intervals)

    # A plain 99% interval, looked at as often, would miss in about 100.
    assert sum(ever_misses() or ever_misses() for _ in range(800)) <= 12


def test_the_trimmed_mean_and_its_error_are_yuen_s():
    values = [0.3, -1.2, 0.5, 9.0, 0.1, 0.8, -0.4, 0.2, 0.0, -7.0]
    expected = stats.ttest_ind(values, [0.0] * 10, equal_var=False, trim=0.1)
    center, variance = trimmed_mean(values)
    assert center / math.sqrt(variance.value) == pytest.approx(expected.statistic)
    assert variance.dof == pytest.approx(expected.df)


def pair_of(*percents_longer, b=None, environments=None, **options):
    """Each list holds one result's rounds. A round takes 2 s."""
    a = CaseSpec(workload="stream", params={"threads": 1}, backend="numpy")
    spec = PairSpec(cases=[Both(a=a, b=a.model_copy(update=b))], **options)
    results = [
        ResultRounds(
            name=name,
            metric="seconds",
            rounds=[
                Round(a=1, b=1 + each / 100, log_speedup=-math.log1p(each / 100), samples=20)
                for each in percents
            ],
        )
        for name, percents in zip(("copy", "add", "dot"), percents_longer, strict=False)
    ]
    seconds = 2 * max(map(len, percents_longer))
    case = CaseRounds(results=results, environments=environments, seconds=seconds)
    return spec, PairProgress(cases=[case])


def test_runtimes_are_named_by_the_versions_that_differ():
    environments = Both(
        a={"python": "3.13", "numpy": "2.4", "blas": "openblas 1", "numba": "0.62"},
        b={"python": "3.13", "numpy": "2.5", "blas": "openblas 2", "numba": "0.63"},
    )
    pair = pair_of([4.0, 4.2, 4.0, 4.2], b={"runtime": "new"}, environments=environments)
    # The standard error is 0.058%, and t is 8.8 for 3 degrees of freedom at 1% × 5/16.
    assert judge(*pair).sentence == "numpy 2.5 is 4.1% slower (3.6 to 4.6%) than numpy 2.4."
    environments = pair[1].cases[0].environments
    environments.a["variables"], environments.b["variables"] = "1f", "e3"
    assert judge(*pair).results[0].sides.b == "numpy 2.5 with runtime=new"
    environments.b |= {"numpy": "2.4", "blas": "openblas 1", "numba": "0.62"}
    assert judge(*pair).results[0].sides.b == "runtime=new"


@pytest.mark.parametrize("backend", ["numpy", "numba"])
def test_a_pair_of_numpy_versions_says_if_it_did_not_time_numpy(backend):
    environments = Both(a={"numpy": "2.4"}, b={"numpy": "2.5"})
    spec, progress = pair_of([0.1] * 4, b={"runtime": "new"}, environments=environments)
    spec.cases[0].a.backend = spec.cases[0].b.backend = backend
    [result] = judge(spec, progress).results
    assert ("set backend=numpy" in (result.note or "")) == (backend == "numba")


@pytest.mark.parametrize(
    ("percents", "verdict", "sentence"),
    [
        ([-0.1, 0.1] * 2, "no difference", "between A and B (0.5% slower to 0.5% faster)."),
        ([0.5, 0.52] * 2, "no difference", "2% or more: B is 0.51% slower (0.42 to 0.60%) than A."),
        ([1.8, 1.82] * 2, "slower", "B is 1.81% slower (1.72 to 1.90%) than A."),
        ([-75, -74.5] * 2, "faster", "B is 3.96× faster (3.77 to 4.16×) than A."),
        ([50, 50, 50], "inconclusive", "A verdict needs at least 2 s more."),
        ([50], "inconclusive", "A verdict needs at least 6 s more."),
        # The margin is t × 1.15% / √n: 2.02% for 11 rounds, and 1.85% for 12.
        ([-1, 1] * 2, "inconclusive", "5% faster than A. About 16 s more should decide it."),
        ([-30, 40] * 4, "inconclusive", "raise it or use a quieter machine."),
    ],
)
def test_a_verdict_is_a_sentence(percents, verdict, sentence):
    report = judge(*pair_of(percents))
    assert (report.verdict, report.sentence[-len(sentence) :]) == (verdict, sentence)


def test_fixed_rounds_get_the_plain_interval_at_their_end():
    spec, progress = pair_of([1, 3, 2, 4, 5], rounds=5)
    (result,) = judge(spec, progress).results
    logs = [-math.log1p(each / 100) for each in (1, 3, 2, 4, 5)]
    expected = stats.ttest_1samp(logs, 0).confidence_interval(0.99)
    assert [result.speedup.low, result.speedup.high] == pytest.approx(list(map(math.exp, expected)))
    first, *_, last = speedup_by_round(spec, progress, result)
    assert (first.low, last) == (None, result.speedup)


def test_a_result_without_a_round_keeps_the_pair_undecided():
    report = judge(*pair_of([0, 0.01] * 2, [-9, -9.01] * 2, [], b={"backend": "numba"}))
    assert report.verdict == "inconclusive"
    assert report.sentence == (
        "stream add is 9.90% faster in backend=numba than in backend=numpy. "
        "Of the other 2 results, 1 is undecided and 1 is unchanged."
    )
