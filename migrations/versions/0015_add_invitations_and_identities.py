"""Add invitations, and the identities with which people sign in."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    for name, flag in {"users": "is_verified", "tokens": "is_for_browsers"}.items():
        op.add_column(
            name, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
        with op.batch_alter_table(
            name, table_kwargs={"sqlite_autoincrement": True}, reflect_kwargs={"resolve_fks": False}
        ) as table:
            table.alter_column(flag, server_default=None)
    with op.batch_alter_table(
        "users", table_kwargs={"sqlite_autoincrement": True}, reflect_kwargs={"resolve_fks": False}
    ) as table:
        table.add_column(sa.Column("oidc_issuer", sa.Text()))
        table.add_column(sa.Column("oidc_subject", sa.Text()))
        identity = ["oidc_issuer", "oidc_subject"]
        table.create_unique_constraint("uq_users_oidc_issuer_oidc_subject", identity)
    op.create_table(
        "invitations",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("project_id", SERIAL, _key("project_id", "projects"), nullable=False),
        sa.Column("token_id", SERIAL, _key("token_id", "tokens"), nullable=False),
        sa.Column("user_id", SERIAL, _key("user_id", "users")),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email", sa.Text()),
        sa.Column("role", sa.Text()),
        sa.Column("is_admin", sa.Boolean(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.UniqueConstraint("secret_hash", name=op.f("uq_invitations_secret_hash")),
        sqlite_autoincrement=True,
    )


def _key(column: str, target: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{target}.id", name=f"fk_invitations_{column}")
