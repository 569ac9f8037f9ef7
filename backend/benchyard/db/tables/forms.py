from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from benchyard.db.tables.base import Table


class FormPost(Table):
    """A form that was posted with success. See db/form_posts.py."""

    __tablename__ = "posted_forms"

    digest: Mapped[str] = mapped_column(primary_key=True)
    posted_at: Mapped[datetime]
    reply: Mapped[bytes | None]  # Encrypted.
    # At this time the reply is erased. If it was erased already, the row is deleted.
    expires_at: Mapped[datetime] = mapped_column(index=True)
