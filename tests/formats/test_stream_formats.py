from datetime import UTC, datetime

import pytest

from benchyard.core.results import Times
from tests.formats.samples import (
    BABELSTREAM,
    BABELSTREAM_CSV,
    STREAM,
    TRIAD_ONLY,
    read,
    refusal,
    results,
)

HEADING = "Function    MBytes/sec  Min (sec)   Max         Average\n"
CSV_HEADER = BABELSTREAM_CSV.splitlines()[0]


def test_babelstream_keeps_the_printed_rate_and_what_its_banner_says():
    *_, triad, dot = results(BABELSTREAM)
    assert (triad.name, dot.name, triad.workload) == ("triad", "dot", "stream")
    assert triad.value == triad.bytes_per_second == pytest.approx(201326.592e6)
    assert triad.seconds == Times(min=0.004, max=0.0043, mean=0.0041)
    assert triad.params == {"dtype": "float64", "elements": 2**25}
    assert (triad.hardware, triad.backend, triad.device) == ("Example X1", "CUDA", "gpu0")
    assert triad.measured_at == datetime(2024, 3, 5, 9, tzinfo=UTC)
    assert triad.environment == {"BabelStream": "4.0", "driver": "12020"}


@pytest.mark.parametrize(
    ("unit", "size"),
    [("MiBytes/sec", 2**20), ("GBytes/sec", 1e9), ("GiB/s", 2**30), ("TB/s", 1e12), ("MB/s", 1e6)],
)
def test_the_heading_gives_the_unit(unit, size):
    assert results(BABELSTREAM.replace("MBytes/sec", unit))[0].value == 536870.912 * size


def test_forty_runs_in_a_log_share_nothing():
    failed = BABELSTREAM.replace(HEADING, "Validation failed on a[]. Average error 1\n" + HEADING)
    on_cpu = BABELSTREAM.replace("Using CUDA device Example X1\n", "").replace("double", "float")
    found = results((failed + "make: *** [run] Error 1\n" + on_cpu) * 20)
    facts = [(each.valid, each.hardware, each.params["dtype"]) for each in found]
    assert facts == ([(False, "Example X1", "float64")] * 5 + [(True, None, "float32")] * 5) * 20


@pytest.mark.parametrize(
    ("message", "valid"),
    [
        ("Validation failed on sum. Error 1e-6", 4),
        ("Validation failed on Sum. Error 0.1E-05", 4),
        ("FAILED validation of sum: 1 != 2", 4),
        ("Validation failed on a. Average error 1", 0),
        ("FAILED validation of c[7]: 1 (is) != 2 (should)", 0),
    ],
)
@pytest.mark.parametrize("template", ["{head}{message}\n{table}", "{head}{table}{message}\n"])
def test_a_wrong_sum_marks_dot_and_a_wrong_array_marks_all(message, valid, template):
    head, heading, rows = BABELSTREAM.partition(HEADING)
    found = results(template.format(head=head, message=message, table=heading + rows) + BABELSTREAM)
    assert [each.valid for each in found] == [True] * valid + [False] * (5 - valid) + [True] * 5
    assert found[4].check.problem == message


def test_buffered_output_may_put_a_failure_before_its_banner():
    assert not any(each.valid for each in results("Validation failed on A.\n" + BABELSTREAM))


def test_a_scripts_words_are_no_rows_and_a_heading_without_rows_is_reported():
    assert read(BABELSTREAM + "Copy files done\nMem: 10 20 30 40\n").skipped == []
    [skip] = read(BABELSTREAM.partition("Copy")[0] + BABELSTREAM).skipped
    assert (skip.line, "no table" in skip.reason) == (2, True)


def test_a_blank_device_is_not_the_next_line():
    assert results(BABELSTREAM.replace("Example X1", ""))[0].hardware is None


def test_rows_of_inf_are_skipped_and_explained():
    parsed = read(
        BABELSTREAM.replace("107374.182  0.00500     0.00530     0.00510", "Inf 0.0 0.0 0.0")
    )
    assert len(parsed.results) == 4
    assert [(skip.line, skip.reason) for skip in parsed.skipped] == [
        (16, "dot: a rate of inf is not a valid measurement")
    ]


def test_a_rate_that_touches_its_time_is_split_and_a_zero_time_is_unknown():
    [copy] = results(HEADING + "Copy        12345678.1230.00000     0.00002     0.00001\n")
    assert (copy.value, copy.seconds) == (12345678.123e6, Times(mean=0.00001, max=0.00002))


def test_the_first_versions_sizes_are_binary():
    early = BABELSTREAM.replace("BabelStream\nVersion: 4.0", "GPU-STREAM\nVersion: 1.0")
    early = early.replace("268.4", "256.0").replace("805.3", "768.0")
    assert results(early)[0].params["elements"] == 2**25


@pytest.mark.parametrize(
    "content",
    [
        TRIAD_ONLY,
        "function,num_times,n_elements,sizeof,gibytes_per_sec,runtime\nTriad,50,33554432,8,50,0.75\n",
    ],
)
def test_triad_only_is_a_mean_rate_with_the_time_of_one_pass(content):
    [triad] = results(content)
    assert (triad.value, triad.seconds, triad.params["rate"]) == (
        50 * 2**30,
        Times(mean=0.015),
        "mean",
    )


def test_isolated_order_is_a_mean_rate_too():
    running = "Running  Classic kernels 100 times in  Isolated order"
    assert (
        results(BABELSTREAM.replace("Running kernels 100 times", running))[0].params["rate"]
        == "mean"
    )


def test_small_arrays_and_a_large_stated_cache_are_marked():
    assert results(STREAM)[0].flags == ()
    assert results(STREAM.replace("20000000", "2000000"))[0].flags == ("in-cache",)
    assert results("L3 cache:    256 MiB (8 instances)\n" + STREAM)[0].flags == ("in-cache",)
    assert results(HEADING + "Copy  90000.000  0.00010  0.00020  0.00015\n")[0].flags == (
        "in-cache",
    )


def test_mccalpins_columns_are_in_another_order():
    _, mul, *_ = results(STREAM)
    assert (mul.name, mul.source, mul.value) == ("mul", "stream", 16e9)
    assert mul.seconds == Times(mean=0.021, min=0.02, max=0.023)
    assert mul.params == {"dtype": "float64", "elements": 20_000_000, "threads": 4}


def test_mccalpins_verdict_follows_its_table():
    failed = STREAM.replace("Solution Validates:", "Failed Validation on array a[],")
    assert [each.valid for each in results(failed + STREAM)] == [False] * 4 + [True] * 4


def test_ports_and_old_versions_of_stream_are_read_by_their_headings():
    port = "Function  Rate (GiB/s)  Avg time (ms)  Min time (ms)  Max time (ms)\nTriad: 2.0 4 2 8\n"
    old = "Function  Rate (MB/s)  RMS time  Min time  Max time\nScaling   : 50.0 0.4 0.2 0.8\n"
    triad, mul = results(port + old)
    assert (triad.value, triad.seconds) == (2**31, Times(mean=0.004, min=0.002, max=0.008))
    assert (mul.name, mul.seconds) == ("mul", Times(min=0.2, max=0.8))


def test_one_log_may_hold_both_tools():
    found = results(BABELSTREAM + STREAM + BABELSTREAM)
    assert [each.source for each in found] == ["babelstream"] * 10 + ["stream"] * 4


def test_csv_passes_over_devices_phases_and_spare_commas():
    phases = (
        "phase,n_elements,sizeof,max_mbytes_per_sec,runtime\nInit,8,4,1.5,0.1\nRead,8,4,2,0.1\n"
    )
    table = BABELSTREAM_CSV.replace("max_mbytes", "max_GiB").replace("25\n", "25,\n")
    parsed = read(f"Using HIP device Example X2\nDriver: 5\n{phases}{table}")
    assert [(each.name, each.hardware) for each in parsed.results] == [
        ("copy", "Example X2"),
        ("triad", "Example X2"),
    ]
    assert (parsed.results[1].value, parsed.skipped) == (402.653 * 2**30, [])


def test_a_failure_in_csv_marks_only_the_run_that_follows():
    rows = BABELSTREAM_CSV.partition("\n")[2]
    found = results(f"{BABELSTREAM_CSV}Validation failed on b[].\n{rows}{rows}")
    assert [each.valid for each in found] == [True, True, False, False, True, True]


@pytest.mark.parametrize(
    "saved",
    [
        BABELSTREAM_CSV.replace(",", ";").replace(".", ","),
        BABELSTREAM_CSV.replace(",", "\t"),
        BABELSTREAM_CSV.replace(",", ", ").upper(),
        "sep=;\nOur results;;;;;;;\n;;;;;;;\n"
        + BABELSTREAM_CSV.replace(",", ";").replace("\n", "\n;;\n"),
        BABELSTREAM_CSV.replace("33554432", '"33,554,432"').replace("134217.728", '"134,217.728"'),
        BABELSTREAM_CSV.replace(",", ";").replace(".", ",").replace("134217", "134.217"),
    ],
)
def test_csv_from_a_spreadsheet_reads_as_the_original(saved):
    assert results(saved) == results(BABELSTREAM_CSV)


@pytest.mark.parametrize(
    "saved",
    [
        "Function;MBytes/sec;Min (sec);Max;Average\nCopy;536 870,912;1;1,5;1,25",
        "Function\tMBytes/sec\tMin (sec)\tMax\tAverage\nCopy\t536 870,912\t1\t1,5\t1,25\n",
        ";Function;MBytes/sec;Min (sec);Max;Average\n;Copy;536.870,912;1;1,5;1,25;\n",
        'Function,MBytes/sec,Min (sec),Max,Average\nCopy,"536,870.912",1,1.5,1.25\n',
    ],
)
def test_a_table_from_a_spreadsheet_reads_as_the_original(saved):
    assert results(saved) == results(f"{HEADING}Copy  536870.912  1.00000  1.50000  1.25000\n")


def test_a_table_from_a_spreadsheet_is_never_guessed_at():
    heading = "Function;MBytes/sec;Min (sec);Max;Average\n"
    assert "whether '536,912' has decimals" in refusal(f"{heading}Add;536,912;1,001;1,503;1,202\n")
    assert "'' is not a number" in refusal(f"{heading}Add;;0.1;0.3;0.2;5\n")
    assert "decimal commas" in refusal(f"{heading.replace(';', ',')}Add,536,9,0,1,0,3,0,2\n")


def test_times_are_in_the_headings_unit_or_left_out():
    row = "\nTriad 2000.0 2.0 8.0 4.0\n"
    known, unknown = (f"Function MB/s Min [{unit}] Max Average{row}" for unit in ("msec", "ticks"))
    assert results(known)[0].seconds == Times(min=0.002, max=0.008, mean=0.004)
    assert results(unknown)[0].seconds == Times()


def test_a_forks_kernel_is_reported():
    [skip] = read(BABELSTREAM.replace("Add ", "Add4")).skipped
    assert skip.reason == "Benchyard has no kernel like Add4"


def test_mccalpins_size_may_have_separators_and_a_missing_verdict_is_noted():
    assert results(STREAM.replace("20000000", "20,000,000")) == results(STREAM)
    assert read(STREAM).notes == []
    assert (
        "does not say whether its validation passed"
        in read(STREAM.partition("Solution")[0]).notes[0]
    )


def test_a_scripts_own_columns_are_kept_and_said_to_make_no_series():
    parsed = read(f"{CSV_HEADER},threads\nCopy,100,1024,4,402.653,0.1,0.3,0.2,8\n")
    assert parsed.results[0].details == {"threads": "8"}
    assert "(threads) are kept as details" in parsed.notes[0]


def test_each_device_line_gives_its_own_backend():
    lines = ("Using CUDA device A\n", "Using OpenCL device B\n", "Using device C\n")
    found = results("".join(line + BABELSTREAM_CSV for line in lines))[::2]
    facts = [(each.backend, each.hardware) for each in found]
    assert facts == [("CUDA", "A"), ("OpenCL", "B"), ("", "C")]


def test_a_number_that_could_be_either_is_refused():
    saved = CSV_HEADER.replace(",", ";") + "\nCopy;100;1024;4;402.653;0;0;0\n"
    assert refusal(saved).startswith("log, line 2: nothing in the row shows whether '402.653'")
    assert "decimal commas" in refusal(f"{CSV_HEADER}\nCopy,100,1024,4,402,653,0,1,0,3,0,2\n")
