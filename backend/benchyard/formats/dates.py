"""Dates as tools and job scripts print them."""

import re
from datetime import UTC, datetime
from functools import lru_cache

from benchyard.core.errors import quote
from benchyard.core.moments import EARLIEST, plausible_moment
from benchyard.formats.parsed_file import ParsedFile

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_CLOCK = r"\d\d:\d\d:\d\d"
# A line with only a date, as `date` and Google Benchmark print it, or with "Date: " before it.
DATE_LINE = re.compile(
    r"(?:\W{0,4}(?:[Rr]un )?[Dd]ate: {1,20})?("
    rf"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? [\w ]{{0,4}}{_MONTH}[\w ,]{{1,10}}{_CLOCK}[\w +:-]{{0,20}}"
    rf"|\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}[T -]{_CLOCK}"
    r"(?:\.\d{1,9})?(?:Z| ?[-+][\d:]{2,5}| UTC)?"
    r")\W{0,100}"
)
# 03/05/24 is not ambiguous: `date +%D` and Google Benchmark on Windows put the month first.
_DAY_OR_MONTH_FIRST = re.compile(
    r"(0?[1-9]|1[0-2])[-/.](?!\1\D)(0?[1-9]|1[0-2])(?:[-/.]\d{4}|[-.]\d\d)"
)
_SLASHED = re.compile(r"^(\d{4})/(\d\d)/(\d\d)-")  # The first versions of Google Benchmark.
# Abbreviations that mean one offset. Others, such as CST and IST, are read as UTC.
_HOURS_AHEAD = {
    **{"BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8},
    **{"AWST": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}


def _offset(zone: str | None, seconds: int | None) -> int:
    return seconds or _HOURS_AHEAD.get(zone or "", 0) * 3600


@lru_cache(maxsize=16)
def read_date(text: str) -> datetime:
    """Returns the time in UTC, which is assumed if the text has no zone. Raises ValueError."""
    from dateutil import parser

    if _DAY_OR_MONTH_FIRST.match(text):
        raise ValueError("could have the day or the month first")
    try:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            # Missing fields come from `default`, so a date without a year is refused below.
            spaced = _SLASHED.sub(r"\1-\2-\3 ", text[:60])
            moment = parser.parse(spaced, default=datetime.min, tzinfos=_offset)  # noqa: DTZ901
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date") from None
    if moment < EARLIEST:
        raise ValueError("is before 1970")
    return moment


def date_in_file(parsed: ParsedFile, text: object) -> datetime | None:
    if not text:
        return None
    try:
        return plausible_moment(read_date(str(text)))
    except ValueError as error:
        parsed.note(f"The file's date {quote(text)} {error}, so it was not used.")
        return None


def date_of_timestamp(parsed: ParsedFile, count: object, per_second: int = 1) -> datetime | None:
    """The date of a Unix time, which counts seconds or, with `per_second`, parts of them."""
    if not (count and isinstance(count, int | float)):
        return None
    try:
        return plausible_moment(datetime.fromtimestamp(count / per_second, UTC))
    except (ValueError, ArithmeticError, OSError):
        parsed.note(
            f"The file's time stamp {quote(count)} is not a date in the past, so it was not used."
        )
        return None
