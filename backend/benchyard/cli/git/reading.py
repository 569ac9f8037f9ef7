"""Decides which commit and branch were measured.

The checkout says which commit it is. CI checks out a detached HEAD, so there the branch comes from
the pipeline's variables. Without a checkout, everything comes from them.
"""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from benchyard.cli.git.checkout import Checkout
from benchyard.cli.git.pipelines import Pipeline, read_pipeline
from benchyard.cli.git.revision import Revision
from benchyard.cli.output import note
from benchyard.core.errors import BadInput
from benchyard.core.git_command import GitError

# With these, a check finds its merge base even if the commits in between were never measured.
_ANCESTORS = 250


def describe_commit(path: Path, tags: Mapping[str, str]) -> dict[str, Any]:
    checkout, pipeline = Checkout(path), read_pipeline(os.environ)
    try:
        head, *ancestors = checkout.history(1 + _ANCESTORS)
        measured = replace(head, branch=_branch(checkout, head, pipeline))
        if "commit" not in tags and (changed := checkout.changed_files()):
            measured, ancestors = _uncommitted(checkout, measured, changed), [head, *ancestors]
    except GitError as error:
        if not pipeline or not (path == Path() or (path / ".git").exists()):
            raise BadInput.at(
                "--git", f"cannot read a commit in {path.resolve()}: {error}"
            ) from None
        note(f"--git uses only the CI's variables, because {error}.")
        measured, ancestors = pipeline.revision, []
    git = _known_fields(replace(measured, branch=tags.get("branch", measured.branch)))
    return git | ({"ancestors": list(map(_known_fields, ancestors))} if ancestors else {})


def _known_fields(revision: Revision) -> dict[str, Any]:
    return {name: value for name, value in asdict(revision).items() if value is not None}


def _branch(checkout: Checkout, head: Revision, pipeline: Pipeline | None) -> str:
    """Always names one, because a run without a branch would join the default branch's history."""
    commit = head.commit
    if pipeline and pipeline.revision.branch:
        branch = pipeline.revision.branch
        if commit in (pipeline.revision.commit, pipeline.head_commit):
            return (pipeline.is_tag and checkout.default_branch_with(commit)) or branch
        if commit == pipeline.unrelated_commit:
            raise BadInput.at(
                "--git",
                f"this workflow was started for {branch}, but has checked out the default branch; "
                "check out github.event.workflow_run.head_sha",
            )
        # The job has checked out something else, such as the base of its pull request.
        if pipeline.base_branch and commit == pipeline.base_commit:
            return pipeline.base_branch
        if pipeline.source_branch:
            current = checkout.current_branch()
            if current == pipeline.source_branch:  # A fork's `main` may have moved on since.
                return branch
            return current or checkout.default_branch_with(commit) or branch
    return (
        checkout.current_branch()
        or checkout.default_branch_with(commit)
        or checkout.branch_at(commit)
        or f"detached:{commit[:7]}"
    )


def _uncommitted(checkout: Checkout, head: Revision, changed: list[str]) -> Revision:
    """Changed code is not HEAD, so it is recorded as a child of HEAD on a branch of its own."""
    branch = f"dirty:{head.branch}"
    files = changed[0] + (f" and {len(changed) - 1} more" if len(changed) > 1 else "")
    note(
        f"The checkout has uncommitted changes ({files}), so the run's branch is {branch}. "
        f"If those changes do not affect the results, add --tag commit={head.commit[:12]}."
    )
    name = f"{head.commit[:7]}-dirty-{checkout.digest_of_changes(head.commit)}"
    return Revision(name, branch, [head.commit])
