"""Prints a run's results and failures in the chosen format, and sets the exit status."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import typer

from benchyard.cli.comparison_output import print_pair
from benchyard.cli.options import EXIT_FAILED
from benchyard.cli.output import note, print_json
from benchyard.cli.result_tables import print_imported_results, print_job_results
from benchyard.core.errors import BadInput
from benchyard.core.job_results import SAMPLES_PRUNED
from benchyard.core.spreadsheet import results_csv, rounds_csv
from benchyard.core.unit_formatting import ByteUnits
from benchyard.formats.babelstream_layout import Layout, lay_out_jobs

if TYPE_CHECKING:
    from benchyard.cli.client import Client


@dataclass(frozen=True)
class Reporter:
    """Create it before measuring, so that options which conflict are refused at once."""

    as_json: bool = False
    as_csv: bool = False
    units: ByteUnits = "MB"
    layout: Layout | None = None
    workload: str | None = None

    def __post_init__(self) -> None:
        formats = {"--json": self.as_json, "--csv": self.as_csv, "--layout": self.layout}
        chosen = [option for option, value in formats.items() if value]
        if len(chosen) > 1:
            raise BadInput.at(chosen[1], f"cannot be combined with {chosen[0]}")
        if self.layout and self.workload != "stream":
            raise BadInput.at("--layout", "is for the workload stream")

    def report_new_run(self, api: "Client", run: Any, wait: bool) -> None:
        note(f"Run {run['id']}: {api.url}/runs/{run['id']}")
        if wait:
            self.report_run(api, run, wait)
        elif self.as_json:
            print_json(run)

    def report_run(self, api: "Client", run: Any, wait: bool) -> None:
        """For a run that has jobs."""
        run = api.wait_for(run) if wait else run
        if run["repo"]:
            from benchyard.cli.remote_repo import print_run

            report_endings(print_run(api, run, wait, self.as_json, self.as_csv, self.units))
        else:
            self.report_jobs(run["jobs"], reply=run)

    def report_job(self, api: "Client", job: Any) -> None:
        if job["repo"] and not self.as_json:
            from benchyard.cli.remote_repo import print_found

            print_found(api.call("GET", f"/jobs/{job['id']}/repo"), self.units)
        self.report_jobs([job], reply=job)

    def report_provenance(self, noun: str, shown: Any) -> None:
        """Heads a run's or a job's tables with its author, its commit and who excluded what."""
        if self.as_json or self.as_csv:
            return
        facts = {"by": "author", "on branch": "branch", "at commit": "commit"}
        known = [f" {words} {shown[field]}" for words, field in facts.items() if shown[field]]
        link = f" ({shown['commit_url']})" if shown["commit_url"] else ""
        note(f"{noun} {shown['id']}{','.join(known)}{link}")
        if shown.get("excluded_by"):
            note(f"{shown['excluded_by']} excluded this run.")
        else:
            for each in shown["results"]:
                if each["excluded_by"]:
                    note(f"{each['excluded_by']} excluded {each['name']}.")
        samples = (process for each in shown["results"] for process in each.get("samples") or ())
        if any(not process["seconds"] for process in samples):
            note(SAMPLES_PRUNED)

    def report_imported_run(self, api: "Client", run: Any) -> None:
        """For a run without jobs, whose results were imported or posted."""
        if self.as_csv:
            sys.stdout.buffer.writelines(api.download("/exports", run_id=run["id"], format="csv"))
            return
        api.add_further_results(run)
        if self.as_json:
            print_json(run)
        elif run["results"]:
            print_imported_results(run["results"], self.units)
        else:
            note(f"Run {run['id']} has no results.")

    def report_jobs(self, jobs: list[Any], reply: Any) -> None:
        """`reply` is the run or job that `--json` prints."""
        if self.as_json:
            print_json(reply)
        elif self.as_csv and jobs[0].get("pair"):
            sys.stdout.buffer.write(rounds_csv(jobs[0]["pair"]["results"]).encode())
        elif jobs[0].get("pair"):
            print_pair(jobs[0]["pair"], self.units)
        elif self.as_csv:
            sys.stdout.buffer.write(results_csv(jobs).encode())  # UTF-8, whatever the locale.
        elif self.layout:
            print(lay_out_jobs(jobs, self.layout, self.units), end="")
        else:
            print_job_results(jobs, self.units)
        report_endings(jobs)


def report_endings(jobs: list[Any]) -> None:
    """Says why any job has not succeeded, and exits with a failure if one never will."""
    for job in jobs:
        subject = f"Job {job['id']}" if "id" in job else "The job"
        if job["state"] == "failed":
            note(f"{subject} failed: {job['error']}\n{job.get('log', '')}".rstrip())
        elif job["state"] == "cancelled":
            note(f"{subject} was cancelled. {job['error'] or ''}".rstrip())
        elif job["state"] != "succeeded":
            note(f"{subject} is {job['state']}. {job['waiting'] or ''}".rstrip())
    if any(job["state"] in ("failed", "cancelled") for job in jobs):
        raise typer.Exit(EXIT_FAILED)
