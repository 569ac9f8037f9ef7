"""Small made-up files in each format, and ways to read them."""

import json

import pytest

from benchyard.core.errors import BadInput
from benchyard.formats.parsed_file import Upload
from benchyard.formats.recognition import read_uploads
from tests.support.processes import ROOT

BABELSTREAM = """\
Tue  5 Mar 10:00:00 CET 2024
BabelStream
Version: 4.0
Implementation: CUDA
Running kernels 100 times
Precision: double
Array size: 268.4 MB (=0.3 GB)
Total size: 805.3 MB (=0.8 GB)
Using CUDA device Example X1
Driver: 12020
Function    MBytes/sec  Min (sec)   Max         Average
Copy        536870.912  0.00100     0.00130     0.00110
Mul         268435.456  0.00200     0.00230     0.00210
Add         268435.456  0.00300     0.00330     0.00310
Triad       201326.592  0.00400     0.00430     0.00410
Dot         107374.182  0.00500     0.00530     0.00510
"""
TRIAD_ONLY = """\
BabelStream
Version: 4.0
Implementation: OpenMP
Running triad 50 times
Number of elements: 33554432
Precision: double
Array size: 268.4 MB (=0.3 GB)
Total size: 805.3 MB (=0.8 GB)
--------------------------------
Runtime (seconds): 0.75000
Bandwidth (GiB/s):  50.000
"""
BABELSTREAM_CSV = """\
function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime
Copy,100,33554432,4,134217.728,0.002,0.0026,0.00225
Triad,100,33554432,4,402.653,1,1.5,1.25
"""
STREAM = """\
STREAM version $Revision: 5.10 $
This system uses 8 bytes per array element.
Array size = 20000000 (elements), Offset = 0 (elements)
Each kernel will be executed 10 times.
Number of Threads requested = 8
Number of Threads counted = 4
Function    Best Rate MB/s  Avg time     Min time     Max time
Copy:           32000.0     0.011000     0.010000     0.013000
Scale:          16000.0     0.021000     0.020000     0.023000
Add:            16000.0     0.031000     0.030000     0.033000
Triad:          12000.0     0.041000     0.040000     0.043000
Solution Validates: avg error less than 1.000000e-13 on all three arrays
"""
STREAM_MPI = STREAM.replace(
    "Array size = 20000000 (elements), Offset = 0 (elements)",
    "Total Aggregate Array size = 20000000 (elements)\nData is distributed across 200 MPI ranks",
)
HPCC = """\
This is the DARPA/DOE HPC Challenge Benchmark version 1.5.0
Current time (1600000000) is Sun Sep 13 14:26:40 2020
Begin of StarSTREAM section.
This system uses 8 bytes per DOUBLE PRECISION word.
Array size = 50000000, Offset = 0
Function      Rate (GB/s)   Avg time     Min time     Max time
Triad:          5.5000       0.2200       0.2182       0.2300
Solution Validates
Node(s) with error 0
Minimum Triad GB/s 5.500000
Average Triad GB/s 6.000000
Current time (1600000060) is Sun Sep 13 14:27:40 2020
End of StarSTREAM section.
CommWorldProcs=4
"""
GBENCH_CONSOLE = """\
2024-03-05T10:00:00+01:00
Run on (8 X 3000 MHz CPU s)
-----------------------------------------------------------------
Benchmark                 Time             CPU   Iterations UserCounters...
-----------------------------------------------------------------
BM_copy<int, 4>/64     10.0 ns         90.0 ns      1000000 bytes_per_second=2Gi/s
BM_copy<int, 4>/64     30.0 ns         90.0 ns      1000000 bytes_per_second=1Gi/s
BM_copy<int, 4>/64     11.0 ns         90.0 ns      1000000 bytes_per_second=3Gi/s
BM_copy<int, 4>/64_mean     17.0 ns    90.0 ns            3 bytes_per_second=2Gi/s
BM_copy<int, 4>/64_median   11.0 ns    90.0 ns            3 bytes_per_second=2Gi/s
BM_copy<int, 4>/64_stddev   11.3 ns   0.000 ns            3 bytes_per_second=1Gi/s
BM_copy<int, 4>/64_cv      66.29 %     0.00 %             3 bytes_per_second=50.00%
BM_broken            ERROR OCCURRED: 'no input'
gemm/M:4/real_time     2.50 ms         2.40 ms          280 FLOPS=12.5G/s bytes=3k/s cpufreq=2.4G
"""
GBENCH_ROW = {"iterations": 10, "real_time": 2.0, "cpu_time": 9.0, "time_unit": "us"}
GBENCH_JSON = json.dumps(
    {
        "context": {"date": "2024-03-05T10:00:00+01:00", "host_name": "private", "num_cpus": 8},
        "benchmarks": [
            {"name": "BM_a", **GBENCH_ROW, "odd counter": float("nan")},
            {"name": "BM_a", **GBENCH_ROW, "real_time": 4.0},
            {"name": "BM_b", **GBENCH_ROW, "error_occurred": True, "error_message": "no input"},
            {"name": "BM_c", **GBENCH_ROW, "time_unit": "ms", "bytes_per_second": 5e9},
        ],
    },
    indent=2,
)
CRITERION = """\
Benchmarking parse/a rather long name: Warming up for 3.0000 s
Benchmarking parse/a rather long name: Analyzing
parse/a rather long name
                        time:   [990.00 ns 1.0000 µs 1.0200 µs]
                        thrpt:  [1.9000 GiB/s 2.0000 GiB/s 2.1000 GiB/s]
                 change:
                        time:   [−4.0000% −3.0000% +1.0000%] (p = 0.20 > 0.05)
                        thrpt:  [−1.0000% +3.0000% +4.0000%]
fib 20                  time:   [19.000 us 20.000 us 21.000 us]
"""
BENCHER = """\
test tests::adds ... ignored
test fib 20 ... bench:   1,250,000 ns/iter (+/- 1,100)
test tests::copy ... bench:          12.50 ns/iter (+/- 0.20) = 640 MB/s
"""
CARGO_CRITERION = (
    json.dumps(
        {
            "reason": "benchmark-complete",
            "id": "fib 20",
            "iteration_count": [10, 20, 30],
            "measured_values": [100.0, 240.0, 600.0],
            "unit": "ns",
            "throughput": [{"per_iteration": 34, "unit": "bytes"}],
            "typical": {"estimate": 17.0},
            "mean": {"estimate": 14.0},
            "median": {"estimate": 12.0},
            "slope": None,
        }
    )
    + "\n"
)
_STATS = {"min": 0.001, "max": 0.004, "mean": 0.0025, "median": 0.002, "rounds": 3}
PYTEST = json.dumps(
    {
        "machine_info": {"node": "private", "cpu": {"brand_raw": "Example CPU"}},
        "benchmarks": [
            {"name": "test_a[1]", "fullname": "one.py::test_a[1]", "stats": _STATS},
            {"name": "test_a[1]", "fullname": "two.py::Two::test_a[1]", "stats": _STATS},
        ],
        "datetime": "2024-03-05T09:00:00.250000",
    },
    indent=2,
)
SAMPLES = {
    "babelstream-text": BABELSTREAM,
    "babelstream-csv": BABELSTREAM_CSV,
    "stream": STREAM,
    "gbench-console": GBENCH_CONSOLE,
    "gbench-json": GBENCH_JSON,
    "criterion-console": CRITERION,
    "criterion-bencher": BENCHER,
    "cargo-criterion-json": CARGO_CRITERION,
    "pytest-benchmark": PYTEST,
}


def cargo_log(style="console", running="Running target/release/deps/{}-0a1b", **nanoseconds):
    """Each keyword is a target, with the time of its one benchmark, `parse`."""
    row = {
        "console": "parse    time:   [{0} ns {0} ns {0} ns]",
        "bencher": "test parse ... bench:  {0} ns/iter (+/- 1)",
    }[style]
    return "".join(f"{running.format(key)}\n{row.format(ns)}\n" for key, ns in nanoseconds.items())


def criterion_folder(name, nanoseconds, kept_as="new"):
    estimates = {key: {"point_estimate": nanoseconds} for key in ("mean", "median", "slope")}
    files = {
        "benchmark.json": {"full_id": name, "throughput": {"Bytes": 1000}},
        "estimates.json": estimates,
        "sample.json": {"iters": [1.0, 2.0], "times": [nanoseconds, 4 * nanoseconds]},
    }
    return [
        Upload(f"criterion/{name}/{kept_as}/{file}", json.dumps(content).encode())
        for file, content in files.items()
    ]


def read_all(uploads):
    parsed_files = read_uploads(uploads)
    for parsed in parsed_files:
        parsed.results = list(parsed.results)
    return parsed_files


def read(content):
    [parsed] = read_all([Upload("log", content.encode() if isinstance(content, str) else content)])
    return parsed


def results(content):
    return read(content).results


def refusal(content):
    with pytest.raises(BadInput) as caught:
        read(content)
    return str(caught.value)


def real_files():
    """Files as people saved them, which are no part of this repository."""
    folder = ROOT.parent / "shared/data/imports"
    if not folder.is_dir():
        pytest.skip("the real result files are not beside this checkout")
    return folder
