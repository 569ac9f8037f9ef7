"""Importing 10 MB of each format, and exporting it: `python -m benchmarks.imports`."""

import argparse
import json
import os
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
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


_CSV_HEADER = (
    "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,avg_runtime\n"
)
# The start of a file, its repeated part, and its end. Every benchmark is a new series.
FORMATS: dict[str, tuple[str, Callable[[int], str], str]] = {
    "babelstream-text": ("", _babelstream, ""),
    "babelstream-csv": (_CSV_HEADER, _csv, ""),
    "gbench-console": ("Benchmark   Time   CPU   Iterations\n", _gbench_console, ""),
    "gbench-json": ('{"benchmarks": [', _gbench_json, "]}"),
    "criterion-console": ("", _criterion, ""),
    "criterion-bencher": ("", _bencher, ""),
    "pytest-benchmark": ('{"benchmarks": [', _pytest, "]}"),
}


def write(path: Path, most_bytes: float = SIZE) -> None:
    start, part, end = FORMATS[path.name]
    with path.open("w") as file:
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
    options = parser.parse_args()
    print(probe_hardware().name)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in FORMATS]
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
