"""The server at 100,000 results and at a million: `python -m benchmarks.service`.

SQLite gets the first 100,000 only, and three times each target.
"""

import argparse
from statistics import median, quantiles

from benchmarks.servers import Client, Server, add_database_option, against, empty_database, serving
from benchmarks.service import crowd, ingest
from benchyard_worker.harness.hardware import probe_hardware

_ROUNDS = 200
_LARGE_RUN = 5000
Reads = dict[str, tuple[str, float]]  # By title: the path, and its target in milliseconds.


def reads_to_time(client: Client) -> Reads:
    after, before = (run["id"] for run in client.call("GET", "/api/v1/runs?limit=2").json["items"])
    return {
        "History of 1,000 points": ("/api/v1/series/50/history?limit=1000", 25),
        "Compare two runs of 100": (f"/api/v1/comparisons?run={before}&run={after}", 30),
        "Latest 100 results": ("/api/v1/results", 13),
        "History page with its data": ("/series/50", 100),
    }


def _time_reads(server: Server, reads: Reads, slack: int, earlier: dict[str, float]) -> None:
    """The reads take turns, so that a slow moment of the machine falls on all."""
    server.wait_until_idle()
    client = Client(server.url)
    rounds = [[client.call("GET", path) for path, _ in reads.values()] for _ in range(_ROUNDS)]
    for (title, (_, target)), replies in zip(reads.items(), zip(*rounds, strict=True), strict=True):
        times, last = [1000 * reply.seconds for reply in replies], replies[-1]
        slow, middle = quantiles(times, n=20)[-1], median(times)
        line = f"  {title:28}median {middle:5.1f} ms, p95 {slow:5.1f} "
        line += f"{against(slow, target * slack, 'ms'):16}"
        line += f"{len(last.content) / 1000:4.0f} kB, {last.bytes_sent / 1000:3.0f} compressed"
        if title in earlier:
            line += (
                f"; {middle / earlier[title]:.2f}× as long {against(middle / earlier[title], 1.5)}"
            )
        earlier.setdefault(title, middle)
        print(line)


def _report_rate(title: str, rate: float, target: float) -> None:
    print(f"  {title:28}{rate:6.0f} /s {against(rate, round(target), is_floor=True)}")


def _report_large_comparison(server: Server, slack: int) -> None:
    client = Client(server.url)
    bodies = (ingest.batch("Wide", range(_LARGE_RUN), hour) for hour in range(2))
    runs = [client.call("POST", "/api/v1/results", body).json["run_id"] for body in bodies]
    server.wait_until_idle()
    path = f"/api/v1/comparisons?run={runs[0]}&run={runs[1]}&sort=worst"
    worst = max(1000 * client.call("GET", path).seconds for _ in range(5))
    print(
        f"  Compare two runs of 5,000   worst {worst:.0f} ms {against(worst, 1000 * slack, 'ms')}"
    )


def _report_memory(server: Server, when: str) -> None:
    peak = server.peak_mebibytes()
    print(f"  The server's peak memory {when}: {peak:.0f} MiB {against(peak, 200, 'MiB')}")


def measure(server: Server, kind: str, is_longer: bool) -> None:
    slack, medians = 1 if kind == "postgres" else 3, dict[str, float]()
    print(f"{kind}, 100,000 results")
    _report_rate("Ingest in batches of 100", ingest.load(server, "Box 0", 0), 5000 / slack)
    reads = reads_to_time(Client(server.url))
    _time_reads(server, reads, slack, medians)
    _report_rate("Ingest singly, 8 clients", ingest.singly(server, "Single 0"), 400 / slack)
    if kind == "postgres":
        print(f"{kind}, 1,000,000 results, in {'longer' if is_longer else 'more'} series")
        places = [("Box 0", n * ingest.LENGTH) if is_longer else (f"Box {n}", 0) for n in range(10)]
        rates = [ingest.load(server, *place) for place in places[1:]]
        _report_rate("Ingest in batches of 100", min(rates), 5000)
        _time_reads(server, reads_to_time(Client(server.url)), slack, medians)
        _report_rate("Ingest singly, 8 clients", ingest.singly(server, "Single 1"), 400)
    _report_memory(server, "so far")
    _report_large_comparison(server, slack)
    _report_memory(server, "after those runs")
    crowd.report_crowd(server, [path for path, _ in reads.values()])
    _report_memory(server, "after the crowd")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_database_option(parser)
    parser.add_argument("--longer", action="store_true", help="Grow the series, not their number.")
    options = parser.parse_args()
    print(probe_hardware().name)
    for kind in options.database:
        with empty_database(kind) as url, serving(url) as server:
            measure(server, kind, options.longer)


if __name__ == "__main__":
    main()
