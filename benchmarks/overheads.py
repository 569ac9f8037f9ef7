"""What Benchyard itself costs in time and memory: `python -m benchmarks.overheads [--standard]`."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import httpx2

from benchyard.core.catalogue import WORKLOADS
from benchyard.core.settings import Settings
from benchyard_worker.harness.hardware import probe_capacity, probe_hardware

BENCHYARD = str(Path(sys.executable).with_name("benchyard"))
ROUNDS = 9
_POLL_SECONDS = 0.025
# Asking more often would disturb the job, which would then be measured again.
_JOB_POLL_SECONDS = 0.25
_PATIENCE_SECONDS = 60


def seconds_until(
    is_done: Callable[[], object], start: float, pause: float = _POLL_SECONDS
) -> float:
    while not is_done():
        if time.perf_counter() - start > _PATIENCE_SECONDS:
            raise TimeoutError
        time.sleep(pause)
    return time.perf_counter() - start


def report(
    what: str, measure: Callable[[], float], target: float | None = None, rounds: int = ROUNDS
) -> None:
    warming = measure()
    seconds = [measure() for _ in range(rounds)] or [warming]
    verdict = f"{'≤' if median(seconds) <= target else 'MISSED'} {target} s" if target else ""
    print(f"{what:56}{median(seconds):7.3f} s (worst {max(seconds):.3f})  {verdict}", flush=True)


def command_seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([BENCHYARD, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


@contextmanager
def running_up() -> Iterator[tuple[httpx2.Client, float]]:
    """A client, and the seconds that `up` took to answer it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30)

    def answers() -> bool:
        try:
            return client.get("/healthz").is_success
        except httpx2.TransportError:
            return False

    start = time.perf_counter()
    command = [BENCHYARD, "up", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as up:
        try:
            seconds = seconds_until(answers, start)
            client.headers["Authorization"] = f"Bearer {Settings().server_access()[1]}"
            yield client, seconds
        finally:
            up.send_signal(signal.SIGINT)


def up_seconds() -> float:
    with running_up() as (_, seconds):
        return seconds


def job_seconds(client: httpx2.Client, backend: str, **params: int) -> float:
    start = time.perf_counter()
    request = {"workload": "stream", "backend": backend, "params": {"processes": 1, **params}}
    job = client.post("/api/v1/jobs", json=request).headers["location"]
    return seconds_until(lambda: client.get(job).json()["results"], start, _JOB_POLL_SECONDS)


def request_seconds(client: httpx2.Client, method: str, path: str, body: object = None) -> float:
    return client.request(method, path, json=body).raise_for_status().elapsed.total_seconds()


def report_memory(backend: str, elements: int, label: str, **environment: str) -> None:
    options = ["-p", f"elements={elements}", "-p", "processes=1", "-p", "repeats=2"]
    command = [BENCHYARD, "bench", "stream", "--backend", backend, *options, "--json"]
    done = subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    extra = (json.loads(done.stdout)["peak_memory_bytes"] - 3 * 8 * elements) / 1e6
    what = f"memory beyond the arrays, {elements} elements, {label}"
    print(f"{what:64}{extra:5.0f} MB  {'≤' if extra <= 300 else 'MISSED'} 300 MB", flush=True)


def report_compiling(workload: str, cache: Path) -> None:
    """All that a process does before it can time: imports, inputs, and compiling or loading."""
    script = f"""
import time
start = time.perf_counter()
from benchyard.core.cases import Case
from benchyard_worker.harness.topology import pinned_team, usable_cpus
from benchyard_worker.kernels.{workload.replace("-", "_")} import prepare
params = Case.parse("{workload}", {{"threads": {probe_capacity().threads}}}).params
params = params.model_copy(update={{"elements": 1000}})
prepare(params, "numba", pinned_team(usable_cpus()[: params.threads]))
print(time.perf_counter() - start)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    first, *later = (
        float(subprocess.check_output([sys.executable, "-c", script], env=environment))
        for _ in range(4)
    )
    print(
        f"preparing {workload:18}first {first:5.1f} s (30), later {median(later):.2f} s (1)",
        flush=True,
    )


def main() -> None:
    print(probe_hardware().name)
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("BENCHYARD_")]:
            del os.environ[name]
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["BENCHYARD_DATA"] = folder
        for command in (["--help"], ["bench", "--help"]):
            report(" ".join(["benchyard", *command]), partial(command_seconds, *command), 0.3)
        report("up, until it answers", up_seconds, 3)
        with running_up() as (client, _):
            for backend in ("numba", "numpy"):
                job = partial(job_seconds, client, backend, elements=100_000)
                report(f"POST to result, 100,000 elements, {backend}", job, 3)
            job = partial(job_seconds, client, "numba", elements=100_000, repeats=2)
            report("the same on numba with repeats=2", job)
            report("benchyard nodes", partial(command_seconds, "nodes"))
            for path in ("/api/v1/jobs/1", "/runs/1", "/series/1", "/series"):
                report(f"GET {path}", partial(request_seconds, client, "GET", path))
            for suite, target in [
                ("quick", 60),
                *([("standard", 600)] * ("--standard" in sys.argv)),
            ]:
                run_suite = partial(command_seconds, "submit", "--suite", suite, "--wait")
                report(f"the {suite} suite", run_suite, target, rounds=int(suite == "quick"))
        for name, workload in WORKLOADS.items():
            if "numba" in workload.backends:
                report_compiling(name, Path(folder, name))
        for elements in (2**25, 2**28):
            report_memory("numpy", elements, "numpy")
            report_memory("numba", elements, "numba")
        report_memory("numba", 2**25, "compiling", NUMBA_CACHE_DIR=folder)


if __name__ == "__main__":
    main()
