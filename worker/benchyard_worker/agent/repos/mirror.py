"""A node's bare copy of a remote repository, as a source."""

import logging
import os
import re
from collections.abc import Callable
from pathlib import Path

from benchyard.core.errors import BadInput, quote
from benchyard.core.git import MAX_PARENTS, CommitInfo, short_commit
from benchyard.core.git_command import Git, GitError
from benchyard.core.repo_outcomes import RepoFailure, Revision
from benchyard.core.text import as_label
from benchyard_worker.agent.repos.build_cache import remove_folder
from benchyard_worker.agent.repos.limits import DiskGuard
from benchyard_worker.agent.repos.source import Source, commit_time, isolated
from benchyard_worker.agent.request_process import ProcessFailed

log = logging.getLogger(__name__)

_OWN_REFS = ("refs/heads", "refs/tags")
_PULL_REFS = ("refs/pull", "refs/merge-requests")  # GitHub's and Gitea's, and GitLab's.
# The owner's settings serve only to fetch. A filter among them, such as that of LFS, would let a
# repository's .gitattributes make the node contact a server or run a program.
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "",
}
_FETCH_SETTINGS = (
    *(f"core.hooksPath={os.devnull}", "core.logAllRefUpdates=false"),
    *("gc.autoDetach=false", "maintenance.autoDetach=false"),  # Nothing may outlive the job.
    *("http.lowSpeedLimit=1", "http.lowSpeedTime=120"),
)
_ANCESTORS = 250  # As many as `--git` sends.
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")


class Mirror(Source):
    """Only one process may use its folder at a time. Call `fetch` first."""

    def __init__(
        self, url: str, folder: Path, allows_pull_requests: bool, poll: Callable[[], None]
    ) -> None:
        git = isolated(Git(folder, _NO_SETTINGS, poll)).with_variables(GIT_DIR=folder)
        super().__init__(git, folder, folder / "objects")
        self._url, self._folder = url, folder
        self._allowed_refs = _OWN_REFS + (_PULL_REFS if allows_pull_requests else ())
        self.default_branch = ""
        self._branches: dict[str, str] = {}  # The commit of each.

    def fetch(self, disk_bytes: int) -> None:
        """Copy the remote's refs, and drop those that it no longer has. Raises RepoFailure."""
        self._folder.mkdir(parents=True, exist_ok=True)
        disk = DiskGuard(self._folder, disk_bytes)

        def poll() -> None:
            self.git.poll()
            disk.check()

        try:
            self._fetch(Git(self._folder, {"GIT_TERMINAL_PROMPT": "0"}, poll))
            disk.add_up()
        except ProcessFailed as error:
            remove_folder(self._folder)
            raise RepoFailure(f"The node stopped fetching {self._url}. {error}") from None
        except GitError as error:
            # Git's message stays on the node, since it may hold the owner's credentials.
            log.warning("cannot fetch %s: %s", self._url, _LOGIN.sub("", str(error)))
            raise RepoFailure(
                f"The node cannot fetch {self._url}. Check the URL, and that the worker's user "
                "can clone it without being asked for a password. Git's message is in the "
                "worker's log."
            ) from None
        self._branches = dict(
            line.split()
            for line in self.git(
                "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
            ).split("\n")[:-1]
        )

    def latest(self) -> Revision:
        if self.default_branch not in self._branches:
            raise BadInput.at("rev", "the repository has no default branch; name a revision")
        return self.resolve(self.default_branch, "rev")

    def resolve(self, name: str, field: str) -> Revision:
        """A branch wins over a tag of its name. Whatever no allowed ref leads to is refused."""
        if name == "HEAD":
            return self.latest()
        if name in self._branches and len(name) != len(self._branches[name]):
            return self.describe(self._branches[name], name)
        try:
            revision = super().resolve(name, field)
            if self._is_reachable(revision.commit, self._allowed_refs):
                return revision
        except BadInput:
            pass
        problem = f"{quote(name)} is on no branch or tag of the repository; push it first"
        if self._allowed_refs == _OWN_REFS:
            problem += ". A fork's pull request needs a worker with --allow-fork-pull-requests"
        raise BadInput.at(field, problem)

    def ancestors(self, revision: Revision) -> list[CommitInfo]:
        """The newest. They link the commit to those that were measured before."""
        options = ("--timestamp", "--parents", "--skip=1", f"--max-count={_ANCESTORS}")
        lines = self.git("rev-list", *options, revision.commit, "--").splitlines()
        return [
            CommitInfo(
                commit=commit, parents=parents[:MAX_PARENTS], committed_at=commit_time(seconds)
            )
            for seconds, commit, *parents in map(str.split, lines)
        ]

    def is_from_fork(self, revision: Revision) -> bool:
        return self._allowed_refs != _OWN_REFS and not self._is_reachable(
            revision.commit, _OWN_REFS
        )

    def branch_of(self, revision: Revision, name: str | None) -> str:
        """The default branch if that once stood at this commit, and otherwise never.

        Names with a colon are those of `--git`, which no real branch can have.
        """
        commit, default = revision.commit, self.default_branch
        if default in self._branches:
            tip = self._branches[default]
            line = self.git("rev-list", "--first-parent", tip, "--not", f"{commit}^@", "--")
            if commit in line.split():
                return as_label(default)
        containing = ("--format=%(refname)", f"--contains={commit}", *self._allowed_refs)
        refs = self.git("for-each-ref", *containing).split("\n")[:-1]
        named = [f"{prefix}{name}" for prefix in ("refs/heads/", "refs/tags/", "refs/", "")]
        refs = [ref for ref in named if ref in refs][:1] or _likeliest(refs)
        if len(refs) != 1 or refs == [f"refs/heads/{default}"]:
            return f"detached:{short_commit(commit)}"
        _, kind, rest = refs[0].split("/", 2)
        if kind == "heads":
            return as_label(rest) or f"detached:{short_commit(commit)}"
        return as_label(f"tag:{rest}" if kind == "tags" else f"pull:{rest.partition('/')[0]}")

    def _fetch(self, git: Git) -> None:
        lines = git("ls-remote", "--symref", "--", self._url, "HEAD", "refs/heads/*")
        default = re.search(r"^ref: refs/heads/(.+)\tHEAD$", lines, re.MULTILINE)
        self.default_branch = default[1] if default else ""
        self._remove_leftovers()
        if not (self._folder / "refs").exists() or not self.objects.exists():
            hash_name = "sha256" if re.search(r"(?m)^[0-9a-f]{64}\t", lines) else "sha1"
            self.git("init", "--quiet", "--bare", "--template=", f"--object-format={hash_name}")
        git.with_variables(GIT_DIR=self._folder)(
            *(word for setting in _FETCH_SETTINGS for word in ("-c", setting)),
            *("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules"),
            *("--no-write-fetch-head", "--update-shallow", "--", self._url),
            *(f"+{refs}/*:{refs}/*" for refs in self._allowed_refs),
        )

    def _remove_leftovers(self) -> None:
        """A fetch that was killed leaves locks, which would stop all later ones."""
        for pattern in ("*.lock", "packed-refs.new", "refs/**/*.lock", "objects/pack/tmp_*"):
            for path in self._folder.glob(pattern):
                path.unlink()

    def _is_reachable(self, commit: str, refs: tuple[str, ...]) -> bool:
        return not self.git("rev-list", "-1", commit, "--not", *(f"--glob={r}" for r in refs), "--")


def _likeliest(refs: list[str]) -> list[str]:
    """The branches among them, or else all, without the merge that each pull request has."""
    branches = [ref for ref in refs if ref.startswith("refs/heads/")]
    return branches or [ref for ref in refs if not ref.endswith("/merge")] or refs
