"""The query parameters that select series and results."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import Depends, Query
from pydantic import AfterValidator, Field

from benchyard.core.moments import now
from benchyard.core.results import MAX_NAME
from benchyard.core.text import parse_pairs
from benchyard.db.scope import project_id_of
from benchyard.results.filter import ResultFilter, only
from benchyard.results.points import on_branch
from benchyard.web.context import Database

LATEST_CHARTED = 5000  # As many as change detection reads.
FilterText = Annotated[str, Query(pattern=r"^[^\x00-\x1f]*$", max_length=MAX_NAME)]


Branch = Annotated[
    FilterText, Query(description="A branch's name. Without one, it is the default branch.")
]
AxisKind = Literal["time", "commit-time", "commit"]
SeriesState = Literal["current", "archived", "all"]


def _series_filter(
    session: Database,
    workload: FilterText = "",
    name: FilterText = "",
    backend: FilterText = "",
    runtime: FilterText = "",
    node_id: FilterText = "",
    source: FilterText = "",
    tag: Annotated[
        FilterText, Query(description="KEY=VALUE. The series has a result in a run with this tag.")
    ] = "",
    branch: Annotated[FilterText, Query(description="The series has a result on it.")] = "",
    state: Annotated[
        SeriesState, Query(description="A series that was joined to another counts as archived.")
    ] = "current",
) -> ResultFilter:
    results = ResultFilter(
        project_id=project_id_of(session),
        is_archived=None if state == "all" else state == "archived",
        workloads=only(workload),
        names=only(name),
        backends=only(backend),
        runtimes=only(runtime),
        node_ids=only(node_id),
        sources=only(source),
        tags=parse_pairs([tag], "tag") if tag else {},
    )
    return on_branch(session, results, branch) if branch else results


def _in_utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 3000:
        raise ValueError("must lie between the years 1900 and 3000")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]


@dataclass(frozen=True)
class TimeRange:
    """The range of a history chart. It includes both ends, and `since` overrides `days`."""

    days: Annotated[int | None, Field(ge=1, le=36_500)] = None
    since: Moment | None = None
    until: Moment | None = None
    all: bool = False  # Without it or a range, a chart shows only the latest results.
    axis: AxisKind | None = None

    @property
    def is_by_commit(self) -> bool:
        """Whether the ends are times of commits, as after a zoom on an axis that follows those."""
        return self.axis in ("commit", "commit-time") and bool(self.since or self.until)

    @property
    def start(self) -> datetime | None:
        return self.since or (now() - timedelta(days=self.days) if self.days else None)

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
            **more,
        )


SeriesFilter = Annotated[ResultFilter, Depends(_series_filter)]
ChartRange = Annotated[TimeRange, Depends()]
