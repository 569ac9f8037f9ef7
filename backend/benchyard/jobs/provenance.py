"""Says who submitted a run, and which commit it measured."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import commit_url
from benchyard.core.result_schemas import ResultSchema
from benchyard.db import bulk
from benchyard.db.tables.accounts import Token, User
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run
from benchyard.db.tables.projects import Project
from benchyard.db.tables.repositories import RepoJob, Repository
from benchyard.results.writing.exclusion import excluding_tokens

_AUTHOR = sa.func.coalesce(User.name, Token.name)  # `Token.author` in SQL.
_AUTHORS = bulk.ForEach(Token.id, sa.select(Token.id, _AUTHOR).outerjoin_from(Token, User))
_OF_RUNS = bulk.ForEach(
    Run.id,
    sa.select(Run.id, _AUTHOR.label("author"), Run.branch, Project.repository_url)
    .add_columns(Run.imported_author, Commit.sha, Commit.parents, Commit.committed_at)
    .add_columns(Repository.name.label("repo"), Repository.url, RepoJob.kind)
    .join_from(Run, Project, Project.id == Run.project_id)
    .outerjoin(RepoJob, RepoJob.run_id == Run.id)
    .outerjoin(Repository, Repository.id == RepoJob.repository_id)
    .outerjoin(Commit, Commit.id == Run.commit_id)
    .outerjoin(Token, Token.id == Run.token_id)
    .outerjoin(User, User.id == Token.user_id),
)


def authors_by_token(session: Session, token_ids: Iterable[int | None]) -> dict[int | None, str]:
    """The name to show for what each of these tokens did."""
    wanted = set(token_ids) - {None}
    return dict(_AUTHORS.run(session, wanted).all()) if wanted else {}


def provenance_of_runs(session: Session, run_ids: Iterable[int]) -> dict[int, dict[str, Any]]:
    """For each run, the fields of `schemas.Provenance`."""
    return {
        row.id: {
            "author": _run_author(row.author, row.imported_author),
            "branch": row.branch,
            "commit": row.sha,
            "commit_url": row.sha
            and (commit_url(row.url, row.sha) or commit_url(row.repository_url, row.sha)),
            "parents": row.parents,
            "committed_at": row.committed_at,
            "repo": row.repo,
            "repo_kind": row.kind,
        }
        for row in _OF_RUNS.run(session, run_ids)
    }


def _run_author(own: str | None, imported: str | None) -> str | None:
    """An export can name anyone, so whoever imported it is shown too."""
    return f"{imported} (imported by {own})" if imported and imported != own else own


def name_excluders(session: Session, results: Sequence[ResultSchema]) -> None:
    """Sets `excluded_by` in those of these views of results that are excluded."""
    if excluded := {result.id: result for result in results if result.is_excluded}:
        token_ids = excluding_tokens(session, excluded)
        authors = authors_by_token(session, token_ids.values())
        for result_id, token_id in token_ids.items():
            setattr(excluded[result_id], "excluded_by", authors.get(token_id))  # noqa: B010
