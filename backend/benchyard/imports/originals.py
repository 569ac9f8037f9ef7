"""Keeps imported files byte for byte, without ever holding a whole one in memory."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.results import MAX_NAME
from benchyard.db.tables.imports import FilePart, ImportedFile
from benchyard.formats.blocks import BLOCK_SIZE, Content, byte_blocks
from benchyard.formats.fingerprints import Fingerprint
from benchyard.formats.parsed_file import Upload, clean_text
from benchyard.imports.steps import Steps

_BYTES_IN_STEP = 4_000_000


@dataclass(frozen=True)
class _Span:
    """A part of a file that can be sliced as bytes can."""

    file: IO[bytes]
    start: int
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, span: slice, /) -> bytes:
        first, end, _ = span.indices(self.size)
        self.file.seek(self.start + first)
        return self.file.read(end - first)


class ContentFile:
    """A temporary file that holds the contents of several files, one after another."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(BLOCK_SIZE)  # noqa: SIM115
        self._start = 0

    def write(self, piece: bytes) -> None:
        self._file.write(piece)

    def end_content(self) -> Content:
        """What was written since the last call."""
        start, self._start = self._start, self._file.seek(0, os.SEEK_END)
        return _Span(self._file, start, self._start - start)

    def close(self) -> None:
        self._file.close()


def store(
    steps: Steps, import_id: int, uploads: Sequence[Upload], fingerprints: Sequence[Fingerprint]
) -> None:
    written = 0
    for position, (upload, fingerprint) in enumerate(zip(uploads, fingerprints, strict=True)):
        key = {"import_id": import_id, "position": position}
        facts = {"name": clean_text(upload.name, MAX_NAME), "size": len(upload.content)}
        steps.session.execute(sa.insert(ImportedFile), key | facts | fingerprint._asdict())
        for part, content in enumerate(byte_blocks(upload.content)):
            steps.session.execute(sa.insert(FilePart), key | {"part": part, "content": content})
            # A small file counts for more than its size, since its statements take time too.
            if (written := written + max(len(content), 10_000)) > _BYTES_IN_STEP:
                steps.commit()
                written = 0


def is_pruned(session: Session, import_id: int) -> bool:
    """Pruning removes the bytes of all of an import's files, and keeps their fingerprints."""
    has_files, has_bytes = (
        sa.exists().where(table.import_id == import_id) for table in (ImportedFile, FilePart)
    )
    return bool(session.scalar(sa.select(has_files & ~has_bytes)))


def parts(session: Session, import_id: int, position: int) -> Iterator[bytes]:
    query = sa.select(FilePart.content).filter_by(import_id=import_id, position=position)
    part = 0
    while content := session.scalar(query.filter_by(part=part)):
        yield content
        part += 1
