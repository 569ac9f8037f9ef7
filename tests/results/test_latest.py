"""A series stores its latest results, and they must always be those that a full search finds."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy as sa
from alembic import command

from benchyard.db import schema
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.results import Series, StoredResult
from benchyard.results.writing.revisions import revise_series
from tests.imports.helpers import bencher, exported, send
from tests.support.api import job, measurement, submit
from tests.support.programs import wait_until

START = datetime(2024, 1, 1, tzinfo=UTC)
COLUMNS = ("latest_result_id", "latest_non_repeat_id", "latest_clean_id")


def stored(sessions):
    with sessions() as session:
        rows = session.execute(sa.select(Series.id, *(getattr(Series, name) for name in COLUMNS)))
        return {series_id: latest for series_id, *latest in rows}


def recomputed(sessions):
    with sessions() as session:
        latest = {series_id: [None] * 3 for series_id in session.scalars(sa.select(Series.id))}
        results = session.scalars(sa.select(StoredResult)).all()
    for result in sorted(results, key=lambda result: (result.measured_at, result.id)):
        if result.series_id and result.valid and not result.is_excluded:
            depth = 1 if result.is_repeat else 2 if "contended" in result.flags else 3
            latest[result.series_id][:depth] = [result.id] * depth
    return latest


def post(api, *days, **result):
    dates = [(START + timedelta(days=day)).isoformat() for day in days]
    results = [{"name": "sort", "samples": [1], "measured_at": date} | result for date in dates]
    api.post("/results", json={"hardware": "Box", "results": results}).raise_for_status()


class Operations:
    """Each public method changes results in one of the ways that users and nodes can."""

    def __init__(self, api, node, sessions, chance):
        self._api, self._node, self._sessions, self._chance = api, node, sessions, chance

    def _date(self):
        """From a few hours, in several zones, so that results tie and arrive late."""
        zone = timezone(timedelta(hours=self._chance.choice([-9, 0, 9])))
        return (START + timedelta(hours=self._chance.randrange(6))).astimezone(zone).isoformat()

    def _any_id(self, column):
        with self._sessions() as session:
            ids = sorted(set(session.scalars(sa.select(column))) - {None})
        return self._chance.choice(ids or [1])

    def report(self):
        job_id = submit(self._api, params={"kernels": ["triad"]})
        if self._chance.random() < 0.3:
            with self._sessions.begin() as session:
                session.get(Run, job(self._api, job_id)["run_id"]).origin = "confirmation"
        flags = self._chance.choice([[], ["contended"]])
        check = {"error": self._chance.choice([0, 0, 0, 1]), "tolerance": 0.1}
        measurements = [measurement("triad", flags=flags, check=check)]
        claimed = self._node.claim()
        reply = self._node.report(claimed, measured_at=self._date(), measurements=measurements)
        reply.raise_for_status()

    def post(self):
        name = self._chance.choice("abc")
        for valid in self._chance.choices([True, False], k=2):
            post(self._api, 0, 0, name=name, valid=valid, measured_at=self._date())

    def import_log(self):
        log = bencher(*range(1, self._chance.randint(2, 5)))
        send(self._api, log, date=self._date()).raise_for_status()

    def import_export(self):
        """Under a new backend, an export starts new series that have every kind of result."""
        if lines := exported(self._api)[:30]:
            for line in lines:
                line["measured_at"] = self._date()
            content, backend = "\n".join(map(json.dumps, lines)), str(self._chance.randrange(4))
            send(self._api, content, backend=backend).raise_for_status()

    def undo(self):
        reply = self._api.delete(f"/imports/{self._any_id(StoredResult.import_id)}")
        assert reply.status_code in (204, 404)

    def exclude_or_restore(self):
        columns = {"results": Series.latest_result_id}
        columns |= {"jobs": StoredResult.job_id, "runs": StoredResult.run_id}
        for is_excluded in (True, False):
            kind = self._chance.choice(list(columns))
            path = f"/{kind}/{self._any_id(columns[kind] if is_excluded else StoredResult.id)}"
            assert self._api.patch(path, json={"is_excluded": is_excluded}).status_code < 500

    def merge(self):
        """The node gets a second series for its case in another class, and the two are joined."""
        whole_id = self._api.get(f"/nodes/{self._node.id}").json()["hardware_id"]
        split = {"name": "part", "nodes": [self._node.id]}
        part = self._api.post(f"/hardware/{whole_id}/split", json=split).raise_for_status().json()
        with self._sessions.begin() as session:
            of_node = Series.node_id == self._node.id
            session.execute(sa.update(Series).where(of_node).values(hardware_id=whole_id))
        self.report()
        self._api.post(f"/hardware/{part['id']}/merge").raise_for_status()


@pytest.mark.parametrize("seed", [1, 2])
def test_the_latest_results_are_right_after_any_mix_of_operations(api, node, sessions, seed):
    chance = random.Random(seed)
    operations = Operations(api, node, sessions, chance)
    names = 4 * ["report", *(name for name in vars(Operations) if not name.startswith("_"))]
    chance.shuffle(names)
    for name in names:
        getattr(operations, name)()
        assert stored(sessions) == recomputed(sessions), name


def test_the_migration_finds_the_latest_results(api, engine, sessions):
    post(api, 6, 5, 4, 3, 2, 1)
    changes = [{"valid": False}, {"is_excluded": True}, {"is_repeat": True}, {"is_contended": True}]
    with engine.begin() as connection:
        for result_id, change in enumerate(changes, 1):
            connection.execute(sa.update(StoredResult).filter_by(id=result_id).values(change))
        for column in COLUMNS:
            connection.exec_driver_sql(f"ALTER TABLE series DROP COLUMN {column}")
        command.stamp(schema.alembic_config(connection), "0008")
        command.upgrade(schema.alembic_config(connection), "0009")
    assert stored(sessions) == {1: [3, 4, 5]}


@pytest.mark.parametrize("settings", ["postgres"], indirect=True)
def test_a_writer_that_waits_for_a_series_sees_what_the_other_changed(api, engine, sessions):
    def is_waiting():
        with engine.connect() as connection:
            return connection.scalar(sa.text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    post(api, 1, 3)
    with ThreadPoolExecutor(1) as pool:
        with sessions.begin() as session:
            session.get(StoredResult, 2).is_excluded = True
            revise_series(session, [1])
            posting = pool.submit(post, api, 2)
            wait_until(is_waiting, "the post to wait for the series")
        posting.result()
    assert stored(sessions) == {1: [3, 3, 3]}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_adding_a_result_does_not_read_the_history_even_if_none_of_it_counts(api, engine):
    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    steps, counts = [], []
    sa.event.listen(engine, "checkout", count_steps)
    for length in (1, 1000):
        post(api, *[0] * length, valid=False)
        steps.clear()
        post(api, length, valid=False)
        counts.append(len(steps))
    assert counts[1] < counts[0] + 20
