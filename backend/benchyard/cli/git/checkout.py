"""Reads commits and branches from a checkout, by running git."""

import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path

from benchyard.cli.git.revision import USUAL_DEFAULT_BRANCHES, Revision
from benchyard.core.git_command import Git

# The lines of a message are indented, so they cannot match.
_RAW_COMMIT = re.compile(
    r"^commit (\w+).*\ntree \w+\n((?:parent \w+\n)*)author .*\ncommitter .*?(?: (\d{1,11}) \S+)?$",
    re.MULTILINE,
)


class Checkout:
    def __init__(self, path: Path) -> None:
        self._run = Git(path)

    def history(self, limit: int) -> list[Revision]:
        """HEAD, followed by its newest ancestors."""
        # Only the raw format shows the parents of the oldest commit in a shallow clone.
        raw = self._git("rev-list", "--pretty=raw", f"--max-count={limit}", "HEAD", "--")
        return [
            Revision(commit, None, parents.split()[1::2], _iso_time(seconds))
            for commit, parents, seconds in _RAW_COMMIT.findall(raw)
        ]

    def current_branch(self) -> str | None:
        """None if HEAD is detached."""
        ref = self._git("rev-parse", "--symbolic-full-name", "HEAD").strip()
        return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None

    def default_branch_with(self, commit: str) -> str | None:
        """The name of the repository's default branch, if that branch once stood at the commit.

        A commit from inside a merged branch does not count: the default branch never had its code.
        """
        remote_head = self._refs("--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
        for name in [*remote_head, *USUAL_DEFAULT_BRANCHES]:
            refs = (f"refs/remotes/origin/{name}", f"refs/heads/{name}")
            for tip in self._refs("--format=%(objectname)", "--contains", commit, *refs):
                # The walk stops at the commit's parents, so it does not read the whole history.
                if commit in self._git("rev-list", "--first-parent", tip, "--not", f"{commit}^@"):
                    return name
        return None

    def branch_at(self, commit: str) -> str | None:
        """The branch whose tip is this commit, if there is exactly one."""
        query = ("--points-at", commit)
        names = {
            *self._refs("--format=%(refname:lstrip=2)", *query, "refs/heads"),
            *self._refs("--format=%(refname:lstrip=3)", *query, "refs/remotes/origin"),
        } - {"HEAD"}
        return names.pop() if len(names) == 1 else None

    def changed_files(self) -> list[str]:
        """The tracked files that differ from HEAD. New files, such as results, do not count."""
        return self._diff("--name-only", "-z").split("\0")[:-1]

    def digest_of_changes(self, commit: str) -> str:
        return hashlib.sha256((commit + self._diff("--full-index")).encode()).hexdigest()[:8]

    def _diff(self, *options: str) -> str:
        plain = ("--no-ext-diff", "--no-color", "--no-relative", "--ignore-submodules=untracked")
        return self._git("diff", *plain, *options, "HEAD", "--")

    def _refs(self, *arguments: str) -> list[str]:
        return self._git("for-each-ref", *arguments).split()

    def _git(self, *arguments: str) -> str:
        return os.fsencode(self._run(*arguments)).decode(errors="replace")


def _iso_time(seconds: str) -> str | None:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat() if seconds else None
