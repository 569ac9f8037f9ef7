"""Makes a request safe to repeat if it has an `Idempotency-Key` header.

The row that a request creates, a run or an import, stores the key and a digest of the request.
A repeat finds that row and is answered from it. If two copies arrive at once, a unique constraint
fails the slower one, which then looks again.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput
from benchyard.db.scope import is_in_scope
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Run

Created = TypeVar("Created", Run, Import)
_WITH_KEYS: dict[type, sa.Select[Any, Any]] = {
    table: sa.select(table.idempotency_key, table.id).where(
        table.token_id.in_(sa.bindparam("token_ids")),
        table.idempotency_key.in_(sa.bindparam("keys")),
    )
    for table in (Run, Import)
}


def stored_key(token_id: int, key: str) -> str:
    """Each token has its own keys."""
    return digest([token_id, key])


class RequestIdentity(NamedTuple):
    """Its fields are columns of the row that the request creates."""

    token_id: int
    idempotency_key: str | None = None
    request_digest: str | None = None

    @classmethod
    def of(cls, token_id: int, key: str | None, digest_request: Callable[[], str]) -> Self:
        return cls(token_id, stored_key(token_id, key), digest_request()) if key else cls(token_id)


def find_earlier(
    session: Session, table: type[Created], requests: Sequence[RequestIdentity]
) -> list[Created | None]:
    """For each request, the row that an earlier copy of it created, if there is one."""
    rows: dict[str | None, Created | None] = {}
    if keys := [each.idempotency_key for each in requests if each.idempotency_key]:
        values = {"keys": keys, "token_ids": list({each.token_id for each in requests})}
        ids = session.connection().execute(_WITH_KEYS[table], values).all()
        rows = {key: session.get(table, row_id) for key, row_id in ids}
    found = [rows.get(each.idempotency_key) for each in requests]
    for row, request in zip(found, requests, strict=True):
        if row and (row.request_digest != request.request_digest or not is_in_scope(session, row)):
            problem = "was already used for another request; send a new key"
            raise BadInput.at("Idempotency-Key", problem)
    return found
