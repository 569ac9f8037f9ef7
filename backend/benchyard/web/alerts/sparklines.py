"""Sparklines of the results around the steps of alerts, however old those are."""

from collections.abc import Sequence

from markupsafe import Markup
from sqlalchemy.orm import Session

from benchyard.alerts.schemas import AlertView, ChangeView
from benchyard.core.unit_formatting import ByteUnits
from benchyard.results.recent_values import values_around
from benchyard.web.sparklines import sparkline


def change_sparklines(
    session: Session, changes: Sequence[ChangeView], units: ByteUnits = "MB"
) -> dict[int, Markup]:
    """By the change's id. It takes two queries."""
    around = values_around(session, {change.first_result_id for change in changes})
    return {
        change.id: sparkline(before + after, change.metric, units, len(before) if after else None)
        for change in changes
        for before, after in [around[change.first_result_id]]
    }


def alert_sparklines(
    session: Session, alerts: Sequence[AlertView], units: ByteUnits = "MB"
) -> dict[int, Markup]:
    """By the alert's id, the sparkline of its largest change."""
    by_change = change_sparklines(session, [alert.largest for alert in alerts], units)
    return {alert.id: by_change[alert.largest.id] for alert in alerts}
