from datetime import UTC, datetime

import pytest

from benchyard.results.filter import ResultFilter
from benchyard.results.points import latest_points

DAYS = [f"2024-01-0{day}T00:00:00Z" for day in (1, 2, 3)]


def post(api, name, day, **tags):
    result = {"name": name, "samples": [1], "measured_at": day}
    batch = {"hardware": "Box", "run": "posted", "tags": tags, "results": [result]}
    api.post("/results", json=batch).raise_for_status()


def test_a_result_must_meet_every_field_that_is_set(api, node, sessions):
    post(api, "sort", DAYS[0], os="linux", cc="gcc")
    post(api, "sort", DAYS[1], os="linux")
    post(api, "hash", DAYS[2], cc="gcc")
    node.run(api, params={"kernels": "dot"})
    api.patch("/results/2", json={"is_excluded": True})
    second_day = datetime(2024, 1, 2, tzinfo=UTC)
    for fields, ids in [
        ({}, [4, 3, 2, 1]),
        ({"names": []}, []),
        ({"run_ids": []}, []),
        ({"names": ["sort", "dot"], "counts": True}, [4, 1]),
        ({"tags": {"os": "linux", "cc": "gcc"}}, [1]),
        ({"since": second_day, "has_node": False}, [3, 2]),
        ({"before": second_day}, [1]),
        ({"has_job": True}, [4]),
        ({"series_ids": [1], "is_excluded": True}, [2]),
    ]:
        with sessions() as session:
            found = latest_points(session, ResultFilter(project_id=1, **fields))
        assert [point.id for point in found] == ids, fields


def test_a_filter_without_a_project_or_ids_is_refused():
    everywhere = ResultFilter(names=["sort"], tags={"os": "linux"})
    for select in (everywhere.select_results, everywhere.select_series):
        with pytest.raises(RuntimeError, match="needs a project"):
            select()


def test_a_history_includes_the_end_of_its_range_and_an_export_does_not(api, pages):
    for day in DAYS:
        post(api, "sort", day)
    history = pages.get("/series/1/history.csv", params={"since": DAYS[0], "until": DAYS[1]})
    export = api.get("/exports", params={"since": DAYS[0], "before": DAYS[1]})
    assert (len(history.text.splitlines()[1:]), len(export.text.splitlines()[1:])) == (2, 1)
