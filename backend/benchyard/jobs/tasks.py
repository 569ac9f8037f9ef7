"""Keeps jobs moving: requeues those of lost workers, and wakes nodes for those that wait."""

from functools import cache

from sqlalchemy.orm import Session

from benchyard import queue
from benchyard.core.settings import Settings
from benchyard.db.periodic_tasks import PeriodicTask
from benchyard.fleet.nodes import all_nodes, busy_node_ids
from benchyard.jobs.broker_logins import BrokerLogins
from benchyard.jobs.leases import Leases
from benchyard.jobs.routing import Offer, queued_needs

WAKE_NODES = "wake nodes"


def nodes_to_wake(session: Session) -> list[str]:
    """Idle nodes for which a job waits."""
    if not (demand := queued_needs(session)):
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


def job_chores(settings: Settings, leases: Leases, logins: BrokerLogins) -> list[PeriodicTask]:
    queue.check_broker_url(settings.broker)
    celery = cache(lambda: queue.create_celery(settings.broker))

    def wake_nodes(session: Session, _: Settings) -> None:
        if node_ids := nodes_to_wake(session):
            session.close()
            queue.wake(celery(), node_ids)

    return [
        PeriodicTask("expire leases", lambda session, _: leases.expire(session)),
        PeriodicTask(WAKE_NODES, wake_nodes, follows_jobs=True),
        PeriodicTask("give nodes their Redis users", lambda session, _: logins.update(session)),
    ]
