"""Whatever one caller sends, every page still answers for everyone."""

import re
from datetime import datetime, timedelta

import pytest
from fastapi.routing import iter_route_contexts

from benchyard.core.moments import now
from tests.support.api import CAPACITY, SimulatedNode, measurement

HUGE = "1" + "0" * 400
ABSURD = [HUGE, "1e400", "nan", "²", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "\0"]


def get_routes(app):
    routes = iter_route_contexts(app.routes)
    return [route for route in routes if "GET" in (route.methods or ()) and route.name != "openapi"]


def address(route):
    return re.sub(r"{\w+}", "1", route.path)


def assert_every_page_answers(app, pages):
    for route in get_routes(app):
        for query in ("", "run=1&run=2&series=1&by=node"):
            assert pages.get(f"{address(route)}?{query}").status_code < 500, route.path


@pytest.mark.parametrize(
    "moment", ["0001-01-01T00:00:00+14:00", "1970-01-01T00:00:09Z", "9999-12-31T23:59:59-12:00"]
)
def test_a_report_from_a_node_with_a_wrong_clock_gets_the_servers_time(api, node, moment):
    series_id = node.run(api, {"measured_at": moment})["results"][0]["series_id"]
    [point] = api.get(f"/series/{series_id}/history").json()["items"]
    assert abs(datetime.fromisoformat(point["measured_at"]) - now()) < timedelta(hours=1)


def test_the_most_extreme_values_that_are_accepted_break_no_page(app, api, pages):
    sizes = ("memory_bytes", "last_level_cache_bytes", "level1_cache_bytes", "level2_cache_bytes")
    giant = SimulatedNode(
        app,
        capacity=dict.fromkeys(sizes, 2**63 - 1) | {"threads": 2**31 - 1},
        hardware={"cpu_model": "Giant", "sockets": 2**31 - 1, "cores": 2**31 - 1},
    )
    dwarf = SimulatedNode(app, capacity=CAPACITY | {"last_level_cache_bytes": 1})
    extras = {"curve": [1.7e308, -1.7e308], "check": {"error": -1.7e308, "tolerance": 1.7e308}}
    for node, elements in ((giant, 2**40), (dwarf, 1), (giant, 1)):
        for by_process in ([[1.1e-15]], [[1.1e-15, 9.9e8], [9.9e8]]):
            outcome = {"measurements": [measurement("triad", by_process, **extras)]}
            params = {"elements": elements, "kernels": ["triad"], "threads": 1}
            node.run(api, outcome | {"peak_memory_bytes": 2**63 - 1}, params=params)
    for class_id, price in ((1, 5e-324), (2, 1e12)):
        assert api.patch(f"/hardware/{class_id}", json={"price": price}).status_code < 500
    api.post("/runs", json={"workload": "stream", "params": {"threads": 1}, "on": "all"})
    giant.claim()
    assert_every_page_answers(app, pages)


def parameters_of(dependant):
    for field in dependant.query_params:
        yield from getattr(field.field_info.annotation, "model_fields", [field.alias])
    for each in dependant.dependencies:
        yield from parameters_of(each)


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)  # It is the stricter one.
def test_no_value_in_an_address_breaks_its_page(app, api, node, pages):
    node.run(api)
    broken, tried = [], set()
    for route in get_routes(app):
        names = set(parameters_of(route.dependant)) if hasattr(route, "dependant") else set()
        # A page, its CSV files and its API call share their parameters, and so do all lists.
        section = route.path.removeprefix("/api/v1").split("/")[1].removesuffix(".csv")
        for name in sorted(names):
            key = name if name in ("cursor", "limit", "units") else (section, name)
            for value in () if key in tried else ABSURD:
                try:
                    pages.get(address(route), params={name: value})
                except Exception as error:
                    broken.append((route.path, name, value[:12], repr(error)[:80]))
            tried.add(key)
    assert len(tried) > 50
    assert broken == []
