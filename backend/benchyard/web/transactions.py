"""Makes each request one transaction, and commits it before the reply leaves."""

from collections.abc import AsyncIterator

import anyio
from fastapi import Request
from sqlalchemy.orm import Session
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SESSION = "benchyard.session"


def session_of(scope: Scope) -> Session:
    if _SESSION not in scope:
        scope[_SESSION] = scope["app"].state.sessions()
    return scope[_SESSION]  # type: ignore[no-any-return]


async def request_session(request: Request) -> AsyncIterator[Session]:
    """Closing the session rolls back whatever was not committed."""
    session = session_of(request.scope)
    try:
        yield session
    finally:
        if session.in_transaction():
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(session.close)


class CommitOnSuccess:
    """The status decides, since a page answers a refused form with 422 and raises no error."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def commit_and_send(message: Message) -> None:
            is_success = message["type"] == "http.response.start" and message["status"] < 400
            if is_success and (session := scope.get(_SESSION)) and session.in_transaction():
                await anyio.to_thread.run_sync(session.commit)
            await send(message)

        await self._app(scope, receive, commit_and_send)
