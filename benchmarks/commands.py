"""Times the CLI against the made-up fleet of 100,000 results: `python -m benchmarks.commands`."""

import argparse
import os
import subprocess
import time

from benchmarks import dashboards
from benchmarks.overheads import BENCHYARD
from benchmarks.servers import add_database_option, empty_database, serving
from benchyard.cli.options import EXIT_BAD_INPUT
from benchyard.db import schema
from benchyard.db.engine import create_engine

_HUNDRED = ",".join(map(str, range(1, 101)))
# Runs 19 and 20 have 5,000 results each, and 21 and 22 have 100. Run 23 is the first one below.
COMMANDS = (
    f"submit fully-connected -p batch={_HUNDRED} --on all",
    *("runs show 23", "runs cancel 23", "runs rerun 23", "submit peak", "jobs", "jobs show 25"),
    *("runs", "runs show 22", "runs show 20", "runs show 20 --json", "runs show 20 --csv"),
    *("runs exclude 18", "nodes", "nodes show ash-01", "hardware", "suites", "schedules"),
    *("alerts", "webhooks", "imports", "token list", "compare 21 22", "compare 19 20"),
    *("check 22", "check 20", "rank 1", f"export --output {os.devnull}"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_database_option(parser)
    for kind in parser.parse_args().database:
        with empty_database(kind) as url:
            schema.migrate(engine := create_engine(url))
            dashboards.load(engine, runs=20)
            with serving(url) as server:
                server.wait_until_idle()
                for command in COMMANDS:
                    start, words = time.perf_counter(), [BENCHYARD, *command.split()]
                    done = subprocess.run(words, capture_output=True, env=server.environment)
                    seconds = time.perf_counter() - start
                    assert done.returncode != EXIT_BAD_INPUT, (command, done.stderr)
                    print(f"{command[:40]:42}{seconds:6.2f} s {len(done.stdout) / 1000:7.0f} kB")


if __name__ == "__main__":
    main()
