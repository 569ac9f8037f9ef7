"""How fast posted batches are stored: `python -m benchmarks.service.batches`.

Each batch is a run of a new commit, whose parent is the last one. Each result has 100 samples.
"""

import argparse
from contextlib import suppress
from itertools import product

import psutil

from benchmarks.servers import Server, add_database_option, against, empty_database, serving
from benchmarks.service import ingest
from benchyard_worker.harness.hardware import probe_hardware

TARGET = 20_000  # Results a second, on Postgres.


def _database_cpu_seconds() -> float:
    """SQLite has no process of its own, so its time counts as the server's."""
    seconds = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.name() == "postgres":
                seconds += sum(process.cpu_times()[:4])  # With those of its ended connections.
    return seconds


def _measure(
    server: Server, size: int, is_new: bool, clients: int, options: argparse.Namespace
) -> tuple[float, str]:
    """Returns the results a second, and the CPU time that each took."""
    hardware, count = f"Box {size} {is_new} {clients}", max(clients, options.results // size)

    def body(number: int) -> bytes:
        first = number * size * is_new
        return ingest.batch(hardware, range(first, first + size), number, samples=options.samples)

    first_body, *bodies = map(body, range(count + 1))
    ingest.post_all(server, lambda _: first_body, 1, 1)
    if options.pause:
        server.wait_until_idle()
    before = server.cpu_seconds(), _database_cpu_seconds()
    rate = size * ingest.post_all(server, bodies.__getitem__, count, clients)
    after = server.cpu_seconds(), _database_cpu_seconds()
    own, database = (1e6 * (b - a) / (size * count) for a, b in zip(before, after, strict=True))
    return rate, f"CPU for each: server {own:3.0f} µs, Postgres {database:3.0f} µs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_database_option(parser)
    parser.add_argument("--size", type=int, nargs="+", default=[100, 1000, 10_000])
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 3])
    parser.add_argument("--results", type=int, default=60_000, help="For each line of the report.")
    parser.add_argument("--samples", type=int, default=ingest.SAMPLES, help="Of each result.")
    parser.add_argument(
        "--pause",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="Let the server analyse one line's series before the next line is timed.",
    )
    options = parser.parse_args()
    print(probe_hardware().name)
    for kind in options.database:
        with empty_database(kind) as url, serving(url) as server:
            for size, is_new, clients in product(options.size, (False, True), options.clients):
                rate, cpu = _measure(server, size, is_new, clients, options)
                case = (
                    f"{size:6,} a batch, {'new' if is_new else 'known':5} series, {clients} at once"
                )
                verdict = against(rate, TARGET if kind == "postgres" else None, is_floor=True)
                print(f"{kind:9}{case}{rate:8,.0f} /s {verdict:15}{cpu}", flush=True)
            print(f"{kind:9}the server's peak memory: {server.peak_mebibytes():.0f} MiB")


if __name__ == "__main__":
    main()
