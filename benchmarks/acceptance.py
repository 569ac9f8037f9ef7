"""Times `accept` and `import` on a large delivery: `python -m benchmarks.acceptance [--nodes N]`.

One real node file of 30 results is copied for each node, with another name and scattered figures.
Set BENCHYARD_DATABASE_URL to an empty, migrated database to use Postgres in place of SQLite.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.trial_rows import output_of

BENCHYARD = str(Path(sys.executable).with_name("benchyard"))
SUITE = """
[[cases]]
workload = "stream"
params = { elements = [100_000, 200_000, 400_000, 800_000, 1_600_000], budget = 1 }
"""
_SCATTER, _SLOW_SHARE, _SLOW_SPEED = 0.01, 0.01, 0.8


def copy_for_node(lines: list[str], number: int, chance: random.Random) -> str:
    node_id, hostname = uuid.UUID(int=chance.getrandbits(128)).hex[:16], f"node{number:04}"
    node_speed = _SLOW_SPEED if chance.random() < _SLOW_SHARE else 1
    copied = []
    for line in map(json.loads, lines):
        run = line["run"]
        started = datetime.fromisoformat(run["created_at"]) - timedelta(seconds=number)
        run["created_at"] = started.isoformat()
        if "acceptance" in run:
            [facts] = run["acceptance"]["nodes"].values()
            facts["record"]["hostname"] = hostname
            run["acceptance"]["nodes"] = {node_id: facts}
        else:
            line |= {"node_id": node_id, "hostname": hostname, "origin": uuid.uuid4().hex}
            line["value"] *= node_speed * chance.gauss(1, _SCATTER)
            line["flags"] = [flag for flag in line["flags"] if flag != "contended"]
        copied.append(json.dumps(line, separators=(",", ":")))
    return "\n".join(copied) + "\n"


def write_delivery(folder: Path, nodes: int) -> None:
    suite, good = folder / "suite.toml", folder / "good.jsonl"
    suite.write_text(SUITE)
    output_of(BENCHYARD, "bench", "--suite", suite, "--output", good, "--tag", "delivery=1")
    suite.write_text(output_of(BENCHYARD, "suites", "expect", good, "--margin", 10))
    (folder / "nodes").mkdir()
    lines, chance = good.read_text().splitlines(), random.Random(1)
    for number in range(nodes):
        (folder / f"nodes/{number}.jsonl").write_text(copy_for_node(lines, number, chance))


def timed(title: str, *arguments: object, repeats: int = 3) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.monotonic()
        text = output_of(BENCHYARD, *arguments, allowed=(0, 1, 3))
        seconds.append(time.monotonic() - start)
    print(f"{title}: {median(seconds):.2f} s ({text.splitlines()[0][:80]})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="Work in this new folder, and keep it.")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        os.environ["BENCHYARD_DATA"] = str(folder / "data")
        write_delivery(folder, options.nodes)
        files, suite, report = folder / "nodes", folder / "suite.toml", folder / "report.html"
        print(f"Files: {sum(each.stat().st_size for each in files.iterdir()) / 1e6:.0f} MB")
        timed("accept, files", "accept", files, "--suite", suite)
        timed("accept, files, with a report", "accept", files, "--suite", suite, "--report", report)
        print(f"Report: {report.stat().st_size / 1e6:.2f} MB")
        command = [BENCHYARD, "up", "--port", "0"]
        with subprocess.Popen(
            command, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as server:
            try:
                next(line for line in server.stdout or () if "Sign in" in line)
                timed("import", "import", files, repeats=1)
                timed("accept, server", "accept", "--tag", "delivery=1", "--suite", suite)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
