"""Give changes two more columns, and have every series analysed again by the corrected rules."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "changes", sa.Column("needs_reruns", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column("changes", sa.Column("first_step", sa.JSON(none_as_null=True)))
    analyses = sa.table(
        "analyses", sa.column("revision"), sa.column("first_made_at", sa.DateTime(timezone=True))
    )
    # Only steps from the day before `first_made_at` onwards notify, so old ones stay silent.
    op.execute(analyses.update().values(revision=-1, first_made_at=datetime.now(UTC)))
