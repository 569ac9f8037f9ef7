"""Says how a repository's results changed over a range of commits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.core.change_wording import format_change
from benchyard.core.repo_outcomes import title_of
from benchyard.core.units import Unit, unit_of
from benchyard.jobs.repos.range_commits import RangeCommit
from benchyard.results.run_values import RunValue, SeriesValues, most_varied_series
from benchyard.stats.thresholds import DEFAULT_THRESHOLD

MAX_SERIES = 10


class Change(NamedTuple):
    """Between the results of two commits."""

    unit: Unit
    before_commit: str
    before: RunValue
    after_commit: str
    after: RunValue

    @property
    def log_speedup(self) -> float:
        return self.unit.log_speed(self.after.value) - self.unit.log_speed(self.before.value)

    @property
    def is_clear(self) -> bool:
        """The commits were measured apart, so a change must also exceed each result's spread."""
        noise = max(DEFAULT_THRESHOLD, self.before.spread or 0, self.after.spread or 0)
        return abs(self.log_speedup) > math.log1p(noise)

    @property
    def is_loss(self) -> bool:
        return self.is_clear and self.log_speedup < 0

    @property
    def text(self) -> str:
        speedup = self.unit.speedup(self.before.value, self.after.value)
        if speedup is None:
            return self.unit.better_word if self.log_speedup > 0 else self.unit.worse_word
        return format_change(speedup, self.unit)


@dataclass(frozen=True)
class RangeSeries:
    series: SeriesValues
    by_commit: dict[str, RunValue]  # Oldest first. It is never empty.

    @property
    def title(self) -> str:
        return title_of(self.series.name, self.series.params)

    @property
    def values(self) -> list[float]:
        return [each.value for each in self.by_commit.values()]

    @cached_property
    def overall(self) -> Change:
        """From the first measured commit to the last."""
        commits = list(self.by_commit)
        return self._change(commits[0], commits[-1])

    @cached_property
    def steps(self) -> dict[str, Change]:
        """For each commit, the change from the measured commit before it."""
        return {b: self._change(a, b) for a, b in pairwise(self.by_commit)}

    @cached_property
    def main_step(self) -> Change | None:
        """The largest clear step in the overall direction. If the ends agree, the largest loss."""
        sign = 1 if self.overall.is_clear and not self.overall.is_loss else -1
        steps = [s for s in self.steps.values() if s.is_clear and sign * s.log_speedup > 0]
        return max(steps, key=lambda step: sign * step.log_speedup, default=None)

    @property
    def main_step_index(self) -> int | None:
        return list(self.by_commit).index(self.main_step.after_commit) if self.main_step else None

    def _change(self, before: str, after: str) -> Change:
        unit = unit_of(self.series.metric)
        return Change(unit, before, self.by_commit[before], after, self.by_commit[after])


class RangeChanges(NamedTuple):
    series: list[RangeSeries]  # Up to `MAX_SERIES`. Losses come first, and then gains.
    series_count: int


def range_changes(session: Session, commits: Sequence[RangeCommit]) -> RangeChanges:
    """`commits` is oldest first."""
    commit_of_run = {run_id: each.sha for each in commits for run_id in each.run_ids}
    varied, count = most_varied_series(session, list(commit_of_run), MAX_SERIES)
    found = []
    for series in varied:
        # Of a commit that was measured twice, the latest undisturbed result counts.
        ordered = sorted(series.values, key=lambda each: not each.is_contended)
        values = {commit_of_run[each.run_id]: each for each in ordered}
        found.append(
            RangeSeries(series, {c.sha: values[c.sha] for c in commits if c.sha in values})
        )
    return RangeChanges(sorted(found, key=_most_important_first), count)


def _most_important_first(each: RangeSeries) -> tuple[bool, bool, bool, bool, float]:
    overall = each.overall
    change = overall if overall.is_clear else each.main_step or overall
    is_quiet = not change.is_clear
    return (
        not overall.is_loss,
        not overall.is_clear,
        is_quiet,
        not each.steps,
        -abs(change.log_speedup),
    )
