"""Finds the confirmed node alerts that can explain a check's slow results."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.checks.reasons import SLOW_NODE
from benchyard.checks.schemas import CheckedSeries
from benchyard.core.triage import Step
from benchyard.core.units import unit_of
from benchyard.db.tables.alerts import Alert, Change
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.monitoring import series_ids_of


class SlowNode(NamedTuple):
    """A series is slow because its machine is."""

    alert_id: int
    first_result_id: int
    step: Step

    def excuse(self, entry: CheckedSeries, result: ResultRow, threshold: float) -> CheckedSeries:
        """Makes a regression inconclusive, unless it is clearly slower than even the slow node."""
        speedup = unit_of(result.metric).speedup(self.step.after, result.value)
        is_explained = result.id >= self.first_result_id and (speedup or 0) >= 1 - threshold
        if entry.verdict != "regression" or not is_explained:
            return entry
        update = {"verdict": "inconclusive", "reason": SLOW_NODE, "alert_id": self.alert_id}
        return entry.model_copy(update=update)


def slow_nodes(session: Session, run_id: int) -> dict[int, SlowNode]:
    """By series id, the latest node alert of each of the run's series, unless it is closed."""
    query = (
        sa.select(Change)
        .join(Alert)
        .where(Change.series_id.in_(series_ids_of(run_id=run_id)), Change.verdict == "confirmed")
        .where(Alert.is_node, Alert.decision.is_(None) | (Alert.decision == "acknowledged"))
        .order_by(Change.first_measured_at)
    )
    return {
        each.series_id: SlowNode(each.alert_id, each.first_result_id, Step(**each.step))
        for each in session.scalars(query)
    }
