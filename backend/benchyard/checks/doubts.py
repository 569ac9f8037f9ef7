"""Finds what could decide a node's inconclusive series: a pair of two runtimes, or reruns."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sqlalchemy.orm import Session

from benchyard.checks import reasons
from benchyard.checks.schemas import CheckedSeries
from benchyard.core.cases import digest
from benchyard.core.differences import Facts, differences
from benchyard.core.pairing import Both
from benchyard.core.repo_outcomes import PEAK_MEMORY_SUFFIX, REPO_SOURCE
from benchyard.db.tables.fleet import Node
from benchyard.db.tables.jobs import Run
from benchyard.fleet.former_software import is_same_software, is_software, run_labels, runtimes_for
from benchyard.fleet.nodes import all_nodes
from benchyard.results.commits import commits_by_id
from benchyard.results.comparing.rows import ResultRow
from benchyard.results.loading import environments_by_id
from benchyard.results.tags import tags_of_results


class Origin(NamedTuple):
    """What one point of a baseline was measured with."""

    environment_id: int | None
    commit_id: int | None
    runtime: str


class Compared(NamedTuple):
    """A node's series that did not pass, and the points of its baseline."""

    entry: CheckedSeries
    row: ResultRow
    baseline: Sequence[Origin]
    last_result_ids: Sequence[int]  # Of the baseline, oldest first.


class Doubt(NamedTuple):
    entry: CheckedSeries
    row: ResultRow
    node: Node
    environments: Both[Facts]  # The baseline's, and the run's.
    runtimes: Both[str] | None  # The node's runtimes that have that software now.
    threshold: float
    # A plugin ran at another commit or tag. Both sides of a pair would run only its present code.
    may_have_other_code: bool
    commits: Both[str] | None  # Of a repository, if a pair of the two can decide the series.

    @property
    def pair_key(self) -> str:
        """A pair answers for one job, against one software and at one threshold."""
        if self.commits:  # Its job has many benchmarks, of which only the doubtful are paired.
            return digest([self.row.series_id, self.commits.a, self.threshold])
        return digest([self.row.job_id, dict(self.environments.a), self.threshold])

    @property
    def reruns_key(self) -> str:
        return digest([self.row.job_id])

    @property
    def can_be_paired(self) -> bool:
        has_both_sides = self.runtimes is not None and not self.may_have_other_code
        return (
            has_both_sides or self.commits is not None
        ) and self.entry.reason in reasons.DECIDED_BY_PAIR

    @property
    def can_be_rerun(self) -> bool:
        """An open slowdown must recover in the history, so no lucky rerun may pass it."""
        is_noise = self.entry.reason in reasons.DECIDED_BY_RERUNS and not self.entry.alert_id
        is_noise &= self.row.source != REPO_SOURCE  # Its reruns would stand for their commit.
        return is_noise and self.entry.has_same_software and self.entry.baseline is not None


def find_doubts(
    session: Session, compared: Sequence[Compared], run: Run, threshold: float
) -> list[Doubt]:
    """Sets `has_same_software` in the entries, and returns those that are inconclusive."""
    if not compared:
        return []
    ids = {origin.environment_id for each in compared for origin in each.baseline}
    facts = environments_by_id(session, ids | {each.row.environment_id for each in compared})
    tags = tags_of_results(session, {key for each in compared for key in each.last_result_ids})
    own_tags = run.tags
    nodes = {node.id: node for node in all_nodes(session)}

    @cache
    def is_same(before_id: int | None, after_id: int | None) -> bool:
        """A fact that only one of them has may be a change too."""
        before, after = facts[before_id], facts[after_id]
        changed = (each for each in differences(before, after) if is_software(each.name))
        return bool(before and after) and not any(changed)

    @cache
    def find_runtimes(
        node_id: str, before: Origin, after: Origin, workload: str, backend: str
    ) -> Both[str] | None:
        node, a, b = nodes[node_id], facts[before.environment_id], facts[after.environment_id]
        if before.runtime != after.runtime and _has(node, before.runtime, a):
            return Both(a=before.runtime, b=after.runtime) if _has(node, after.runtime, b) else None
        return runtimes_for(node, a, b, workload, backend, after.runtime)

    @cache
    def find_commits(before_id: int | None) -> Both[str] | None:
        if not (before_id and run.commit_id) or before_id == run.commit_id:
            return None
        found = commits_by_id(session, [before_id, run.commit_id])
        return Both[str](a=found[before_id].sha, b=found[run.commit_id].sha)

    doubts = []
    for entry, row, baseline, last_result_ids in compared:
        assert row.node_id, "a job's result has a node"
        counts = Counter(origin._replace(commit_id=None) for origin in baseline)
        # Another commit or tag may stand for any change of the software, as it does for alerts.
        is_same_code = all(each.commit_id == run.commit_id for each in baseline)
        earlier = [tags[key] for key in last_result_ids]
        other_tags = {each.name for each in differences(earlier[-1], own_tags)}
        is_same_code &= other_tags <= run_labels(earlier, facts[row.environment_id])
        entry.has_same_software = is_same_code and all(
            is_same(each.environment_id, row.environment_id) for each in counts
        )
        if entry.verdict == "inconclusive":
            # A history may span an upgrade. Its mean is mostly that of its commonest environment.
            [(before, _)], after = (
                counts.most_common(1),
                Origin(row.environment_id, None, row.runtime),
            )
            both = Both[Facts].model_construct(a=facts[before[0]], b=facts[row.environment_id])
            runtimes, commits, last = None, None, baseline[-1]
            if row.source != REPO_SOURCE:
                runtimes = find_runtimes(row.node_id, before, after, row.workload, row.backend)
            elif is_same(last.environment_id, row.environment_id) and _has_pair_verdict(row, last):
                commits = find_commits(last.commit_id)
            node, may_differ = nodes[row.node_id], "workload" in both.b and not is_same_code
            doubts.append(Doubt(entry, row, node, both, runtimes, threshold, may_differ, commits))
    return doubts


def _has_pair_verdict(row: ResultRow, baseline: Origin) -> bool:
    return row.runtime == baseline.runtime and not row.name.endswith(PEAK_MEMORY_SUFFIX)


def _has(node: Node, runtime: str, environment: Facts) -> bool:
    profile = node.runtime_profiles.get(runtime)
    return bool(
        profile and not profile.problem and is_same_software(environment, profile.environment)
    )
