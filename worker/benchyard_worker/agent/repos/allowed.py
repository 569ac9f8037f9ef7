"""The repositories that a node's owner allows, and how the node carries out their tasks."""

import logging
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import platformdirs

from benchyard.core.cases import digest
from benchyard.core.errors import BadInput, UserError
from benchyard.core.git_command import GitError
from benchyard.core.repo_outcomes import Paired, RepoFailure
from benchyard.core.repo_tasks import RepoAssignment, RepoOutcome, RepoTask
from benchyard.core.repo_urls import is_same_url, url_key
from benchyard.core.settings import Settings
from benchyard.core.text import as_label
from benchyard_worker.agent.node_path import node_path
from benchyard_worker.agent.processes import OutOfTime
from benchyard_worker.agent.repos.build_cache import BuildCache
from benchyard_worker.agent.repos.built_revision import Surroundings
from benchyard_worker.agent.repos.confinement import Confinement
from benchyard_worker.agent.repos.limits import Limits
from benchyard_worker.agent.repos.mirror import Mirror
from benchyard_worker.agent.repos.sandbox import Sandbox
from benchyard_worker.agent.repos.tasks import run_task
from benchyard_worker.agent.repos.workspace import Workspace

log = logging.getLogger(__name__)


class AllowedRepos:
    def __init__(self, settings: Settings) -> None:
        """Raises UserError if a shared folder or variable is wrong."""
        self.urls, self._settings = settings.allow_repo, settings
        self._limits = Limits.of(settings)
        sandbox = _sandbox_of(settings, self._limits)
        self._confinement = Confinement() if settings.no_sandbox else sandbox
        # Why the node runs no repository, although its owner allows some.
        self.refusal: str | None = None
        if not shutil.which("git"):
            self.refusal = "git is not installed."
        elif not settings.no_sandbox and (problem := sandbox.problem()):
            self.refusal = (
                f"Its sandbox cannot start: {problem}. To trust the repositories with all that "
                "the worker's user can do, start the worker with --no-sandbox."
            )

    def run(
        self,
        assignment: RepoAssignment,
        time_limit: float,
        tick: Callable[[], None],
        on_round: Callable[[Paired], None] = lambda _: None,
        announce: Callable[[str], None] = log.info,
    ) -> RepoOutcome:
        """`tick` is called a few times a second, and may raise to stop the task."""
        # The node's own spelling is fetched, so nothing that the server sends gets to git as a URL.
        url = next((each for each in self.urls if is_same_url(each, assignment.url)), None)
        if not url or self.refusal:
            reason = (
                self.refusal
                if url
                else "To allow it, start the node's worker with --allow-repo and this URL."
            )
            return RepoOutcome(failure=f"This node refuses {assignment.url}. {reason}")
        deadline = time.monotonic() + time_limit

        def poll() -> None:
            tick()
            if time.monotonic() > deadline:
                raise OutOfTime(time_limit)

        settings, task = self._settings, assignment.task
        folder = node_path(settings).resolve() / "mirrors" / digest(url_key(url))[:16]
        mirror = Mirror(url, folder, settings.allow_fork_pull_requests, poll)
        limits = replace(self._limits, build_seconds=time_limit)
        try:
            announce(f"Fetching {url}.")
            mirror.fetch(limits.disk_bytes)
            around = Surroundings(mirror, self._confinement, limits, poll)
            workspace = Workspace(around, self._build_cache(mirror, task), announce)
            revision = mirror.resolve(task.rev, "rev") if task.rev else mirror.latest()
            branch = mirror.branch_of(revision, task.rev)
            outcome = run_task(workspace, task, on_round)
            outcome.ancestors = mirror.ancestors(revision) if outcome.measured else []
        except (BadInput, RepoFailure, OutOfTime, GitError) as error:
            return RepoOutcome(failure=str(error))
        outcome.branch, outcome.default_branch = branch, as_label(mirror.default_branch) or None
        return outcome

    def _build_cache(self, mirror: Mirror, task: RepoTask) -> BuildCache:
        """A fork's commands run in the other side's build too, and could change it.

        So a task with a fork's commit shares no build with the tasks that lack it.
        """
        settings = self._settings
        names = {"rev": task.rev, "base": task.base} if settings.allow_fork_pull_requests else {}
        revisions = [mirror.resolve(name, field) for field, name in names.items() if name]
        forks = [revision.commit for revision in revisions if mirror.is_from_fork(revision)]
        shared = [list(map(str, settings.share_folder)), _shared_variables(settings)]
        limit = int(1e9 * settings.build_cache_gb)
        # The sandbox lacks the symbolic links that may lead to it.
        return BuildCache(settings.build_cache.resolve(), limit, variant=digest([forks, shared]))


def _shared_variables(settings: Settings) -> dict[str, str]:
    return {name: os.environ[name] for name in settings.share_variable if name in os.environ}


def _sandbox_of(settings: Settings, limits: Limits) -> Sandbox:
    hidden = [
        *(Path.home(), settings.data, node_path(settings), settings.build_cache),
        platformdirs.user_data_path("benchyard"),  # Another worker's, if this one's is elsewhere.
    ]
    for folder in settings.share_folder:
        if not folder.is_dir():
            raise UserError(f"--share-folder: {folder} is not a folder.")
        is_private = any(folder.resolve().is_relative_to(each.resolve()) for each in hidden[1:])
        if is_private or folder.resolve() in (Path("/"), Path.home().resolve()):
            raise UserError(
                f"--share-folder: {folder} holds the node's secrets or other repositories. "
                "Share only the toolchain's own folder."
            )
    variables = _shared_variables(settings)
    if missing := [name for name in settings.share_variable if name not in variables]:
        raise UserError(f"--share-variable: the worker has no variable {missing[0]}.")
    return Sandbox(hidden, settings.share_folder, variables, limits.memory_bytes)
