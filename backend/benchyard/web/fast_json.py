"""Parses large JSON bodies quickly."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

_MAX_BYTES_TO_EXPLAIN = 1_000_000


class _QuickJson(Request):
    async def json(self) -> Any:
        try:
            return from_json(await self.body())
        except ValueError:
            if len(await self.body()) > _MAX_BYTES_TO_EXPLAIN:
                raise
            return await super().json()  # The standard parser explains the error better.


class QuickJsonRoute(APIRoute):
    """For bodies full of samples, which pydantic reads six times as fast as `json` does."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_quickly(request: Request) -> Response:
            return await handle(_QuickJson(request.scope, request.receive))

        return handle_quickly
