"""Starts the two processes of a round, and passes requests to one or both of them."""

import math
import random
import time
from collections.abc import Callable, Mapping
from typing import Any

from benchyard.core.cases import Case
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import SIDES, Side
from benchyard_worker.agent.processes import ChildStarter, OutOfTime
from benchyard_worker.agent.side_process import SideProcess
from benchyard_worker.agent.supervision import run_process

Cases = Mapping[Side, Case]


class PairProcesses:
    """At most one process for each side is alive. `close` ends them."""

    def __init__(self, starters: Mapping[str, ChildStarter], poll: Callable[[], None]) -> None:
        """`starters` has an entry for each runtime."""
        self.chance = random.Random()
        self.patience_seconds = math.inf  # A side that takes longer to reply has hung.
        self._starters, self._poll = starters, poll
        self._alive: dict[Side, SideProcess] = {}
        self._kind = ""

    def __getitem__(self, side: Side) -> SideProcess:
        return self._alive[side]

    def start(self, cases: Cases) -> None:
        """Have both sides ready for these cases, in the processes of the last case if possible."""
        kind = shareable_kind(cases)
        if self._alive and kind and kind == self._kind:
            self.ask_both("release")
            return
        self.close()
        self._kind = kind
        for side in self.random_order():
            self._alive[side] = SideProcess(side, cases[side], self._starters[cases[side].runtime])

    def close(self) -> None:
        for process in self._alive.values():
            process.kill()  # Both first, so that they free their memory at the same time.
        while self._alive:
            self._alive.popitem()[1].close()

    def random_order(self) -> list[Side]:
        return self.chance.sample(SIDES, 2)

    def ask(self, side: Side, method: str, *arguments: object) -> Any:
        """Only this side runs until it has replied."""
        self._poll()
        self[side].send(method, *arguments)
        return self._receive(side)

    def ask_both(
        self, method: str, argument: Mapping[Side, object] | None = None
    ) -> dict[Side, Any]:
        """For untimed work, which both sides do at once."""
        order = self.random_order()
        for side in order:
            self[side].send(method, *([argument[side]] if argument else []))
        return {side: self._receive(side) for side in order}

    def run_alone(self, case: Case) -> Outcome:
        """Measure a case in a process of its own, as a job does."""
        self.close()
        return run_process(case, self._poll, self._starters[case.runtime])

    def _receive(self, side: Side) -> Any:
        start = time.monotonic()

        def poll() -> None:
            try:
                self._poll()
            except OutOfTime as error:
                raise self[side].failure(str(error)) from None
            if time.monotonic() - start > self.patience_seconds:
                silence = f"{self.patience_seconds:.0f} s"
                raise self[side].failure(f"The measuring process did not answer for {silence}.")

        return self[side].receive(poll)


def shareable_kind(cases: Cases) -> str:
    """Cases of one kind may use the same processes, which saves their start-up. Empty if none may.

    Only the built-in numba kernels leave nothing behind. Others change BLAS threads or GPU memory
    pools, and a plugin may change anything.
    """
    if any(case.backend != "numba" or case.workload.package for case in cases.values()):
        return ""
    return " ".join(cases[side].runtime for side in SIDES)
