from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.machine import Hardware
from benchyard.database import Serial, Table, now


class HardwareClass(Table):
    __tablename__ = "hardware"

    id: Mapped[Serial]
    key: Mapped[str] = mapped_column(unique=True)
    facts: Mapped[dict[str, Any]]

    @property
    def hardware(self) -> Hardware:
        return Hardware.model_validate(self.facts)


class Node(Table):
    __tablename__ = "nodes"

    id: Mapped[str] = mapped_column(primary_key=True)
    hostname: Mapped[str]
    version: Mapped[str]
    hardware_id: Mapped[int] = mapped_column(ForeignKey("hardware.id"))
    capacity: Mapped[dict[str, Any]]
    backends: Mapped[dict[str, Any]]
    joined_at: Mapped[datetime] = mapped_column(default=now)
    seen_at: Mapped[datetime] = mapped_column(default=now)
    # The worker that holds this id, and until when it counts as alive.
    holder: Mapped[str | None]
    online_until: Mapped[datetime] = mapped_column(default=now)

    hardware_class: Mapped[HardwareClass] = relationship(lazy="joined")

    @property
    def is_online(self) -> bool:
        return self.online_until > now()
