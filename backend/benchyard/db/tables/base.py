"""The base class and the column types that all tables share."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, mapped_column


class UtcDateTime(sa.TypeDecorator[datetime]):
    """Always reads as UTC. SQLite would drop the time zone, and Postgres would use its own."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


# SQLite numbers rows only in a column called INTEGER, which has 64 bits there anyway.
Serial = Annotated[
    int, mapped_column(sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True)
]


def index_where(condition: str, *columns: str, unique: bool = False) -> sa.Index:
    """A partial index. The other rows stay out of it, which makes them quicker to add."""
    # SQLite uses the index only for the same text, and its queries test a boolean as `flag = 1`.
    where, on_sqlite = sa.text(condition), sa.text(condition + " = 1" * condition.isidentifier())
    return sa.Index(None, *columns, unique=unique, postgresql_where=where, sqlite_where=on_sqlite)


class Table(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = sa.MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: sa.BigInteger,
        float: sa.Double,
        str: sa.Text,
        datetime: UtcDateTime,
        dict[str, Any]: sa.JSON(none_as_null=True),
        list[Any]: sa.JSON,
    }

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        table = cls.metadata.tables[cls.__tablename__]
        if table.autoincrement_column is not None:
            # Without this, SQLite gives the id of a deleted row to the next new row.
            table.dialect_kwargs["sqlite_autoincrement"] = True
