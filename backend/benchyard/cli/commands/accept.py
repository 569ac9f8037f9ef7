"""The command `accept`, which says whether nodes reach what was promised."""

import gc
import sys
from pathlib import Path
from typing import Any

import typer
from pydantic import TypeAdapter

from benchyard.acceptance import reports
from benchyard.cli import deliveries, requests
from benchyard.cli.acceptance_output import print_acceptance
from benchyard.cli.comparison_output import exit_with_verdict
from benchyard.cli.options import JSON, Repeated, flag, option
from benchyard.cli.output import note
from benchyard.cli.remote import connect
from benchyard.core.errors import BadInput
from benchyard.core.expectations import parse_references
from benchyard.stats.acceptance.references import terms_for
from benchyard.stats.acceptance.schemas import Acceptance

app = typer.Typer()


@app.command()
def accept(
    sources: Repeated = deliveries.SOURCES,
    tag: Repeated = deliveries.TAGS,
    name: str | None = deliveries.NAME,
    suite: str | None = option(
        "Take the expected figures from this suite. Give its name or a TOML file. The default is "
        "the suite that was measured.",
        metavar="NAME|FILE",
    ),
    reference: Repeated = requests.REFERENCES,
    wait: bool = flag("--wait", "Wait until the runs have finished."),
    report: Path | None = option(
        "Write an HTML report that can be read without the server.", metavar="FILE.html"
    ),
    junit: Path | None = option(
        "Write the verdicts as JUnit XML, which CI systems can show.", metavar="FILE.xml"
    ),
    as_csv: bool = flag("--csv", "Print every result of every node as CSV, in base units."),
    as_json: bool = JSON,
) -> None:
    """The promised figures are written in a suite, such as expect.triad = ">= 380 GB/s".
    `benchyard suites expect` drafts such a suite from a node that you trust.

    The exit status is 0 if every node passes, 1 if any fails, and 3 if the check is inconclusive.

    Examples:
        # Measure each new node without a server, and then judge all their files.
        benchyard bench --suite delivery.toml --output results/node1.jsonl
        benchyard accept results/ --report report.html
        # Do the same through the server, for the nodes with the label "new".
        benchyard submit --suite delivery.toml --on all:label:new --tag lot=7
        benchyard accept --tag lot=7 --wait
    """
    if as_csv and as_json:
        raise BadInput.at("--csv", "cannot be combined with --json")
    for option_name, path in (("--report", report), ("--junit", junit)):
        if path and path.suffix.lower() in (".jsonl", ".toml"):  # As after `--report *.jsonl`.
            raise BadInput.at(option_name, f"would overwrite {path}; name a new file")
    gc.disable()  # A delivery makes a million objects, and no cycles.
    try:
        delivery = deliveries.Delivery(sources or [], tag, name, suite)
        answer = _judge(delivery, parse_references(reference or []), wait)
    finally:
        gc.enable()
    if as_json:
        print(TypeAdapter(Acceptance).dump_json(answer, indent=2, ensure_ascii=True).decode())
    elif as_csv:
        sys.stdout.buffer.write(reports.results_csv(answer).encode())
    else:
        print_acceptance(answer)
    for path, write in ((report, reports.html_report), (junit, reports.junit_xml)):
        if path:
            _save(path, write(answer))
    exit_with_verdict(answer.verdict)


def _judge(delivery: deliveries.Delivery, references: dict[str, str], wait: bool) -> Acceptance:
    if not delivery.is_local:
        reply = _ask_server(delivery.request() | {"references": references}, wait)
        return TypeAdapter(Acceptance).validate_python(reply)
    from benchyard.acceptance.node_files import read_reference
    from benchyard.stats.acceptance.delivery import judge

    evidence, suite = delivery.read()
    return judge(terms_for(evidence, suite, references, read_reference), evidence)


def _ask_server(request: dict[str, Any], wait: bool) -> Any:
    api = connect()
    while (reply := api.call("POST", "/acceptance", request))["unfinished_jobs"] and wait:
        for run_id in reply["run_ids"]:
            api.poll_until_finished(api.call("GET", f"/runs/{run_id}/summary"))
    return reply


def _save(path: Path, text: str) -> None:
    try:
        path.write_text(text, "utf-8")
    except OSError as error:
        raise BadInput.at(str(path), f"cannot be written: {error.strerror}") from None
    note(f"Wrote {path}.")
