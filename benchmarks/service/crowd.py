"""Simulated nodes claim and report as fast as they can, while people read."""

import http.client
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from statistics import median, quantiles
from typing import Any

from benchmarks.servers import Client, Reply, Server
from benchyard.core.case_spec import CaseSpec
from benchyard.core.protocol import HOLDER_HEADER
from tests.support.api import CAPACITY, HARDWARE, outcome

NODES, READERS = 200, 32
_SIZES = [2**power for power in range(10, 15)]
_SAMPLES = [[0.001 + sample * 1e-7 for sample in range(100)]] * 3
_LONGEST_SECONDS = 300
Note = Callable[[str, float], None]


class Node:
    def __init__(self, server: Server, hostname: str) -> None:
        self._url, self._client = server.url, Client(server.url)
        self._client.headers[HOLDER_HEADER] = hostname
        self._profile = {"hostname": hostname, "version": "0", "backends": {"stream": ["numba"]}}
        self._profile |= {"hardware": HARDWARE, "capacity": CAPACITY}
        joining = {"key": secrets.token_hex(32), "profile": self._profile}
        joined = self._client.call("POST", "/api/v1/worker/join", joining).json
        self._client.headers["Authorization"] = f"Bearer {joined['token']}"

    def start_job(self, params: dict[str, int]) -> dict[str, Any]:
        """Submits a job for this node, and claims it."""
        self._client.call("PUT", "/api/v1/worker", self._profile)
        request = {"workload": "stream", "params": params, "on": self._profile["hostname"]}
        Client(self._url).call("POST", "/api/v1/jobs", request)
        return dict(self._client.call("POST", "/api/v1/worker/claim").json)

    def renew(self, job: dict[str, Any]) -> None:
        if not self._post_about_job(job, "renew").json["proceed"]:
            raise http.client.HTTPException("renew: the job was taken away")

    def report(self, job: dict[str, Any], samples: list[list[float]]) -> Reply:
        made_up = outcome(CaseSpec(**job["case"]).parse().work(), samples)
        return self._post_about_job(job, "report", outcome=made_up)

    def _post_about_job(self, job: dict[str, Any], action: str, **body: object) -> Reply:
        path = f"/api/v1/worker/jobs/{job['job_id']}/{action}"
        return self._client.call("POST", path, {"attempt_token": job["attempt_token"], **body})

    def take_a_job(self, note: Note) -> bool:
        def call(name: str, method: str, path: str, body: object = None) -> Any:
            reply = self._client.call(method, f"/api/v1/worker{path}", body)
            note(name, reply.seconds)
            return reply.json

        call("heartbeat", "PUT", "", self._profile)
        if job := call("claim", "POST", "/claim"):
            note("renew", self._post_about_job(job, "renew").seconds)
            note("report", self.report(job, _SAMPLES).seconds)
        return bool(job)


def _submit(server: Server, sizes: Sequence[int]) -> int:
    sweep = {"workload": "stream", "params": {"elements": sizes}, "on": "all"}
    return int(Client(server.url).call("POST", "/api/v1/runs", sweep).json["id"])


def report_crowd(server: Server, paths: Sequence[str]) -> float:
    """Returns the seconds that the nodes took for all of their jobs."""
    nodes = [Node(server, f"node-{number}") for number in range(NODES)]
    times: dict[str, list[float]] = defaultdict(list)
    failures: list[Exception] = []
    is_over = threading.Event()

    def note(name: str, seconds: float) -> None:
        times[name].append(1000 * seconds)

    def work(node: Node) -> None:
        while node.take_a_job(note) and time.monotonic() < deadline:
            pass

    def read(first: int) -> None:
        client = Client(server.url)
        for path in islice(cycle([*paths, f"/runs/{run_id}", "/nodes", "/"]), first, None):
            if is_over.is_set():
                return
            note("read", client.call("GET", path).seconds)

    def counting_failures(task: Callable[[Any], None], argument: object) -> None:
        try:
            task(argument)
        except (OSError, http.client.HTTPException) as error:
            failures.append(error)

    for _ in range(2):  # The second finds its series, as nearly every job does.
        times.clear()
        _submit(server, _SIZES[:1])
        for node in nodes:
            node.take_a_job(note)
    print("One node at a time:", ", ".join(f"{k} {median(v):.1f} ms" for k, v in times.items()))

    times.clear()
    run_id, start = _submit(server, _SIZES), time.monotonic()
    deadline = start + _LONGEST_SECONDS
    with ThreadPoolExecutor(NODES + READERS) as pool:
        for number in range(READERS):
            pool.submit(counting_failures, read, number)
        try:
            list(pool.map(counting_failures, [work] * NODES, nodes))
        finally:
            is_over.set()
    seconds = time.monotonic() - start
    counts = Client(server.url).call("GET", f"/api/v1/runs/{run_id}/summary").json["counts"]
    print(
        f"{NODES} nodes and {READERS} readers: {sum(map(len, times.values()))} requests in "
        f"{seconds:.0f} s, {len(failures)} failed (target 0); "
        f"{counts['succeeded']} of {NODES * len(_SIZES)} jobs succeeded"
    )
    slow = (f"{name} {quantiles(each, n=20)[-1]:.0f} ms" for name, each in times.items())
    print("  p95:", ", ".join(slow), *failures[:5])
    return seconds
