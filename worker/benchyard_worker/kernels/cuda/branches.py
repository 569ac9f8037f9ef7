"""Runs independent lists of launches side by side. Small ones fill only a part of the card."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cupy

from benchyard_worker.kernels.cuda.card import Launch


@cache
def _side_stream(number: int) -> Any:
    return cupy.cuda.Stream(non_blocking=True)


class Branches(NamedTuple):
    """Each starts after the work queued so far, and later work waits for all of them."""

    branches: Sequence[Sequence[Launch]]

    def __call__(self) -> None:
        main = cupy.cuda.get_current_stream()
        fork, ends = main.record(), []
        for number, launches in enumerate(self.branches):
            with _side_stream(number) as side:
                side.wait_event(fork)
                for launch in launches:
                    launch()
                ends.append(side.record())
        for end in ends:
            main.wait_event(end)

    def moved(self, addresses: range, offset: int) -> Launch:
        return Branches([[each.moved(addresses, offset) for each in one] for one in self.branches])
