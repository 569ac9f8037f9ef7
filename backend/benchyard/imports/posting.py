"""Stores posted batches: each whole or not at all, and once however often it is sent."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, Unauthenticated
from benchyard.core.moments import now
from benchyard.core.results import Result, RunLabel
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import POSTED, Import
from benchyard.db.tables.jobs import Run
from benchyard.formats.spool import Spool
from benchyard.imports.batches import Batch
from benchyard.imports.large_batches import LargeBatch
from benchyard.imports.runs import new_run
from benchyard.results.imported_series import SeriesResolver
from benchyard.results.ingest import FromImport, ingest

_IN_FORCE = sa.select(Token.id).where(Token.id.in_(sa.bindparam("ids")), Token.revoked_at.is_(None))
_EARLIER = sa.select(
    Import.key, Import.id, Import.run_id, Import.created_at, Import.request_digest
).where(Import.key.in_(sa.bindparam("keys")))
_INSERT = sa.insert(Import).returning(Import.id, sort_by_parameter_order=True)


@dataclass
class Post:
    batch: Batch
    token_id: int
    idempotency_key: str | None

    @cached_property
    def key(self) -> str | None:
        return self.idempotency_key and digest([self.token_id, self.idempotency_key])

    @cached_property
    def request_digest(self) -> str | None:
        if isinstance(self.batch, LargeBatch):
            return self.key and self.batch.request_digest
        return self.key and hashlib.sha256(self.batch.model_dump_json().encode()).hexdigest()


@dataclass
class Receipt:
    """`id` is that of an import, by which the batch can be undone. Samples are not repeated."""

    id: int
    run_id: int | None
    results: list[Result]


class _Entry(NamedTuple):
    """Where a post's results belong."""

    import_id: int
    created_at: datetime
    run_id: int | None
    is_repeat: bool = False


def store_posts(session: Session, posts: Sequence[Post]) -> list[Receipt]:
    """Within the caller's transaction, with as many statements for many posts as for one."""
    records = [list(post.batch.records(post.batch.results)) for post in posts]
    entries = _enter(session, posts, list(map(len, records)))
    _store(session, list(zip(entries, records, strict=True)))
    return [Receipt(e.import_id, e.run_id, r) for e, r in zip(entries, records, strict=True)]


def store_large_post(
    session: Session, post: Post, records: Spool[Result]
) -> tuple[Receipt, Spool[Result]]:
    """Within the caller's transaction. The receipt's results come apart from it."""
    [entry] = _enter(session, [post], [len(records)])
    stored: Spool[Result] = Spool()
    for batch in records.batches():
        try:
            _store(session, [(entry, batch)])
        except BadInput as error:  # It counts the results from the start of this batch.
            field, message = error.problems[0]
            field = re.sub(r"(?<=^results\.)\d+", lambda at: str(int(at[0]) + len(stored)), field)
            raise BadInput.at(field, message) from None
        for record in batch:
            stored.append(record, record.size)
    return Receipt(entry.import_id, entry.run_id, []), stored


def _enter(session: Session, posts: Sequence[Post], counts: Sequence[int]) -> list[_Entry]:
    """Make an import for each post that is no repeat."""
    connection = session.connection()
    token_ids = {post.token_id for post in posts}
    if token_ids.difference(connection.scalars(_IN_FORCE, {"ids": list(token_ids)})):
        raise Unauthenticated("The token is unknown or was revoked.")
    keys = [post.key for post in posts if post.key]
    earlier = {row.key: row for row in connection.execute(_EARLIER, {"keys": keys})} if keys else {}
    created_at = now()
    rows = [
        _import_row(session, post, count, created_at)
        for post, count in zip(posts, counts, strict=True)
        if post.key not in earlier
    ]
    ids = connection.scalars(_INSERT, rows).all() if rows else []
    new = (_Entry(id_, created_at, row["run_id"]) for id_, row in zip(ids, rows, strict=True))
    return [
        _repeat(post, earlier[post.key]) if post.key in earlier else next(new) for post in posts
    ]


def _store(session: Session, posted: list[tuple[_Entry, list[Result]]]) -> None:
    for entry, records in posted:
        run = RunLabel.for_ingest(entry.run_id) if entry.run_id else None
        for record in records:
            record.measured_at, record.run = record.measured_at or entry.created_at, run
        if entry.is_repeat:
            SeriesResolver(session, records)
    ingest(session, [FromImport(e.import_id, records) for e, records in posted if not e.is_repeat])
    for _, records in posted:
        for record in records:
            record.samples, record.run = (), None


def _repeat(post: Post, first: Any) -> _Entry:
    if first.request_digest != post.request_digest:
        raise BadInput.at("Idempotency-Key", "was already used for another request; send a new key")
    return _Entry(first.id, first.created_at, first.run_id, is_repeat=True)


def _import_row(session: Session, post: Post, count: int, created_at: datetime) -> dict[str, Any]:
    run = _run_of(session, post.batch, post.token_id)
    return {
        "name": run.name if run else post.batch.source,
        "format": POSTED,
        "is_posted": True,
        "key": post.key,
        "request_digest": post.request_digest,
        "token_id": post.token_id,
        "run_id": run.id if run else None,
        "created_at": created_at,
        "result_count": count,
    }


def _run_of(session: Session, batch: Batch, token_id: int) -> RunLabel | None:
    if batch.run_id is None:
        is_run = batch.run or batch.tags
        name = batch.run or batch.source
        return new_run(session, name, batch.tags, token_id) if is_run else None
    if batch.run or batch.tags:
        raise BadInput.at("run_id", "names a run that has its name and tags already")
    run = session.get(Run, batch.run_id)
    if run is None or run.origin != "import" or run.token_id != token_id:
        raise BadInput.at("run_id", "must be the run of a batch that this token posted")
    if run.is_excluded:
        raise BadInput.at("run_id", f"run {run.id} is excluded; restore it first")
    return RunLabel(run.id, run.name, run.tags)
