"""The sentences that open the pages of runs and jobs."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from benchyard.core.catalogue import shown_workload
from benchyard.core.job_results import JobResult
from benchyard.core.unit_formatting import ByteUnits, format_metric
from benchyard.core.units import unit_of
from benchyard.core.wording import all_of, plural
from benchyard.core.workload import Workload
from benchyard.db.tables.jobs import State
from benchyard.jobs.schemas import JobView, RunSummary
from benchyard.results.comparing.rows import grouped
from benchyard.web.jobs.labels import job_labels

_MAIN_RESULTS = ("triad", "im2col", "train-step")  # Without one of these, the first is quoted.
_MAX_WORKLOADS_QUOTED = 4
_JOB_STATES: dict[State, str] = {
    "queued": "has not started",
    "running": "has not finished",
    "succeeded": "succeeded",
    "failed": "failed",
    "cancelled": "was cancelled",
}
_DOUBTFUL_FLAGS = ("contended", "throttled", "noisy")


class Finding(NamedTuple):
    text: str
    tone: str = ""


class _Figure(NamedTuple):
    job: JobView
    result: JobResult
    workload: Workload

    @property
    def value(self) -> float:
        return self.workload.value_of(self.result) or 0

    @property
    def speed(self) -> float:
        return -self.value if unit_of(self.workload.metric).lower_is_better else self.value

    def format(self, units: ByteUnits) -> str:
        return format_metric(self.workload.metric, self.value, units, digits=3)


def runs_finding(runs: Sequence[RunSummary]) -> Finding:
    """For example "Of these 50 runs, 2 are running and 1 has failed."."""
    counts = Counter(run.state for run in runs)
    verbs: dict[State, tuple[str, str]] = {
        "running": ("is running", "are running"),
        "queued": ("is waiting", "are waiting"),
        "failed": ("has failed", "have failed"),
        "cancelled": ("was cancelled", "were cancelled"),
        "succeeded": ("has succeeded", "have succeeded"),
    }
    tone = "bad" if runs[0].state == "failed" else ""
    if len(runs) == 1:
        return Finding(f"Run {runs[0].id} {verbs[runs[0].state][0]}.", tone)
    if counts["succeeded"] == len(runs):
        return Finding(f"All of these {len(runs)} runs have succeeded.")
    states = [state for state in verbs if state in counts]
    parts = [f"{counts[state]} {verbs[state][counts[state] > 1]}" for state in states]
    return Finding(f"Of these {len(runs)} runs, {all_of(parts)}.", tone)


def run_finding(run: RunSummary, jobs: Sequence[JobView], units: ByteUnits) -> Finding:
    """`jobs` are those that the page shows, which may be only some of the run's."""
    total = sum(run.counts.values())
    figures = describe_figures(jobs, units)
    if figures and len(jobs) < total:
        figures = f"Among the jobs on this page, {figures}"
    doubts = _doubts(jobs)
    tone = "bad" if run.counts["failed"] else "caution" if doubts else ""
    sentences = [_describe_progress(run, total), figures, doubts]
    return Finding(" ".join(filter(None, sentences)), tone)


def job_finding(job: JobView, units: ByteUnits) -> Finding:
    if job.state != "succeeded":
        text = f"This job {_JOB_STATES[job.state]}."
        return Finding(text, "bad" if job.state == "failed" else "")
    if not (figures := describe_figures([job], units)):
        return Finding("This job succeeded." + " Its results are excluded." * bool(job.results))
    doubts = _doubts([job])
    text = f"{figures} Every answer passed its check. {doubts}"
    return Finding(text.strip(), "caution" if doubts else "")


def _describe_progress(run: RunSummary, total: int) -> str:
    counts = run.counts
    if total == 1:
        return f"The job {_JOB_STATES[run.state]}."
    if counts["succeeded"] == total:
        return f"All {total:,} jobs succeeded."
    outcomes = {
        "succeeded": counts["succeeded"],
        "failed": counts["failed"],
        "cancelled": counts["cancelled"],
        "not finished yet": counts["queued"] + counts["running"],
    }
    parts = [f"{count:,} {outcome}" for outcome, count in outcomes.items() if count]
    return f"{total:,} jobs: {all_of(parts)}."


def describe_figures(jobs: Sequence[JobView], units: ByteUnits) -> str:
    """Each workload's best figure. For a sweep of one workload, the best and the worst."""
    figures = [figure for job in jobs if (figure := _main_figure(job))]
    groups = grouped(figures, lambda each: (each.workload.name, each.result.name))
    if len(groups) == 1 and len(figures) > 1:
        labels = dict(zip(map(id, figures), job_labels([f.job for f in figures]).own, strict=True))
        best, *_, worst = sorted(figures, key=lambda each: -each.speed)
        ends = [f"{each.format(units)} ({labels[id(each)]})" for each in (best, worst)]
        return f"{_name(best)} ranged from {ends[0]} at best to {ends[1]} at worst."
    parts = []
    for own in groups[:_MAX_WORKLOADS_QUOTED]:
        best = max(own, key=lambda each: each.speed)
        is_best = len(own) > 1 or best.workload.headline == "min"
        verb = "took" if unit_of(best.workload.metric).is_time else "reached"
        parts.append(f"{_name(best)} {verb} {best.format(units)}{' at best' * is_best}")
    return f"{all_of(parts)}." if parts else ""


def _main_figure(job: JobView) -> _Figure | None:
    usable = [each for each in job.results if each.valid and not each.is_excluded]
    if job.state != "succeeded" or not usable:
        return None
    main = next((each for each in usable if each.name in _MAIN_RESULTS), usable[0])
    return _Figure(job, main, shown_workload(job.workload))


def _name(figure: _Figure) -> str:
    """For example "STREAM triad". A job's only result needs no name."""
    title, name = figure.workload.title, figure.result.name
    return f"{title} {name}" if len(figure.job.results) > 1 and name != title else title


def _doubts(jobs: Sequence[JobView]) -> str:
    results = [result for job in jobs for result in job.results if not result.is_excluded]
    flags = [flag for flag in _DOUBTFUL_FLAGS if any(flag in each.flags for each in results)]
    count = sum(any(flag in each.flags for flag in flags) for each in results)
    verb = "is" if count == 1 else "are"
    return f"{plural(count, 'result')} {verb} flagged as {' or '.join(flags)}." if count else ""
