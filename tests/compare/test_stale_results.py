import pytest
import sqlalchemy as sa

from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import LatestRow, Series
from benchyard.results.comparing import latest
from benchyard.results.filter import ResultFilter
from benchyard.results.writing.revisions import revise_series
from tests.support.fleet import cases

PEAK = cases("peak")


def figures(get, **query):
    [row] = get("/comparisons", **query)["items"]
    return [cell["value"] / 4e12 for cell in row["cells"].values()]


def test_the_latest_result_follows_new_runs_and_exclusions(fleet, api, get, either_database):
    fleet.add("ash")
    fleet.run(PEAK)
    assert figures(get) == pytest.approx([1], rel=0.02)
    slow = fleet.run(PEAK, speed=lambda *_: 0.5)
    assert figures(get) == pytest.approx([0.5], rel=0.02)
    for is_excluded, expected in [(True, 1), (False, 0.5)]:
        api.patch(f"/runs/{slow}", json={"is_excluded": is_excluded})
        assert figures(get) == pytest.approx([expected], rel=0.02)


def test_the_stored_copy_of_a_latest_result_equals_what_the_tables_give(
    fleet, sessions, either_database
):
    """A series has no copy until its first result after an upgrade."""
    _, busy = fleet.add("ash", 2)
    first = fleet.run(PEAK + cases("stream", kernels="triad"))
    contended = fleet.run(PEAK, on=[busy], is_contended=True)

    def latest_rows(session):
        rows = latest.latest_rows(session, ResultFilter(project_id=1))
        return [row._replace(requested_json=row.requested_params) for row in rows]

    with sessions() as session:
        assert session.scalar(sa.select(sa.func.count(LatestRow.columns_json))) == 4
        copied = latest_rows(session)
        for cleared in (LatestRow.series_id == copied[0].series_id, sa.true()):
            session.execute(sa.delete(LatestRow).where(cleared))
            assert latest_rows(session) == copied
    assert [row.run_id for row in copied] == [first] * 4
    assert [(r.node_id, r.name, r.newer_run_id) for r in copied if r.newer_job_id] == [
        (busy.id, "peak", contended)
    ]


def test_a_series_whose_only_result_is_excluded_has_no_latest_result(fleet, api, get):
    fleet.add("ash")
    api.patch(f"/runs/{fleet.run(PEAK)}", json={"is_excluded": True})
    assert get("/comparisons")["items"] == []


def test_results_follow_a_node_that_is_split_from_its_class(fleet, api, get):
    slow, _ = fleet.add("ash", 2)
    slow.speed = 0.25
    fleet.run(PEAK)
    assert figures(get) == pytest.approx([0.5], rel=0.02)
    api.post(f"/hardware/{slow.hardware_id}/split", json={"name": "Hot", "nodes": [slow.id]})
    assert sorted(figures(get)) == pytest.approx([0.25, 1], rel=0.02)


def test_a_mended_node_is_not_averaged_with_its_old_self(fleet, get):
    [node] = fleet.add("ash", threads=16)
    fleet.run(PEAK)
    node.capacity = node.capacity.model_copy(update={"threads": 32})
    fleet.run(PEAK)
    for by in ("node", "hardware"):
        assert figures(get, by=by) == pytest.approx([1], rel=0.02)


def test_a_retired_node_speaks_for_its_class_only_where_no_other_does(fleet, api, get):
    slow, sound = fleet.add("ash", 2)
    slow.speed = 0.25
    fleet.run(PEAK)
    api.patch(f"/nodes/{slow.id}", json={"duty": "retired"})
    assert figures(get) == pytest.approx([1], rel=0.02)
    assert figures(get, node=slow.id) == pytest.approx([0.25], rel=0.02)
    api.patch(f"/nodes/{sound.id}", json={"duty": "retired"})
    assert figures(get) == pytest.approx([0.5], rel=0.02)


def test_cold_layers_of_the_first_release_match_no_new_ones(fleet, get, sessions):
    rerun = fleet.add("ash", 3)
    layers = cases("fully-connected", batch=[1, 2])
    fleet.run(layers, speed=lambda *_: 1.5)
    with sessions.begin() as session:
        for row in [*session.scalars(sa.select(Series)), *session.scalars(sa.select(Job))]:
            row.params = {name: row.params[name] for name in row.params if name != "rotation"}
        session.execute(sa.update(Series).values(key=Series.key + " of 0.1.0"))
        revise_series(session, sa.select(Series.id))
    fleet.run(layers, on=fleet.add("birch"))
    assert get("/comparisons")["shared"] == 0
    assert [each["fixed"] for each in get("/scaling")["sweeps"]] == [{"cache": "partly-cold"}, {}]

    fleet.run(layers, on=rerun + fleet.add("ash"))
    found = get("/comparisons")
    assert (found["total"], found["shared"]) == (2, 2)
    assert {node["verdict"] for node in get("/rankings")["nodes"]} == {"typical"}
