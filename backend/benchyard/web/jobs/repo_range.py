"""What the page of a range of commits shows."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy.orm import Session

from benchyard.jobs.repos.range_changes import RangeChanges, range_changes
from benchyard.jobs.repos.range_commits import RangeCommit

_MAX_ROWS = 200


@dataclass(frozen=True)
class RangeAnswer:
    session: Session
    before: RangeCommit | None  # If it was measured, the change of the first commit is known too.
    commits: list[RangeCommit]

    @property
    def unfinished(self) -> int:
        return sum(each.is_unfinished for each in self.commits)

    @property
    def failed(self) -> int:
        return sum(each.state == "failed" for each in self.commits)

    @property
    def cancelled(self) -> int:
        return sum(each.state == "cancelled" for each in self.commits)

    @cached_property
    def changes(self) -> RangeChanges:
        """It is read on first use, so that a poll which finds nothing new reads no results."""
        return range_changes(self.session, self._with_before)

    @cached_property
    def has_several_nodes(self) -> bool:
        return len({each.series.hostname for each in self.changes.series}) > 1

    @property
    def shown_commits(self) -> list[RangeCommit]:
        """A long range keeps its largest step, its failures and its newest commits."""
        step = self.changes.series[0].main_step if self.changes.series else None
        ends = (step.before_commit, step.after_commit) if step else ()
        ranked = sorted(self._with_before, key=lambda c: (c.sha in ends, c.state == "failed"))
        kept = {each.sha for each in ranked[-_MAX_ROWS:]}
        return [each for each in self._with_before if each.sha in kept]

    @property
    def _with_before(self) -> list[RangeCommit]:
        is_measured = self.before and self.before.state == "succeeded"
        return [self.before, *self.commits] if self.before and is_measured else self.commits
