"""Streams a selection in one of the formats."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any, Literal

from fastapi.responses import StreamingResponse
from sqlalchemy.orm import Session

from benchyard.core.figures import statistic_of
from benchyard.core.results import Result, describe
from benchyard.core.spreadsheet import csv_lines
from benchyard.core.units import ByteUnits
from benchyard.db.bulk import chunks
from benchyard.db.tables.results import Series
from benchyard.db.transactions import (
    release_connection,
)
from benchyard.exports.selection import Selection
from benchyard.formats.babelstream_layout import lay_out
from benchyard.formats.blocks import BLOCK_SIZE
from benchyard.formats.json_lines import to_line
from benchyard.results import loading

Format = Literal["csv", "jsonl", "babelstream", "babelstream-csv"]
MEDIA_TYPES: dict[Format, tuple[str, str]] = {
    "csv": ("text/csv", "csv"),
    "jsonl": ("application/jsonl", "jsonl"),
    "babelstream": ("text/plain", "txt"),
    "babelstream-csv": ("text/csv", "csv"),
}
_LINES_AT_ONCE = 200
_BYTES_IN_MEMORY = 5_000_000


def _field(name: str) -> tuple[str, Callable[[Result], object]]:
    return name, lambda record: getattr(record, name)


def _time(name: str) -> tuple[str, Callable[[Result], object]]:
    return f"seconds_{name}", lambda record: getattr(record.seconds, name)


_CSV_COLUMNS: list[tuple[str, Callable[[Result], object]]] = [
    ("measured_at", lambda record: record.measured_at and record.measured_at.isoformat()),
    *map(_field, ("series_id", "source", "workload", "name")),
    ("params", lambda record: describe(record.params)),
    *map(_field, ("backend", "hardware", "hostname", "device", "metric", "value")),
    *map(_field, ("bytes_per_second", "flops_per_second")),
    *map(_time, ("min", "median", "mean", "max", "estimate")),
    *map(_field, ("sample_count", "spread", "valid", "flags", "is_repeat", "is_excluded")),
    ("run_id", lambda record: record.run and record.run.id),
    ("tags", lambda record: record.run and describe(record.run.tags)),
    ("statistic", lambda r: statistic_of(r.source, r.params, r.metric, r.seconds)),
]


class Export(Selection):
    format: Format = "csv"
    units: ByteUnits = "MB"  # Of BabelStream's layouts; the others are in base units.


def export(session: Session, request: Export) -> StreamingResponse:
    conditions = request.conditions(session)
    media_type, extension = MEDIA_TYPES[request.format]
    headers = {"Content-Disposition": f'attachment; filename="benchyard.{extension}"'}
    release_connection(session)
    pieces = _pieces(session, _pages_of_lines(session, request, conditions))
    return StreamingResponse(pieces, headers=headers, media_type=media_type)


def _pieces(session: Session, pages: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
    """A slow client is waited for with no connection and little memory. A line can be 20 MB."""
    for lines in pages:
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as file:
            deque(map(file.write, lines), maxlen=0)  # Unlike a loop, this keeps no last line.
            release_connection(session)
            file.seek(0)
            yield from iter(partial(file.read, BLOCK_SIZE), b"")


def _pages_of_lines(
    session: Session, request: Export, conditions: list[Any]
) -> Iterator[Iterable[bytes]]:
    if request.format == "jsonl":
        for ids in loading.whole_pages(session, conditions):
            yield map(to_line, loading.whole_records(session, ids))
    elif request.format == "csv":
        yield [csv_lines([[name for name, _ in _CSV_COLUMNS]]).encode()]
        for ids in loading.pages(session, conditions):
            page = loading.read_page(session, ids)
            rows = ([cell(record) for _, cell in _CSV_COLUMNS] for _, record in page)
            yield (csv_lines(chunk).encode() for chunk in chunks(rows, _LINES_AT_ONCE))
    else:
        chosen = loading.records(session, [*conditions, Series.workload == "stream"])
        lines = lay_out((record for _, record in chosen), request.format, request.units)
        yield from chunks(map(str.encode, lines), _LINES_AT_ONCE)
