"""Prints what measuring a repository has found, and sets the exit status."""

import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import typer

from benchyard.cli.comparison_output import exit_with_verdict, print_pair_results
from benchyard.cli.options import EXIT_FAILED
from benchyard.cli.output import Columns, note, print_json, print_json_or_text, print_table
from benchyard.core.change_wording import format_change, format_share_change
from benchyard.core.errors import BadInput
from benchyard.core.flame_graph import flame_graph
from benchyard.core.measurements import FLAG_MEANINGS
from benchyard.core.repo_outcomes import LeftOut, ProfileDifference, title_of
from benchyard.core.repo_tasks import RepoOutcome
from benchyard.core.spreadsheet import result_row, to_csv
from benchyard.core.unit_formatting import ByteUnits, format_duration, format_metric
from benchyard.core.wording import format_percent
from benchyard.stats.verdicts.revision_markdown import failure_markdown, revision_markdown
from benchyard.stats.verdicts.revision_pairs import judge_revisions

_CSV_COLUMNS = ("name", "params", "value", "unit", "better", "sample_count", "spread", "flags")
_SHOWN_FUNCTIONS = 5


def print_measured(outcome: RepoOutcome, as_json: bool, as_csv: bool, units: ByteUnits) -> None:
    if not (measured := outcome.measured):
        _fail(outcome, as_json, state="failed")
    state = "failed" if measured.failed else "succeeded"
    columns: Columns = {
        "Benchmark": lambda result: title_of(result.name, result.params),
        "Median": lambda result: format_metric(result.metric, result.value, units),
        "Spread": lambda result: format_percent(result.spread),
        "Flags": lambda result: " ".join(result.flags),
    }
    if as_json:
        print_json({"state": state, "error": None} | measured.model_dump(mode="json"))
    elif as_csv:
        rows = (result_row(_CSV_COLUMNS, result) for result in measured.results)
        sys.stdout.buffer.write(to_csv(rows).encode())
    elif measured.results:
        print(f"{measured.revision.label} {measured.revision.subject}".strip())
        print_table(columns, measured.results, numeric=["Median", "Spread"])
        for flag in sorted({flag for result in measured.results for flag in result.flags}):
            print(f"{flag}: {FLAG_MEANINGS[flag]}")
    _note_left_out(measured.log, Skipped=measured.skipped, Failed=measured.failed)
    exit_with_verdict(state)


def print_check(outcome: RepoOutcome, as_json: bool, profile_dir: Path | None) -> None:
    if not outcome.paired:
        markdown = failure_markdown(outcome.failure or "", outcome.log)
        failed: dict[str, object] = {
            "verdict": "failed",
            "error": outcome.failure,
            "log": outcome.log,
            "results": [],
        }
        print_json_or_text(failed | {"markdown": markdown}, markdown, as_json)
        raise typer.Exit(EXIT_FAILED)
    report = judge_revisions(outcome.paired)
    markdown = revision_markdown(report)
    own = {"verdict": report.check, "markdown": markdown} | _save(report.profiles, profile_dir)
    print_json_or_text(report.model_dump(mode="json") | own, markdown, as_json)
    exit_with_verdict(report.check)


def print_paired(
    outcome: RepoOutcome, as_json: bool, units: ByteUnits, profile_dir: Path | None
) -> None:
    if not outcome.paired:
        _fail(outcome, as_json, outcome="failed", verdict=None)
    report = judge_revisions(outcome.paired)
    shown = report.model_dump(mode="json")
    if not as_json:
        a, b = report.revisions.a.label, report.revisions.b.label
        print_pair_results(
            shown, f"A: {a}\nB: {b}\nMeasured for {format_duration(report.seconds)}", units
        )
        _print_profiles(report.profiles)
        for text in report.notes:
            note(text)
        _note_left_out(report.log, New=report.new, Skipped=report.skipped, Failed=report.failed)
    saved = _save(report.profiles, profile_dir)
    if as_json:
        print_json(shown | saved)
    exit_with_verdict(report.outcome)


def print_bisection(outcome: RepoOutcome, as_json: bool, profile_dir: Path | None) -> None:
    if not (found := outcome.bisection):
        _fail(outcome, as_json, outcome="failed", first_slow=None)
    profiles = found.culprit.profiles if found.culprit else []
    columns: Columns = {
        "Commit": lambda step: step.revision.label,
        "Against the good one": lambda step: format_change(step.speedup),
        "Counted as": lambda step: "slow" if step.is_slow else "fast",
        "Subject": lambda step: step.revision.subject,
    }
    if not as_json:
        print(found.sentence)
        for each in found.candidates[:10]:
            print(f"  {each.commit} {each.subject}")
        if found.steps:
            print()
            print_table(columns, found.steps, numeric=list(columns)[1:2])
        _print_profiles(profiles)
        _note_left_out("", Skipped=found.skipped)
    saved = _save(profiles, profile_dir)
    if as_json:
        print_json(found.model_dump(mode="json") | saved)
    exit_with_verdict("inconclusive" if found.outcome == "skipped" else found.outcome)


def _fail(failed: RepoOutcome, as_json: bool, **fields: Any) -> NoReturn:
    if as_json:
        print_json(fields | {"error": failed.failure, "log": failed.log, "results": []})
    note(f"{failed.log.rstrip()}\n{failed.failure}".strip())
    raise typer.Exit(EXIT_FAILED)


def _note_left_out(log: str, **kinds: Sequence[LeftOut]) -> None:
    if log:
        note(log.rstrip())
    for word, benchmarks in kinds.items():
        for each in benchmarks:
            note(f"{word}: {each.name}. {each.reason}")


def _print_profiles(profiles: Sequence[ProfileDifference]) -> None:
    columns: Columns = {
        "Function": lambda each: each.function,
        "A": lambda each: format_percent(each.a),
        "B": lambda each: format_percent(each.b),
        "Change": lambda each: format_share_change(each.a, each.b),
        "": lambda each: "" if each.is_clear else "within the noise",
    }
    for profile in profiles:
        if profile.problem:
            note(f"There is no profile of {profile.benchmark}. {profile.problem}")
            continue
        print(f"\nEach function's own time in {profile.benchmark}, as a share of A's whole time:")
        print_table(columns, profile.functions[:_SHOWN_FUNCTIONS], numeric=["A", "B", "Change"])


def _save(profiles: Sequence[ProfileDifference], folder: Path | None) -> dict[str, list[str]]:
    """Writes the flame graphs, and returns the JSON field that lists their files."""
    paths = []
    for number, profile in enumerate((each for each in profiles if each.stacks), 1):
        folder = folder or Path(tempfile.mkdtemp(prefix="benchyard-profile-"))
        name = re.sub(r"[^\w.=-]+", "-", profile.benchmark, flags=re.ASCII)[:80].strip("-.")
        (path := folder / f"{number}-{name}.svg").write_text(flame_graph(profile), encoding="utf-8")
        note(f"Saved a flame graph of the difference as {path}")
        paths.append(str(path))
    return {"flame_graphs": paths}


def prepare_profile_dir(folder: Path | None) -> None:
    """Call it before measuring, so that a mistake loses nothing."""
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BadInput.at("--profile-dir", f"cannot write to {folder}: {error.strerror}") from None
