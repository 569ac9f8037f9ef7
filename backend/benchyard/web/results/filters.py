"""The query parameters that select series and results."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import AfterValidator, BeforeValidator, Field
from sqlalchemy.orm import Session

from benchyard.core.bodies import RowId
from benchyard.core.errors import BadInput
from benchyard.core.moments import now
from benchyard.core.results import MAX_NAME
from benchyard.core.text import parse_pairs
from benchyard.db.scope import project_id_of
from benchyard.fleet.nodes import full_node_id
from benchyard.jobs.run_filter import with_full_commit
from benchyard.results.filter import ResultFilter, only
from benchyard.results.hardware import class_id_called
from benchyard.results.points import last_result_id, on_branch
from benchyard.web.context import Database

LATEST_CHARTED = 5000  # As many as change detection reads.
MAX_WORDS = 10
FilterText = Annotated[str, Query(pattern=r"^[^\x00-\x1f]*$", max_length=MAX_NAME)]


Branch = Annotated[
    FilterText, Query(description="A branch's name. Without one, it is the default branch.")
]
AxisKind = Literal["time", "commit-time", "commit"]
SeriesState = Literal["current", "archived", "all"]


def _search_words(text: str) -> tuple[str, ...]:
    words = tuple(dict.fromkeys(text.split()))
    if len(words) > MAX_WORDS:
        raise BadInput.at("search", f"use at most {MAX_WORDS} words; got {len(words)}")
    return words


def _series_filter(
    session: Database,
    search: Annotated[
        FilterText,
        Query(
            description=f"Up to {MAX_WORDS} words, such as `triad epyc threads=4`. Each word must "
            "be part of the series' workload, name, backend, runtime, source, parameters, "
            "host name or hardware name."
        ),
    ] = "",
    hardware: Annotated[FilterText, Query(description="A hardware class's name or id.")] = "",
    workload: FilterText = "",
    name: FilterText = "",
    backend: FilterText = "",
    runtime: FilterText = "",
    node_id: FilterText = "",
    source: FilterText = "",
    tag: Annotated[
        FilterText, Query(description="List only series measured in a run with this KEY=VALUE tag.")
    ] = "",
    branch: Annotated[
        FilterText, Query(description="List only series that have a result on this branch.")
    ] = "",
    state: Annotated[
        SeriesState, Query(description="A series that was joined to another counts as archived.")
    ] = "current",
) -> ResultFilter:
    results = ResultFilter(
        project_id=project_id_of(session),
        is_archived=None if state == "all" else state == "archived",
        words=_search_words(search),
        hardware_ids=[class_id_called(session, hardware)] if hardware else None,
        workloads=only(workload),
        names=only(name),
        backends=only(backend),
        runtimes=only(runtime),
        node_ids=only(full_node_id(session, node_id)),
        sources=only(source),
        tags=with_full_commit(session, parse_pairs([tag], "tag")) if tag else {},
    )
    return on_branch(session, results, branch) if branch else results


def _in_utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 3000:
        raise ValueError("must lie between the years 1900 and 3000")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]
# A form sends an empty text for a field that was left blank.
OptionalMoment = Annotated[Moment | None, BeforeValidator(lambda text: text or None)]


@dataclass(frozen=True)
class TimeRange:
    """The range of a history chart. It includes both ends, and `since` overrides `days`."""

    days: Annotated[int | None, Field(ge=1, le=36_500)] = None
    since: OptionalMoment = None
    until: OptionalMoment = None
    all: bool = False  # Without it or a range, a chart shows only the latest results.
    axis: AxisKind | None = None
    # These two freeze a chart, so that its address shows the same results later. See `freezing`.
    last_result: RowId | None = None  # Results that arrived after this one are left out.
    as_of: Moment | None = None  # `days` counts back from this time, in place of the present.

    @property
    def is_by_commit(self) -> bool:
        """Whether the ends are times of commits, as after a zoom on an axis that follows those."""
        return self.axis in ("commit", "commit-time") and bool(self.since or self.until)

    @property
    def start(self) -> datetime | None:
        if self.since or not self.days:
            return self.since
        return (self.as_of or now()) - timedelta(days=self.days)

    @property
    def max_read(self) -> int | None:
        return None if self.all or self.start or self.until else LATEST_CHARTED

    def results_of(self, series_id: int, **more: Any) -> ResultFilter:
        before = self.until and self.until + timedelta.resolution
        return ResultFilter(
            series_ids=[series_id],
            since=self.start,
            before=before,
            range_by_commit=self.is_by_commit,
            last_result_id=self.last_result,
            **more,
        )

    def freezing(self, session: Session) -> dict[str, str]:
        """The query parameters that keep this range as it is now, whatever arrives later."""
        query = {"last_result": str(self.last_result or last_result_id(session) or 1)}
        if self.days:
            query["as_of"] = f"{(self.as_of or now()).astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
        return query


SeriesFilter = Annotated[ResultFilter, Depends(_series_filter)]
ChartRange = Annotated[TimeRange, Depends()]
