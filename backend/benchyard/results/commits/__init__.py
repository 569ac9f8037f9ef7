"""The graph of commits: their order, and which of them are on the default branch.

`results.writing.commits` records a run's commit, and `results.writing.branches` the default branch.
"""

from benchyard.results.commits.queries import branch_names, commits_by_id, find_commit, git_of_runs

__all__ = ["branch_names", "commits_by_id", "find_commit", "git_of_runs"]
