"""What a route can ask for: a database session, the settings, and a way to wake nodes."""

from collections.abc import AsyncIterator, Callable
from typing import Annotated

import anyio
from fastapi import Depends, Path, Request
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID
from benchyard.core.settings import Settings
from benchyard.db.paging import Window

API_PREFIX = "/api/v1"


async def _session(request: Request) -> AsyncIterator[Session]:
    """Only closing it reaches the database, so only that takes a thread."""
    session = request.app.state.sessions()
    try:
        yield session
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(session.close)


async def _settings(request: Request) -> Settings:
    return request.app.state.settings  # type: ignore[no-any-return]


async def _nudge(request: Request) -> Callable[[], None]:
    return request.app.state.housekeeping.nudge  # type: ignore[no-any-return]


Database = Annotated[Session, Depends(_session)]
Config = Annotated[Settings, Depends(_settings)]
WakeNodes = Annotated[Callable[[], None], Depends(_nudge)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]

Paging = Annotated[Window, Depends()]
