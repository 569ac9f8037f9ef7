"""Sends a reply whose results are too many to encode at once."""

from collections.abc import Iterable, Iterator
from functools import cache

from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter
from pydantic_core import to_json

from benchyard.core.results import Result


@cache
def _adapter() -> TypeAdapter[list[Result]]:
    return TypeAdapter(list[Result])


def with_results(
    fields: dict[str, object], batches: Iterable[list[Result]], status: int
) -> StreamingResponse:
    """A JSON object of these fields and `results`."""

    def pieces() -> Iterator[bytes]:
        yield to_json(fields)[:-1] + b',"results":['
        for number, batch in enumerate(batches):
            yield b"," * bool(number) + _adapter().dump_json(batch)[1:-1]
        yield b"]}"

    return StreamingResponse(pieces(), status, media_type="application/json")
