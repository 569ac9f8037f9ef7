"""Measures a suite on this machine as a server would: with its burn-in, and again after a miss."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from benchyard.acceptance.node_files import read_reference
from benchyard.cli.local import as_job, measure_case, resolve_here
from benchyard.cli.node_file import NodeFile
from benchyard.cli.options import Repeated
from benchyard.cli.output import note
from benchyard.cli.requests import load_suite
from benchyard.core.acceptance_records import FailedCase, Terms
from benchyard.core.burn_in import parse_duration, repeat_of
from benchyard.core.cases import Case
from benchyard.core.errors import BadInput, UserError
from benchyard.core.expectations import parse_references
from benchyard.core.measurements import Outcome
from benchyard.core.moments import now
from benchyard.core.protocol import NodeProfile, node_id_of
from benchyard.core.results import RunLabel
from benchyard.core.settings import load_settings
from benchyard.core.suites import Suite, with_overrides
from benchyard.core.text import parse_pairs, split_values
from benchyard.formats.documents import describe_error
from benchyard.formats.json_lines import RunLine
from benchyard.stats.acceptance.decisions import is_burning_in, should_measure_again
from benchyard.stats.acceptance.evidence import Evidence, Figure
from benchyard.stats.acceptance.references import entry_of, terms_for
from benchyard.stats.acceptance.requirements import Requirements, title_of
from benchyard_worker.agent.identity import node_key, probe_profile
from benchyard_worker.agent.node_path import prepare_node_path
from benchyard_worker.agent.runtimes.probing import require_runtimes


class _Job(NamedTuple):
    asked: Case
    resolved: Case
    device: str
    refusal: str | None = None  # Why this machine cannot run it.
    purpose: str = ""  # Why it is measured again.


def choose_suite(
    name_or_path: str | None,
    workload: str | None,
    params: dict[str, str],
    backend: str,
    runtimes: list[str],
    device: str | None,
    burn_in: str | None,
) -> Suite:
    """The suite as it is to run, with the command's options applied."""
    if name_or_path:
        suite = load_suite(name_or_path)
    else:
        suite = Suite(cases=[entry_of(Case.parse(workload or "", params, backend))])
    on_gpu = device not in (None, "cpu")
    entries = list(with_overrides(suite.cases, split_values(backend), runtimes, on_gpu).values())
    try:
        parse_duration(burn_in or "1s")
    except ValueError as error:
        raise BadInput.at("--burn-in", str(error)) from None
    return suite.model_copy(update={"cases": entries, "burn_in": burn_in or suite.burn_in})


def new_run(name: str, tags: Repeated) -> RunLabel:
    fields = {"name": name, "tags": parse_pairs(tags or [], "--tag"), "created_at": now()}
    try:
        return RunLine.model_validate({"run": {"id": 0, **fields}}).run
    except ValidationError as error:
        raise UserError(describe_error(error).removeprefix("run.")) from None


def _terms(suite: Suite, references: Repeated) -> Terms:
    if suite.reference_names and not references:
        names = ", ".join(suite.reference_names)
        note(f"Without --reference, a near miss against {names} is not measured again.")
        return Terms(suite=suite)
    return terms_for(Evidence(), suite, parse_references(references or []), read_reference)


def measure_suite(
    suite: Suite, references: Repeated, device: str | None, run: RunLabel, output: Path | None
) -> list[dict[str, Any]]:
    """Returns the latest job of each case, with the fields that a job has in the API."""
    terms, profile = _terms(suite, references), probe_profile()
    key = node_key(prepare_node_path(load_settings(), is_batch=True)) if output else ""
    requirements, file = Requirements(terms), NodeFile(output, run, terms, profile, node_id_of(key))
    planned = list(_plan(suite, device, profile))
    require_runtimes([job.resolved for job in planned if not job.refusal])
    queue, latest = deque(enumerate(planned)), {}
    figures: list[Figure] = []
    file.start()
    while queue:
        index, job = queue.popleft()
        title = f"Case {index + 1} of {len(planned)}{job.purpose}: {title_of(job.asked, None)}"
        outcome = Outcome.failed(job.refusal) if job.refusal else measure_case(job.resolved, title)
        latest[index] = as_job(job.asked, job.resolved, outcome, profile)
        if outcome.failure:
            file.add_failure(_failed_case(job, outcome))
            continue
        added = file.add_results(job.asked, job.resolved, outcome, is_repeat=bool(job.purpose))
        figures += added
        if is_burning_in(requirements, figures):
            longer = repeat_of(job.resolved, requirements.burn_in_seconds)
            queue.append((index, job._replace(resolved=longer, purpose=", burn-in")))
        elif should_measure_again(requirements, figures, added[0].setting, job.device):
            queue.append((index, job._replace(purpose=", again after a miss")))
    if output:
        note(f"Wrote {output}. `benchyard accept` judges it, and `benchyard import` stores it.")
    return list(latest.values())


def _plan(suite: Suite, device: str | None, profile: NodeProfile) -> Iterator[_Job]:
    """A case for GPUs runs on each of them. A case that does not fit is this node's failure."""
    gpus = [gpu.name for gpu in profile.gpus or () if device in (None, "gpu", gpu.name)]
    if device not in (None, "cpu") and not gpus:
        known = ", ".join(["cpu", *(gpu.name for gpu in profile.gpus or ())])
        raise BadInput.at("--device", f"this machine has {known}")
    listed = (case for entry in suite.cases for case in entry.expand())
    for case in (each for asked in listed for each in asked.on_each_numa_node(profile.capacity)):
        for name in (gpus or ["gpu"]) if case.is_for_gpu else ["cpu"]:
            try:
                yield _Job(case, resolve_here(case, name, profile), name)
            except BadInput as error:
                causes = "; ".join(text for _, text in error.problems)
                yield _Job(case, case, name, f"The node cannot run this case: {causes}")


def _failed_case(job: _Job, outcome: Outcome) -> FailedCase:
    return FailedCase(
        workload=job.asked.workload.name,
        params=job.asked.params.model_dump(mode="json"),
        backend=job.asked.backend,
        runtime=job.asked.runtime,
        device=job.device,
        failed_at=outcome.measured_at,
        error=outcome.failure or "",
    )
