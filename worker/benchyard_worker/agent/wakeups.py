"""A Celery worker whose one task is to say that there may be work.

Others can reach Redis, so nothing from there is trusted: any message means "ask the server", its
content is dropped, and no fault of Redis reaches beyond this module's thread.
"""

import logging
import time
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any

from celery.worker.consumer import Consumer
from kombu.transport import TRANSPORT_ALIASES, redis

from benchyard.queue import WAKE_TASK, create_celery, queue_name, wake
from benchyard_worker.agent.jobs import RETRY_SECONDS

log = logging.getLogger(__name__)

# A job takes longer than half a second, so real work never meets this limit.
_MOST_WAKEUPS, _IN_SECONDS = 10, 5.0


class _ContentBlindTransport(redis.Transport):
    """A Celery message can name other tasks, callbacks and delays, and can be a zip bomb."""

    connection_errors = (Exception,)  # Whatever goes wrong, Celery connects again.

    def _deliver(self, message: object, queue: str) -> None:
        delivery = {"exchange": "", "routing_key": queue}
        wakeup = {
            "body": "[[], {}, {}]",
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {"task": WAKE_TASK, "id": uuid.uuid4().hex},
            "properties": {"delivery_tag": uuid.uuid4().hex, "delivery_info": delivery},
        }
        super()._deliver(wakeup, queue)  # type: ignore[no-untyped-call]


class _PatientConsumer(Consumer):  # type: ignore[misc]
    def on_connection_error_after_connected(self, exc: Exception) -> None:
        super().on_connection_error_after_connected(exc)
        time.sleep(RETRY_SECONDS)  # A fault that repeats must not take CPU time from a job.


def listen(broker_url: str, node_id: str, take_jobs: Callable[[], object]) -> None:
    """Never returns. Redis is not read while `take_jobs` runs."""
    TRANSPORT_ALIASES.update(
        dict.fromkeys(("redis", "rediss"), f"{__name__}:_ContentBlindTransport")
    )
    celery = create_celery(broker_url)
    _wait_for_broker(celery, node_id)
    recent = deque[float](maxlen=_MOST_WAKEUPS)

    def woken() -> None:
        if len(recent) == _MOST_WAKEUPS:
            time.sleep(max(0, recent[0] + _IN_SECONDS - time.monotonic()))
        recent.append(time.monotonic())
        take_jobs()

    celery.task(woken, name=WAKE_TASK)
    # The solo pool, without gossip or heartbeats, uses no CPU while a job is measured.
    celery.WorkController(
        hostname=node_id,
        queues=[queue_name(node_id)],
        consumer_cls=_PatientConsumer,
        pool_cls="solo",
        concurrency=1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def _wait_for_broker(celery: Any, node_id: str) -> None:
    has_warned = False
    while True:
        try:
            return wake(celery, [node_id])
        except Exception as error:  # Each transport has its own kinds.
            if not has_warned:
                log.warning(
                    "Cannot use the broker, so jobs start only at heartbeats for now (if this node "
                    "reaches it by another address, set BENCHYARD_BROKER_URL): %s",
                    error,
                )
            has_warned = True
        time.sleep(RETRY_SECONDS)
