"""Commits and branches: which results belong to the default branch's history, and in what order."""

from benchyard.results.commits.queries import branch_names, commits_by_id, git_of_runs
from benchyard.results.commits.recording import history_columns, record_git, set_default_branch

__all__ = [
    "branch_names",
    "commits_by_id",
    "git_of_runs",
    "history_columns",
    "record_git",
    "set_default_branch",
]
