"""The commit and branch that `--git` sends."""

from dataclasses import dataclass

USUAL_DEFAULT_BRANCHES = ("main", "master", "trunk")


@dataclass(frozen=True)
class Revision:
    """Its fields are those of the API's `git`. What is unknown is None.

    Code that is on none of the repository's branches gets a branch name with a colon, such as
    `tag:v1.2`. Git forbids colons in names, so such results never join a real branch's history.
    """

    commit: str
    branch: str | None = None
    parents: list[str] | None = None
    committed_at: str | None = None
