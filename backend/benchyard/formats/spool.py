"""An append-only list that lives in a temporary file, so that a large input needs little memory."""

import os
import pickle
import weakref
from array import array
from collections.abc import Iterator
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, Generic, TypeVar

T = TypeVar("T")
BATCH_BYTES = 5_000_000
_IN_MEMORY_BYTES = 4_000_000


class SpoolFile:
    """Holds the batches of any number of spools. It reaches the disk only once it is large."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, batch: object) -> int:
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL))
        return offset

    def read(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


class Spool(Generic[T]):
    """Each iteration yields new copies of the items, so changes to them are not kept."""

    def __init__(self, file: SpoolFile | None = None) -> None:
        self._file = file or SpoolFile()
        self._offsets = array("q")
        self._pending: list[T] = []
        self._pending_bytes = self._count = 0

    def append(self, item: T, size: int) -> None:
        """`size` is roughly the bytes of memory that the item takes."""
        self._pending.append(item)
        self._count += 1
        self._pending_bytes += size
        if self._pending_bytes >= BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._pending:
            self._offsets.append(self._file.write(self._pack(self._pending)))
            self._pending, self._pending_bytes = [], 0

    def batches(self) -> Iterator[list[T]]:
        self.flush()
        return map(self._unpack, map(self._file.read, self._offsets))

    def _pack(self, batch: list[T]) -> Any:
        """What is pickled for a batch."""
        return batch

    def _unpack(self, packed: Any) -> list[T]:
        return list(packed)

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self.batches())

    def __len__(self) -> int:
        return self._count
