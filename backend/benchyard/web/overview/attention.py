"""What needs attention: open alerts, nodes that are offline, and recent runs that failed."""

from collections.abc import Sequence
from typing import NamedTuple

from benchyard.alerts.schemas import AlertView
from benchyard.core.wording import all_of, plural
from benchyard.db.paging import Page
from benchyard.fleet.nodes import NodeView
from benchyard.jobs.schemas import RunSummary


class Attention(NamedTuple):
    alerts: Page[AlertView]
    offline: list[NodeView]
    failed: list[RunSummary]

    @property
    def is_needed(self) -> bool:
        return bool(self.alerts.items or self.offline or self.failed)

    @property
    def sentence(self) -> str:
        """For example "Needs attention: 2 open alerts and 1 offline node."."""
        alerts = plural(len(self.alerts.items), "open alert")
        counts = [
            self.alerts.items and ("more than " * bool(self.alerts.next) + alerts),
            self.offline and plural(len(self.offline), "offline node"),
            self.failed and plural(len(self.failed), "failed run"),
        ]
        named = [each for each in counts if isinstance(each, str)]
        return f"Needs attention: {all_of(named)}." if named else "Nothing needs attention."


def attention(
    alerts: Page[AlertView], nodes: Sequence[NodeView], recent: Sequence[RunSummary]
) -> Attention:
    # A batch node's worker exits when it is idle, so being offline is normal for it.
    offline = [node for node in nodes if node.state == "offline" and node.kind != "batch"]
    failed = [run for run in recent if run.state == "failed" and not run.is_excluded]
    return Attention(alerts, offline, failed)
