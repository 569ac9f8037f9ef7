import csv

import pytest
import sqlalchemy as sa

from benchyard.db.tables.fleet import HardwareClass
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.writing.revisions import revise_series
from tests.support.fleet import cases

SUITE = cases("stream", kernels="triad", elements=[2**12, "auto"]) + cases("peak") + cases("graph")
VIEWS = [f"/compare?by={by}" for by in ("hardware", "node", "backend", "run")]
VIEWS += ["/scaling", "/scaling?by=node", "/roofline", "/rankings", "/checks", "/pairs"]
VIEWS += ["/precisions"]
SHEETS = ["/compare/cases.csv", "/compare/sides.csv", "/compare/memory.csv", "/scaling/points.csv"]
SHEETS += ["/roofline/cases.csv", "/rankings/nodes.csv", "/precisions/cases.csv"]


def test_every_page_shows_with_nothing_with_only_failures_with_one_node_and_with_many(
    fleet, pages, either_database
):
    def show(*more):
        for path in [*VIEWS, *SHEETS, *more]:
            assert pages.get(path).status_code == 200, path

    show()
    assert "There are no results yet" in pages.get("/compare").text
    fleet.add("ash")
    show()
    for state in ("queued", "failed", "succeeded"):
        run = fleet.run(SUITE, state=lambda *_, state=state: state)
        show(*(f"{path}?run={run}" for path in ("/compare", "/checks", "/rankings", "/scaling")))
    fleet.add("birch", 18), fleet.add("dart")
    fleet.run(SUITE)
    show("/compare?run=1&run=2&run=3&run=4", "/compare?cursor=9999", "/compare?by=node&run=1")


PROBLEMS = {
    "/compare?run=77": (404, "There is no run 77."),
    "/compare?hardware=nope": (404, "no hardware class"),
    "/compare?node=%00": (422, "node"),
    "/compare?shapes=1x2": (422, 'id="shapes-error">each must be batch x inputs x outputs'),
    "/compare?params=batch": (422, "KEY=VALUE"),
    "/compare?baseline=nope": (422, "must be one of the sides"),
    "/compare?run=1&baseline=%C2%B2": (422, "must be one of the sides"),
    f"/compare?run={10**30}": (422, "run"),
    "/scaling?sweep=nope": (404, "no sweep"),
    "/roofline?node=ash-01:gpu3": (404, "has no device"),
    "/roofline?numa=each": (422, "numa"),
    "/precisions?run=77": (404, "There is no run 77."),
    "/rankings?threshold=nan": (422, "threshold"),
    "/checks?run=1&baseline=main": (422, 'id="baseline-error"'),
    "/checks?run=77": (404, "There is no run 77."),
    "/pairs/1": (404, "not a paired run"),
}


def test_a_bad_address_gives_a_page_that_says_why(fleet, pages):
    fleet.add("ash")
    fleet.run(SUITE)
    for path, (status, words) in PROBLEMS.items():
        reply = pages.get(path)
        assert (reply.status_code, words in reply.text) == (status, True), path


def test_sheets_hold_base_units_and_no_formulas_while_pages_offer_binary_units(fleet, pages):
    fleet.add("ash", hostname="=SUM(A1)"), fleet.add("birch")
    fleet.run(cases("stream", kernels="triad"))
    rows = list(csv.DictReader(pages.get("/compare/cases.csv?by=node").text.splitlines()))
    assert [(row["side"], float(row["value"])) for row in rows] == [
        ("'=SUM(A1)", pytest.approx(200e9, rel=0.02)),
        ("birch-01", pytest.approx(100e9, rel=0.02)),
    ]
    binary = pages.get("/compare?units=MiB").text
    assert "GiB/s (higher is better)" in binary
    assert "GB/s" not in binary


ODD_VALUES = [10**400, -(10**400), 1.7e308, -1.7e308, 5e-324, 0, -1, True, "", "text", ["a"]]


def test_no_stored_value_breaks_a_page(fleet, api, pages, sessions, either_database):
    """They are written to the tables, since version 0.1.0 accepted more than the API does now."""
    names = ("elements", "threads", "batch")
    for number, (hardware, unit) in enumerate([("A", "B/s"), ("B", "B/s"), ("C", "s")]):
        results = [
            {"name": "triad", "samples": [(1e-14, 1e23)[(at + number) % 2]], "params": {name: at}}
            for name in names
            for at in range(len(ODD_VALUES))
        ]
        batch = {"hardware": hardware, "unit": unit, "run": hardware, "results": results}
        api.post("/results", json=batch).raise_for_status()
    with sessions.begin() as session:
        for series in session.scalars(sa.select(Series)):
            series.params = {name: ODD_VALUES[at] for name, at in series.params.items()}
        for each, price in zip(
            session.scalars(sa.select(HardwareClass)), (5e-324, 1e12, 1), strict=True
        ):
            each.price = price

    def show(*paths):
        for path in paths:
            assert pages.get(path).status_code == 200, path

    runs = "run=1&run=2&run=3"
    show(*VIEWS, *SHEETS, f"/compare?{runs}", "/checks?run=2&baseline=1", "/", "/runs/1")
    show("/compare?workload=posted&shapes=1x2x3", "/api/v1/comparisons?baseline=2:imported")
    # Each odd number in turn, as the only one on an axis of numbers.
    for kept in (slice(None), slice(0, 2), slice(2, 4), slice(2, 5, 2), slice(4, 7)):
        with sessions.begin() as session:
            for result in session.scalars(sa.select(StoredResult)):
                place = (result.id - 1) % len(ODD_VALUES)
                result.is_excluded = place not in range(len(ODD_VALUES))[kept]
            revise_series(session, sa.select(Series.id))
        show(*(f"{root}/scaling?parameter={name}" for name in names for root in ("", "/api/v1")))
