"""Each hardware class in two figures."""

from operator import attrgetter

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.orm import Session

from benchyard.db.tables.results import Series
from benchyard.results.comparing import queries
from benchyard.results.comparing.inventory import Inventory
from benchyard.results.comparing.pooling import fastest_configuration
from benchyard.results.comparing.problems import ALL_THREADS
from benchyard.results.comparing.rows import ResultRow, grouped
from benchyard.results.comparing.stale import current, in_service

_DTYPE_OF = {"triad": "float64", "peak": "float32"}


class Headline(BaseModel):
    """Medians over the class's nodes, on its fastest backend. Null where not measured."""

    hardware_id: int
    title: str
    devices: int
    price: float | None
    bytes_per_second: float | None  # The median rate of float64 triad, beyond the caches.
    flops_per_second: float | None  # The median rate of peak, in float32.
    flags: list[str]  # Of any result behind the two.
    few_threads: dict[str, str]  # For "triad" and "peak", the number of threads unless it is all.


def _is_on_few(row: ResultRow, inventory: Inventory) -> bool:
    most = inventory.nodes[row.node_id or ""].capacity["threads"]
    return row.threads != ALL_THREADS and int(row.threads) < most


def headlines(session: Session) -> list[Headline]:
    """For every class that has a node in service."""
    inventory = Inventory(session)
    wanted = sa.tuple_(Series.workload, Series.name).in_([("stream", "triad"), ("peak", "peak")])
    latest = current(queries.latest(session, wanted, Series.node_id.is_not(None)), inventory)
    found = [
        each
        for each in in_service(latest, inventory)
        if each.params["dtype"] == _DTYPE_OF[each.name] and not each.is_in_cache
    ]
    groups: list[list[ResultRow]] = grouped(found, attrgetter("hardware_id", "name"))
    figures = {(own[0].hardware_id, own[0].name): fastest_configuration(own) for own in groups}
    rates = {key: figure.value_and_interval()[0] for key, figure in figures.items()}
    behind = [row for figure in figures.values() for row in figure.rows]
    members = inventory.members()
    return [
        Headline(
            hardware_id=each.id,
            title=each.title,
            devices=len(members[each.id]),
            price=each.price,
            bytes_per_second=rates.get((each.id, "triad")),
            flops_per_second=rates.get((each.id, "peak")),
            flags=sorted({flag for r in behind if r.hardware_id == each.id for flag in r.flags}),
            few_threads={
                r.name: r.threads
                for r in behind
                if r.hardware_id == each.id and _is_on_few(r, inventory)
            },
        )
        for each in inventory.classes.values()
        if each.id in members
    ]
