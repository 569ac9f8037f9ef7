"""Lets one request at a time use much memory, and none use too much."""

from anyio import from_thread

from benchyard.core.errors import Busy, TooLarge
from benchyard.web.admission import heap
from benchyard.web.admission.lanes import lane

# Both apply to estimates, from a body's JSON or from the rows that a request reads.
LARGE_BYTES = 8_000_000
MAX_BYTES = 280_000_000


class StartAgainAsLarge(Exception):
    """The request turned out large while another large one runs. Its writes are rolled back."""


class Allowance:
    """The memory of one request. It starts small, and moves into the large lane if it must."""

    def __init__(self, is_large: bool) -> None:
        self._is_large = is_large
        self._has_moved = False
        self._bytes = 0

    def add_rows(self, memory_bytes: int) -> None:
        """Called in the request's thread."""
        self._bytes += memory_bytes
        if self._bytes > MAX_BYTES:
            raise TooLarge(
                "This request covers too many results to work on at once. Narrow it to a "
                "workload, a run or a period, or use an export, which has no limit."
            )
        if self._bytes > 4 * LARGE_BYTES and heap.is_memory_low():
            raise Busy(
                "The server has too little memory left for so many results. "
                "Try again shortly, or narrow the request."
            )
        if self._bytes > LARGE_BYTES and not self._is_large:
            from_thread.run(self._move_into_large_lane)

    async def _move_into_large_lane(self) -> None:
        if not lane("large").try_acquire():
            raise StartAgainAsLarge  # So that it waits without its thread and its locks.
        self._is_large = self._has_moved = True

    def release(self) -> None:
        if self._has_moved:
            lane("large").release()
        if self._is_large:
            heap.return_freed_memory()
