"""Posts made-up results of 100 samples."""

import json
import random
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import sha1

from benchmarks.servers import Client, Server

SERIES, LENGTH, SAMPLES = 100, 1000, 100
_START = datetime(2020, 1, 1, tzinfo=UTC)
_random = random.Random(0)


@cache
def _sample_texts(count: int) -> list[str]:
    """Written out once, or the client would take longer than the server."""
    levels = [_random.gauss(0.01, 0.0001) for _ in range(2000)]
    return [str([_random.gauss(level, 0.0002) for _ in range(count)]) for level in levels]


def batch(
    hardware: str, series: Iterable[int], hour: int, is_run: bool = True, samples: int = SAMPLES
) -> bytes:
    moment, texts = (_START + timedelta(hours=hour)).isoformat(), _sample_texts(samples)
    results = ",".join(
        f'{{"name": "benchmark {number}", "measured_at": "{moment}", '
        f'"samples": {_random.choice(texts)}}}'
        for number in series
    )
    commit, parent = (sha1(f"{hardware} {n}".encode()).hexdigest() for n in (hour, hour - 1))
    git = {"commit": commit, "branch": "main", "parents": [parent], "committed_at": moment}
    run = f'"run": "commit {hour}", "git": {json.dumps(git)}, ' * is_run
    return f'{{"hardware": "{hardware}", {run}"results": [{results}]}}'.encode()


def post_all(server: Server, body: Callable[[int], bytes], count: int, clients: int) -> float:
    """Each with an idempotency key. Returns the requests a second."""
    prefix = _random.random()

    def post(first: int) -> None:
        client = Client(server.url)
        for number in range(first, count, clients):
            key = {"Idempotency-Key": f"{prefix} {number}"}
            client.call("POST", "/api/v1/results", body(number), **key)

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(post, range(clients)))
    return count / (time.perf_counter() - start)


def load(server: Server, hardware: str, first_hour: int, runs: int = LENGTH) -> float:
    """Posts runs that each add to the same 100 series. Returns the results a second."""
    return SERIES * post_all(
        server, lambda hour: batch(hardware, range(SERIES), first_hour + hour), runs, clients=2
    )


def singly(server: Server, hardware: str, count: int = 3000) -> float:
    def body(number: int) -> bytes:
        return batch(hardware, [number % SERIES], number // SERIES, is_run=False)

    return post_all(server, body, count, clients=8)
