"""What people and workers send as JSON."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import from_json

from benchyard.core.errors import BadInput, quote

_MOST_BYTES_TO_EXPLAIN = 1_000_000


class Body(BaseModel):
    """A field that is misspelt is refused, never ignored."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _name_the_known_fields(cls, body: object) -> object:
        for field in body if isinstance(body, dict) else ():
            if field not in cls.model_fields:
                known = ", ".join(sorted(cls.model_fields))
                raise BadInput.at(
                    quote(field)[1:-1], f"a request has no such field; it takes {known}"
                )
        return body


class _QuickJson(Request):
    async def json(self) -> Any:
        try:
            return from_json(await self.body())
        except ValueError:
            if len(await self.body()) > _MOST_BYTES_TO_EXPLAIN:
                raise
            return await super().json()  # The usual parser words the error.


class QuickJsonRoute(APIRoute):
    """For bodies full of samples, which pydantic reads six times as fast as `json` does."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_quickly(request: Request) -> Response:
            return await handle(_QuickJson(request.scope, request.receive))

        return handle_quickly
