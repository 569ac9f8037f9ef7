"""What analysis costs a server with 10,000 series: `python -m benchmarks.detection_fleet`."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import numpy as np
from sqlalchemy.orm import Session

from benchyard.accounts.tokens import issue
from benchyard.alerts import queries
from benchyard.alerts.tasks import Analyser
from benchyard.core.moments import now
from benchyard.core.settings import Settings
from benchyard.db import schema
from benchyard.db.engine import open_database, session_factory
from benchyard.db.tables.accounts import Token
from benchyard.imports.batches import Batch
from benchyard.imports.posting import Post, store_posts

SERIES, DAYS, SLOWED_FOR = 10_000, 20, 8
IDLE_TICKS = 100


@contextmanager
def timed(what: str, count: int = 1) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = (time.perf_counter() - wall) / count, (time.process_time() - cpu) / count
    print(f"{what}: {1000 * wall:,.1f} ms, {1000 * cpu:,.1f} ms of it CPU time")


def post_day(session: Session, token: Token, day: int) -> None:
    """An upgrade slows one series in five."""
    is_upgraded = day >= DAYS - SLOWED_FOR
    seconds = np.random.default_rng(day).normal(1, 0.01, SERIES)
    seconds[::5] *= 1.1 if is_upgraded else 1
    moment = now() - timedelta(days=DAYS - day)
    results = [
        {"name": f"bench {number}", "measured_at": moment, "samples": [value]}
        for number, value in enumerate(seconds.tolist())
    ]
    environment = {"numpy": "2.5" if is_upgraded else "2.4"}
    batch = Batch.model_validate({"hardware": "CI", "results": results, "environment": environment})
    store_posts(session, [Post(batch, token.id, None)])
    session.commit()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        engine = open_database(Settings(data=Path(folder), database_url=None))
        schema.migrate(engine)
        with session_factory(engine)() as session:
            token, _ = issue(session, "benchmark", "submitter")
            analyser = Analyser(max_wait_seconds=0)
            for day in range(DAYS):
                post_day(session, token, day)
            with timed(f"Analysing one of {SERIES:,} series of {DAYS} results", SERIES):
                while analyser.tick(session):
                    pass
            with timed("An idle tick", IDLE_TICKS):
                for _ in range(IDLE_TICKS):
                    analyser.tick(session)
            with timed("Listing the open alerts"):
                alerts = queries.open_alerts(session).items
            print(*(f"  {alert.state}: {alert.title}" for alert in alerts), sep="\n")
            with timed("Reading an alert"):
                queries.alert_detail(session, alerts[0].id)


if __name__ == "__main__":
    main()
