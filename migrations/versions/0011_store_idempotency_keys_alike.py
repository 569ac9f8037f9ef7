"""Store the idempotency keys of runs as those of imports are: hashed with their token's id."""

import hashlib
import json

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute('ALTER TABLE imports RENAME COLUMN "key" TO idempotency_key')
    connection = op.get_bind()
    keyed = "SELECT id, token_id, idempotency_key FROM runs WHERE idempotency_key IS NOT NULL"
    if rows := [
        {"id": run_id, "key": hashlib.sha256(json.dumps([token_id, key]).encode()).hexdigest()}
        for run_id, token_id, key in connection.exec_driver_sql(keyed)
    ]:
        connection.execute(sa.text("UPDATE runs SET idempotency_key = :key WHERE id = :id"), rows)
