"""Times this checkout's server beside another version's, alternating between the two.

`python -m benchmarks.versions CHECKOUT [--only service imports dashboards] [--database KIND]`

CHECKOUT is the other version, after `make install`. The requests are those of the three benchmarks
of the same names. The exit status is 1 if any takes over 10% longer here.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import imports
from benchmarks.servers import Client, Server, add_database_option, against, empty_database, serving
from benchmarks.service import crowd, ingest
from benchmarks.service.__main__ import reads_to_time
from benchyard_worker.harness.hardware import probe_hardware

_MAX_RATIO = 1.1
_READ_ROUNDS, _WRITE_ROUNDS, _IMPORT_ROUNDS = 40, 5, 3
# Each version fills its database with its own code, and prints the paths to time.
_LOAD_DASHBOARDS = """
import json, sys
from benchmarks import dashboards
dashboards.schema.migrate(engine := dashboards.create_engine(sys.argv[1]))
print(json.dumps([path for path, _ in dashboards.load(engine, 20)]))
"""

Timings = dict[str, float]  # Seconds, by what was timed.
# Is called with a server and the number of the round.
Step = Callable[[Server, int], Timings]
# A step, and how many rounds of it to run.
Steps = Iterator[tuple[Step, int]]


def _read(title: str, path: str, server: Server, _: int) -> Timings:
    client = Client(server.url)
    client.call("GET", "/healthz")  # Opens the connection.
    return {title: client.call("GET", path).seconds}


def _service(servers: Sequence[Server]) -> Steps:
    runs = ingest.LENGTH // _WRITE_ROUNDS

    def post_batches(server: Server, number: int) -> Timings:
        rate = ingest.load(server, "Box", number * runs, runs)
        server.wait_until_idle()  # Or its analysis would slow the other server's round.
        return {"Post 1,000 results in batches": 1000 / rate}

    def post_singly(server: Server, number: int) -> Timings:
        rate = ingest.singly(server, f"Single {number}", 1500)
        server.wait_until_idle()
        return {"Post 100 results singly": 100 / rate}

    yield post_batches, _WRITE_ROUNDS
    reads = {title: path for title, (path, _) in reads_to_time(Client(servers[0].url)).items()}
    for title, path in reads.items():
        yield partial(_read, title, path), 5 * _READ_ROUNDS
    yield post_singly, _WRITE_ROUNDS
    for server in servers:
        bodies = (ingest.batch("Wide", range(5000), hour) for hour in range(2))
        post = partial(Client(server.url).call, "POST", "/api/v1/results")
        before, after = (post(body).json["run_id"] for body in bodies)
        server.wait_until_idle()
    path = f"/api/v1/comparisons?run={before}&run={after}&sort=worst"
    yield partial(_read, "Compare two runs of 5,000", path), _READ_ROUNDS // 2
    paths = list(reads.values())
    yield lambda server, _: {"200 nodes and 32 readers": crowd.report_crowd(server, paths)}, 1


def _imports(folder: Path) -> Steps:
    def import_and_undo(path: Path, server: Server, _: int) -> Timings:
        timings = {
            f"Import {path.name}": imports.timed(server, "import", path, "--hardware=Box")[0]
        }
        for file_format in ("csv", "jsonl") if path.name == "babelstream-csv" else ():
            export = ("export", "--format", file_format, "--output", folder / "export")
            timings[f"Export as {file_format}"] = imports.timed(server, *export)[0]
            (folder / "export").unlink()
        [stored] = Client(server.url).call("GET", "/api/v1/imports").json["items"]
        timings[f"Undo {path.name}"] = imports.timed(server, "imports", "undo", stored["id"])[0]
        return timings

    for name in imports.FORMATS:
        imports.write(folder / name)
        yield partial(import_and_undo, folder / name), _IMPORT_ROUNDS


def _load_dashboards(checkout: Path, database_url: str) -> list[str]:
    command = [str(checkout / ".venv/bin/python"), "-c", _LOAD_DASHBOARDS, database_url]
    output = subprocess.check_output(command, cwd=checkout, text=True)
    return list(json.loads(output.splitlines()[-1]))


def _alternate(step: Step, rounds: int, servers: Sequence[Server]) -> list[float]:
    """Prints and returns the median ratio of this version's time to the other's, for each title."""
    seconds: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for number in range(rounds):
        for side in (0, 1) if number % 2 else (1, 0):
            for title, value in step(servers[side], number).items():
                seconds[title][side].append(value)
    ratios = []
    for title, (theirs, ours) in seconds.items():
        ratios.append(median(mine / other for mine, other in zip(ours, theirs, strict=True)))
        figures = f"{1000 * median(theirs):9.1f} ms ->{1000 * median(ours):9.1f} ms"
        print(f"  {title:50}{figures}  {ratios[-1]:.2f}× {against(ratios[-1], _MAX_RATIO)}")
    return ratios


def compare(benchmark: str, kind: str, checkouts: Sequence[Path]) -> list[float]:
    with ExitStack() as stack:
        urls = [stack.enter_context(empty_database(kind)) for _ in checkouts]
        if benchmark == "dashboards":
            _, paths = map(_load_dashboards, checkouts, urls)
        servers = [
            stack.enter_context(serving(url, checkout / ".venv/bin/benchyard"))
            for checkout, url in zip(checkouts, urls, strict=True)
        ]
        for server in servers:
            server.wait_until_idle()
        if benchmark == "service":
            steps = _service(servers)
        elif benchmark == "imports":
            steps = _imports(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        else:
            steps = ((partial(_read, path, path), _READ_ROUNDS) for path in paths)
        return [ratio for step, rounds in steps for ratio in _alternate(step, rounds, servers)]


def main() -> None:
    benchmarks = ["service", "imports", "dashboards"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=benchmarks)
    add_database_option(parser)
    options = parser.parse_args()
    print(probe_hardware().name)
    checkouts, ratios = [options.checkout.absolute(), Path(__file__).parents[1]], []
    for benchmark in options.only:
        for kind in options.database:
            print(f"{benchmark} on {kind}", flush=True)
            ratios += compare(benchmark, kind, checkouts)
    sys.exit(max(ratios) > _MAX_RATIO)


if __name__ == "__main__":
    main()
