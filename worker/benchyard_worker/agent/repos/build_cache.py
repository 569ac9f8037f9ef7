"""Keeps builds for reuse, and deletes those used least recently when they exceed a size."""

import errno
import fcntl
import itertools
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchyard.core.cases import digest

BLOCK_BYTES = 4096  # Even an empty file counts as this much, since a disk also runs out of inodes.
_UNCOUNTABLE_BYTES = 2**60


def disk_usage(folder: Path) -> int:
    """In bytes. Links are not followed. Folders nested too deeply to be read exceed any limit."""
    total, waiting = 0, [folder]
    while waiting:
        try:
            _make_accessible(current := waiting.pop())
            with os.scandir(current) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):
                        total += max(BLOCK_BYTES, 512 * entry.stat(follow_symlinks=False).st_blocks)
                        if entry.is_dir(follow_symlinks=False):
                            waiting.append(Path(entry.path))
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                return _UNCOUNTABLE_BYTES
    return total


def _make_accessible(folder: Path) -> None:
    if not os.access(folder, os.R_OK | os.X_OK) and not folder.is_symlink():
        folder.chmod(stat.S_IRWXU)


def remove_folder(folder: Path) -> None:
    """Python's own function fails on read-only folders, which Go leaves, and on very deep ones."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        subprocess.run(["chmod", "-R", "u+rwX", folder], stderr=subprocess.DEVNULL, check=False)
        subprocess.run(["rm", "-rf", folder], check=False)


@dataclass(frozen=True)
class Slot:
    """The place of one build. Builds record their own paths, so it never moves."""

    path: Path

    @property
    def checkout(self) -> Path:
        return self.path / "checkout"

    @property
    def scratch(self) -> Path:
        """For temporary files. It is emptied after each use."""
        return self.path / "scratch"

    @property
    def is_built(self) -> bool:
        return self._size_file.exists()

    @property
    def _size_file(self) -> Path:
        return self.path / "size"

    def mark_built(self) -> None:
        self._size_file.write_text(str(disk_usage(self.checkout)))

    def discard(self) -> None:
        """It no longer counts as built, so it is deleted when it is released."""
        self._size_file.unlink(missing_ok=True)

    def size(self) -> int:
        with suppress(OSError, ValueError):
            return int(self._size_file.read_text())
        return disk_usage(self.path)


class BuildCache:
    def __init__(self, folder: Path, limit_bytes: int, variant: str = "") -> None:
        """Caches of different variants share the folder and its limit, but no build."""
        self.folder, self._limit_bytes, self._variant = folder, limit_bytes, variant

    @contextmanager
    def slot(self, key: str) -> Iterator[Slot]:
        """Hold the key's slot. If it is in use, such as by a pair's other side, hold a second one.

        A slot that is not marked as built when it is released is deleted.
        """
        for number in itertools.count():
            # All names are equally long, since a path's length moves a program's stack.
            slot = Slot(self.folder / f"{digest([key, self._variant])[:16]}-{number:02d}")
            with self._locked(slot) as is_held:
                if not is_held:
                    continue
                remove_folder(slot.scratch if slot.is_built else slot.path)
                slot.scratch.mkdir(parents=True)
                try:
                    yield slot
                finally:
                    remove_folder(slot.scratch if slot.is_built else slot.path)
                    if slot.is_built:  # Its benchmarks may have added to it.
                        slot.mark_built()
            return self._evict()

    def _evict(self) -> None:
        slots = [Slot(path) for path in self.folder.iterdir() if path.is_dir()]
        sizes = {slot: slot.size() for slot in slots}
        excess = sum(sizes.values()) - self._limit_bytes
        for slot in sorted(slots, key=_last_use) if excess > 0 else ():
            with self._locked(slot) as is_held:
                if is_held and excess > 0:
                    slot.discard()
                    remove_folder(slot.path)
                    excess -= sizes[slot]

    @contextmanager
    def _locked(self, slot: Slot) -> Iterator[bool]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = slot.path.with_suffix(".lock")
        with path.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                is_held = path.stat().st_ino == os.fstat(file.fileno()).st_ino
            except (BlockingIOError, FileNotFoundError):
                is_held = False
            try:
                yield is_held
            finally:
                if is_held:
                    path.unlink()


def _last_use(slot: Slot) -> float:
    """Each use makes and removes the scratch folder, which changes the slot's time."""
    with suppress(OSError):
        return slot.path.stat().st_mtime
    return 0
