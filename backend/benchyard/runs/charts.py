"""The chart of one run."""

from collections.abc import Sequence

from benchyard.core.cases import describe_params
from benchyard.core.units import ByteUnits, rate_scale
from benchyard.runs.views import JobView
from benchyard.web.charts import PALETTE, Figure, plain, rate_figure

MOST_JOBS_CHARTED = len(PALETTE)


def _labels(jobs: Sequence[JobView]) -> list[str]:
    """What tells the jobs apart; for a single job, all that describes it."""
    described = [
        [
            job.hostname or "",
            job.resolved_backend or "",
            *describe_params(job.workload, job.resolved_params or {}).split(),
        ]
        for job in jobs
    ]
    common = set.intersection(*map(set, described)) if len(jobs) > 1 else set()
    return [
        " ".join(word for word in words if word not in common) or f"job {job.id}"
        for job, words in zip(jobs, described, strict=True)
    ]


def run_chart(jobs: Sequence[JobView], units: ByteUnits) -> Figure | None:
    """One bar for each result, leading to its history."""
    charted = [job for job in jobs if job.state == "succeeded"][:MOST_JOBS_CHARTED]
    rates = [result.bytes_per_second or 0 for job in charted for result in job.results]
    if not rates:
        return None
    divisor, unit = rate_scale(max(rates), units)
    traces = [
        {
            "type": "bar",
            "name": plain(label),
            "x": [result.name for result in job.results],
            "y": [(result.bytes_per_second or 0) / divisor for result in job.results],
            "customdata": [f"/series/{result.series_id}?units={units}" for result in job.results],
            "hovertext": [", ".join(result.flags) for result in job.results],
            "hovertemplate": f"%{{x}}: %{{y:.4~g}} {unit}<br>%{{hovertext}}",
            "hoverlabel": {"namelength": -1},
            "texttemplate": "%{y:.4~g}",
            "textposition": "outside",
            "cliponaxis": False,
        }
        for job, label in zip(charted, _labels(charted), strict=True)
    ]
    return rate_figure(traces, unit, {"type": "category"})
