"""What a route can ask for: a database session, the settings, and a way to wake nodes."""

from collections.abc import Callable, Iterator
from typing import Annotated

from fastapi import Depends, Path, Request
from sqlalchemy.orm import Session

from benchyard.settings import Settings

API_PREFIX = "/api/v1"
LARGEST_ID = 2**63 - 1


def _session(request: Request) -> Iterator[Session]:
    with request.app.state.sessions() as session:
        yield session


async def _settings(request: Request) -> Settings:
    return request.app.state.settings  # type: ignore[no-any-return]


async def _nudge(request: Request) -> Callable[[], None]:
    return request.app.state.housekeeping.nudge  # type: ignore[no-any-return]


Database = Annotated[Session, Depends(_session)]
Config = Annotated[Settings, Depends(_settings)]
WakeNodes = Annotated[Callable[[], None], Depends(_nudge)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
