"""Selects a project's runs for a list, newest first, without reading those beyond the page."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from benchyard.core.git import COMMIT_TAG, may_be_abbreviation, normal_branch
from benchyard.db.scope import in_project, project_of
from benchyard.db.tables.commits import Commit
from benchyard.db.tables.jobs import Run, RunTag
from benchyard.db.tables.repositories import RepoJob, Repository
from benchyard.results.commits import find_commit
from benchyard.results.tags import runs_tagged

_COMMON = 1000  # A tag that this many runs have is not counted any further.


@dataclass(frozen=True)
class RunFilter:
    tags: Mapping[str, str] = field(default_factory=dict)
    branch: str | None = None
    schedule_id: int | None = None
    repo: str | None = None

    def __bool__(self) -> bool:
        return bool(self.tags or self.branch or self.schedule_id or self.repo)

    def select(self, session: Session) -> tuple[sa.Select[Run], InstrumentedAttribute[int]]:
        """The query, and the column with the run's id by which an index can sort it."""
        query, key = sa.select(Run).where(in_project(session, Run)), Run.id
        if self.schedule_id:
            query = query.where(Run.schedule_id == self.schedule_id)
        if self.repo:
            is_named = sa.func.lower(Repository.name) == self.repo.lower()
            of_repo = sa.select(RepoJob.run_id).join(Repository).where(is_named)
            query = query.where(of_repo.where(RepoJob.run_id == Run.id).exists())
        if self.branch:
            query = query.where(_is_on(session, normal_branch(self.branch)))
        tags, commit_id = split_off_short_commit(session, self.tags)
        if commit_id:
            query = query.where(Run.commit_id == commit_id)
        if tags:
            # The rarest tag's index gives the order. With `Run.id IN (...)`, the database would
            # first collect every run that has the tag.
            (name, value), *others = _rarest_first(session, tags)
            tag = aliased(RunTag)
            query, key = query.join(tag).where(tag.key == name, tag.value == value), tag.run_id
            for other in others:
                query = query.where(runs_tagged(*other).where(RunTag.run_id == Run.id).exists())
        return query, key


def split_off_short_commit(
    session: Session, tags: Mapping[str, str]
) -> tuple[Mapping[str, str], int | None]:
    """Lets a filter such as commit=1a2b3c4 take the abbreviated hash that tables show.

    Returns the tags that remain to be matched as text, and the id of the commit, if it is known.
    """
    name = tags.get(COMMIT_TAG, "")
    if may_be_abbreviation(name) and (commit := find_commit(session, name)):
        return {key: value for key, value in tags.items() if key != COMMIT_TAG}, commit.id
    return tags, None


def with_full_commit(session: Session, tags: Mapping[str, str]) -> Mapping[str, str]:
    """The same, for a filter that matches only tags: the hash is written out in full."""
    others, commit_id = split_off_short_commit(session, tags)
    return {**others, COMMIT_TAG: session.get_one(Commit, commit_id).sha} if commit_id else tags


def _rarest_first(session: Session, tags: Mapping[str, str]) -> list[tuple[str, str]]:
    def count(tag: tuple[str, str]) -> int:
        some = runs_tagged(*tag).limit(_COMMON).subquery()
        return session.scalar(sa.select(sa.func.count()).select_from(some)) or 0

    return sorted(tags.items(), key=count if len(tags) > 1 else None)


def _is_on(session: Session, branch: str) -> sa.ColumnElement[bool]:
    """A run without a branch is on the default branch."""
    is_default = branch == project_of(session).default_branch
    return (sa.func.coalesce(Run.branch, branch) if is_default else Run.branch) == branch
