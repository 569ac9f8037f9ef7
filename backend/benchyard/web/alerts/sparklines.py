"""Sparklines of the recent results of alerts' series. The step is marked if it is among them."""

from collections.abc import Sequence

from markupsafe import Markup
from sqlalchemy.orm import Session

from benchyard.alerts.schemas import AlertView, ChangeView
from benchyard.core.unit_formatting import ByteUnits
from benchyard.results.recent_values import recent_values
from benchyard.web.sparklines import sparkline


def change_sparklines(
    session: Session, changes: Sequence[ChangeView], units: ByteUnits = "MB"
) -> dict[int, Markup]:
    """By the change's id. It takes one query."""
    recent = recent_values(session, {change.series_id for change in changes})
    return {
        change.id: sparkline(own.values, change.metric, units, own.index_of(change.first_result_id))
        for change in changes
        for own in [recent[change.series_id]]
    }


def alert_sparklines(
    session: Session, alerts: Sequence[AlertView], units: ByteUnits = "MB"
) -> dict[int, Markup]:
    """By the alert's id, the sparkline of its largest change."""
    by_change = change_sparklines(session, [alert.largest for alert in alerts], units)
    return {alert.id: by_change[alert.largest.id] for alert in alerts}
