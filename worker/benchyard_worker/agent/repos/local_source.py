"""The user's own checkout as a source. Nothing in it is ever written to."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from benchyard.core.errors import BadInput
from benchyard.core.git import short_commit
from benchyard.core.git_command import Git, GitError
from benchyard.core.repo_outcomes import Revision
from benchyard_worker.agent.repos.source import SUBMODULE_MODE, Source, isolated

# With these fixed, the same changes always make the same commit, whose build can be reused.
_SNAPSHOT_AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "Benchyard", "EMAIL": "none", "DATE": "@86400 +0000"}.items()
}


class LocalSource(Source):
    checkout: Path

    def __init__(self, path: Path, scratch: Path, poll: Callable[[], None]) -> None:
        """Git writes its new objects to `scratch`."""
        asked = ("--show-toplevel", "--absolute-git-dir", "--git-path", "objects", "--show-prefix")
        top, git_dir, objects, prefix = Git(path)("rev-parse", *asked).split("\n")[:4]
        self.checkout, self.prefix, self._scratch = Path(top), PurePosixPath(prefix), scratch
        own_objects = (path / objects).resolve()
        (scratch / "info").mkdir(exist_ok=True)
        with (scratch / "info/alternates").open("ab") as alternates:
            alternates.write(os.fsencode(own_objects) + b"\n")
        git = isolated(Git(self.checkout, poll=poll)).with_variables(GIT_OBJECT_DIRECTORY=scratch)
        super().__init__(git, Path(git_dir), own_objects)
        self._snapshots: dict[str, str] = {}  # The commit in `scratch`, by its name in reports.
        self._submodules: dict[str, LocalSource] = {}

    def latest(self) -> Revision:
        return self.working_tree

    @cached_property
    def working_tree(self) -> Revision:
        """HEAD with the uncommitted changes, and with new files unless git ignores them."""
        try:
            head = self.resolve("HEAD", "--repo")
        except BadInput:
            raise BadInput.at("--repo", "the repository has no commit yet; make one") from None
        tree = self._write_tree()
        if tree == self.git("rev-parse", f"{head.commit}^{{tree}}").strip():
            return head
        committing = self.git.with_variables(**_SNAPSHOT_AUTHOR)
        snapshot = committing("commit-tree", "--no-gpg-sign", "-p", head.commit, tree).strip()
        name = f"{short_commit(head.commit)}-dirty-{snapshot[:12]}"
        self._snapshots[name] = snapshot
        return Revision(commit=name, parents=[head.commit], label="the working tree")

    def export(
        self,
        revision: Revision,
        folder: Path,
        paths: Sequence[str],
        listing: str,
        poll: Callable[[], None],
    ) -> None:
        super().export(revision, folder, paths, listing, poll)
        # An untracked file may be an old product of a build. With a new time it would look fresh.
        for name in self._untracked if revision.commit in self._snapshots else ():
            with suppress(OSError):
                original = (self.checkout / name).lstat().st_mtime_ns
                os.utime(folder / name, ns=(original, original), follow_symlinks=False)
        for path, commit in self._submodules_of(self._id(revision)):
            submodule = self._submodules[path]
            is_snapshot = commit in submodule._snapshots.values()
            own = submodule.working_tree if is_snapshot else Revision(commit=commit, label=path)
            submodule.export(own, folder / path, (), "", poll)

    def export_inputs(self, revision: Revision) -> list[str]:
        """A submodule is exported only once the user has checked it out."""
        present = [path for path, _ in self._submodules_of(self._id(revision))]
        return [*super().export_inputs(revision), *present]

    def _write_tree(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            git = self.git.with_variables(GIT_INDEX_FILE=Path(folder, "index"))
            if (self._git_dir / "index").exists():
                shutil.copy2(self._git_dir / "index", folder)
            git("add", "--update")
            git("update-index", "--add", "-z", "--stdin", stdin="\0".join([*self._untracked, ""]))
            for path, _ in self._submodules_of(git("write-tree").strip()):
                submodule = self._submodules[path]
                commit = submodule._id(submodule.working_tree)
                git("update-index", "--cacheinfo", f"{SUBMODULE_MODE},{commit},{path}")
            return git("write-tree").strip()

    @cached_property
    def _untracked(self) -> list[str]:
        """Virtual environments, Python's bytecode and other repositories are left out."""
        excluded = ("--exclude-standard", "--exclude=__pycache__")
        names = self.git("ls-files", "--others", "-z", *excluded).split("\0")[:-1]
        marker = "pyvenv.cfg"
        environments = tuple(n.removesuffix(marker) for n in names if n.endswith(f"/{marker}"))
        return [name for name in names if not (name.startswith(environments) or name.endswith("/"))]

    def _submodules_of(self, tree: str) -> Iterator[tuple[str, str]]:
        """The path and the commit of each that the user has checked out. It opens them."""
        has_any = (self.checkout / ".gitmodules").exists()
        for entry in self.git("ls-tree", "-r", "-z", tree).split("\0") if has_any else ():
            fields, _, path = entry.partition("\t")
            if fields.startswith(SUBMODULE_MODE) and (self.checkout / path / ".git").exists():
                if path not in self._submodules:
                    own = LocalSource(self.checkout / path, self._scratch, self.git.poll)
                    self._submodules[path] = own
                yield path, fields.split()[2]

    def _id(self, revision: Revision) -> str:
        return self._snapshots.get(revision.commit, revision.commit)

    def _head_of(self, revision: Revision) -> str:
        is_snapshot = revision.commit in self._snapshots
        return revision.parents[0] if is_snapshot and revision.parents else revision.commit


@contextmanager
def open_checkout(path: Path, poll: Callable[[], None] = lambda: None) -> Iterator[LocalSource]:
    with tempfile.TemporaryDirectory(prefix="benchyard-objects-") as scratch:
        try:
            source = LocalSource(path.resolve(), Path(scratch), poll)
        except GitError as error:
            raise BadInput.at("--repo", f"{path} is not a git checkout ({error})") from None
        yield source
