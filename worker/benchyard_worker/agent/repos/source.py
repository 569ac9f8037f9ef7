"""Reads commits from a git repository, and writes one out as a folder to build in."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from benchyard.core.errors import BadInput, quote
from benchyard.core.git import MAX_PARENTS, short_commit
from benchyard.core.git_command import Git, GitError
from benchyard.core.repo_config import CONFIG_FILE, MAX_CONFIG_BYTES, RepoConfig, parse_config
from benchyard.core.repo_outcomes import Revision
from benchyard.core.repo_tasks import MAX_LISTED
from benchyard.core.text import as_label

# The user's own settings must neither run hooks nor leave files out of an export.
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "index.sparse": "false",
    "gc.auto": "0",
    "log.showSignature": "false",
}
SUBMODULE_MODE = "160000"


def isolated(git: Git) -> Git:
    variables = {"GIT_CONFIG_COUNT": str(len(_SETTINGS)), "GIT_LITERAL_PATHSPECS": "1"}
    for at, (key, value) in enumerate(_SETTINGS.items()):
        variables |= {f"GIT_CONFIG_KEY_{at}": key, f"GIT_CONFIG_VALUE_{at}": value}
    return git.with_variables(**variables)


def commit_time(seconds: str) -> datetime:
    """A commit may state any time, even one that no database can store."""
    return datetime.fromtimestamp(min(max(int(seconds or 0), 86_400), 2**37), UTC)


class Source:
    """A revision is given by `Revision.commit`, a full id."""

    checkout: Path | None = None  # The user's working tree, if there is one.
    prefix = PurePosixPath()  # The folder of benchyard.toml, within the repository.

    def __init__(self, git: Git, git_dir: Path, objects: Path) -> None:
        self.git, self._git_dir, self.objects = git, git_dir, objects

    def latest(self) -> Revision:
        """The revision whose benchmarks stand in where an older one has no benchyard.toml."""
        return self.resolve("HEAD", "rev")

    def resolve(self, name: str, field: str) -> Revision:
        """A branch, a tag or a commit. `field` names it in an error."""
        # CI often has a branch only under the remote's name.
        for candidate in (name, f"refs/remotes/origin/{name}") if _is_plain(name) else ():
            with suppress(GitError):
                commit = self.git("rev-parse", "--verify", "--quiet", f"{candidate}^{{commit}}")
                return self.describe(commit.strip(), name)
        problem = f"the repository has no branch, tag or commit {quote(name)}"
        raise BadInput.at(field, problem + self._shallow_advice())

    def describe(self, commit: str, name: str = "") -> Revision:
        line = self.git("log", "-1", "--format=%ct%x00%P%x00%s", commit, "--")
        seconds, parents, subject = line.split("\0", 2)
        short = short_commit(commit)
        is_named = name and not commit.startswith(name.lower())
        return Revision(
            commit=commit,
            parents=parents.split()[:MAX_PARENTS],
            committed_at=commit_time(seconds),
            subject=as_label(subject),
            label=f"{as_label(name)[:100]} ({short})" if is_named else short,
        )

    def merge_base(self, base: Revision, newer: Revision) -> Revision:
        try:
            commit = self.git("merge-base", self._id(base), self._id(newer)).strip()
        except GitError:
            problem = f"{base.label} and {newer.label} have no commit in common"
            raise BadInput.at("base", problem + self._shallow_advice()) from None
        if commit == base.commit:
            return base
        label = f"the merge base with {base.label.rpartition(' (')[0] or base.label}"
        found = self.describe(commit)
        return found.model_copy(update={"label": f"{label} ({found.label})"})

    def parents_between(self, older: str, newer: str) -> dict[str, list[str]]:
        """The commits that descend from `older` and lead to `newer`, each with all its parents."""
        lines = self.git("rev-list", "--ancestry-path", f"{older}..{newer}", "--").split()
        listed = self.git("rev-list", "--no-walk", "--parents", "--stdin", stdin="\n".join(lines))
        return {ids[0]: ids[1:] for ids in map(str.split, listed.splitlines())} if lines else {}

    def first_parents(self, after: Revision | None, through: Revision) -> list[Revision]:
        """The main line's commits, oldest first. Without `after`, only the last."""
        span = f"{after.commit}..{through.commit}" if after else f"{through.commit}^!"
        commits = self.git("rev-list", "--first-parent", f"-{MAX_LISTED + 1}", span, "--").split()
        if len(commits) > MAX_LISTED:
            raise BadInput.at("rev", f"a range has at most {MAX_LISTED:,} commits; split it")
        return [self.describe(commit) for commit in reversed(commits)]

    def config(self, revision: Revision) -> RepoConfig | None:
        """None if the revision has no benchyard.toml."""
        blob = f"{self._id(revision)}:{self.prefix / CONFIG_FILE}"
        try:
            size = int(self.git("cat-file", "-s", blob))
            # An oversized file is refused by its length alone.
            text = self.git("cat-file", "blob", blob) if size <= MAX_CONFIG_BYTES else None
        except GitError:
            return None
        return parse_config(bytes(MAX_CONFIG_BYTES + 1) if text is None else os.fsencode(text))

    def listing(self, revision: Revision, paths: Sequence[str]) -> str:
        """The files below these paths with their ids, as `git update-index` reads them."""
        inner = [str(self.prefix / path) for path in paths]
        return self.git("ls-tree", "-r", "-z", self._id(revision), "--", *inner) if inner else ""

    def export(
        self,
        revision: Revision,
        folder: Path,
        paths: Sequence[str],
        listing: str,
        poll: Callable[[], None],
    ) -> None:
        """Write the revision's files, with those of `listing` in place of its own below `paths`.

        The folder gets a `.git` with the history and the tags, since builds ask it for a version.
        """
        self._start_repository(folder, self._head_of(revision))
        git = Git(folder, self.git.variables, poll).with_variables(
            GIT_DIR=self._git_dir, GIT_WORK_TREE=folder, GIT_INDEX_FILE=folder / ".git/index"
        )
        git("read-tree", self._id(revision))
        if listing:
            replaced = git("ls-files", "-z", "--", *(str(self.prefix / path) for path in paths))
            git("update-index", "--force-remove", "-z", "--stdin", stdin=replaced)
            git("update-index", "--replace", "-z", "--index-info", stdin=listing)
        git("checkout-index", "--all", "--force", "--index")

    def export_inputs(self, revision: Revision) -> list[str]:
        """What an export depends on besides the revision."""
        return [str(self.objects), str(self.prefix)]

    def _start_repository(self, folder: Path, head: str) -> None:
        hash_name = "sha256" if len(head) == 64 else "sha1"
        folder.mkdir(parents=True, exist_ok=True)
        Git(folder)("init", "--quiet", "--template=", f"--object-format={hash_name}")
        tags = self.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        files = {
            "HEAD": f"{head}\n",
            "packed-refs": tags,
            "objects/info/alternates": str(self.objects),
        }
        for name, content in files.items():
            (folder / ".git" / name).write_bytes(os.fsencode(content))
        if self._shallow_file.exists():
            shutil.copy(self._shallow_file, folder / ".git")

    def _id(self, revision: Revision) -> str:
        return revision.commit

    def _head_of(self, revision: Revision) -> str:
        return revision.commit

    @property
    def _shallow_file(self) -> Path:
        return self.objects.parent / "shallow"

    def _shallow_advice(self) -> str:
        # A shallow clone also has only one branch.
        fetch = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
        advice = f"; this clone is shallow, so set fetch-depth: 0 in CI, or run {fetch}"
        return advice if self._shallow_file.exists() else ""


def _is_plain(name: str) -> bool:
    """Git would take anything else for an option, a range or a search."""
    return name.isprintable() and name[:1] not in "-^:" and ".." not in name
