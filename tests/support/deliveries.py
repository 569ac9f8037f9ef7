"""Made-up node files, written by the code that `bench --output` uses."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchyard.cli.node_file import NodeFile
from benchyard.core.acceptance_records import FailedCase, Terms
from benchyard.core.cases import digest
from benchyard.core.measurements import Outcome
from benchyard.core.protocol import NodeProfile
from benchyard.core.results import RunLabel
from benchyard.core.suite_toml import parse_suite
from tests.support.api import CAPACITY, HARDWARE, measurement

START = datetime(2026, 3, 1, tzinfo=UTC)
# Triad moves 24 bytes for each element, so 24 ms is 100 GB/s.
SUITE = """
[[cases]]
workload = "stream"
params = { kernels = ["triad"], elements = 100_000_000 }
expect.triad = ">= 100 GB/s"
"""


def seconds_for(gigabytes_per_second):
    return 2.4 / gigabytes_per_second


def node_file(hostname, *speeds, suite=SUITE, day=0, flags=(), error=None, tags=None, **profile):
    """Each speed, in GB/s, is a measurement of the first case, a minute after the one before."""
    terms = Terms(suite=parse_suite(suite, "suite.toml"))
    facts = {"version": "0", "hardware": HARDWARE, "capacity": CAPACITY, "backends": {}, "gpus": []}
    node = NodeProfile(hostname=hostname, **facts | profile)
    start = START + timedelta(days=day, microseconds=int(digest(hostname)[:5], 16))
    asked = terms.suite.cases[0].expand()[0]
    case = asked.resolve(node.capacity, ["numba", "cupy"], None)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "node.jsonl")
        run = RunLabel(0, "delivery", tags or {}, start)
        file = NodeFile(path, run, terms, node, digest(hostname)[:16])
        file.start()
        for minute, speed in enumerate(speeds or [110] * (not error)):
            samples = ([seconds_for(speed)] * 3,)
            made = [measurement(name, samples, flags=list(flags)) for name in case.result_names]
            outcome = Outcome(measured_at=start + timedelta(minutes=minute), measurements=made)
            file.add_results(asked, case, outcome, is_repeat=minute > 0)
        if error:
            named = {
                "workload": "stream",
                "backend": asked.backend,
                "device": "cpu",
                "error": error,
            }
            params = asked.params.model_dump(mode="json")
            file.add_failure(FailedCase(**named, params=params, failed_at=start))
        return path.read_bytes()
