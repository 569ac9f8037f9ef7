from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.db.tables.base import Serial, Table

Role = Literal["viewer", "submitter", "node", "admin"]


class Token(Table):
    """An API token. One with the role `node` and no `node_id` is a join token."""

    __tablename__ = "tokens"

    id: Mapped[Serial]
    name: Mapped[str]
    role: Mapped[Role] = mapped_column(Text)
    secret_hash: Mapped[str] = mapped_column(unique=True)
    node_id: Mapped[str | None] = mapped_column(ForeignKey("nodes.id"))
    setting: Mapped[str | None]  # The variable that supplied the secret, if one did.
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


class BrowserKey(Table):
    """A sign-in code or a session cookie. It keeps the token itself out of links and cookies."""

    __tablename__ = "browser_keys"

    secret_hash: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[Literal["code", "cookie"]] = mapped_column(Text)
    token_id: Mapped[int] = mapped_column(ForeignKey("tokens.id", ondelete="CASCADE"))
    expires_at: Mapped[datetime]

    token: Mapped[Token] = relationship(lazy="joined")
