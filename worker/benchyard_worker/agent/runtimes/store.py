"""The runtimes that this machine's owner has declared, and the environments built for them."""

import fcntl
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from benchyard.core.errors import UserError
from benchyard.core.runtimes import RuntimeProfile
from benchyard.core.settings import Settings, write_private
from benchyard_worker.agent.node_path import node_path


class Runtime(BaseModel):
    """A runtime as its owner declared it. With nothing set, it is the worker's own environment."""

    requirements: list[str] = []
    python: str | None = None
    variables: dict[str, str] = Field({}, repr=False)
    build: str | None = None  # The name of its environment's folder, if it needs one.
    # Entries for its results' environment: the packages that were asked for, and a keyed hash
    # that changes with the variables.
    recorded_packages: list[str] = []
    variables_hash: str | None = None
    profile: RuntimeProfile | None = None  # As it was when the runtime was added.


_RUNTIMES = TypeAdapter(dict[str, Runtime])


class RuntimeStore:
    def __init__(self, settings: Settings) -> None:
        self.path = node_path(settings) / "runtimes"
        self.file = self.path / "runtimes.json"
        self.builds = self.path / "builds"

    def read(self) -> dict[str, Runtime]:
        try:
            return _RUNTIMES.validate_json(self.file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValidationError) as error:
            # pydantic's own text would repeat the content, which may hold secrets.
            cause = error.strerror if isinstance(error, OSError) else "it is damaged"
            advice = "Delete it, and add the runtimes again."
            raise UserError(f"Cannot read {self.file} ({cause}). {advice}") from None

    def stored_profiles(self) -> dict[str, RuntimeProfile]:
        """What was found when each runtime was added. It stands in until a worker has started."""
        with suppress(UserError):  # The worker reports a damaged file.
            return {name: each.profile for name, each in self.read().items() if each.profile}
        return {}

    def write(self, runtimes: Mapping[str, Runtime]) -> None:
        write_private(self.file, _RUNTIMES.dump_json(dict(sorted(runtimes.items()))).decode())

    def interpreter(self, build: str) -> Path:
        return self.builds / build / "bin" / "python"

    def sites(self, build: str | None) -> list[Path]:
        """The folders of a build's own packages."""
        return list((self.builds / build).glob("lib/*/site-packages")) if build else []

    @contextmanager
    def holding(self, build: str | None) -> Iterator[None]:
        """Keeps a build from being deleted. Any number of processes may hold it at once."""
        if build and (self.builds / build).is_dir():
            with _locked(self.builds / build, fcntl.LOCK_SH):
                yield
        else:
            yield

    def delete_unused_builds(self) -> None:
        """A build that a job still holds stays until the next call."""
        needed = {runtime.build for runtime in self.read().values()}
        for folder in self.builds.glob("*"):
            if folder.name not in needed:
                with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
