from dataclasses import replace

import pytest

from benchyard.core.results import Result, Times
from benchyard.formats.result_spool import ResultSpool

PLAIN = Result("sort", "posted", "posted", 1.0, Times(median=1.0))


@pytest.mark.parametrize(
    "results",
    [
        [PLAIN],
        [PLAIN, replace(PLAIN, value=2.0, seconds=Times(1.0, 2.0, 3.0, 4.0, 5.0)), PLAIN],
        [replace(PLAIN, params={"n": value}) for value in (1, True, 1.0)],
        [PLAIN, replace(PLAIN, details={"a": "b"}, flags=("in-cache",), valid=False)],
    ],
)
def test_records_come_back_exactly_as_they_went_in(results):
    spool = ResultSpool()
    for result in results:
        spool.append(result, result.size)
    assert repr(list(spool)) == repr(results)
