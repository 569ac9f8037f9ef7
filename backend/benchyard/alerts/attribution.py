"""Decides whether the software or the machine made a slowdown, and what that means for its verdict.

The detector sees one series' values and nothing else. This adds what differs at the change, how
long it lasted, what the machine's other series did, and what a pair measured.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.alerts import pairing
from benchyard.alerts.bisection_answers import MAX_BISECTIONS
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG
from benchyard.core.repo_outcomes import PEAK_MEMORY_SUFFIX, REPO_SOURCE
from benchyard.core.triage import Control, Verdict, blames_machine
from benchyard.core.units import unit_of
from benchyard.db.tables.alerts import Alert, Change
from benchyard.fleet import former_software
from benchyard.results.commits import commits_by_id
from benchyard.results.evidence import Point
from benchyard.results.monitoring import series_ids_on_machine, series_info
from benchyard.results.neighbours import edges_on_machine
from benchyard.results.timeline import Timeline
from benchyard.stats.changes import machine
from benchyard.stats.changes.change import DetectedChange
from benchyard.stats.changes.history import History
from benchyard.stats.changes.review import recovery_target

# If noise blurs a change's position, its cause is looked for this many points to each side.
_CAUSE_SEARCH_POINTS = 2


def _has_other_packages(timeline: Timeline, earlier: int, later: int) -> bool:
    found = timeline.environment_differences(earlier, later)
    return any(former_software.is_software(each.name) for each in found)


def first_with_other_software(timeline: Timeline, index: int, by_commit: bool) -> Point | None:
    """The first later point with other packages than the point at `index`, or another commit."""
    later = enumerate(timeline.points[index:], index)
    if by_commit:
        own = timeline.points[index].commit_id
        return next((point for _, point in later if point.commit_id != own), None)
    return next((point for at, point in later if _has_other_packages(timeline, index, at)), None)


class Attribution:
    """The cause of one detected change. `stored` is its row, if it has one."""

    def __init__(
        self,
        session: Session,
        series_id: int,
        timeline: Timeline,
        history: History,
        changes: Sequence[DetectedChange],
        change: DetectedChange,
        stored: Change | None,
    ) -> None:
        self._session, self._series_id = session, series_id
        self._timeline, self._history = timeline, history
        self._change, self._stored = change, stored
        self._boundaries = history.boundaries(changes)
        self._series = series_info(session, series_id)
        self._ends = self._points_around(change.index)
        self._environment = timeline.environment_differences(*self._ends)
        self._is_repository = self._series.source == REPO_SOURCE
        self._is_pair_outdated = self._has_left_its_revisions()
        self._pair = stored.pair_evidence if stored and not self._is_pair_outdated else None

    def columns(self, should_notify: bool) -> dict[str, Any]:
        """The values to store in the change's row."""
        change = self._change
        environment = list(map(asdict, self._environment))
        if not change.is_worse:
            return {"verdict": change.verdict, "environment": environment, "control": None}
        control = self._control()
        software = None if control == "same_software" else self._restorable_software()
        verdict: Verdict = change.verdict
        watched_job_id = None
        if control in ("same_software", "pair_not_slower"):
            verdict, watched_job_id = self._judge_node()
        elif control == "pair_slower" and verdict == "suspected":
            verdict = "confirmed"
        elif verdict == "confirmed" and should_notify and self._awaits_pair(software):
            verdict = "suspected"
        forgotten = {"pair": None, "bisection_run_id": None} if self._is_pair_outdated else {}
        return forgotten | {
            "verdict": verdict,
            "environment": environment,
            "control": control,
            "software": software,
            "watched_job_id": watched_job_id,
        }

    def _has_left_its_revisions(self) -> bool:
        """Whether the change now lies at other commits than those that a pair did not blame."""
        stored, index = self._stored, self._change.index
        if not (stored and stored.revisions and (pair := stored.pair_evidence)):
            return False
        commit_ids = tuple(
            point.commit_id for point in self._timeline.points[index - 1 : index + 1]
        )
        has_moved = commit_ids != (stored.previous_commit_id, stored.first_commit_id)
        return has_moved and pair.verdict != "slower" and stored.bisection_count < MAX_BISECTIONS

    def _points_around(self, index: int) -> tuple[int, int]:
        """The two points between which to look for the cause of a step."""
        history = self._history
        is_explained = self._timeline.environment_differences(index - 1, index)
        if is_explained or history.is_position_certain(index, self._boundaries):
            return index - 1, index
        before, after = history.segments_around(index, self._boundaries)
        earlier = max(before.start, index - 1 - _CAUSE_SEARCH_POINTS)
        return earlier, min(after.stop - 1, index + _CAUSE_SEARCH_POINTS)

    def _control(self) -> Control | None:
        control, stored = self._control_by_evidence(), self._stored
        if stored is None or blames_machine(control) == blames_machine(stored.control):
            return control
        # A person's decision was about this kind of alert. Only a pair overrules an open one.
        decision = stored.alert.decision
        is_decided = decision in ("expected", "noise") or (decision and control == "moved_together")
        is_from_old_release = stored.control is None and stored.verdict in (
            "confirmed",
            "recovered",
        )
        return stored.control if is_decided or is_from_old_release else control

    def _control_by_evidence(self) -> Control:
        pair = self._pair
        if pair and pair.verdict == "slower":
            return "pair_slower"
        if self._series.is_software_known:
            if not self._has_other_software(*self._ends) or self._returned_by_itself():
                return "same_software"
            if pair and pair.is_not_slower and self._pair_leaves_only_the_machine():
                return "pair_not_slower"
        return "moved_together" if self._moved_with_its_machine() else "uncontrolled"

    def _pair_leaves_only_the_machine(self) -> bool:
        """A pair runs either the former packages or a repository's former commit, not both."""
        if not self._is_repository:
            return not self._has_other_code(*self._ends)
        has_other_cause = self._has_other_packages(*self._ends) or self._other_tags(*self._ends)
        return unit_of(self._series.metric).is_speed and not has_other_cause

    def _has_other_code(self, earlier: int, later: int) -> bool:
        """Whether the commit or a tag differs. Either may stand for any change of the software."""
        points = self._timeline.points
        has_other_commit = points[earlier].commit_id != points[later].commit_id
        return has_other_commit or bool(self._other_tags(earlier, later))

    def _other_tags(self, earlier: int, later: int) -> set[str]:
        """The tags that differ, without the commit and those that change with every run."""
        timeline = self._timeline
        names = {each.name for each in timeline.tag_differences(earlier, later)} - {COMMIT_TAG}
        if self._is_repository:  # Its commit is all of its code, whichever branch had it.
            names.discard(BRANCH_TAG)
        if not names:
            return names
        latest = range(earlier + 1)[-former_software.RUN_LABEL_HISTORY :]
        [environment] = timeline.environments(later)
        return names - former_software.run_labels(timeline.tags(*latest), environment)

    def _has_other_packages(self, earlier: int, later: int) -> bool:
        return _has_other_packages(self._timeline, earlier, later)

    def _has_other_software(self, earlier: int, later: int) -> bool:
        return self._has_other_packages(earlier, later) or self._has_other_code(earlier, later)

    def _returned_by_itself(self) -> bool:
        """Whether the new software has reached the former speed, so that it is not the cause."""
        if not (end := self._change.recovered_index):
            return False
        return not self._has_other_software(self._ends[1], self._points_around(end)[1])

    def _moved_with_its_machine(self) -> bool:
        start, end, stored = self._change.index, self._change.recovered_index, self._stored
        if not end or not unit_of(self._series.metric).is_speed:
            return False
        points = self._timeline.points
        is_long_over = len(points) - end > 2 * machine.SPELL_EDGE_POINTS
        if stored and stored.recovered_result_id == points[end].id and is_long_over:
            return stored.control == "moved_together"
        # An upgrade that came with the slowdown, and another that ended it, explain it better.
        if self._has_other_packages(*self._ends) and self._has_other_packages(self._ends[1], end):
            return False
        if self._slowed_another_machine():
            return False
        series = edges_on_machine(self._session, self._series_id, points, start, end)
        return machine.have_moved_together(series)

    def _slowed_another_machine(self) -> bool:
        """Whether the same new commit also made a slowdown elsewhere. Machines share no spells."""
        previous, first = self._timeline.points[self._change.index - 1 : self._change.index + 1]
        if first.commit_id in (None, previous.commit_id):
            return False
        elsewhere = sa.exists().where(
            Alert.first_commit_id == first.commit_id,
            Change.alert_id == Alert.id,
            Change.is_worse & Change.verdict.in_(("confirmed", "recovered")),
            Change.series_id.not_in(series_ids_on_machine(self._session, self._series_id)),
        )
        return bool(self._session.scalar(sa.select(elsewhere)))

    def _judge_node(self) -> tuple[Verdict, int | None]:
        """The verdict, and the job whose reruns watch the node."""
        change, history = self._change, self._history
        results = self._timeline.results_between(change.index, change.recovered_index)
        log_times = history.to_log_times([row.value for row, _ in results]).tolist()
        observations = (
            machine.Observation(row.measured_at, log_time, index)
            for (row, index), log_time in zip(results, log_times, strict=True)
        )
        former_speed = recovery_target(history, change.index, self._boundaries)
        verdict, start = machine.judge_slow_node(observations, former_speed)
        if start is None or (change.recovered_index and verdict != "confirmed"):
            return "noise", None
        job_id = self._timeline.points[start].job_id
        return change.verdict if verdict == "confirmed" else verdict, job_id

    def _restorable_software(self) -> dict[str, Any] | None:
        """The two sides of a pair that could decide the change. See `Change.software`."""
        if not self._timeline.points[self._change.index].job_id:
            return None
        if self._is_repository:
            return self._revisions()
        if not self._environment:
            return None
        before, after = self._timeline.environments(*self._ends)
        is_restorable = former_software.can_be_restored(before, after)
        return {"before": before, "after": after} if is_restorable else None

    def _revisions(self) -> dict[str, Any] | None:
        if self._series.name.endswith(PEAK_MEMORY_SUFFIX):  # A pair gives it no verdict.
            return None
        good, bad = (self._timeline.points[index].commit_id for index in self._ends)
        if not (good and bad) or good == bad:
            return None
        commits = commits_by_id(self._session, [good, bad])
        return {"good": commits[good].sha, "bad": commits[bad].sha}

    def _awaits_pair(self, software: dict[str, Any] | None) -> bool:
        """Whether a pair is to come. Later results must not announce what it may yet dismiss."""
        stored = self._stored
        if self._pair or (stored and (stored.alert.announced_at or stored.alert.is_closed)):
            return False
        return pairing.is_possible(self._series, software)
