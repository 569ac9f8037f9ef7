"""Finds or makes the series that a job's results belong to."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import Case, digest
from benchyard.db.rows import insert_unless_present, update_where
from benchyard.db.tables.jobs import Job
from benchyard.db.tables.results import Series


def series_ids(session: Session, job: Job, case: Case) -> dict[str, int]:
    """By result name. `case` is the job's resolved case."""
    place = {"node_id": job.node_id, "hardware_id": job.hardware_id, "device": job.device}
    keys = {name: case.series_key(name) for name in case.work()}
    if case.workload.package:
        keys = _keys_despite_changed_defaults(session, case, keys, place)
    query = (
        sa.select(Series.name, Series.id).filter_by(**place).where(Series.key.in_(keys.values()))
    )
    found = dict(session.execute(query).all())
    if lacking := [name for name in keys if name not in found]:
        shared = {
            "workload": job.workload,
            "backend": case.backend,
            "params": case.params.measured_values(),
        }
        own = [{"key": keys[name], "name": name, "metric": case.metric(name)} for name in lacking]
        insert_unless_present(session, Series, [place | shared | each for each in own])
        found = dict(session.execute(query).all())
    return found


def _keys_despite_changed_defaults(
    session: Session, case: Case, keys: dict[str, str], place: dict[str, Any]
) -> dict[str, str]:
    """Keys leave defaults out, but a new version of an added workload may have other defaults.

    Series store all their parameters, so those decide which series a case continues. A new series
    takes the key that other nodes have for the case, by which alerts compare the nodes.
    """
    params = case.params.measured_values()
    given = case.params.model_dump(exclude_defaults=True).keys() & params.keys()

    def is_same(key: str, name: str, stored: dict[str, Any]) -> bool:
        agrees = all(stored[field] == params[field] for field in stored.keys() & params.keys())
        # A parameter that the series lacks was added since, and must be at its default.
        return agrees and (key == keys[name] or given <= stored.keys() <= params.keys())

    of_any_node = sa.select(Series.id, Series.key, Series.name, Series.params).where(
        Series.node_id.is_not(None),
        Series.workload == case.workload.name,
        Series.backend == case.backend,
        Series.name.in_(keys),
    )
    found: dict[str, str] = {}
    taken = set()
    of_this_node = of_any_node.filter_by(**place)
    for query in (of_this_node, of_any_node):
        for series_id, key, name, stored in session.execute(query.order_by(Series.id)).all():
            if key in taken or not is_same(key, name, stored):
                taken.add(key)
                continue
            found.setdefault(name, key)
            # The default of an added parameter may change too, so the series records its value.
            if query is of_this_node and params.keys() - stored.keys():
                update_where(session, Series, Series.id == series_id, params=stored | params)
        if len(found) == len(keys):
            break
    return {
        name: found.get(name) or (digest([key, params]) if key in taken else key)
        for name, key in keys.items()
    }
