import math
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter, ValidationError

from benchyard.core.errors import BadInput
from benchyard.core.results import Result
from benchyard.core.triage import Step
from benchyard.core.unit_formatting import axis_scale, format_bytes
from benchyard.core.units import (
    BYTES,
    FLOPS,
    SECONDS,
    SPELLINGS,
    parse_unit,
    relative_change,
    unit_of,
)


@pytest.mark.parametrize(("unit", "twice_as_fast"), [(SECONDS, 4), (BYTES, 16), (FLOPS, 16)])
def test_a_unit_knows_which_way_is_faster(unit, twice_as_fast):
    assert unit.sped_up(8, 2) == twice_as_fast
    assert unit.log_speed(twice_as_fast) - unit.log_speed(8) == pytest.approx(math.log(2))
    assert unit.from_log_speed(unit.log_speed(8)) == pytest.approx(8)


def test_a_time_becomes_a_rate_only_if_the_amount_of_work_is_known():
    work = SimpleNamespace(bytes=100, flops=None)
    assert [unit.from_seconds(4, work) for unit in (SECONDS, BYTES, FLOPS)] == [4, 25, None]


def test_a_spelling_gives_its_unit_and_its_size():
    assert SPELLINGS["us"] == (SECONDS, 1e-6)
    assert SPELLINGS["kB/s"] == SPELLINGS["KB/s"] == (BYTES, 1000)
    assert SPELLINGS["MiB/s"] == (BYTES, 1_048_576)
    assert SPELLINGS["TFLOP/s"] == (FLOPS, 1e12)


def test_only_bytes_take_binary_prefixes():
    assert axis_scale("bytes", 2048, "MiB") == (1024, "KiB/s")
    assert axis_scale("flops", 2048, "MiB") == (1000, "kFLOP/s")


def test_values_at_the_edge_of_a_prefix():
    assert format_bytes(999.99e9) == "1 TB"
    assert format_bytes(0) == "0 B"
    assert axis_scale("seconds", 1e-12, "MB") == (1e-9, "ns")


@pytest.mark.parametrize(
    ("text", "better", "metric", "scale"),
    [
        ("ms", "lower", "seconds", 1e-3),
        ("MB", None, "B:lower", 1e6),
        ("GiB", "lower", "B:lower", 2**30),
        ("bytes", None, "B:lower", 1),
        ("ktok/s", None, "tokens/s:higher", 1000),
        ("mW", None, "W:lower", 1e-3),
        ("MB/s", "lower", "B/s:lower", 1e6),
        ("min", "higher", "s:higher", 60),
        ("a:b <i>", "lower", "a:b <i>:lower", 1),
    ],
)
def test_a_written_unit_gives_a_metric_that_decodes_to_the_same_unit(text, better, metric, scale):
    unit, size = parse_unit(text, better)
    assert (unit.metric, size) == (metric, scale)
    assert unit_of(metric) == unit
    assert unit.is_time == (metric == "seconds")


@pytest.mark.parametrize("text", ["count", "errors/s", "%"])
def test_an_ambiguous_direction_is_never_guessed(text):
    with pytest.raises(BadInput) as raised:
        parse_unit(text)
    assert raised.value.problems[0][0] == "better"


def test_zero_has_a_finite_log_speed_but_no_ratio():
    count = unit_of("count:lower")
    assert [count.from_log_speed(count.log_speed(each)) for each in (0, 1001)] == [0, 1001]
    assert [count.speedup(*pair) for pair in ((0, 3), (5, 0), (0, 0), (6, 3))] == [None, None, 1, 2]


@pytest.mark.parametrize(
    ("metric", "before", "after", "text"),
    [
        ("seconds", 1, 1.001, "0.1% slower"),
        ("B:lower", 100, 150, "50% worse"),
        ("B:lower", 1_000_000, 1_000_001, "1 MB → 1.000001 MB"),
        ("count:lower", 0, 3, "0 → 3"),
        ("nodes:lower", 12_345_678, 12_345_679, "12,345,678 nodes → 12,345,679 nodes"),
        ("ops/s:higher", 2_500_000, 0, "2.5M ops/s → 0 ops/s"),
        ("W:lower", 0.25, 0, "250 mW → 0 W"),
    ],
)
def test_a_change_shows_its_values_where_a_percentage_would_hide_it(metric, before, after, text):
    assert Step(before, after, relative_change(before, after), None, None).describe(metric) == text


def test_a_result_from_json_may_be_zero_unless_it_is_a_time():
    validate = TypeAdapter(Result).validate_python
    zero = {"name": "a", "source": "s", "workload": "w", "seconds": {}, "value": 0}
    samples = [{"values": [0, 1], "metric": "count:lower"}]
    assert validate(zero | {"metric": "count:lower", "samples": samples}).value == 0
    for bad in (zero, zero | {"value": 1, "samples": [{"values": [0]}]}, zero | {"metric": "x"}):
        with pytest.raises(ValidationError):
            validate(bad)
