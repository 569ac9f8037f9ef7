"""Importing 10 MB of each format, and exporting it: `python -m benchmarks.imports`."""

import argparse
import hashlib
import json
import os
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import date, timedelta
from itertools import count
from pathlib import Path

from benchmarks.servers import Server, add_database_option, against, empty_database, serving
from benchyard_worker.harness.hardware import probe_hardware

SIZE = 10_000_000
TARGET_SECONDS = 5
_random = random.Random(0)


def _figure() -> float:
    return _random.uniform(100, 999)


def _babelstream(_: int) -> str:
    rows = "".join(
        f"{name:12}{_figure() * 1000:<12.3f}0.00100     0.00130     0.00110     \n"
        for name in ("Copy", "Mul", "Add", "Triad", "Dot")
    )
    return (
        "BabelStream\nVersion: 4.0\nImplementation: OpenMP\nRunning kernels 100 times\n"
        "Precision: double\nArray size: 268.4 MB (=0.3 GB)\nTotal size: 805.3 MB (=0.8 GB)\n"
        f"Function    MBytes/sec  Min (sec)   Max         Average     \n{rows}"
    )


def _csv(number: int) -> str:
    size = 2 ** (20 + number % 10)
    return "".join(
        f"{name},100,{size},8,{_figure() * 1000:.0f},0.00100123,0.00130123,0.00110123\n"
        for name in ("Copy", "Mul", "Add", "Triad", "Dot")
    )


def _gbench_console(number: int) -> str:
    times = f"{_figure():10.0f} ns   {_figure():10.0f} ns"
    return f"BM_convolve/{number:<20} {times}     38350911 bytes_per_second=61.0064Mi/s\n"


def _gbench_json(number: int) -> str:
    name = f"BM_convolve/{number}"
    row = {"name": name, "family_index": 0, "run_name": name, "run_type": "iteration", "threads": 1}
    times = {"iterations": 1000, "real_time": _figure(), "cpu_time": _figure(), "time_unit": "ns"}
    return "," * bool(number) + json.dumps(row | times, indent=4)


def _criterion(number: int) -> str:
    return (
        f"Benchmarking parse/{number}: Warming up for 3.0000 s\n"
        f"parse/{number:<18}time:   [99.037 ns {_figure():.2f} ns 999.21 ns]\n"
        "Found 6 outliers among 100 measurements (6.00%)\n  6 (6.00%) high mild\n"
    )


def _bencher(number: int) -> str:
    return f"test checksum/fold/{number} ... bench: {_figure():11.0f} ns/iter (+/- 33)\n"


def _pytest(number: int) -> str:
    data = [_figure() / 1e6 for _ in range(100)]
    stats = {"min": min(data), "median": sorted(data)[50], "max": max(data), "data": data}
    row = {"name": f"test_{number}", "fullname": f"test.py::test_{number}", "stats": stats}
    return "," * bool(number) + json.dumps(row, indent=4)


def _go(number: int) -> str:
    figures = f"{_figure():12.1f} ns/op\t{_figure():8.0f} B/op\t       2 allocs/op"
    return f"BenchmarkEncode/size={number}-16    \t  690848\t{figures}\n"


def _hpl(number: int) -> str:
    return (
        f"{'=' * 80}\nT/V                N    NB     P     Q               Time      Gflops\n"
        f"{'-' * 80}\nWR11C2R4 {1000 + number:11}   192     4     8   1235.92  {_figure():.4e}\n"
        "HPL_pdgesv() start time Tue Mar  5 10:00:00 2024\n"
        "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   1.13100920e-03 ...... PASSED\n"
    )


def _nccl(_: int) -> str:
    def half(size: int) -> str:
        rate = size / (time := _figure()) / 1000
        return f"{time:9.1f}{rate:8.2f}{rate * 1.75:8.2f}      0"

    sizes = [2**power for power in range(3, 27)]
    return (
        "# nThread 1 nGpus 8 minBytes 8 maxBytes 67108864 step: 2(factor) validation: 1\n"
        + "".join(f"#  Rank  {n} Pid 1 on node device  {n} [0x00] Example X1\n" for n in range(8))
        + f"#  size  count  type  redop  root{'  time  algbw  busbw #wrong' * 2}\n"
        + "".join(f"{n:12}{n // 4:14}     float     sum      -1{half(n)}{half(n)}\n" for n in sizes)
        + "# Out of bounds values : 0 OK\n"
    )


def _osu(_: int) -> str:
    rows = "".join(f"{2**power:<10}{_figure():18.2f}\n" for power in range(23))
    return f"# OSU MPI Bandwidth Test v7.3\n# Size      Bandwidth (MB/s)\n{rows}"


def _fio_console(number: int) -> str:
    return (
        f"job{number}: (groupid=0, jobs=1): err= 0: pid={number}: Tue Mar  5 10:00:00 2024\n"
        f"  read: IOPS=12.8k, BW={_figure():.0f}MiB/s (105MB/s)(1000MiB/10000msec)\n"
        "     lat (usec): min=20, max=1000, avg=50.00, stdev= 1.00\n"
        + "     |  1.00th=[   29],  5.00th=[   30], 10.00th=[   31], 20.00th=[   34],\n"
        * 15
    )


def _fio_json(number: int) -> str:
    latency = {"mean": _figure(), "percentile": {f"{n}.000000": 100 * n for n in range(17)}}
    moved = {"bw": _figure(), "iops": _figure(), "clat_ns": latency, "lat_ns": latency}
    return _item(number, {"jobname": f"job{number}", "error": 0, "read": moved, "write": moved})


def _nvbench(number: int) -> str:
    def summary(tag: str) -> dict[str, object]:
        data = [{"name": "value", "type": "float64", "value": str(_figure() / 1e6)}]
        return {"tag": f"nv/{tag}/mean", "name": "Time", "hint": "duration", "data": data}

    summaries = list(map(summary, ("cold/time/gpu", "cold/time/cpu", "batch/time/gpu") * 3))
    axes = [{"name": "Elements", "type": "int64", "value": str(number)}]
    return _item(number, {"device": 0, "axis_values": axes, "summaries": summaries})


def _hyperfine(number: int) -> str:
    times = [_figure() / 1e3 for _ in range(10)]
    figures = {"mean": times[0], "median": times[1], "times": times, "exit_codes": [0] * 10}
    return _item(number, {"command": f"sort {number}"} | figures)


def _pyperf(number: int) -> str:
    facts = {"date": "2024-03-05 10:00:00", "duration": 0.6, "mem_max_rss": 15339520}
    runs = [{"metadata": facts, "values": [_figure() / 1e6 for _ in range(3)]} for _ in range(20)]
    return _item(number, {"metadata": {"name": f"sort{number}"}, "runs": runs})


def _asv(number: int) -> str:
    row = [[_figure() / 1e6], [], "87acd4d2" * 8, 1709632800000 + number, 0.5, [_figure() / 1e6]]
    return "," * bool(number) + f'"suite.Sort.time_sort{number}": {json.dumps(row)}'


def _jmh_json(number: int) -> str:
    forks = [[_figure() for _ in range(5)] for _ in range(2)]
    primary = {"score": _figure(), "scoreUnit": "ops/s", "rawData": forks}
    row = {"benchmark": f"org.example.Sort.run{number}", "mode": "thrpt", "primaryMetric": primary}
    return _item(number, row)


def _jmh_console(number: int) -> str:
    return f"Sort.run{number:<30}  thrpt   25  {_figure():12.3f} ±     10.250  ops/s\n"


def _jmh_csv(number: int) -> str:
    return f'"org.example.Sort.run{number}","thrpt",1,25,{_figure():f},10.250000,"ops/s"\n'


def _gbench_csv(number: int) -> str:
    return f'"BM_convolve/{number}",38350911,{_figure():g},{_figure():g},ns,6.39698e+07,,,,\n'


def _table(number: int) -> str:
    """A history in which each day has one commit and 1,000 results."""
    day, index = divmod(number, 1000)
    commit = hashlib.sha1(str(day).encode()).hexdigest()
    return f"sort/{index},{_figure():.2f},ms,{date(2020, 1, 1) + timedelta(day)},Box,{commit}\n"


def _item(number: int, entry: object) -> str:
    return "," * bool(number) + json.dumps(entry, indent=2)


_ASV_START = (
    '{"commit_hash": "5b78858", "date": 1709632800000, "result_columns": '
    '["result", "params", "version", "started_at", "duration", "stats_q_25"], "results": {'
)
_GBENCH_HEADER = (
    "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
    "error_occurred,error_message\n"
)
_CSV_HEADER = (
    "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime\n"
)
# The start of a file, its repeated part, and its end. Where a tool names its benchmarks freely,
# every one is a new series.
FORMATS: dict[str, tuple[str, Callable[[int], str], str]] = {
    "babelstream-text": ("", _babelstream, ""),
    "babelstream-csv": (_CSV_HEADER, _csv, ""),
    "gbench-console": ("Benchmark   Time   CPU   Iterations\n", _gbench_console, ""),
    "gbench-json": ('{"benchmarks": [', _gbench_json, "]}"),
    "criterion-console": ("", _criterion, ""),
    "criterion-bencher": ("", _bencher, ""),
    "pytest-benchmark": ('{"benchmarks": [', _pytest, "]}"),
    "gbench-csv": (_GBENCH_HEADER, _gbench_csv, ""),
    "go-bench": ("goarch: amd64\npkg: example.com/json\n", _go, "PASS\n"),
    "hpl": ("", _hpl, ""),
    "nccl-tests": ("", _nccl, ""),
    "osu": ("", _osu, ""),
    "fio-console": ("fio-3.36\n", _fio_console, ""),
    "fio-json": ('{"fio version": "fio-3.36", "jobs": [', _fio_json, "]}"),
    "nvbench": ('{"benchmarks": [{"name": "copy", "states": [', _nvbench, "]}]}"),
    "hyperfine": ('{"results": [', _hyperfine, "]}"),
    "pyperf": ('{"benchmarks": [', _pyperf, "]}"),
    "asv": (_ASV_START, _asv, "}}"),
    "jmh-json": ("[", _jmh_json, "]"),
    "jmh-console": ("Benchmark  Mode  Cnt  Score  Error  Units\n", _jmh_console, ""),
    "jmh-csv": ("Benchmark,Mode,Threads,Samples,Score,Score Error (99.9%),Unit\n", _jmh_csv, ""),
    "table": ("name,value,unit,date,hardware,commit\n", _table, ""),
}


def write(path: Path, most_bytes: float = SIZE) -> None:
    start, part, end = FORMATS[path.name]
    with path.open("w", encoding="utf-8") as file:
        size = file.write(start)
        for number in count():
            if (size := size + file.write(part(number))) >= most_bytes:
                break
        file.write(end)


def timed(server: Server, *arguments: object) -> tuple[float, float, str]:
    """Seconds on the clock, CPU seconds of the command and the server, and the command's notes."""

    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + server.cpu_seconds()

    start, cpu = time.perf_counter(), cpu_seconds()
    command = [str(each) for each in (server.program, *arguments)]
    done = subprocess.run(
        command, check=True, capture_output=True, text=True, env=server.environment
    )
    return time.perf_counter() - start, cpu_seconds() - cpu, done.stderr


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_database_option(parser)
    parser.add_argument("--megabytes", type=float, default=SIZE / 1e6, help="Of each file.")
    parser.add_argument("--format", nargs="+", choices=FORMATS, default=list(FORMATS))
    options = parser.parse_args()
    print(probe_hardware().name)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in options.format]
        for path in paths:
            write(path, options.megabytes * 1e6)
        for database in options.database:
            with empty_database(database) as url, serving(url) as server:
                for number, path in enumerate(paths, 1):
                    _report_import(database, server, number, path)
                print(f"{database:9}the server's peak memory: {server.peak_mebibytes():.0f} MiB")


def _report_import(database: str, server: Server, number: int, path: Path) -> None:
    seconds, cpu, notes = timed(server, "import", path, "--hardware", "Box")
    target = round(TARGET_SECONDS * path.stat().st_size / SIZE, 1)
    results, verdict = notes.split(", ")[1].split(";")[0], against(seconds, target, "s")
    print(f"{database:9}{path.name:18}{results:>15}{seconds:6.1f} s  {verdict:14}CPU {cpu:.1f} s")
    if path.name == "babelstream-csv":
        _report_export(database, server)
    seconds, _, _ = timed(server, "imports", "undo", number)
    print(f"{database:9}{'undoing it':33}{seconds:6.1f} s")


def _report_export(database: str, server: Server) -> None:
    for file_format in ("csv", "jsonl"):
        before = server.process.memory_info().rss
        seconds, _, _ = timed(server, "export", "--format", file_format, "--output", os.devnull)
        growth = (server.process.memory_info().rss - before) / 2**20
        print(
            f"{database:9}{'export as ' + file_format:33}{seconds:6.1f} s  "
            f"the server grew by {growth:.0f} MiB"
        )


if __name__ == "__main__":
    main()
