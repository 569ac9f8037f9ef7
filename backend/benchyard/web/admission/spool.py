"""Holds a body or a reply while its client is slow: in memory if there is room, or on disk."""

import io
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from benchyard.core.errors import Busy

PIECE_BYTES = 65_536
_ALWAYS_IN_MEMORY_BYTES = 16_000
_MAX_IN_MEMORY_BYTES, _ALL_IN_MEMORY_BYTES = 1_000_000, 20_000_000
_TOKEN_ON_DISK_BYTES, _ALL_ON_DISK_BYTES = 1_000_000_000, 4_000_000_000


class SpoolSpace:
    """Counts the memory and disk that all spools use, so that one token cannot take it all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder  # Not the system's temporary folder, which is often memory.
        self.in_memory = 0
        self.on_disk = Counter[int | None]()  # By token.


class Spool:
    def __init__(self, space: SpoolSpace, token_id: int | None) -> None:
        self._space, self._token_id = space, token_id
        self._file: IO[bytes] = io.BytesIO()
        self._is_on_disk = False
        self.size = 0

    def write(self, data: bytes) -> None:
        """Raises Busy past the limits, and OSError if the disk is full."""
        space, size = self._space, self.size + len(data)
        fits_memory = size <= _ALWAYS_IN_MEMORY_BYTES or (
            size <= _MAX_IN_MEMORY_BYTES and space.in_memory + len(data) <= _ALL_IN_MEMORY_BYTES
        )
        if self._is_on_disk or not fits_memory:
            self._require_disk(len(data))
        self._file.write(data)
        self._file.flush()
        self._account(len(data))
        self.size = size

    def _require_disk(self, more: int) -> None:
        space = self._space
        if (
            space.on_disk[self._token_id] + more > _TOKEN_ON_DISK_BYTES
            or space.on_disk.total() + more > _ALL_ON_DISK_BYTES
        ):
            raise Busy("Too many large transfers are under way. Try again when some have ended.")
        if not self._is_on_disk:
            space.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            earlier = b"".join(self.pieces())
            file = tempfile.TemporaryFile(dir=space.folder)  # noqa: SIM115
            self._account(-self.size)
            self._file, self._is_on_disk = file, True
            self._account(self.size)
            file.write(earlier)

    def _account(self, change: int) -> None:
        if self._is_on_disk:
            self._space.on_disk[self._token_id] += change
        else:
            self._space.in_memory += change

    def pieces(self) -> Iterator[bytes]:
        self._file.seek(0)
        for start in range(0, self.size, PIECE_BYTES):
            yield self._file.read(min(PIECE_BYTES, self.size - start))

    def close(self) -> None:
        self._account(-self.size)
        self.size = 0
        with suppress(OSError):  # On a full disk, closing tries the failed write again.
            self._file.close()
