"""Finds or creates the runs of imported and posted results. These runs have no jobs."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput
from benchyard.core.git import BRANCH_TAG, COMMIT_TAG, GitInfo, is_same_commit, tags_with_git
from benchyard.core.pair_record import PairRecord
from benchyard.core.projects import DEFAULT_PROJECT_ID
from benchyard.core.results import MAX_FACTS, Result, RunLabel
from benchyard.db.idempotency import stored_key
from benchyard.db.scope import in_project, project_id_of, project_of
from benchyard.db.tables.imports import Import
from benchyard.db.tables.jobs import Job, Run
from benchyard.db.tables.pairs import Pair
from benchyard.formats.overrides import ImportOverrides
from benchyard.formats.parsed_file import EXPORT, clean_text
from benchyard.imports.batches import Batch
from benchyard.imports.incoming import IncomingFile
from benchyard.results.writing.branches import set_default_branch
from benchyard.results.writing.commits import record_git

_HAS_JOBS = sa.exists().where(Job.run_id == Run.id)


def run_of_batch(session: Session, batch: Batch, token_id: int) -> Run | None:
    if batch.run_id is None:
        if not (batch.run or batch.tags or batch.git):
            return None
        tags = tags_with_git(batch.tags, batch.git)
        name = batch.run or batch.source
        return _new_run(session, batch.git, name=name, tags=tags, token_id=token_id)
    if batch.run or batch.tags or batch.git:
        raise BadInput.at(
            "run_id", "cannot be combined with run, tags or git, because the run has those already"
        )
    run = session.scalar(sa.select(Run).where(Run.id == batch.run_id, in_project(session, Run)))
    if run is None or run.origin != "import" or run.token_id != token_id:
        raise BadInput.at("run_id", "must be the run of a batch that this token posted")
    if run.is_excluded:
        raise BadInput.at("run_id", f"run {run.id} is excluded; restore it first")
    return run


def assign_runs(session: Session, entry: Import, file: IncomingFile, results: list[Result]) -> None:
    """A file is one run, or one for each commit that it names.

    An export brings its own runs, even if it is split into several files.
    """
    overrides = file.overrides
    is_one_run = overrides.tags or entry.format != EXPORT
    found = {}
    for result in results:
        if result.run and entry.format != EXPORT:
            if (tags := tuple(result.run.tags.items())) not in file.runs:
                file.runs[tags] = _label(_run_of_commit(session, entry, file, result.run))
            result.run = file.runs[tags]
        elif exported := result.run:
            if (key := (exported.id, exported.name, exported.created_at)) not in found:
                found[key] = _label(exported_run(session, exported, overrides, entry.token_id))
            result.run = found[key]
            if exported.pair:
                _restore_pair(session, found[key].id, exported.pair)
        elif is_one_run:
            if () not in file.runs:
                file.runs[()] = _label(_run_of_file(session, entry, file))
            result.run = file.runs[()]


def _restore_pair(session: Session, run_id: int, record: PairRecord) -> None:
    if not session.get(Pair, run_id):
        session.get_one(Run, run_id).origin = "paired"
        fields = record.model_dump(mode="json")
        stored = {f"{name}_json": fields[name] for name in ("asked", "resolved", "progress")}
        session.add(Pair(run_id=run_id, where=record.where, **stored))


def complete_commit(session: Session, entry: Import, overrides: ImportOverrides) -> None:
    """A file that comes again may now bring the parents and the time of its commit."""
    run = session.get(Run, entry.run_id) if overrides.git and entry.run_id else None
    if run and run.tags == overrides.tags:
        record_git(session, run, overrides.git)


def _run_of_file(session: Session, entry: Import, file: IncomingFile) -> Run:
    if entry.run_id and not file.parsed.names_commits and not file.runs:
        return session.get_one(Run, entry.run_id)
    return _new_run_of_file(session, entry, file.overrides.git, file.overrides.tags)


def _run_of_commit(session: Session, entry: Import, file: IncomingFile, named: RunLabel) -> Run:
    """The commit and the branch that a file names take priority over the user's."""
    overrides = file.overrides
    tags, git = overrides.tags | named.tags, named.git or overrides.git
    if git and overrides.git and is_same_commit(git.commit, overrides.git.commit):
        git = overrides.git  # It may know the parents too.
    continued = session.get(Run, entry.run_id) if entry.run_id and not file.runs else None
    if continued and continued.tags == tags:
        return continued
    git = git and git.model_copy(update={"branch": tags.get(BRANCH_TAG)})
    return _new_run_of_file(session, entry, git, tags)


def _new_run_of_file(
    session: Session, entry: Import, git: GitInfo | None, tags: dict[str, str]
) -> Run:
    name = clean_text(entry.name.rpartition("/")[2]) or entry.format
    run = _new_run(session, git, name=name, tags=tags, token_id=entry.token_id)
    entry.run_id = run.id
    return run


def exported_run(
    session: Session, exported: RunLabel, overrides: ImportOverrides, token_id: int
) -> Run:
    tags = exported.tags | overrides.tags
    if len(tags) > MAX_FACTS:
        raise BadInput.at("tag", f"run {exported.id} would have more than {MAX_FACTS} tags")
    if exported.created_at and not overrides.backend:
        identity: dict[str, Any] = {"created_at": exported.created_at}
    else:
        facts = [exported.id, exported.name, tags, overrides.backend]
        # A token's keys are unique across projects. Those from before projects name none.
        if (project_id := project_id_of(session)) != DEFAULT_PROJECT_ID:
            facts.append(project_id)
        key = f"export {digest(facts)}"
        identity = {"token_id": token_id, "idempotency_key": stored_key(token_id, key)}
    same = sa.select(Run).filter_by(**identity).where(in_project(session, Run), ~_HAS_JOBS)
    git = _git_of_exported_run(exported, overrides)
    if run := session.scalar(same.limit(1)):
        if git and git.ancestors and run.tags == tags:  # An earlier export may have lacked them.
            record_git(session, run, git)
        return run
    if exported.default_branch and not project_of(session).default_branch:
        set_default_branch(session, exported.default_branch)
    return _new_run(
        session,
        git,
        name=exported.name,
        tags=tags,
        origin="confirmation" if exported.is_confirmation else "import",
        is_excluded=exported.is_excluded,
        imported_author=exported.author,
        **{"token_id": token_id} | identity,
    )


def _git_of_exported_run(exported: RunLabel, overrides: ImportOverrides) -> GitInfo | None:
    """A commit or a branch that the user gives replaces the export's, as any tag does."""
    if COMMIT_TAG in overrides.tags or not exported.git:
        return overrides.git
    branch = overrides.tags.get(BRANCH_TAG, exported.git.branch)
    return exported.git.model_copy(update={"branch": branch})


def _new_run(session: Session, git: GitInfo | None, origin: str = "import", **columns: Any) -> Run:
    run = Run(project_id=project_id_of(session), origin=origin, **columns)
    session.add(run)
    session.flush()
    record_git(session, run, git)
    return run


def _label(run: Run) -> RunLabel:
    is_confirmation = run.origin == "confirmation"
    return RunLabel(run.id, run.name, run.tags, run.created_at, is_confirmation, run.is_excluded)
