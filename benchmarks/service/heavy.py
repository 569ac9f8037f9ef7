"""The largest allowed requests, all at once: `python -m benchmarks.service.heavy`.

Meanwhile nodes renew their leases, and other clients stop halfway. As in a container, the server is
killed if it and its children pass the memory cap.
"""

import argparse
import http.client
import json
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count
from statistics import median, quantiles

from benchmarks.servers import (
    TOKEN,
    Client,
    Server,
    add_database_option,
    against,
    empty_database,
    serving,
)
from benchmarks.service import ingest
from benchmarks.service.crowd import Node
from benchyard.db import schema
from benchyard.db.engine import create_engine, session_factory
from tests.support.fleet import MadeUpFleet, cases
from tests.support.raw_http import RawClient

TARGET_MEGABYTES, TARGET_RENEWAL_SECONDS = 600, 1
_RENEWING_NODES, _STALLED_CLIENTS = 10, 20
_IMPORT_BYTES = 60_000_000
_LONGEST_WAIT_SECONDS = 600
_random = random.Random(0)
Request = Callable[[int], object]  # Given a number that no other call has.


def _store_two_largest_runs(url: str) -> None:
    schema.migrate(engine := create_engine(url))
    fleet = MadeUpFleet(session_factory(engine))
    fleet.add("ash", 50)
    for _ in range(2):
        fleet.run(cases("stream", elements=[2**20 + 4096 * step for step in range(100)]))
    engine.dispose()


def _largest_log() -> bytes:
    """Google Benchmark's console output, which has many results for its size."""
    head = "Benchmark  Time  CPU  Iterations\n"
    row = "BM_sort/{:<7}{:>40} ns{:>30} ns{:>20}\n"
    rows = _IMPORT_BYTES // len(row.format(0, 0, 0, 0))
    return (head + "".join(row.format(n % 5000, n + 1, n + 1, 1000) for n in range(rows))).encode()


def _largest_requests(server: Server) -> dict[str, tuple[int, Request]]:
    """By title: how many clients repeat it, and the request."""

    def call(method: str, path: str, body: object = None) -> object:
        return Client(server.url, timeout=_LONGEST_WAIT_SECONDS).call(method, path, body)

    def get(*paths: str) -> Request:
        return lambda number: call("GET", paths[number % len(paths)])

    samples = [[_random.uniform(1e-4, 2e-4) for _ in range(10_000)]] * 20

    def report(number: int) -> int:
        node = Node(server, f"reporter-{number}")
        job = node.start_job({"repeats": 10_000, "processes": 20})
        node.report(job, samples)
        return int(job["job_id"])

    def submit(_: int) -> None:
        sweep = {"workload": "stream", "params": {"elements": list(range(1, 5001))}, "on": "ash-01"}
        run_id = Client(server.url).call("POST", "/api/v1/runs", sweep).json["id"]
        call("POST", f"/api/v1/runs/{run_id}/cancel")

    def send_swelling_json(_: int) -> None:
        body = json.dumps({"workload": "stream", "params": {"elements": [{}] * 240_000}}).encode()
        with suppress(http.client.HTTPException):  # It is refused, but only after it is parsed.
            call("POST", "/api/v1/runs/estimate", body)

    job, log = f"/jobs/{report(-1)}", _largest_log()
    return {
        "Import 60 MB": (3, lambda n: call("POST", f"/api/v1/imports?hardware=Box+{n}", log)),
        "Post 10,000 results": (
            2,
            lambda n: call("POST", "/api/v1/results", ingest.batch("Wide", range(10_000), n)),
        ),
        "Report 1,200,000 samples": (2, report),
        "Submit and cancel 5,000 jobs": (2, submit),
        "Send 240,000 empty objects": (1, send_swelling_json),
        "Read a run of 5,000 jobs": (2, get("/api/v1/runs/1", "/runs/1/results.csv")),
        "Read the largest job": (2, get(f"/api/v1{job}", job, f"{job}/samples.csv")),
        "Compare and check such runs": (2, get("/compare?run=1&run=2", "/checks?run=2")),
        "Export two such runs": (2, get("/api/v1/exports?format=jsonl&run_id=1&run_id=2")),
        "Read small pages": (2, get("/runs", "/nodes", "/series", "/readyz")),
    }


class _Mix:
    def __init__(self, server: Server, seconds: float) -> None:
        self._server, self._seconds = server, seconds
        self._numbers = count()
        self._is_over = threading.Event()
        self.times: dict[str, list[float]] = defaultdict(list)
        self.failures: dict[str, Counter[str]] = defaultdict(Counter)
        self.peak_megabytes = 0.0

    def run(self, cap_megabytes: float) -> None:
        requests = _largest_requests(self._server)
        nodes = [Node(self._server, f"renewer-{number}") for number in range(_RENEWING_NODES)]
        held = [(node, node.start_job({})) for node in nodes]
        deadline = time.monotonic() + self._seconds
        with ThreadPoolExecutor(100) as pool, ExitStack() as stalled:
            for _ in range(_STALLED_CLIENTS):
                for call in (("GET", "/api/v1/exports", 0), ("POST", "/api/v1/imports", 10**7)):
                    client = RawClient(self._server.url).start(*call, TOKEN)
                    stalled.enter_context(closing(client.socket))
            pool.submit(self._enforce_cap, cap_megabytes)
            for node, job in held:
                pool.submit(self._keep_renewing, node, job)
            clients = [
                pool.submit(self._repeat, title, request, deadline)
                for title, (how_many, request) in requests.items()
                for _ in range(how_many)
            ]
            try:
                for each in clients:
                    each.result()
            finally:
                self._is_over.set()

    def _attempt(self, title: str, request: Request) -> None:
        start = time.perf_counter()
        try:
            request(next(self._numbers))
        except (OSError, http.client.HTTPException) as error:
            self.failures[title][str(error).partition(": ")[2][:140] or repr(error)] += 1
        self.times[title].append(time.perf_counter() - start)

    def _repeat(self, title: str, request: Request, deadline: float) -> None:
        while time.monotonic() < deadline and not self._is_over.wait(0.2):
            self._attempt(title, request)

    def _keep_renewing(self, node: Node, job: dict[str, object]) -> None:
        while not self._is_over.wait(_random.uniform(0.5, 1.5)):
            self._attempt("Renew a lease", lambda _: node.renew(job))

    def _enforce_cap(self, cap_megabytes: float) -> None:
        process = self._server.process
        while not self._is_over.wait(0.02):
            family = process, *process.children(recursive=True)
            now = sum(each.memory_info().rss for each in family) / 1e6
            own_peak = self._server.peak_mebibytes() * 2**20 / 1e6  # It misses no spike.
            self.peak_megabytes = max(self.peak_megabytes, now, own_peak)
            if self.peak_megabytes > cap_megabytes:
                process.kill()
                self._is_over.set()


def _print(mix: _Mix) -> None:
    for title, times in mix.times.items():
        failures = mix.failures[title]
        line = f"  {title:30}{len(times):5} calls, median {median(times):6.2f} s"
        print(f"{line}, {failures.total()} failed", *(f"\n      {each}" for each in failures))
    renewals = mix.times["Renew a lease"]
    slow, peak = quantiles(renewals, n=20)[-1], mix.peak_megabytes
    target = against(slow, TARGET_RENEWAL_SECONDS, "s")
    print(f"  Renewals: p95 {slow:.2f} s {target}, the slowest {max(renewals):.2f} s")
    print(f"  Peak memory: {peak:.0f} MB {against(peak, TARGET_MEGABYTES, 'MB')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_database_option(parser)
    parser.add_argument("--seconds", type=float, default=90, help="How long requests start.")
    parser.add_argument("--cap", type=float, default=TARGET_MEGABYTES, help="In MB.")
    options = parser.parse_args()
    for kind in options.database:
        print(kind)
        with empty_database(kind) as url:
            _store_two_largest_runs(url)
            with serving(url) as server:
                mix = _Mix(server, options.seconds)
                mix.run(options.cap)
                _print(mix)


if __name__ == "__main__":
    main()
