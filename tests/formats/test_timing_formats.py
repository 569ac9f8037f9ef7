from datetime import UTC, datetime

import pytest

from benchyard.formats.parsed_file import Upload
from tests.formats.samples import (
    BENCHER,
    CARGO_CRITERION,
    CRITERION,
    GBENCH_CONSOLE,
    GBENCH_JSON,
    PYTEST,
    criterion_folder,
    read,
    read_all,
    refusal,
    results,
)

HEADING = "Benchmark      Time       CPU   Iterations"


def nanoseconds(result):
    return [seconds and round(seconds * 1e9, 6) for _, seconds in result.seconds]


def console(*names):
    return "".join(f"{name}    {10 + index} ns   1 ns   5\n" for index, name in enumerate(names))


def test_repetitions_fold_into_one_result_of_real_times():
    parsed = read(GBENCH_CONSOLE)
    copy, gemm = parsed.results
    assert (copy.name, nanoseconds(copy)) == ("BM_copy<int, 4>/64", [10, 11, 17, 30])
    assert copy.bytes_per_second == 2**31
    assert copy.measured_at == datetime(2024, 3, 5, 9, tzinfo=UTC)
    assert (gemm.value, gemm.flops_per_second, gemm.bytes_per_second) == (0.0025, 12.5e9, 3000)
    assert [(skip.line, skip.reason) for skip in parsed.skipped] == [
        (13, "BM_broken ERROR OCCURRED: 'no input'")
    ]


def test_aggregates_alone_make_a_result():
    names = [f"{stem}_{s}" for stem in ("a", "a_b") for s in ("mean", "median", "stddev", "min")]
    found = [(each.name, nanoseconds(each)) for each in results(console(*names))]
    assert found == [("a", [13, 11, 10, None]), ("a_b", [17, 15, 14, None])]


def test_a_benchmark_may_be_named_like_an_aggregate():
    names = ["reduce", "reduce_mean", "reduce_max", "filter_median"]
    assert [each.name for each in results(console(*names))] == names


def test_two_runs_of_one_benchmark_are_two_results():
    assert len(results(f"{HEADING}\n{console('a')}" * 2)) == 2


@pytest.mark.parametrize(
    ("heading", "counters", "rate"),
    [
        ("", "bytes_per_second=1.5G/s", 1.5 * 2**30),
        ("", "1.5kB/s   3.2M items/s a label", 1536),
        ("", "bytes_per_second=1.5G/s other=1Ki/s", 1.5e9),
        (" a b c d e f bytes_per_second", "  7m   1.5Mi/s", 1.5 * 2**20),
        ("", "bytes=1.5G", None),
    ],
)
def test_byte_rates_are_scaled_as_each_version_meant_them(heading, counters, rate):
    [result] = results(
        f"{HEADING}{heading.replace('a b c d e f', 'hits in L2')}\na 1 ns 1 ns 5 {counters}\n"
    )
    assert result.bytes_per_second == rate


def test_commas_in_a_time_are_read_as_they_were_meant():
    found = results(f"{HEADING}\na  16,9 ns  16,4 ns  5\nb  1,250 ns  1,200 ns  1,000\n")
    assert [nanoseconds(each)[1] for each in found] == [16.9, 1250]


def test_the_first_versions_gave_the_unit_in_the_heading():
    [result] = results(
        "2015/03/17-18:40:25\nBenchmark  Time(ns)  CPU(ns) Iterations\na/8 25 30 9\n"
    )
    assert (nanoseconds(result)[1], result.measured_at.day) == (25, 17)


def test_json_takes_each_entrys_unit_and_keeps_no_host_name():
    parsed = read(GBENCH_JSON)
    first, last = parsed.results
    assert nanoseconds(first) == [2000, 3000, 3000, 4000]
    assert (last.value, last.bytes_per_second) == (0.002, 5e9)
    assert "private" not in repr(parsed.results)
    [skip] = parsed.skipped
    assert "BM_b" in GBENCH_JSON.splitlines()[skip.line - 1]
    assert skip.reason == "BM_b: it failed with 'no input'"


def test_json_is_found_among_noise_and_despite_old_faults():
    old = GBENCH_JSON.replace("NaN", "-nan").replace(
        '"host_name": "private"', r'"executable": "C:\x"'
    )
    assert results(f"Running ./bench\n{old}\ndone\n{old}") == results(GBENCH_JSON) * 2


def test_criterion_gives_the_estimate_and_not_its_bounds_or_change():
    long, short = results(CRITERION)
    assert (long.name, long.value, long.bytes_per_second) == (
        "parse/a rather long name",
        1e-6,
        2**31,
    )
    assert (short.name, short.seconds.estimate) == ("fib 20", pytest.approx(2e-5))
    assert nanoseconds(short) == [None] * 4


@pytest.mark.parametrize(("unit", "rate"), [("Gb/s", 0.25e9), ("GB/s", 2e9), ("Gelem/s", None)])
def test_criterions_bits_and_elements_are_no_bytes(unit, rate):
    assert results(CRITERION.replace("GiB/s", unit))[0].bytes_per_second == rate


def test_progress_from_standard_error_may_stand_anywhere():
    progress, _, rest = CRITERION.partition("Analyzing\n")
    later = "Benchmarking fib 20: Warming up for 3.0 s\nWarning: Unable to complete 100 samples\n"
    for log in (
        f"{progress}Analyzing\n{later}{rest}",
        rest.replace("name\n", f"name\n{later}"),
    ):
        assert (results(log), read(log).skipped) == (results(CRITERION), [])


def test_results_before_a_panic_are_kept():
    parsed = read(CRITERION + "Benchmarking last: Warming up for 3.0 s\nthread 'main' panicked\n")
    assert len(parsed.results) == 2
    assert parsed.skipped[0].reason == "last: it failed, or the file is cut short"


@pytest.mark.parametrize(
    "content",
    [
        "fib    time:   [1.0 cycles 2.0 cycles 3.0 cycles]\n",
        "test fib ... bench:  2 cycles/iter (+/- 1)\n",
        CARGO_CRITERION.replace('"ns"', '"cycles"'),
    ],
)
def test_cycles_never_become_seconds(content):
    assert refusal(content).startswith("log, line 1: no results: fib")
    assert "'cycles', which is not a unit of time" in refusal(content)


def test_the_bencher_format_gives_medians():
    fib, copy = results(BENCHER.replace("20 ... ", "20 ... its own output\n"))
    assert (fib.name, nanoseconds(fib)) == ("fib 20", [None, 1_250_000, None, None])
    assert (nanoseconds(copy)[1], copy.bytes_per_second) == (12.5, 640e6)


def test_cargo_criterions_samples_are_totals():
    [result] = results(CARGO_CRITERION)
    assert nanoseconds(result) == [10, 12, 14, 20]
    assert (result.value, result.bytes_per_second) == pytest.approx((17e-9, 2e9), abs=0)


def test_a_criterion_folder_gives_each_benchmarks_latest_run():
    uploads = [*criterion_folder("a", 10.0), *criterion_folder("a", 99.0, "base")]
    uploads += [*criterion_folder("b", 20.0), Upload("criterion/a/report/pdf.svg", b"<svg/>")]
    [parsed] = read_all(uploads)
    assert parsed.name == "criterion"
    found = [(each.name, nanoseconds(each)) for each in parsed.results]
    assert found == [("a", [10, 10, 10, 20]), ("b", [20, 20, 20, 40])]
    assert "import their folder" in refusal(uploads[1].content)


def test_pytest_names_its_cpu_and_tells_tests_of_one_name_apart():
    one, two = results(PYTEST)
    assert (one.name, one.hardware, one.value) == ("test_a[1]", "Example CPU", 0.002)
    assert (one.params, two.params) == ({"in": "one.py"}, {"in": "two.py::Two"})
    assert "private" not in repr(one)


def test_a_date_that_could_be_either_is_not_used():
    parsed = read(GBENCH_JSON.replace("2024-03-05T10:00:00+01:00", "05/03/2024 10:00:00"))
    assert parsed.results[0].measured_at is None
    assert "could have the day or the month first" in parsed.notes[0]


def test_a_programs_own_output_is_not_taken_for_criterions_name():
    noisy = CRITERION.replace("long name\n", "long name\nWARN cache is cold\n")
    assert results(noisy) == results(CRITERION)


def test_a_benchmark_that_never_gave_its_time_is_reported():
    log = f"test prints ... hello\nok\ntest crashes ... \npanicked\n{BENCHER}"
    assert [(skip.line, skip.reason[:8]) for skip in read(log).skipped] == [(3, "crashes:")]


def test_an_unknown_cpu_is_no_hardware():
    assert results(PYTEST.replace("Example CPU", "unknown"))[0].hardware is None


def test_a_short_date_with_dots_is_not_guessed_at():
    parsed = read("05.03.24 10:00:00\n" + console("a"))
    assert parsed.results[0].measured_at is None
    assert "day or the month first" in parsed.notes[0]
