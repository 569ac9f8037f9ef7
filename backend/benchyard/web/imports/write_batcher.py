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

from benchyard.core.errors import UserError
from benchyard.db.transactions import commit_with_retries
from benchyard.imports.posting import Post, Receipt, store_posts
from benchyard.web import auth

T = TypeVar("T")
_MAX_RESULTS = 200  # A larger post gets its own transaction, so that it delays no other.
_MAX_POSTS = 200


class WriteBatcher:
    def __init__(self, sessions: sessionmaker[Session]) -> None:
        self._sessions = sessions
        self._waiting: deque[tuple[Post, Future[Receipt]]] = deque()
        self._writer = ThreadPoolExecutor(1, "write-batcher")

    async def write(self, post: Post) -> Receipt:
        if len(post.batch.results) > _MAX_RESULTS:
            return await run_in_threadpool(self._write_alone, post)
        answer: Future[Receipt] = Future()
        self._waiting.append((post, answer))
        self._writer.submit(self._write_waiting)
        return await asyncio.wrap_future(answer)

    def commit(self, store: Callable[[Session], T]) -> T:
        """Calls `store` in a transaction of its own."""
        with self._sessions() as session:
            return commit_with_retries(session, lambda: store(session))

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


async def _poster(request: Request, _: auth.Bearer) -> tuple[WriteBatcher, int]:
    """Admission has checked the token, and the post's transaction checks it and its role again."""
    state = request.app.state
    if not hasattr(state, "write_batcher"):
        state.write_batcher = WriteBatcher(state.sessions)
    return state.write_batcher, request.state.caller.id


Poster = Annotated[tuple[WriteBatcher, int], Depends(_poster)]  # The batcher and the token's id.
