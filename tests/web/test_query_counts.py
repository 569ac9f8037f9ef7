"""No read may ask the database more often as its rows grow."""

import re

import sqlalchemy as sa

from benchyard.jobs.wakeups import nodes_to_wake
from tests.support.api import SimulatedNode
from tests.support.everything import use_every_feature
from tests.support.fleet import MadeUpFleet, cases


def test_no_read_takes_more_queries_as_the_rows_grow(app, api, pages, engine, sessions):
    use_every_feature(app, api, sessions)
    fleet, statements = MadeUpFleet(sessions), []
    sa.event.listen(engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
    # Each API call that reads, and the page or CSV at the same address, if there is one.
    templates = [path for path, calls in app.openapi()["paths"].items() if "get" in calls]
    templates += [path.removeprefix("/api/v1") for path in templates]
    templates += ["/", "/submit", "/compare", "/compare?by=node", "/history?series={series_id}"]
    templates += ["/compare?run=1&run={run_id}", "/api/v1/comparisons?run=1&run={run_id}"]
    templates += ["/checks?run={run_id}", "/runs/{run_id}/results.csv"]

    def counts_after_growing(size):
        machines = fleet.add("ash", size) + fleet.add("birch", size)
        asked = cases("stream", elements=[2**power for power in range(28 - size, 29)])
        asked += cases("peak") + cases("fully-connected", batch=list(range(1, size + 1)))
        *_, run_id = (fleet.run(asked) for _ in range(size + 1))
        for number in range(size):
            SimulatedNode(app, hostname=f"idle-{size}-{number}")
            api.post("/runs", json={"workload": "stream", "on": "all"}).raise_for_status()
            batch = {"hardware": f"Box {size} {number}", "run": "posted"}
            api.post("/results", json=batch | {"results": [{"name": "a", "samples": [1]}]})
            schedule = {"cron": "0 3 * * *", "run": {"workload": "stream"}}
            api.post("/schedules", json=schedule).raise_for_status()
        ids = {"run_id": run_id, "node": machines[0].id, "name": "own"}
        ids["series_id"] = api.get(f"/results?run_id={run_id}").json()["items"][0]["series_id"]
        counts = {}
        for template in templates:
            statements.clear()
            path = re.sub(r"{(\w+)}", lambda name: str(ids.get(name[1], 1)), template)
            if pages.get(path).status_code == 200:
                counts[template] = len(statements)
        statements.clear()
        with sessions() as session:
            assert len(nodes_to_wake(session)) >= size
        return counts | {"waking nodes": len(statements)}

    few, many = counts_after_growing(2), counts_after_growing(5)
    assert len(few) > 50
    assert {path: (few[path], many[path]) for path in few if many[path] > few[path]} == {}
