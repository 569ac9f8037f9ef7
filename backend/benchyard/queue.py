"""Configures Celery, for both the server and the workers.

A message only wakes a node, which then claims work over HTTP. So it may be lost or repeated.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery

from benchyard.core.errors import BadInput

WAKE_TASK = "benchyard.wake"
_SQLITE_POLL_SECONDS = 0.1
# Without these, publishing to a frozen Redis blocks without end.
_PUBLISHER_TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}
_CONSUMER_OPTIONS = {
    "socket_timeout": 30,
    "socket_connect_timeout": 5,
    "socket_keepalive": True,
    # An acknowledgement that cannot reach Redis would hold the only prefetch slot forever.
    "ack_emulation": False,
}


def queue_name(node_id: str) -> str:
    return f"benchyard.node.{node_id}"


def is_redis(broker_url: str) -> bool:
    return broker_url.startswith(("redis://", "rediss://"))


def check_broker_url(broker_url: str) -> None:
    if not (is_redis(broker_url) or broker_url.startswith("sqla+sqlite:///")):
        raise BadInput.at("BENCHYARD_BROKER_URL", "must look like redis://:PASSWORD@HOST:6379/0")


def create_celery(broker_url: str) -> Any:
    check_broker_url(broker_url)
    if not is_redis(broker_url):
        from kombu.transport.sqlalchemy import Transport

        Transport.polling_interval = _SQLITE_POLL_SECONDS  # It is refused as an option.
    celery = Celery("benchyard", broker=broker_url, set_as_current=False)
    celery.conf.update(
        accept_content=["json"],
        broker_channel_error_retry=True,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=_CONSUMER_OPTIONS if is_redis(broker_url) else {},
        task_acks_late=True,
        task_ignore_result=True,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
    )
    return celery


def _connect(celery: Any) -> Any:
    timeouts = _PUBLISHER_TIMEOUTS if is_redis(celery.conf.broker_url) else {}
    return celery.connection_for_write(transport_options={**timeouts, "max_retries": 0})


def wake(celery: Any, node_ids: Iterable[str]) -> None:
    """Leaves one message in each node's queue. Raises within seconds if the broker is down."""
    with _connect(celery) as broker:
        for node_id in node_ids:
            # One is enough, and this also deletes the consumed rows that SQLite would keep.
            broker.default_channel.queue_purge(queue_name(node_id))
            celery.send_task(WAKE_TASK, queue=queue_name(node_id), connection=broker, retry=False)


@contextmanager
def redis_client(celery: Any) -> Iterator[Any]:
    """A Redis client that interprets the broker's URL exactly as Celery does."""
    with _connect(celery) as broker:
        yield broker.default_channel.client
