"""The tables of destinations, the events that they subscribe to, and the outbox."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, Text, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.core.notifications import DeliveryState, Event, Format
from benchyard.db.tables.alerts import Alert
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import InProject


def alert_event(alert: Alert) -> Event:
    return "node_slow" if alert.is_node else "regression"


class Subscription(Table):
    __tablename__ = "subscriptions"

    destination_id: Mapped[int] = mapped_column(
        ForeignKey("webhooks.id", ondelete="CASCADE"), primary_key=True
    )
    event: Mapped[Event] = mapped_column(Text, primary_key=True)
    since: Mapped[datetime] = mapped_column(default=now)  # Earlier events are not announced.


class Destination(InProject, Table):
    """Where notifications go: a mail address, a chat room or a webhook."""

    __tablename__ = "webhooks"

    id: Mapped[Serial]
    name: Mapped[str]
    url: Mapped[str]  # It may hold a password, so it is never shown or logged.
    format: Mapped[Format] = mapped_column(Text)
    service: Mapped[str] = mapped_column(server_default="Webhook")
    origin: Mapped[str | None]  # The part of an Apprise URL that may be shown.
    secret: Mapped[str]  # It signs a webhook's deliveries, so it cannot be hashed.
    site: Mapped[str]  # The address at which the admin reached this server, for links.
    # True if an admin of the whole server added it.
    allows_private_network: Mapped[bool] = mapped_column(server_default=false())
    created_at: Mapped[datetime] = mapped_column(default=now)

    subscriptions: Mapped[list[Subscription]] = relationship(lazy="selectin", viewonly=True)


class Delivery(Table):
    """The outbox. A row is written in the transaction that marks its event as announced."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "run_id", "webhook_id", unique=True),)

    id: Mapped[Serial]
    uid: Mapped[str]
    destination_id: Mapped[int] = mapped_column(
        "webhook_id", ForeignKey(Destination.id, ondelete="CASCADE"), index=True
    )
    # One of these three says what it is about. A test has none.
    alert_id: Mapped[int | None] = mapped_column(ForeignKey(Alert.id))
    run_id: Mapped[int | None] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"))
    node_ids: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))

    created_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[DeliveryState] = mapped_column(Text, default="pending")
    due_at: Mapped[datetime | None] = mapped_column(index=True)  # Null unless pending.
    attempts: Mapped[int] = mapped_column(default=0)
    body: Mapped[str | None]  # Fixed by the first attempt.
    error: Mapped[str | None]

    destination: Mapped[Destination] = relationship()
    alert: Mapped[Alert | None] = relationship(lazy="selectin", viewonly=True)

    @property
    def event(self) -> Event | None:
        if self.alert:
            return alert_event(self.alert)
        if self.run_id:
            return "failed_job"
        return "node_offline" if self.node_ids else None
