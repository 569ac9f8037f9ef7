import json

import pytest

from benchyard.formats.gbench_counters import parse_counter
from benchyard.formats.parsed_file import Upload
from benchyard.formats.recognition import read_uploads
from tests.alerts.yard import sqlite_only
from tests.imports.helpers import added, exported, send

COUNTERS = ["bytes_per_second", "items_per_second", "misses:lower", "error:lower"]
CONSOLE = """\
Benchmark           Time             CPU   Iterations UserCounters...
BM_copy          10.0 ns         10.0 ns         1000 bytes_per_second=2Gi/s error=250m items_per_second=1.5M/s misses=1.001k
BM_idle          20.0 ns         20.0 ns         1000 error=-1 misses=0
"""  # noqa: E501


def as_json(*rows):
    common = {"run_type": "iteration", "iterations": 1000, "time_unit": "ns", "real_time": 10}
    return json.dumps({"context": {}, "benchmarks": [common | row for row in rows]})


COPY = {"bytes_per_second": 2**31, "error": 0.25, "items_per_second": 1.5e6, "misses": 1001}
JSON = as_json(
    {"name": "BM_copy", "max_bytes_used": 64} | COPY, {"name": "BM_idle", "error": -1, "misses": 0}
)


def parse(text, *counters):
    [parsed] = read_uploads([Upload("f", text.encode())], list(map(parse_counter, counters)))
    results = (each for batch in parsed.results.batches() for each in batch)
    return parsed, {r.name: (r.metric, r.value) for r in results if r.metric != "seconds"}


@pytest.mark.parametrize("text", [CONSOLE, JSON], ids=["console", "json"])
def test_both_formats_give_the_same_series_of_counters(text):
    parsed, found = parse(text, *COUNTERS)
    assert found == {
        "BM_copy [bytes_per_second]": ("bytes", 2**31),
        "BM_copy [items_per_second]": ("items/s:higher", 1.5e6),
        "BM_copy [misses]": ("misses:lower", 1001),
        "BM_copy [error]": ("error:lower", 0.25),
        "BM_idle [misses]": ("misses:lower", 0),
    }
    assert [each.reason for each in parsed.skipped] == [
        "BM_idle [error]: -1 is not a valid measurement"
    ]
    assert parse(text)[1] == {}


def test_a_counter_is_the_median_of_its_repetitions_and_a_cut_number_is_not_read():
    repeated = as_json(*({"name": "a", "n": n} for n in (1, 9, 2)))
    assert parse(repeated, "n:higher")[1] == {"a [n]": ("n:higher", 2)}
    assert parse(CONSOLE[: CONSOLE.index("001k")], "misses:lower")[1] == {}


@sqlite_only
def test_importing_again_with_a_counter_adds_only_that_counter(api):
    asked = ([], ["misses:lower"], ["max_bytes_used"], ["misses:lower", "max_bytes_used"], [])
    replies = [send(api, JSON, counter=each) for each in asked]
    assert [added(each) for each in replies] == [[2], [2], [1], [0], [0]]
    assert len({each["run"]["id"] for each in exported(api)}) == 1

    [report] = send(api, JSON, counter="mises:lower").json()["imports"]
    assert "No benchmark of this file has the counter 'mises'." in report["notes"]
    refused = send(api, JSON, counter="misses")
    assert refused.status_code == 422
    assert "counter" in refused.text
    assert "misses:lower or misses:higher" in refused.text
