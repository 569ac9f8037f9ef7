"""A Celery worker whose only task tells the node that there may be a job.

Others can reach Redis, so nothing from there is trusted. Every message only means "ask the server",
and its content is dropped. An error of Redis stays within this module's thread.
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

# A rate limit. A job takes longer than half a second, so real work never reaches it.
_MAX_WAKEUPS, _WINDOW_SECONDS = 10, 5.0


class _WakeOnlyTransport(redis.Transport):
    """Replaces every message with a plain wake-up.

    A real one could name other tasks, callbacks and delays, or be a zip bomb.
    """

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


class _BackoffConsumer(Consumer):  # type: ignore[misc]
    def on_connection_error_after_connected(self, exc: Exception) -> None:
        super().on_connection_error_after_connected(exc)
        time.sleep(RETRY_SECONDS)  # A repeating error must not take CPU time from a job.


def listen(broker_url: str, node_id: str, take_jobs: Callable[[], object]) -> None:
    """Call `take_jobs` at each wake-up, for ever. Redis is not read while it runs."""
    TRANSPORT_ALIASES.update(dict.fromkeys(("redis", "rediss"), f"{__name__}:_WakeOnlyTransport"))
    celery = create_celery(broker_url)
    _wait_for_broker(celery, node_id)
    recent = deque[float](maxlen=_MAX_WAKEUPS)

    def on_wakeup() -> None:
        if len(recent) == _MAX_WAKEUPS:
            time.sleep(max(0, recent[0] + _WINDOW_SECONDS - time.monotonic()))
        recent.append(time.monotonic())
        take_jobs()

    celery.task(on_wakeup, name=WAKE_TASK)
    # The solo pool, without gossip or heartbeats, uses no CPU while a job is measured.
    celery.WorkController(
        hostname=node_id,
        queues=[queue_name(node_id)],
        consumer_cls=_BackoffConsumer,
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
        except Exception as error:  # Each transport has its own exception classes.
            if not has_warned:
                log.warning(
                    "Cannot use the broker (Redis), so jobs may start late for now (if this node "
                    "reaches it by another address, set BENCHYARD_BROKER_URL): %s",
                    error,
                )
            has_warned = True
        time.sleep(RETRY_SECONDS)
