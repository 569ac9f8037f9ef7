"""Different things that look alike in a file, and one thing that is printed in different ways."""

import json
from datetime import UTC, datetime

import pytest

from benchyard.formats.parsed_file import Upload
from tests.formats.samples import (
    BABELSTREAM_CSV,
    HPCC,
    PYTEST,
    STREAM,
    STREAM_MPI,
    cargo_log,
    criterion_folder,
    read,
    read_all,
    results,
)

HEADING = "Benchmark      Time       CPU   Iterations"
SECOND = {"occurrence": 2}


def found(content):
    return [(each.name, each.params, round(each.value * 1e9)) for each in results(content)]


def table(*rows, counters=""):
    lines = (
        f"{name}  {time} ns  {time} ns  {' '.join(map(str, rest))}\n" for name, time, *rest in rows
    )
    return f"{HEADING} {counters}\n{''.join(lines)}"


def document(*rows, context=None, **shared):
    keys = ("name", "real_time", "iterations", "family_index")
    rows = [dict(zip(keys, row, strict=False)) | {"time_unit": "ns"} | shared for row in rows]
    return json.dumps({"context": context or {}, "benchmarks": rows}, indent=1) + "\n"


@pytest.mark.parametrize("write", [table, document])
@pytest.mark.parametrize(
    ("rows", "second"),
    [
        ([("a", 100, 7000), ("a", 110, 6400)], 110),
        ([("a", 100, 5), ("a", 9000, 5)], 9000),
        ([("a", 100, 5), ("b", 1, 5), ("a", 110, 5)], 110),
        (
            [("a", 100, 9), ("a", 200, 9), ("a", 220, 9), ("a_mean", 210, 2), ("a_stddev", 1, 2)],
            210,
        ),
    ],
)
def test_two_benchmarks_of_one_name_are_told_apart_in_every_run(write, rows, second):
    named_a = [each for each in found(write(*rows) * 2) if each[0] == "a"]
    assert named_a == [("a", {}, 100), ("a", SECOND, second)] * 2
    assert "share a name" in read(write(*rows)).notes[0]


def test_rows_that_no_aggregates_follow_are_no_repetitions():
    assert found(table(("a", 10, 5), ("a", 11, 5), ("b", 1, 5)))[1] == ("a", SECOND, 11)
    assert found(document(("a", 10, 5, 0), ("a", 11, 5, 1)))[1] == ("a", SECOND, 11)


def test_repetitions_stay_one_result_however_they_differ():
    rows = [("a", 10, 1), ("a", 90, 1), ("a", 20, 1)]
    for count in (3, 1):  # Old versions repeat the iterations in the aggregates.
        aggregates = [("a_mean", 40, count), ("a_median", 20, count)]
        assert found(table(*rows, *aggregates)) == [("a", {}, 20)]
    assert found(document(*[(*row, 0) for row in rows])) == [("a", {}, 20)]


def test_a_failed_benchmark_leaves_its_series_to_no_other():
    log = table(("a", 9000, 5)).replace("\n", "\na   ERROR OCCURRED: 'no input'\n", 1)
    assert found(log) == [("a", SECOND, 9000)]
    failed = document(("a", 0, 0, 0), ("a", 9000, 5, 1)).replace(
        '"real_time": 0', '"real_time": 0, "error_occurred": true'
    )
    assert found(failed) == [("a", SECOND, 9000)]


def test_a_run_whose_table_is_headed_twice_may_be_repeated():
    log = table(("a", 1, 5, 7), counters="hits") + table(("b", 2, 5, 7), counters="misses")
    assert found(log * 2) == [("a", {}, 1), ("b", {}, 2)] * 2


def test_two_programs_in_a_log_may_use_one_name():
    def console(program, time):
        return f"Running {program}\nRun on (8 X 3000 MHz CPU s)\n{table(('a', time, 5))}"

    def as_json(program, time):
        return document(("a", time, 5), context={"executable": program})

    for write in (console, as_json):
        log = write("/home/ann/maps", 1) + write("/home/ann/sets", 2) + write("./maps", 3)
        assert found(log) == [("a", {}, 1), ("a", {"in": "sets"}, 2), ("a", {}, 3)]


@pytest.mark.parametrize("write", [table, document])
def test_benchmarks_may_be_named_like_fits_and_aggregates(write):
    rows = [("level_RMS", 1, 9), ("sort_BigO", 2, 8), ("blur_mean", 3, 7), ("blur_median", 4, 6)]
    assert found(write(*rows)) == [(name, {}, time) for name, time, _ in rows]


def test_each_run_in_a_log_shows_how_its_version_scales_bytes():
    old, new = (table(("a", 1, 5, f"bytes_per_second=2{unit}/s")) for unit in ("G", "Gi"))
    own_counter = table(("a", 1, 5, "bytes_per_second=2G/s"), ("b", 1, 5, "size=4Ki"))
    rates = [each.bytes_per_second for each in results(old + new + own_counter + old)]
    assert rates == [2**31, 2**31, 2e9, None, 2**31]


@pytest.mark.parametrize("style", ["console", "bencher"])
@pytest.mark.parametrize(
    "running",
    [
        "     Running benches/{0}.rs (target/release/deps/{0}-0a1b2c3d4e5f6a7b)",
        "     Running target/release/deps/{0}-0a1b2c3d4e5f6a7b",
        "     Running `/src/target/release/deps/{0}-0a1b2c3d4e5f6a7b --bench`",
        r"     Running benches\{0}.rs (target\release\deps\{0}-0a1b2c3d4e5f6a7b.exe)",
    ],
)
def test_cargo_targets_may_use_one_name(style, running):
    log = cargo_log(style, running, json=100, xml=9000)
    assert found(log * 2) == [("parse", {"in": "json"}, 100), ("parse", {"in": "xml"}, 9000)] * 2


def test_packages_may_have_targets_of_one_name():
    log = cargo_log("console", "Running benches/all.rs (target/release/deps/all-{})", a1=1, b2=2)
    rebuilt = "Finished `bench` profile [optimized] target(s) in 1s\n" + log.replace("-a1", "-c3")
    expected = [("parse", {"in": "all"}, 1), ("parse", {"in": "all"} | SECOND, 2)]
    assert found(log + rebuilt) == expected * 2


def test_standard_error_may_run_ahead_of_the_targets_results():
    running = "Running target/release/deps/{}-0a\nBenchmarking parse: Warming up for 3.0 s"
    lines = cargo_log("console", running, json=100, xml=9000).splitlines(keepends=True)
    log = "".join(sorted(lines, key=lambda line: line.startswith("parse")))
    assert found(log) == [("parse", {"in": "json"}, 100), ("parse", {"in": "xml"}, 9000)]


def test_a_repeated_name_without_cargos_lines_is_a_repeated_run_unless_the_log_says_otherwise():
    log = cargo_log("bencher", "", json=1, xml=2)
    assert found(log) == [("parse", {}, 1), ("parse", {}, 2)]
    assert "cargo bench 2>&1" in read(log).notes[0]
    assert found(f"running 2 tests\n{log}")[1] == ("parse", SECOND, 2)


def test_a_criterion_folder_numbers_equal_ids_as_the_console_does():
    named, *others = criterion_folder("a_2", 20.0)
    second = Upload(named.name, json.dumps({"full_id": "a", "title": "a #2"}).encode())
    [parsed] = read_all([*criterion_folder("a", 10.0), second, *others])
    assert [each.name for each in parsed.results] == ["a", "a #2"]


def test_pytest_results_of_one_full_name_are_told_apart():
    _, second = results(PYTEST.replace("two.py::Two", "one.py"))
    assert second.params == {"in": "one.py"} | SECOND


def test_columns_of_settings_keep_rows_of_a_csv_apart():
    header, row, _ = BABELSTREAM_CSV.splitlines()
    rows = "".join(f"{row},{cells}\n" for cells in ("1,gcc,1", "8,gcc,2", "8,icx,3", "1,gcc,4"))
    settings = [
        (each.params["threads"], each.backend)
        for each in results(f"{header},threads,compiler,attempt\n{rows}")
    ]
    assert settings == [(1, ""), (8, ""), (8, "compiler=icx"), (1, "")]


def test_fortrans_stars_cost_only_what_they_hide():
    log = STREAM.replace("  16000.0     0.031", "*********     0.031").replace(
        "   12000.0", "*" * 10
    )
    parsed = read(log.replace("32000.0     0.011000", "32000.0*************"))
    assert [(each.name, each.value) for each in parsed.results] == [("copy", 32e9), ("mul", 16e9)]
    assert (parsed.results[0].seconds.mean, parsed.results[0].seconds.min) == (None, 0.01)
    assert [skip.reason.partition(",")[0] for skip in parsed.skipped] == [
        "add: Fortran printed stars",
        "triad: Fortran printed stars",
    ]


def test_hpcc_gives_the_sum_of_its_ranks_and_its_date():
    other = HPCC.replace("Procs=4", "Procs=8")
    triad, of_eight, plain = (
        each for each in results(HPCC + other + STREAM) if each.name == "triad"
    )
    assert (triad.value, triad.backend, triad.flags) == (
        24e9,
        "HPCC, sum of 4 ranks",
        ("multi-rank",),
    )
    assert triad.measured_at == datetime(2020, 9, 13, 12, 26, 40, tzinfo=UTC)
    assert (of_eight.value, plain.value, plain.flags) == (48e9, 12e9, ())


def test_an_excerpt_of_hpcc_says_that_it_has_one_rank():
    [triad] = results(HPCC.partition("Average")[0])
    assert (triad.value, triad.backend) == (5.5e9, "HPCC, one rank of several")
    assert triad.flags == ("multi-rank",)


def test_errors_on_any_rank_make_hpcc_invalid():
    assert not results(HPCC.replace("error 0", "error 1"))[0].valid


def test_the_arrays_of_mpi_ranks_are_judged_one_by_one():
    assert results(STREAM_MPI)[0].flags == ("in-cache", "multi-rank")
    assert results(STREAM_MPI.replace("across 200", "across 2"))[0].flags == ("multi-rank",)
    assert results(STREAM_MPI.replace("across 200", "across 1"))[0].flags == ()


def test_serial_copies_that_a_launcher_started_together_are_no_whole_machines():
    def flags(text, *ranks):
        log = "".join(f"{rank}: {line}\n" for line in text.splitlines() for rank in ranks)
        return {each.flags for each in results(log)}

    serial = STREAM.replace("counted = 4", "counted = 1")
    assert flags(serial, 0, 1) == {("multi-rank",)}
    assert flags(serial, 0) == flags(STREAM, 0, 1) == {()}
