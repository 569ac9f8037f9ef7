"""Works out when a cron expression is next due."""

from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from benchyard.core.errors import BadInput, quote

ANY_CRON = "0 0 * * *"  # A valid expression, for checking the other fields of a form.
_FORM = "five fields (minute, hour, day, month, weekday), such as '30 2 * * mon-fri'"


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def _cron(expression: str, time_zone: str, after: datetime) -> CronSim:
    if time_zone not in time_zones():
        got = quote(time_zone)
        raise BadInput.at("time_zone", f"must be a name such as UTC or Europe/Berlin; got {got}")
    if len(expression.split()) != 5:
        raise BadInput.at("cron", f"must have {_FORM}; got {quote(expression)}")
    try:
        return CronSim(expression, after.astimezone(ZoneInfo(time_zone)))
    except (CronSimError, ValueError) as error:
        raise BadInput.at("cron", f"{str(error).lower()}; it takes {_FORM}") from None


def next_due(expression: str, time_zone: str, after: datetime) -> datetime:
    """As in Debian's cron, a time that a clock change skips or repeats is due exactly once."""
    for moment in _cron(expression, time_zone, after):
        # When clocks go back and an hour repeats, its first occurrence may be in the past.
        if moment.astimezone(UTC) > after:
            return moment.astimezone(UTC)
    raise BadInput.at("cron", f"{quote(expression)} is never due, because no date matches it")


def in_words(expression: str) -> str:
    return _cron(expression, "UTC", datetime.now(UTC)).explain()
