"""The current time, and the range of dates that a measurement can have."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime

# 1 January 1970 in any time zone is later than this.
EARLIEST = datetime(1969, 12, 31, tzinfo=UTC)
# A time without a zone is read as UTC, so a fresh log from East Asia lies some hours ahead.
_MAX_AHEAD = timedelta(days=1)


def is_plausible(moment: datetime) -> bool:
    return EARLIEST <= moment <= datetime.now(UTC) + _MAX_AHEAD


def plausible_moment(moment: datetime) -> datetime:
    """A result from the future would stay the latest of its series, and hide all newer ones."""
    if not is_plausible(moment):
        raise ValueError("is before 1970" if moment < EARLIEST else "is in the future")
    return moment


Moment = Annotated[AwareDatetime, AfterValidator(plausible_moment)]


def now() -> datetime:
    return datetime.now(UTC)
