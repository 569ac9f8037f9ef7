"""Let Postgres store results faster: with two foreign keys fewer, and room to update series."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.drop_constraint("fk_results_import_id", "results", type_="foreignkey")
        op.drop_constraint("fk_samples_result_id", "samples", type_="foreignkey")
        op.execute("ALTER TABLE series SET (fillfactor = 45)")
