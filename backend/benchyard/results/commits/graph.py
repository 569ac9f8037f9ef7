"""The part of a project's commits that one request works on, held in memory until it is saved."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from benchyard.core.git import MIN_ABBREVIATION, is_full_hash, is_same_commit, may_be_abbreviation
from benchyard.db import bulk
from benchyard.db.tables.commits import Commit

_FIELDS = ("sha", "ordered_at", "parents", "committed_at", "is_mainline", "has_left")
_values_of = attrgetter(*_FIELDS)
_SELECT = sa.select(*(getattr(Commit, name) for name in _FIELDS), Commit.id).where(
    Commit.project_id == sa.bindparam("project_id")
)
_BY_SHA, _BY_ID = bulk.ForEach(Commit.sha, _SELECT), bulk.ForEach(Commit.id, _SELECT)
_UPDATE = sa.update(Commit).where(Commit.id == sa.bindparam("commit_id"))
_WALK_PAGE, _SHORT_WALK = 1000, 8


@dataclass(eq=False, slots=True)
class Vertex:
    """A row of `Commit`, without the cost of the ORM. Its `id` is 0 until it is saved."""

    sha: str
    ordered_at: datetime
    parents: list[str] | None = None
    committed_at: datetime | None = None
    is_mainline: bool = False
    has_left: bool = False
    id: int = 0
    stored: "Vertex | None" = None  # What the database holds.

    @property
    def is_placed_by_time(self) -> bool:
        """False if its time is unknown, or was not believed. Git's times are whole seconds."""
        time = self.committed_at
        return time is not None and abs(self.ordered_at - time) < timedelta(seconds=1)


class CommitGraph:
    """The caller must hold the lock of `writing.branches.lock_history`, unless it only reads."""

    def __init__(self, session: Session, project_id: int) -> None:
        self._session, self._project_id = session, project_id
        self._walk_queries = 0
        self.commits: dict[str, Vertex] = {}

    def load(
        self, *conditions: Any, limit: int | None = None, oldest: bool = False
    ) -> list[Vertex]:
        """The latest matching commits, newest first, or else the `oldest`, oldest first."""
        order = [each if oldest else each.desc() for each in (Commit.ordered_at, Commit.id)]
        query = _SELECT.where(*conditions).order_by(*order).limit(limit)
        return self._add(self._execute(query, {"project_id": self._project_id}))

    def load_ids(self, commit_ids: Iterable[int]) -> list[Vertex]:
        return self._add(_BY_ID.run(self._session, commit_ids, project_id=self._project_id))

    def load_names(self, names: Iterable[str]) -> None:
        if missing := {name for name in names if name not in self.commits}:
            self._add(_BY_SHA.run(self._session, missing, project_id=self._project_id))

    def parents_of(self, commit: Vertex) -> list[Vertex]:
        """A long walk reads pages of commits, so that it does not make a query for each one."""
        if any(sha not in self.commits for sha in commit.parents or ()):
            self._walk_queries += 1
            if self._walk_queries > _SHORT_WALK:
                self.load(Commit.ordered_at < commit.ordered_at, limit=_WALK_PAGE)
            self.load_names(commit.parents or ())
        return [self.commits[sha] for sha in commit.parents or ()]

    def children_of(self, commit: Vertex, *conditions: Any, limit: int | None) -> list[Vertex]:
        text = sa.cast(Commit.parents, sa.Text)
        may_name_it = text.contains(json.dumps(commit.sha), autoescape=True)
        is_later = Commit.ordered_at > commit.ordered_at
        found = self.load(is_later, may_name_it, *conditions, limit=limit, oldest=True)
        return [each for each in found if commit.sha in (each.parents or ())]

    def find(self, names: Collection[str]) -> dict[str, Vertex]:
        """The commits that have these names, or that were stored with a longer or shorter hash."""
        self.load_names(names)
        found = {name: self.commits[name] for name in names if name in self.commits}
        unknown = [name for name in names if name not in found]
        abbreviations = {
            name: [name[:length] for length in range(39, MIN_ABBREVIATION - 1, -1)]
            for name in filter(is_full_hash, unknown)
        }
        self.load_names(each for shorter in abbreviations.values() for each in shorter)
        for name, shorter in abbreviations.items():
            if known := next(filter(self.commits.__contains__, shorter), None):
                found[name] = self.commits[known]
        for name in filter(may_be_abbreviation, unknown):
            longer = _SELECT.where(Commit.sha > name, Commit.sha < f"{name}g").limit(10)
            candidates = self._add(self._execute(longer, {"project_id": self._project_id}))
            matches = [each for each in candidates if is_same_commit(name, each.sha)]
            if len(matches) == 1:
                found[name] = matches[0]
        return found

    def rename(self, commit: Vertex, sha: str) -> None:
        """Gives a commit that was known by an abbreviation its full hash. Save before loading."""
        for child in self.children_of(commit, limit=None):
            child.parents = [sha if each == commit.sha else each for each in child.parents or ()]
        del self.commits[commit.sha]
        commit.sha, self.commits[sha] = sha, commit

    def save(self) -> set[int]:
        """Returns the ids of the commits that have moved, left or returned."""
        new = [each for each in self.commits.values() if not each.stored]
        changed = [
            each
            for each in self.commits.values()
            if each.stored and _values_of(each) != _values_of(each.stored)
        ]
        if new:
            rows = [_row(each) | {"project_id": self._project_id} for each in new]
            insert = sa.insert(Commit).returning(Commit.sha, Commit.id)
            for sha, commit_id in self._execute(insert, rows):
                self.commits[sha].id = commit_id
        if changed:
            self._execute(_UPDATE, [_row(each) | {"commit_id": each.id} for each in changed])
        what_results_repeat = attrgetter("ordered_at", "has_left")
        moved = {c.id for c in changed if what_results_repeat(c) != what_results_repeat(c.stored)}
        for each in new + changed:
            each.stored = Vertex(*_values_of(each))
        return moved

    def _execute(self, statement: Any, parameters: Any) -> Any:
        return self._session.connection().execute(statement, parameters)

    def _add(self, rows: Iterable[Any]) -> list[Vertex]:
        found = []
        for row in rows:
            if row.sha not in self.commits:
                self.commits[row.sha] = commit = Vertex(*row)
                commit.stored = Vertex(*row)
            found.append(self.commits[row.sha])
        return found


def _row(commit: Vertex) -> dict[str, Any]:
    return dict(zip(_FIELDS, _values_of(commit), strict=True))
