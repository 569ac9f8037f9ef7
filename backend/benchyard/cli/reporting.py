"""How the commands that measure or wait end: the results, the failures and the exit status."""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import typer

from benchyard.cli.options import EXIT_FAILED, Layout, Units
from benchyard.core.errors import BadInput

if TYPE_CHECKING:
    from benchyard_worker.agent.api_client import ApiClient


class Format(NamedTuple):
    as_json: bool = False
    as_csv: bool = False
    layout: Layout = None
    units: Units = "MB"

    def checked(self, workload: str | None) -> "Format":
        """Before anything is measured."""
        given = {"--json": self.as_json, "--csv": self.as_csv, "--layout": self.layout}
        chosen = [option for option, value in given.items() if value]
        if len(chosen) > 1:
            raise BadInput.at(chosen[1], f"cannot be combined with {chosen[0]}")
        if self.layout and workload != "stream":
            raise BadInput.at("--layout", "is for the workload stream")
        return self

    def follow(self, api: "ApiClient", run: Any, wait: bool) -> None:
        from benchyard.cli import output, remote

        output.note(f"Run {run['id']}: {api.url}/runs/{run['id']}")
        if wait:
            run = remote.wait_for(api, run)
            self.finish(run, run["jobs"])
        elif self.as_json:
            output.print_json(run)

    def show_imported(self, api: "ApiClient", run: Any) -> None:
        """For a run without jobs, whose results were imported or posted."""
        from benchyard.cli import output
        from benchyard.cli.result_tables import print_imported_results

        if self.as_csv:
            sys.stdout.buffer.writelines(api.download("/exports", run_id=run["id"], format="csv"))
            return
        while cursor := run["results_next"]:
            page = api.call("GET", f"/runs/{run['id']}/imported-results", cursor=cursor, limit=1000)
            run["results"] += page["items"]
            run["results_next"] = page["next"]
        if self.as_json:
            output.print_json(run)
        elif run["results"]:
            print_imported_results(run["results"], self.units)
        else:
            output.note(f"Run {run['id']} has no results.")

    def finish(self, whole: Any, jobs: list[Any]) -> None:
        from benchyard.cli import output

        self._print(whole, jobs)
        for job in jobs:
            subject = f"Job {job['id']}" if "id" in job else "The job"
            if job["state"] == "failed":
                output.note(f"{subject} failed: {job['error']}\n{job.get('log', '')}".rstrip())
            elif job["state"] == "cancelled":
                output.note(f"{subject} was cancelled. {job['error'] or ''}".rstrip())
            elif job["state"] != "succeeded":
                output.note(f"{subject} is {job['state']}. {job['waiting'] or ''}".rstrip())
        if any(job["state"] in ("failed", "cancelled") for job in jobs):
            raise typer.Exit(EXIT_FAILED)

    def _print(self, whole: Any, jobs: list[Any]) -> None:
        from benchyard.cli import output
        from benchyard.core.spreadsheet import results_csv

        if self.as_json:
            output.print_json(whole)
        elif self.as_csv:
            output.print_file(results_csv(jobs))
        elif self.layout:
            from benchyard.formats.babelstream_layout import lay_out_jobs

            print(lay_out_jobs(jobs, self.layout, self.units), end="")
        else:
            from benchyard.cli.result_tables import print_job_results

            print_job_results(jobs, self.units)
