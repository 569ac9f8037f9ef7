"""One side of a planted change as a pyperf benchmark, with the same kernel, pinning and timer."""

import json
from functools import cache
from importlib import import_module

from benchyard.core.cases import Case
from benchyard_worker.harness.cpu_device import CpuDevice
from benchyard_worker.harness.hardware import probe_capacity
from benchyard_worker.harness.sampling import time_calls
from benchyard_worker.kernels.benchmark import Benchmark, prepare_case


@cache
def prepared(case_json: str) -> Benchmark:
    case = Case.parse(*json.loads(case_json)).resolve(probe_capacity(), ["numba"])
    return prepare_case(case, CpuDevice(case.threads_needed).team)


def seconds_for(calls: int, case_json: str) -> float:
    benchmark = prepared(case_json)
    return time_calls(benchmark, benchmark.groups[0][0], calls)


if __name__ == "__main__":
    runner = import_module("pyperf").Runner(
        program_args=("-m", "benchmarks.pairs.pyperf_side"),
        add_cmdline_args=lambda command, options: command.append(options.case),
    )
    runner.argparser.add_argument("case", help="JSON: the workload's name and its parameters.")
    runner.bench_time_func("planted", seconds_for, runner.parse_args().case)
