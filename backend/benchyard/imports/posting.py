"""Stores posted batches: each whole or not at all, and once however often it is sent."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access
from benchyard.accounts.tokens import LIVE_TOKENS
from benchyard.core.errors import BadInput, Unauthenticated
from benchyard.core.moments import now
from benchyard.core.results import Result, RunLabel
from benchyard.db.idempotency import RequestIdentity, find_earlier
from benchyard.db.scope import project_id_of, scoped_to
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import POSTED, Import
from benchyard.formats.result_spool import ResultSpool
from benchyard.imports.batches import Batch
from benchyard.imports.runs import run_of_batch
from benchyard.results.writing.imported_series import SeriesResolver
from benchyard.results.writing.ingest import FromImport, ingest, name_current_series

_LIVE_TOKENS = LIVE_TOKENS.where(Token.id.in_(sa.bindparam("ids")))
_INSERT = sa.insert(Import).returning(Import.id, sort_by_parameter_order=True)


class Post(NamedTuple):
    batch: Batch
    token_id: int
    idempotency_key: str | None
    project: str | None = None  # Without a name, it is for the token's usual project.


@dataclass
class Receipt:
    """`id` is the batch's import, by which it can be undone. The results have no samples."""

    id: int
    run_id: int | None
    results: list[Result]


class _Destination(NamedTuple):
    """The import and the run that a post's results belong to."""

    import_id: int
    run_id: int | None
    created_at: datetime
    is_stored: bool  # An earlier copy of the post has stored the results.


def store_posts(session: Session, posts: Sequence[Post]) -> list[Receipt]:
    """Stores each project's posts together, with few more statements than one post would take."""
    indexes = defaultdict(list)
    for index, project_id in enumerate(_allowed_projects(session, posts)):
        indexes[project_id].append(index)
    receipts: dict[int, Receipt] = {}
    for project_id in sorted(indexes):  # In one order, so that two servers cannot deadlock.
        with scoped_to(session, project_id):
            stored = _store_in_project(session, [posts[index] for index in indexes[project_id]])
        receipts.update(zip(indexes[project_id], stored, strict=True))
    return [receipts[index] for index in range(len(posts))]


def _allowed_projects(session: Session, posts: Sequence[Post]) -> list[int]:
    """The id of each post's project. Raises unless its token works, and may submit there."""
    token_ids = {post.token_id for post in posts}
    live = session.scalars(_LIVE_TOKENS, {"ids": list(token_ids)}).unique()
    tokens = {token.id: token for token in live}
    if token_ids - tokens.keys():
        raise Unauthenticated("The token is unknown, has expired or was revoked.")
    project_ids = {}
    for token_id, name in {(post.token_id, post.project) for post in posts}:
        access = Access(tokens[token_id])
        project = access.project_named(session, name) if name else access.usual_project(session)
        access.require(project, "submitter")
        project_ids[token_id, name] = project.id
    return [project_ids[post.token_id, post.project] for post in posts]


def _store_in_project(session: Session, posts: Sequence[Post]) -> list[Receipt]:
    results = [list(post.batch.to_results(post.batch.results)) for post in posts]
    destinations = _find_or_create_imports(session, posts, list(map(len, results)))
    pairs = list(zip(destinations, results, strict=True))
    _store(session, pairs)
    return [Receipt(to.import_id, to.run_id, each) for to, each in pairs]


def store_large_post(
    session: Session, post: Post, results: ResultSpool
) -> tuple[Receipt, ResultSpool]:
    """Returns a receipt without results, and a spool that holds them."""
    [project_id] = _allowed_projects(session, [post])
    with scoped_to(session, project_id):
        return _store_in_parts(session, post, results)


def _store_in_parts(
    session: Session, post: Post, results: ResultSpool
) -> tuple[Receipt, ResultSpool]:
    [destination] = _find_or_create_imports(session, [post], [len(results)])
    stored = ResultSpool()
    for part in results.batches():
        try:
            _store(session, [(destination, part)])
        except BadInput as error:  # Its index, as in `results.3.unit`, counts from this part.
            field, message = error.problems[0]
            field = re.sub(r"(?<=^results\.)\d+", lambda at: str(int(at[0]) + len(stored)), field)
            raise BadInput.at(field, message) from None
        for result in part:
            stored.append(result, result.size)
    return Receipt(destination.import_id, destination.run_id, []), stored


def _find_or_create_imports(
    session: Session, posts: Sequence[Post], counts: Sequence[int]
) -> list[_Destination]:
    connection = session.connection()
    identities = [
        RequestIdentity.of(post.token_id, post.idempotency_key, post.batch.digest) for post in posts
    ]
    earlier = find_earlier(session, Import, identities)
    created_at = now()
    common = {
        "format": POSTED,
        "is_posted": True,
        "project_id": project_id_of(session),
        "created_at": created_at,
    }
    rows: list[dict[str, Any]] = []
    for post, identity, count, found in zip(posts, identities, counts, earlier, strict=True):
        if not found:
            run = run_of_batch(session, post.batch, post.token_id)
            name, run_id = (run.name, run.id) if run else (post.batch.source, None)
            columns = {"name": name, "run_id": run_id, "result_count": count}
            rows.append(identity._asdict() | common | columns)
    inserted = zip(connection.scalars(_INSERT, rows).all() if rows else [], rows, strict=True)
    new = (_Destination(new_id, row["run_id"], created_at, False) for new_id, row in inserted)
    return [_Destination(e.id, e.run_id, e.created_at, True) if e else next(new) for e in earlier]


def _store(session: Session, posts: list[tuple[_Destination, list[Result]]]) -> None:
    for to, results in posts:
        run = RunLabel.for_ingest(to.run_id) if to.run_id else None
        for result in results:
            result.measured_at, result.run = result.measured_at or to.created_at, run
        if to.is_stored:
            SeriesResolver(session, results)  # The reply names the results' series.
            name_current_series(session, results)
    ingest(session, [FromImport(to.import_id, each) for to, each in posts if not to.is_stored])
    for _, results in posts:
        for result in results:
            result.samples, result.run = (), None  # The reply leaves these out.
