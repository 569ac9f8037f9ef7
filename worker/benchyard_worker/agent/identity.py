"""A node's identity: its folder, its key and token, and the profile that it reports."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import psutil

from benchyard.core.cases import digest
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import UserError
from benchyard.core.protocol import MAX_ALLOWED_REPOS, NodeProfile, node_id_of
from benchyard.core.settings import Settings, write_private
from benchyard.core.workload import GPU_BACKEND
from benchyard_worker.agent.node_path import prepare_node_path
from benchyard_worker.agent.runtimes.store import RuntimeStore
from benchyard_worker.agent.runtimes.watching import RuntimeWatcher
from benchyard_worker.harness.gpu_discovery import probe_gpus
from benchyard_worker.harness.hardware import probe_blas_threads, probe_capacity, probe_hardware
from benchyard_worker.harness.system_info import read_text

if TYPE_CHECKING:
    from benchyard_worker.agent.repos.allowed import AllowedRepos


class NodeFolder:
    def __init__(self, settings: Settings, url: str, is_batch: bool = False) -> None:
        self.path = prepare_node_path(settings, is_batch)
        self._is_batch = is_batch
        self.runtimes = RuntimeStore(settings)
        self.runtime_watcher = RuntimeWatcher(self.runtimes)
        # A node of a fleet may also run `benchyard up`, so tokens and reports are kept by server.
        server = "local" if settings.local_access_to(url) else digest(url)[:12]
        self._token_file = self.path / f"token-{server}"
        self.spool = self.path / f"spool-{server}"
        self.repos = _allowed_repos(settings)

    def probe_profile(self) -> NodeProfile:
        profile = probe_profile()
        profile.is_batch = self._is_batch
        if self.repos:
            profile.allowed_repos, profile.repo_refusal = self.repos.urls, self.repos.refusal
        return profile

    @contextmanager
    def locked(self) -> Iterator[None]:
        with exclusive(self.path / "worker.lock", f"A worker is already running from {self.path}."):
            yield

    @property
    def key(self) -> str:
        return node_key(self.path)

    @property
    def node_id(self) -> str:
        return node_id_of(self.key)

    @property
    def token(self) -> str | None:
        return read_text(self._token_file)

    def save_token(self, token: str) -> None:
        write_private(self._token_file, token)

    @property
    def holder(self) -> str:
        """An id that survives a restart of the worker, and differs for a copy of the folder."""
        boot = read_text(Path("/proc/sys/kernel/random/boot_id")) or psutil.boot_time()
        folder = self.path.stat()
        return digest([boot, folder.st_dev, folder.st_ino])


def node_key(folder: Path) -> str:
    """The secret from which the node's id follows. It is made when it is first needed."""
    if not (path := folder / "key").exists():
        with filelock.FileLock(folder / "key.lock"):
            if not path.exists():
                write_private(path, secrets.token_hex(32))
    return path.read_text().strip()


def _allowed_repos(settings: Settings) -> "AllowedRepos | None":
    if not settings.allow_repo:
        return None
    if len(settings.allow_repo) > MAX_ALLOWED_REPOS:
        raise UserError(f"--allow-repo: a node allows at most {MAX_ALLOWED_REPOS} repositories.")
    # Imported late, since most workers never need the statistics that it loads.
    from benchyard_worker.agent.repos.allowed import AllowedRepos

    return AllowedRepos(settings)


@contextmanager
def exclusive(path: Path, message_if_locked: str) -> Iterator[None]:
    try:
        acquired = filelock.FileLock(path).acquire(blocking=False)
    except filelock.Timeout:
        raise UserError(message_if_locked) from None
    with acquired:
        yield


def probe_profile() -> NodeProfile:
    gpus, capacity = probe_gpus(), probe_capacity()

    def is_usable(backend: str) -> bool:
        # A backend is named after the package that it needs.
        return (backend != GPU_BACKEND or gpus != []) and find_spec(backend) is not None

    return NodeProfile(
        hostname=socket.gethostname(),
        version=version("benchyard"),
        hardware=probe_hardware(),
        capacity=capacity.model_copy(update={"blas_threads": probe_blas_threads(capacity.threads)}),
        gpus=gpus,
        backends={
            name: list(filter(is_usable, workload.backends)) for name, workload in WORKLOADS.items()
        },
        packages={name: each.package for name, each in WORKLOADS.items() if each.package},
    )
