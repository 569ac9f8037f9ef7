import math
from types import SimpleNamespace

import pytest

from benchyard.core.units import BYTES, FLOPS, SECONDS, SPELLINGS, axis_scale, format_bytes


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
