"""Store each series' latest results."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_CONDITIONS = {
    "latest_result_id": "valid AND NOT is_excluded",
    "latest_non_repeat_id": "valid AND NOT is_excluded AND NOT is_repeat",
    "latest_clean_id": "valid AND NOT is_excluded AND NOT is_repeat AND NOT is_contended",
}


def upgrade() -> None:
    for column in _CONDITIONS:
        op.add_column("series", sa.Column(column, sa.BigInteger()))
    assignments = (
        f"""{column} = (
            SELECT id FROM results WHERE series_id = series.id AND {condition}
            ORDER BY measured_at DESC, id DESC LIMIT 1
        )"""
        for column, condition in _CONDITIONS.items()
    )
    op.execute(f"UPDATE series SET {', '.join(assignments)}")
