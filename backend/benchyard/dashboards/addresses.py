"""Parses the address of a page that has a chart, and finds the series that it names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from benchyard.core.errors import BadInput, quote
from benchyard.core.wording import one_of

MAX_ADDRESS = 4000
_MAX_SERIES_IDS = 100  # More than any page accepts. It bounds the queries for a dashboard.
_SERIES, _OVERLAY = "/series/ID", "/history"
PAGE_NAMES = {
    _SERIES: "History",
    _OVERLAY: "Overlay",
    "/compare": "Compare",
    "/scaling": "Scaling",
    "/roofline": "Roofline",
    "/precisions": "Precisions",
    "/rankings": "Slow nodes",
}
# `last_result` and `as_of` freeze a shared chart, but a saved one shows the current results.
_NOT_FILTERS = ("project", "series", "last_result", "as_of")
# These pages keep their zoom and their hidden lines after the #.
_PAGES_WITH_VIEW = ("/scaling", "/roofline")
_VIEW_AXES = ("xaxis", "yaxis")
_ID = r"[1-9][0-9]{0,17}"


@dataclass(frozen=True)
class ChartAddress:
    page: str  # A key of PAGE_NAMES.
    series_ids: tuple[int, ...]
    filters: tuple[tuple[str, str], ...]
    view: tuple[tuple[str, str], ...]  # The zoom and the hidden lines that follow the #.
    projects: frozenset[str]  # The names that the address gave. They are not written back.

    def __str__(self) -> str:
        path, query = self.page, list(self.filters)
        if self.page == _SERIES:
            path = f"/series/{self.series_ids[0]}"
        else:
            query[:0] = [("series", str(each)) for each in self.series_ids]
        return urlunsplit(("", "", path, urlencode(query), urlencode(self.view)))

    @property
    def zoom_note(self) -> str | None:
        fixing = ("until", "y", *_VIEW_AXES)
        if any(name in fixing and value for name, value in (*self.filters, *self.view)):
            return "This chart is zoomed to a fixed range, so new results may lie outside it."
        return None

    def with_series(self, current_ids: Mapping[int, int]) -> Self | None:
        """Replaces each series by its current id. Returns None if none of them is left."""
        ids = dict.fromkeys(current_ids[each] for each in self.series_ids if each in current_ids)
        return replace(self, series_ids=tuple(ids)) if ids or not self.series_ids else None


def parse_address(text: str) -> ChartAddress:
    """Takes a path with its query, or a whole URL. A URL's host is ignored and never contacted."""
    try:
        parts = urlsplit(text)
    except ValueError:
        raise _refusal(text) from None
    query = parse_qsl(parts.query, keep_blank_values=True)
    page, ids = parts.path, []
    if found := re.fullmatch(f"/series/({_ID})", page):
        page, ids = _SERIES, [found[1]]
    elif page == _OVERLAY:
        ids = [value for name, value in query if name == "series"]
    if page not in PAGE_NAMES or parts.path == _SERIES:
        raise _refusal(text)
    has_ids = 0 < len(ids) <= _MAX_SERIES_IDS and all(re.fullmatch(_ID, each) for each in ids)
    if page == _OVERLAY and not has_ids:
        raise BadInput.at("address", "must name its series by id, as in /history?series=3&series=4")
    view = parse_qsl(parts.fragment) if page in _PAGES_WITH_VIEW else []
    return ChartAddress(
        page,
        tuple(map(int, ids)),
        tuple(pair for pair in query if pair[0] not in _NOT_FILTERS),
        tuple(pair for pair in view if pair[0] in ("hide", *_VIEW_AXES)),
        frozenset(value.lower() for name, value in query if name == "project" and value),
    )


def _refusal(text: str) -> BadInput:
    pages = one_of(list(PAGE_NAMES))
    problem = f"must be the address of a page with a chart, which is {pages}; got {quote(text)}"
    return BadInput.at("address", problem)
