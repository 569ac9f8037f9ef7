"""Writes small posts that wait at the same moment in one transaction.

A transaction costs several times what one result does, so this is what lets many clients post
single results quickly. No post waits for others to arrive, and none is answered before its commit.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session, sessionmaker

from benchyard.accounts.tokens import hash_secret
from benchyard.core.errors import Unauthenticated, UserError
from benchyard.db.transactions import commit_with_retries
from benchyard.imports.posting import Post, Receipt, store_posts
from benchyard.web import auth

T = TypeVar("T")
_MAX_RESULTS = 20  # A larger post gets its own transaction, so that it delays no other.
_MAX_POSTS = 200


class WriteBatcher:
    def __init__(self, sessions: sessionmaker[Session]) -> None:
        self._sessions = sessions
        self._waiting: deque[tuple[Post, Future[Receipt]]] = deque()
        self._writer = ThreadPoolExecutor(1, "write-batcher")
        self._token_ids: dict[str, int] = {}  # By the hash of the token's secret.

    async def authenticate(self, request: Request, bearer: auth.Bearer) -> int:
        """The id of the caller's token. A cached one is checked again when its post is written."""

        def identify() -> int:
            with self._sessions() as session:
                return auth.identify_submitter(request, session, bearer).id

        if bearer is None:
            return await run_in_threadpool(identify)
        secret_hash = hash_secret(bearer.credentials)
        if token_id := self._token_ids.get(secret_hash):
            return token_id
        token_id = self._token_ids[secret_hash] = await run_in_threadpool(identify)
        return token_id

    async def write(self, post: Post) -> Receipt:
        if len(post.batch.results) > _MAX_RESULTS:
            return await run_in_threadpool(self._write_alone, post)
        answer: Future[Receipt] = Future()
        self._waiting.append((post, answer))
        self._writer.submit(self._write_waiting)
        return await asyncio.wrap_future(answer)

    def commit(self, store: Callable[[Session], T]) -> T:
        """Calls `store` in a transaction of its own."""
        try:
            with self._sessions() as session:
                return commit_with_retries(session, lambda: store(session))
        except Unauthenticated:  # A cached token was revoked.
            self._token_ids.clear()
            raise

    def _write_waiting(self) -> None:
        taken = (self._waiting.popleft() for _ in range(min(len(self._waiting), _MAX_POSTS)))
        group = [(post, answer) for post, answer in taken if answer.set_running_or_notify_cancel()]
        try:
            receipts = self._write_together([post for post, _ in group])
        except Exception as error:  # For example, the database is unreachable.
            for _, answer in group:
                answer.set_exception(error)
            return
        for index, (post, answer) in enumerate(group):
            try:
                answer.set_result(receipts[index] if receipts else self._write_alone(post))
            except Exception as error:
                answer.set_exception(error)

    def _write_together(self, posts: list[Post]) -> list[Receipt] | None:
        """Returns None if the posts must be written one by one, so that a bad one fails alone."""
        if len(posts) > 1:
            with suppress(UserError, sa.exc.IntegrityError), self._sessions.begin() as session:
                return store_posts(session, posts)
        return None

    def _write_alone(self, post: Post) -> Receipt:
        return self.commit(lambda session: store_posts(session, [post]))[0]


async def _poster(request: Request, bearer: auth.Bearer) -> tuple[WriteBatcher, int]:
    state = request.app.state
    if not hasattr(state, "write_batcher"):
        state.write_batcher = WriteBatcher(state.sessions)
    return state.write_batcher, await state.write_batcher.authenticate(request, bearer)


Poster = Annotated[tuple[WriteBatcher, int], Depends(_poster)]  # The batcher and the token's id.
