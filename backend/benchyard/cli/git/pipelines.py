"""Reads what a CI pipeline tests from the variables of GitHub Actions or GitLab CI."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchyard.cli.git.revision import USUAL_DEFAULT_BRANCHES, Revision

Variables = Mapping[str, str]


@dataclass(frozen=True)
class Pipeline:
    revision: Revision
    # These four describe a pull request. Its job may check out the temporary merge, or either side.
    source_branch: str | None = None
    head_commit: str | None = None
    base_branch: str | None = None
    base_commit: str | None = None
    is_tag: bool = False
    # Set if another branch's workflow started this one, which checks out this commit by default.
    unrelated_commit: str | None = None


def read_pipeline(variables: Variables) -> Pipeline | None:
    variables = {name: value for name, value in variables.items() if value}
    if "GITHUB_SHA" in variables:
        return _github(variables)
    return _gitlab(variables) if "CI_COMMIT_SHA" in variables else None


def _pull_request_branch(
    name: str, number: object, fork_owner: str | None, default_branch: str | None
) -> str:
    """A pull request never takes the default branch's name, not even one that starts from it."""
    if fork_owner:
        return f"{fork_owner}:{name}"
    return f"pull:{number or name}" if name in (default_branch, *USUAL_DEFAULT_BRANCHES) else name


class _Event:
    """The webhook payload that started a GitHub workflow. A container may lack its file."""

    def __init__(self, path: str | None) -> None:
        try:
            self._payload = json.loads(Path(path).read_bytes()) if path else None
        except (OSError, ValueError):
            self._payload = None

    def get(self, path: str) -> Any:
        value = self._payload
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def fork_owner(self, repository_path: str) -> str | None:
        name = self.get(f"{repository_path}.full_name")
        is_fork = name and name != self.get("repository.full_name")
        return name.partition("/")[0] if is_fork else None


def _github(variables: Variables) -> Pipeline:
    event, commit = _Event(variables.get("GITHUB_EVENT_PATH")), variables["GITHUB_SHA"]
    if event.get("pull_request.head.ref") or "GITHUB_HEAD_REF" in variables:
        if pipeline := _github_pull_request(variables, event):
            return pipeline
    elif event.get("workflow_run.head_sha"):
        return _github_workflow_run(commit, event)
    ref = variables.get("GITHUB_REF", "")
    name = ref.split("/", 2)[-1] or variables.get("GITHUB_REF_NAME")
    is_tag = ref.startswith("refs/tags/") or variables.get("GITHUB_REF_TYPE") == "tag"
    if ref.startswith("refs/pull/"):
        return Pipeline(Revision(commit, f"pull:{ref.split('/')[2]}"))
    # The commit before a push is the parent only if the push added one commit on top of it.
    is_one_commit = len(event.get("commits") or ()) == 1 and not event.get("forced")
    before = (event.get("before") or "") if is_one_commit else ""
    time = event.get("head_commit.timestamp") or event.get("merge_group.head_commit.timestamp")
    parents = [before] if before.strip("0") else None
    return Pipeline(
        Revision(commit, f"tag:{name}" if is_tag else name, parents, time), is_tag=is_tag
    )


def _github_pull_request(variables: Variables, event: _Event) -> Pipeline | None:
    """None for the event that reports a merge, since that runs on the base branch."""
    commit, ref = variables["GITHUB_SHA"], variables.get("GITHUB_REF", "")
    if event.get("pull_request.merged") and ref.startswith("refs/heads/"):
        return None
    head, base = event.get("pull_request.head.sha"), event.get("pull_request.base.sha")
    source = event.get("pull_request.head.ref") or variables["GITHUB_HEAD_REF"]
    branch = _pull_request_branch(
        source,
        event.get("pull_request.number") or (ref.startswith("refs/pull/") and ref.split("/")[2]),
        event.fork_owner("pull_request.head.repo"),
        event.get("repository.default_branch"),
    )
    if variables.get("GITHUB_EVENT_NAME") == "pull_request_target" and head:
        revision = Revision(head, branch)  # Here GITHUB_SHA is a commit of the base repository.
    else:
        revision = Revision(commit, branch, [base, head] if base and head != commit else None)
    return Pipeline(revision, source, head, variables.get("GITHUB_BASE_REF"), base)


def _github_workflow_run(own_commit: str, event: _Event) -> Pipeline:
    """The variables name the default branch, but the results come from the workflow before."""
    branch, default = event.get("workflow_run.head_branch"), event.get("repository.default_branch")
    fork_owner = event.fork_owner("workflow_run.head_repository")
    is_pull_request = bool(fork_owner) or "pull_request" in (event.get("workflow_run.event") or "")
    if source := is_pull_request and branch:
        branch = _pull_request_branch(source, None, fork_owner, default)
    commit, time = (
        event.get(f"workflow_run.{key}") for key in ("head_sha", "head_commit.timestamp")
    )
    return Pipeline(
        Revision(commit, branch, None, time),
        source_branch=source or None,
        unrelated_commit=None if branch == default else own_commit,
    )


def _gitlab(variables: Variables) -> Pipeline:
    commit, time = variables["CI_COMMIT_SHA"], variables.get("CI_COMMIT_TIMESTAMP")
    if tag := variables.get("CI_COMMIT_TAG"):
        return Pipeline(Revision(commit, f"tag:{tag}", None, time), is_tag=True)

    def of_request(name: str) -> str | None:
        return variables.get(f"CI_MERGE_REQUEST_{name}")

    if not (source := of_request("SOURCE_BRANCH_NAME")):
        branch = variables.get("CI_COMMIT_BRANCH") or variables.get("CI_COMMIT_REF_NAME")
        return Pipeline(Revision(commit, branch, None, time))
    project = of_request("SOURCE_PROJECT_PATH")
    is_fork = project and project != (
        of_request("PROJECT_PATH") or variables.get("CI_PROJECT_PATH")
    )
    fork_owner = project.rpartition("/")[0] if project and is_fork else None
    default = variables.get("CI_DEFAULT_BRANCH")
    branch = _pull_request_branch(source, of_request("IID"), fork_owner, default)
    # Only merged-results pipelines and merge trains have these. They test a temporary merge.
    target, head = of_request("TARGET_BRANCH_SHA"), of_request("SOURCE_BRANCH_SHA")
    parents = [target, head] if target and head and head != commit else None
    revision = Revision(commit, branch, parents, time)
    base = target or of_request("DIFF_BASE_SHA")
    return Pipeline(revision, source, head, of_request("TARGET_BRANCH_NAME"), base)
