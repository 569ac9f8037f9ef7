"""What a route can ask for: a database session, the settings, an id and a page of a list."""

from typing import Annotated

from fastapi import Depends, Path, Request
from sqlalchemy.orm import Session

from benchyard.core.bodies import LARGEST_ID
from benchyard.core.settings import Settings
from benchyard.db.paging import Window
from benchyard.web.transactions import request_session

API_PREFIX = "/api/v1"


async def _settings(request: Request) -> Settings:
    return request.app.state.settings  # type: ignore[no-any-return]


def site_address(request: Request) -> str:
    """The server's address for links that others will open, without a final slash."""
    return str(request.app.state.settings.public_url or request.base_url).rstrip("/")


Database = Annotated[Session, Depends(request_session)]
Config = Annotated[Settings, Depends(_settings)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
Paging = Annotated[Window, Depends()]
