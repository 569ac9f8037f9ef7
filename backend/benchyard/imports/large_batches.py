"""Reads a large posted batch. If it is too large to hold in memory, its results are spooled."""

import codecs
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import PrivateAttr, ValidationError
from pydantic_core import from_json

from benchyard.core.errors import MAX_PROBLEMS, BadInput, as_bad_input
from benchyard.formats.blocks import Content, byte_blocks
from benchyard.formats.json_reader import JsonError, JsonReader
from benchyard.formats.result_spool import ResultSpool
from benchyard.formats.spool import Spool
from benchyard.imports.batches import MAX_RESULTS, Batch, PostedResult

# Up to both of these limits a batch is parsed whole, which takes two thirds of the time.
_MAX_WHOLE_BYTES, _MAX_WHOLE_VALUES = 8_000_000, 400_000
_PLACEHOLDER = {"name": "any", "samples": [1.0]}  # Lets the rest of the batch be validated alone.


class LargeBatch(Batch):
    """Its `results` field is empty, since the converted results wait in a spool."""

    _spool: ResultSpool = PrivateAttr(default_factory=ResultSpool)
    _digest: str = PrivateAttr("")

    @property
    def spooled_results(self) -> ResultSpool:
        return self._spool

    def digest(self) -> str:
        """Equal to that of the same batch read in one piece."""
        assert self._digest, "only a post with an idempotency key needs its digest"
        return self._digest

    def read_results(self, items: Spool[Any] | list[Any], needs_digest: bool) -> None:
        self.results = []
        head, _, tail = self.model_dump_json().partition('"results":[')
        hashed = hashlib.sha256(f'{head}"results":['.encode())

        def results() -> Iterator[PostedResult]:
            for index, item in enumerate(items):
                try:
                    result = PostedResult.model_validate(item)
                except ValidationError as error:
                    raise _as_bad_input(error, "results", index) from None
                if needs_digest:
                    hashed.update(b"," * bool(index) + result.model_dump_json().encode())
                yield result

        for result in self.to_results(results()):
            self._spool.append(result, result.size)
        hashed.update(tail.encode())
        self._digest = hashed.hexdigest() if needs_digest else ""


def read_large_batch(content: Content, needs_digest: bool) -> Batch:
    if len(content) <= _MAX_WHOLE_BYTES and (text := content[:]).count(b",") <= _MAX_WHOLE_VALUES:
        with suppress(ValueError):  # Reading it in pieces finds the error too, and says where.
            return Batch.model_validate(from_json(text))
    document = _document(content)
    items = document.get("results") if isinstance(document, dict) else None
    if not isinstance(items, list | Spool) or not 1 <= len(items) <= MAX_RESULTS:
        raise BadInput.at("results", f"must be a list of 1 to {MAX_RESULTS:,} results")
    try:
        batch = LargeBatch.model_validate(document | {"results": [_PLACEHOLDER]})
    except ValidationError as error:
        raise _as_bad_input(error) from None
    batch.read_results(items, needs_digest)
    return batch


def _document(content: Content) -> Any:
    reader = JsonReader(codecs.iterdecode(byte_blocks(content), "utf-8-sig"), strict=True)
    try:
        document = reader.document("results", max_items=MAX_RESULTS)
        if reader.peek():
            raise reader.damage()
    except JsonError as error:
        raise BadInput.at("body", f"line {error.line}: {error}") from None
    except UnicodeDecodeError:
        raise BadInput.at("body", "is not UTF-8") from None
    return document


def _as_bad_input(error: ValidationError, *path: str | int) -> BadInput:
    found = error.errors(include_input=False, include_url=False)[:MAX_PROBLEMS]
    return as_bad_input([{**each, "loc": (*path, *each["loc"])} for each in found])
