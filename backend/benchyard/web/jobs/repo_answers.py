"""Gathers what the pages of a repository's run and job show first: the answer."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.repo_outcomes import PEAK_MEMORY_SUFFIX, Paired, ProfileDifference
from benchyard.db.rows import fetch
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.jobs.repos.range_commits import range_commits
from benchyard.jobs.repos.views import RepoRunView, repo_job, repo_run
from benchyard.jobs.schemas import ImportedResult, RunSummary
from benchyard.stats.verdicts.pair_findings import describe_progress
from benchyard.stats.verdicts.pair_report import speedup_by_round
from benchyard.stats.verdicts.revision_pairs import RevisionReport, judge_revisions
from benchyard.web.jobs.repo_range import RangeAnswer
from benchyard.web.pair_charts import PairCharts, charted_results, pair_charts

_WORST_FIRST = ("slower", "inconclusive", "faster", "no difference")
_MAIN_RESULTS = 3


@dataclass(frozen=True)
class Answer:
    job: RepoRunView
    range: RangeAnswer | None  # Once the commits of a range have been listed.

    @property
    def is_finished(self) -> bool:
        return self.job.state not in UNFINISHED

    @property
    def may_cancel_range(self) -> bool:
        """Whether any run that this range has queued is unfinished."""
        own, commits = set(self.job.run_ids), self.range.commits if self.range else []
        return any(each.is_unfinished and each.run_ids[-1] in own for each in commits)

    @property
    def main_results(self) -> list[ImportedResult]:
        """The first few of a measured revision, without the peak memory of its commands."""
        counted = (each for each in self.job.results if each.valid and not each.is_excluded)
        return [r for r in counted if not r.name.endswith(PEAK_MEMORY_SUFFIX)][:_MAIN_RESULTS]

    @property
    def version(self) -> str | None:
        """Changes whenever the answer does. None once it is final."""
        if self.is_finished and not (self.range and self.range.unfinished):
            return None
        rounds = self.paired and self.paired.progress.seconds
        commits = self.range and [each.state for each in self.range.commits]
        return digest([self.job.state, rounds, commits])

    @property
    def paired(self) -> Paired | None:
        """Of a bisection, the first slow commit and its parent, or else the two ends."""
        if (outcome := self.job.outcome) and outcome.bisection:
            return outcome.bisection.culprit or outcome.bisection.whole
        return outcome.paired if outcome else None

    @property
    def profiles(self) -> list[ProfileDifference]:
        return self.paired.profiles if self.paired else []

    @cached_property
    def report(self) -> RevisionReport | None:
        """Until the job has ended, its sentence says how far the pair has come."""
        if not self.paired:
            return None
        report = self.job.verdict or judge_revisions(self.paired)
        if not self.is_finished:  # The results keep their places while they narrow.
            return report.model_copy(update={"sentence": describe_progress(report)})
        results = sorted(
            report.results, key=lambda each: (_WORST_FIRST.index(each.verdict), each.speedup.ratio)
        )
        return report.model_copy(update={"results": results})

    @cached_property
    def charts(self) -> PairCharts | None:
        if not (self.paired and self.report):
            return None
        limits, progress = self.paired.limits, self.paired.progress
        charted = charted_results(self.report.results, self.is_finished)
        narrowing = [speedup_by_round(limits, progress, result) for result in charted]
        return pair_charts(self.report.results, charted, narrowing, 100 * limits.threshold)


def answer_of_job(session: Session, job_id: int) -> Answer:
    """The job must be a repository's."""
    return _answer(session, repo_job(session, fetch(session, Job, job_id)))


def answer_of_run(session: Session, run: RunSummary) -> Answer | None:
    """None unless the run is a repository's, and has a single job."""
    view = repo_run(session, run.id) if run.repo and sum(run.counts.values()) == 1 else None
    return _answer(session, view) if view else None


def _answer(session: Session, view: RepoRunView) -> Answer:
    if view.state != "succeeded" or not view.outcome or view.outcome.listed is None:
        return Answer(view, None)
    before, commits = range_commits(session, session.get_one(Job, view.job_id), view.outcome.listed)
    return Answer(view, RangeAnswer(session, before, commits))
