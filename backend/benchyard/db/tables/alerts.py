from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, ForeignKey, Index, Text, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from benchyard.core.moments import now
from benchyard.core.pairing import Both
from benchyard.core.triage import Control, Decision, PairEvidence, Verdict
from benchyard.db.tables.base import Serial, Table, index_where
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.projects import InProject
from benchyard.db.tables.results import Series

# Quick reruns decide a regression, slow ones watch a node, and a pair runs the former software.
Purpose = Literal["rerun", "watch", "pair"]


class Analysis(Table):
    """The outcome of a series' latest analysis, stored so that no request has to compute it."""

    __tablename__ = "analyses"
    __table_args__ = (Index(None, "series_id", "revision"),)  # It covers `due_series`.

    series_id: Mapped[int] = mapped_column(
        ForeignKey(Series.id, ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    revision: Mapped[int]  # The series' revision that was analysed.
    first_made_at: Mapped[datetime] = mapped_column(default=now)
    point_count: Mapped[int] = mapped_column(default=0)
    last_measured_at: Mapped[datetime | None]
    levels: Mapped[list[Any]] = mapped_column(default=list)
    environment_changes: Mapped[list[Any]] = mapped_column(default=list)


class Alert(InProject, Table):
    """One event, with a change for each series that it affected. It is announced and closed once.

    Only people write `decision`, and only analysis writes the changes.
    """

    __tablename__ = "alerts"
    __table_args__ = (Index(None, "project_id", "id"),)

    id: Mapped[Serial]
    is_worse: Mapped[bool]
    is_node: Mapped[bool] = mapped_column(server_default=false())  # The machine got slower.
    # The alert that took over all its changes when they proved to have another cause.
    successor_id: Mapped[int | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    announced_at: Mapped[datetime | None]
    decision: Mapped[Decision | None] = mapped_column(Text)
    # These describe its first change, and decide which later changes join it.
    began_after: Mapped[datetime]  # The time of the last result before the change.
    began_by: Mapped[datetime] = mapped_column(index=True)  # And of the first after it.
    previous_commit_id: Mapped[int | None]
    first_commit_id: Mapped[int | None] = mapped_column(index=True)
    location: Mapped[str] = mapped_column("place")  # See `SeriesInfo.location`.
    new_facts: Mapped[list[Any]]  # The new values of the environment, as [name, value].
    new_tags: Mapped[list[Any]]

    @property
    def is_closed(self) -> bool:
        return self.decision in ("expected", "noise")


class Change(Table):
    __tablename__ = "changes"
    __table_args__ = (
        Index(None, "alert_id", "verdict"),
        index_where("software IS NOT NULL AND pair IS NULL", "verdict"),
    )

    id: Mapped[Serial]
    alert_id: Mapped[int] = mapped_column(ForeignKey(Alert.id))
    series_id: Mapped[int] = mapped_column(ForeignKey(Series.id, ondelete="CASCADE"), index=True)
    is_worse: Mapped[bool]
    verdict: Mapped[Verdict] = mapped_column(Text)
    # False if its results arrived late. It then causes no reruns and no notification.
    should_notify: Mapped[bool] = mapped_column("is_news")
    # False if the change is too small, or the series too new, for reruns to decide.
    needs_reruns: Mapped[bool] = mapped_column(default=True)

    # These have no foreign key, because undoing an import removes its results.
    first_result_id: Mapped[int]
    first_measured_at: Mapped[datetime]
    previous_measured_at: Mapped[datetime]
    first_commit_id: Mapped[int | None]
    previous_commit_id: Mapped[int | None]
    recovered_result_id: Mapped[int | None]
    recovered_at: Mapped[datetime | None]
    job_id: Mapped[int | None] = mapped_column(ForeignKey(Job.id), index=True)
    run_id: Mapped[int | None] = mapped_column(ForeignKey(Run.id, ondelete="SET NULL"), index=True)

    step: Mapped[dict[str, Any]]
    # An abrupt change's size from its first results. It never changes, so webhooks report it.
    first_step: Mapped[dict[str, Any] | None]
    size: Mapped[float]  # The absolute relative change, for sorting.
    environment: Mapped[list[Any]]
    tags: Mapped[list[Any]]

    control: Mapped[Control | None] = mapped_column(Text)  # Null for an improvement, and in 0.1.0.
    # What a pair could run: the environments `before` and `after`, if a runtime could bring back
    # the first, or a repository's commits `good` and `bad`.
    software: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    pair: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    # For a node alert, the job since which the node has been slow without a break.
    watched_job_id: Mapped[int | None] = mapped_column(index=True)
    # The run that is bisecting a repository's slowdown or has done so, and how many have ended.
    bisection_run_id: Mapped[int | None] = mapped_column(index=True)
    bisection_count: Mapped[int] = mapped_column(default=0, server_default="0")

    alert: Mapped[Alert] = relationship()

    @property
    def revisions(self) -> Both[str] | None:
        """The last fast commit and the first slow one, if a repository's node can pair them."""
        software = self.software or {}
        return Both[str](a=software["good"], b=software["bad"]) if "good" in software else None

    @property
    def awaits_bisection(self) -> bool:
        return bool(self.revisions and self.should_notify and not self.pair)

    @property
    def pair_evidence(self) -> PairEvidence | None:
        return PairEvidence(**self.pair) if self.pair else None


FIRST_SLOW = Change.pair["bisection", "first_slow"].as_string()  # The commit that made a change.


class Confirmation(Table):
    """Links a job to its one run for each purpose, however many of its results are suspects."""

    __tablename__ = "confirmations"

    job_id: Mapped[int] = mapped_column(ForeignKey(Job.id), primary_key=True, autoincrement=False)
    purpose: Mapped[Purpose] = mapped_column(Text, primary_key=True, server_default="rerun")
    run_id: Mapped[int] = mapped_column(ForeignKey(Run.id), index=True)


class Note(Table):
    __tablename__ = "notes"

    id: Mapped[Serial]
    alert_id: Mapped[int] = mapped_column(ForeignKey(Alert.id), index=True)
    author: Mapped[str]
    written_at: Mapped[datetime] = mapped_column(default=now)
    state: Mapped[str | None]
    text: Mapped[str]
