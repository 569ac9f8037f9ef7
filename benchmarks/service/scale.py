"""Reads at 100,000 results and at 10 million, on Postgres: `python -m benchmarks.service.scale`.

Two servers get the same project of 100 series and 1,000 commits. The large one also gets 99 times
as many results, posted in between them, as a busy server would. The reads then alternate.
"""

import argparse
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from statistics import median

from benchmarks.servers import Client, Server, against, empty_database, serving

_COMMITS, _SERIES, _ROUNDS = 1000, 100, 60
_BATCH = 1100  # The results in each of the large server's further batches.
_START = datetime(2020, 1, 1, tzinfo=UTC)
_SMALL_PROJECT = "small"
_random = random.Random(0)
_SAMPLES = [str([_random.gauss(0.01, 0.0001) for _ in range(5)]) for _ in range(5000)]

_READS = {
    "History of 1,000 points": "/api/v1/series/50/history?limit=1000",
    "History of a branch": "/api/v1/series/50/history?branch=pr-510",
    "History page": "/series/50",
    "Series": "/api/v1/series",
    "Series page": "/series",
    "Series by name": "/api/v1/series?name=benchmark+7&source=first",
    "Series by a tag of all runs": "/api/v1/series?tag=ci=nightly",
    "Series by a tag of one run": "/api/v1/series?tag=build=first-500",
    "Series by the default branch": "/api/v1/series?branch=main",
    "Series by another branch": "/api/v1/series?branch=pr-510",
    "Runs": "/api/v1/runs",
    "Runs page": "/runs",
    "Runs by a tag of all": "/api/v1/runs?tag=ci=nightly",
    "Runs by a tag of one": "/api/v1/runs?tag=build=first-500",
    "Runs by the default branch": "/api/v1/runs?branch=main",
    "Runs by another branch": "/api/v1/runs?branch=pr-510",
    "Results": "/api/v1/results",
    "Alerts": "/api/v1/alerts",
    "Posted batches": "/api/v1/imports?posted=true",
    "Overview page": "/",
    "A small project's series": f"/api/v1/series?project={_SMALL_PROJECT}",
    "A small project's results": f"/api/v1/results?project={_SMALL_PROJECT}",
    "A small project's runs": f"/api/v1/runs?project={_SMALL_PROJECT}",
}


def _batch(source: str, size: int, commit: int, branch: str = "main") -> bytes:
    moment = (_START + timedelta(hours=commit)).isoformat()
    name = f"c{commit}" if branch == "main" else f"{branch}-tip"
    results = ",".join(
        f'{{"name": "benchmark {number}", "measured_at": "{moment}", "samples": {samples}}}'
        for number, samples in enumerate(_random.choices(_SAMPLES, k=size))
    )
    git = f'"commit": "{name}", "branch": "{branch}", "parents": ["c{commit - 1}"]'
    tags = f'"ci": "nightly", "build": "{source}-{commit}"'
    labels = f'"hardware": "Box", "source": "{source}", "git": {{{git}}}, "tags": {{{tags}}}'
    return f'{{{labels}, "results": [{results}]}}'.encode()


def _further_batches(commit: int, count: int) -> Iterator[bytes]:
    return (_batch(f"suite {number}", _BATCH, commit) for number in range(count))


def load(server: Server, further_batches: int) -> None:
    clients = [Client(server.url), Client(server.url)]
    clients[0].call("POST", "/api/v1/projects", {"name": _SMALL_PROJECT})

    def post(client: Client, bodies: list[bytes], query: str = "") -> None:
        for body in bodies:
            client.call("POST", f"/api/v1/results{query}", body)

    with ThreadPoolExecutor(2) as pool:
        for commit in range(1, _COMMITS + 1):
            post(clients[0], [_batch("first", _SERIES, commit)])
            if commit % 20 == 10:
                post(clients[0], [_batch("first", _SERIES, commit, f"pr-{commit}")])
            if commit <= 10:
                post(clients[0], [_batch("first", _SERIES, commit)], f"?project={_SMALL_PROJECT}")
            bodies = list(_further_batches(commit, further_batches))
            list(pool.map(post, clients, (bodies[::2], bodies[1::2])))


def compare_reads(small: Server, large: Server) -> None:
    clients = [Client(small.url), Client(large.url)]
    for title, path in _READS.items():
        rounds = [[client.call("GET", path) for client in clients] for _ in range(_ROUNDS)]
        before, after = (
            1000 * median(r.seconds for r in side) for side in zip(*rounds, strict=True)
        )
        sizes = " and ".join(f"{len(reply.content) / 1000:.0f}" for reply in rounds[-1])
        print(
            f"{title:30}{before:6.1f} and {after:6.1f} ms: {after / before:5.2f}× "
            f"{against(after / before, 1.5):14}{sizes} kB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--databases",
        nargs=2,
        metavar="URL",
        help="Use these two databases, and fill them only if they are empty.",
    )
    options = parser.parse_args()
    with ExitStack() as stack:
        urls = options.databases or [stack.enter_context(empty_database("postgres")) for _ in "ab"]
        small, large = (stack.enter_context(serving(url)) for url in urls)
        for server, further_batches in ((small, 0), (large, 9)):
            if not Client(server.url).call("GET", "/api/v1/runs?limit=1").json["items"]:
                start = time.perf_counter()
                load(server, further_batches)
                count = _COMMITS * (_SERIES + further_batches * _BATCH)
                print(
                    f"Posted {count:,} results at {count / (time.perf_counter() - start):,.0f} /s"
                )
            server.wait_until_idle()
        compare_reads(small, large)
        peak = large.peak_mebibytes() * 2**20 / 1e6
        print(f"The large server's peak memory: {peak:.0f} MB {against(peak, 300, 'MB')}")


if __name__ == "__main__":
    main()
