"""The formats of HPC benchmarks, of other languages' harnesses, and the plain table."""

import json
import random
import re
from datetime import UTC, datetime

import pytest

from benchyard.core.errors import BadInput
from benchyard.core.results import describe
from benchyard.formats.gbench_counters import parse_counter
from benchyard.formats.json_lines import to_line
from benchyard.formats.parsed_file import Upload
from benchyard.formats.recognition import read_uploads
from tests.formats.samples import read, real_files, refusal, results
from tests.formats.test_damage import ODD_WORDS, SAVINGS, figures
from tests.formats.test_large_files import shrink
from tests.formats.tool_samples import (
    ASV,
    FIO_JSON,
    GO,
    HPL,
    LOGS,
    NCCL,
    TABLE,
    TOOL_SAMPLES,
)

_FIO = [
    ("db read rw=randrw bs=8192 iodepth=32 ioengine=libaio", 104857600, "B/s"),
    ("db write rw=randrw bs=8192 iodepth=32 ioengine=libaio", 1048576, "B/s"),
]
_JMH = [
    ("com.example.Maps.get mode=thrpt threads=4 kind=hash map", 2.5e6, "ops/s"),
    ("com.example.Maps.put mode=avgt", 40e-9, "s"),
]
_ALL_REDUCE = "all_reduce size={} type=float redop=sum ranks=4 nodes=2"
# Each sample's results, and a word of the reason for each row that is skipped.
EXPECTED = {
    "asv": (
        [
            ("io.Read.time_csv(1, 'a')", 0.1, "s"),
            ("io.Read.time_csv(2, 'b')", 0.4, "s"),
            ("io.Read.peakmem_csv", 4096, "B"),
            ("time_suite.track_errors", 0, "unit"),
        ],
        ["(1, 'b'): it failed", "(2, 'a'): it was skipped", "time_broken: it failed"],
    ),
    "fio-json": (_FIO, ["error 28"]),
    "fio-console": (_FIO, ["error 28"]),
    "gbench-csv": (
        [("BM_sort<int, 2>/64", 255.5e-9, "s"), ("BM_hash", 0.002, "s")],
        ["complexity", "no such file"],
    ),
    "go-bench": (
        [
            ("BenchmarkParse/small-8 in=example.com/json", 120e-9, "s"),
            ("BenchmarkChatty-8 in=example.com/json", 7e-6, "s"),
            ("BenchmarkParse/small-8 in=example.com/xml", 900e-9, "s"),
        ],
        ["BenchmarkFlaky: it failed"],
    ),
    "hpl": (
        [
            ("HPL N=10000 NB=192 P=2 Q=4 variant=WR11C2R4", 333.4e9, "FLOP/s"),
            ("HPL N=20000 NB=1024 P=2 Q=1 variant=WC0 INVALID", 5334e9, "FLOP/s"),
        ],
        [],
    ),
    "hyperfine": ([("sort a", 0.2, "s"), ("version 2 threads=4", 0.5, "s")], ["exit code 2"]),
    "jmh-json": (_JMH, []),
    "jmh-console": (_JMH, []),
    "jmh-csv": (_JMH, []),
    "nccl-tests": (
        [
            (_ALL_REDUCE.format(16), 16 / 10e-6 * 1.5, "B/s"),
            (_ALL_REDUCE.format(1000000), 75e9, "B/s"),
            (_ALL_REDUCE.format(8000000), 150e9, "B/s"),
        ],
        [],
    ),
    "nvbench": (
        [("copy N=64 cuda:0", 0.001, "s"), ("copy N=64 cuda:1", 0.002, "s")],
        ["bad_alloc"],
    ),
    "osu": (
        [
            ("MPI-CUDA Bandwidth size=1 send=D receive=H", 7.5e6, "B/s"),
            ("MPI-CUDA Bandwidth size=2 send=D receive=H INVALID", 15e6, "B/s"),
            ("MPI Non-blocking Allreduce Latency size=4", 6e-6, "s"),
            ("MPI Barrier Latency", 1.5e-6, "s"),
            ("MPI Multiple Bandwidth / Message Rate size=8 pairs=4 window=64", 80e6, "B/s"),
        ],
        [],
    ),
    "pyperf": ([("nbody", 0.2, "s"), ("nbody", 4096, "B")], []),
    "table": (
        [
            ("sort size=10", 0.0125, "s"),
            ("sort size=10", 0.00120025, "s"),
            ("copy, large", 1.5e9, "B/s"),
            ("misses", 0, "count"),
        ],
        ["column 'better'", "is not a number"],
    ),
}


def title(result):
    parts = (result.name, describe(result.params), result.device, "INVALID" * (not result.valid))
    return " ".join(filter(None, parts))


@pytest.mark.parametrize("kind", TOOL_SAMPLES)
def test_each_format_gives_its_figures_however_it_was_saved(kind, monkeypatch):
    text, (rows, reasons) = TOOL_SAMPLES[kind], EXPECTED[kind]
    parsed = read(text)
    assert parsed.format == kind
    found = [(title(each), each.value, each.unit) for each in parsed.results]
    assert found == [
        (name, pytest.approx(value, rel=1e-9, abs=0), unit) for name, value, unit in rows
    ]
    assert len(parsed.skipped) == len(reasons)
    assert all(word in skip.reason for word, skip in zip(reasons, parsed.skipped, strict=True))
    for name, save in SAVINGS.items():
        if kind != "table" or name not in ("mpirun", "quoted"):  # A person writes a table.
            assert results(save(text)) == parsed.results, name
    shrink(monkeypatch)
    assert results(text) == parsed.results


def test_one_log_may_hold_all_tools():
    logs = [re.sub(r"^2024.*", "", log) for log in LOGS.values()]  # A date holds for all below.
    assert results("".join(logs)) == [r for log in logs for r in results(log)]
    documents = [text for kind, text in TOOL_SAMPLES.items() if kind not in (*LOGS, "table")]
    assert results("".join(documents)) == [r for text in documents for r in results(text)]


@pytest.mark.parametrize("kind", ["fio-console", "go-bench", "hpl", "jmh-console", "osu"])
def test_a_log_cut_anywhere_gives_no_figure_that_it_does_not_hold(kind):
    text = LOGS[kind]
    ends = [found.end() for found in re.finditer("\n", text)]
    right = set().union(*(figures(text[:end]) for end in ends))
    for length in range(0, len(text), 3):
        assert figures(text[:length]) <= right, text[:length]


@pytest.mark.parametrize("kind", TOOL_SAMPLES)
def test_a_damaged_file_is_refused_or_gives_results_that_can_be_stored(kind):
    chance = random.Random(0)
    for _ in range(40):
        pieces = re.split(r'("[^"\n]*"|[\w.]+|\n)', TOOL_SAMPLES[kind])
        for _ in range(chance.randint(1, 3)):
            pieces[chance.randrange(1, len(pieces), 2)] = chance.choice(ODD_WORDS + pieces[:9])
        try:
            found = results("".join(pieces))
        except BadInput:
            continue
        assert len(results(b"".join(map(to_line, found)))) == len(found)


def test_go_reads_its_json_events_and_old_logs_and_keeps_runs_apart():
    pieces = re.findall(r"[^\t\n]*[\t\n]", GO)
    events = "".join(json.dumps({"Action": "output", "Output": each}) + "\n" for each in pieces)
    assert results(events) == results(GO)
    assert results(GO.replace("database\n", "database")) == results(GO)
    assert results(GO + GO) == results(GO) * 2
    old = "".join(f"PASS\nBenchmarkA\t10\t5 ns/op\nok  \t{each}\t1s\n" for each in ("one", "two"))
    assert list(map(title, results(old))) == ["BenchmarkA in=one", "BenchmarkA in=two"]
    first = results(GO)[0]
    assert (first.hardware, first.bytes_per_second, first.sample_count) == ("Example X1", 40e6, 3)


@pytest.mark.parametrize(
    ("kind", "counter", "value", "unit"),
    [
        ("go-bench", "allocs/op", 0, "allocs/op"),
        ("fio-json", "iops", 12800, "IOPS"),
        ("jmh-json", "gc.alloc.rate.norm", 24, "B"),
        ("gbench-csv", "Misses:lower", 4, "Misses"),
    ],
)
def test_a_further_figure_can_be_followed(kind, counter, value, unit):
    [parsed] = read_uploads([Upload("log", TOOL_SAMPLES[kind].encode())], [parse_counter(counter)])
    first, followed = list(parsed.results)[:2]
    assert followed.name == f"{first.name} [{counter.removesuffix(':lower')}]"
    assert (followed.value, followed.unit, followed.params) == (value, unit, first.params)


def test_hpl_is_valid_only_if_its_announced_check_passed():
    assert results(HPL)[0].measured_at == datetime(2024, 3, 5, 10, tzinfo=UTC)
    assert not results(HPL[: HPL.index("||")])[0].valid
    assert not results(HPL.replace("1.10000000e-03", "-nan"))[0].valid
    excerpt = read(HPL[HPL.index("T/V") : HPL.index("||")])
    assert excerpt.results[0].valid
    assert "unchecked" in excerpt.notes[0]


def test_nccl_names_its_collective_keeps_the_time_and_heeds_validation():
    def names(log):
        return {each.name for each in results(log)}

    assert results(NCCL)[-1].seconds.mean == 80e-6
    scatter = NCCL.replace("150.00", " 75.00")
    assert names(NCCL + scatter) == {"all_reduce", "reduce_scatter"}
    gather = scatter.replace(" sum", "none")
    assert names(gather) == {"all_gather"}
    assert names(re.sub(r"0\n", "N/A\n", gather)) == {"alltoall"}
    unchecked = gather.replace("      0", "    N/A")
    assert names(unchecked) == {"all_gather or alltoall"}
    assert names(f"+ srun ./alltoall_perf -b 8\n{unchecked}") == {"alltoall"}
    assert names(f"# Collective test starting: hypercube_perf\n{gather}") == {"hypercube"}
    assert names(scatter.replace(" sum", "    ")) == {"all_gather"}
    assert names(NCCL.replace("sum    -1", "sum     0").replace("150.00", "100.00")) == {"reduce"}
    wrong = NCCL.replace("148.15      0", "148.15     12").partition("# Out")[0]
    assert [each.valid for each in results(wrong)] == [True, True, False]
    assert not any(each.valid for each in results(NCCL.replace("0 OK", "2 FAILED")))
    assert "size 8000000: the row is cut short" in read(NCCL[:-60]).skipped[0].reason


def test_of_fios_progress_reports_only_the_last_counts():
    def report(seconds_later, elapsed):
        jobs = [FIO_JSON["jobs"][0] | {"elapsed": elapsed}]
        timestamp = FIO_JSON["timestamp"] + seconds_later
        return json.dumps(FIO_JSON | {"timestamp": timestamp, "jobs": jobs}) + "\n"

    assert results(report(0, 5) + report(5, 10)) == results(report(5, 10))
    assert len(results(report(0, 10) + report(11, 10))) == 4


def test_both_versions_of_asvs_files_make_the_same_series():
    result, params = ASV["results"]["io.Read.time_csv"]
    old = ASV | {"results": {"io.Read.time_csv": {"result": result, "params": params}}}
    del old["result_columns"]
    new = results(TOOL_SAMPLES["asv"])
    assert results(json.dumps(old)) == new[:2]
    folder = {"m/machine.json": "{}", "benchmarks.json": "{}", "m/a1.json": json.dumps(old)}
    [parsed] = read_uploads([Upload(name, text.encode()) for name, text in folder.items()])
    assert parsed.name == "m/a1.json"
    assert (new[0].hardware, new[0].backend) == ("bench1", "py3.12-numpy2.0")
    assert (new[2].run.git.committed_at.day, new[2].measured_at.day) == (5, 6)


def test_a_table_may_come_from_any_spreadsheet_but_is_never_guessed_at():
    table = TABLE.replace('"copy, large"', "copy")
    german = re.sub(r"(\d)\.(\d)", r"\1,\2", table.replace(",", ";")).replace("1200,", "1.200,")
    markdown = re.sub(r"(?m)^(.+)$", r"| \1 |", table.replace(",", " | "))
    titled = "Results of March,,\n\n" + table.replace("name,value", "Benchmark,Value")
    commented = table + "# old,1,ms\n# older,2,ms\n"
    for text in (german, markdown, titled, commented, table.replace(",", "\t")):
        assert results(text) == results(table), text
    assert results("test      time (ms)\nsort  1.234\n")[0].value == 0.001234
    for dates in (("02/04/2024", "13/04/2024"), ("4/2/2024", "4/13/2024"), ("02.04.2024",)):
        rows = "".join(f'"two\nlines",1,ms,{each}\n' for each in dates)
        first = results(f"name,value,unit,date\n{rows}")[0]
        assert (first.name, first.measured_at) == ("two lines", datetime(2024, 4, 2, tzinfo=UTC))
    assert not results("name,value,unit,status\nsort,1,ms,failed")[0].valid
    for text, cause in {
        "name;value;unit\nsort;1,234;ms\n": "line 2: nothing in the table shows whether '1,234'",
        "name,value,unit,date\nsort,1,ms,01/02/2024\n": "line 2: the date '01/02/2024' could",
        "name,value,unit\nsort,1,5,ms\n": "more cells than the header",
        "name,value\nsort,1\n": "line 1: the table has no column 'unit'",
        "name,value,unit,commit\nsort,1,ms,1.23E+45\n": "turned the commit into the number",
        "command,mean,stddev,median\n": "use --export-json",
    }.items():
        assert cause in refusal(text)


def test_every_real_file_gives_its_known_values():
    folder = real_files().with_name("more-formats")
    expectations = json.loads((folder / "expected.json").read_text())
    assert len(expectations) >= 18
    for name, expected in expectations.items():
        parsed = read((folder / name).read_bytes())
        assert parsed.format.startswith(name.partition("/")[0]), name
        assert len(parsed.results) == expected["results"], name
        is_timed = parsed.format == "nccl-tests"
        found = [each.seconds.mean if is_timed else each.value for each in parsed.results]
        for check in expected["checks"]:
            assert pytest.approx(check["figure"], rel=1e-6, abs=0) in found, (name, check)
