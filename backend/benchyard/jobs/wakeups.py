"""Tells idle nodes, through the broker, that a job is waiting for them."""

from functools import cache

from sqlalchemy.orm import Session

from benchyard import queue
from benchyard.db.periodic_tasks import PeriodicTask, run_after_commit
from benchyard.db.transactions import release_connection
from benchyard.fleet.nodes import all_nodes, busy_node_ids
from benchyard.jobs.routing import Offer, queued_requirements

WAKE_NODES = "wake nodes"


def nodes_to_wake(session: Session) -> list[str]:
    """Idle nodes for which a job waits."""
    if not (demand := queued_requirements(session)):
        return []
    busy = busy_node_ids(session)
    return [
        node.id
        for node in all_nodes(session)
        if node.is_working and node.id not in busy
        if any(
            offer.meets(needs)
            for offer in map(Offer, node.devices)
            for address in offer.addresses
            for needs in demand.get(address, ())
        )
    ]


def wake_nodes_after_commit(session: Session) -> None:
    run_after_commit(session, WAKE_NODES)


def wake_nodes_task(broker_url: str) -> PeriodicTask:
    queue.check_broker_url(broker_url)
    celery = cache(lambda: queue.create_celery(broker_url))

    def wake_nodes(session: Session) -> None:
        if node_ids := nodes_to_wake(session):
            release_connection(session)
            queue.wake(celery(), node_ids)

    return PeriodicTask(WAKE_NODES, wake_nodes)
