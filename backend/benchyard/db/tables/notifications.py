from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.db.tables.alerts import Alert
from benchyard.db.tables.base import Serial, Table
from benchyard.db.tables.projects import InProject

Format = Literal["json", "slack"]
DeliveryState = Literal["pending", "delivered", "failed"]


class Webhook(InProject, Table):
    __tablename__ = "webhooks"

    id: Mapped[Serial]
    name: Mapped[str]
    url: Mapped[str]
    format: Mapped[Format] = mapped_column(Text)
    secret: Mapped[str]  # It is not hashed, because signing needs it.
    site: Mapped[str]  # The address at which the admin reached this server, for links.
    created_at: Mapped[datetime] = mapped_column(default=now)


class Delivery(Table):
    """The outbox. A row is written in the transaction that confirms its alert."""

    __tablename__ = "deliveries"

    id: Mapped[Serial]
    uid: Mapped[str]
    webhook_id: Mapped[int] = mapped_column(ForeignKey(Webhook.id, ondelete="CASCADE"), index=True)
    alert_id: Mapped[int | None] = mapped_column(ForeignKey(Alert.id))  # Null for a test.
    created_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[DeliveryState] = mapped_column(Text, default="pending")
    due_at: Mapped[datetime | None] = mapped_column(index=True)  # Null unless pending.
    attempts: Mapped[int] = mapped_column(default=0)
    body: Mapped[str | None]  # Fixed by the first attempt.
    error: Mapped[str | None]

    webhook: Mapped[Webhook] = relationship()
