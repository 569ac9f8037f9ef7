"""Registers, changes and removes a project's repositories. The server never contacts one."""

from datetime import datetime

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from benchyard.accounts.access import Access, is_server_admin
from benchyard.accounts.guards import lock_accounts
from benchyard.core.bodies import Body
from benchyard.core.catalogue import WORKLOADS
from benchyard.core.errors import BadInput, Conflict, Forbidden, NotFound, quote
from benchyard.core.git import repository_page
from benchyard.core.repo_tasks import RepoTask
from benchyard.core.repo_urls import RepoUrl, url_key
from benchyard.core.text import Word
from benchyard.db.rows import update_where, view_of
from benchyard.db.scope import project_id_of
from benchyard.db.tables.jobs import UNFINISHED, Job
from benchyard.db.tables.projects import Project
from benchyard.db.tables.repositories import RepoJob, Repository
from benchyard.fleet.nodes import all_nodes
from benchyard.jobs import lifecycle
from benchyard.jobs.repo_planning import find_repository, registered, requirements_of
from benchyard.jobs.routing import DevicePool, closest_repo_problem
from benchyard.jobs.targets import ANY
from benchyard.jobs.wakeups import wake_nodes_after_commit

MAX_REPOSITORIES = 200  # In each project.
_URL_HELP = "Where nodes fetch it from: an https or ssh URL without credentials, or a path."


class NewRepository(Body):
    name: Word = Field(description="Requests use this name, and so do the repository's series.")
    url: RepoUrl = Field(description=_URL_HELP)


class RepositoryChange(Body):
    url: RepoUrl = Field(description=_URL_HELP)


class RepositoryView(BaseModel):
    name: str
    url: str
    page: str | None = Field(description="The repository's web page, if its URL implies one.")
    created_at: datetime
    nodes: list[str] = Field(description="The host names of the nodes that can run it.")
    problem: str | None = Field(description="If no node can run the repository, the reason.")


class SavedRepository(RepositoryView):
    shared_with: list[str] = Field(
        description="The other projects that have this URL. Only a server's admin is told."
    )


def _view(repository: Repository, pool: DevicePool) -> RepositoryView:
    needs = requirements_of(repository, RepoTask(kind="measure"))
    able, problem = pool.capable(ANY, needs), None
    if not able:
        problem = closest_repo_problem(needs, repository.url, pool.matching(ANY, False)).message
    return view_of(
        RepositoryView,
        repository,
        page=repository_page(repository.url),
        nodes=[offer.node.hostname for offer in able],
        problem=problem and f"{problem[0].upper()}{problem[1:]}.",
    )


def list_repositories(session: Session) -> list[RepositoryView]:
    pool = DevicePool(all_nodes(session))
    return [_view(each, pool) for each in session.scalars(registered(session)).all()]


def repository_view(session: Session, name: str) -> RepositoryView:
    return _view(_existing(session, name), DevicePool(all_nodes(session)))


def _existing(session: Session, name: str) -> Repository:
    try:
        return find_repository(session, name)
    except BadInput:
        raise NotFound(
            f"There is no repository {quote(name)}. `benchyard repos` lists them."
        ) from None


def add_repository(session: Session, new: NewRepository, access: Access) -> SavedRepository:
    """Adding the same name and URL again changes nothing, so a set-up script can be repeated."""
    if new.name.lower() in map(str.lower, WORKLOADS):
        raise BadInput.at("name", f"{new.name} is the name of a workload; choose another")
    lock_accounts(session)
    known = {each.name.lower(): each for each in session.scalars(registered(session))}
    if (repository := known.get(new.name.lower())) and repository.url_key != url_key(new.url):
        raise Conflict(
            f"The repository {repository.name} has another URL. To change that, run "
            f"`benchyard repos set-url {repository.name} URL`."
        )
    if not repository:
        if len(known) >= MAX_REPOSITORIES:
            raise Conflict(f"A project can have at most {MAX_REPOSITORIES} repositories.")
        _require_right_to(session, new.url, access)
        repository = _insert(session, new.name, new.url)
    return _saved(session, repository, access)


def change_repository(
    session: Session, name: str, change: RepositoryChange, access: Access
) -> SavedRepository:
    """For a repository that has moved. Its series go on, and its queued jobs use the new URL."""
    lock_accounts(session)
    repository, key = _existing(session, name), url_key(change.url)
    if key != repository.url_key:
        _require_right_to(session, change.url, access)
        _insert(session, repository.name, repository.url, is_removed=True)
        update_where(session, Job, *_unfinished_jobs(repository), repo_url_key=key)
        wake_nodes_after_commit(session)
    repository.url, repository.url_key = change.url, key
    return _saved(session, repository, access)


def remove_repository(session: Session, name: str) -> None:
    """Cancels its unfinished jobs. Its results stay, and go on if the name is added again."""
    lock_accounts(session)
    repository = _existing(session, name)
    repository.is_removed = True
    lifecycle.cancel(session, *_unfinished_jobs(repository), reason="Its repository was removed.")


def _unfinished_jobs(repository: Repository) -> list[sa.ColumnElement[bool]]:
    is_own = sa.exists().where(RepoJob.job_id == Job.id, RepoJob.repository_id == repository.id)
    return [Job.state.in_(UNFINISHED), is_own]


def _insert(session: Session, name: str, url: str, is_removed: bool = False) -> Repository:
    repository = Repository(name=name, url=url, url_key=url_key(url), is_removed=is_removed)
    repository.project_id = project_id_of(session)
    session.add(repository)
    session.flush()
    return repository


def _require_right_to(session: Session, url: str, access: Access) -> None:
    """A node may have allowed a private repository for another project than this one.

    Its logs and profiles would show the code. So a project's admin may take only a URL that
    is not in use, or that the project has had before.
    """
    key, project_id = url_key(url), project_id_of(session)
    holders = set(session.scalars(sa.select(Repository.project_id).filter_by(url_key=key)))
    has_others = session.scalar(sa.select(Project.id).where(Project.id != project_id).limit(1))
    if is_server_admin(access.token) or project_id in holders or not has_others:
        return
    if holders or any(key in node.allowed_repos for node in all_nodes(session)):
        raise Forbidden(
            "This URL is already in use on this server, perhaps for another project's private "
            "code. So only an admin of the whole server can add it to this project."
        )


def _saved(session: Session, repository: Repository, access: Access) -> SavedRepository:
    others = sa.select(Project.name).join(Repository).order_by(Project.name).distinct()
    others = others.where(Repository.url_key == repository.url_key)
    others = others.where(Project.id != repository.project_id)
    names = session.scalars(others).all() if is_server_admin(access.token) else []
    view = _view(repository, DevicePool(all_nodes(session)))
    return SavedRepository(**dict(view), shared_with=list(names))
