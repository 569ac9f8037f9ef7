"""The measuring process of one side of a pair of cases, as its parent sees it."""

import subprocess
from collections.abc import Callable
from typing import Any

from benchyard.core.cases import Case
from benchyard.core.measurements import Outcome
from benchyard.core.pairing import Side
from benchyard_worker.agent.processes import ChildStarter
from benchyard_worker.agent.request_process import ProcessFailed, RequestProcess
from benchyard_worker.harness.child import SIDE_OPTION


class SideFailed(Exception):
    def __init__(self, side: Side, outcome: Outcome) -> None:
        super().__init__(outcome.failure)
        self.side, self.log = side, outcome.log


class SideProcess(RequestProcess):
    """Its requests are the methods of `harness.side.Side`."""

    def __init__(self, side: Side, case: Case, starter: ChildStarter) -> None:
        self.side, self._starter = side, starter
        # With its own process group, Ctrl-C reaches only the parent. It stays in the session, so
        # that the stopped group gets SIGHUP if the parent dies.
        super().__init__(
            starter.start(case, SIDE_OPTION, bufsize=0, stderr=subprocess.PIPE, process_group=0)
        )

    def receive(self, poll: Callable[[], None]) -> Any:
        try:
            return super().receive(poll)
        except ProcessFailed as error:
            raise self.failure(str(error)) from None

    def failure(self, problem: str) -> SideFailed:
        return SideFailed(self.side, self.with_log(Outcome.failed(problem)))

    def with_log(self, outcome: Outcome) -> Outcome:
        return self._starter.outcome(outcome, self.take_log())
