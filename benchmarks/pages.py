"""Times the pages about runs, nodes and histories: `python -m benchmarks.pages`.

It takes the options and the made-up fleet of `benchmarks.dashboards`, and adds long histories.
"""

import random
from datetime import timedelta

import sqlalchemy as sa

from benchmarks import dashboards
from benchyard.core.moments import now
from benchyard.db.tables.results import StoredResult

_LENGTHS = {1: 1000, 2: 1000, 3: 1000, 4: 1000, 5: 10_000}  # By series.


def load(engine: sa.Engine, runs: int) -> list[tuple[str, float | None]]:
    dashboards.load(engine, runs)
    table, chance = StoredResult.metadata.tables["results"], random.Random(1)
    with engine.begin() as connection:
        for series_id, length in _LENGTHS.items():
            first = table.select().filter_by(series_id=series_id).limit(1)
            model = connection.execute(first).one()._asdict()
            del model["id"], model["job_id"]
            earlier = [
                {"measured_at": now() - timedelta(days=runs, hours=age), "value": value}
                for age in range(length)
                for value in [model["value"] * chance.gauss(1, 0.01)]
            ]
            connection.execute(table.insert(), [model | each for each in earlier])
        node = connection.exec_driver_sql("SELECT min(id) FROM nodes").scalar()
    paths = ["/", "/runs", f"/runs/{runs}", "/jobs/25", "/nodes", f"/nodes/{node}", "/submit"]
    paths += ["/series", "/series/1", "/series/5", "/history?series=1&series=2&series=3&series=4"]
    return [(path, 100) for path in (*paths, "/alerts", "/schedules", "/imports", "/reference")]


if __name__ == "__main__":
    dashboards.main(load)
