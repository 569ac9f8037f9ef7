"""Reads imports and their original files."""

from dataclasses import dataclass, fields

import sqlalchemy as sa
from sqlalchemy.orm import Session, joinedload

from benchyard.accounts.access import Access
from benchyard.core.errors import Forbidden, NotFound
from benchyard.db.paging import Page, Window
from benchyard.db.rows import fetch
from benchyard.db.scope import in_project, project_of
from benchyard.db.tables.accounts import Token
from benchyard.db.tables.imports import Import, ImportedFile, SharedResult
from benchyard.formats.parsed_file import Skip
from benchyard.formats.reports import ImportView
from benchyard.imports import originals


@dataclass(kw_only=True)
class ImportDetail(ImportView):
    """To download an original file, use its index in `files` as the `position`."""

    files: list[str]
    shared_count: int  # Results in its file that another import brought first.
    is_pruned: bool  # Its original files were removed by `benchyard prune`.


def _view(row: Import) -> ImportView:
    values = {each.name: getattr(row, each.name) for each in fields(ImportView)}
    values["skipped"] = [Skip(**skip) for skip in row.skipped]
    return ImportView(**values)


def list_imports(session: Session, window: Window, posted: bool) -> Page[ImportView]:
    query = sa.select(Import).filter_by(is_posted=posted, is_unfinished=False)
    query = query.where(in_project(session, Import)).options(joinedload(Import.token))
    return window.newest_first(session, query, Import.id, lambda rows: list(map(_view, rows)))


def import_detail(session: Session, import_id: int) -> ImportDetail:
    view = _view(fetch(session, Import, import_id))
    names = sa.select(ImportedFile.name).filter_by(import_id=import_id)
    files = list(session.scalars(names.order_by(ImportedFile.position)))
    shared = sa.select(sa.func.count()).where(SharedResult.import_id == import_id)
    return ImportDetail(
        **vars(view),
        files=files,
        shared_count=session.scalars(shared).one(),
        is_pruned=originals.is_pruned(session, import_id),
    )


def may_read_originals(session: Session, token: Token | None) -> bool:
    """Originals may hold host and user names, so a public project's visitors get none."""
    return Access(token).member_role(project_of(session)) is not None


def original(session: Session, import_id: int, position: int, token: Token) -> ImportedFile:
    fetch(session, Import, import_id)
    if not may_read_originals(session, token):
        raise Forbidden("Only the project's members can download an original file.")
    if originals.is_pruned(session, import_id):
        raise NotFound(f"The original files of import {import_id} were pruned. Its results remain.")
    if file := session.get(ImportedFile, (import_id, position)):
        return file
    raise NotFound(f"Import {import_id} has no file {position}.")
